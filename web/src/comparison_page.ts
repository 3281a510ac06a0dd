// The page of two runs. Their timelines have one scale, and move together.

import { followAddress } from "./address";
import { type Interval, type Outline, hasWork, isLog, lengthOf } from "./data/model";
import type { Analysis, Comparison } from "./data/report";
import type { Source } from "./data/source";
import { element, remark, titled } from "./dom";
import { typeset } from "./format";
import { banner, notices, showFrame } from "./frame";
import { Drawer, type Tab, textTab } from "./panels/drawer";
import { findingCards } from "./panels/findings";
import { flamePane } from "./panels/flame";
import { reportTable } from "./panels/report_tables";
import { selectionPane } from "./panels/selection_pane";
import { typesetFacts } from "./panels/summary";
import { FLAME_TAB, PageState, SELECTION_TAB, Session, padded } from "./session";
import { Signal } from "./signal";
import { Timeline } from "./timeline/timeline";

const NAMES = ["Before", "After"];

/** What is laid side by side: a typical step, or else all the work. */
function comparedPart(outline: Outline, analysis: Analysis, hasSteps: boolean): Interval {
  return (hasSteps ? analysis.steps?.typical : null) ?? outline.gpuSpan;
}

/** A zoom or a move of one is repeated in the other. A jump changes only the other's scale. */
function moveTogether(page: PageState, sessions: Session[]): void {
  let isFollowing = false;
  let isJumping = false;
  const untilSettled = (): void => {
    isJumping = true;
    setTimeout(() => (isJumping = false));
  };
  page.jumps.watch(untilSettled);
  addEventListener("popstate", untilSettled, { capture: true });
  for (const [n, session] of sessions.entries()) {
    const other = sessions[1 - n];
    let last = session.view.value;
    session.view.watch((view) => {
      const shift = isJumping ? 0 : view.start - last.start;
      const hasChanged = view !== last;
      last = view;
      if (isFollowing || !hasChanged) return;
      isFollowing = true;
      const start = other.view.value.start + shift;
      other.view.value = { start, end: start + lengthOf(view) };
      isFollowing = false;
    });
  }
}

/** From each one's start, at the scale of the longer. */
function layOut(sessions: Session[], parts: Interval[]): void {
  const longest = Math.max(...parts.map(lengthOf));
  for (const [n, { start }] of parts.entries())
    sessions[n].view.value = padded({ start, end: start + longest }, 0.03);
}

function goToNextSteps(sessions: Session[], by: 1 | -1): void {
  const steps = sessions.flatMap((session) => session.nextStep(by) ?? []);
  if (steps.length < sessions.length) return;
  sessions[0].jump();
  layOut(sessions, steps);
  for (const [n, { start, end }] of steps.entries()) sessions[n].measure(start, end);
}

function changesColumn(sessions: Session[], analyses: Analysis[], diff: Comparison): HTMLElement {
  const [[title, change], ...facts] = diff.facts;
  return element(
    "aside",
    "summary",
    ...diff.failures.facts.map(([lead, message]) =>
      element("div", "verdict failed", element("h2", "", lead), typeset(message)),
    ),
    element(
      "div",
      "verdict",
      element("h2", "", title),
      element("p", "headline", typeset(change)),
      typesetFacts(facts),
    ),
    ...analyses.flatMap((analysis, n) =>
      isLog(sessions[n].outline)
        ? []
        : [
            element("h2", "", NAMES[n]),
            ...findingCards(sessions[n], analysis.findings),
            analysis.findings.length === 0 && remark(typeset(analysis.verdict.message)),
          ],
    ),
  );
}

export async function showComparison(sources: Source[], diff: Comparison): Promise<void> {
  const outlines = await Promise.all(sources.map((source) => source.outline()));
  const analyses = await Promise.all(sources.map((source) => source.analysis()));
  const parts = outlines.map((outline, n) => comparedPart(outline, analyses[n], diff.hasSteps));
  const [longestPart, longestRun] = [parts, outlines.map(({ extent }) => extent)].map((spans) =>
    Math.max(...spans.map(lengthOf)),
  );
  const page = new PageState();
  const sessions = sources.map((source, n) => {
    const { start, end } = outlines[n].extent;
    const reach = { start, end: Math.max(end, start + longestRun, parts[n].start + longestPart) };
    const session = new Session(source, outlines[n], page, reach);
    session.analysis.value = analyses[n];
    return session;
  });
  layOut(sessions, parts);
  const targets = sessions.map((session) => ({
    session,
    timeline: new Timeline(session, true),
    showAllWork: () =>
      layOut(
        sessions,
        outlines.map(({ gpuSpan }) => gpuSpan),
      ),
    goToNextStep: (by: 1 | -1) => goToNextSteps(sessions, by),
  }));
  const target = new Signal(targets[0]);
  const runs = targets.map((own, n) => {
    const { title } = own.session.outline;
    const heading = element("h2", "run-name", NAMES[n], titled(element("span", "", title), title));
    const node = element("div", "run", heading, own.timeline.node);
    for (const type of ["pointerdown", "wheel", "focusin"])
      node.addEventListener(type, () => (target.value = own), { capture: true, passive: true });
    own.session.range.watch((range) => range && (target.value = own));
    target.watch((now) => node.classList.toggle("active", now === own));
    return node;
  });

  const selections = (): HTMLElement[] =>
    targets.map((own) => {
      const pane = selectionPane(own.session);
      target.watch((now) => (pane.hidden = now !== own));
      return pane;
    });
  const tabs: Tab[] = [
    ...diff.tables.map((table) => ({
      key: table.key,
      title: table.key === "changes" ? table.columns[0].heading : "Lines",
      make: () => reportTable(sessions, table),
    })),
    ...(outlines.every((outline) => hasWork(outline) && outline.held !== "overview")
      ? [{ key: FLAME_TAB, title: "Flame graphs", make: () => [flamePane(sessions, NAMES)] }]
      : []),
    { key: SELECTION_TAB, title: "Selection", make: selections },
    textTab(diff.text),
  ];
  const drawer = new Drawer(page.tab, outlines.some(hasWork));
  drawer.show(tabs, "changes");
  const aside = changesColumn(sessions, analyses, diff);
  aside.ariaBusy = "false";
  showFrame(
    `${outlines[0].title} → ${outlines[1].title}`,
    sessions,
    target,
    [...runs, drawer.node],
    aside,
  );
  moveTogether(page, sessions);
  followAddress(page, sessions);
  notices.append(...diff.warnings.map((message) => banner("warning", message)));
  for (const [n, { caveat }] of sources.entries()) {
    const aboutPage = analyses[n].warnings.filter(({ id }) =>
      ["overview", "timeline-part"].includes(id),
    );
    for (const text of [...(caveat ? [caveat] : []), ...aboutPage.map(({ message }) => message)])
      notices.append(banner("selection", `${NAMES[n]}: ${text}`));
  }
}
