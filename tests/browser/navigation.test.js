// Search, tables, the keyboard and the history.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  MS,
  REAL,
  TRAINING,
  expectText,
  goTo,
  inAddress,
  inBothModes,
  json,
  onHost,
  pointIn,
  showTab,
  tableRows,
  viewAfter,
  writeTrace,
} from "./pages.js";
import { analysed, drawn } from "./support.js";

const ADD = "void at::native::add<float>(float*, int)";
const LONG = `void fuse<${"Functor<float>, ".repeat(150)}`;

function writeSimilarNames() {
  const names = [
    "void other::add<float>(double*)",
    ADD,
    ADD,
    `${LONG}A>()`,
    `${LONG}B>()`,
    `${LONG}B>()`,
  ];
  const kernels = names.map((name, n) => [name, 100 + 100 * n, 10 + n]);
  const operators = kernels.map(([, ts], n) =>
    onHost("cpu_op", n === 2 ? "aten::add" : "aten::add_", ts - 5, 10),
  );
  return writeTrace(kernels, operators);
}

async function expectCopied(page, text) {
  await page.evaluate(async (wanted) => {
    while ((await navigator.clipboard.readText()) !== wanted)
      await new Promise(requestAnimationFrame);
    await navigator.clipboard.writeText("");
  }, text);
}

const focused = (page) => page.evaluate(() => document.activeElement.textContent);

