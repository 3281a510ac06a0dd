// node view.js FILE [--first]: drives the viewer in Chromium, and prints its timings as JSON. With
// --first it ends at the first picture.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { startViewer } from "../tests/browser/support.js";
import { openTab } from "./chromium.js";

const PICTURES = 200;
const NARROWEST_NS = 2000;
const DRAWN = "canvas.lanes[aria-busy=false]";

// These two run in the page.
async function waitFor(selector) {
  const frame = () => new Promise(requestAnimationFrame);
  for (const end = performance.now() + 60_000; !document.querySelector(selector); await frame()) {
    if (performance.now() > end) throw new Error(`no ${selector}`);
  }
  await frame();
}

function timeJump(hash) {
  return new Promise((done, fail) => {
    setTimeout(() => fail(new Error(`no picture for ${hash}`)), 10_000);
    new PerformanceObserver((list, observer) => {
      observer.disconnect();
      done(list.getEntries()[0].duration);
    }).observe({ type: "measure" });
    location.hash = hash;
  });
}

function bytesOf(pid, ...fields) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return fields.reduce(
    (sum, field) => sum + 1024 * new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1],
    0,
  );
}

const tab = await openTab(1920, 1080);
await sleep(2000); // the user's browser is running already
const began = performance.now();
const seconds = () => (performance.now() - began) / 1000;
const viewer = await startViewer(process.argv[2]);
await tab.goTo(viewer.url);
await tab.run(waitFor, DRAWN);
const first_picture_s = seconds();
if (process.argv[3] === "--first") {
  console.log(JSON.stringify({ first_picture_s }));
  await Promise.all([tab.close(), viewer.stop()]);
  process.exit();
}
await tab.run(waitFor, ".summary[aria-busy=false]");
const findings_s = seconds();
await tab.run(waitFor, DRAWN);

// Each jump goes to a random place, at a zoom from the whole trace down to single events.
const { extent } = await (await fetch(`${viewer.url}outline`)).json();
const whole = extent.end - extent.start;
const renderers = await tab.rendererIds();
const pictures_ms = [];
let tab_bytes = 0;
for (let n = 0; n < PICTURES; n++) {
  const length = Math.round(whole * (NARROWEST_NS / whole) ** (((n * 37) % 100) / 100));
  const start = Math.round(extent.start + Math.random() * (whole - length));
  pictures_ms.push(await tab.run(timeJump, `view=${start},${start + length}`));
  await tab.run(waitFor, DRAWN);
  tab_bytes = Math.max(tab_bytes, ...renderers.map((pid) => bytesOf(pid, "RssAnon", "RssShmem")));
}

const server_bytes = bytesOf(viewer.pid, "VmHWM");
console.log(JSON.stringify({ first_picture_s, findings_s, pictures_ms, tab_bytes, server_bytes }));
await Promise.all([tab.close(), viewer.stop()]);
