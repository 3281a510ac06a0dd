// Starts the real viewer and a real Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WARPTRACE = resolve(process.env.WARPTRACE_BUILD ?? `${ROOT}/build`, "bin/warptrace");

export function findChromium() {
  const find = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return process.env.CHROMIUM ?? find();
}

export function launchBrowser() {
  // Without a GPU, Chromium would emulate one, which is far slower than drawing without.
  return chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
}

export async function startViewer(...files) {
  const server = spawn(WARPTRACE, ["view", "--no-open", ...files]);
  const kill = () => server.kill();
  process.on("exit", kill);
  const ended = once(server, "exit").finally(() => process.off("exit", kill));
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  if (typeof url !== "string") throw new Error(`warptrace view failed: ${server.stderr.read()}`);
  return { url, pid: server.pid, stop: () => (server.kill(), ended) };
}

/** Until the timeline shows the right picture for where it is. */
export async function drawn(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.waitForSelector("canvas.lanes[aria-busy=false]");
}

export async function analysed(page) {
  await page.waitForSelector(".summary[aria-busy=false]", { state: "attached" });
  await drawn(page);
}
