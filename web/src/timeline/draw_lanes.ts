import type { Blocks, Picture } from "../data/blocks";
import { type Track, isPlot, mainLaneOf } from "../data/model";
import { formatBytes, formatRoughValue } from "../format";
import { TEXT_ON_SLICES, colourOf } from "../palette";
import type { LaneRow } from "./layout";
import type { MemoryBand } from "./memory_bands";
import { type Pixels, rgbOf } from "./pixels";
import type { Pen, Scale } from "./surface";

const NARROWEST_LABEL = 22;
const FEWEST_LETTERS = 4;
const FAINT = 0.28;
const DIMMED = 0.16;
const SPIKE_NEIGHBOURS = [-4, -3, -2, 2, 3, 4];
const SEVERAL_KERNELS = rgbOf("#12a67c");

/** The whole pixels that a block takes. Narrow ones keep to their pixel's place, so that they tile. */
export function pixelsOf(blocks: Blocks, n: number, step: number, scale: Scale): [number, number] {
  const [start, end] = [blocks.start(n), blocks.end(n)];
  const isMerged = end - start <= 2 * step && step <= 2 * scale.timePerPixel + 1;
  const cell = Math.floor(start / step + 1e-3) * step;
  const left = Math.round(scale.x(isMerged ? cell : start));
  const right = Math.round(scale.x(isMerged ? Math.max(cell + step, end) : end));
  return [left, Math.max(right, left + 1)];
}

/** How high a plot draws a value. */
export function levelIn({ track, top, height }: LaneRow, value: number): number {
  const peak = track.top ?? 0;
  const headroom = track.kind === "plot" ? 1.15 : 1;
  const full = track.unit === "%" ? Math.max(peak, 100) : (peak || 1) * headroom;
  return top + height - Math.max(1, Math.round((height * value) / full));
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
  if (room <= 0) return;
  let kept = Math.min(text.length, Math.ceil(room / 3));
  let shown = text.slice(0, kept);
  for (
    let width = context.measureText(shown).width;
    width > room;
    width = context.measureText(shown).width
  ) {
    kept = Math.min(kept - 1, Math.floor((kept * room) / width));
    if (kept < FEWEST_LETTERS) return;
    shown = text.slice(0, kept) + "…";
  }
  context.fillText(shown, x, y);
}

interface Look {
  text: string;
  rgb: number;
}

/** Draws lanes of one picture. Slices that a search does not match are dimmed. */
export class LanePainter {
  private readonly looks = new Map<number, Look>();
  private readonly captions: {
    text: string;
    colour: string;
    left: number;
    right: number;
    y: number;
  }[] = [];

  constructor(
    private readonly pen: Pen,
    private readonly pixels: Pixels,
    private readonly picture: Picture,
    private readonly bandsOf: (track: Track) => MemoryBand[],
  ) {}

  paint(rows: LaneRow[]): void {
    for (const row of rows) {
      const blocks = this.picture.lanes.get(row.lane);
      if (row.track.kind === "memory") {
        if (row.lane === mainLaneOf(row.track)) this.paintMemory(row);
      } else if (blocks && isPlot(row.track)) this.paintPlot(row, blocks);
      else if (blocks) this.paintSlices(row, blocks);
    }
    this.pixels.drawOn(this.pen.context);
    for (const { text, colour, left, right, y } of this.captions) {
      this.pen.context.fillStyle = colour;
      write(this.pen, text, left, right, y);
    }
  }

  private lookOf(tag: number): Look {
    let look = this.looks.get(tag);
    if (!look) {
      const label = this.picture.labels.get(tag) ?? { text: "", category: "" };
      look = { text: label.text, rgb: rgbOf(colourOf(label)) };
      this.looks.set(tag, look);
    }
    return look;
  }

  /** The block's amount for each nanosecond of the pixels that it takes. */
  private densityOf(blocks: Blocks, n: number): number {
    const { step } = this.picture.grid;
    // In a dense row, a block may end half a pixel early or late.
    const stride = n + 1 < blocks.length ? blocks.start(n + 1) - blocks.start(n) : Infinity;
    const isDense = blocks.count(n) >= 16 && stride > step / 2 && stride < 1.5 * step;
    const pixel = isDense ? stride : Math.min(step, this.pen.scale.timePerPixel);
    return blocks.amount(n) / Math.max(blocks.end(n) - blocks.start(n), pixel);
  }

