import {
  type Group,
  type Interval,
  type Label,
  type Measure,
  type Sums,
  type Total,
  lengthOf,
  mainLaneOf,
} from "../data/model";
import { type Child, type Fact, element, factList, remark, swatch, titled } from "../dom";
import { formatCount, formatDuration, formatShare, formatValue } from "../format";
import { IDLE_CAUSES, colourOf } from "../palette";
import type { Session } from "../session";
import { type Column, numeric, sortableTable } from "./table";

export const NOT_HELD = "That reaches beyond the part of the recording that the page holds.";

const MOST_ROWS = 200;
const MOST_GROUPS = 16;
const SUMMED: Measure[] = ["work", "call", "running", "busy", "idle-cause"];

type NamedTotal = Label & Pick<Total, "count" | "time">;

function byLabel(totals: Total[], { labels }: Sums): NamedTotal[] {
  const sums = new Map<number, NamedTotal>();
  for (const { tag, count, time } of totals) {
    const label = labels.get(tag) ?? { text: "", category: "" };
    const sum = sums.get(tag) ?? { ...label, count: 0, time: 0 };
    sums.set(tag, { ...sum, count: sum.count + count, time: sum.time + time });
  }
  return [...sums.values()].sort((a, b) => b.time - a.time);
}

function workFacts(session: Session, gpu: Group, sums: Sums, length: number): Fact[] {
  const own = (measure: Measure): Total[] =>
    sums.totals.filter((one) => one.measure === measure && session.rows[one.lane].group === gpu);
  const share = (part: { time: number }[]): string => {
    const time = part.reduce((sum, total) => sum + total.time, 0);
    return `${formatDuration(time)} · ${formatShare(time, length)}`;
  };
  if (!gpu.tracks.some(({ kind }) => kind === "stream")) return [];
  // An overview's blocks stand for work of any kind.
  if (session.outline.held === "overview") return [["busy", `about ${share(own("busy"))}`]];
  const causes = byLabel(own("idle-cause"), sums).filter(({ time }) => time > length / 1000);
  return [
    ["busy", share(own("busy"))],
    ["a kernel ran", share(own("running"))],
    ["two or more", share(own("running").filter(({ tag }) => tag >= 2))],
    ...causes.map((cause): Fact => {
      const name = element("span", "", swatch(colourOf(cause)), `idle: ${cause.text}`);
      return [titled(name, IDLE_CAUSES[cause.text]?.meaning ?? ""), share([cause])];
    }),
  ];
}

async function peakFacts(session: Session, group: Group, range: Interval): Promise<Fact[]> {
  const PIXELS = 4000; // so many, since the last may reach beyond the range
  const hasWork = group.tracks.some(({ kind }) => kind === "stream");
  const plots = group.tracks.filter(
    ({ kind }) => kind === "memory" || (kind === "plot" && !hasWork),
  );
  const step = Math.ceil(lengthOf(range) / PIXELS);
  const grid = { from: range.start, to: range.end, step };
  if (plots.length === 0) return [];
  const picture = await session.source.picture(plots.map(mainLaneOf), grid, "");
  return plots.flatMap((plot): Fact[] => {
    const blocks = picture.lanes.get(mainLaneOf(plot));
    if (!blocks || blocks.length === 0) return [];
    let peak = 0;
    for (let n = 1; n < blocks.length; n++) {
      const isInside = blocks.start(n) + blocks.extra(n) < range.end;
      if (isInside && blocks.tag(n) > blocks.tag(peak)) peak = n;
    }
    if (blocks.tag(peak) < 0) return [];
    if (blocks.length === 1 && blocks.count(0) === 1)
      return [[plot.name, formatValue(blocks.tag(0), plot.unit)]];
    const time = Math.max(blocks.start(peak) + blocks.extra(peak), range.start);
    const when = session.clock.moment(time, lengthOf(range) / 1e3);
    return [[plot.name, `peak ${formatValue(blocks.tag(peak), plot.unit)} at ${when}`]];
  });
}

function tableOf(heading: string, rows: NamedTotal[]): Child {
  const columns: Column<NamedTotal>[] = [
    {
      heading,
      value: ({ text }) => text,
      cell: (row) => titled(element("span", "", swatch(colourOf(row)), row.text), row.text),
    },
    numeric("count", (row) => row.count, formatCount),
    numeric("time", (row) => row.time, formatDuration),
  ];
  return rows.length > 0 && element("div", "", sortableTable(columns, rows.slice(0, MOST_ROWS)));
}

export async function rangeFigures(session: Session, range: Interval): Promise<Child[]> {
  const length = lengthOf(range);
  if (!session.has(range)) return [remark(NOT_HELD)];
  const groups = session.outline.groups
    .filter(({ device }) => device !== null)
    .slice(0, MOST_GROUPS);
  const [sums, ...peaks] = await Promise.all([
    session.source.sums(range, SUMMED),
    ...groups.map((group) => peakFacts(session, group, range)),
  ]);
  const facts = groups.flatMap((group, n): Fact[] => {
    const own = [...workFacts(session, group, sums, length), ...peaks[n]];
    const title = titled(element("b", "", group.title), group.subtitle);
    return own.length > 0 ? [[title, groups.length > 1 ? group.subtitle : ""], ...own] : [];
  });
  const step = session.analysis.value?.steps?.kept.find(
    ({ start, end }) => start === range.start && end === range.end,
  );
  const heading = `${step ? `Step ${formatCount(step.number)}: ` : ""}${formatDuration(length)} from ${session.clock.moment(range.start, length / 100)}`;
  const named = (measure: Measure): NamedTotal[] =>
    byLabel(
      sums.totals.filter(
        (total) => total.measure === measure && session.outline.held !== "overview",
      ),
      sums,
    );
  return [
    element(
      "div",
      "range-figures",
      element(
        "div",
        "details",
        element("h3", "", heading),
        !sums.isExact &&
          remark("These are estimates: the range cuts through what this file has merged."),
        factList(facts),
      ),
      tableOf("GPU work", named("work")),
      tableOf("Calls", named("call")),
    ),
  ];
}
