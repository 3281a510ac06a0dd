import { type Child, button, element, fill } from "../dom";

export interface Column<Row> {
  heading: string;
  /** What it is sorted by. Unknown values come last. */
  value?: (row: Row) => number | string | null;
  cell: (row: Row) => Child;
}

export function numeric<Row>(
  heading: string,
  value: (row: Row) => number | null,
  format: (value: number) => string,
): Column<Row> {
  return {
    heading,
    value,
    cell: (row) => {
      const number = value(row);
      return number === null ? "–" : format(number);
    },
  };
}

function compare(a: number | string | null, b: number | string | null, direction: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return (
    direction *
    (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b)))
  );
}

/** A click on a heading sorts by it. The first column is text, and takes the room that is left. */
export function sortableTable<Row>(
  columns: Column<Row>[],
  rows: Row[],
  onPick?: (row: Row) => void,
): HTMLElement {
  const lines = rows.map((row) => {
    const node = element(
      "tr",
      onPick ? "pickable" : "",
      ...columns.map(({ cell }) => element("td", "", cell(row))),
    );
    if (onPick) node.addEventListener("click", () => onPick(row));
    return { row, node };
  });
  const body = element("tbody", "", ...lines.map(({ node }) => node));
  const headings = columns.map(({ heading, value }, index) => {
    if (!value) return element("th", "", heading);
    const sort = (): void => {
      const ascends = node.ariaSort ? node.ariaSort === "descending" : index === 0;
      for (const other of headings) other.ariaSort = null;
      node.ariaSort = ascends ? "ascending" : "descending";
      lines.sort((a, b) => compare(value(a.row), value(b.row), ascends ? 1 : -1));
      fill(body, ...lines.map((line) => line.node));
    };
    const node: HTMLElement = element("th", "", button("", sort, heading));
    return node;
  });
  return element("table", "", element("thead", "", element("tr", "", ...headings)), body);
}
