import type { Grid, Picture } from "./blocks";
import type { Details, Interval, LivePeak, Measure, Outline, Place, Slice, Sums } from "./model";
import type { Analysis } from "./report";
import type { Stacks } from "./stacks";

/** Of a recording that the server does not hold whole. */
export interface Parts {
  whole: Interval;
  /** What this page has, or null if it is the overview. */
  part: Interval | null;
  /** A part that holds the interval, or null if that would be too large. */
  fit(interval: Interval): Promise<Interval | null>;
}

export interface Matches {
  count: number;
  /** From 1. It is missing if the slice is no match, or if a file has merged some before it. */
  position?: number;
}

/** Where the trace is: in warptrace's server, or in this file. */
export interface Source {
  /** What the user should know about it. */
  readonly caveat: string | null;

  outline(): Promise<Outline>;
  parts(): Promise<Parts | null>;
  /** It may take seconds. The lanes of idle gaps and of memory's owners are empty until then. */
  analysis(): Promise<Analysis>;
  stacks(): Promise<Stacks>;
  picture(lanes: number[], grid: Grid, searchText: string): Promise<Picture>;
  /** Null if the source lacks that slice. */
  details(place: Place): Promise<Details | null>;
  sums(window: Interval, measures: Measure[]): Promise<Sums>;
  livePeak(device: number, window: Interval): Promise<LivePeak>;
  count(text: string, current: Slice | null): Promise<Matches>;
  /** The grid's pixels in which a match starts. */
  marks(text: string, grid: Grid): Promise<number[]>;
  /** The next match beyond a slice, or a time. It goes round at the end. */
  search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null>;
}
