// What src/view/messages.h sends. Times are nanoseconds from the trace's origin.

export interface Interval {
  start: number;
  end: number;
}

// src/view/track_kinds.h lists them.
export type TrackKind = string;

export interface Track {
  kind: TrackKind;
  name: string;
  unit: string;
  firstLane: number;
  laneCount: number;
  /** The lanes of a plot lie over each other: those of its owners, the main one, and any higher. */
  ownerLanes: number;
  leftOut: number;
  explanation: string | null;
  laneHeight: number;
  lanesWhenFolded: number | null;
  isPlot: boolean;
  isSearched: boolean;
  top?: number; // of a plot: the highest value of all its lanes
  peak?: Slice; // of its main lane
}

export interface Group {
  device: number | null; // of a GPU or its sensors
  isGpu: boolean;
  isLog: boolean;
  isMinor: boolean;
  title: string;
  subtitle: string;
  tracks: Track[];
}

/** What the samples' times were read from, and what it showed at time 0. */
export interface WallClock {
  kind: "utc" | "local" | "time-of-day";
  originSeconds: number;
  originNanoseconds: number;
}

export interface Outline {
  title: string;
  /** How much the timeline has of what the report covers. */
  held: "all" | "part" | "overview";
  extent: Interval;
  gpuSpan: Interval;
  clock: WallClock | null;
  groups: Group[];
}

export interface Label {
  text: string;
  category: string;
  fullName?: string;
}

export interface Place {
  lane: number;
  index: number;
}

/** In a plot it is one value, for as long as that holds. */
export type Slice = Place & Interval & Label & { value?: number };

export interface Link extends Place {
  role: string;
  isCause: boolean | null; // null for a peer
}

export type Facts = [label: string, text: string][];

export interface Details {
  slice: Slice;
  facts: Facts;
  stack?: number;
  links: (Link & Slice)[];
}

// src/view/ledger.h says what they are.
export const MEASURES = [
  "work",
  "call",
  "running",
  "busy",
  "idle-cause",
  "idle-rest",
  "idle-awaited",
  "idle-sampled",
] as const;
export type Measure = (typeof MEASURES)[number];

export interface Total {
  measure: Measure;
  lane: number; // the first of its track
  stack: number;
  tag: number;
  count: number;
  time: number;
}

export interface Sums {
  totals: Total[];
  labels: Map<number, Label>;
  /** False if the interval cuts through what a file has merged. */
  isExact: boolean;
}

/** The first moment of an interval at which most memory was live. */
export interface LivePeak {
  time: number;
  owners: { stack: number; bytes: number }[];
  isExact: boolean;
}

export function isPlot(track: Track): boolean {
  return track.isPlot;
}

export function lanesOf(track: Track, most = Infinity): number[] {
  return Array.from({ length: Math.min(track.laneCount, most) }, (_, n) => track.firstLane + n);
}

export function tracksOf(outline: Outline): Track[] {
  return outline.groups.flatMap((group) => group.tracks);
}

export function isLog({ groups }: Outline): boolean {
  return groups.length > 0 && groups.every((group) => group.isLog);
}

export function hasWork(outline: Outline): boolean {
  return tracksOf(outline).some(({ kind }) => kind === "stream" || kind === "memory");
}

export function mainLaneOf(plot: Track): number {
  return plot.firstLane + plot.ownerLanes;
}

export interface Row {
  group: Group;
  track: Track;
}

/** By lane. */
export function rowsOf(outline: Outline): Row[] {
  return outline.groups.flatMap((group) =>
    group.tracks.flatMap((track) => lanesOf(track).map(() => ({ group, track }))),
  );
}

export function holds(outer: Interval, inner: Interval): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function lengthOf(interval: Interval): number {
  return interval.end - interval.start;
}
