import { element, factList } from "./dom";
import type { Session } from "./session";
import { toggleTheme } from "./theme";
import type { Timeline } from "./timeline/timeline";

const HELP: [string, string][] = [
  ["wheel, W, S", "zoom in and out"],
  ["drag, A, D", "move"],
  ["Shift + wheel, ↑, ↓", "scroll the rows"],
  ["click", "details, the stack, and what it waited for"],
  ["←, →", "the previous or next slice in the row"],
  ["[, ]", "the previous or next step; also the comma and the full stop"],
  ["Shift + drag", "measure a range; also a drag on the time axis"],
  ["M", "measure the selected slice, or else what is in view"],
  ["Shift + ←, →", "widen the range by a slice, or move its end"],
  ["F, double click", "zoom to the selection"],
  ["0", "zoom to all GPU work"],
  ["/", 'search; "in quotes" for a whole name, or operator:NAME, line:FILE:N'],
  ["Enter, N", "next match; with Shift, the previous"],
  ["B", "go to the tabs below; there the arrows move, Enter picks and C copies a name"],
  ["Alt + ←", "back to before a jump"],
  ["Esc", "leave the search box or a table; then clear the search and the selection"],
  ["T", "light or dark"],
  ["?", "this list"],
];

/** What the keys act on. Of two runs, it is the one that was last pointed at. */
export interface KeyTarget {
  session: Session;
  timeline: Timeline;
  /** Two runs do these together. */
  showAllWork: () => void;
  goToNextStep: (by: 1 | -1) => void;
}

export function helpDialog(): HTMLDialogElement {
  const rows = HELP.map(([keys, action]): [Node, string] => [element("kbd", "", keys), action]);
  const dialog = element("dialog", "help", element("h2", "", "Keys"), factList(rows));
  dialog.addEventListener("click", () => dialog.close());
  return dialog;
}

/** W, A, S and D act for as long as they are held. They go by place, whatever the layout. */
function glider(target: () => KeyTarget): (event: KeyboardEvent) => boolean {
  const zoom = (rate: number): void =>
    target().session.zoom(Math.exp(rate), target().timeline.anchor);
  const actions: Partial<Record<string, (seconds: number) => void>> = {
    KeyW: (seconds) => zoom(-4 * seconds),
    KeyS: (seconds) => zoom(4 * seconds),
    KeyA: (seconds) => target().session.pan(-seconds),
    KeyD: (seconds) => target().session.pan(seconds),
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
  target: () => KeyTarget,
  search: HTMLInputElement,
  help: HTMLDialogElement,
): void {
  const glide = glider(target);
  const actionsFor = (
    { session, timeline, showAllWork, goToNextStep }: KeyTarget,
    { shiftKey }: KeyboardEvent,
  ): Partial<Record<string, () => unknown>> => ({
    f: () => session.frameSelection(),
    "0": () => {
      session.jump();
      showAllWork();
    },
    "/": () => search.select(),
    n: () => session.goToMatch(false),
    N: () => session.goToMatch(true),
    m: () => session.measureByKey(),
    "[": () => goToNextStep(-1),
    "]": () => goToNextStep(1),
    ",": () => goToNextStep(-1),
    ".": () => goToNextStep(1),
    b: () => document.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus(),
    t: toggleTheme,
    "?": () => help.showModal(),
    Escape: () => {
      const focused = document.querySelector<HTMLElement>(".drawer :focus");
      focused?.blur();
      if (focused) return;
      session.page.searchText.value = "";
      session.range.value = null;
      void session.select(null);
    },
    ArrowLeft: () => session.step(-1, shiftKey),
    ArrowRight: () => session.step(1, shiftKey),
    ArrowUp: () => timeline.scrollBy(-60),
    ArrowDown: () => timeline.scrollBy(60),
  });
  addEventListener("keydown", (event) => {
    const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
    if (isTyping || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actionsFor(target(), event)[event.key];
    // A key that is held down must not pile up moves behind a slow link.
    if (action && !(event.repeat && target().session.isBusy)) action();
    if (action || glide(event)) event.preventDefault();
  });
}
