import type { Label } from "./model";

export const NUMBERS_PER_BLOCK = 7;

/** A lane's slices as they are drawn: each block is one slice, or all the narrow ones of a pixel. */
export class Blocks {
  readonly length: number;

  constructor(private readonly numbers: Float64Array) {
    this.length = numbers.length / NUMBERS_PER_BLOCK;
  }

  start(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK];
  }
  end(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 1];
  }
  /** The time covered; in a plot, the area. */
  amount(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 2];
  }
  count(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 3];
  }
  /** The longest slice's label; in a plot, the highest value. */
  tag(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 4];
  }
  /** That slice's index in its lane. */
  index(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 5];
  }

  /** In a plot, how long after its start it is highest. Otherwise 1 if the search matches it. */
  extra(block: number): number {
    return this.numbers[block * NUMBERS_PER_BLOCK + 6];
  }

  /** The first block for which `holds` is false, given that it is true for all before. */
  firstNot(holds: (block: number) => boolean): number {
    let low = 0;
    let high = this.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (holds(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The first block that is not over by `time`. */
  firstFrom(time: number): number {
    return this.firstNot((block) => this.end(block) <= time && this.start(block) < time);
  }
}

export interface Grid {
  from: number;
  to: number;
  step: number;
}

export interface Picture {
  grid: Grid;
  lanes: Map<number, Blocks>;
  labels: Map<number, Label>;
}

export interface PictureHeader {
  blockCounts: number[];
  labels: (Label & { id: number })[];
}

/** The inverse of pack() in src/view/messages.h. */
export function unpack(bytes: ArrayBuffer): { header: string; offset: number } {
  const length = new DataView(bytes).getUint32(0, true);
  return {
    header: new TextDecoder().decode(new Uint8Array(bytes, 4, length)),
    offset: Math.ceil((4 + length) / 8) * 8,
  };
}

export function splitByLane(numbers: Float64Array, blockCounts: number[]): Blocks[] {
  let end = 0;
  return blockCounts.map((count) => {
    end += count * NUMBERS_PER_BLOCK;
    return new Blocks(numbers.subarray(end - count * NUMBERS_PER_BLOCK, end));
  });
}

export function labelsIn(header: Pick<PictureHeader, "labels">): Map<number, Label> {
  return new Map(header.labels.map((label) => [label.id, label]));
}
