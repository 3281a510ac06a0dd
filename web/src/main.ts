import { followAddress } from "./address";
import { EmbeddedSource } from "./data/embedded_source";
import { isPlot, tracksOf } from "./data/model";
import { ServerGone, ServerSource } from "./data/server_source";
import type { Source } from "./data/source";
import { button, element, titled } from "./dom";
import { typeset } from "./format";
import { bindKeys, helpDialog } from "./keys";
import { drawer } from "./panels/drawer";
import { searchBox } from "./panels/search_box";
import { summary } from "./panels/summary";
import { followParts } from "./parts";
import { Session } from "./session";
import { toggleTheme } from "./theme";
import { Timeline } from "./timeline/timeline";

function banner(className: string, text: string): HTMLElement {
  const made = element("p", className, text);
  made.role = "alert";
  return made;
}

const gone = banner(
  "error",
  "warptrace view is no longer running, or the connection to it is lost. Start it again, and open the address that it prints.",
);
const failure = banner("error", "");
gone.hidden = failure.hidden = true;
const notices = element("div", "notices", gone, failure);

async function openSource(): Promise<Source> {
  const data = document.getElementById("data");
  const embedded = data?.textContent;
  data?.remove();
  return embedded
    ? EmbeddedSource.open(embedded)
    : new ServerSource((isGone) => (gone.hidden = !isGone));
}

async function main(): Promise<void> {
  const source = await openSource();
  const [outline, parts] = await Promise.all([source.outline(), source.parts()]);
  const session = new Session(source, outline, parts?.whole);
  const timeline = new Timeline(session);
  const search = searchBox(session);
  const help = helpDialog();
  const command = element("span", "command");
  const header = element(
    "header",
    "",
    element("span", "brand", "warptrace"),
    element("h1", "", session.outline.title),
    command,
    search.node,
    titled(button("icon", toggleTheme, "◐"), "Light or dark (T)"),
    titled(
      button("icon", () => help.showModal(), "?"),
      "Keys (?)",
    ),
  );
  const hasSlices = !tracksOf(session.outline).every(isPlot) && parts?.part !== null;
  const work = element("div", "work", timeline.node, hasSlices && drawer(session));
  document.title = `${session.outline.title} – warptrace`;
  document.body.append(header, notices, element("main", "", work, summary(session)), help);
  bindKeys(session, timeline, search.input, help);
  followAddress(session);
  if (parts) notices.append(followParts(session, parts));
  if (source.caveat) notices.append(banner("warning", source.caveat));

  const analysis = await source.analysis();
  if (analysis.selection) {
    const text = `The findings, figures and tables cover only the work ${typeset(analysis.selection)}.`;
    notices.append(banner("selection", text));
  }
  command.textContent = analysis.report.run?.command ?? "";
  notices.append(...analysis.report.warnings.map(({ message }) => banner("warning", message)));
  session.analysis.value = analysis;
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ServerGone) {
    event.preventDefault();
    return;
  }
  failure.textContent = `Something went wrong: ${String(event.reason)}`;
  failure.hidden = false;
});
document.body.append(notices);
void main();
