// The parts of `report --json` that the page shows; docs/report.md defines them.

export interface Device {
  name: string | null;
  kernels: number;
  span_ns: number;
  unrecorded_ns: number;
  busy_ns: number;
  kernel_ns: number;
  concurrent_kernel_ns: number;
  max_concurrent_kernels: number;
  copy_ns: number;
  copy_kernel_overlap_ns: number;
  communication_ns: number;
  communication_hidden_ns: number;
  idle: Record<string, number>;
}

export interface Finding {
  id: string;
  message: string;
  fix: string;
  start_ns: number;
  end_ns: number;
}

export interface Kernel {
  name: string;
  full_name: string;
  class: string;
  min_ns: number;
  max_ns: number;
}

export type Unit = "text" | "name" | "note" | "count" | "ns" | "bytes" | "bytes/s" | "%";
export type Cell = string | number | null;

/** As src/columns/report_tables.cpp describes it. The first column is the name. */
export interface Table {
  key: string;
  totalRows: number;
  namesSlices: boolean;
  columns: { heading: string; unit: Unit }[];
  rows: Cell[][];
}

export interface Analysis {
  selection: string; // "" if the report covers everything
  headlines: string[]; // how the run failed, and its steps
  conclusions: string[];
  savings: string[]; // beside the findings
  findingDevices: number[]; // likewise
  gpuTitles: string[]; // beside the devices
  gpuMemory: string[]; // likewise; "" if nothing is known
  histograms: number[][]; // beside the kernels
  readings: { title: string; facts: [string, string][] }[];
  tables: Table[];
  report: {
    run: { command: string | null } | null;
    warnings: { message: string }[];
    devices: Device[];
    findings: Finding[];
    kernels: Kernel[];
  };
}
