import { formatCount, formatDuration } from "../format";
import {
  type Blocks,
  type Grid,
  NUMBERS_PER_BLOCK,
  type Picture,
  labelsIn,
  unpack,
} from "./blocks";
import { lanesFrom, regroup } from "./embedded_blocks";
import { EmbeddedLedger } from "./embedded_ledger";
import { labelMatcher, matchingStacks } from "./matching";
import {
  type Details,
  type Facts,
  type Interval,
  type Label,
  type Link,
  type LivePeak,
  type Measure,
  type Outline,
  type Place,
  type Row,
  type Slice,
  type Sums,
  holds,
  rowsOf,
} from "./model";
import type { Analysis } from "./report";
import type { Matches, Source } from "./source";
import { type StackTables, Stacks } from "./stacks";

interface Header {
  resolution: number; // 0 if every slice is there
  plotResolution: number; // 0 if every value of the plots is
  sliceCount: number;
  exact: Interval[]; // where nothing is merged
  blockCounts: number[];
  labels: (Label & { id: number; terms: string[]; count: number })[];
}

interface Search {
  text: string;
  matches: (lane: number, block: number) => boolean;
  /** In order, and without those that are merged into a longer one. */
  found: Slice[];
  count: number;
}

const HEADER_LINES = 4;
const ALL_TIME = { start: -Infinity, end: Infinity };

/** The inverse of embed() in src/view/page.cpp. */
export function inflate(base64: string): Promise<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

function compare(a: Place & { start: number }, b: Place & { start: number }): number {
  return a.start - b.start || a.lane - b.lane || a.index - b.index;
}

function caveatOf({ resolution, plotResolution, sliceCount, exact }: Header): string | null {
  const rest =
    "The findings and tables are exact. For everything, use warptrace view, or --from and --to.";
  if (resolution !== 0) {
    const where = exact.length > 0 ? "away from the typical step and the worst cases, " : "";
    return (
      `This file keeps a coarser timeline of its ${formatCount(sliceCount)} slices: ${where}those ` +
      `shorter than ${formatDuration(resolution)} are merged. ${rest}`
    );
  }
  if (plotResolution === 0) return null;
  return `This file's plots merge values that are less than ${formatDuration(plotResolution)} apart, and keep their peaks. ${rest}`;
}

/** A trace inside an HTML file. It is small enough for plain scans. */
export class EmbeddedSource implements Source {
  readonly caveat: string | null;
  private readonly lines: string[];
  private readonly header: Header;
  private readonly rows: Row[];
  private readonly lanes: Blocks[];
  private readonly labels: Map<number, Label>;
  private readonly allStacks: Stacks;
  private readonly ledgerBytes: Uint8Array;
  private unpackedLedger: EmbeddedLedger | null = null;
  private lastSearch: Search | null = null;

  constructor(plain: ArrayBuffer) {
    const { header, offset } = unpack(plain);
    this.lines = header.split("\n");
    this.rows = rowsOf(JSON.parse(this.lines[0]) as Outline);
    this.allStacks = new Stacks(JSON.parse(this.lines[2]) as StackTables);
    this.header = JSON.parse(this.lines[3]) as Header;
    const { blockCounts } = this.header;
    const count = NUMBERS_PER_BLOCK * blockCounts.reduce((a, b) => a + b, 0);
    this.lanes = lanesFrom(new Float64Array(plain, offset, count), blockCounts, this.rows);
    this.ledgerBytes = new Uint8Array(plain, offset + 8 * count).slice();
    this.labels = labelsIn(this.header);
    this.caveat = caveatOf(this.header);
  }

  outline(): Promise<Outline> {
    return Promise.resolve(JSON.parse(this.lines[0]) as Outline);
  }

  parts(): Promise<null> {
    return Promise.resolve(null);
  }

  analysis(): Promise<Analysis> {
    return Promise.resolve(JSON.parse(this.lines[1]) as Analysis);
  }

  stacks(): Promise<Stacks> {
    return Promise.resolve(this.allStacks);
  }

  picture(lanes: number[], grid: Grid, text: string): Promise<Picture> {
    const matches = text ? this.searchFor(text).matches : () => true;
    const draw = (lane: number): Blocks =>
      regroup(
        this.lanes[lane],
        grid,
        this.rows[lane].track.isPlot ? null : (n) => matches(lane, n),
      );
    const drawn = new Map(lanes.map((lane) => [lane, draw(lane)]));
    return Promise.resolve({ grid, lanes: drawn, labels: this.labels });
  }

