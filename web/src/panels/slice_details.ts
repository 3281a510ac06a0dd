import { type Details, lanesOf, lengthOf } from "../data/model";
import { type Child, button, element, factList, swatch, titled } from "../dom";
import { formatDuration, formatMoment, typeset } from "../format";
import { IDLE_CAUSES, colourOf } from "../palette";
import type { Session } from "../session";

function rowOf({ outline }: Session, lane: number): string {
  for (const group of outline.groups) {
    const track = group.tracks.find((own) => lanesOf(own).includes(lane));
    if (track) return `${group.title}, ${track.name}`;
  }
  return "";
}

export function sliceDetails(session: Session, { slice, facts, links }: Details): Child[] {
  const isIdle = slice.category === "idle";
  const own: [Child, Child][] = [
    ["duration", formatDuration(lengthOf(slice))],
    ["start", formatMoment(slice.start, 1)],
    ["row", rowOf(session, slice.lane)],
  ];
  const more = facts.map(([name, value]): [Child, Child] => {
    const cause = isIdle ? IDLE_CAUSES[name] : undefined;
    return cause
      ? [element("span", "", swatch(cause.colour), name), `${typeset(value)}: ${cause.meaning}`]
      : [name, typeset(value)];
  });
  const related = links.map((link): [Child, Child] => [
    link.role,
    titled(
      button("link", () => void session.goTo(link), link.text),
      `${link.text} (${rowOf(session, link.lane)})`,
    ),
  ]);
  return [
    element(
      "div",
      "details",
      element("h3", "", swatch(colourOf(slice)), isIdle ? "The GPU was idle" : slice.text),
      element(
        "div",
        "columns",
        ...[own, more, related].map((list) => list.length > 0 && factList(list)),
      ),
      slice.fullName !== undefined && element("code", "", slice.fullName),
    ),
  ];
}
