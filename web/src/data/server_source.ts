import {
  type Grid,
  NUMBERS_PER_BLOCK,
  type Picture,
  type PictureHeader,
  labelsIn,
  splitByLane,
  unpack,
} from "./blocks";
import { type Connection, Refused, pause } from "./connection";
import {
  type Details,
  type Interval,
  type Link,
  type LivePeak,
  type Measure,
  type Outline,
  type Place,
  type Row,
  type Slice,
  type Sums,
  type Total,
  rowsOf,
} from "./model";
import type { Analysis } from "./report";
import type { Matches, Parts, Source } from "./source";
import { type StackTables, Stacks } from "./stacks";

type Parameters = Record<string, string | number>;

const POLL_MS = 100;

/** The inverse of to_send() in src/view/viewer.cpp. */
function widen(
  bytes: ArrayBuffer,
  offset: number,
  counts: number[],
  plots: boolean[],
  from: number,
): Float64Array {
  const reals = new Float32Array(bytes, offset);
  const integers = new Uint32Array(bytes, offset);
  const numbers = new Float64Array(reals.length);
  let at = 0;
  counts.forEach((count, lane) => {
    for (const end = at + count * NUMBERS_PER_BLOCK; at < end; at += NUMBERS_PER_BLOCK) {
      numbers[at] = from + reals[at];
      numbers[at + 1] = from + reals[at + 1];
      numbers[at + 2] = reals[at + 2];
      numbers[at + 3] = integers[at + 3];
      numbers[at + 4] = plots[lane] ? reals[at + 4] : integers[at + 4];
      numbers[at + 5] = integers[at + 5];
      numbers[at + 6] = reals[at + 6];
    }
  });
  return numbers;
}

function parse(body: ArrayBuffer): unknown {
  return JSON.parse(new TextDecoder().decode(body));
}

export class ServerSource implements Source {
  readonly caveat = null;
  private rows: Row[] = [];
  private allStacks: Promise<Stacks> | null = null;

  /** `path` tells the two runs of a comparison apart. */
  constructor(
    private readonly connection: Connection,
    private readonly path = "",
  ) {}

  async outline(): Promise<Outline> {
    const outline = await this.json<Outline>("outline");
    this.rows = rowsOf(outline);
    return outline;
  }

  async parts(): Promise<Parts | null> {
    type Answer = Omit<Parts, "fit">;
    const fit = async ({ start, end }: Interval): Promise<Interval | null> =>
      (await this.json<Answer>("fit", { from: start, to: end })).part;
    const answer = await this.json<Answer | null>("parts");
    return answer && { ...answer, fit };
  }

  async analysis(): Promise<Analysis> {
    for (;;) {
      const { status, body } = await this.get("analysis");
      if (status === 200) return parse(body) as Analysis;
      await pause(POLL_MS);
    }
  }

  stacks(): Promise<Stacks> {
    this.allStacks ??= this.json<StackTables>("stacks").then((tables) => new Stacks(tables));
    return this.allStacks;
  }

  async picture(lanes: number[], grid: Grid, text: string): Promise<Picture> {
    const { body } = await this.get("picture", { ...grid, lanes: lanes.join(","), text });
    const packed = unpack(body);
    const header = JSON.parse(packed.header) as PictureHeader;
    const plots = lanes.map((lane) => this.rows[lane].track.isPlot);
    const numbers = widen(body, packed.offset, header.blockCounts, plots, grid.from);
    const blocks = splitByLane(numbers, header.blockCounts);
    return {
      grid,
      lanes: new Map(lanes.map((lane, n) => [lane, blocks[n]])),
      labels: labelsIn(header),
    };
  }

  async details({ lane, index }: Place): Promise<Details | null> {
    type Answer = Omit<Details, "links"> & { links: Link[]; linked: Slice[] };
    try {
      if (this.rows.at(lane)?.track.isPlot)
        return { slice: await this.json<Slice>("value", { lane, index }), facts: [], links: [] };
      const answer = await this.json<Answer>("details", { lane, index });
      return {
        ...answer,
        links: answer.links.map((link, n) => ({ ...link, ...answer.linked[n] })),
      };
    } catch (error) {
      if (error instanceof Refused) return null;
      throw error;
    }
  }

  async sums({ start, end }: Interval, measures: Measure[]): Promise<Sums> {
    type Answer = Pick<PictureHeader, "labels"> & { totals: Total[] };
    const parameters = { from: start, to: end, measures: measures.join(",") };
    const answer = await this.json<Answer>("totals", parameters);
    return { totals: answer.totals, labels: labelsIn(answer), isExact: true };
  }

  async livePeak(device: number, { start, end }: Interval): Promise<LivePeak> {
    const peak = await this.json<LivePeak>("live", { device, from: start, to: end });
    return { ...peak, isExact: true };
  }

  count(text: string, current: Slice | null): Promise<Matches> {
    const place: Parameters = current ? { lane: current.lane, index: current.index } : {};
    return this.json<Matches>("count", { text, ...place });
  }

  async marks(text: string, grid: Grid): Promise<number[]> {
    return (await this.json<{ pixels: number[] }>("marks", { text, ...grid })).pixels;
  }

  async search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null> {
    const position: Parameters =
      typeof from === "number"
        ? { start: Math.floor(from) }
        : { lane: from.lane, index: from.index };
    const parameters = { text, backwards: Number(backwards), ...position };
    return (await this.json<{ slice?: Slice }>("search", parameters)).slice ?? null;
  }

  private async json<Answer>(name: string, parameters?: Parameters): Promise<Answer> {
    return parse((await this.get(name, parameters)).body) as Answer;
  }

  private get(name: string, parameters: Parameters = {}): ReturnType<Connection["get"]> {
    const query = new URLSearchParams(Object.entries(parameters).map(([k, v]) => [k, String(v)]));
    return this.connection.get(`${this.path}${name}?${query.toString()}`);
  }
}
