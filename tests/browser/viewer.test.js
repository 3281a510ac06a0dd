// The page in Chromium, both from the server and as an HTML file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import { ROOT, WARPTRACE, analysed, drawn, launchBrowser, startViewer } from "./support.js";

const CONCURRENT = `${ROOT}/tests/fixtures/concurrent.sqlite.gz`;
const ONE_STREAM = `${ROOT}/tests/fixtures/one-stream.sqlite.gz`;
const MS = 1e6;

const folder = mkdtempSync(`${tmpdir()}/warptrace-`);
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function writeHtml(...options) {
  execFileSync(WARPTRACE, ["report", ...options, "--html", `${folder}/report.html`], {
    stdio: "pipe",
  });
  return { url: pathToFileURL(`${folder}/report.html`).href, stop() {} };
}

/** A PyTorch trace of kernels, each [name, start, duration] in microseconds, and their launches. */
function writeTrace(kernels, more = [], device = 0) {
  const events = kernels.flatMap(([name, ts, dur], n) => {
    const args = { device, stream: 7, correlation: n + 1 };
    const launch = { cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 1, tid: 1 };
    return [
      { ph: "X", cat: "kernel", name, pid: 0, tid: 7, ts, dur, args },
      { ph: "X", ...launch, ts: ts - 2, dur: 1, args },
    ];
  });
  writeFileSync(`${folder}/trace.json`, JSON.stringify({ traceEvents: [...events, ...more] }));
  return `${folder}/trace.json`;
}

/** Fails the test on any script error, and on any request to another place. */
async function open(context, { url, stop }) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 850 } });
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
async function pointIn(page, row, share) {
  const name = await page.locator(".track-name", { hasText: row }).first().boundingBox();
  const canvas = await page.locator("canvas.lanes").boundingBox();
  return [Math.round(canvas.x + share * canvas.width), Math.round(name.y + name.height / 2)];
}

