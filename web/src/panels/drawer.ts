// The tabs below the timeline.

import { type Child, button, copyButton, element, fill, onDrag, rove } from "../dom";
import type { Signal } from "../signal";

export interface Tab {
  key: string;
  title: string;
  /** It is called once, when the tab is first shown. */
  make: () => Child[];
}

export function textTab(text: string): Tab {
  return {
    key: "text",
    title: "Text",
    make: () => [element("div", "details", copyButton(text), element("pre", "", text))],
  };
}

export class Drawer {
  readonly node: HTMLElement;
  private readonly tabList = element("nav", "tabs");
  private readonly body = element("div", "panes");
  private readonly panes = new WeakMap<Tab, HTMLElement>();
  private tabs: Tab[] = [];
  private usual = "";

  /** `current` may be a key that is not there, or not yet. */
  constructor(
    private readonly current: Signal<string>,
    isTall: boolean,
  ) {
    const grip = element("div", "grip");
    this.node = element("section", isTall ? "drawer" : "drawer low", grip, this.tabList, this.body);
    this.tabList.role = "tablist";
    rove(this.tabList, () => this.buttons, ["ArrowLeft", "ArrowRight"]);
    this.tabList.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown") return;
      this.body.querySelector<HTMLElement>("tr[tabindex='0'], .flame button, .link")?.focus();
      event.preventDefault();
      event.stopPropagation();
    });
    onDrag(grip, (start) => {
      const height = this.node.offsetHeight;
      return (event) => (this.node.style.height = `${height + start.clientY - event.clientY}px`);
    });
    current.watch(() => this.showCurrent());
  }

  show(tabs: Tab[], usual: string): void {
    [this.tabs, this.usual] = [tabs, usual];
    const buttons = tabs.map(({ key, title }) => {
      const made = button("", () => (this.current.value = key), title);
      made.role = "tab";
      made.addEventListener("focus", () => (this.current.value = key));
      return made;
    });
    fill(this.tabList, ...buttons);
    this.showCurrent();
  }

  private get buttons(): HTMLElement[] {
    return [...this.tabList.children] as HTMLElement[];
  }

  private showCurrent(): void {
    const withKey = (key: string): Tab | undefined => this.tabs.find((tab) => tab.key === key);
    const tab = withKey(this.current.value) ?? withKey(this.usual) ?? this.tabs.at(0);
    if (!tab) return;
    this.buttons.forEach((own, n) => {
      own.ariaSelected = String(this.tabs[n] === tab);
      own.tabIndex = this.tabs[n] === tab ? 0 : -1;
    });
    const pane = this.panes.get(tab) ?? element("div", "pane", ...tab.make());
    pane.role = "tabpanel";
    this.panes.set(tab, pane);
    if (pane.parentNode !== this.body) fill(this.body, pane);
  }
}
