// The cards of the verdict, the failure and the findings.

import type { Analysis, Failure, Finding, PlaceLine } from "../data/report";
import { type Child, button, element, remark, titled } from "../dom";
import { typeset } from "../format";
import type { Session } from "../session";

const VERDICTS: Partial<Record<string, string>> = {
  incomplete: "Incomplete",
  findings: "Time is lost",
  unexplained: "Not explained",
  healthy: "Healthy",
  "no-gpu-work": "No GPU work",
};

function placeLines(places: PlaceLine[]): HTMLElement[] {
  return places.map(({ lead, place, file, source }) =>
    element(
      "span",
      "place",
      `${lead} `,
      titled(element("b", "", place), file),
      source !== "" && element("code", "", source),
    ),
  );
}

function failureCard(session: Session, failure: Failure): HTMLElement {
  const { id, message, fix, places, memory, span, file } = failure;
  const showIt = (): void => {
    if (!span) return;
    session.jump();
    session.showFailure(span);
    if (span.end > span.start) session.measure(span.start, span.end);
  };
  // The message counts from its own file's start.
  const onAxis =
    span && file !== "" && `On the timeline, that is at ${session.clock.moment(span.start, 1e6)}.`;
  return element(
    "div",
    "verdict failed",
    element(
      "div",
      "heading",
      element("h2", "", `Failed: ${id}`),
      span && button("link", showIt, "Show it"),
    ),
    element("p", "headline", typeset(message)),
    onAxis && remark(onAxis),
    memory !== "" && element("p", "", typeset(memory)),
    ...placeLines(places),
    element("span", "fix", fix),
  );
}

export function verdictCards(session: Session, analysis: Analysis): Child[] {
  const { verdict, failure, headlines, findings, steps } = analysis;
  const lines = headlines.map((text, n): HTMLElement =>
    element("p", n === 0 && !failure ? "headline" : "remark", typeset(text)),
  );
  if (steps?.file) lines.push(remark(`Those are the steps of ${steps.file}.`));
  if (failure) return [failureCard(session, failure), ...lines];
  // The first finding's card says what this would.
  const isRepeated = verdict.id === "findings" && findings.length > 0 && lines.length > 0;
  return [
    element(
      "div",
      `verdict ${verdict.id}`,
      element("h2", "", VERDICTS[verdict.id] ?? verdict.id),
      ...lines,
      !isRepeated && element("p", "", typeset(verdict.message)),
    ),
  ];
}

export function findingCards(session: Session, findings: Finding[]): HTMLElement[] {
  return findings.map(({ id, saving, message, fix, places, subject, device, start, end }) => {
    const showEvidence = (): void => {
      session.jump();
      session.measure(start, end);
      session.frame({ start, end });
      if (device !== null) session.wantedDevice.value = { device };
    };
    const card = button(
      "finding",
      showEvidence,
      element("span", "heading", element("b", "", id), element("span", "saving", typeset(saving))),
      subject !== "" && element("span", "subject", subject),
      message !== "" && element("span", "", typeset(message)),
      ...placeLines(places),
      fix !== "" && element("span", "fix", fix),
    );
    return titled(card, "Show the worst case");
  });
}
