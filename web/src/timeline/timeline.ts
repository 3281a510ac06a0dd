import { type Interval, holds, isPlot, lengthOf, mainLaneOf } from "../data/model";
import { element, fill, onDrag } from "../dom";
import type { Session } from "../session";
import { watchAll } from "../signal";
import { currentInks, theme } from "../theme";
import { LanePainter } from "./draw_lanes";
import { drawRange, drawSelection, drawStepEdges, outline, stepsInView } from "./draw_marks";
import { type Hit, Tooltip, describeHit, hitIn } from "./hover";
import { GROUP_HEIGHT, Layout } from "./layout";
import { bandsOf } from "./memory_bands";
import { overview } from "./overview";
import { Pictures } from "./pictures";
import { Pixels } from "./pixels";
import { rowNames } from "./row_names";
import { ruler, ticksOf } from "./ruler";
import { stepStrip } from "./step_strip";
import { type Pen, Scale, Surface } from "./surface";

const REDRAW_DELAY_MS = 16;
const PATIENCE_MS = 1000;
const SCROLL_MARGIN = 100; // pixels above and below whose lanes are asked for too

export class Timeline {
  readonly node: HTMLElement;
  /** Where the keys zoom: the pointer's share of the width. */
  anchor = 0.5;

  private layout: Layout;
  private readonly pictures: Pictures;
  private readonly surface = new Surface("lanes", (context) => this.draw(context));
  private readonly names = element("div", "row-names");
  private readonly scroller = element("div", "scroller", this.names, this.surface.canvas);
  private readonly pixels = new Pixels();
  private readonly tooltip = new Tooltip();
  private readonly waiting = element("div", "waiting", "Waiting for warptrace…");
  private waitingTimer = 0;
  private hovered: Hit | null = null;

  /** A compact one has no overview, unless it has no steps to go by. */
  constructor(
    private readonly session: Session,
    isCompact = false,
  ) {
    this.layout = new Layout(session.outline, session.toggled.value);
    const above = [overview(session), ruler(session)];
    const redrawAll = (): void => {
      for (const surface of [...above, this.surface]) surface.redraw();
    };
    let redrawTimer = 0;
    this.pictures = new Pictures(session.source, () => {
      clearTimeout(redrawTimer);
      redrawTimer = 0;
      redrawAll();
    });
    const [whole, caption] = [
      element("div", "axis-name", session.outline.held === "part" ? "this part" : "whole run"),
      element("div", "axis-name"),
    ];
    const axes = element("div", "axes", whole, above[0].canvas, caption, above[1].canvas);
    this.node = element(
      "section",
      "timeline",
      axes,
      this.scroller,
      this.waiting,
      this.tooltip.node,
    );
    this.waiting.hidden = true;
    this.setBusy(true);
    this.listen();

    const { view, range, selection, analysis, toggled, scroll } = session;
    watchAll([toggled, analysis, theme], () => this.arrange());
    watchAll([range, selection, session.page.searchText], this.surface.redraw);
    scroll.watch((top) => {
      if (Math.round(this.scroller.scrollTop) !== top) this.scroller.scrollTop = top;
    });
    view.watch(() => {
      this.hovered = null;
      this.tooltip.hide();
      const text = session.clock.caption(view.value);
      if (caption.textContent !== text) caption.textContent = text; // or each frame is laid out anew
      // A new picture usually comes within a frame, and spares us drawing the old one again.
      if (this.askForPicture() || redrawTimer !== 0) redrawAll();
      else redrawTimer = setTimeout(redrawAll, REDRAW_DELAY_MS);
    });
    session.wanted.watch((place) => {
      if (place) this.bringIntoView(place.lane);
    });
    session.wantedDevice.watch((wanted) => {
      if (wanted) this.showDevice(wanted.device);
    });
    analysis.watch((now) => {
      this.pictures.invalidate();
      if (!now?.steps?.kept.length) return;
      if (isCompact) whole.hidden = above[0].canvas.hidden = true;
      caption.before(...stepStrip(session, now.steps, this.tooltip));
    });
  }

