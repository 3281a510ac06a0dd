import {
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
  type Link,
  type Outline,
  type Place,
  type Slice,
  type Total,
  plotLanesOf,
} from "./model";
import type { Analysis } from "./report";
import type { Parts, Source } from "./source";

type Parameters = Record<string, string | number>;

// Passing the cache and the cookies by saves milliseconds.
const DIRECTLY: RequestInit = { cache: "no-store", credentials: "omit" };
const POLL_MS = 100;
const HEARTBEAT_MS = 2000;

/** The page shows this in a banner of its own, so whoever asked need not. */
export class ServerGone extends Error {}

class Refused extends Error {}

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
    }
  });
  return numbers;
}

export class ServerSource implements Source {
  readonly caveat = null;
  private plotLanes = new Set<number>();

  constructor(private readonly tellIfGone: (isGone: boolean) => void) {
    setInterval(() => void this.get("alive").catch(() => undefined), HEARTBEAT_MS);
  }

  async outline(): Promise<Outline> {
    const outline = await this.json<Outline>("outline");
    this.plotLanes = plotLanesOf(outline);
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
      const response = await this.get("analysis").catch((error: unknown) => {
        if (!(error instanceof ServerGone)) throw error;
      });
      if (response?.status === 200) return (await response.json()) as Analysis;
      await new Promise((resolve) => setTimeout(resolve, response ? POLL_MS : HEARTBEAT_MS));
    }
  }

  async picture(lanes: number[], grid: Grid): Promise<Picture> {
    const response = await this.get("picture", { ...grid, lanes: lanes.join(",") });
    const bytes = await response.arrayBuffer();
    const packed = unpack(bytes);
    const header = JSON.parse(packed.header) as PictureHeader;
    const plots = lanes.map((lane) => this.plotLanes.has(lane));
    const numbers = widen(bytes, packed.offset, header.blockCounts, plots, grid.from);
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

  async totals({ start, end }: Interval): Promise<Total[]> {
    return (await this.json<{ totals: Total[] }>("totals", { from: start, to: end })).totals;
  }

  async count(text: string): Promise<number> {
    return (await this.json<{ count: number }>("count", { text })).count;
  }

  async marks(text: string, grid: Grid): Promise<number[]> {
    return (await this.json<{ pixels: number[] }>("marks", { text, ...grid })).pixels;
  }

  async search(text: string, from: Slice | number, backwards: boolean): Promise<Slice | null> {
    const position: Parameters =
      typeof from === "number"
        ? { start: Math.floor(from) }
        : { start: from.start, lane: from.lane, index: from.index };
    const parameters = { text, backwards: Number(backwards), ...position };
    return (await this.json<{ slice?: Slice }>("search", parameters)).slice ?? null;
  }

  private async json<Answer>(name: string, parameters?: Parameters): Promise<Answer> {
    return (await (await this.get(name, parameters)).json()) as Answer;
  }

  private async get(name: string, parameters: Parameters = {}): Promise<Response> {
    const query = new URLSearchParams(Object.entries(parameters).map(([k, v]) => [k, String(v)]));
    const response = await fetch(`${name}?${query.toString()}`, DIRECTLY).catch(() => null);
    // Another viewer on the same port has another token.
    const isGone = response === null || response.status === 403;
    this.tellIfGone(isGone);
    if (isGone) throw new ServerGone();
    if (!response.ok) throw new Refused(await response.text());
    return response;
  }
}
