// What the tests of the page share: a browser, inputs, and ways to read and to point.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, describe } from "node:test";
import { pathToFileURL } from "node:url";

import { ROOT, WARPTRACE, analysed, drawn, launchBrowser, startViewer } from "./support.js";

export const MS = 1e6;
export const REAL = `${ROOT}/tests/fixtures/real`;
export const TRAINING = `${ROOT}/examples/image_classifier/before.wtr`;
export const OUT_OF_MEMORY = `${ROOT}/examples/out_of_memory/run.wtr`;

export const folder = mkdtempSync(`${tmpdir()}/warptrace-`);
export const browser = await launchBrowser();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function run(...words) {
  return execFileSync(WARPTRACE, words, { stdio: "pipe", maxBuffer: 1 << 28 });
}

export function json(command, ...options) {
  return JSON.parse(run(command, "--json", ...options));
}

/** It takes what `warptrace view` does. */
export function writeHtml(...options) {
  const words = options[0] === "--diff" ? ["diff", ...options.slice(1)] : ["report", ...options];
  run(...words, "--html", `${folder}/report.html`);
  return { url: pathToFileURL(`${folder}/report.html`).href, stop() {} };
}

/** Declares tests twice. They are given show(context, ...arguments of view), which returns a page. */
export function inBothModes(declare) {
  for (const [mode, start] of [
    ["served", startViewer],
    ["HTML file", writeHtml],
  ]) {
    describe(mode, () =>
      declare(async (context, ...words) => open(context, await start(...words))),
    );
  }
}

/** A PyTorch trace of kernels, each [name, start, duration] in microseconds, and their launches. */
export function writeTrace(kernels, more = [], { device = 0, name = "trace", ...members } = {}) {
  const events = kernels.flatMap(([kernel, ts, dur], n) => {
    const args = { device, stream: 7, correlation: n + 1 };
    const launch = { cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 1, tid: 1 };
    return [
      { ph: "X", cat: "kernel", name: kernel, pid: 0, tid: 7, ts, dur, args },
      { ph: "X", ...launch, ts: ts - 2, dur: 1, args },
    ];
  });
  const trace = { ...members, traceEvents: [...events, ...more] };
  writeFileSync(`${folder}/${name}.json`, JSON.stringify(trace));
  return `${folder}/${name}.json`;
}

/** An event of the launching thread, for writeTrace(). */
export function onHost(cat, name, ts, dur) {
  return { ph: "X", cat, name, pid: 1, tid: 1, ts, dur };
}

/** Fails the test on any script error, and on any request to another place. */
export async function open(context, { url, stop }) {
  const page = await browser.newPage({
    viewport: { width: 1400, height: 850 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  context.after(async () => {
    await page.close();
    await stop();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await analysed(page);
  return page;
}

/** A point of the page, in the named row at a share of the timeline's width. */
export async function pointIn(page, row, share) {
  const label = page.locator(".track-name", { hasText: row }).first();
  await label.scrollIntoViewIfNeeded();
  await drawn(page);
  const name = await label.boundingBox();
  const canvas = await page.locator("canvas.lanes").first().boundingBox();
  return [Math.round(canvas.x + share * canvas.width), Math.round(name.y + name.height / 2)];
}

/** How many pixels of the column through that row are drawn solid. */
export async function filledHeight(page, row, share) {
  await drawn(page);
  return page.locator("canvas.lanes").evaluate(
    (canvas, [x, y]) => {
      const { left, top } = canvas.getBoundingClientRect();
      const { data } = canvas.getContext("2d").getImageData(x - left, y - top - 11, 1, 21);
      return data.filter(
        (alpha, n) => n % 4 === 3 && alpha === 255 && data[n - 1] - data[n - 3] > 40,
      ).length;
    },
    await pointIn(page, row, share),
  );
}

/** The view after `act` has changed it. */
export async function viewAfter(page, act) {
  await page.waitForFunction(() => location.hash.includes("view="));
  const before = await page.evaluate(() => /view=[^&]*/.exec(location.hash)[0]);
  await act();
  await page.waitForFunction((old) => /view=[^&]*/.exec(location.hash)[0] !== old, before);
  const [, start, end] = /view=(-?\d+),(-?\d+)/.exec(await page.evaluate(() => location.hash));
  return { start: Number(start), end: Number(end), length: end - start };
}

export async function expectText(page, selector, pattern) {
  await page.locator(selector, { hasText: pattern }).first().waitFor({ timeout: 15_000 });
}

/** With plain spaces. */
export async function textOf(page, selector) {
  return (await page.locator(selector).first().innerText()).replace(/\s+/g, " ");
}

export async function goTo(page, hash) {
  await page.evaluate((wanted) => (location.hash = wanted), hash);
  await drawn(page);
}

/** The numbers of one of the address's keys, once they are as wanted. */
export async function inAddress(page, key, holds = () => true) {
  const read = (url) => new URLSearchParams(url.hash.slice(1)).get(key)?.split(",").map(Number);
  await page.waitForURL((url) => read(url) !== undefined && holds(...read(url)));
  return read(new URL(page.url()));
}

export async function showTab(page, title) {
  await page.click(`[role=tab]:text-is('${title}')`);
}

/** An object for each row, by the headings. Its first cell is `name`. */
export function tableRows(page, selector = ".pane table") {
  return page
    .locator(selector)
    .first()
    .evaluate((table) => {
      const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
      return [...table.tBodies[0].rows].map((row) => ({
        ...Object.fromEntries([...row.cells].map((cell, n) => [headings[n], cell.textContent])),
        name: (row.querySelector(".name") ?? row.cells[0]).textContent,
      }));
    });
}

const SIZES = {
  ...{ ns: 1, µs: 1e3, ms: 1e6, s: 1e9, min: 6e10, h: 3.6e12, "%": 1, "": 1 },
  ...{ B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 },
  ...{ "B/s": 1, "kB/s": 1e3, "MB/s": 1e6, "GB/s": 1e9, "TB/s": 1e12, W: 1 },
};

/** That a figure, as the page writes it, is the number to its last digit. */
export function assertShows(text, number, what) {
  if (number === null) return assert.ok(text === undefined || text === "–", `${what}: ${text}`);
  const [, bound, digits, decimals = "", unit] =
    /^([<>]?)([-+]?[\d,]+(?:\.(\d+))?)\s?([^\s,]*)/.exec(text) ?? assert.fail(`${what}: ${text}`);
  const error = Math.abs(Number(digits.replaceAll(",", "")) - number / SIZES[unit]);
  const most = (bound ? 1 : 0.5001) * 10 ** -decimals.length;
  assert.ok(error <= most, `${what}: the page has ${text} for ${number}`);
}

/** [depth, text, figure] for each box of the flame graph, once that is drawn. */
export async function flameBoxes(page, ...choices) {
  await showTab(page, "Flame graph");
  for (const choice of choices) await page.click(`.controls button:text-is('${choice}')`);
  await page.waitForSelector(".graphs > [aria-busy=false]");
  return page.locator(".flame button:not(.link)").evaluateAll((boxes) =>
    boxes.map((box) => {
      let depth = 0;
      for (let node = box; node; node = node.parentElement) depth += node.className === "callees";
      return { depth, text: box.children[0].textContent, figure: box.children[1].textContent };
    }),
  );
}
