// The page of one run.

import { followAddress } from "./address";
import { type Outline, tracksOf } from "./data/model";
import type { Analysis } from "./data/report";
import type { Source } from "./data/source";
import { choice, element } from "./dom";
import { typeset } from "./format";
import { banner, notices, showFrame } from "./frame";
import { Drawer, type Tab, textTab } from "./panels/drawer";
import { flamePane } from "./panels/flame";
import { reportTable } from "./panels/report_tables";
import { selectionPane } from "./panels/selection_pane";
import { summary } from "./panels/summary";
import { followParts } from "./parts";
import { FLAME_TAB, PageState, SELECTION_TAB, Session, padded } from "./session";
import { Signal } from "./signal";
import { Timeline } from "./timeline/timeline";

function tableTabs(session: Session): Tab[] {
  return (session.figures?.tables ?? []).map((table) => ({
    key: table.key,
    title: table.key === "owners" ? "Memory" : table.columns[0].heading,
    make: () => reportTable([session], table),
  }));
}

/** A log whose times have no zone is lined up with a trace as if they were UTC. */
function isLogApart(outline: Outline): boolean {
  const { start, end } = outline.gpuSpan;
  const peaks = tracksOf(outline).flatMap(({ kind, peak }) => (kind === "plot" && peak) || []);
  const hasWork = tracksOf(outline).some(({ kind }) => kind === "stream");
  return (
    outline.clock?.kind === "local" &&
    hasWork &&
    peaks.some((peak) => peak.end < start || peak.start > end)
  );
}

function showNotices(session: Session, analysis: Analysis): void {
  if (analysis.selection)
    notices.append(
      banner("selection", `The page covers only the work ${typeset(analysis.selection)}.`),
    );
  if (isLogApart(session.outline)) {
    const text =
      "The log's times have no zone, and are taken as UTC. If its machine had another, its plots lie that many hours from the work.";
    notices.append(banner("selection", text));
  }
  notices.append(...analysis.warnings.map(({ message }) => banner("warning", message)));
}

/** A run that failed is about its end, and an overview in a file has no kernels to show. */
function showFirst(session: Session, { steps, failure, warnings }: Analysis): void {
  const first = steps?.kept.at(0);
  if (session.hasMoved || !first || warnings.some(({ id }) => id === "overview")) return;
  if (failure) session.show(padded({ start: first.start, end: session.outline.gpuSpan.end }, 0.04));
  else if (steps?.typical) session.showStep(steps.typical);
}

export async function showRun(source: Source): Promise<void> {
  const [outline, parts] = await Promise.all([source.outline(), source.parts()]);
  const page = new PageState();
  const session = new Session(source, outline, page, parts?.whole);
  const timeline = new Timeline(session);
  const hasWork = tracksOf(outline).some(({ kind }) => kind === "stream" || kind === "memory");
  const drawer = new Drawer(page.tab, hasWork);
  const ownTabs: Tab[] = [
    { key: SELECTION_TAB, title: "Selection", make: () => [selectionPane(session)] },
    ...(hasWork && parts?.part !== null
      ? [{ key: FLAME_TAB, title: "Flame graph", make: () => [flamePane([session])] }]
      : []),
  ];
  drawer.show(ownTabs, SELECTION_TAB);
  const target = new Signal({ session, timeline });
  const command = showFrame(outline.title, target, [timeline.node, drawer.node], summary(session));
  followAddress(page, [session]);
  if (parts) notices.append(followParts(session, parts));
  if (source.caveat) notices.append(banner("selection", source.caveat));

  const analysis = await source.analysis();
  command.textContent = command.title = analysis.command;
  showNotices(session, analysis);
  showFirst(session, analysis);
  session.analysis.value = analysis;
  if (analysis.inSteps) {
    const scopes = choice(page.scope, [
      ["steps", "steps"],
      ["whole", "whole run"],
    ]);
    command.after(element("span", "scope", "Figures of the ", scopes));
  }
  const usual = analysis.failure?.memory ? "owners" : "kernels";
  const text = textTab(analysis.text);
  page.scope.watch(() => drawer.show([...ownTabs, ...tableTabs(session), text], usual));
}
