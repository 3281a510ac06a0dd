import { type Track, mainLaneOf } from "../data/model";
import type { Analysis } from "../data/report";
import { OTHER_LIVE, OWNER_COLOURS } from "../palette";
import { currentInks } from "../theme";

/** A band of the memory plot, whose top is the lane's value. */
export interface MemoryBand {
  lane: number;
  name: string;
  colour: string;
}

/** From the lowest. */
export function bandsOf(track: Track, analysis: Analysis | null): MemoryBand[] {
  const lines = analysis?.ownerBands[track.firstLane] ?? [];
  const main = mainLaneOf(track);
  const hasCache = main + 1 < track.firstLane + track.laneCount;
  return [
    ...lines.map((name, n) => ({ lane: track.firstLane + n, name, colour: OWNER_COLOURS[n] })),
    lines.length > 0
      ? { lane: main, name: "other", colour: OTHER_LIVE }
      : { lane: main, name: "live", colour: OWNER_COLOURS[0] },
    ...(hasCache ? [{ lane: main + 1, name: "cached", colour: currentInks().cache }] : []),
  ];
}
