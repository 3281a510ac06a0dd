import { button, element, titled } from "../dom";
import { formatCount } from "../format";
import type { Session } from "../session";
import { Latest } from "../signal";

const TYPING_PAUSE_MS = 150;

export function searchBox(session: Session): { node: HTMLElement; input: HTMLInputElement } {
  const input = element("input");
  Object.assign(input, {
    type: "search",
    placeholder: "Search names",
    ariaLabel: "Search",
    spellcheck: false,
  });
  input.addEventListener("input", () => (session.searchText.value = input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") void session.goToMatch(event.shiftKey);
    if (event.key !== "Escape") return;
    event.preventDefault(); // the search stays, for N
    input.blur();
  });

  const matches = element("output", "matches");
  const counting = new Latest();
  let timer = 0;
  session.searchText.watch((text) => {
    input.value = text;
    matches.textContent = "";
    counting.forget();
    clearTimeout(timer);
    const show = (count: number): void => {
      matches.textContent = `${formatCount(count)} ${count === 1 ? "match" : "matches"}`;
    };
    if (text)
      timer = setTimeout(
        () => void counting.take(session.source.count(text), show),
        TYPING_PAUSE_MS,
      );
  });

  const node = element(
    "div",
    "search",
    matches,
    input,
    titled(
      button("icon", () => void session.goToMatch(true), "‹"),
      "Previous match (Shift+Enter)",
    ),
    titled(
      button("icon", () => void session.goToMatch(false), "›"),
      "Next match (Enter)",
    ),
  );
  return { node, input };
}
