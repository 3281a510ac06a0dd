// The report as src/view/analysis_json.cpp sends it, and a comparison as comparison_json.cpp does.

import type { Facts, Interval, Slice } from "./model";

export interface PlaceLine {
  lead: string;
  place: string;
  file: string;
  source: string;
}

/** The interval is its worst case. */
export interface Finding extends Interval {
  id: string;
  saving: string;
  message: string;
  fix: string;
  places: PlaceLine[];
  subject: string; // "" unless there are several GPUs or processes
  device: number | null;
}

export interface Failure {
  id: string;
  message: string;
  fix: string;
  places: PlaceLine[];
  memory: string;
  span: Interval | null;
  file: string; // if there are several
}

export interface Gpu {
  title: string;
  name: string;
  device: number | null;
  recorded: number;
  busy: number;
  idle: Record<string, number>;
  facts: Facts;
}

export type Unit = "text" | "name" | "note" | "count" | "ns" | "bytes" | "bytes/s" | "%";
export type Cell = string | number | null;

export interface TableRow {
  cells: Cell[];
  fullName?: string;
  category?: string;
  durations?: { shortest: number; longest: number; counts: number[] };
  // Where a click leads: to what this finds, to a slice, to a GPU's rows, or to its memory's peak.
  search?: string;
  slice?: Slice;
  device?: number | null;
  peakOf?: number | null;
}

/** The first column is the name. */
export interface Table {
  key: string;
  totalRows: number;
  remark?: string;
  columns: { heading: string; unit: Unit }[];
  rows: TableRow[];
}

export interface Figures {
  spans: (Interval & { device: number })[];
  gpuCount: number;
  gpus: Gpu[];
  tables: Table[];
}

export interface Step extends Interval {
  number: number;
}

export interface Steps {
  count: number;
  median: number;
  /** Of so many in a row, the slowest is kept. */
  stride: number;
  file: string;
  kept: Step[];
  typical: Step | null;
}

export interface Analysis {
  command: string;
  recording: string[];
  selection: string; // "" if the report covers everything
  warnings: { id: string; message: string }[];
  verdict: { id: string; message: string };
  failure: Failure | null;
  snapshot: string;
  headlines: string[];
  conclusions: string[];
  slowestRank: string;
  findings: Finding[];
  startUpFindings: Finding[];
  startUpLeads: boolean;
  steps: Steps | null;
  whole: Figures;
  inSteps: Figures | null;
  readings: { title: string; name: string; facts: Facts }[];
  /** The lines of each memory plot, by its first lane. */
  ownerBands: Partial<Record<number, string[]>>;
  text: string;
}

export interface Comparison {
  facts: Facts;
  failures: { facts: Facts };
  warnings: string[];
  hasSteps: boolean;
  tables: Table[];
  text: string;
}