  /** A pixel that is only partly covered is filled only to that height, so idle time stays visible. */
  private paintSlices(row: LaneRow, blocks: Blocks): void {
    const { scale, inks } = this.pen;
    const height = row.height - 1;
    const bottom = row.top + height;
    forEachVisible(blocks, scale, (n) => {
      const { text, rgb } = this.lookOf(blocks.tag(n));
      const opacity = blocks.extra(n) === 1 ? 1 : DIMMED;
      const [left, right] = pixelsOf(blocks, n, this.picture.grid.step, scale);
      const level = bottom - Math.max(2, Math.round(height * this.densityOf(blocks, n)));
      this.pixels.fill(left, right, row.top, level, rgb, opacity * FAINT);
      this.pixels.fill(left, right - left > 4 ? right - 1 : right, level, bottom, rgb, opacity);
      if (right - left < NARROWEST_LABEL || blocks.count(n) > 1) return;
      const colour = opacity < 1 ? inks.faint : TEXT_ON_SLICES;
      this.captions.push({ text, colour, left, right, y: row.top + row.height / 2 });
    });
  }

  /** Faint up to each pixel's peak. Its mean is a line, or for running kernels a solid bar. */
  private paintPlot(row: LaneRow, blocks: Blocks): void {
    const { scale, inks } = this.pen;
    const { kind, unit } = row.track;
    const rgb = rgbOf(inks.plot);
    const bottom = row.top + row.height;
    const isCount = kind === "concurrency";
    const levelOf = (value: number): number => levelIn(row, value);
    const base = isCount ? levelOf(1) : row.top;
    const fill = (left: number, right: number, level: number, opacity: number): void => {
      this.pixels.fill(left, right, Math.max(level, base), bottom, rgb, opacity);
      this.pixels.fill(left, right, level, base, SEVERAL_KERNELS, opacity);
    };
    forEachVisible(blocks, scale, (n) => {
      const value = blocks.tag(n);
      if (value < 0 || (value === 0 && isCount)) return; // a missing reading is negative
      const [left, right] = pixelsOf(blocks, n, this.picture.grid.step, scale);
      const mean = levelOf(this.densityOf(blocks, n));
      fill(left, right, levelOf(value), FAINT);
      if (isCount) fill(left, right, mean, 1);
      else this.pixels.fill(left, right, mean, Math.min(mean + 2, bottom), rgb, 1);
      if (right - left < 70 || blocks.count(n) > 1 || (isCount && value < 2)) return;
      const text = formatRoughValue(value, isCount ? "at once" : unit);
      const y = isCount ? row.top + 8 : mean + (bottom - mean >= 18 ? 11 : -8);
      this.captions.push({ text, colour: inks.text, left, right, y });
    });
    if (!isCount) this.markSpikes(row, blocks);
  }

  /** One faint pixel would be overlooked. */
  private markSpikes(row: LaneRow, blocks: Blocks): void {
    const { scale, inks } = this.pen;
    const rgb = rgbOf(inks.saving);
    forEachVisible(blocks, scale, (n) => {
      const [left, right] = pixelsOf(blocks, n, this.picture.grid.step, scale);
      if (right - left > 3) return;
      const level = levelIn(row, blocks.tag(n));
      let around = Infinity;
      for (const other of SPIKE_NEIGHBOURS) {
        if (n + other >= 0 && n + other < blocks.length && blocks.tag(n + other) >= 0)
          around = Math.min(around, levelIn(row, blocks.tag(n + other)));
      }
      if (around === Infinity || around - level < row.height / 6) return;
      this.pixels.fill(left, right, level, around, rgb, 1);
      this.pixels.fill(left - 1, right + 1, level, level + 3, rgb, 1);
    });
  }

  /** Each band is drawn from the floor, and the lower ones over it. */
  private paintMemory(row: LaneRow): void {
    const { scale, inks } = this.pen;
    const bands = this.bandsOf(row.track).flatMap(({ lane, colour }) => {
      const blocks = this.picture.lanes.get(lane);
      return blocks ? [{ blocks, rgb: rgbOf(colour) }] : [];
    });
    // A far higher peak elsewhere would flatten what is in view.
    let most = 0;
    for (const { blocks } of bands.slice(-1))
      forEachVisible(blocks, scale, (n) => (most = Math.max(most, blocks.tag(n))));
    const isMagnified = most > 0 && 2 * most < (row.track.top ?? 0);
    const shown = isMagnified ? { ...row, track: { ...row.track, top: 1.35 * most } } : row;
    for (const { blocks, rgb } of bands.reverse()) {
      forEachVisible(blocks, scale, (n) => {
        const [left, right] = pixelsOf(blocks, n, this.picture.grid.step, scale);
        if (blocks.tag(n) > 0)
          this.pixels.fill(
            left,
            right,
            levelIn(shown, blocks.tag(n)),
            row.top + row.height,
            rgb,
            1,
          );
      });
    }
    if (!isMagnified) return;
    const text = `magnified: here it reaches ${formatBytes(most)}`;
    this.captions.push({ text, colour: inks.faint, left: 0, right: scale.width, y: row.top + 8 });
  }
}
