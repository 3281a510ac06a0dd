// The lanes inside an HTML file. There a block's extra number is a slice's stack.

import { Blocks, type Grid, NUMBERS_PER_BLOCK, splitByLane } from "./blocks";
import type { Row } from "./model";

/** The inverse of columns_of() in src/view/html_report.cpp. */
export function lanesFrom(columns: Float64Array, blockCounts: number[], rows: Row[]): Blocks[] {
  const count = columns.length / NUMBERS_PER_BLOCK;
  const numbers = new Float64Array(columns.length);
  let [block, start, index] = [0, 0, 0];
  blockCounts.forEach((own, lane) => {
    for (const end = block + own; block < end; block++) {
      const at = block * NUMBERS_PER_BLOCK;
      for (let n = 0; n < NUMBERS_PER_BLOCK; n++) numbers[at + n] = columns[n * count + block];
      const height = rows[lane].track.isPlot ? Math.max(numbers[at + 4], 0) : 1;
      if (numbers[at + 3] === 1) numbers[at + 2] = numbers[at + 1] * height;
      numbers[at] = start += numbers[at];
      numbers[at + 1] += start;
      numbers[at + 5] = index += numbers[at + 5];
    }
  });
  return splitByLane(numbers, blockCounts);
}

/** Joins the narrow blocks of each pixel, as the server does. `matches` is null for a plot. */
export function regroup(
  blocks: Blocks,
  { from, to, step }: Grid,
  matches: ((block: number) => boolean) | null,
): Blocks {
  const joined: number[] = [];
  let openPixel = NaN;
  let heaviest = 0;
  for (let n = blocks.firstFrom(from); n < blocks.length && blocks.start(n) < to; n++) {
    const [start, end] = [blocks.start(n), blocks.end(n)];
    const pixel = end - start > step ? NaN : Math.floor((start - from) / step);
    const weight = matches ? blocks.amount(n) : blocks.tag(n);
    if (pixel !== openPixel) {
      joined.push(start, end, 0, 0, 0, 0, 0);
      heaviest = -Infinity;
    }
    openPixel = pixel;
    const at = joined.length - NUMBERS_PER_BLOCK;
    joined[at + 1] = end;
    joined[at + 2] += blocks.amount(n);
    joined[at + 3] += blocks.count(n);
    if (weight <= heaviest) continue;
    [heaviest, joined[at + 4], joined[at + 5]] = [weight, blocks.tag(n), blocks.index(n)];
    joined[at + 6] = matches ? Number(matches(n)) : start + blocks.extra(n) - joined[at];
  }
  return new Blocks(Float64Array.from(joined));
}
