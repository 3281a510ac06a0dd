import type { Clock } from "../clock";
import type { Table, TableRow, Unit } from "../data/report";
import { type Child, copyButton, element, remark, swatch, titled } from "../dom";
import { formatBandwidth, formatBytes, formatChange, formatCount, formatDuration } from "../format";
import { colourOf } from "../palette";
import { FLAME_TAB, type Session } from "../session";
import { type Column, numeric, sortableTable } from "./table";

const SVG = "http://www.w3.org/2000/svg";

const FEWEST_BINS = 20; // so that even durations look narrow

function histogram({ shortest, longest, counts }: NonNullable<TableRow["durations"]>): HTMLElement {
  const most = Math.max(...counts);
  const spare = Math.max(FEWEST_BINS - counts.length, 0);
  // By the root, so that a few outliers show beside thousands.
  const bars = counts.map((count, bin) =>
    count > 0 ? `M${bin} 16h.85v${-Math.max(1, 16 * Math.sqrt(count / most))}h-.85z` : "",
  );
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", bars.join(""));
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `${-spare / 2} 0 ${counts.length + spare} 16`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(path);
  const [left, right] = [shortest, longest].map((time) =>
    element("span", "", formatDuration(time)),
  );
  return titled(
    element("span", "histogram", left, picture, right),
    "Durations, on a logarithmic axis",
  );
}

const FORMATS: Partial<Record<Unit, (value: number) => string>> = {
  count: formatCount,
  ns: formatDuration,
  bytes: formatBytes,
  "bytes/s": formatBandwidth,
  "%": (value) => `${value.toFixed(0)}%`,
};

function nameCell({ cells, category, fullName }: TableRow, note: string): HTMLElement {
  const text = String(cells[0]);
  const copy = copyButton(fullName ?? text);
  copy.tabIndex = -1; // its row takes the key C
  return element(
    "span",
    "named",
    category !== undefined && swatch(colourOf({ text, category })),
    titled(element("span", "name", text), fullName ?? text),
    note !== "" && element("span", note === "noise" ? "aside" : "aside alert", `(${note})`),
    copy,
  );
}

function columnsOf(table: Table, clock: Clock): Column<TableRow>[] {
  const moment = (time: number): string =>
    time < 1e9 ? formatDuration(time) : clock.moment(time, 1e6);
  const noteAt = table.columns.findIndex(({ unit }) => unit === "note");
  const columns = table.columns.flatMap(({ heading, unit }, at): Column<TableRow>[] => {
    const value = ({ cells }: TableRow): string | number | null => cells[at];
    if (at > 0 && table.rows.every((row) => value(row) === null)) return [];
    const format = { change: formatChange, at: moment }[heading] ?? FORMATS[unit];
    if (format) return [numeric(heading, (row) => value(row) as number | null, format)];
    if (unit === "note") return [];
    if (unit === "name")
      return [{ heading, value, cell: (row) => nameCell(row, String(row.cells[noteAt] ?? "")) }];
    const text = (row: TableRow): string => String(value(row) ?? "–");
    const isShare = table.rows.every((row) => /^(-|–|.*%)$/.test(text(row)));
    const cell = (row: TableRow): Child => titled(element("span", "", text(row)), text(row));
    return [{ heading, value, cell, className: isShare ? "" : "words" }];
  });
  if (!table.rows.some(({ durations }) => durations)) return columns;
  const durations: Column<TableRow> = {
    heading: "durations",
    className: "spare",
    value: (row) => row.durations?.longest ?? null,
    cell: (row) => row.durations !== undefined && histogram(row.durations),
  };
  return [...columns, durations];
}

function showPeak(session: Session, device: number): void {
  const group = session.outline.groups.find((own) => own.isGpu && own.device === device);
  const peak = group?.tracks.find(({ kind }) => kind === "memory")?.peak;
  if (!peak) return;
  session.bringIntoView({ ...peak, end: peak.start });
  session.range.value = null;
  session.flameDevice.value = device;
  session.page.scope.value = "whole";
  session.page.flameMeasure.value = "memory";
  session.page.tab.value = FLAME_TAB;
  void session.select(peak);
}

function follow(session: Session, { search, slice, device, peakOf }: TableRow): void {
  if (search !== undefined && slice) session.page.searchText.value = search;
  else if (search !== undefined) void session.find(search);
  if (typeof device === "number") session.wantedDevice.value = { device };
  if (typeof peakOf === "number") showPeak(session, peakOf);
  if (!slice) return;
  session.frame(slice);
  session.wanted.value = { lane: slice.lane, index: slice.index };
  void session.select(slice);
}

/** A click on a row is followed in each of the runs. */
export function reportTable(sessions: Session[], table: Table): Child[] {
  const { totalRows, rows } = table;
  const pick = (row: TableRow): void => {
    sessions[0].jump();
    if (sessions.length === 1) follow(sessions[0], row);
    // Moving one run to a match would move the other away from its step.
    else sessions[0].page.searchText.value = row.search ?? "";
  };
  const cut = `The ${formatCount(rows.length)} largest of ${formatCount(totalRows)}; --json has all.`;
  return [
    sortableTable(columnsOf(table, sessions[0].clock), rows, pick),
    table.remark !== undefined && remark(table.remark),
    totalRows > rows.length && remark(cut),
  ];
}
