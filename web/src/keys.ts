import { element, factList } from "./dom";
import type { Session } from "./session";
import { toggleTheme } from "./theme";
import type { Timeline } from "./timeline/timeline";

const HELP: [string, string][] = [
  ["wheel, W, S", "zoom in and out"],
  ["drag, A, D", "move"],
  ["Shift + wheel, ↑, ↓", "scroll the rows"],
  ["click", "details, and what it waited for"],
  ["←, →", "the previous or next slice in the row"],
  ["Shift + drag", "measure a range; also a drag on the time axis"],
  ["F, double click", "zoom to the selection"],
  ["0", "zoom to all GPU work"],
  ["/", "search"],
  ["Enter, N", "next match; with Shift, the previous"],
  ["Esc", "leave the search box; then clear the search and the selection"],
  ["T", "light or dark"],
  ["?", "this list"],
];

export function helpDialog(): HTMLDialogElement {
  const rows = HELP.map(([keys, action]): [Node, string] => [element("kbd", "", keys), action]);
  const dialog = element("dialog", "help", element("h2", "", "Keys"), factList(rows));
  dialog.addEventListener("click", () => dialog.close());
  return dialog;
}

/** W, A, S and D act for as long as they are held. They go by place, whatever the layout. */
function glider(session: Session, timeline: Timeline): (event: KeyboardEvent) => boolean {
  const actions: Partial<Record<string, (seconds: number) => void>> = {
    KeyW: (seconds) => session.zoom(Math.exp(-4 * seconds), timeline.anchor),
    KeyS: (seconds) => session.zoom(Math.exp(4 * seconds), timeline.anchor),
    KeyA: (seconds) => session.pan(-seconds),
    KeyD: (seconds) => session.pan(seconds),
  };
  const held = new Set<string>();
  let last: number | null = null;
  const glide = (): void => {
    const now = performance.now();
    for (const code of held) actions[code]?.(Math.min((now - (last ?? now)) / 1000, 0.1));
    last = held.size > 0 ? now : null;
    if (last !== null) requestAnimationFrame(glide);
  };
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  return ({ code }) => {
    const action = actions[code];
    if (action && !held.has(code)) {
      action(0.03); // a tap may be over before the next frame
      held.add(code);
      if (last === null) glide();
    }
    return action !== undefined;
  };
}

export function bindKeys(
  session: Session,
  timeline: Timeline,
  search: HTMLInputElement,
  help: HTMLDialogElement,
): void {
  const glide = glider(session, timeline);
  const actions: Partial<Record<string, () => unknown>> = {
    f: () => session.frameSelection(),
    "0": () => session.showGpuWork(),
    "/": () => search.select(),
    n: () => session.goToMatch(false),
    N: () => session.goToMatch(true),
    t: toggleTheme,
    "?": () => help.showModal(),
    Escape: () => {
      session.searchText.value = "";
      return session.select(null);
    },
    ArrowLeft: () => session.step(-1),
    ArrowRight: () => session.step(1),
    ArrowUp: () => timeline.scrollBy(-60),
    ArrowDown: () => timeline.scrollBy(60),
  };
  addEventListener("keydown", (event) => {
    if (event.target === search || help.open || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const action = actions[event.key];
    if (action) action();
    if (action || glide(event)) event.preventDefault();
  });
}
