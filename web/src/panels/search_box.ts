import type { Matches } from "../data/source";
import { button, element, titled } from "../dom";
import { counted, formatCount } from "../format";
import type { KeyTarget } from "../keys";
import type { Session } from "../session";
import { Latest, type Signal, watchAll } from "../signal";

const TYPING_PAUSE_MS = 150;

function matchCounter(target: Signal<KeyTarget>): HTMLElement {
  const { searchText } = target.value.session.page;
  const node = element("output", "matches");
  const counting = new Latest();
  const watched = new Set<Session>();
  let timer = 0;
  const show = ({ count, position }: Matches): void => {
    node.textContent =
      position === undefined
        ? counted(count, "match", "matches")
        : `${formatCount(position)} of ${formatCount(count)}`;
  };
  const recount = (): void => {
    const { source, selection } = target.value.session;
    const slice = selection.value?.slice;
    const current = slice && slice.value === undefined ? slice : null;
    const ask = (): void => void counting.take(source.count(searchText.value, current), show);
    counting.forget();
    clearTimeout(timer);
    if (searchText.value) timer = setTimeout(ask, TYPING_PAUSE_MS);
  };
  watchAll([searchText, target], () => {
    const { session } = target.value;
    if (!watched.has(session)) watchAll([session.selection, session.analysis], recount);
    watched.add(session);
    node.textContent = "";
    recount();
  });
  return node;
}

export function searchBox(target: Signal<KeyTarget>): {
  node: HTMLElement;
  input: HTMLInputElement;
} {
  const { searchText } = target.value.session.page;
  const goToMatch = (backwards: boolean): void => void target.value.session.goToMatch(backwards);
  const input = element("input");
  Object.assign(input, {
    type: "search",
    placeholder: "Search names",
    ariaLabel: "Search",
    spellcheck: false,
  });
  searchText.watch((text) => (input.value = text));
  input.addEventListener("input", () => (searchText.value = input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !(event.repeat && target.value.session.isBusy))
      goToMatch(event.shiftKey);
    if (event.key !== "Escape") return;
    event.preventDefault(); // the search stays, for N
    input.blur();
  });
  const node = element(
    "div",
    "search",
    matchCounter(target),
    input,
    titled(
      button("icon", () => goToMatch(true), "‹"),
      "Previous match (Shift+Enter)",
    ),
    titled(
      button("icon", () => goToMatch(false), "›"),
      "Next match (Enter)",
    ),
  );
  return { node, input };
}
