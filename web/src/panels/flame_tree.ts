// The tree of a flame graph, from the sums of a range.

import type { Interval, Label, Total } from "../data/model";
import { type Stacks, isOperator } from "../data/stacks";
import type { FlameMeasure, Session } from "../session";

export interface Frame extends Label {
  /** What tells it from another with the same text. */
  key: string;
  /** A search for its work. */
  search?: string;
}

export interface FlameNode extends Frame {
  value: number;
  children: Map<string, FlameNode>;
}

/** A time, and the GPUs that count in it. */
export interface Stretch {
  window: Interval;
  devices: number[];
}

interface Weight {
  stack: number;
  value: number;
  leaf?: Label;
}

export interface Flame {
  root: FlameNode;
  isExact: boolean;
  /** Of memory: the moment that it shows. */
  time?: number;
}

function plain(text: string, category: string, search?: string): Frame {
  return { text, category, key: text, search };
}

function lineFrame(stacks: Stacks, stack: number): Frame {
  const line = stacks.lineOf(stack);
  if (!line) return plain("without a line", "package");
  return { text: line.label, category: "frame", key: line.terms[1], search: line.terms[1] };
}

/** Outermost first. */
function operatorsOf(stacks: Stacks, stack: number): Frame[] {
  const sites = [...stacks.frames(stack)].map(({ site }) => site).filter(isOperator);
  return sites.reverse().map(({ name, terms }) => plain(name, "operator", terms?.[0]));
}

/** Outermost first, down to the line that the report gives the time to. */
function linesOf(stacks: Stacks, stack: number): Frame[] {
  const users = [...stacks.frames(stack)].filter(({ site }) => site.kind === "user");
  const lines = (users.length > 0 ? users.map(({ frame }) => frame) : [stack]).map((frame) =>
    lineFrame(stacks, frame),
  );
  return lines.filter((line, n) => line.key !== lines[n - 1]?.key).reverse();
}

/** One line of the user's may run a whole model. A framework's own says no more than its operator. */
function packageLineOf(stacks: Stacks, stack: number): Frame[] {
  for (const { site } of stacks.frames(stack)) {
    if (site.kind === "user") break;
    if (site.package && !site.isFrameworks)
      return [plain(`${site.package}: ${site.place ?? ""} in ${site.name}`, "package")];
  }
  return [];
}

function pathOf(stacks: Stacks, stack: number, isByLine: boolean, isGpuTime: boolean): Frame[] {
  if (stacks.count === 1) return [];
  const operators = operatorsOf(stacks, stack);
  if (isByLine)
    return [...linesOf(stacks, stack), ...packageLineOf(stacks, stack), ...operators.slice(-1)];
  if (operators.length === 0) operators.push(plain("outside operators", "package"));
  return isGpuTime ? operators : [...operators, lineFrame(stacks, stack)];
}

/** As idle_time_by_stack(): long gaps go to their samples, or else to the calls before them. */
function idleWeights(totals: Total[]): Weight[] {
  const groupOf = ({ lane, tag }: Total): string => `${lane},${tag}`;
  const sumsOf = (measure: string): Map<string, number> => {
    const sums = new Map<string, number>();
    for (const total of totals.filter((one) => one.measure === measure))
      sums.set(groupOf(total), (sums.get(groupOf(total)) ?? 0) + total.time);
    return sums;
  };
  const [awaited, sampled] = [sumsOf("idle-awaited"), sumsOf("idle-sampled")];
  return totals.map((total) => {
    const [all, seen] = [awaited, sampled].map((sums) => sums.get(groupOf(total)) ?? 0);
    const { measure, stack, time } = total;
    if (measure === "idle-sampled") return { stack, value: seen > 0 ? (time * all) / seen : 0 };
    return { stack, value: measure === "idle-awaited" && seen > 0 ? 0 : time };
  });
}

async function weightsOf(
  session: Session,
  measure: FlameMeasure,
  { window, devices }: Stretch,
): Promise<Omit<Flame, "root"> & { weights: Weight[] }> {
  const { source, rows } = session;
  if (measure === "memory") {
    const { owners, time, isExact } = await source.livePeak(devices[0], window);
    const weights = owners.map(({ stack, bytes }) => ({ stack, value: bytes }));
    // A file that merges changes keeps the peaks of the steps and of the whole.
    return { weights, time, isExact: isExact || session.range.value === null };
  }
  const { totals, labels, isExact } = await source.sums(
    window,
    measure === "gpu" ? ["work"] : ["idle-rest", "idle-awaited", "idle-sampled"],
  );
  const own = totals.filter(({ lane }) => devices.includes(rows[lane].group.device ?? -1));
  const weights =
    measure === "gpu"
      ? own.map(({ stack, time, tag }) => ({ stack, value: time, leaf: labels.get(tag) }))
      : idleWeights(own);
  return { weights, isExact };
}

export async function flameOf(session: Session, stretches: Stretch[]): Promise<Flame> {
  const measure = session.page.flameMeasure.value;
  const isByLine = session.page.flameGrouping.value === "line";
  const [stacks, ...parts] = await Promise.all([
    session.source.stacks(),
    ...stretches.map((stretch) => weightsOf(session, measure, stretch)),
  ]);
  const weights = parts.flatMap((part) => part.weights);
  const root: FlameNode = { ...plain("all", "call"), value: 0, children: new Map() };
  const paths = new Map<number, Frame[]>();
  for (const { stack, value, leaf } of weights.filter((weight) => weight.value > 0)) {
    const path = paths.get(stack) ?? pathOf(stacks, stack, isByLine, measure === "gpu");
    paths.set(stack, path);
    const last = leaf ? [plain(leaf.text, leaf.category, `"${leaf.text}"`)] : [];
    let node = root;
    root.value += value;
    for (const frame of [...path, ...last]) {
      const child = node.children.get(frame.key) ?? { ...frame, value: 0, children: new Map() };
      node.children.set(frame.key, child);
      child.value += value;
      node = child;
    }
  }
  return { root, isExact: parts.every(({ isExact }) => isExact), time: parts.at(0)?.time };
}
