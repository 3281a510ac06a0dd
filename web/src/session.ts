import {
  type Details,
  type Interval,
  type Outline,
  type Place,
  type Slice,
  lengthOf,
} from "./data/model";
import type { Analysis } from "./data/report";
import type { Source } from "./data/source";
import { Latest, Signal } from "./signal";

const NARROWEST_VIEW = 200;

function padded({ start, end }: Interval, share: number): Interval {
  const margin = Math.max((end - start) * share, NARROWEST_VIEW / 2);
  return { start: start - margin, end: end + margin };
}

/** What the user is looking at. Every part of the page reads it and changes it. */
export class Session {
  readonly bounds: Interval;
  readonly view: Signal<Interval>;
  readonly selection = new Signal<Details | null>(null);
  readonly range = new Signal<Interval | null>(null);
  /** A slice whose row should be shown, without selecting it. */
  readonly wanted = new Signal<Place | null>(null);
  /** A GPU whose rows should be shown. */
  readonly wantedDevice = new Signal<{ device: number } | null>(null);
  readonly searchText = new Signal("");
  readonly analysis = new Signal<Analysis | null>(null);
  private readonly selecting = new Latest();

  constructor(
    readonly source: Source,
    readonly outline: Outline,
    extent: Interval = outline.extent,
  ) {
    this.bounds = padded(extent, 0.03);
    this.view = new Signal(this.bounds);
    this.showGpuWork();
  }

  show({ start, end }: Interval): void {
    const length = Math.min(Math.max(end - start, NARROWEST_VIEW), lengthOf(this.bounds));
    const centred = (start + end - length) / 2;
    const from = Math.min(Math.max(centred, this.bounds.start), this.bounds.end - length);
    this.view.value = { start: from, end: from + length };
  }

  showGpuWork(): void {
    this.show(padded(this.outline.gpuSpan, 0.02));
  }

  /** Shows it with some of its surroundings. */
  frame(interval: Interval): void {
    this.show(padded(interval, 0.6));
  }

  frameSelection(): void {
    const selected = this.range.value ?? this.selection.value?.slice;
    if (selected) this.frame(selected);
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

  async select(place: Place | null): Promise<void> {
    const details = place ? this.source.details(place) : Promise.resolve(null);
    await this.selecting.take(details, (found) => {
      this.range.value = null;
      this.selection.value = found;
    });
  }

  measure(from: number, to: number): void {
    const start = Math.round(Math.min(from, to));
    this.selecting.forget();
    this.selection.value = null;
    this.range.value = { start, end: Math.max(Math.round(Math.max(from, to)), start + 1) };
  }

  /** Moves no more than it takes to see it. */
  bringIntoView(slice: Slice): void {
    this.wanted.value = slice;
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
    this.bringIntoView(slice);
    await this.select(slice);
  }

  async goToMatch(backwards: boolean): Promise<void> {
    if (!this.searchText.value) return;
    const from = this.selection.value?.slice ?? this.view.value[backwards ? "end" : "start"];
    const found = await this.source.search(this.searchText.value, from, backwards);
    if (found) await this.goTo(found);
  }

  /** Moves the selection along its lane. */
  async step(by: number): Promise<void> {
    const slice = this.selection.value?.slice;
    const next =
      slice && (await this.source.details({ lane: slice.lane, index: slice.index + by }));
    if (next) await this.goTo(next.slice);
  }
}
