// The column beside the timeline: the verdict, the findings, and each GPU's figures.

import { type Facts, isLog } from "../data/model";
import type { Analysis, Figures, Gpu } from "../data/report";
import {
  type Child,
  type Fact,
  button,
  element,
  factList,
  fill,
  remark,
  swatch,
  titled,
} from "../dom";
import { counted, formatDuration, formatShare, typeset } from "../format";
import { IDLE_CAUSES, LEGEND, colourOf } from "../palette";
import type { Session } from "../session";
import { watchAll } from "../signal";
import { findingCards, verdictCards } from "./findings";

const MOST_SENSORS = 64;

export function typesetFacts(facts: Facts): HTMLElement {
  return factList(facts.map(([label, text]) => [label, typeset(text)]));
}

function gpuCard(session: Session, gpu: Gpu): HTMLElement {
  const { title, name, device, recorded, busy, idle, facts } = gpu;
  const causes = Object.entries(idle)
    .sort((a, b) => b[1] - a[1])
    .map(([cause, time]) => ({ cause, time, colour: "", meaning: "", ...IDLE_CAUSES[cause] }));
  const kernel = colourOf({ text: "", category: "kernel" });
  const bar = [{ cause: "busy", time: busy, colour: kernel }, ...causes].map((part) => {
    const piece = titled(swatch(part.colour), `${part.cause}: ${formatDuration(part.time)}`);
    piece.style.flexGrow = String(part.time / Math.max(recorded, 1));
    return piece;
  });
  const shares = causes
    .filter(({ time }) => time > recorded / 200)
    .map(({ cause, time, colour, meaning }): Fact => [
      titled(element("span", "", swatch(colour), `idle: ${cause}`), meaning),
      `${formatDuration(time)} · ${formatShare(time, recorded)}`,
    ]);
  const showRows = (): void => {
    if (device !== null) session.wantedDevice.value = { device };
  };
  return element(
    "div",
    "gpu",
    titled(
      button("heading", showRows, element("b", "", title), element("span", "", name)),
      "Show its rows",
    ),
    element("div", "bar", ...bar),
    shares.length > 0 && element("div", "shares", factList(shares)),
    typesetFacts(facts),
  );
}

function findingsOf(session: Session, analysis: Analysis): Child[] {
  const { findings, startUpFindings, startUpLeads, conclusions } = analysis;
  const section = (heading: string, cards: Child[]): Child[] =>
    cards.length > 0 ? [element("h2", "", heading), ...cards] : [];
  const main = section(startUpFindings.length > 0 ? "In the steps" : "Findings", [
    ...findingCards(session, findings),
    ...conclusions.map((text) => remark(typeset(text))),
  ]);
  const ofStartUp = section("In start-up", findingCards(session, startUpFindings));
  return startUpLeads ? [...ofStartUp, ...main] : [...main, ...ofStartUp];
}

function gpusOf(session: Session, { gpus, gpuCount }: Figures, areOfSteps: boolean): Child[] {
  if (gpus.length === 0) return [];
  const legend = LEGEND.map(([category, name]) =>
    element("span", "", swatch(colourOf({ text: "", category })), name),
  );
  return [
    element("h2", "", areOfSteps ? "Where the steps' time went" : "Where the time went"),
    ...gpus.map((gpu) => gpuCard(session, gpu)),
    gpuCount > gpus.length && remark(`and ${counted(gpuCount - gpus.length, "more GPU")}`),
    element("div", "legend", ...legend),
  ];
}

function contentOf(session: Session, analysis: Analysis, figures: Figures): Child[] {
  const { recording, snapshot, slowestRank, readings } = analysis;
  const sensors = readings.slice(0, MOST_SENSORS).map(({ title, name, facts }) => {
    const heading = element("div", "heading", element("b", "", title), element("span", "", name));
    return element("div", "gpu sensors", heading, typesetFacts(facts));
  });
  return [
    ...(isLog(session.outline) ? [] : verdictCards(session, analysis)),
    slowestRank !== "" && element("p", "slowest", typeset(slowestRank)),
    snapshot !== "" && element("pre", "snapshot", snapshot.trim()),
    ...findingsOf(session, analysis),
    ...gpusOf(session, figures, figures === analysis.inSteps),
    sensors.length > 0 && element("h2", "", "Sensors"),
    ...sensors,
    recording.length > 0 && remark(typeset(recording.join("; "))),
  ];
}

export function summary(session: Session): HTMLElement {
  const node = element("aside", "summary");
  watchAll([session.analysis, session.page.scope], () => {
    const [analysis, figures] = [session.analysis.value, session.figures];
    node.ariaBusy = String(!analysis);
    if (analysis && figures) fill(node, ...contentOf(session, analysis, figures));
    else fill(node, remark("Looking for lost time…"));
  });
  return node;
}
