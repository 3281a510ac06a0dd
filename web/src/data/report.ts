// The parts of `report --json` that the page shows; docs/report.md defines them.

export interface Device {
  name: string | null;
  kernels: number;
  span_ns: number;
  busy_ns: number;
  kernel_ns: number;
  concurrent_kernel_ns: number;
  max_concurrent_kernels: number;
  copy_ns: number;
  copy_kernel_overlap_ns: number;
  communication_ns: number;
  communication_hidden_ns: number;
  peak_memory_bytes: number | null;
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
  count: number;
  total_ns: number;
  min_ns: number;
  median_ns: number | null;
  p99_ns: number | null;
  max_ns: number;
  critical_ns: number | null;
}

export interface Copies {
  direction: string;
  host_memory: string | null;
  count: number;
  bytes: number | null;
  total_ns: number;
  bytes_per_second: number | null;
}

export interface Calls {
  name: string;
  count: number;
  total_ns: number;
  max_ns: number;
}

export interface Ranges {
  name: string;
  count: number;
  host_ns: number;
  gpu_ns: number | null;
  kernels: number | null;
}

export interface Analysis {
  selection: string; // "" if the report covers everything
  conclusions: string[];
  savings: string[]; // beside the findings
  findingDevices: number[]; // likewise
  gpuTitles: string[]; // beside the devices
  histograms: number[][]; // beside the kernels
  readings: { title: string; facts: [string, string][] }[];
  rowCounts: { kernels: number; calls: number; ranges: number };
  report: {
    run: { command: string | null } | null;
    warnings: { message: string }[];
    devices: Device[];
    findings: Finding[];
    kernels: Kernel[];
    copies: Copies[];
    calls: Calls[];
    ranges: Ranges[];
  };
}
