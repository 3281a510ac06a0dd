// What lies around the timelines: the header, the notices and the list of keys.

import type { ConnectionState } from "./data/connection";
import { button, element, titled } from "./dom";
import { type KeyTarget, bindKeys, helpDialog } from "./keys";
import { searchBox } from "./panels/search_box";
import type { Session } from "./session";
import type { Signal } from "./signal";
import { toggleTheme } from "./theme";

export const notices = element("div", "notices");

export function banner(className: string, text: string): HTMLElement {
  const made = element("p", className, text);
  made.role = "alert";
  return made;
}

const TROUBLES: Record<ConnectionState, string> = {
  fine: "",
  stalled:
    "warptrace view is not answering, so rows may be empty or out of date. It may be busy or stopped, or the tunnel to it may have stalled. The page keeps trying.",
  gone: "warptrace view is no longer running, or the connection to it is lost. The page keeps trying. If you start it again, open the address that it prints.",
};

export function tellOfConnection(state: Signal<ConnectionState>): void {
  const notice = banner("error", "");
  state.watch((now) => {
    notice.textContent = TROUBLES[now];
    if (now === "fine") notice.remove();
    else notices.prepend(notice);
  });
}

/** Returns the place for the recorded command. */
export function showFrame(
  title: string,
  sessions: Session[],
  target: Signal<KeyTarget>,
  work: HTMLElement[],
  aside: HTMLElement,
): HTMLElement {
  const search = searchBox(sessions, target);
  const help = helpDialog();
  const command = element("span", "command");
  const header = element(
    "header",
    "",
    element("span", "brand", "warptrace"),
    titled(element("h1", "", title), title),
    command,
    search.node,
    titled(button("icon", toggleTheme, "◐"), "Light or dark (T)"),
    titled(
      button("icon", () => help.showModal(), "?"),
      "Keys (?)",
    ),
  );
  document.title = `${title} – warptrace`;
  document.getElementById("loading")?.remove();
  document.body.append(
    header,
    notices,
    element("main", "", aside, element("div", "work", ...work)),
    help,
  );
  bindKeys(() => target.value, search.input, help);
  return command;
}
