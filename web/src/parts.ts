// A recording that is too large to hold has an overview, and a page for each part that is zoomed into.

import { type Interval, holds } from "./data/model";
import type { Parts } from "./data/source";
import { button, element } from "./dom";
import { formatDuration } from "./format";
import type { Session } from "./session";

const SETTLE_MS = 400;

/** The rows of another part are numbered otherwise, so a selected slice does not come along. */
function open(from: Parts, part: Interval | null, view: Interval): void {
  const root = from.part ? "../../../" : "./";
  const page = part ? `part/${part.start}/${part.end}/` : "";
  const kept = location.hash.match(/(?<=[#&])(range|search|tab|figures|flame|by)=[^&]*/g) ?? [];
  location.replace(`${root}${page}#${[`view=${view.start},${view.end}`, ...kept].join("&")}`);
}

/** Goes to the page that suits what is in view, and returns a line that says which this is. */
export function followParts(session: Session, parts: Parts): HTMLElement {
  const { whole, part } = parts;
  const notice = element(
    "p",
    "selection",
    part
      ? `The timeline holds ${formatDuration(part.start)} to ${formatDuration(part.end)}, and follows you. The findings and tables cover the whole recording, and the gaps and the flame graph this part. `
      : "This is an overview: each block is as long as its stream was busy around then. Zoom in, and the kernels are loaded.",
  );
  if (part) notice.append(button("link", () => open(parts, null, whole), "Show all"));

  const follow = async (): Promise<void> => {
    const shown = session.view.value;
    const view = { start: Math.floor(shown.start), end: Math.ceil(shown.end) };
    const wanted = { start: Math.max(view.start, whole.start), end: Math.min(view.end, whole.end) };
    if (wanted.start >= wanted.end || (part && holds(part, wanted))) return;
    const next = await parts.fit(wanted);
    if (session.view.value === shown && (next ?? part)) open(parts, next, view);
  };
  let timer = 0;
  session.view.watch(() => {
    clearTimeout(timer);
    timer = setTimeout(() => void follow(), SETTLE_MS);
  });
  return notice;
}
