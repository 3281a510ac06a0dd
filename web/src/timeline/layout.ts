import { type Group, type Outline, type Track, isPlot, lanesOf, tracksOf } from "../data/model";

export const GROUP_HEIGHT = 28;
const TRACK_PADDING = 2;
const TALL_PLOT = 64;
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
  hiddenLanes: number;
  canFold: boolean;
}

export interface GroupRow extends Band {
  group: Group;
  isOpen: boolean;
  tracks: TrackRow[];
}

/** Where each row is, given what the user has folded. */
export class Layout {
  groups: GroupRow[] = [];
  lanes = new Map<number, LaneRow>();
  height = 0;
  private readonly closed: Set<Group>;
  private readonly hasOnlyPlots: boolean;
  private readonly unfolded = new Set<Track>();

  constructor(private readonly outline: Outline) {
    this.hasOnlyPlots = tracksOf(outline).every(isPlot);
    const gpus = outline.groups.filter((group) => group.isGpu);
    const minor = outline.groups.filter((group) => group.isMinor && gpus.length > 0);
    this.closed = new Set([...gpus.slice(OPEN_GPUS), ...minor]);
    this.arrange();
  }

  toggleGroup(group: Group): void {
    if (!this.closed.delete(group)) this.closed.add(group);
    this.arrange();
  }

  toggleTrack(track: Track): void {
    if (!this.unfolded.delete(track)) this.unfolded.add(track);
    this.arrange();
  }

  /** Returns whether that took any unfolding. */
  reveal(lane: number): boolean {
    if (this.lanes.has(lane)) return false;
    for (const group of this.outline.groups) {
      for (const track of group.tracks.filter((own) => lanesOf(own).includes(lane))) {
        this.closed.delete(group);
        if (!lanesOf(track, track.lanesWhenFolded ?? Infinity).includes(lane))
          this.unfolded.add(track);
      }
    }
    this.arrange();
    return true;
  }

  lanesBetween(top: number, bottom: number): LaneRow[] {
    return [...this.lanes.values()].filter(
      (row) => row.top + row.height > top && row.top <= bottom,
    );
  }

  private arrange(): void {
    this.lanes = new Map();
    this.height = 0;
    this.groups = this.outline.groups.map((group) => {
      const top = this.height;
      const isOpen = !this.closed.has(group);
      this.height += GROUP_HEIGHT;
      // A closed GPU still shows when it worked.
      const shown = isOpen ? group.tracks : group.tracks.slice(0, 1).filter(isPlot);
      const tracks = shown.map((track) => this.place(track));
      return { group, isOpen, top, height: GROUP_HEIGHT, tracks };
    });
  }

  private place(track: Track): TrackRow {
    const top = this.height;
    const most = track.lanesWhenFolded ?? Infinity;
    const lanes = lanesOf(track, this.unfolded.has(track) ? Infinity : most);
    const height = this.hasOnlyPlots ? TALL_PLOT : track.laneHeight;
    lanes.forEach((lane, n) => {
      this.lanes.set(lane, { lane, track, top: top + TRACK_PADDING + n * height, height });
    });
    this.height += lanes.length * height + 2 * TRACK_PADDING;
    const hiddenLanes = track.laneCount - lanes.length;
    return { track, top, height: this.height - top, hiddenLanes, canFold: track.laneCount > most };
  }
}
