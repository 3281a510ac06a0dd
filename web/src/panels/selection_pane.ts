import { element, remark } from "../dom";
import { SELECTION_TAB, type Session } from "../session";
import { watchAll } from "../signal";
import { AwaitedContent } from "./awaited_content";
import { rangeFigures } from "./range_figures";
import { sliceDetails } from "./slice_details";

/** A slice's details, a range's figures, or both. */
export function selectionPane(session: Session): HTMLElement {
  const { selection, isSelecting, range, analysis, page } = session;
  const [ofSlice, ofRange] = [element("div", "of-slice"), element("div", "of-range")];
  const [slice, figures] = [new AwaitedContent(ofSlice), new AwaitedContent(ofRange)];
  const hint = remark(
    "Click a slice, or hold Shift and drag to measure a range. ? lists the keys.",
  );
  watchAll([selection, isSelecting, range], () => {
    hint.hidden = isSelecting.value || selection.value !== null || range.value !== null;
  });
  watchAll([selection, isSelecting], () => {
    const details = selection.value;
    if (isSelecting.value) slice.wait();
    else if (details) slice.load(() => sliceDetails(session, details), 0);
    else slice.show();
  });
  watchAll([range, analysis, page.tab], () => {
    const measured = range.value;
    const isShown = page.tab.value === SELECTION_TAB || ofRange.isConnected || !ofRange.parentNode;
    if (measured && isShown) figures.load(() => rangeFigures(session, measured));
    else figures.show();
  });
  return element("div", "selection-pane", hint, ofSlice, ofRange);
}
