import { type Site, type Stacks, isOperator } from "../data/stacks";
import { element, titled } from "../dom";
import { counted } from "../format";

const MOST_FRAMES = 1000;

function frameLine(site: Site): HTMLElement {
  const { kind, name, place = "", file = "", source = "" } = site;
  if (isOperator(site))
    return element("div", "frame operator", kind === "backward" ? `${name} (backward pass)` : name);
  return element(
    "div",
    `frame ${kind}`,
    titled(element("span", "place", name && place ? `${place} in ${name}` : place || name), file),
    source !== "" && element("code", "", source),
  );
}

function folded(sites: Site[]): HTMLElement {
  const packages = [...new Set(sites.flatMap((site) => site.package || []))].slice(0, 3);
  const where = packages.length > 0 ? ` in ${packages.join(", ")}` : "";
  const summary = element("summary", "", counted(sites.length, "frame") + where);
  return element("details", "", summary, ...sites.map(frameLine));
}

/** The innermost frame first. Runs of frames that are not the user's are folded. */
export function stackList(stacks: Stacks, stack: number): HTMLElement {
  const sites = [...stacks.frames(stack)].slice(0, MOST_FRAMES).map(({ site }) => site);
  const hasUsers = sites.some(({ kind }) => kind === "user");
  const runs: Site[][] = [];
  for (const [n, site] of sites.entries()) {
    const isFolded = hasUsers && n > 1 && site.kind === "other" && sites[n - 1].kind === "other";
    if (isFolded) runs[runs.length - 1].push(site);
    else runs.push([site]);
  }
  const lines = runs.map((run) => (run.length > 1 ? folded(run) : frameLine(run[0])));
  return element("div", "stack", ...lines);
}
