// What the Python module gives a notebook, in a page that stands for one.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";

import { TRAINING, browser, json, writeTrace } from "./pages.js";
import { WARPTRACE, analysed, drawn } from "./support.js";

async function showInline(context, file) {
  const script = "import sys, warptrace; print(warptrace.open(sys.argv[1])._repr_html_())";
  const output = execFileSync("python3", ["-B", "-X", "utf8", "-c", script, file], {
    cwd: `${dirname(WARPTRACE)}/../python`,
    maxBuffer: 1 << 26,
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 1400 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.setContent(`<!doctype html>${output}`);
  const frame = await (await page.waitForSelector("iframe")).contentFrame();
  await analysed(frame);
  await drawn(frame);
  return { page, frame };
}

test("it has the findings and a timeline that leaves the notebook's history alone", async (context) => {
  const { page, frame } = await showInline(context, TRAINING);
  const { id } = json("report", TRAINING).findings[0];
  assert.ok((await page.textContent("body > pre")).includes(id));
  assert.ok((await frame.textContent(".summary")).includes(id));
  const entries = await page.evaluate(() => history.length);
  await frame.getByText(id).first().click();
  await drawn(frame);
  await page.waitForTimeout(400); // the address would have been written by now
  assert.equal(await page.evaluate(() => history.length), entries);
});

test("names stay text", async (context) => {
  const name = `"></pre></iframe><img src=x>&amp;`;
  const { page, frame } = await showInline(context, writeTrace([[name, 100, 50]]));
  assert.equal((await page.$$("img")).length + (await frame.$$("img")).length, 0);
  assert.ok((await page.textContent("body > pre")).includes(name));
});
