import type { Slice, Track } from "../data/model";
import { type Child, button, element, swatch, titled } from "../dom";
import { formatCount, formatRoughValue, formatValue } from "../format";
import type { Session } from "../session";
import type { Band, GroupRow, Layout, TrackRow } from "./layout";
import { bandsOf } from "./memory_bands";

const TALL = 50; // pixels; such a row has room for when its peak was

type Toggle = (key: string) => void;

function sized<Made extends HTMLElement>(made: Made, { height }: Band): Made {
  made.style.height = `${height}px`;
  return made;
}

function toggleButton(
  className: string,
  key: string,
  toggle: Toggle,
  ...children: Child[]
): HTMLElement {
  const made = button(className, () => toggle(key), ...children);
  made.dataset.key = key;
  return made;
}

function peakButton(session: Session, { track, height }: TrackRow, peak: Slice): HTMLElement {
  const value = formatValue(peak.value ?? 0, track.unit);
  const { clock, rows } = session;
  const precision = Math.max(peak.start / 1e3, 1);
  const when = rows[peak.lane].group.isLog
    ? clock.reading(peak.start, 1e9)
    : clock.moment(peak.start, precision);
  const goThere = (): void => {
    session.jump();
    session.bringIntoView({ ...peak, end: peak.start });
    void session.inspect(peak);
  };
  const made =
    height >= TALL
      ? button("peak tall", goThere, `peak ${value}`, element("span", "", ` at ${when}`))
      : button("peak", goThere, `≤ ${formatRoughValue(peak.value ?? 0, track.unit)}`);
  return titled(made, `The peak is ${value}, at ${when}. Go there.`);
}

function legendOf(session: Session, track: Track): HTMLElement {
  const entries = bandsOf(track, session.analysis.value).map(({ name, colour }) =>
    titled(element("span", "", swatch(colour), name.split("  ")[0]), name),
  );
  return element("span", "bands", ...entries);
}

function trackName(session: Session, row: TrackRow, toggle: Toggle): HTMLElement {
  const { track, hiddenLanes } = row;
  const made = element(
    "div",
    `track-name ${track.kind}`,
    titled(element("span", "name", track.name), track.explanation ?? track.name),
    track.peak !== undefined && peakButton(session, row, track.peak),
    track.leftOut > 0 &&
      titled(
        element("span", "note alert", `${formatCount(track.leftOut)} not drawn`),
        "They overlap too deeply",
      ),
    row.canFold &&
      toggleButton("fold", row.key, toggle, hiddenLanes > 0 ? `+${hiddenLanes}` : "less"),
    track.kind === "memory" && track.laneCount > 1 && legendOf(session, track),
  );
  return sized(made, row);
}

function groupName(row: GroupRow, toggle: Toggle): HTMLElement {
  const { title, subtitle } = row.group;
  const names = [element("b", "", title), element("span", "", subtitle)];
  const made = toggleButton("group-name", row.key, toggle, ...names);
  made.ariaExpanded = String(row.isOpen);
  return sized(made, row);
}

/** The column to the left of the timeline. */
export function rowNames(session: Session, layout: Layout, toggle: Toggle): HTMLElement[] {
  return layout.groups.flatMap((row) => [
    groupName(row, toggle),
    ...row.tracks.map((own) => trackName(session, own, toggle)),
  ]);
}
