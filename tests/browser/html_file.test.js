// What only an HTML file has: a limit on its size, and an end that can be lost.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import {
  TRAINING,
  assertShows,
  browser,
  expectText,
  filledHeight,
  flameBoxes,
  folder,
  goTo,
  json,
  onHost,
  open,
  textOf,
  writeHtml,
  writeTrace,
} from "./pages.js";
import { WARPTRACE } from "./support.js";

test("a large file is coarser, but keeps its typical step, its counts and its sums", async (context) => {
  const [STEPS, KERNELS] = [150, 1000];
  const kernels = Array.from({ length: STEPS * KERNELS }, (_, n) => [
    n % KERNELS === 500 ? "rare" : "k",
    10 + n * 10,
    n % KERNELS === 500 ? 1 : 5,
  ]);
  const steps = Array.from({ length: STEPS }, (_, n) =>
    onHost("user_annotation", `ProfilerStep#${n}`, 5 + n * KERNELS * 10, KERNELS * 10 - 1),
  );
  const trace = writeTrace(kernels, steps);
  const [page, report] = [await open(context, writeHtml(trace)), json("report", trace)];
  assert.ok(statSync(`${folder}/report.html`).size < 19e6);
  await expectText(page, ".notices", "coarser timeline");

  await page.keyboard.press("ArrowRight");
  await expectText(page, ".details", /^k.*duration5.00 µs.*launched by/);
  await page.click(".link:text('typical')");
  await expectText(page, ".range-figures", /k9995.00 ms.*rare11.00 µs/);
  assert.doesNotMatch(await textOf(page, ".range-figures"), /estimates/);
  await page.fill("input", "rare");
  await expectText(page, ".matches", `${STEPS} matches`);

  await goTo(page, "view=0,1500000000");
  assert.ok((await filledHeight(page, "stream", 0.5)) >= 8);
  assertShows(
    (await flameBoxes(page))[0].figure,
    report.in_steps.devices[0].kernel_sum_ns,
    "steps",
  );
  await goTo(page, "range=1000300000,1200300000&tab=selection");
  await expectText(page, ".range-figures", /These are estimates.*a kernel ran99.\d ms/);
});

test("a recording over the memory limit gives no figures for what the file lacks", async (context) => {
  const kernels = Array.from({ length: 200_000 }, (_, n) => [`kernel${n % 7}`, 10 + 10 * n, 6]);
  execFileSync(WARPTRACE, ["export", writeTrace(kernels), "-o", `${folder}/large.wtr`]);
  process.env.WARPTRACE_MEMORY_MIB = "16";
  context.after(() => delete process.env.WARPTRACE_MEMORY_MIB);
  const page = await open(context, writeHtml(`${folder}/large.wtr`));
  await expectText(page, ".warning", "around a typical step");
  await page.click(".link:text('typical')");
  await expectText(page, ".range-figures", /busy42.0 µs · 60.0%/);
  await goTo(page, "range=1990000000,1991000000&tab=selection");
  await expectText(page, ".of-range", /^That reaches beyond the part/);
  await page.fill("input", "kernel3");
  await expectText(page, ".matches", "in this part");
});

test("a file that is cut anywhere says so, and shows the report that it has", async (context) => {
  const { url } = writeHtml(TRAINING);
  const whole = readFileSync(`${folder}/report.html`, "latin1");
  const page = await browser.newPage();
  context.after(() => page.close());
  const marks = ["<style>", "<script>", '<script class="run"'].map((mark) => whole.indexOf(mark));
  const damaged = `${whole.slice(0, -5000)}${whole.slice(-1000)}`;
  const cuts = [...marks.map((at) => at + 100), whole.length - 100].map((at) => whole.slice(0, at));
  for (const text of [...cuts, damaged]) {
    writeFileSync(`${folder}/report.html`, text, "latin1");
    await page.goto(url);
    await expectText(page, "#fallback:visible", /cut short[^]*host-gaps: saves about/);
  }
});
