import type { Clock } from "../clock";
import { lengthOf } from "../data/model";
import type { Step } from "../data/report";
import { onDrag } from "../dom";
import { formatCount, formatDuration } from "../format";
import type { Session } from "../session";
import { Latest, Signal, watchAll } from "../signal";
import { currentInks, theme } from "../theme";
import { drawRange, stepsInView } from "./draw_marks";
import { type Pen, Scale, Surface } from "./surface";

const NARROWEST_GAP = 120;

export function ticksOf(clock: Clock, { view, timePerPixel }: Scale): ReturnType<Clock["ticks"]> {
  return clock.ticks(view, timePerPixel * NARROWEST_GAP);
}

/** The moments at which the search has a match, which may be too short to see in its row. */
function matchTimes(session: Session, scaleNow: () => Scale): Signal<number[]> {
  const PAUSE_MS = 200;
  const times = new Signal<number[]>([]);
  const asking = new Latest();
  let timer = 0;
  const ask = (): Promise<void> => {
    const { view, timePerPixel } = scaleNow();
    const grid = {
      from: Math.floor(view.start),
      to: Math.ceil(view.end),
      step: Math.ceil(timePerPixel),
    };
    return asking.take(session.source.marks(session.page.searchText.value, grid), (pixels) => {
      times.value = pixels.map((pixel) => grid.from + pixel * grid.step);
    });
  };
  session.page.searchText.watch(() => (times.value = []));
  watchAll([session.page.searchText, session.view], () => {
    asking.forget();
    clearTimeout(timer);
    if (session.page.searchText.value) timer = setTimeout(() => void ask(), PAUSE_MS);
  });
  return times;
}

function nameStep({ context, scale, inks }: Pen, step: Step, bottom: number): void {
  const HEIGHT = 15;
  const [left, right] = [Math.round(scale.x(step.start)), Math.round(scale.x(step.end))];
  context.fillStyle = inks.grid;
  context.fillRect(left + 1, bottom - HEIGHT, right - left - 1, HEIGHT);
  const [x, number] = [Math.max(left, 0) + 5, formatCount(step.number)];
  const text = [`step ${number}: ${formatDuration(lengthOf(step))}`, number].find(
    (own) => context.measureText(own).width < Math.min(right, scale.width) - x - 3,
  );
  context.fillStyle = inks.text;
  context.fillText(text ?? "", x, bottom - HEIGHT / 2 + 1);
}

/** The time axis. A drag on it measures. */
export function ruler(session: Session): Surface {
  const scaleNow = (): Scale => new Scale(session.view.value, surface.width);
  const matches = matchTimes(session, scaleNow);
  const surface: Surface = new Surface("ruler", (context) => {
    const [scale, inks] = [scaleNow(), currentInks()];
    const middle = 12;
    context.font = `11px ${inks.font}`;
    context.textAlign = "left";
    for (const { time, text } of ticksOf(session.clock, scale)) {
      const x = Math.round(scale.x(time));
      context.fillStyle = inks.line;
      context.fillRect(x, 4, 1, 20);
      context.fillStyle = inks.faint;
      context.fillText(text(), x + 5, middle + 1);
    }
    const steps = stepsInView(session.analysis.value?.steps, scale);
    for (const step of steps) nameStep({ context, scale, inks }, step, surface.height);
    context.fillStyle = inks.saving;
    for (const time of matches.value)
      context.fillRect(Math.round(scale.x(time)), surface.height - 5, 2, 5);
    const range = session.range.value;
    if (!range || range.end < scale.view.start || range.start > scale.view.end) return;
    drawRange({ context, scale, inks }, range, surface.height);
    const text = formatDuration(lengthOf(range));
    const width = context.measureText(text).width + 14;
    const x = (Math.max(scale.x(range.start), 0) + Math.min(scale.x(range.end), scale.width)) / 2;
    context.fillRect(x - width / 2, middle - 8, width, 17);
    context.fillStyle = inks.page;
    context.textAlign = "center";
    context.fillText(text, x, middle + 1);
  });
  const timeOf = (event: PointerEvent): number => scaleNow().time(surface.pointOf(event).x);
  onDrag(surface.canvas, (start) => (event) => session.measure(timeOf(start), timeOf(event)));
  watchAll([session.range, matches, theme], surface.redraw);
  surface.canvas.title = "Drag to measure";
  return surface;
}
