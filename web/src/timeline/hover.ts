import type { Blocks, Picture } from "../data/blocks";
import { type Slice, isPlot } from "../data/model";
import { type Child, element, fill, swatch } from "../dom";
import { formatCount, formatDuration, formatValue } from "../format";
import { IDLE_CAUSES, colourOf } from "../palette";
import { pixelsOf } from "./draw_lanes";
import type { LaneRow } from "./layout";
import type { Scale } from "./surface";

const REACH = 3; // pixels, or a short kernel could not be hit

export interface Hit {
  row: LaneRow;
  blocks: Blocks;
  n: number;
  /** Null in a plot. Of merged slices it has the longest one's name and the times of all. */
  slice: Slice | null;
}

export function hitIn(picture: Picture, row: LaneRow, scale: Scale, x: number): Hit | null {
  const blocks = picture.lanes.get(row.lane);
  if (!blocks) return null;
  let [nearest, least] = [-1, REACH];
  const last = scale.time(x + 2 * REACH);
  for (
    let n = blocks.firstFrom(scale.time(x - 2 * REACH));
    n < blocks.length && blocks.start(n) < last;
    n++
  ) {
    const [left, right] = pixelsOf(blocks, n, picture.grid.step, scale);
    const distance = Math.max(left - x, x - right, 0);
    if (distance < least) [nearest, least] = [n, distance];
  }
  if (nearest < 0 || blocks.tag(nearest) < 0) return null;
  const label = isPlot(row.track) ? undefined : picture.labels.get(blocks.tag(nearest));
  const place = { lane: row.lane, index: blocks.index(nearest) };
  const times = { start: blocks.start(nearest), end: blocks.end(nearest) };
  return { row, blocks, n: nearest, slice: label ? { ...label, ...place, ...times } : null };
}

function describe({ row, blocks, n, slice }: Hit): [heading: Child[], note: string] {
  const count = blocks.count(n);
  if (!slice) {
    const value = (number: number): string => formatValue(number, row.track.unit);
    const note =
      count > 1
        ? `on average ${value(blocks.amount(n) / (blocks.end(n) - blocks.start(n)))}`
        : `for ${formatDuration(blocks.end(n) - blocks.start(n))}`;
    return [[`${row.track.name}: ${count > 1 ? "up to " : ""}${value(blocks.tag(n))}`], note];
  }
  const cause = slice.category === "idle" ? IDLE_CAUSES[slice.text] : undefined;
  const length =
    count > 1
      ? `the longest of ${formatCount(count)}, which take ${formatDuration(blocks.amount(n))}`
      : formatDuration(blocks.amount(n));
  return [
    [swatch(colourOf(slice)), cause ? `idle: ${slice.text}` : slice.text],
    cause ? `${length}: ${cause.meaning}` : length,
  ];
}

export class Tooltip {
  readonly node = element("div", "tooltip");

  constructor() {
    this.node.role = "tooltip";
    this.node.hidden = true;
  }

  show(hit: Hit | null, { clientX, clientY }: MouseEvent): void {
    const { node } = this;
    node.hidden = hit === null;
    if (!hit) return;
    const [heading, note] = describe(hit);
    fill(node, element("b", "", ...heading), element("span", "", note));
    const left = Math.min(clientX + 14, innerWidth - node.offsetWidth - 8);
    const fitsBelow = clientY + 18 + node.offsetHeight < innerHeight;
    node.style.translate = `${left}px ${fitsBelow ? clientY + 18 : clientY - node.offsetHeight - 8}px`;
  }
}
