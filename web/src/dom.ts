import type { Signal } from "./signal";

export type Child = Node | string | null | false;

/** Makes an element. Strings among its children always become text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

export function button(
  className: string,
  onClick: () => void,
  ...children: Child[]
): HTMLButtonElement {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

export function titled<Made extends HTMLElement>(made: Made, title: string): Made {
  made.title = title;
  return made;
}

export function swatch(colour: string): HTMLElement {
  const made = element("i", "swatch");
  made.style.background = colour;
  return made;
}

export function remark(...children: Child[]): HTMLElement {
  return element("p", "remark", ...children);
}

export function copyButton(text: string): HTMLButtonElement {
  const say = (word: string): void => {
    made.textContent = word;
    setTimeout(() => (made.textContent = "copy"), 1500);
  };
  const made = element("button", "copy", "copy");
  made.addEventListener("click", (event) => {
    event.stopPropagation();
    navigator.clipboard.writeText(text).then(
      () => say("copied"),
      () => say("not allowed"),
    );
  });
  return titled(made, "Copy it in full");
}

/** Buttons of which one is pressed. */
export function choice<Value>(
  chosen: Signal<Value>,
  options: [NoInfer<Value>, string][],
): HTMLElement {
  const buttons = options.map(([value, name]) => button("", () => (chosen.value = value), name));
  chosen.watch((now) => {
    buttons.forEach((own, n) => (own.ariaPressed = String(options[n][0] === now)));
  });
  return element("span", "choice", ...buttons);
}

/** Of the container's items, one takes the Tab key, and `keys` lead to the one before and after. */
export function rove(
  container: HTMLElement,
  items: () => HTMLElement[],
  [back, forth]: [string, string],
): void {
  items().forEach((item, n) => (item.tabIndex = n === 0 ? 0 : -1));
  container.addEventListener("focusin", ({ target }) => {
    const all = items();
    if (all.includes(target as HTMLElement))
      for (const item of all) item.tabIndex = item === target ? 0 : -1;
  });
  container.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.indexOf(event.target as HTMLElement);
    const moves: Partial<Record<string, number>> = {
      [back]: at - 1,
      [forth]: at + 1,
      Home: 0,
      End: all.length - 1,
    };
    const next = moves[event.key];
    if (at < 0 || next === undefined || event.altKey || event.shiftKey) return;
    all[Math.min(Math.max(next, 0), all.length - 1)].focus();
    event.preventDefault();
    event.stopPropagation();
  });
}

export type Fact = [name: Child, value: Child];

export function factList(facts: Fact[]): HTMLElement {
  const rows = facts.flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", value),
  ]);
  return element("dl", "facts", ...rows);
}

/** Follows drags that begin on `target`. `begin` returns what to do on each move. */
export function onDrag(
  target: HTMLElement,
  begin: (start: PointerEvent) => (event: PointerEvent) => void,
  onClick: (event: PointerEvent) => void = () => undefined,
): void {
  const SLOP = 3;
  target.addEventListener("pointerdown", (start) => {
    if (start.button !== 0) return;
    const move = begin(start);
    const over = new AbortController();
    let hasMoved = false;
    target.setPointerCapture(start.pointerId);
    const listen = (
      type: "pointermove" | "pointerup" | "lostpointercapture",
      handle: (event: PointerEvent) => void,
    ): void => target.addEventListener(type, handle, { signal: over.signal });
    listen("pointermove", (event) => {
      hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLOP;
      if (hasMoved) move(event);
    });
    listen("pointerup", (event) => {
      if (!hasMoved) onClick(event);
    });
    listen("lostpointercapture", () => over.abort());
  });
}