inBothModes((show) => {
  test("a click on a row finds that row's slices, and no similar ones", async (context) => {
    const page = await show(context, writeSimilarNames());
    for (const [n, { count }] of (await tableRows(page)).entries()) {
      await page.locator("tbody tr").nth(n).click();
      await expectText(page, ".matches", new RegExp(`^${count} match`));
    }
    for (const tab of ["Ranges", "Operators"]) {
      await showTab(page, tab);
      await page.click("tr:has(.name:text-is('aten::add'))");
      await expectText(page, ".matches", /^1 match/);
    }
    await page.fill("input", '"aten::add"');
    await page.keyboard.press("Enter");
    await expectText(page, ".details h3", /^aten::addcopy$/);
  });

  test("the first row of every table leads to what it counts", async (context) => {
    const job = `${REAL}/fsdp-slow`;
    const [page, report] = [await show(context, job), json("report", job)];
    await page.click(".scope button:text('whole run')");
    const ofKind = report.collectives.filter(({ name }) => name === report.collectives[0].name);
    for (const [tab, count] of [
      ["Copies", report.copies[0].count],
      ["Lines", report.lines[0].launches],
      ["Operators", report.operators[0].launches],
      ["Calls", report.calls[0].count],
      ["Ranges", report.ranges[0].count],
      ["Collectives", ofKind.reduce((sum, row) => sum + row.count, 0)],
    ]) {
      await showTab(page, tab);
      await page.click("tbody tr");
      await expectText(page, ".matches", new RegExp(`^${count.toLocaleString("en-US")} match`));
    }
    await showTab(page, "GPUs");
    await page.click("tr:has-text('rank 1')");
    await inAddress(page, "scroll", (top) => top > 0);
    await showTab(page, "Memory");
    await page.click("tbody tr");
    await expectText(page, ".graphs", "At the peak of the whole run");
  });

  test("full names and namespaces are found, numbered and copied", async (context) => {
    const page = await show(context, writeSimilarNames());
    for (const text of ["at::native", ADD]) {
      await page.fill("input", text);
      await expectText(page, ".matches", /^2 matches$/);
    }
    for (const place of ["1 of 2", "2 of 2", "1 of 2"]) {
      await page.keyboard.press("Enter");
      await expectText(page, ".matches", place);
    }
    await page.click(".details .copy");
    await expectCopied(page, ADD);
  });

  test("names keep their room at 1024 pixels", async (context) => {
    const page = await show(context, `${REAL}/fsdp-slow`);
    await page.setViewportSize({ width: 1024, height: 768 });
    for (const tab of ["Kernels", "Ranges", "Idle gaps"]) {
      await showTab(page, tab);
      assert.ok((await page.locator("tbody td").first().boundingBox()).width >= 250, tab);
    }
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  test("tables are reached and used by key", async (context) => {
    const page = await show(context, writeSimilarNames());
    for (const key of ["b", "ArrowDown", "c"]) await page.keyboard.press(key);
    await expectCopied(page, `${LONG}B>()`);
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    assert.equal(await page.inputValue("input"), `kernel:${ADD}`);
    for (const key of ["b", "ArrowRight"]) await page.keyboard.press(key);
    await expectText(page, "[role=tab][aria-selected=true]", "Operators");
  });

  test("a range is measured by key", async (context) => {
    const page = await show(context, writeSimilarNames());
    await page.keyboard.press("ArrowRight");
    await expectText(page, ".details", /^add<float>/);
    await page.keyboard.press("Shift+ArrowRight");
    await page.keyboard.press("Shift+ArrowRight");
    await expectText(page, ".range-figures", /^212 µs from.*a kernel ran33.0 µs/);
    await page.keyboard.press("m");
    await expectText(page, ".range-figures", /^12.0 µs from/);
  });

  test("folding keeps the focus, and the address keeps the rows and the scroll", async (context) => {
    const page = await show(context, TRAINING);
    await page.locator(".group-name", { hasText: "Thread 2150" }).focus();
    await page.keyboard.press("Enter");
    assert.match(await focused(page), /^Thread 2150/);
    await page.locator(".fold").first().focus();
    await page.keyboard.press("Enter");
    assert.equal(await focused(page), "less");
    await page.locator(".scroller").evaluate((node) => (node.scrollTop = 90));
    await inAddress(page, "scroll", (top) => top === 90);
    await page.reload();
    await analysed(page);
    assert.equal(await page.locator(".scroller").evaluate((node) => node.scrollTop), 90);
    assert.equal(await page.locator(".fold").first().textContent(), "less");
    await expectText(page, ".group-name[aria-expanded=false]", "Thread 2150");
  });

  test("a reload keeps the view of all work, and does not go back to a step", async (context) => {
    const page = await show(context, TRAINING);
    await inAddress(page, "view", (start, end) => end - start < 300 * MS);
    const all = await viewAfter(page, () => page.keyboard.press("0"));
    await page.reload();
    await analysed(page);
    assert.ok((await viewAfter(page, () => page.keyboard.press("d"))).length >= all.length - 2);
  });

  test("Back undoes a jump, and Forward does it again", async (context) => {
    const page = await show(context, TRAINING);
    const first = await inAddress(page, "view", (start, end) => end - start < 300 * MS);
    const found = await viewAfter(page, () => page.click(".finding:has-text('lazy-loading')"));
    await expectText(page, ".range-figures", "idle");
    await page.goBack();
    await page.locator(".range-figures").waitFor({ state: "detached" });
    const moved = await viewAfter(page, () => page.keyboard.press("d"));
    assert.ok(moved.start > first[0] && moved.start < first[1]);
    await page.goForward();
    await expectText(page, ".range-figures", "idle");
    assert.equal((await inAddress(page, "view"))[0], found.start);
  });

  test("a double click in a range zooms to it, and a click outside clears it", async (context) => {
    const page = await show(
      context,
      writeTrace([
        ["a", 2, 4000],
        ["b", 9000, 1000],
      ]),
    );
    await goTo(page, `view=0,${10 * MS}&range=${3 * MS},${5 * MS}`);
    for (const share of [0.35, 0.45]) {
      await page.mouse.dblclick(...(await pointIn(page, "stream", share)));
      await inAddress(page, "view", (start, end) => start > MS && end < 7 * MS);
      assert.deepEqual(await inAddress(page, "range"), [3 * MS, 5 * MS]);
      await goTo(page, `view=0,${10 * MS}&range=${3 * MS},${5 * MS}`);
    }
    await page.mouse.click(...(await pointIn(page, "stream", 0.7)));
    await drawn(page);
    await page.waitForURL((url) => !url.hash.includes("range="));
  });
});
