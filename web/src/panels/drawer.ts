// The tabs below the timeline.

import { button, element, fill, onDrag } from "../dom";
import type { Session } from "../session";
import { Latest, Signal, watchAll } from "../signal";
import { rangeFigures } from "./range_figures";
import { reportTable } from "./report_tables";
import { sliceDetails } from "./slice_details";

const DRAG_PAUSE_MS = 60;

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
  const grip = element("div", "grip");
  const tabList = element("nav", "");
  tabList.role = "tablist";
  const node = element("section", "drawer", grip, tabList);
  const addTab = (name: string, pane: HTMLElement): void => {
    const tab = button("", () => (current.value = name), name);
    tab.role = "tab";
    current.watch((shown) => {
      tab.ariaSelected = String(shown === name);
      pane.hidden = shown !== name;
    });
    tabList.append(tab);
    node.append(pane);
  };

  addTab("Selection", selectionPane(session));
  watchAll([session.selection, session.range], () => {
    if (session.selection.value ?? session.range.value) current.value = "Selection";
  });
  // The analysis arrives once.
  session.analysis.watch((analysis) => {
    if (!analysis) return;
    for (const table of analysis.tables) {
      const [name, pane] = [table.columns[0].heading, element("div", "pane")];
      addTab(name, pane);
      current.watch((shown) => {
        if (shown === name && !pane.hasChildNodes())
          fill(pane, ...reportTable(session, analysis, table));
      });
    }
  });
  onDrag(grip, (start) => {
    const height = node.offsetHeight;
    return (event) => (node.style.height = `${height + start.clientY - event.clientY}px`);
  });
  return node;
}
