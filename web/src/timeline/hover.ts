import type { Blocks, Picture } from "../data/blocks";
import { type Slice, isPlot, lengthOf } from "../data/model";
import { type Child, element, fill, swatch } from "../dom";
import { formatBytes, formatCount, formatDuration, formatValue } from "../format";
import { IDLE_CAUSES, colourOf } from "../palette";
import type { Session } from "../session";
import { levelIn, pixelsOf } from "./draw_lanes";
import type { LaneRow } from "./layout";
import { bandsOf } from "./memory_bands";
import type { Scale } from "./surface";

const REACH = 3; // pixels, or a short kernel could not be hit
const SPIKE_REACH = 6;

export interface Hit {
  row: LaneRow;
  picture: Picture;
  blocks: Blocks;
  n: number;
  /** Of merged slices it has the times of all, and the rest of the longest or the highest. */
  slice: Slice;
}

export function hitIn(
  picture: Picture,
  row: LaneRow,
  scale: Scale,
  { x, y }: { x: number; y: number },
): Hit | null {
  const blocks = picture.lanes.get(row.lane);
  if (!blocks) return null;
  let [nearest, least, highest] = [-1, REACH, -1];
  const last = scale.time(x + 2 * SPIKE_REACH);
  for (
    let n = blocks.firstFrom(scale.time(x - 2 * SPIKE_REACH));
    n < blocks.length && blocks.start(n) < last;
    n++
  ) {
    const [left, right] = pixelsOf(blocks, n, picture.grid.step, scale);
    const distance = Math.max(left - x, x - right, 0);
    if (distance < least) [nearest, least] = [n, distance];
    if (distance <= SPIKE_REACH && (highest < 0 || blocks.tag(n) > blocks.tag(highest)))
      highest = n;
  }
  if (nearest < 0) return null;
  const { track } = row;
  // Above a plot, the pointer means the spike beside it.
  const n = isPlot(track) && y < levelIn(row, blocks.tag(nearest)) ? highest : nearest;
  const label = isPlot(track)
    ? { text: track.name, category: "plot", value: blocks.tag(n) }
    : picture.labels.get(blocks.tag(n));
  if (!label || blocks.tag(n) < 0) return null;
  const place = { lane: row.lane, index: blocks.index(n) };
  const times = { start: blocks.start(n), end: blocks.end(n) };
  return { row, picture, blocks, n, slice: { ...label, ...place, ...times } };
}

/** From the highest. Of merged values only the colours can be told, as each band has its own peak. */
function describeBands(session: Session, { row, picture, blocks, n, slice }: Hit): Child[] {
  const middle = (slice.start + slice.end) / 2;
  let [below, isExact] = [0, blocks.count(n) === 1];
  const bands = bandsOf(row.track, session.analysis.value).map((band) => {
    const own = picture.lanes.get(band.lane);
    const at = own?.firstFrom(middle) ?? 0;
    const top = own && at < own.length ? own.tag(at) : below;
    isExact &&= own !== undefined && own.count(at) === 1;
    const bytes = Math.max(top - below, 0);
    below = Math.max(top, below);
    return { ...band, bytes };
  });
  const lines = bands
    .filter(({ bytes }) => bytes > below / 1000)
    .map(({ name, colour, bytes }) =>
      element("span", "band", swatch(colour), isExact ? `${formatBytes(bytes)}  ${name}` : name),
    );
  return [...lines.reverse(), !isExact && element("span", "", "A click shows who holds how much.")];
}

function describeValue(session: Session, hit: Hit): Child[] {
  const { row, picture, blocks, n, slice } = hit;
  const { kind, name, unit } = row.track;
  const isMerged = blocks.count(n) > 1;
  const value = formatValue(blocks.tag(n), unit);
  const time = slice.start + blocks.extra(n);
  // The times of a picture are as exact as a float is.
  const precision = (picture.grid.to - picture.grid.from) / 2e6;
  const when =
    kind === "plot"
      ? session.clock.reading(time, precision)
      : session.clock.moment(time, picture.grid.step);
  const mean = Number((blocks.amount(n) / lengthOf(slice)).toPrecision(3));
  const length = formatDuration(lengthOf(slice));
  const peak = kind === "concurrency" ? "" : `peak at ${when}; `;
  return [
    element("b", "", `${kind === "memory" ? "live" : name}: ${isMerged ? "up to " : ""}${value}`),
    element(
      "span",
      "",
      isMerged
        ? `${peak}mean ${formatValue(mean, unit)} over ${length}`
        : `at ${when}, for ${length}`,
    ),
    ...(kind === "memory" ? describeBands(session, hit) : []),
  ];
}

export function describeHit(session: Session, hit: Hit): Child[] {
  const { row, blocks, n, slice } = hit;
  if (isPlot(row.track)) return describeValue(session, hit);
  const count = blocks.count(n);
  const cause = slice.category === "idle" ? IDLE_CAUSES[slice.text] : undefined;
  const length =
    count > 1
      ? `the longest of ${formatCount(count)}, which take ${formatDuration(blocks.amount(n))}`
      : formatDuration(blocks.amount(n));
  return [
    element("b", "", swatch(colourOf(slice)), cause ? `idle: ${slice.text}` : slice.text),
    element("span", "", cause ? `${length}: ${cause.meaning}` : length),
  ];
}

export class Tooltip {
  readonly node = element("div", "tooltip");

  constructor() {
    this.node.role = "tooltip";
    this.hide();
  }

  hide(): void {
    this.node.hidden = true;
  }

  show(lines: Child[], { clientX, clientY }: MouseEvent): void {
    const { node } = this;
    node.hidden = false;
    fill(node, ...lines);
    const left = Math.min(clientX + 14, innerWidth - node.offsetWidth - 8);
    const fitsBelow = clientY + 18 + node.offsetHeight < innerHeight;
    node.style.translate = `${left}px ${fitsBelow ? clientY + 18 : clientY - node.offsetHeight - 8}px`;
  }
}
