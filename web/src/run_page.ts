// The page of one run.

import { followAddress } from "./address";
import { hasWork } from "./data/model";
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
import { FLAME_TAB, PageState, SELECTION_TAB, Session } from "./session";
import { Signal } from "./signal";
import { Timeline } from "./timeline/timeline";

function tableTabs(session: Session): Tab[] {
  return (session.figures?.tables ?? []).map((table) => ({
    key: table.key,
    title: table.key === "owners" ? "Memory" : table.columns[0].heading,
    make: () => reportTable([session], table),
  }));
}

function showNotices(session: Session, analysis: Analysis): void {
  if (analysis.selection)
    notices.append(
      banner("selection", `The page covers only the work ${typeset(analysis.selection)}.`),
    );
  if (session.outline.clock?.kind === "local" && hasWork(session.outline)) {
    const text =
      "The log's times have no zone, and are taken as UTC. If its machine had another, its plots lie that many hours from the work.";
    notices.append(banner("selection", text));
  }
  notices.append(...analysis.warnings.map(({ message }) => banner("warning", message)));
}

/** An overview in a file has no kernels to show. */
function showFirst(session: Session, { steps, failure }: Analysis, canLoad: boolean): void {
  if (session.hasMoved || (session.outline.held === "overview" && !canLoad)) return;
  if (failure?.span && session.has(failure.span)) session.showFailure(failure.span);
  else if (steps?.typical) session.showStep(steps.typical);
}

export async function showRun(source: Source): Promise<void> {
  const [outline, parts] = await Promise.all([source.outline(), source.parts()]);
  const page = new PageState();
  const session = new Session(source, outline, page, parts?.whole);
  const timeline = new Timeline(session);
  const drawer = new Drawer(page.tab, hasWork(outline));
  const ownTabs: Tab[] = [
    { key: SELECTION_TAB, title: "Selection", make: () => [selectionPane(session)] },
    ...(hasWork(outline) && outline.held !== "overview"
      ? [{ key: FLAME_TAB, title: "Flame graph", make: () => [flamePane([session])] }]
      : []),
  ];
  drawer.show(ownTabs, SELECTION_TAB);
  const goToNextStep = (by: 1 | -1): void => {
    const step = session.nextStep(by);
    if (step) session.goToStep(step);
  };
  const showAllWork = (): void => session.showGpuWork();
  const target = new Signal({ session, timeline, showAllWork, goToNextStep });
  const command = showFrame(
    outline.title,
    [session],
    target,
    [timeline.node, drawer.node],
    summary(session),
  );
  followAddress(page, [session]);
  if (parts) notices.append(followParts(session, parts));
  if (source.caveat) notices.append(banner("selection", source.caveat));

  const analysis = await source.analysis();
  command.textContent = command.title = analysis.command;
  showNotices(session, analysis);
  session.analysis.value = analysis;
  showFirst(session, analysis, parts !== null);
  if (analysis.inSteps) {
    const scopes = choice(page.scope, [
      ["steps", "steps"],
      ["whole", "whole run"],
    ]);
    command.after(element("span", "scope", "Figures of the ", scopes));
  }
  const hasOwners = analysis.whole.tables.some(({ key }) => key === "owners");
  const usual = analysis.failure?.memory && hasOwners ? "owners" : "kernels";
  const text = textTab(analysis.text);
  page.scope.watch(() => drawer.show([...ownTabs, ...tableTabs(session), text], usual));
}
