// The HTML file in Firefox, as Debian packages it. Playwright drives only its own, patched one.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { launch } from "puppeteer-core";

import { OUT_OF_MEMORY, TRAINING, assertShows, json, writeHtml } from "./pages.js";
import { ROOT } from "./support.js";

async function openInFirefox(context, { url }) {
  const found = execFileSync("sh", ["-c", "command -v firefox-esr"], { encoding: "utf8" });
  const browser = await launch({ browser: "firefox", executablePath: found.trim() });
  const faults = [];
  context.after(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  const page = await browser.newPage();
  page.on("pageerror", (error) => faults.push(error));
  await page.setViewport({ width: 1400, height: 850 });
  await page.goto(url);
  await page.waitForSelector(".summary[aria-busy=false]");
  return page;
}

/** Waits for it, and returns the match. */
async function textMatching(page, selector, pattern) {
  const find = (own, source) => RegExp(source).exec(document.querySelector(own)?.textContent ?? "");
  return (await page.waitForFunction(find, {}, selector, pattern.source)).jsonValue();
}

/** The colour of idle time in which the host was busy. */
function showsHostBusy() {
  const canvas = document.querySelector("canvas.lanes");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).includes(0xff6f85e8);
}

test("a report is drawn, and has its figures and its stacks", async (context) => {
  const page = await openInFirefox(context, writeHtml(OUT_OF_MEMORY));
  await textMatching(page, ".verdict", /^Failed: out-of-memory/);
  await page.waitForFunction(showsHostBusy);
  await page.click("tbody tr");
  const [, peak] = await textMatching(page, ".flame button", /^all(.*)/);
  assertShows(peak, json("report", OUT_OF_MEMORY).memory.peak_bytes, "the peak");
  await page.waitForFunction(() => location.hash.includes("tab=flame"));
  await page.type("input", "nvjet\n");
  await textMatching(page, ".stack", /train.py:\d+ in/);
  await textMatching(page, ".matches", /^[\d,]+ of [\d,]+$/);
  await page.evaluate(() => history.back());
  await page.waitForSelector(".flame");
});

test("a comparison is drawn", async (context) => {
  const after = `${ROOT}/examples/image_classifier/after.wtr`;
  const page = await openInFirefox(context, writeHtml("--diff", TRAINING, after));
  await textMatching(page, "tbody tr", /idle: host-busy.*-104 ms/);
  await page.waitForFunction(showsHostBusy);
});