/** How many pixels of the column through that row are drawn solid. */
async function filledHeight(page, row, share) {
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
async function viewAfter(page, act) {
  await page.waitForFunction(() => location.hash.includes("view="));
  const before = await page.evaluate(() => /view=[^&]*/.exec(location.hash)[0]);
  await act();
  await page.waitForFunction((old) => /view=[^&]*/.exec(location.hash)[0] !== old, before);
  const [, start, end] = /view=(-?\d+),(-?\d+)/.exec(await page.evaluate(() => location.hash));
  return { start: Number(start), end: Number(end), length: end - start };
}

async function expectText(page, selector, pattern) {
  await page.locator(selector, { hasText: pattern }).first().waitFor({ timeout: 5000 });
}

for (const [mode, start] of [
  ["served", startViewer],
  ["HTML file", writeHtml],
]) {
  describe(mode, () => {
    test("three concurrent kernels are drawn over each other", async (context) => {
      const page = await open(context, await start(CONCURRENT));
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
      const page = await open(context, await start(CONCURRENT));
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
      const page = await open(context, await start(ONE_STREAM));
      await page.mouse.click(...(await pointIn(page, "stream", 0.5)));
      await expectText(page, ".details", /spin.*20\.0 ms.*waited in its stream for/);
      await page.click(".link:text('cudaLaunchKernel')");
      await expectText(page, ".details", /^cudaLaunchKernel.*launchedspin/);
    });

    test("search goes forwards, backwards and round", async (context) => {
      const page = await open(context, await start(CONCURRENT));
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
      const page = await open(context, await start(writeTrace(kernels)));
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
      const page = await open(context, await start(ONE_STREAM));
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
      const page = await open(context, await start(writeTrace(rare, others, 11)));
      await page.click(".finding:has-text('host-gaps')");
      const heading = await page.locator(".scroller :text-is('GPU 11')").boundingBox();
      const rows = await page.locator(".scroller").boundingBox();
      assert.ok(rows.y <= heading.y && heading.y + 60 < rows.y + rows.height);
      assert.equal(await page.locator(".scroller :text('stream 7')").count(), 9);
    });

    test("a mostly idle row looks mostly idle, and its gaps have a cause", async (context) => {
      const sparse = Array.from({ length: 5000 }, (_, n) => ["sparse", 100 + n * 100, 10]);
      const page = await open(context, await start(writeTrace([...sparse, ["last", 1e6, 10]])));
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
      const page = await open(context, await start(writeTrace(kernels)));
      const names = () => page.locator("tbody td:first-child").allTextContents();
      assert.deepEqual(await names(), ["c", "a", "b"]);
      await page.click("th button:text('count')");
      assert.equal((await names())[0], "b");
      await page.click("th button:text('Kernel')");
      assert.deepEqual(await names(), ["a", "b", "c"]);
    });

    test("names stay text", async (context) => {
      const name = "</script><img src=x onerror=alert(1)></noscript><img src=y>";
      const range = { ph: "X", cat: "user_annotation", name, pid: 1, tid: 1, ts: 1, dur: 2000 };
      const page = await open(
        context,
        await start(
          writeTrace(
            [
              [name, 10, 50],
              [name, 1500, 50],
            ],
            [range],
          ),
        ),
      );
      await expectText(page, "td", "<img src=x onerror=alert(1)>");
      await expectText(page, ".finding", "</script><img");
      await page.mouse.click(...(await pointIn(page, "ranges", 0.5)));
      await expectText(page, ".details", name);
      assert.equal(await page.locator("img").count(), 0);
    });

    test("a selection is named, and its slices keep their times", async (context) => {
      const page = await open(context, await start(CONCURRENT, "--from", "530ms", "--to", "535ms"));
      await expectText(page, ".selection", "from 530");
      await page.mouse.click(...(await pointIn(page, "stream", 0.5)));
      await expectText(page, ".details", /duration20\.0 ms/);
    });

    test("a log opens as plots", async (context) => {
      const rows = [1, 2, 3, 4].map((n) => `2021/10/16 11:05:0${n}.000, 0, ${n * 10} %\n`);
      writeFileSync(`${folder}/log`, ["timestamp, index, utilization.gpu [%]\n", ...rows].join(""));
      const page = await open(context, await start(`${folder}/log`));
      await page.mouse.move(...(await pointIn(page, "utilisation", 0.6)));
      await expectText(page, ".tooltip", "utilisation: 30%");
      await expectText(page, ".gpu", "mean 25%");
    });

    test("counters are plots, and kernels have their bounds", async (context) => {
      const page = await open(context, await start(`${ROOT}/tests/fixtures/format-1.5.wtr`));
      await page.mouse.move(...(await pointIn(page, "tensor pipe", 0.15)));
      await expectText(page, ".tooltip", "tensor pipe: 0%");
      await expectText(page, "tr", /uncoalesced.*12%4%latency/);
    });

    test("themes and the list of keys", async (context) => {
      const page = await open(context, await start(CONCURRENT));
      await page.keyboard.press("t");
      assert.equal(await page.getAttribute("html", "data-theme"), "dark");
      await page.keyboard.press("?");
      await expectText(page, "dialog[open]", "zoom in and out");
    });
  });
}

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

test("a large HTML file says that it is coarser", async (context) => {
  const kernels = Array.from({ length: 140_000 }, (_, n) => ["k", 10 + n * 10, 5]);
  const page = await open(context, writeHtml(writeTrace(kernels)));
  await expectText(page, ".warning", "coarser timeline");
  assert.ok((await filledHeight(page, "stream", 0.5)) >= 8);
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

test("the page says when the server is gone", async (context) => {
  const viewer = await startViewer(CONCURRENT);
  const page = await open(context, viewer);
  await viewer.stop();
  await expectText(page, ".error", "no longer running");
});

test("a recording that exceeds the memory limit has an overview, and loads what is zoomed into", async (context) => {
  const kernels = Array.from({ length: 60_000 }, (_, n) => [`kernel${n % 7}`, 10 + 10 * n, 6]);
  execFileSync(WARPTRACE, ["export", writeTrace(kernels), "-o", `${folder}/large.wtr`]);
  process.env.WARPTRACE_MEMORY_MIB = "16";
  const viewer = await startViewer(`${folder}/large.wtr`).finally(() => {
    delete process.env.WARPTRACE_MEMORY_MIB;
  });
  const page = await open(context, viewer);
  const notice = (text) => page.locator(".notices p", { hasText: text }).waitFor();
  await notice("This is an overview");

  await page.goto(`${viewer.url}#view=${300 * MS},${300.1 * MS}`);
  await notice("The timeline holds");
  await analysed(page);
  await page.keyboard.press("/");
  await page.keyboard.type("kernel3");
  await page.keyboard.press("Enter");
  await page.locator(".drawer", { hasText: "kernel3" }).waitFor();

  const first = page.url().split("#")[0];
  await page.goto(`${first}#view=${10 * MS},${10.1 * MS}`);
  await page.waitForURL((url) => !url.href.startsWith(first));
  await notice("The timeline holds");
  await page.getByText("Show all").click();
  await notice("This is an overview");
});
