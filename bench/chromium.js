// Chromium over its bare debugging pipe. Playwright copies every response, which would be measured too.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

import { findChromium } from "../tests/browser/support.js";

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-ipc-flooding-protection",
  "--remote-debugging-pipe",
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];

export async function openTab(width, height) {
  const profile = mkdtempSync(`${tmpdir()}/warptrace-`);
  const flags = [...FLAGS, `--user-data-dir=${profile}`];
  const browser = spawn(findChromium(), flags, {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const waiting = [];
  const events = new EventEmitter();
  let unread = "";
  browser.stdio[4].on("data", (data) => {
    const messages = (unread + data).split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) {
      if (message.method) events.emit(message.method);
      else waiting[message.id](message);
    }
  });
  const send = async (method, params, sessionId) => {
    const id = waiting.length;
    browser.stdio[3].write(JSON.stringify({ id, method, params, sessionId }) + "\0");
    const { result, error } = await new Promise((done) => waiting.push(done));
    if (error || result.exceptionDetails) throw new Error(JSON.stringify(error ?? result));
    return result;
  };
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const size = { width, height, deviceScaleFactor: 1, mobile: false };
  await send("Emulation.setDeviceMetricsOverride", size, sessionId);
  await send("Page.enable", {}, sessionId);
  return {
    async goTo(url) {
      const loaded = once(events, "Page.domContentEventFired");
      await Promise.all([send("Page.navigate", { url }, sessionId), loaded]);
    },
    async run(body, ...values) {
      const expression = `(${body})(...${JSON.stringify(values)})`;
      const options = { expression, awaitPromise: true, returnByValue: true };
      return (await send("Runtime.evaluate", options, sessionId)).result.value;
    },
    async rendererIds() {
      const { processInfo } = await send("SystemInfo.getProcessInfo");
      return processInfo.filter(({ type }) => type === "renderer").map(({ id }) => id);
    },
    async close() {
      await Promise.all([send("Browser.close"), once(browser, "exit")]);
      rmSync(profile, { recursive: true, maxRetries: 5 });
    },
  };
}
