import { type Group, type Interval, type Total, type TrackKind, lengthOf } from "../data/model";
import { type Child, element, factList, swatch, titled } from "../dom";
import { formatCount, formatDuration, formatMoment, formatShare } from "../format";
import { colourOf } from "../palette";
import { type Column, numeric, sortableTable } from "./table";

const MOST_ROWS = 200;

function within(groups: Group[], kind: TrackKind, totals: Total[]): Total[] {
  const tracks = groups.flatMap((group) => group.tracks).filter((track) => track.kind === kind);
  const lanes = new Set(tracks.map((track) => track.firstLane));
  return totals.filter((total) => lanes.has(total.lane));
}

function gpuFigures(gpu: Group, totals: Total[], length: number): [Child, Child][] {
  const share = (part: Total[]): string => {
    const time = part.reduce((sum, total) => sum + total.time, 0);
    return `${formatDuration(time)} · ${formatShare(time, length)}`;
  };
  const levels = within([gpu], "concurrency", totals);
  const gaps = within([gpu], "idle", totals).sort((a, b) => b.time - a.time);
  return [
    [element("b", "", gpu.title), ""],
    ["a kernel ran", share(levels.filter(({ tag }) => tag >= 1))],
    ["two or more", share(levels.filter(({ tag }) => tag >= 2))],
    ...gaps
      .slice(0, 3)
      .map((gap): [Child, Child] => [`idle, mainly ${gap.text ?? ""}`, share([gap])]),
  ];
}

function byName(totals: Total[]): Total[] {
  const sums = new Map<number, Total>();
  for (const total of totals) {
    const known = sums.get(total.tag) ?? { count: 0, time: 0 };
    sums.set(total.tag, {
      ...total,
      count: known.count + total.count,
      time: known.time + total.time,
    });
  }
  return [...sums.values()].sort((a, b) => b.time - a.time).slice(0, MOST_ROWS);
}

function tableOf(heading: string, totals: Total[]): Child {
  const columns: Column<Total>[] = [
    {
      heading,
      value: (row) => row.text ?? "",
      cell: ({ text = "", category = "" }) =>
        titled(element("span", "", swatch(colourOf({ text, category })), text), text),
    },
    numeric("count", (row) => row.count, formatCount),
    numeric("time", (row) => row.time, formatDuration),
  ];
  return totals.length > 0 && element("div", "", sortableTable(columns, byName(totals)));
}

export function rangeFigures(groups: Group[], range: Interval, totals: Total[] | null): Child[] {
  const length = lengthOf(range);
  const start = formatMoment(range.start, length / 100);
  const heading = element("h3", "", `${formatDuration(length)} from ${start}`);
  if (!totals) {
    const remark = "This file's timeline is too coarse for the figures of a range.";
    return [element("div", "details", heading, element("p", "remark", remark))];
  }
  const gpus = groups
    .filter((group) => group.isGpu)
    .flatMap((gpu) => gpuFigures(gpu, totals, length));
  return [
    element(
      "div",
      "range-figures",
      element("div", "details", heading, factList(gpus)),
      tableOf("GPU work", within(groups, "stream", totals)),
      tableOf("Calls", within(groups, "calls", totals)),
    ),
  ];
}
