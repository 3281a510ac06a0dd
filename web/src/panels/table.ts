import { type Child, button, element, fill, rove } from "../dom";

export interface Column<Row> {
  heading: string;
  /** What it is sorted by. Unknown values come last. */
  value?: (row: Row) => number | string | null;
  cell: (row: Row) => Child;
  className?: string;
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

/** A share such as "<0.1%" goes by its number. */
function sortKey(value: number | string): number | string {
  const share = typeof value === "string" ? /^[<>]?([\d.]+)%$/.exec(value) : null;
  return share ? Number(share[1]) : value;
}

function compare(a: number | string | null, b: number | string | null, direction: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const [one, other] = [sortKey(a), sortKey(b)];
  if (typeof one === "number" && typeof other === "number") return direction * (one - other);
  return direction * String(one).localeCompare(String(other), "en", { numeric: true });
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
      ...columns.map(({ cell, className }) => element("td", className, cell(row))),
    );
    if (onPick) node.addEventListener("click", () => onPick(row));
    return { row, node };
  });
  const body = element("tbody", "", ...lines.map(({ node }) => node));
  rove(body, () => [...body.rows], ["ArrowUp", "ArrowDown"]);
  body.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
    if (!(target instanceof HTMLTableRowElement) || ctrlKey || metaKey) return;
    if (key === "Enter") target.click();
    if (key === "c") target.querySelector<HTMLElement>(".copy")?.click();
  });
  const headings = columns.map(({ heading, value, className }, index) => {
    if (!value) return element("th", className, heading);
    const sort = (): void => {
      const ascends = node.ariaSort ? node.ariaSort === "descending" : index === 0;
      for (const other of headings) other.ariaSort = null;
      node.ariaSort = ascends ? "ascending" : "descending";
      lines.sort((a, b) => compare(value(a.row), value(b.row), ascends ? 1 : -1));
      fill(body, ...lines.map((line) => line.node));
    };
    const node: HTMLElement = element("th", className, button("", sort, heading));
    return node;
  });
  return element("table", "", element("thead", "", element("tr", "", ...headings)), body);
}
