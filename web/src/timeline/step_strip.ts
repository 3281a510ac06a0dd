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
  const barWidth = (): number => Math.min(surface.width / kept.length, WIDEST_BAR);
  const surface: Surface = new Surface("steps", (context) => {
    const [inks, width, height, view] = [
      currentInks(),
      barWidth(),
      surface.height,
      session.view.value,
    ];
    const levelOf = (length: number): number =>
      Math.max(Math.round((height - 4) * Math.min(length / full, 1)), 1);
    const fill = (n: number, top: number, bottom: number, least: number): void => {
      const [left, right] = [Math.round(n * width), Math.round((n + 1) * width)];
      context.fillRect(
        left,
        top,
        Math.max(right - left - (width >= 4 ? 1 : 0), least),
        bottom - top,
      );
    };
    for (const isSlow of [false, true]) {
      context.fillStyle = isSlow ? inks.slow : inks.plot;
      kept.forEach((step, n) => {
        if (lengthOf(step) > SLOW * median === isSlow)
          fill(n, height - 4 - levelOf(lengthOf(step)), height - 4, isSlow ? 2 : 1);
      });
    }
    context.fillStyle = inks.accent;
    kept.forEach((step, n) => {
      const shown = Math.min(step.end, view.end) - Math.max(step.start, view.start);
      if (2 * shown > Math.min(lengthOf(step), lengthOf(view))) fill(n, height - 3, height, 3);
    });
  });
  // Where bars are thin, the pointer means the slowest near it.
  const stepAt = (event: MouseEvent): Step | null => {
    const [{ x }, width] = [surface.pointOf(event), barWidth()];
    const reach = width < 2 * REACH ? REACH : 0;
    const near = kept.slice(Math.max((x - reach) / width, 0), (x + reach) / width + 1);
    return near.length > 0 ? slowestOf(near) : null;
  };
  surface.canvas.addEventListener("pointermove", (event) => {
    const step = stepAt(event);
    if (step) tooltip.show(describe(steps, step), event);
    else tooltip.hide();
  });
  surface.canvas.addEventListener("pointerleave", () => tooltip.hide());
  surface.canvas.addEventListener("click", (event) => {
    const step = stepAt(event);
    if (step) session.goToStep(step);
  });
  watchAll([session.view, theme], surface.redraw);
  return [labelOf(session, steps), surface.canvas];
}
