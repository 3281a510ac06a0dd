import type { Grid, Picture } from "./blocks";
import type { Details, Interval, Outline, Place, Slice, Total } from "./model";
import type { Analysis } from "./report";

/** Where the trace is: in warptrace's server, or in this file. */
/** Of a recording that the server does not hold whole. */
export interface Parts {
  whole: Interval;
  /** What this page has, or null if it is the overview. */
  part: Interval | null;
  /** A part that holds the interval, or null if that would be too large. */
  fit(interval: Interval): Promise<Interval | null>;
}

export interface Source {
  /** What the user should know about it. */
  readonly caveat: string | null;

  outline(): Promise<Outline>;
  parts(): Promise<Parts | null>;
  /** It may take seconds. The idle lanes are empty until then. */
  analysis(): Promise<Analysis>;
  picture(lanes: number[], grid: Grid): Promise<Picture>;
  /** Null if the source lacks that slice. */
  details(place: Place): Promise<Details | null>;
  /** Of the concurrency, idle, stream and call tracks. Null if they cannot be exact. */
  totals(window: Interval): Promise<Total[] | null>;
  count(text: string): Promise<number>;
  /** The grid's pixels in which a match starts. */
  marks(text: string, grid: Grid): Promise<number[]>;
  /** The next match beyond a slice, or a time. It goes round at the end. */
  search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null>;
}

/** As the server matches: only ASCII letters have a case. */
export function matcher(text: string): (name: string) => boolean {
  const lower = (value: string): string => value.replace(/[A-Z]+/g, (run) => run.toLowerCase());
  const wanted = lower(text);
  return (name) => lower(name).includes(wanted);
}
