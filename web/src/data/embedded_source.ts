import { formatCount, formatDuration } from "../format";
import {
  Blocks,
  type Grid,
  NUMBERS_PER_BLOCK,
  type Picture,
  type PictureHeader,
  labelsIn,
  splitByLane,
  unpack,
} from "./blocks";
import {
  type Details,
  type Interval,
  type Label,
  type Link,
  type Outline,
  type Place,
  type Slice,
  type Total,
  type Track,
  isPlot,
  lanesOf,
  plotLanesOf,
  tracksOf,
} from "./model";
import type { Analysis } from "./report";
import { type Source, matcher } from "./source";

interface Header extends PictureHeader {
  resolution: number; // 0 if every slice is there
  plotResolution: number; // 0 if every value of the plots is
  sliceCount: number;
}

const HEADER_LINES = 3;

/** The inverse of columns_of() in src/view/html_report.cpp. */
function rowsOf(columns: Float64Array): Float64Array {
  const count = columns.length / NUMBERS_PER_BLOCK;
  const rows = new Float64Array(columns.length);
  let start = 0;
  for (let block = 0, at = 0; block < count; block++, at += NUMBERS_PER_BLOCK) {
    for (let n = 0; n < NUMBERS_PER_BLOCK; n++) rows[at + n] = columns[n * count + block];
    rows[at] = start += rows[at];
    rows[at + 1] += start;
  }
  return rows;
}

/** Joins the narrow blocks of each pixel, as the server does. */
function regroup(blocks: Blocks, { from, to, step }: Grid, isAPlot: boolean): Blocks {
  const joined: number[] = [];
  let openPixel = NaN;
  let heaviest = 0;
  for (let n = blocks.firstFrom(from); n < blocks.length && blocks.start(n) < to; n++) {
    const [start, end] = [blocks.start(n), blocks.end(n)];
    const pixel = end - start > step ? NaN : Math.floor((start - from) / step);
    const weight = isAPlot ? blocks.tag(n) : blocks.amount(n);
    if (pixel !== openPixel) {
      joined.push(start, end, 0, 0, 0, 0);
      heaviest = -Infinity;
    }
    openPixel = pixel;
    const at = joined.length - NUMBERS_PER_BLOCK;
    joined[at + 1] = end;
    joined[at + 2] += blocks.amount(n);
    joined[at + 3] += blocks.count(n);
    if (weight > heaviest)
      [heaviest, joined[at + 4], joined[at + 5]] = [weight, blocks.tag(n), blocks.index(n)];
  }
  return new Blocks(Float64Array.from(joined));
}

function compare(a: Place & { start: number }, b: Place & { start: number }): number {
  return a.start - b.start || a.lane - b.lane || a.index - b.index;
}

/** A trace inside an HTML file. It is small enough for plain scans. */
function caveatOf({ resolution, plotResolution, sliceCount }: Header): string | null {
  const rest =
    "The findings and tables are exact. For everything, use warptrace view, or --from and --to.";
  if (resolution !== 0) {
    return (
      `This file keeps a coarser timeline of its ${formatCount(sliceCount)} slices: those ` +
      `shorter than ${formatDuration(resolution)} are merged, and none has details. ${rest}`
    );
  }
  if (plotResolution === 0) return null;
  return `This file's plots merge values that are less than ${formatDuration(plotResolution)} apart. ${rest}`;
}

export class EmbeddedSource implements Source {
  readonly caveat: string | null;
  private readonly header: Header;
  private readonly tracks: Track[];
  private readonly lanes: Blocks[];
  private readonly labels: Map<number, Label>;
  private readonly plotLanes: Set<number>;

  static async open(base64: string): Promise<EmbeddedSource> {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const plain = await new Response(stream).arrayBuffer();
    const { header, offset } = unpack(plain);
    return new EmbeddedSource(header.split("\n"), rowsOf(new Float64Array(plain, offset)));
  }

