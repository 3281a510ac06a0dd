// Keeps the position in the URL, so that it survives a reload and can be sent to someone.

import type { Session } from "./session";
import { watchAll } from "./signal";

const SETTLE_MS = 150; // browsers limit how often the address may change

function write(session: Session): void {
  const { view, range, selection, searchText } = session;
  const parts = [`view=${Math.round(view.value.start)},${Math.round(view.value.end)}`];
  if (range.value) parts.push(`range=${range.value.start},${range.value.end}`);
  if (selection.value)
    parts.push(`slice=${selection.value.slice.lane},${selection.value.slice.index}`);
  if (searchText.value) parts.push(`search=${encodeURIComponent(searchText.value)}`);
  history.replaceState(null, "", `#${parts.join("&")}`);
}

export function followAddress(session: Session): void {
  let awaited: { lane: number; index: number } | null = null;
  const read = (url: string): void => {
    const parameters = new URLSearchParams(new URL(url).hash.slice(1));
    const pair = (key: string): [number, number] | null => {
      const found = /^(-?\d{1,18}),(-?\d{1,18})$/.exec(parameters.get(key) ?? "");
      return found && [Number(found[1]), Number(found[2])];
    };
    const [view, range, slice] = ["view", "range", "slice"].map(pair);
    if (view && view[0] < view[1]) session.show({ start: view[0], end: view[1] });
    session.searchText.value = parameters.get("search") ?? "";
    awaited = slice && { lane: slice[0], index: slice[1] };
    if (range) session.measure(...range);
    else void session.select(awaited);
  };
  read(location.href);
  // By now, write() may have replaced the address that the event is about.
  addEventListener("hashchange", (event) => read(event.newURL));

  // The analysis adds what a slice waited for, and the idle gaps.
  session.analysis.watch((analysis) => {
    const place = session.selection.value?.slice ?? awaited;
    if (analysis && place && !session.range.value) void session.select(place);
  });

  let timer = 0;
  watchAll([session.view, session.range, session.selection, session.searchText], () => {
    clearTimeout(timer);
    timer = setTimeout(() => write(session), SETTLE_MS);
  });
}
