import { isTerm } from "../data/matching";
import type { Matches } from "../data/source";
import { button, element, titled } from "../dom";
import { counted, formatCount } from "../format";
import type { KeyTarget } from "../keys";
import type { Session } from "../session";
import { Latest, type Signal, watchAll } from "../signal";

const TYPING_PAUSE_MS = 150;

function describe(session: Session, { count, position }: Matches): string {
  const { outline, page, figures, analysis } = session;
  if (outline.held === "overview" && count === 0) return "zoom in to search";
  if (position !== undefined) return `${formatCount(position)} of ${formatCount(count)}`;
  // The table's row that was clicked may count the steps alone.
  const isOfMore = isTerm(page.searchText.value) && figures === analysis.value?.inSteps;
  const where = outline.held === "part" ? " in this part" : isOfMore ? " in the whole run" : "";
  return counted(count, "match", "matches") + where;
}

function matchCounter(sessions: Session[]): HTMLElement {
  const { searchText } = sessions[0].page;
  const node = element("output", "matches");
  const counting = new Latest();
  let timer = 0;
  const count = ({ source, selection }: Session): Promise<Matches> => {
    const slice = selection.value?.slice;
    return source.count(searchText.value, slice && slice.value === undefined ? slice : null);
  };
  const show = (all: Matches[]): void => {
    const brief = ({ count, position }: Matches): string =>
      (position === undefined ? "" : `${formatCount(position)} of `) + formatCount(count);
    node.textContent =
      all.length === 1 ? describe(sessions[0], all[0]) : `${all.map(brief).join(" → ")} matches`;
  };
  searchText.watch(() => (node.textContent = ""));
  watchAll(
    [searchText, ...sessions.flatMap(({ selection, analysis }) => [selection, analysis])],
    () => {
      const ask = (): void => void counting.take(Promise.all(sessions.map(count)), show);
      counting.forget();
      clearTimeout(timer);
      if (searchText.value) timer = setTimeout(ask, TYPING_PAUSE_MS);
    },
  );
  return node;
}

export function searchBox(
  sessions: Session[],
  target: Signal<KeyTarget>,
): {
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
    matchCounter(sessions),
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
