import { type Details, type Slice, lengthOf } from "../data/model";
import {
  type Child,
  type Fact,
  button,
  copyButton,
  element,
  factList,
  swatch,
  titled,
} from "../dom";
import { formatBytes, formatDuration, formatValue, typeset } from "../format";
import { IDLE_CAUSES, colourOf } from "../palette";
import type { Session } from "../session";
import { stackList } from "./stack_list";

const MOST_OWNERS = 12;

function whereIs({ rows }: Session, lane: number): string {
  const { group, track } = rows[lane];
  return `${track.name} of ${group.title}${group.subtitle && ` (${group.subtitle})`}`;
}

async function ownersDuring(session: Session, device: number, slice: Slice): Promise<Fact[]> {
  // What follows a peak within one tick of the clock is drawn a moment later.
  const window = { start: slice.start + 1, end: slice.start + 2 };
  const stacks = await session.source.stacks();
  const total = ({ owners }: { owners: { bytes: number }[] }): number =>
    owners.reduce((sum, { bytes }) => sum + bytes, 0);
  const candidates = await Promise.all([
    session.source.livePeak(device, window),
    session.source.livePeak(device, { start: slice.start, end: slice.start + 1 }),
  ]);
  const peak = candidates.find((own) => Math.fround(total(own)) === Math.fround(slice.value ?? 0));
  const byLine = new Map<string, number>();
  for (const { stack, bytes } of peak?.owners ?? []) {
    const line = stacks.lineOf(stack)?.label ?? "without a line";
    byLine.set(line, (byLine.get(line) ?? 0) + bytes);
  }
  const largest = [...byLine].sort((a, b) => b[1] - a[1]).slice(0, MOST_OWNERS);
  return largest.map(([line, bytes]) => [formatBytes(bytes), element("code", "", line)]);
}

async function valueDetails(session: Session, { slice, facts }: Details): Promise<Child[]> {
  const { group, track } = session.rows[slice.lane];
  const value = slice.value ?? -1;
  const name = track.kind === "memory" ? "live memory" : track.name;
  const [onAxis, onWall] = [
    session.clock.moment(slice.start, 1),
    session.clock.reading(slice.start, 1),
  ];
  const own: Fact[] = [
    ["at", onAxis === onWall || track.kind !== "plot" ? onAxis : `${onAxis}, which is ${onWall}`],
    ["for", formatDuration(lengthOf(slice))],
    ["row", whereIs(session, slice.lane)],
    ...facts,
  ];
  const owners =
    track.ownerLanes > 0 && group.device !== null
      ? await ownersDuring(session, group.device, slice)
      : [];
  return [
    element("h3", "", `${name}: ${value < 0 ? "unknown" : formatValue(value, track.unit)}`),
    element(
      "div",
      "columns",
      factList(own),
      owners.length > 0 && element("div", "owners", factList(owners)),
    ),
  ];
}

async function eventDetails(session: Session, details: Details): Promise<Child[]> {
  const { slice, facts, links, stack } = details;
  const isIdle = slice.category === "idle";
  const own: Fact[] = [
    ["duration", formatDuration(lengthOf(slice))],
    ["start", session.clock.moment(slice.start, 1)],
    ["row", whereIs(session, slice.lane)],
  ];
  const more = facts.map(([name, value]): Fact => {
    const cause = isIdle ? IDLE_CAUSES[name] : undefined;
    if (cause)
      return [
        element("span", "", swatch(cause.colour), name),
        `${typeset(value)}: ${cause.meaning}`,
      ];
    return [name, name === "line" ? element("code", "", value) : typeset(value)];
  });
  const related = links.map((link): Fact => [
    typeset(link.role),
    titled(
      button("link", () => void session.goTo(link), link.text),
      `${link.text}, in ${whereIs(session, link.lane)}`,
    ),
  ]);
  return [
    element(
      "h3",
      "",
      swatch(colourOf(slice)),
      isIdle ? "The GPU was idle" : slice.text,
      !isIdle && copyButton(slice.fullName ?? slice.text),
    ),
    element(
      "div",
      "columns",
      factList([...own, ...related]),
      more.length > 0 && factList(more),
      stack !== undefined && stackList(await session.source.stacks(), stack),
    ),
    slice.fullName !== undefined && element("code", "full-name", slice.fullName),
  ];
}

export async function sliceDetails(session: Session, details: Details): Promise<Child[]> {
  const describe = details.slice.category === "plot" ? valueDetails : eventDetails;
  return [element("div", "details", ...(await describe(session, details)))];
}
