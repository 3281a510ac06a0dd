import type { Grid, Picture } from "../data/blocks";
import { lengthOf } from "../data/model";
import type { Source } from "../data/source";
import type { Scale } from "./surface";

const MARGIN = 0.1; // of the view, on each side, so that a pan need not wait

/** Keeps the last picture, which is drawn until a better one has come. One question is open at most. */
export class Pictures {
  current: Picture | null = null;
  private isAsking = false;
  private version = 0;
  private currentVersion = 0;
  private currentSearch = "";

  constructor(
    private readonly source: Source,
    private readonly onArrival: () => void,
  ) {}

  invalidate(): void {
    this.version++;
  }

  /** Returns whether the current picture is the right one. */
  want(lanes: number[], { view, timePerPixel }: Scale, searchText = ""): boolean {
    const step = Math.ceil(timePerPixel);
    const picture = this.current;
    const hasSameStep = picture !== null && Math.abs(picture.grid.step - step) <= step / 1000;
    const isRight =
      hasSameStep &&
      this.currentVersion === this.version &&
      this.currentSearch === searchText &&
      picture.grid.from <= view.start &&
      picture.grid.to >= view.end &&
      lanes.every((lane) => picture.lanes.has(lane));
    if (isRight || this.isAsking) return isRight;
    // On multiples of the step, so that blocks stay the same while the view pans.
    const margin = hasSameStep ? lengthOf(view) * MARGIN : 0;
    const from = Math.floor((view.start - margin) / step) * step;
    void this.ask(
      lanes,
      { from, to: Math.ceil((view.end + margin) / step) * step, step },
      searchText,
    );
    return false;
  }

  private async ask(lanes: number[], grid: Grid, searchText: string): Promise<void> {
    const version = this.version;
    const start = performance.now();
    this.isAsking = true;
    try {
      this.current = await this.source.picture(lanes, grid, searchText);
      [this.currentVersion, this.currentSearch] = [version, searchText];
    } finally {
      this.isAsking = false;
    }
    performance.clearMeasures("picture");
    performance.measure("picture", { start });
    this.onArrival();
  }
}
