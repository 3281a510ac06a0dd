import type { Analysis, Cell, Kernel, Table, Unit } from "../data/report";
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

interface Row {
  cells: Cell[];
  index: number;
}

const FORMATS: Partial<Record<Unit, (value: number) => string>> = {
  count: formatCount,
  ns: formatDuration,
  bytes: formatBytes,
  "bytes/s": formatBandwidth,
  "%": (value) => `${value.toFixed(0)}%`,
};

function nameOf({ cells }: Row): string {
  return String(cells[0]);
}

function columnsOf(table: Table): Column<Row>[] {
  const noteAt = table.columns.findIndex(({ unit }) => unit === "note");
  return table.columns.flatMap(({ heading, unit }, at): Column<Row>[] => {
    if (unit === "note") return [];
    const format = FORMATS[unit];
    if (format) return [numeric(heading, ({ cells }) => cells[at] as number | null, format)];
    const text = ({ cells }: Row): string =>
      `${cells[at] ?? ""}${unit === "name" && cells[noteAt] ? ` (${cells[noteAt]})` : ""}`;
    return [
      { heading, value: text, cell: (row) => titled(element("span", "", text(row)), text(row)) },
    ];
  });
}

/** Kernels also get their colour, their full name and a histogram. */
function withKernelPictures(
  [name, ...figures]: Column<Row>[],
  { report: { kernels }, histograms }: Analysis,
): Column<Row>[] {
  const colouredName = (row: Row): Child => {
    const { full_name, class: kernelClass } = kernels[row.index];
    const category = kernelClass === "communication" ? "communication" : "kernel";
    const colour = colourOf({ text: nameOf(row), category });
    return titled(element("span", "", swatch(colour), nameOf(row)), full_name);
  };
  return [
    { ...name, cell: colouredName },
    ...figures,
    {
      heading: "durations",
      value: ({ index }) => kernels[index].max_ns,
      cell: ({ index }) => histogram(kernels[index], histograms[index]),
    },
  ];
}

function findOnTimeline(session: Session, row: Row): void {
  session.searchText.value = nameOf(row).replace(/…$/, "");
  void session.source
    .search(session.searchText.value, session.view.value.start, false)
    .then((slice) => {
      // Not selected, which would take the table away.
      if (slice) session.bringIntoView(slice);
    });
}

export function reportTable(session: Session, analysis: Analysis, table: Table): Child[] {
  const { totalRows } = table;
  if (totalRows === 0) return [element("p", "remark", "This trace has none.")];
  const rows = table.rows.map((cells, index) => ({ cells, index }));
  const columns = columnsOf(table);
  return [
    sortableTable(
      table.key === "kernels" ? withKernelPictures(columns, analysis) : columns,
      rows,
      table.namesSlices ? (row) => findOnTimeline(session, row) : undefined,
    ),
    totalRows > rows.length &&
      element(
        "p",
        "remark",
        `The ${formatCount(rows.length)} largest of ${formatCount(totalRows)}; report --json has all.`,
      ),
  ];
}
