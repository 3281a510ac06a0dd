import { type Group, type Outline, type Row, type Track, isPlot, lanesOf } from "../data/model";

export const GROUP_HEIGHT = 28;
const TRACK_PADDING = 2;
const TALL_PLOT = 64;
const LEGEND_HEIGHT = 18;
const OPEN_GPUS = 8;

export interface Band {
  top: number;
  height: number;
}

export interface LaneRow extends Band {
  lane: number;
  track: Track;
}

export interface TrackRow extends Band {
  track: Track;
  key: string;
  hiddenLanes: number;
  canFold: boolean;
}

export interface GroupRow extends Band {
  group: Group;
  key: string;
  isOpen: boolean;
  tracks: TrackRow[];
}

function groupKey(index: number): string {
  return `g${index}`;
}

function trackKey(track: Track): string {
  return `t${track.firstLane}`;
}

/** Where each row is, given what the user has folded. */
export class Layout {
  readonly groups: GroupRow[];
  readonly lanes = new Map<number, LaneRow>();
  height = 0;

  /** `toggled` is as the Session's. */
  constructor(
    outline: Outline,
    private readonly toggled: ReadonlySet<string>,
  ) {
    const gpus = outline.groups.filter((group) => group.isGpu);
    const minor = outline.groups.filter((group) => group.isMinor && gpus.length > 0);
    const closed = new Set([...gpus.slice(OPEN_GPUS), ...minor]);
    this.groups = outline.groups.map((group, index) => {
      const [top, key] = [this.height, groupKey(index)];
      const isOpen = closed.has(group) === toggled.has(key);
      this.height += GROUP_HEIGHT;
      // A closed GPU still shows when it worked.
      const shown = isOpen ? group.tracks : group.tracks.slice(0, 1).filter(isPlot);
      const tracks = shown.map((track) => this.place(track, group));
      return { group, key, isOpen, top, height: GROUP_HEIGHT, tracks };
    });
  }

  /** The keys to toggle so that a lane is shown. */
  hiding({ group, track }: Row, lane: number): string[] {
    const row = this.groups.find((own) => own.group === group);
    if (!row || this.lanes.has(lane)) return [];
    const isFolded =
      !lanesOf(track, track.lanesWhenFolded ?? Infinity).includes(lane) &&
      !this.toggled.has(trackKey(track));
    return [...(row.isOpen ? [] : [row.key]), ...(isFolded ? [trackKey(track)] : [])];
  }

  lanesBetween(top: number, bottom: number): LaneRow[] {
    return [...this.lanes.values()].filter(
      (row) => row.top + row.height > top && row.top <= bottom,
    );
  }

  private place(track: Track, group: Group): TrackRow {
    const [top, key] = [this.height, trackKey(track)];
    const most = track.lanesWhenFolded ?? Infinity;
    const lanes = lanesOf(track, this.toggled.has(key) ? Infinity : most);
    const height = Math.max(group.isLog ? TALL_PLOT : 0, track.laneHeight);
    const stride = isPlot(track) ? 0 : height;
    lanes.forEach((lane, n) => {
      this.lanes.set(lane, { lane, track, top: top + TRACK_PADDING + n * stride, height });
    });
    this.height += height + (lanes.length - 1) * stride + 2 * TRACK_PADDING;
    if (track.kind === "memory" && track.laneCount > 1) this.height += LEGEND_HEIGHT;
    const hiddenLanes = track.laneCount - lanes.length;
    const canFold = track.laneCount > most;
    return { track, key, top, height: this.height - top, hiddenLanes, canFold };
  }
}
