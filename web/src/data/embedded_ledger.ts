// Reads what src/view/packed_ledger.cpp writes, and sums it up as src/view/ledger.cpp does.

import { type Interval, type LivePeak, MEASURES, type Measure, type Total } from "./model";

class ColumnReader {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  table(columnCount: number): Float64Array[] {
    const length = this.next();
    return Array.from({ length: columnCount }, () =>
      Float64Array.from({ length }, () => this.next()),
    );
  }

  /** A zigzag varint, without bit operations on more than a byte, which would keep only 32 bits. */
  private next(): number {
    const isNegative = (this.bytes[this.at] & 1) === 1;
    let byte = this.bytes[this.at++];
    let value = (byte & 0x7f) >> 1;
    for (let scale = 64; byte >= 0x80; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
    }
    return isNegative ? -value - 1 : value;
  }
}

function addUp(differences: Float64Array): void {
  for (let n = 1; n < differences.length; n++) differences[n] += differences[n - 1];
}

export class EmbeddedLedger {
  private readonly keys: Omit<Total, "count" | "time">[];
  private readonly entries: Float64Array[];
  private readonly changes: Float64Array[];

  constructor(bytes: Uint8Array) {
    const reader = new ColumnReader(bytes);
    const [measures, lanes, stacks, tags] = reader.table(4);
    this.keys = Array.from(measures, (measure, n) => ({
      measure: MEASURES[measure],
      lane: lanes[n],
      stack: stacks[n],
      tag: tags[n],
    }));
    this.entries = reader.table(5);
    this.changes = reader.table(4);
    addUp(this.entries[1]);
    addUp(this.changes[0]);
  }

  sum(window: Interval, measures: Measure[]): { totals: Total[]; isExact: boolean } {
    const [keys, starts, lengths, times, counts] = this.entries;
    const sums = this.keys.map((key) =>
      measures.includes(key.measure) ? { ...key, count: 0, time: 0 } : null,
    );
    let isExact = true;
    for (let n = 0; n < keys.length; n++) {
      const [sum, start, length] = [sums[keys[n]], starts[n], lengths[n]];
      if (!sum || start >= window.end || (start + length <= window.start && start < window.start))
        continue;
      const inside = Math.min(start + length, window.end) - Math.max(start, window.start);
      const share = inside === length ? 1 : inside / length;
      sum.time += Math.round((times[n] === -1 ? length : times[n]) * share);
      sum.count += counts[n] === 1 ? 1 : counts[n] * share;
      isExact &&= counts[n] === 1 || share === 1;
    }
    const totals = sums.flatMap((sum) =>
      sum && sum.count > 0 ? [{ ...sum, count: Math.round(sum.count) }] : [],
    );
    return { totals, isExact };
  }

  livePeak(device: number, window: Interval): Omit<LivePeak, "isExact"> {
    const [times, devices, stacks, bytes] = this.changes;
    let [live, most, last] = [0, 0, -1];
    for (let n = 0; n < times.length; n++) {
      if (devices[n] !== device || times[n] >= window.end) continue;
      live += bytes[n];
      if (times[n] < window.start || live > most) [most, last] = [live, n];
    }
    const held = new Map<number, number>();
    for (let n = 0; n <= last; n++) {
      if (devices[n] === device) held.set(stacks[n], (held.get(stacks[n]) ?? 0) + bytes[n]);
    }
    return {
      time: last < 0 ? window.start : Math.max(times[last], window.start),
      owners: [...held].flatMap(([stack, own]) => (own === 0 ? [] : [{ stack, bytes: own }])),
    };
  }
}
