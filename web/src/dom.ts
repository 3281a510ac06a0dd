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

export function factList(facts: [Child, Child][]): HTMLElement {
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
