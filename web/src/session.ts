import { Clock } from "./clock";
import {
  type Details,
  type Interval,
  type Outline,
  type Place,
  type Row,
  type Slice,
  holds,
  lengthOf,
  rowsOf,
} from "./data/model";
import type { Analysis, Figures, Step } from "./data/report";
import type { Source } from "./data/source";
import { Latest, Signal } from "./signal";

const NARROWEST_VIEW = 200;

export const SELECTION_TAB = "selection";
export const FLAME_TAB = "flame";

export type FlameMeasure = "gpu" | "idle" | "memory";

export function padded({ start, end }: Interval, share: number): Interval {
  const margin = Math.max((end - start) * share, NARROWEST_VIEW / 2);
  return { start: start - margin, end: end + margin };
}

/** What the runs of one page have in common. */
export class PageState {
  readonly tab = new Signal("");
  readonly searchText = new Signal("");
  readonly scope = new Signal<"steps" | "whole">("steps");
  readonly flameMeasure = new Signal<FlameMeasure>("gpu");
  readonly flameGrouping = new Signal<"line" | "operator">("line");
  /** It counts up just before each change that Back should undo. */
  readonly jumps = new Signal(0);
}

/** What the user is looking at in one run. Every part of the page reads it and changes it. */
export class Session {
  readonly bounds: Interval;
  readonly rows: Row[];
  readonly clock: Clock;
  readonly view: Signal<Interval>;
  readonly selection = new Signal<Details | null>(null);
  readonly isSelecting = new Signal(false);
  readonly range = new Signal<Interval | null>(null);
  /** The groups ("g3") and tracks ("t12", by their first lane) that are not folded as at first. */
  readonly toggled = new Signal<ReadonlySet<string>>(new Set());
  readonly scroll = new Signal(0);
  /** A slice whose row should be shown. */
  readonly wanted = new Signal<Place | null>(null);
  /** A GPU whose rows should be shown. */
  readonly wantedDevice = new Signal<{ device: number } | null>(null);
  /** The GPU of the flame graph, or null for all. */
  readonly flameDevice = new Signal<number | null>(null);
  readonly analysis = new Signal<Analysis | null>(null);
  private readonly selecting = new Latest();
  private readonly firstView: Interval;
  private lastMove: Promise<unknown> = Promise.resolve();
  private movesWaiting = 0;

  constructor(
    readonly source: Source,
    readonly outline: Outline,
    readonly page: PageState,
    extent: Interval = outline.extent,
  ) {
    this.bounds = padded(extent, 0.03);
    this.rows = rowsOf(outline);
    this.clock = new Clock(outline);
    this.view = new Signal(this.bounds);
    this.showGpuWork();
    this.firstView = this.view.value;
  }

  get hasMoved(): boolean {
    return this.view.value !== this.firstView;
  }

  get isBusy(): boolean {
    return this.movesWaiting > 0;
  }

  /** Those of the steps or of the whole run, as the user has chosen. */
  get figures(): Figures | null {
    const analysis = this.analysis.value;
    return (
      (this.page.scope.value === "steps" ? analysis?.inSteps : null) ?? analysis?.whole ?? null
    );
  }

  /** False for what lies outside the part that the page has of a large recording. */
  has(interval: Interval): boolean {
    return this.outline.held !== "part" || holds(this.outline.extent, interval);
  }

  show({ start, end }: Interval): void {
    const length = Math.min(Math.max(end - start, NARROWEST_VIEW), lengthOf(this.bounds));
    const centred = (start + end - length) / 2;
    const from = Math.min(Math.max(centred, this.bounds.start), this.bounds.end - length);
    this.view.value = { start: from, end: from + length };
  }

  /** Call it before a change that Back should undo. */
  jump(): void {
    this.page.jumps.value++;
  }

  showGpuWork(): void {
    this.show(padded(this.outline.gpuSpan, 0.02));
  }

  showStep(step: Interval): void {
    this.show(padded(step, 0.06));
  }

  /** Shows it with some of its surroundings. */
  frame(interval: Interval): void {
    this.show(padded(interval, 0.6));
  }

  frameSelection(): void {
    const selected = this.selection.value?.slice ?? this.range.value;
    if (!selected) return;
    this.jump();
    if ("value" in selected) this.show(padded(selected, 20));
    else this.frame(selected);
  }

  /** Keeps the moment at `anchor`, a share of the view's width, where it is. */
  zoom(factor: number, anchor: number): void {
    const view = this.view.value;
    const length = Math.max(lengthOf(view) * factor, NARROWEST_VIEW);
    const start = view.start + (lengthOf(view) - length) * anchor;
    this.show({ start, end: start + length });
  }

  pan(shareOfWidth: number): void {
    const { start, end } = this.view.value;
    const shift = (end - start) * shareOfWidth;
    this.show({ start: start + shift, end: end + shift });
  }

  /** Leaves the range and the drawer as they are. */
  select(place: Place | null): Promise<void> {
    this.isSelecting.value = place !== null;
    const details = place ? this.source.details(place) : Promise.resolve(null);
    const done = this.selecting.take(details, (found) => {
      this.selection.value = found;
      this.isSelecting.value = false;
    });
    this.lastMove = Promise.allSettled([this.lastMove, done]);
    return done;
  }

