import { showComparison } from "./comparison_page";
import { Connection } from "./data/connection";
import { EmbeddedSource, inflate } from "./data/embedded_source";
import type { Comparison } from "./data/report";
import { ServerSource } from "./data/server_source";
import type { Source } from "./data/source";
import { remark } from "./dom";
import { banner, notices, tellOfConnection } from "./frame";
import { showRun } from "./run_page";

const fallback = document.getElementById("fallback") as HTMLElement;
const loading = remark("Loading…");

/** What src/view/page.cpp has put into the page. Null if it is cut short or damaged. */
async function readPage(): Promise<{ runs: Source[]; comparison: Comparison | null } | null> {
  const take = (name: string): Promise<ArrayBuffer[]> =>
    Promise.all(
      [...document.querySelectorAll(`script.${name}`)].map(async (script) => {
        script.remove();
        return inflate(script.textContent);
      }),
    );
  if (!document.querySelector("script.end")) return null;
  const parts = await Promise.all([take("run"), take("comparison")]).catch(() => null);
  if (!parts) return null;
  const text = parts[1].map((bytes) => new TextDecoder().decode(bytes)).at(0);
  return {
    runs: parts[0].map((bytes) => new EmbeddedSource(bytes)),
    comparison: text === undefined ? null : (JSON.parse(text) as Comparison),
  };
}

function servedRuns(isComparison: boolean): Source[] {
  const connection = new Connection();
  tellOfConnection(connection.state);
  const paths = isComparison ? ["before/", "after/"] : [""];
  return paths.map((path) => new ServerSource(connection, path));
}

async function main(): Promise<void> {
  const page = await readPage();
  if (!page) {
    loading.remove();
    fallback.hidden = false;
    return;
  }
  fallback.remove();
  const sources = page.runs.length > 0 ? page.runs : servedRuns(page.comparison !== null);
  await (page.comparison ? showComparison(sources, page.comparison) : showRun(sources[0]));
}

const failure = banner("error", "");
addEventListener("unhandledrejection", (event) => {
  failure.textContent = `Something went wrong: ${String(event.reason)}`;
  notices.prepend(failure);
});
fallback.hidden = true;
loading.id = "loading";
document.body.append(notices, loading);
addEventListener("DOMContentLoaded", () => void main());
