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
  leftOut: number;
  peak: number;
  explanation: string | null;
  laneHeight: number;
  lanesWhenFolded: number | null;
  isPlot: boolean;
  hasTotals: boolean;
}

export interface Group {
  device: number | null; // of a GPU or its sensors
  isGpu: boolean;
  isMinor: boolean;
  title: string;
  subtitle: string;
  tracks: Track[];
}

export interface Outline {
  title: string;
  extent: Interval;
  gpuSpan: Interval;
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

export type Slice = Place & Interval & Label;

export interface Link extends Place {
  role: string;
  isCause: boolean;
}

export interface Details {
  slice: Slice;
  facts: [string, string][];
  links: (Link & Slice)[];
}

/** What the track that begins at `lane` holds of one label or, in a plot, of one value. */
export interface Total extends Partial<Label> {
  lane: number;
  tag: number;
  count: number;
  time: number;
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

export function plotLanesOf(outline: Outline): Set<number> {
  return new Set(tracksOf(outline).flatMap((track) => (isPlot(track) ? [track.firstLane] : [])));
}

export function lengthOf(interval: Interval): number {
  return interval.end - interval.start;
}