  /** Selects it, and shows its details. */
  inspect(place: Place): Promise<void> {
    this.page.tab.value = SELECTION_TAB;
    return this.select(place);
  }

  measure(from: number, to: number): void {
    this.selecting.forget();
    this.isSelecting.value = false;
    this.selection.value = null;
    this.setRange(from, to);
  }

  /** The selected slice, or else what is in view. */
  measureByKey(): void {
    const { start, end } = this.selection.value?.slice ?? this.view.value;
    this.measure(start, end);
  }

  goToStep(step: Step): void {
    this.jump();
    this.showStep(step);
    this.measure(step.start, step.end);
  }

  /** From the step at the left of the view. */
  nextStep(by: 1 | -1): Step | undefined {
    const steps = this.analysis.value?.steps?.kept ?? [];
    const here = this.view.value.start + lengthOf(this.view.value) / 10;
    return by > 0
      ? steps.find(({ start }) => start > here)
      : steps.filter(({ end }) => end < here).at(-1);
  }

  /** It shows what led there too. */
  showFailure({ start, end }: Interval): void {
    const work = this.outline.gpuSpan;
    const steps = this.analysis.value?.steps?.kept ?? [];
    const isOwnLoop = this.analysis.value?.steps?.file === this.analysis.value?.failure?.file;
    const since = (isOwnLoop ? steps.at(0)?.start : undefined) ?? Math.max(work.start, start - 2e9);
    const from = end > start + 1e9 ? start - (end - start) / 4 : Math.min(since, start);
    this.show(padded({ start: from, end }, 0.04));
  }

  /** Moves no more than it takes to see it. */
  bringIntoView(slice: Slice): void {
    this.wanted.value = { lane: slice.lane, index: slice.index };
    const view = this.view.value;
    const share = lengthOf(slice) / lengthOf(view);
    if (share > 0.9) this.frame(slice);
    else if (share > 0 && share < 0.003) this.show(padded(slice, 10));
    else if (slice.start < view.start || slice.end > view.end) {
      const middle = (slice.start + slice.end) / 2;
      this.show({ start: middle - lengthOf(view) / 2, end: middle + lengthOf(view) / 2 });
    }
  }

  async goTo(slice: Slice): Promise<void> {
    this.jump();
    this.bringIntoView(slice);
    await this.inspect(slice);
  }

  /** Searches, and goes to a match without selecting it, which would take a table away. */
  async find(text: string): Promise<void> {
    this.page.searchText.value = text;
    const slice = await this.source.search(text, this.view.value.start, false);
    if (slice && this.page.searchText.value === text) this.bringIntoView(slice);
  }

  goToMatch(backwards: boolean): Promise<void> {
    return this.inTurn(async () => {
      const text = this.page.searchText.value;
      const selected = this.selection.value?.slice;
      const from =
        selected && selected.value === undefined
          ? selected
          : this.view.value[backwards ? "end" : "start"];
      const found = text ? await this.source.search(text, from, backwards) : null;
      if (found) await this.goTo(found);
    });
  }

  /** Moves the selection along its lane, or selects a first slice. */
  step(by: 1 | -1, widensRange = false): Promise<void> {
    return this.inTurn(async () => {
      const [slice, range] = [this.selection.value?.slice, this.range.value];
      if (!slice && range && widensRange) {
        this.setRange(range.start, range.end + (by * lengthOf(this.view.value)) / 50);
        return;
      }
      const place = slice
        ? { lane: slice.lane, index: slice.index + by }
        : await this.firstInView();
      const next = place && (await this.source.details(place));
      if (!next) return;
      this.bringIntoView(next.slice);
      if (slice && widensRange) {
        const { start, end } = range ?? slice;
        this.setRange(Math.min(start, next.slice.start), Math.max(end, next.slice.end));
      } else this.page.tab.value = SELECTION_TAB;
      this.selection.value = next;
    });
  }

  private setRange(from: number, to: number): void {
    const start = Math.round(Math.min(from, to));
    this.range.value = { start, end: Math.max(Math.round(Math.max(from, to)), start + 1) };
    if (this.page.tab.value !== FLAME_TAB) this.page.tab.value = SELECTION_TAB;
  }

  /** Each move starts where the last has led, so keys that outrun a slow link are not lost. */
  private inTurn(move: () => Promise<void>): Promise<void> {
    this.movesWaiting++;
    const done = this.lastMove.then(move).finally(() => this.movesWaiting--);
    this.lastMove = Promise.allSettled([done]);
    return done;
  }

  private async firstInView(): Promise<Place | null> {
    const { start, end } = this.view.value;
    const grid = {
      from: Math.floor(start),
      to: Math.ceil(end),
      step: Math.ceil((end - start) / 500),
    };
    const lanes = this.rows.flatMap(({ track }, lane) =>
      track.kind === "stream" || track.kind === "plot" ? [lane] : [],
    );
    const picture = await this.source.picture(lanes.slice(0, 32), grid, "");
    const found = [...picture.lanes].find(([, blocks]) => blocks.length > 0);
    return found ? { lane: found[0], index: found[1].index(0) } : null;
  }
}
