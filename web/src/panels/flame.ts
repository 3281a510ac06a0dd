// The flame graph of the measured range, or else of the steps or the whole run.

import { type Group, lengthOf } from "../data/model";
import { type Child, button, choice, element, fill, remark, titled } from "../dom";
import { formatBytes, formatDuration, formatShare } from "../format";
import { colourOf } from "../palette";
import { FLAME_TAB, type Session } from "../session";
import { watchAll } from "../signal";
import { AwaitedContent } from "./awaited_content";
import { type Flame, type FlameNode, type Stretch, flameOf } from "./flame_tree";
import { NOT_HELD } from "./range_figures";

const THINNEST = 0.002; // of the width
const DEEPEST = 64;

type Format = (value: number) => string;

/** A click zooms to a frame, and the frames above it lead back. */
function graphOf(session: Session, root: FlameNode, format: Format): HTMLElement {
  const graph = element("div", "flame");
  const zoomTo = (path: FlameNode[]): void => {
    const focus = path[path.length - 1];
    const box = (own: FlameNode[]): HTMLElement => {
      const node = own[own.length - 1];
      const pick = (): void => {
        zoomTo(own);
        graph.querySelector<HTMLElement>("[aria-current]")?.focus();
      };
      const figures = `${format(node.value)} · ${formatShare(node.value, root.value)}`;
      const made = button("", pick, element("span", "", node.text), element("span", "", figures));
      made.style.background = colourOf(node);
      if (node === focus) made.ariaCurrent = "true";
      return titled(made, `${node.text}\n${figures}`);
    };
    const below = (own: FlameNode[]): HTMLElement => {
      const node = own[own.length - 1];
      const children = [...node.children.values()]
        .filter(({ value }) => value >= THINNEST * focus.value && own.length < DEEPEST)
        .sort((a, b) => b.value - a.value)
        .map((child) => {
          const column = element("div", "", box([...own, child]), below([...own, child]));
          column.style.width = `${(100 * child.value) / node.value}%`;
          return column;
        });
      return element("div", "callees", ...children);
    };
    const { search } = focus;
    const find = (): void => {
      session.jump();
      void session.find(search ?? "");
    };
    fill(
      graph,
      ...path.map((_, n) => box(path.slice(0, n + 1))),
      below(path),
      search !== undefined && button("link", find, "Find its GPU work on the timeline"),
    );
  };
  zoomTo([root]);
  return graph;
}

function gpusOf({ outline, page }: Session): Group[] {
  const isOfMemory = page.flameMeasure.value === "memory";
  return outline.groups.filter(({ tracks }) =>
    tracks.some(({ kind, ownerLanes }) => (isOfMemory ? ownerLanes > 0 : kind === "stream")),
  );
}

/** Memory is one GPU's, and at first the fullest's. */
function deviceOf(session: Session, gpus: Group[]): number | null {
  const chosen = gpus.find(({ device }) => device === session.flameDevice.value);
  if (chosen || session.page.flameMeasure.value !== "memory") return chosen?.device ?? null;
  const peakOf = ({ tracks }: Group): number =>
    tracks.find(({ kind }) => kind === "memory")?.peak?.value ?? 0;
  return [...gpus].sort((a, b) => peakOf(b) - peakOf(a)).at(0)?.device ?? null;
}

function gpuChooser(session: Session, gpus: Group[], device: number | null): HTMLElement {
  const options = gpus.map(
    (gpu) => new Option(`${gpu.title} (${gpu.subtitle})`, String(gpu.device)),
  );
  if (session.page.flameMeasure.value !== "memory") options.unshift(new Option("all GPUs", ""));
  const chooser = element("select", "", ...options);
  chooser.ariaLabel = "GPU";
  chooser.value = String(device ?? "");
  chooser.addEventListener("change", () => {
    session.flameDevice.value = chooser.value === "" ? null : Number(chooser.value);
  });
  return chooser;
}

/** The range, or else each GPU's steps or all of its time. */
function stretchesOf(session: Session, devices: number[]): Stretch[] {
  const MOST = 8; // each takes a pass through the trace; many are one job's, and all but the same
  const { range, figures, analysis, outline } = session;
  const all = { start: outline.extent.start, end: outline.extent.end + 1 };
  if (range.value || figures !== analysis.value?.inSteps)
    return [{ window: range.value ?? all, devices }];
  const spans = (figures?.spans ?? []).filter(({ device }) => devices.includes(device));
  const byTime = new Map<string, Stretch>();
  for (const { start, end, device } of spans) {
    const stretch = byTime.get(`${start},${end}`) ?? { window: { start, end }, devices: [] };
    byTime.set(`${start},${end}`, { ...stretch, devices: [...stretch.devices, device] });
  }
  if (byTime.size <= MOST) return [...byTime.values()];
  const start = Math.min(...spans.map((span) => span.start));
  return [{ window: { start, end: Math.max(...spans.map(({ end }) => end)) }, devices }];
}

function describe(session: Session, { time, isExact }: Flame): string {
  const { range, analysis, clock, outline } = session;
  const scope = session.figures === analysis.value?.inSteps ? "the steps" : "the whole run";
  const whole = outline.held === "part" ? `the page's part of ${scope}` : scope;
  const where = range.value ? `the measured ${formatDuration(lengthOf(range.value))}` : whole;
  const precision = lengthOf(range.value ?? outline.extent) / 1000;
  const estimate = isExact ? "" : ", as far as this file's merged slices tell";
  if (time === undefined) return `In ${where}${estimate}`;
  return `At the peak of ${where}, at ${clock.moment(time, precision)}${estimate}`;
}

async function contentOf(session: Session, name: string): Promise<Child[]> {
  const measure = session.page.flameMeasure.value;
  const gpus = gpusOf(session);
  if (session.range.value && !session.has(session.range.value)) return [remark(NOT_HELD)];
  if (gpus.length === 0 && measure === "memory")
    return [remark("The trace does not tell which lines hold the memory.")];
  const device = deviceOf(session, gpus);
  const devices = device === null ? gpus.flatMap((gpu) => gpu.device ?? []) : [device];
  const flame = await flameOf(session, stretchesOf(session, devices));
  return [
    remark(
      name !== "" && element("b", "", `${name}: `),
      describe(session, flame),
      gpus.length > 1 && gpuChooser(session, gpus, device),
    ),
    flame.root.value > 0
      ? graphOf(session, flame.root, measure === "memory" ? formatBytes : formatDuration)
      : remark("There is none."),
  ];
}

/** With a graph for each run, side by side. */
export function flamePane(sessions: Session[], names = [""]): HTMLElement {
  const { tab, scope, flameMeasure, flameGrouping } = sessions[0].page;
  const graphs = sessions.map((session, n) => {
    const node = element("div", "");
    const content = new AwaitedContent(node);
    const { range, analysis, flameDevice } = session;
    watchAll([tab, scope, flameMeasure, flameGrouping, range, analysis, flameDevice], () => {
      // It is made as it is first shown, and has no parent until then.
      if (tab.value !== FLAME_TAB && node.parentNode && !node.isConnected) content.show();
      else if (!analysis.value) content.wait();
      else content.load(() => contentOf(session, names[n]));
    });
    return node;
  });
  return element(
    "div",
    "flame-pane",
    element(
      "div",
      "controls",
      choice(flameMeasure, [
        ["gpu", "GPU time"],
        ["idle", "idle time"],
        ["memory", "live memory"],
      ]),
      choice(flameGrouping, [
        ["line", "by line"],
        ["operator", "by operator"],
      ]),
    ),
    element("div", "graphs", ...graphs),
  );
}
