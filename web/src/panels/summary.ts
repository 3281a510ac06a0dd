// The column beside the timeline: the findings, and each GPU's figures.

import type { Analysis, Device, Finding } from "../data/report";
import { type Child, button, element, factList, fill, swatch, titled } from "../dom";
import { formatDuration, formatShare, typeset } from "../format";
import { IDLE_CAUSES, LEGEND, colourOf } from "../palette";
import type { Session } from "../session";

const MOST_GPUS = 64;

function findingCard(
  session: Session,
  finding: Finding,
  saving: string,
  device: number,
): HTMLElement {
  const showEvidence = (): void => {
    session.measure(finding.start_ns, finding.end_ns);
    session.frameSelection();
    session.wantedDevice.value = { device };
  };
  const card = button(
    "finding",
    showEvidence,
    element(
      "span",
      "heading",
      element("b", "", finding.id),
      element("span", "saving", typeset(saving)),
    ),
    element("span", "", typeset(finding.message)),
    element("span", "fix", finding.fix),
  );
  return titled(card, "Show the worst case");
}

function gpuCard(device: Device, title: string, memory: string): HTMLElement {
  const causes = Object.entries(device.idle).sort((a, b) => b[1] - a[1]);
  const parts = [
    {
      name: "busy",
      time: device.busy_ns,
      colour: colourOf({ text: "", category: "kernel" }),
      meaning: "work was running",
    },
    ...causes.map(([name, time]) => ({
      name,
      time,
      colour: "",
      meaning: "",
      ...IDLE_CAUSES[name],
    })),
    { name: "not recorded", time: device.unrecorded_ns, colour: "", meaning: "tracing was off" },
  ];
  const bar = parts.map(({ name, time, colour }) => {
    const piece = titled(swatch(colour), `${name}: ${formatDuration(time)}`);
    piece.style.flexGrow = String(time / Math.max(device.span_ns, 1));
    return piece;
  });
  const facts = parts
    .filter(({ time }, n) => n === 0 || time > device.span_ns / 200)
    .map(({ name, time, colour, meaning }): [Child, Child] => [
      titled(element("span", "", swatch(colour), name), meaning),
      `${formatDuration(time)} · ${formatShare(time, device.span_ns)}`,
    ]);
  const most = device.max_concurrent_kernels;
  if (device.kernels > 0) {
    const share = formatShare(device.concurrent_kernel_ns, device.kernel_ns);
    facts.push(["kernels overlap", most > 1 ? `${share}, up to ${most}` : "never"]);
  }
  if (device.copy_ns > 0)
    facts.push(["copies hidden", formatShare(device.copy_kernel_overlap_ns, device.copy_ns)]);
  if (device.communication_ns > 0) {
    facts.push([
      "NCCL hidden",
      formatShare(device.communication_hidden_ns, device.communication_ns),
    ]);
  }
  return element(
    "div",
    "gpu",
    element(
      "div",
      "heading",
      element("b", "", title),
      element("span", "", formatDuration(device.span_ns)),
    ),
    element("div", "bar", ...bar),
    factList(facts),
    memory !== "" && element("p", "remark", typeset(`Memory: ${memory}.`)),
  );
}

function contentOf(session: Session, analysis: Analysis): Child[] {
  const { report, savings, findingDevices, gpuTitles, readings, selection } = analysis;
  const { headlines, conclusions, gpuMemory } = analysis;
  const remark = (text: string) => element("p", "remark", text);
  const hasWork = report.devices.length > 0;
  if (!hasWork && readings.length === 0)
    return [...headlines, `No GPU work ${selection || "in this trace"}.`].map(remark);
  const legend = LEGEND.map(([category, name]) =>
    element("span", "", swatch(colourOf({ text: "", category })), name),
  );
  const more = report.devices.length - MOST_GPUS;
  return [
    ...headlines.map(remark),
    report.findings.length + conclusions.length > 0 && element("h2", "", "Findings"),
    ...report.findings.map((finding, n) =>
      findingCard(session, finding, savings[n], findingDevices[n]),
    ),
    ...conclusions.map(remark),
    hasWork && element("h2", "", "Where the time went"),
    ...report.devices
      .slice(0, MOST_GPUS)
      .map((device, n) => gpuCard(device, gpuTitles[n], gpuMemory[n])),
    more > 0 && element("p", "remark", `and ${more} more GPUs`),
    readings.length > 0 && element("h2", "", "Sensors"),
    ...readings
      .slice(0, MOST_GPUS)
      .map(({ title, facts }) => element("div", "gpu", element("b", "", title), factList(facts))),
    hasWork && element("div", "legend", ...legend),
  ];
}

export function summary(session: Session): HTMLElement {
  const node = element("aside", "summary");
  session.analysis.watch((analysis) => {
    node.ariaBusy = String(!analysis);
    fill(
      node,
      ...(analysis
        ? contentOf(session, analysis)
        : [element("p", "remark", "Looking for lost time…")]),
    );
  });
  return node;
}
