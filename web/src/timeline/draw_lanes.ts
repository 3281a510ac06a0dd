import type { Blocks, Picture } from "../data/blocks";
import type { Label } from "../data/model";
import { formatValue } from "../format";
import { TEXT_ON_SLICES, colourOf } from "../palette";
import type { LaneRow } from "./layout";
import type { Pen, Scale } from "./surface";

const NARROWEST_LABEL = 22;
const FAINT = 0.28;
const DIMMED = 0.16;
const SEVERAL_KERNELS = "#12a67c";

/** The whole pixels that a block takes. Narrow ones keep to their pixel's place, so that they tile. */
export function pixelsOf(blocks: Blocks, n: number, step: number, scale: Scale): [number, number] {
  const [start, end] = [blocks.start(n), blocks.end(n)];
  const isMerged = end - start <= 2 * step && step <= 2 * scale.timePerPixel + 1;
  const cell = Math.floor(start / step) * step;
  const left = Math.round(scale.x(isMerged ? cell : start));
  const right = Math.round(scale.x(isMerged ? Math.max(cell + step, end) : end));
  return [left, Math.max(right, left + 1)];
}

function forEachVisible(blocks: Blocks, scale: Scale, draw: (n: number) => void): void {
  const { start, end } = scale.view;
  for (let n = blocks.firstFrom(start); n < blocks.length && blocks.start(n) < end; n++) draw(n);
}

function write(
  { context, scale }: Pen,
  text: string,
  left: number,
  right: number,
  y: number,
): void {
  const x = Math.max(left, 0) + 4;
  const room = Math.min(right, scale.width) - x - 3;
  if (room < NARROWEST_LABEL - 7) return;
  let shown = text.slice(0, Math.ceil(room / 3));
  for (let width = context.measureText(shown).width; width > room && shown.length > 2;) {
    shown = shown.slice(0, Math.max(1, Math.floor((shown.length * room) / width) - 2)) + "…";
    width = context.measureText(shown).width;
  }
  context.fillText(shown, x, y);
}

export interface Look {
  label: Label;
  colour: string;
  opacity: number;
}

/** How each label of a picture is drawn. Those that a search does not match are dimmed. */
export function looksOf(
  picture: Picture,
  isMatch: (name: string) => boolean,
): (tag: number) => Look {
  const known = new Map<number, Look>();
  return (tag) => {
    let look = known.get(tag);
    if (!look) {
      const label = picture.labels.get(tag) ?? { text: "", category: "" };
      look = { label, colour: colourOf(label), opacity: isMatch(label.text) ? 1 : DIMMED };
      known.set(tag, look);
    }
    return look;
  };
}

/** A pixel that is only partly covered is filled only to that height, so idle time stays visible. */
export function drawSlices(
  pen: Pen,
  row: LaneRow,
  blocks: Blocks,
  step: number,
  lookOf: (tag: number) => Look,
): void {
  const { context, scale } = pen;
  const height = row.height - 1;
  let lastColour = "";
  forEachVisible(blocks, scale, (n) => {
    const { label, colour, opacity } = lookOf(blocks.tag(n));
    const [left, right] = pixelsOf(blocks, n, step, scale);
    const width = right - left;
    const length = Math.max(blocks.end(n) - blocks.start(n), Math.min(step, scale.timePerPixel));
    const filled = Math.max(2, Math.round((height * blocks.amount(n)) / length));
    if (colour !== lastColour) context.fillStyle = lastColour = colour;
    if (filled < height) {
      context.globalAlpha = opacity * FAINT;
      context.fillRect(left, row.top, width, height - filled);
    }
    context.globalAlpha = opacity;
    context.fillRect(left, row.top + height - filled, width > 4 ? width - 1 : width, filled);
    if (width < NARROWEST_LABEL || blocks.count(n) > 1) return;
    context.fillStyle = lastColour = opacity < 1 ? pen.inks.faint : TEXT_ON_SLICES;
    context.globalAlpha = 1;
    write(pen, label.text, left, right, row.top + height / 2 + 0.5);
  });
  context.globalAlpha = 1;
}

export function meanOf(blocks: Blocks, n: number): number {
  const length = blocks.end(n) - blocks.start(n);
  return length > 0 ? blocks.amount(n) / length : blocks.tag(n);
}

/** Solid up to each pixel's mean, and faint up to its peak. */
export function drawPlot(pen: Pen, row: LaneRow, blocks: Blocks, step: number): void {
  const { context, scale, inks } = pen;
  const { kind, peak, unit } = row.track;
  const bottom = row.top + row.height;
  const heightOf = (value: number): number =>
    value > 0 ? Math.max(1, Math.round((row.height * value) / peak)) : 0;
  const base = kind === "concurrency" ? heightOf(1) : row.height;
  const fill = (left: number, width: number, height: number): void => {
    context.fillStyle = inks.plot;
    context.fillRect(left, bottom - Math.min(height, base), width, Math.min(height, base));
    if (height <= base) return;
    context.fillStyle = SEVERAL_KERNELS;
    context.fillRect(left, bottom - height, width, height - base);
  };
  forEachVisible(blocks, scale, (n) => {
    if (blocks.tag(n) <= 0) return;
    const [left, right] = pixelsOf(blocks, n, step, scale);
    const length = Math.max(blocks.end(n) - blocks.start(n), Math.min(step, scale.timePerPixel));
    context.globalAlpha = FAINT;
    fill(left, right - left, heightOf(blocks.tag(n)));
    context.globalAlpha = 1;
    fill(left, right - left, heightOf(blocks.amount(n) / length));
    if (right - left < 70 || blocks.count(n) > 1 || (kind === "concurrency" && blocks.tag(n) < 2))
      return;
    context.fillStyle = inks.text;
    const text = formatValue(blocks.tag(n), kind === "concurrency" ? "at once" : unit);
    write(pen, text, left, right, row.top + 8);
  });
}
