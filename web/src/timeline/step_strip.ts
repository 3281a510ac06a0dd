// A bar for each step, as high as the step was long.

import { lengthOf } from "../data/model";
import type { Step, Steps } from "../data/report";
import { type Child, button, element, titled } from "../dom";
import { counted, formatCount, formatDuration } from "../format";
import type { Session } from "../session";
import { watchAll } from "../signal";
import { currentInks, theme } from "../theme";
import type { Tooltip } from "./hover";
import { Surface } from "./surface";

const SLOW = 1.5; // times the median
const TALLEST = 4; // likewise; a stall must not flatten all the others
const WIDEST_BAR = 48;
const REACH = 3;

function slowestOf(steps: Step[]): Step {
  return steps.reduce((slowest, step) => (lengthOf(step) > lengthOf(slowest) ? step : slowest));
}

function describe(steps: Steps, step: Step): Child[] {
  const times = (lengthOf(step) / Math.max(steps.median, 1)).toFixed(2);
  const among = steps.stride > 1 ? `, and the slowest of ${formatCount(steps.stride)}` : "";
  return [
    element("b", "", `Step ${formatCount(step.number)}: ${formatDuration(lengthOf(step))}`),
    element("span", "", `${times} times the median${among}`),
  ];
}

function labelOf(session: Session, { count, kept, typical, file }: Steps): HTMLElement {
  const link = (name: string, step: Step): HTMLElement =>
    titled(
      button("link", () => session.goToStep(step), name),
      `Step ${formatCount(step.number)}: ${formatDuration(lengthOf(step))}`,
    );
  return element(
    "div",
    "axis-name",
    titled(
      element("span", "", counted(count, "step")),
      file ? `Those of ${file}` : "Without warm-up",
    ),
    typical && link("typical", typical),
    link("slowest", slowestOf(kept)),
  );
}

/** Its name and its canvas. There must be steps. */
export function stepStrip(session: Session, steps: Steps, tooltip: Tooltip): HTMLElement[] {
  const { kept, median } = steps;
  const full = Math.max(Math.min(lengthOf(slowestOf(kept)), TALLEST * median), SLOW * median, 1);
  const barWidth = (): number => Math.min(bars.width / kept.length, WIDEST_BAR);
  const bars: Surface = new Surface("steps", (context) => {
    const [inks, width, { height }] = [currentInks(), barWidth(), bars];
    for (const isSlow of [false, true]) {
      context.fillStyle = isSlow ? inks.slow : inks.plot;
      kept.forEach((step, n) => {
        if (lengthOf(step) > SLOW * median !== isSlow) return;
        const [left, right] = [Math.round(n * width), Math.round((n + 1) * width)];
        const level = Math.max(Math.round(height * Math.min(lengthOf(step) / full, 1)), 1);
        const drawn = Math.max(right - left - (width >= 4 ? 1 : 0), isSlow ? 2 : 1);
        context.fillRect(left, height - level, drawn, level);
      });
    }
  });
  // It moves with every frame, and the bars do not.
  const marker = new Surface("steps-in-view", (context) => {
    const [view, width] = [session.view.value, barWidth()];
    const isShown = (step: Step): boolean =>
      2 * (Math.min(step.end, view.end) - Math.max(step.start, view.start)) >
      Math.min(lengthOf(step), lengthOf(view));
    const first = kept.findIndex(isShown);
    let end = first + 1;
    while (end < kept.length && isShown(kept[end])) end++;
    context.fillStyle = currentInks().accent;
    if (first >= 0) context.fillRect(first * width, 1, Math.max((end - first) * width, 3), 3);
  });
  // Where bars are thin, the pointer means the slowest near it.
  const stepAt = (event: MouseEvent): Step | null => {
    const [{ x }, width] = [bars.pointOf(event), barWidth()];
    const reach = width < 2 * REACH ? REACH : 0;
    const near = kept.slice(Math.max((x - reach) / width, 0), (x + reach) / width + 1);
    return near.length > 0 ? slowestOf(near) : null;
  };
  bars.canvas.addEventListener("pointermove", (event) => {
    const step = stepAt(event);
    if (step) tooltip.show(describe(steps, step), event);
    else tooltip.hide();
  });
  bars.canvas.addEventListener("pointerleave", () => tooltip.hide());
  bars.canvas.addEventListener("click", (event) => {
    const step = stepAt(event);
    if (step) session.goToStep(step);
  });
  theme.watch(bars.redraw);
  watchAll([session.view, theme], marker.redraw);
  return [labelOf(session, steps), element("div", "strip", bars.canvas, marker.canvas)];
}
