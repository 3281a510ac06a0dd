// The timeline in Chromium, both from the server and as an HTML file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import {
  MS,
  expectText,
  filledHeight,
  folder,
  inAddress,
  inBothModes,
  open,
  pointIn,
  tableRows,
  viewAfter,
  writeTrace,
} from "./pages.js";
import { ROOT, WARPTRACE, analysed, startViewer } from "./support.js";

const CONCURRENT = `${ROOT}/tests/fixtures/concurrent.sqlite.gz`;
const ONE_STREAM = `${ROOT}/tests/fixtures/one-stream.sqlite.gz`;

inBothModes((show) => {
  test("three concurrent kernels are drawn over each other", async (context) => {
    const page = await show(context, CONCURRENT);
    const rows = await page.locator(".track-name.stream").allTextContents();
    assert.equal(rows.length, 3);
    for (const row of rows) {
      assert.ok((await filledHeight(page, row, 0.5)) >= 19, row);
      assert.equal(await filledHeight(page, row, 0.005), 0, row);
    }
    await page.mouse.move(...(await pointIn(page, "kernels running", 0.5)));
    await expectText(page, ".tooltip", "kernels running: 3");
  });

  test("wheel, drag and keys move the view, and a reload keeps it", async (context) => {
    const page = await show(context, CONCURRENT);
    const [x, y] = await pointIn(page, "stream", 0.5);
    await page.mouse.move(x, y);
    const zoomed = await viewAfter(page, () => page.mouse.wheel(0, -600));
    assert.ok(zoomed.length < 6 * MS);
    const dragged = await viewAfter(page, async () => {
      await page.mouse.down();
      await page.mouse.move(x - 200, y, { steps: 2 });
      await page.mouse.up();
    });
    assert.ok(dragged.start > zoomed.start && Math.abs(dragged.length - zoomed.length) <= 1);
    const closer = await viewAfter(page, () => page.keyboard.press("w"));
    assert.ok(closer.length < dragged.length);
    await page.reload();
    await analysed(page);
    const left = await viewAfter(page, () => page.keyboard.press("a"));
    assert.ok(left.start < closer.start && Math.abs(left.length - closer.length) <= 2);
    assert.ok((await viewAfter(page, () => page.keyboard.press("0"))).length > 20 * MS);
  });

  test("a kernel leads to its launch and to what it waited for", async (context) => {
    const page = await show(context, ONE_STREAM);
    await page.mouse.click(...(await pointIn(page, "stream", 0.5)));
    await expectText(page, ".details", /spin.*20\.0 ms.*waited in its stream for/);
    await page.click(".link:text('cudaLaunchKernel')");
    await expectText(page, ".details", /^cudaLaunchKernel.*launchedspin/);
  });

  test("search goes forwards, backwards and round", async (context) => {
    const page = await show(context, CONCURRENT);
    await page.keyboard.press("/");
    await page.keyboard.type("SPIN");
    await expectText(page, ".matches", "3 matches");
    const rows = await page.locator(".track-name.stream").allTextContents();
    for (const [key, row] of [
      ["Enter", 0],
      ["Enter", 1],
      ["Shift+Enter", 0],
      ["Shift+Enter", 2],
    ]) {
      await page.keyboard.press(key);
      await expectText(page, ".details", rows[row]);
    }
  });

  test("a match that its neighbours hide is marked on the axis", async (context) => {
    const kernels = Array.from({ length: 9000 }, (_, n) => ["common", 10 + n * 10, 8]);
    kernels[4500] = ["rare", 45_010, 1];
    const page = await show(context, writeTrace(kernels), "--no-steps");
    await page.fill("input", "rare");
    await page.waitForFunction(() => {
      const canvas = document.querySelector("canvas.ruler");
      const { data } = canvas
        .getContext("2d")
        .getImageData(canvas.width / 2 - 3, canvas.height - 2, 6, 1);
      return data.some((red, n) => n % 4 === 0 && red - data[n + 2] > 100);
    });
  });

  test("a finding zooms to its evidence and measures it", async (context) => {
    const page = await show(context, ONE_STREAM);
    const report = JSON.parse(execFileSync(WARPTRACE, ["report", "--json", ONE_STREAM]));
    const { start_ns, end_ns } = report.findings[0];
    const view = await viewAfter(page, () => page.click(".finding:has-text('same-stream')"));
    assert.ok(view.start < start_ns && end_ns < view.end && view.length < 50 * MS);
    await expectText(page, ".range-figures", /a kernel ran20\.0 ms · 100%.*spin120\.0 ms/);
  });

  test("a finding opens its GPU and scrolls to it", async (context) => {
    const others = Array.from({ length: 11 }, (_, n) => {
      const args = { device: n, stream: 7 };
      return { ph: "X", cat: "kernel", name: "steady", pid: n, tid: 7, ts: 0, dur: 9000, args };
    });
    const rare = Array.from({ length: 9 }, (_, n) => ["rare", 10 + n * 5000, 100]);
    const page = await show(context, writeTrace(rare, others, { device: 11 }));
    await page.click(".finding:has-text('host-gaps')");
    const heading = await page.locator(".scroller :text-is('GPU 11')").boundingBox();
    const rows = await page.locator(".scroller").boundingBox();
    assert.ok(rows.y <= heading.y && heading.y + 60 < rows.y + rows.height);
    assert.equal(await page.locator(".scroller :text('stream 7')").count(), 9);
  });

  test("a mostly idle row looks mostly idle, and its gaps have a cause", async (context) => {
    const sparse = Array.from({ length: 5000 }, (_, n) => ["sparse", 100 + n * 100, 10]);
    const page = await show(context, writeTrace([...sparse, ["last", 1e6, 10]]), "--no-steps");
    const height = await filledHeight(page, "stream", 0.25);
    assert.ok(height >= 1 && height <= 4, String(height));
    await page.mouse.click(...(await pointIn(page, "idle", 0.75)));
    await expectText(page, ".details", /The GPU was idle.*host-busy/);
  });

  test("the kernel table sorts", async (context) => {
    const kernels = [
      ["a", 10, 5],
      ["b", 20, 1],
      ["b", 30, 1],
      ["c", 40, 9],
    ];
    const page = await show(context, writeTrace(kernels));
    const names = async () => (await tableRows(page)).map(({ name }) => name);
    assert.deepEqual(await names(), ["c", "a", "b"]);
    await page.click("th button:text('count')");
    assert.equal((await names())[0], "b");
    await page.click("th button:text('Kernel')");
    assert.deepEqual(await names(), ["a", "b", "c"]);
  });

  test("a selection is named, and its slices keep their times", async (context) => {
    const page = await show(context, CONCURRENT, "--from", "530ms", "--to", "535ms");
    await expectText(page, ".selection", "from 530");
    await page.mouse.click(...(await pointIn(page, "stream", 0.5)));
    await expectText(page, ".details", /duration20\.0 ms/);
  });

  test("counters are plots, and kernels have their bounds", async (context) => {
    const page = await show(context, `${ROOT}/tests/fixtures/format-1.5.wtr`, "--no-steps");
    await page.mouse.move(...(await pointIn(page, "tensor pipe", 0.15)));
    await expectText(page, ".tooltip", "tensor pipe: 0%");
    await expectText(page, "tr", /uncoalesced.*unknown12%4%latency/);
  });

  test("themes and the list of keys", async (context) => {
    const page = await show(context, CONCURRENT);
    await page.keyboard.press("t");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    await page.keyboard.press("?");
    await expectText(page, "dialog[open]", "zoom in and out");
  });
});

