// What is drawn over the lanes.

import type { Details, Interval, Slice } from "../data/model";
import type { Step, Steps } from "../data/report";
import type { Layout } from "./layout";
import type { Pen, Scale } from "./surface";

export function outline(
  { context, scale }: Pen,
  layout: Layout,
  slice: Slice,
  colour: string,
  thickness: number,
): void {
  const row = layout.lanes.get(slice.lane);
  if (!row) return;
  const left = Math.round(scale.x(slice.start));
  context.strokeStyle = colour;
  context.lineWidth = thickness;
  context.strokeRect(
    left,
    row.top,
    Math.max(Math.round(scale.x(slice.end)) - left, 2),
    row.height - 1,
  );
}

function arrow({ context, scale, inks }: Pen, layout: Layout, cause: Slice, effect: Slice): void {
  const [from, to] = [layout.lanes.get(cause.lane), layout.lanes.get(effect.lane)];
  if (!from || !to) return;
  // A wait is ended by its cause, where other things are begun by it.
  const isCollective = cause.category === "communication" && effect.category === cause.category;
  const isWait = effect.category === "wait" || effect.category === "idle";
  const isMet = isCollective && cause.start > effect.start;
  const arrival = isMet ? cause.start : isWait ? effect.end : effect.start;
  const [x0, y0] = [
    scale.x(Math.max(cause.start, Math.min(cause.end, arrival))),
    from.top + from.height / 2,
  ];
  const [x1, y1] = [scale.x(arrival), to.top + to.height / 2];
  if (from === to && x1 - x0 < 8) return;
  const bend = Math.max(18, Math.min((x1 - x0) / 2, 120));
  const trace = (): void => {
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0 + bend, y0, x1 - bend - 6, y1, x1 - 6, y1);
    context.stroke();
  };
  for (const [colour, thickness] of [
    [inks.page, 4],
    [inks.text, 1.5],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = thickness;
    trace();
  }
  context.fillStyle = inks.text;
  context.beginPath();
  context.arc(x0, y0, 2.5, 0, 2 * Math.PI);
  context.moveTo(x1, y1);
  context.lineTo(x1 - 7, y1 - 4);
  context.lineTo(x1 - 7, y1 + 4);
  context.fill();
}

export function drawSelection(pen: Pen, layout: Layout, { slice, links }: Details): void {
  for (const link of links) outline(pen, layout, link, pen.inks.text, 1);
  outline(pen, layout, slice, pen.inks.text, 2);
  for (const link of links) {
    if (link.isCause) arrow(pen, layout, link, slice);
    else if (link.isCause === false) arrow(pen, layout, slice, link);
  }
}

/** Those in view, unless they are too narrow to be told apart. */
export function stepsInView(steps: Steps | null | undefined, scale: Scale): Step[] {
  const NARROWEST = 24;
  // Where the usual step is too narrow, only one that stands out is named.
  const least = (steps?.median ?? 0) > NARROWEST * scale.timePerPixel ? 0 : 4 * NARROWEST;
  const isShown = ({ start, end }: Step): boolean =>
    end > scale.view.start && start < scale.view.end && end - start > least * scale.timePerPixel;
  return steps?.kept.filter(isShown) ?? [];
}

export function drawStepEdges(
  { context, scale, inks }: Pen,
  steps: Step[],
  top: number,
  bottom: number,
): void {
  context.fillStyle = inks.text;
  context.globalAlpha = 0.4;
  for (const edge of new Set(steps.flatMap(({ start, end }) => [start, end])))
    context.fillRect(Math.round(scale.x(edge)), top, 1, bottom - top);
  context.globalAlpha = 1;
}

export function drawRange({ context, scale, inks }: Pen, range: Interval, height: number): void {
  const [left, right] = [Math.round(scale.x(range.start)), Math.round(scale.x(range.end))];
  context.fillStyle = inks.accent;
  context.globalAlpha = 0.1;
  context.fillRect(left, 0, right - left, height);
  context.globalAlpha = 1;
  for (const x of [left, right]) context.fillRect(x, 0, 1, height);
}