  private constructor(
    private readonly lines: string[],
    numbers: Float64Array,
  ) {
    const outline = JSON.parse(lines[0]) as Outline;
    this.tracks = tracksOf(outline);
    this.header = JSON.parse(lines[2]) as Header;
    this.lanes = splitByLane(numbers, this.header.blockCounts);
    this.labels = labelsIn(this.header);
    this.plotLanes = plotLanesOf(outline);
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

  picture(lanes: number[], grid: Grid): Promise<Picture> {
    const draw = (lane: number): Blocks =>
      regroup(this.lanes[lane], grid, this.plotLanes.has(lane));
    const drawn = new Map(lanes.map((lane) => [lane, draw(lane)]));
    return Promise.resolve({ grid, lanes: drawn, labels: this.labels });
  }

  details(place: Place): Promise<Details | null> {
    const block = this.find(place);
    if (block === null) return Promise.resolve(null);
    const before = this.header.blockCounts.slice(0, place.lane).reduce((a, b) => a + b, 0);
    const line = this.header.resolution === 0 ? this.lines[HEADER_LINES + before + block] : "";
    const { facts, links } = JSON.parse(line || '{"facts": [], "links": []}') as {
      facts: [string, string][];
      links: Link[];
    };
    const count = this.lanes[place.lane].count(block);
    if (count > 1) facts.push(["merged", `${formatCount(count)} slices, named after the longest`]);
    return Promise.resolve({
      slice: this.sliceAt(place.lane, block),
      facts,
      links: links.flatMap((link) => {
        const other = this.find(link);
        return other === null ? [] : [{ ...link, ...this.sliceAt(link.lane, other) }];
      }),
    });
  }

  totals(window: Interval): Promise<Total[] | null> {
    if (this.header.resolution !== 0) return Promise.resolve(null);
    const tracks = this.tracks.filter((track) => track.hasTotals);
    return Promise.resolve(tracks.flatMap((track) => this.totalsOf(track, window)));
  }

  count(text: string): Promise<number> {
    return Promise.resolve([...this.matches(text)].length);
  }

  marks(text: string, { from, to, step }: Grid): Promise<number[]> {
    const inside = [...this.matches(text)].filter(({ start }) => start >= from && start < to);
    return Promise.resolve([
      ...new Set(inside.map(({ start }) => Math.floor((start - from) / step))),
    ]);
  }

  search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null> {
    const position = typeof from === "number" ? { start: from, lane: 0, index: 0 } : from;
    const all = [...this.matches(text)].sort(compare);
    if (backwards) all.reverse();
    const beyond = all.find((slice) => compare(slice, position) * (backwards ? -1 : 1) > 0);
    return Promise.resolve(beyond ?? all.at(0) ?? null);
  }

  private totalsOf(track: Track, { start, end }: Interval): Total[] {
    const totals = new Map<number, Total>();
    for (const blocks of lanesOf(track).map((lane) => this.lanes[lane])) {
      for (let n = blocks.firstFrom(start); n < blocks.length && blocks.start(n) < end; n++) {
        const tag = blocks.tag(n);
        const label = isPlot(track) ? {} : this.labels.get(tag);
        const total = totals.get(tag) ?? {
          ...label,
          lane: track.firstLane,
          tag,
          count: 0,
          time: 0,
        };
        total.count++;
        total.time += Math.min(blocks.end(n), end) - Math.max(blocks.start(n), start);
        totals.set(tag, total);
      }
    }
    return [...totals.values()];
  }

  private *matches(text: string): Generator<Slice> {
    const isMatch = matcher(text);
    const tags = new Set(this.header.labels.filter((l) => isMatch(l.text)).map(({ id }) => id));
    for (const [lane, blocks] of this.lanes.entries()) {
      for (let n = 0; n < blocks.length && !this.plotLanes.has(lane); n++) {
        if (tags.has(blocks.tag(n))) yield this.sliceAt(lane, n);
      }
    }
  }

  private find({ lane, index }: Place): number | null {
    const blocks = this.lanes.at(lane);
    if (!blocks || this.plotLanes.has(lane)) return null;
    const block = blocks.firstNot((n) => blocks.index(n) < index);
    return block < blocks.length && blocks.index(block) === index ? block : null;
  }

  private sliceAt(lane: number, block: number): Slice {
    const blocks = this.lanes[lane];
    const label = this.labels.get(blocks.tag(block)) ?? { text: "", category: "" };
    const [start, end] = [blocks.start(block), blocks.end(block)];
    return { ...label, lane, index: blocks.index(block), start, end };
  }
}