  details(place: Place): Promise<Details | null> {
    const block = this.find(place);
    if (block === null) return Promise.resolve(null);
    const { facts, links, stack } = this.storedDetails(place.lane, block);
    const count = this.lanes[place.lane].count(block);
    const which = this.rows[place.lane].track.isPlot
      ? "values, of which this is the highest"
      : "slices, named after the longest";
    if (count > 1) facts.push(["merged", `${formatCount(count)} ${which}`]);
    return Promise.resolve({
      slice: this.sliceAt(place.lane, block),
      facts,
      stack,
      links: links.flatMap((link) => {
        const other = this.find(link);
        const isKept = other !== null && this.lanes[link.lane].count(other) === 1;
        return isKept ? [{ ...link, ...this.sliceAt(link.lane, other) }] : [];
      }),
    });
  }

  sums(window: Interval, measures: Measure[]): Promise<Sums> {
    return Promise.resolve({ ...this.ledger.sum(window, measures), labels: this.labels });
  }

  livePeak(device: number, window: Interval): Promise<LivePeak> {
    const { resolution, exact } = this.header;
    const isExact = resolution === 0 || exact.some((part) => holds(part, window));
    return Promise.resolve({ ...this.ledger.livePeak(device, window), isExact });
  }

  count(text: string, current: Slice | null): Promise<Matches> {
    const { found, count } = this.searchFor(text);
    const position = current ? found.findIndex((slice) => compare(slice, current) === 0) + 1 : 0;
    return Promise.resolve(
      position > 0 && found.length === count ? { count, position } : { count },
    );
  }

  marks(text: string, { from, to, step }: Grid): Promise<number[]> {
    const inside = this.searchFor(text).found.filter(({ start }) => start >= from && start < to);
    return Promise.resolve([
      ...new Set(inside.map(({ start }) => Math.floor((start - from) / step))),
    ]);
  }

  search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null> {
    const position = typeof from === "number" ? { start: from, lane: 0, index: 0 } : from;
    const { found } = this.searchFor(text);
    const all = backwards ? [...found].reverse() : found;
    const beyond = all.find((slice) => compare(slice, position) * (backwards ? -1 : 1) > 0);
    return Promise.resolve(beyond ?? all.at(0) ?? null);
  }

  private get ledger(): EmbeddedLedger {
    return (this.unpackedLedger ??= new EmbeddedLedger(this.ledgerBytes));
  }

  private storedDetails(
    lane: number,
    block: number,
  ): { facts: Facts; links: Link[]; stack?: number } {
    const before = this.header.blockCounts
      .slice(0, lane)
      .reduce((sum, count, other) => (this.rows[other].track.isPlot ? sum : sum + count), 0);
    const line = this.rows[lane].track.isPlot ? "" : this.lines[HEADER_LINES + before + block];
    return line ? (JSON.parse(line) as Details) : { facts: [], links: [] };
  }

  private searchFor(text: string): Search {
    if (this.lastSearch?.text === text) return this.lastSearch;
    const labels = this.header.labels.filter(labelMatcher(text));
    const stacks = labels.some(({ count }) => count > 0)
      ? null
      : matchingStacks(text, this.allStacks);
    const tags = new Set(labels.map(({ id }) => id));
    const matches = (lane: number, block: number): boolean =>
      stacks ? stacks.has(this.lanes[lane].extra(block)) : tags.has(this.lanes[lane].tag(block));
    const found: Slice[] = [];
    for (const [lane, blocks] of this.lanes.entries()) {
      for (let n = 0; n < blocks.length && this.rows[lane].track.isSearched; n++) {
        if (matches(lane, n)) found.push(this.sliceAt(lane, n));
      }
    }
    const counted = stacks
      ? this.ledger.sum(ALL_TIME, ["work"]).totals.filter(({ stack }) => stacks.has(stack))
      : labels;
    const count = counted.reduce((sum, own) => sum + own.count, 0);
    return (this.lastSearch = { text, matches, found: found.sort(compare), count });
  }

  private find({ lane, index }: Place): number | null {
    const blocks = lane < 0 ? undefined : this.lanes.at(lane);
    if (!blocks) return null;
    const block = blocks.firstNot((n) => blocks.index(n) < index);
    return block < blocks.length && blocks.index(block) === index ? block : null;
  }

  private sliceAt(lane: number, block: number): Slice {
    const [blocks, { track }] = [this.lanes[lane], this.rows[lane]];
    const [start, end] = [blocks.start(block), blocks.end(block)];
    const place = { lane, index: blocks.index(block) };
    if (!track.isPlot) {
      const label = this.labels.get(blocks.tag(block));
      const { text, category, fullName } = label ?? { text: "", category: "" };
      return { text, category, fullName, ...place, start, end };
    }
    const peak = start + blocks.extra(block);
    const times = { start: peak, end: peak + Math.ceil((end - start) / blocks.count(block)) };
    return { text: track.name, category: "plot", value: blocks.tag(block), ...place, ...times };
  }
}
