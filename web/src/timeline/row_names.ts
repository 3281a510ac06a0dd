import { isPlot } from "../data/model";
import { button, element, titled } from "../dom";
import { formatCount, formatValue } from "../format";
import type { Band, GroupRow, Layout, TrackRow } from "./layout";

function sized<Made extends HTMLElement>(made: Made, { height }: Band): Made {
  made.style.height = `${height}px`;
  return made;
}

function trackName(row: TrackRow, onToggle: () => void): HTMLElement {
  const { track, hiddenLanes } = row;
  const name = element("span", "name", track.name);
  const made = element(
    "div",
    `track-name ${track.kind}`,
    titled(name, track.explanation ?? track.name),
    isPlot(track) && element("span", "note", `≤ ${formatValue(track.peak, track.unit)}`),
    track.leftOut > 0 &&
      titled(
        element("span", "note alert", `${formatCount(track.leftOut)} not drawn`),
        "They overlap too deeply",
      ),
    row.canFold && button("fold", onToggle, hiddenLanes > 0 ? `+${hiddenLanes}` : "less"),
  );
  return sized(made, row);
}

function groupName(row: GroupRow, onToggle: () => void): HTMLElement {
  const { title, subtitle } = row.group;
  const made = button(
    "group-name",
    onToggle,
    element("b", "", title),
    element("span", "", subtitle),
  );
  made.ariaExpanded = String(row.isOpen);
  return sized(made, row);
}

/** The column to the left of the timeline. */
export function rowNames(layout: Layout, onChange: () => void): HTMLElement[] {
  return layout.groups.flatMap((row) => [
    groupName(row, () => {
      layout.toggleGroup(row.group);
      onChange();
    }),
    ...row.tracks.map((own) =>
      trackName(own, () => {
        layout.toggleTrack(own.track);
        onChange();
      }),
    ),
  ]);
}
