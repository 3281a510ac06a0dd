// What shares a row differs along Okabe and Ito's colours, which colour-blind people can tell
// apart. Shades within one category only set neighbouring names off from each other.

import type { Label } from "./data/model";

const SHADES: Partial<Record<string, string[]>> = {
  kernel: ["#56b4e9", "#82c7f0", "#4aa0dd", "#8fb5f0", "#62c3e3", "#a3d4f5", "#6fa8ea"],
  communication: ["#cc79a7"],
  upload: ["#f0b232"],
  download: ["#e06a1b"],
  copy: ["#12a67c"],
  memset: ["#efe66a"],
  graph: ["#a99be6"],
  launch: ["#8fb3d4"],
  wait: ["#9aa1ac"],
  "copy-call": ["#e5c585"],
  allocation: ["#d9a5c5"],
  call: ["#c3c8d0"],
  range: ["#97cfae", "#b3d89b", "#85c8bb", "#c3dfae"],
  operator: ["#c4b9ea", "#b1bbe8", "#d2bde4", "#bcc8ee"],
  frame: ["#d9cfb6", "#cfc7b4", "#e0d3b2"],
  package: ["#d5d8de", "#c9ced6"],
  overhead: ["#e79585"],
};

export const IDLE_CAUSES: Partial<Record<string, { colour: string; meaning: string }>> = {
  "host-busy": { colour: "#e8856f", meaning: "the host was busy outside CUDA" },
  launch: { colour: "#f0c860", meaning: "the next launch was on its way" },
  "wait-round-trip": { colour: "#a688d8", meaning: "the host was returning from a wait" },
  allocation: { colour: "#e3b3d0", meaning: "the host was allocating or freeing" },
  staging: { colour: "#b8952a", meaning: "the driver was staging pageable memory" },
  "module-loading": { colour: "#5fbf9f", meaning: "kernels were being loaded or compiled" },
  "gpu-scheduling": { colour: "#8c98aa", meaning: "the GPU's own pause between queued work" },
  profiler: { colour: "#7a8ccb", meaning: "the profiler held the host up" },
  unknown: { colour: "#c2c6cd", meaning: "the trace does not show why" },
};

const ACTIVE = "#97cfae";
const WAITING = "#c2c6cd";
const ACTIVITIES: Partial<Record<string, string>> = {
  computing: ACTIVE,
  "in the backward pass": "#85c8bb",
  "in the optimizer": "#b3d89b",
  "loading data": "#f0b232",
  "awaiting workers": "#e5c585",
  "starting workers": "#e5c585",
  saving: "#e8856f",
  logging: "#e8856f",
  fetching: "#e8856f",
  "using files": "#e8856f",
  "running a command": "#e8856f",
  compiling: "#a99be6",
  importing: "#c4b9ea",
  "collecting garbage": "#cc79a7",
  "awaiting the GIL": "#d9a5c5",
};

/** The bands of a memory plot: its owners from the lowest, the rest that is live, and the cache. */
export const OWNER_COLOURS = ["#4aa0dd", "#f0b232", "#12a67c", "#cc79a7", "#e06a1b", "#a99be6"];
export const OTHER_LIVE = "#8c98aa";

export const LEGEND: [category: string, name: string][] = [
  ["kernel", "kernel"],
  ["communication", "NCCL"],
  ["upload", "copy to GPU"],
  ["download", "copy to host"],
  ["copy", "other copy"],
  ["memset", "memset"],
];

export const TEXT_ON_SLICES = "#10151c";

export function colourOf({ text, category }: Label): string {
  if (category === "idle") return IDLE_CAUSES[text]?.colour ?? "#c2c6cd";
  if (category === "activity") return ACTIVITIES[text] ?? WAITING;
  const shades = SHADES[category] ?? ["#c3c8d0"];
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return shades[hash % shades.length];
}