  scrollBy(pixels: number): void {
    this.scroller.scrollTop += pixels;
  }

  private get scale(): Scale {
    return new Scale(this.session.view.value, this.surface.width);
  }

  private toggle(...keys: string[]): void {
    const toggled = new Set(this.session.toggled.value);
    for (const key of keys) if (!toggled.delete(key)) toggled.add(key);
    if (keys.length > 0) this.session.toggled.value = toggled;
  }

  private arrange(): void {
    const { session, names } = this;
    const focused = names.querySelector<HTMLElement>(":focus")?.dataset.key;
    this.layout = new Layout(session.outline, session.toggled.value);
    fill(names, ...rowNames(session, this.layout, (key) => this.toggle(key)));
    if (focused) names.querySelector<HTMLElement>(`[data-key=${focused}]`)?.focus();
    this.surface.redraw();
  }

  private bringIntoView(lane: number): void {
    this.toggle(...this.layout.hiding(this.session.rows[lane], lane));
    const row = this.layout.lanes.get(lane);
    const { scrollTop, clientHeight } = this.scroller;
    if (row && (row.top < scrollTop || row.top + row.height > scrollTop + clientHeight)) {
      this.scroller.scrollTop = row.top - clientHeight / 2;
    }
  }

  private showDevice(device: number): void {
    const row = this.layout.groups.find(({ group }) => group.device === device);
    if (!row) return;
    if (!row.isOpen) this.toggle(row.key);
    const { scrollTop, clientHeight } = this.scroller;
    if (row.top < scrollTop || row.top > scrollTop + clientHeight / 2)
      this.scroller.scrollTop = row.top;
  }

  private hitAt(event: MouseEvent): Hit | null {
    const point = this.surface.pointOf(event);
    const y = point.y + this.scroller.scrollTop;
    const row = this.layout
      .lanesBetween(y, y)
      .find(({ lane, track }) => !isPlot(track) || lane === mainLaneOf(track));
    const picture = this.pictures.current;
    return row && picture ? hitIn(picture, row, this.scale, { x: point.x, y }) : null;
  }

  /** Null unless the pointer is in it. */
  private rangeAt(event: MouseEvent): Interval | null {
    const range = this.session.range.value;
    const time = this.scale.time(this.surface.pointOf(event).x);
    return range && holds(range, { start: time, end: time }) ? range : null;
  }

  private onClick(event: MouseEvent): void {
    const { session } = this;
    const slice = this.hitAt(event)?.slice;
    session.range.value = this.rangeAt(event);
    void (slice ? session.inspect(slice) : session.select(null));
  }

  /** In a range it zooms to that, and once that fills the view, to the slice. */
  private onDoubleClick(event: MouseEvent): void {
    const { session } = this;
    const [range, slice] = [this.rangeAt(event), this.hitAt(event)?.slice];
    const isFramed = range !== null && lengthOf(range) > 0.4 * lengthOf(session.view.value);
    const wanted = range && !(isFramed && slice) ? range : slice;
    if (!wanted) return;
    session.jump();
    if (wanted === range) void session.select(null);
    session.frame(wanted);
  }

  private endHover(): void {
    this.hovered = null;
    this.tooltip.hide();
    this.surface.redraw();
  }

  private listen(): void {
    const { session, surface, scroller } = this;
    scroller.addEventListener("scroll", () => {
      session.scroll.value = Math.round(scroller.scrollTop);
      this.endHover();
    });
    surface.canvas.addEventListener("pointerleave", () => this.endHover());
    surface.canvas.addEventListener("pointermove", (event) => {
      this.anchor = surface.pointOf(event).x / surface.width;
      this.hovered = event.buttons === 0 ? this.hitAt(event) : null;
      if (this.hovered) this.tooltip.show(describeHit(session, this.hovered), event);
      else this.tooltip.hide();
      surface.canvas.classList.toggle("on-slice", this.hovered !== null);
      surface.redraw();
    });
    surface.canvas.addEventListener("dblclick", (event) => this.onDoubleClick(event));
    surface.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    onDrag(
      surface.canvas,
      (start) => this.beginDrag(start),
      (click) => this.onClick(click),
    );
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    const anchor = this.surface.pointOf(event).x / this.surface.width;
    // Some systems turn the wheel sideways themselves while Shift is held.
    if (event.shiftKey) this.scrollBy(down || across);
    else if (Math.abs(across) > Math.abs(down)) this.session.pan(across / this.surface.width);
    else
      this.session.zoom(
        Math.exp(down / (event.ctrlKey && Math.abs(down) < 50 ? 100 : 400)),
        anchor,
      );
  }

