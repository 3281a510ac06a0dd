import type { Analysis, Calls, Copies, Kernel, Ranges } from "../data/report";
import { type Child, element, swatch, titled } from "../dom";
import { formatBandwidth, formatBytes, formatCount, formatDuration } from "../format";
import { colourOf } from "../palette";
import type { Session } from "../session";
import { type Column, numeric, sortableTable } from "./table";

const SVG = "http://www.w3.org/2000/svg";

const FEWEST_BINS = 20; // so that even durations look narrow

function histogram(kernel: Kernel, counts: number[]): HTMLElement {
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
  const [shortest, longest] = [kernel.min_ns, kernel.max_ns].map((time) =>
    element("span", "", formatDuration(time)),
  );
  return titled(
    element("span", "histogram", shortest, picture, longest),
    "Durations, on a logarithmic axis",
  );
}

function named<Row extends { name: string }>(heading: string): Column<Row> {
  return {
    heading,
    value: (row) => row.name,
    cell: (row) => titled(element("span", "", row.name), row.name),
  };
}

function finder(session: Session): (row: { name: string }) => void {
  return ({ name }) => {
    session.searchText.value = name.replace(/…$/, "");
    void session.source
      .search(session.searchText.value, session.view.value.start, false)
      .then((slice) => {
        // Not selected, which would take the table away.
        if (slice) session.bringIntoView(slice);
      });
  };
}

function withNote(table: HTMLElement, shown: number, all: number): Child[] {
  if (all === 0) return [element("p", "remark", "This trace has none.")];
  return [
    table,
    all > shown &&
      element(
        "p",
        "remark",
        `The ${formatCount(shown)} longest of ${formatCount(all)}; report --json has all.`,
      ),
  ];
}

export function kernelTable(
  session: Session,
  { report, histograms, rowCounts }: Analysis,
): Child[] {
  const rows = report.kernels.map((kernel, n) => ({ ...kernel, counts: histograms[n] }));
  type Row = (typeof rows)[number];
  const columns: Column<Row>[] = [
    {
      ...named("Kernel"),
      cell: ({ name, full_name }) => {
        const category = /[nr]ccl/.test(full_name) ? "communication" : "kernel";
        return titled(
          element("span", "", swatch(colourOf({ text: name, category })), name),
          full_name,
        );
      },
    },
    numeric("count", (row) => row.count, formatCount),
    numeric("total", (row) => row.total_ns, formatDuration),
    numeric("on critical path", (row) => row.critical_ns, formatDuration),
    numeric("median", (row) => row.median_ns, formatDuration),
    numeric("p99", (row) => row.p99_ns, formatDuration),
    { heading: "durations", value: (row) => row.max_ns, cell: (row) => histogram(row, row.counts) },
  ];
  return withNote(sortableTable(columns, rows, finder(session)), rows.length, rowCounts.kernels);
}

export function copyTable(_: Session, { report }: Analysis): Child[] {
  const nameOf = (row: Copies): string =>
    row.direction + (row.host_memory ? `, ${row.host_memory}` : "");
  const rows = report.copies.map((row) => ({ ...row, name: nameOf(row) }));
  const columns: Column<(typeof rows)[number]>[] = [
    named("Copies"),
    numeric("count", (row) => row.count, formatCount),
    numeric("total", (row) => row.total_ns, formatDuration),
    numeric("size", (row) => row.bytes, formatBytes),
    numeric("bandwidth", (row) => row.bytes_per_second, formatBandwidth),
  ];
  return withNote(sortableTable(columns, rows), rows.length, rows.length);
}

export function rangeTable(session: Session, { report, rowCounts }: Analysis): Child[] {
  const columns: Column<Ranges>[] = [
    named("Range"),
    numeric("count", (row) => row.count, formatCount),
    numeric("host time", (row) => row.host_ns, formatDuration),
    numeric("GPU time", (row) => row.gpu_ns, formatDuration),
    numeric("kernels", (row) => row.kernels, formatCount),
  ];
  return withNote(
    sortableTable(columns, report.ranges, finder(session)),
    report.ranges.length,
    rowCounts.ranges,
  );
}

export function callTable(session: Session, { report, rowCounts }: Analysis): Child[] {
  const columns: Column<Calls>[] = [
    named("Call"),
    numeric("count", (row) => row.count, formatCount),
    numeric("total", (row) => row.total_ns, formatDuration),
    numeric("mean", (row) => row.total_ns / row.count, formatDuration),
    numeric("longest", (row) => row.max_ns, formatDuration),
  ];
  return withNote(
    sortableTable(columns, report.calls, finder(session)),
    report.calls.length,
    rowCounts.calls,
  );
}
