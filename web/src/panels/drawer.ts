// The tabs below the timeline.

import type { Analysis } from "../data/report";
import { type Child, button, element, fill, onDrag } from "../dom";
import type { Session } from "../session";
import { Latest, Signal, watchAll } from "../signal";
import { rangeFigures } from "./range_figures";
import { callTable, copyTable, kernelTable, rangeTable } from "./report_tables";
import { sliceDetails } from "./slice_details";

const DRAG_PAUSE_MS = 60;

const TABLES: Record<string, (session: Session, analysis: Analysis) => Child[]> = {
  Kernels: kernelTable,
  Copies: copyTable,
  Ranges: rangeTable,
  Calls: callTable,
};

function selectionPane(session: Session): HTMLElement {
  const pane = element("div", "pane");
  const summing = new Latest();
  let timer = 0;
  watchAll([session.selection, session.range, session.analysis], () => {
    const [range, details] = [session.range.value, session.selection.value];
    summing.forget();
    clearTimeout(timer);
    if (range) {
      const sum = (): Promise<void> =>
        summing.take(session.source.totals(range), (totals) => {
          fill(pane, ...rangeFigures(session.outline.groups, range, totals));
        });
      timer = setTimeout(() => void sum(), DRAG_PAUSE_MS);
    } else if (details) {
      fill(pane, ...sliceDetails(session, details));
    } else {
      fill(
        pane,
        element("p", "remark", "Click a slice, or hold Shift and drag to measure a range."),
      );
    }
  });
  return pane;
}

export function drawer(session: Session): HTMLElement {
  const current = new Signal("Kernels");
  const panes = new Map([["Selection", selectionPane(session)]]);
  for (const [name, make] of Object.entries(TABLES)) {
    const pane = element("div", "pane");
    panes.set(name, pane);
    watchAll([session.analysis, current], () => {
      const analysis = session.analysis.value;
      if (analysis && current.value === name && !pane.hasChildNodes())
        fill(pane, ...make(session, analysis));
    });
  }
  watchAll([session.selection, session.range], () => {
    if (session.selection.value ?? session.range.value) current.value = "Selection";
  });

  const tabs = [...panes].map(([name, pane]) => {
    const tab = button("", () => (current.value = name), name);
    tab.role = "tab";
    current.watch((shown) => {
      tab.ariaSelected = String(shown === name);
      pane.hidden = shown !== name;
    });
    return tab;
  });
  const grip = element("div", "grip");
  const tabList = element("nav", "", ...tabs);
  tabList.role = "tablist";
  const node = element("section", "drawer", grip, tabList, ...panes.values());
  onDrag(grip, (start) => {
    const height = node.offsetHeight;
    return (event) => (node.style.height = `${height + start.clientY - event.clientY}px`);
  });
  return node;
}