  private beginDrag(start: PointerEvent): (event: PointerEvent) => void {
    const { scale, session, surface } = this;
    const timeOf = (event: PointerEvent): number => scale.time(surface.pointOf(event).x);
    if (start.shiftKey) return (event) => session.measure(timeOf(start), timeOf(event));
    const scrollTop = this.scroller.scrollTop;
    return (event) => {
      const shift = timeOf(start) - timeOf(event);
      session.show({ start: scale.view.start + shift, end: scale.view.end + shift });
      this.scroller.scrollTop = scrollTop + start.clientY - event.clientY;
    };
  }

  private setBusy(isBusy: boolean): void {
    if (this.surface.canvas.ariaBusy === String(isBusy)) return;
    this.surface.canvas.ariaBusy = String(isBusy);
    clearTimeout(this.waitingTimer);
    if (isBusy) this.waitingTimer = setTimeout(() => (this.waiting.hidden = false), PATIENCE_MS);
    else if (!this.waiting.hidden) this.waiting.hidden = true;
  }

  /** Returns whether the right one is there. */
  private askForPicture(): boolean {
    const { scale, surface } = this;
    if (scale.width === 0) return false;
    const top = this.scroller.scrollTop;
    const near = this.layout.lanesBetween(
      top - SCROLL_MARGIN,
      top + surface.height + SCROLL_MARGIN,
    );
    const lanes = near.map((row) => row.lane);
    const isThere = this.pictures.want(lanes, scale, this.session.page.searchText.value);
    if (!isThere) this.setBusy(true);
    return isThere;
  }

  private drawBackground({ context, scale, inks }: Pen, top: number, bottom: number): void {
    context.fillStyle = inks.grid;
    for (const { time } of ticksOf(this.session.clock, scale)) {
      context.fillRect(
        Math.round(scale.x(time)),
        top,
        1,
        Math.min(bottom, this.layout.height) - top,
      );
    }
    for (const group of this.layout.groups) {
      for (const row of group.tracks) {
        if (row.top < bottom && row.top + row.height > top)
          context.fillRect(0, row.top + row.height - 1, scale.width, 1);
      }
    }
  }

  private draw(context: CanvasRenderingContext2D): void {
    const { session, layout, surface } = this;
    const pen = { context, scale: this.scale, inks: currentInks() };
    const top = Math.round(this.scroller.scrollTop);
    const bottom = top + surface.height;
    this.setBusy(!this.askForPicture());

    context.save();
    context.translate(0, -top);
    context.font = `11px ${pen.inks.font}`;
    this.drawBackground(pen, top, bottom);
    const picture = this.pictures.current;
    if (picture) {
      this.pixels.clear(top, surface.width, Math.min(surface.height, layout.height - top));
      const painter = new LanePainter(pen, this.pixels, picture, (track) =>
        bandsOf(track, session.analysis.value),
      );
      painter.paint(layout.lanesBetween(top, bottom));
    }
    const steps = stepsInView(session.analysis.value?.steps, pen.scale);
    drawStepEdges(pen, steps, top, Math.min(bottom, layout.height));
    context.fillStyle = pen.inks.band;
    for (const group of layout.groups) context.fillRect(0, group.top, surface.width, GROUP_HEIGHT);
    if (this.hovered) outline(pen, layout, this.hovered.slice, pen.inks.text, 1);
    if (session.selection.value) drawSelection(pen, layout, session.selection.value);
    context.restore();
    if (session.range.value) drawRange(pen, session.range.value, surface.height);
  }
}