test("warnings are in plain sight", async (context) => {
  const lost = {
    ph: "X",
    cat: "kernel",
    name: "k",
    pid: 0,
    tid: 7,
    ts: 0,
    dur: 0,
    args: { device: 0 },
  };
  const page = await open(context, await startViewer(writeTrace([["a", 10, 5]], [lost])));
  await expectText(page, ".warning", /times/);
});

test("a slice may have any width left in view", async (context) => {
  const page = await open(
    context,
    await startViewer(
      writeTrace([
        ["a", 2, 1000],
        ["b", 9000, 1],
      ]),
    ),
  );
  const { width } = await page.locator("canvas.lanes").boundingBox();
  for (let pixels = 0; pixels < 12; pixels++) {
    const start = 1_002_000 - 1000 * pixels;
    await page.evaluate((hash) => (location.hash = hash), `view=${start},${start + 1000 * width}`);
    assert.equal(await filledHeight(page, "stream", 0.5), 0);
  }
});

test("a recording that exceeds the memory limit has an overview, and loads what is zoomed into", async (context) => {
  const kernels = Array.from({ length: 60_000 }, (_, n) => [`kernel${n % 7}`, 10 + 10 * n, 6]);
  execFileSync(WARPTRACE, ["export", writeTrace(kernels), "-o", `${folder}/large.wtr`]);
  process.env.WARPTRACE_MEMORY_MIB = "16";
  const viewer = await startViewer(`${folder}/large.wtr`, "--no-steps").finally(() => {
    delete process.env.WARPTRACE_MEMORY_MIB;
  });
  const page = await open(context, viewer);
  const notice = (text) => page.locator(".notices p", { hasText: text }).waitFor();
  await notice("This is an overview");
  await page.keyboard.press("m");
  await expectText(page, ".range-figures", /busyabout 360 ms · [\d.]+%$/);

  await page.goto(`${viewer.url}#view=${300 * MS},${300.1 * MS}`);
  await notice("The timeline holds");
  await analysed(page);
  await page.keyboard.press("/");
  await page.keyboard.type("kernel3");
  await page.keyboard.press("Enter");
  await inAddress(page, "slice"); // the table of kernels has that name before the search has ended
  await page.locator(".drawer", { hasText: "kernel3" }).waitFor();

  const first = page.url().split("#")[0];
  await page.goto(`${first}#view=${10 * MS},${10.1 * MS}`);
  await page.waitForURL((url) => !url.href.startsWith(first));
  await notice("The timeline holds");
  await page.getByText("Show all").click();
  await notice("This is an overview");
});
