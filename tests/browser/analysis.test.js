// From a finding to the step, the line and the byte.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  MS,
  OUT_OF_MEMORY,
  REAL,
  TRAINING,
  assertShows,
  expectText,
  flameBoxes,
  goTo,
  inAddress,
  inBothModes,
  json,
  onHost,
  pointIn,
  showTab,
  tableRows,
  textOf,
  writeTrace,
} from "./pages.js";
import { ROOT } from "./support.js";

const AFTER = `${ROOT}/examples/image_classifier/after.wtr`;

/** How many pixels of a canvas's column have that colour. */
function pixelsOfColour(page, canvas, share, colour) {
  return page.locator(canvas).evaluate(
    (node, [x, rgb]) => {
      const { data } = node.getContext("2d").getImageData(x * node.width, 0, 1, node.height);
      return data.filter((_, n) => n % 4 === 0 && rgb.every((own, m) => data[n + m] === own))
        .length;
    },
    [share, colour.match(/\w\w/g).map((hex) => parseInt(hex, 16))],
  );
}

inBothModes((show) => {
  test("it opens on the verdict and on a typical step", async (context) => {
    const [page, { steps }] = [await show(context, TRAINING), json("report", TRAINING)];
    await expectText(page, ".summary > :first-child", /^Time is lost59 steps/);
    const isOneStep = (start, end) => end - start < 1.2 * steps.median_ns;
    const [start, end] = await inAddress(page, "view", isOneStep);
    assert.ok(steps.start_ns < start && end < steps.end_ns && end - start > steps.median_ns);
  });

  test("the strip shows the slow steps, and a click or a key goes to a step", async (context) => {
    const file = `${REAL}/checkpoint-faulty.wtr`;
    const [page, { steps }] = [await show(context, file), json("report", file)];
    const shares = Array.from({ length: steps.count }, (_, n) => (n + 0.5) / steps.count);
    const slow = [];
    for (const share of shares)
      if ((await pixelsOfColour(page, "canvas.steps", share, "e06a1b")) > 0) slow.push(share);
    assert.equal(slow.length, 8); // every tenth saves a checkpoint
    const strip = await page.locator("canvas.steps").boundingBox();
    await page.mouse.click(strip.x + slow[2] * strip.width, strip.y + 10);
    const [start, end] = await inAddress(page, "range");
    assert.ok(end - start > 20 * steps.median_ns);
    const number = shares.indexOf(slow[2]) + 1;
    await expectText(page, ".range-figures", new RegExp(`^Step ${number}: .*copy device to host`));
    await page.keyboard.press("]");
    await inAddress(page, "range", (next) => next === end);
    await page.click(".link:text('slowest')");
    await inAddress(page, "range", (from, to) => to - from === steps.p99_ns);
  });

  test("the longest gaps are listed with their thread, operator and line", async (context) => {
    const page = await show(context, TRAINING);
    await showTab(page, "Idle gaps");
    const gaps = await tableRows(page);
    const lengths = gaps.map(({ length }) => parseFloat(length));
    assert.deepEqual(
      lengths,
      lengths.toSorted((a, b) => b - a),
    );
    assert.match(gaps[0].name, /^train.py:28 +photo = Image.open/);
    assert.equal(gaps[0].cause, "host-busy: loading data");
    assert.match(gaps[0].thread, /^Main thread .*process 2105/);
    assert.equal(gaps[0].operator, "before aten::copy_");
    await page.click("tbody tr");
    await showTab(page, "Selection");
    await expectText(page, ".details", /The GPU was idle.*in __getitem__.*for photos, labels in/);
  });

  test("a gap is not blamed on an operator that covers a tenth of it", async (context) => {
    const kernels = Array.from({ length: 7 }, (_, n) => ["k", 10 + n * 10_000, 10]);
    const operators = kernels.slice(1).flatMap(([, ts], n) => {
      const before = n < 5 ? ["aten::brief", ts - 5500, 1000] : ["aten::long", ts - 9000, 8000];
      return [onHost("cpu_op", ...before), onHost("cpu_op", "aten::next", ts - 5, 10)];
    });
    const frame = onHost("python_function", "train.py(3): main", 0, 70_000);
    const file = writeTrace(kernels, [...operators, frame]);
    const page = await show(context, file, "--no-steps");
    await showTab(page, "Idle gaps");
    const named = (await tableRows(page)).map(({ operator }) => operator).sort();
    assert.deepEqual(named, ["aten::long", ...Array(5).fill("before aten::next")]);
    assert.doesNotMatch(await textOf(page, ".finding"), /\(aten::/);
  });

  test("a kernel shows its stack and source, and a thread its samples", async (context) => {
    const page = await show(context, TRAINING);
    await inAddress(page, "view", (start, end) => end - start < 300 * MS);
    await page.mouse.move(...(await pointIn(page, "state", 0.3)));
    await expectText(page, ".tooltip", "loading data");
    await page.mouse.click(...(await pointIn(page, /^Python/, 0.3)));
    await expectText(page, ".stack", /train.py:28 in __getitem__photo = Image.open.*in main/);
    await page.fill("input", "wgrad");
    await page.keyboard.press("Enter");
    await expectText(page, ".details", /classconvolution/);
    const stack = await textOf(page, ".stack");
    assert.match(stack, /^aten::convolution_backward .*\(backward pass\).*frames in torch/);
    assert.match(stack, /train.py:44 in main scores = model\(/);
  });

  test("the flame graph follows the range, zooms, and leads to the timeline", async (context) => {
    const [page, report] = [await show(context, TRAINING), json("report", TRAINING)];
    const [all] = await flameBoxes(page);
    assertShows(
      all.figure,
      report.in_steps.lines.reduce((sum, row) => sum + row.gpu_ns, 0),
      "steps",
    );
    const idle = (await flameBoxes(page, "idle time")).map(({ text }) => text).join("\n");
    assert.match(idle, /train.py:28 .*\nPIL: Image.py:\d+ in resize/);
    await flameBoxes(page, "GPU time");
    await page.click(".link:text('typical')");
    await expectText(page, ".graphs", "In the measured 177");
    const [step] = await flameBoxes(page);
    assert.ok(Math.abs(parseFloat(step.figure) * MS - report.steps.busy_ns) < MS, step.figure);
    await page.click(".flame button:has-text('aten::convolution_backward')");
    assert.ok((await flameBoxes(page)).every(({ text }) => !text.startsWith("aten::cudnn")));
    await page.click(".flame .link");
    const { launches } = report.operators.find(({ name }) => name === "aten::convolution_backward");
    await expectText(page, ".matches", `${launches.toLocaleString("en-US")} matches`);
  });

  test("memory is stacked by owner, and its peak leads to the bytes", async (context) => {
    const [page, report] = [await show(context, OUT_OF_MEMORY), json("report", OUT_OF_MEMORY)];
    await expectText(page, ".verdict", /^Failed: out-of-memory.*GiB held by train.py:18/);
    await expectText(page, ".bands", /^train.py:20train.py:18othercached$/);
    const peak = await textOf(page, ".memory .peak");
    assertShows(peak.slice("peak ".length), report.memory.peak_bytes, "the peak");
    await page.click(".memory .peak");
    await page.waitForSelector(".owners");
    for (const [n, { bytes, line }] of report.memory.owners.entries()) {
      assertShows(await page.locator(".owners dt").nth(n).textContent(), bytes, line);
      assert.match(await page.locator(".owners dd").nth(n).textContent(), RegExp(`:${line} `));
    }
    const [start] = await inAddress(page, "view", (from) => from > 12_000 * MS);
    await goTo(page, `view=${start + 2000 * MS},${start + 2001 * MS}`);
    const [lower, upper] = await Promise.all(
      ["4aa0dd", "f0b232"].map((colour) => pixelsOfColour(page, "canvas.lanes", 0.5, colour)),
    );
    const [first, second] = report.memory.owners;
    assert.ok(
      Math.abs(lower / (lower + upper) - second.bytes / (first.bytes + second.bytes)) < 0.03,
    );
  });

  for (const job of ["fsdp-slow", "ranks-slow.wtr"]) {
    test(`the slowest rank of ${job} is named, and a collective leads to its peer`, async (context) => {
      const page = await show(context, `${REAL}/${job}`);
      await showTab(page, "Ranks");
      await expectText(page, "tr", /^rank 1 .*\(the slowest\)/);
      await page.click(".finding:has-text('straggler')");
      const [start, end] = await inAddress(page, "range");
      await goTo(page, `view=${start + (end - start) / 4},${end - (end - start) / 4}`);
      const streams = await page.locator(".track-name.stream .name").allTextContents();
      for (const stream of streams) {
        await page.mouse.move(...(await pointIn(page, stream, 0.5)));
        if (await page.locator(".tooltip:visible", { hasText: "nccl" }).count()) break;
      }
      await page.mouse.down();
      await page.mouse.up();
      await expectText(page, ".details", /rank 1 came last.*waited for others\d+\.?\d*\sms/);
      const waited = /waited for others (\S+ ms)/.exec(await textOf(page, ".details"))[1];
      await page.click("dt:text('rank 1 came last') + dd button");
      await expectText(page, ".details", /rank 0 waited.*waited for othersno/);
      assert.ok((await textOf(page, ".details")).includes(`rank 0 waited ${waited}`));
    });
  }

  test("two runs' steps lie side by side, with what changed", async (context) => {
    const [page, diff] = [
      await show(context, "--diff", TRAINING, AFTER),
      json("diff", TRAINING, AFTER),
    ];
    const [before, after] = (await textOf(page, ".verdict .headline")).split(" → ");
    assertShows(before, diff.steps.before_ns, "before");
    assertShows(after, diff.steps.after_ns, "after");
    await expectText(page, ".verdict", "fixedhost-gaps");
    for (const [tab, rows] of [
      ["Lines", diff.steps.lines],
      ["Changes in a step", diff.steps.changes],
    ]) {
      await showTab(page, tab);
      const shown = await tableRows(page);
      assert.equal(shown.length, rows.length);
      for (const [n, row] of rows.entries()) {
        assertShows(shown[n].before, row.before_ns, shown[n].name);
        assertShows(shown[n].after, row.after_ns, shown[n].name);
        assertShows(shown[n].change, row.delta_ns, shown[n].name);
      }
    }

    const lengths = async (holds) => {
      const views = [
        await inAddress(page, "view", holds),
        await inAddress(page, "after-view", holds),
      ];
      return views.map(([start, end]) => end - start);
    };
    const [one, other] = await lengths();
    assert.ok(Math.abs(one - other) <= 1 && one < 1.1 * diff.steps.before_ns);
    await page.mouse.move(...(await pointIn(page, "idle", 0.3)));
    await expectText(page, ".tooltip", "idle: host-busy");
    await page.mouse.wheel(0, -400);
    const zoomed = await lengths((start, end) => end - start < one / 2);
    assert.ok(Math.abs(zoomed[0] - zoomed[1]) <= 1);
    await page.click("tr:has-text('wgrad')");
    await expectText(page, ".matches", /^\d+ → \d+ matches$/);
    await showTab(page, "Flame graphs");
    await expectText(
      page,
      ".graphs",
      /Before: In the steps.*train.py:44.*After: In the steps.*train.py:44/,
    );
  });

  test("a hang is what the page opens on, with the kernel that did not end", async (context) => {
    const file = `${REAL}/stuck-kernel.wtr`;
    const [page, { failure }] = [await show(context, file), json("report", file)];
    await inAddress(page, "view", (start, end) => start < failure.start_ns && end > failure.end_ns);
    await page.mouse.click(...(await pointIn(page, "not ended", 0.6)));
    await expectText(page, ".details", /^wait_flag.*launched by/);

    // Of several files, each message counts from its own start.
    const files = [`${REAL}/healthy.wtr`, file];
    const [both, report] = [await show(context, ...files), json("report", ...files)];
    await both.click(".verdict .link");
    assert.deepEqual(await inAddress(both, "range"), [
      report.failure.start_ns,
      report.failure.end_ns,
    ]);
    await both.mouse.move(...(await pointIn(both, "not ended", 0.6)));
    await expectText(both, ".tooltip", "wait_flag");
  });

  test("a line that only leaves the GPU idle leads to its gap, and an operator is found by name", async (context) => {
    const page = await show(context, TRAINING);
    await showTab(page, "Lines");
    await page.click("tr:has-text('train.py:28')");
    await showTab(page, "Selection");
    await expectText(page, ".details", /The GPU was idle.*train.py:28/);
    const { launches } = json("report", TRAINING).operators.find(
      ({ name }) => name === "aten::addmm",
    );
    await page.fill("input", "aten::addmm");
    await expectText(page, ".matches", new RegExp(`^${launches} matches`));
  });

  test("keys move two runs together, and a finding's run becomes the one that is shown", async (context) => {
    const page = await show(context, "--diff", TRAINING, AFTER);
    await page.keyboard.press("]");
    for (const run of ["", "after-"]) {
      const [start] = await inAddress(page, `${run}range`);
      await inAddress(
        page,
        `${run}view`,
        (from, to) => Math.abs((start - from) / (to - from) - 0.03) < 0.01,
      );
    }
    await page.click(".finding:has-text('host-gaps')");
    await expectText(page, ".run.active", "Before");
    await page.click(".finding:has-text('memory-layout')");
    await expectText(page, ".run.active", "After");
    await expectText(page, ".range-figures:visible", /^381 µs.*nhwcToNchw/);
  });

  test("names, files and source stay text", async (context) => {
    const name = "</script><img src=x onerror=alert(1)></pre></div><img src=y>";
    const kernels = Array.from({ length: 12 }, (_, n) => [name, 10 + 1500 * n, 50]);
    const events = [
      onHost("user_annotation", name, 1, 20_000),
      onHost("python_function", `<img src=f>.py(3): ${name}`, 0, 21_000),
      ...kernels.map(([, ts]) => onHost("cpu_op", name, ts - 4, 8)),
    ];
    const file = writeTrace(kernels, events, { name: "<img src=t>" });
    const page = await show(context, file);
    await expectText(page, ".finding", "<img src=f>.py:3");
    for (const tab of [
      "Kernels",
      "Lines",
      "Operators",
      "Ranges",
      "Idle gaps",
      "Flame graph",
      "Text",
    ]) {
      await showTab(page, tab);
      await expectText(page, ".pane", "<img src=");
      assert.equal(await page.locator("img").count(), 0, tab);
    }
    await page.keyboard.press("Escape");
    await page.keyboard.press("ArrowRight");
    await expectText(page, ".stack", name);
    assert.equal(await page.locator("img").count(), 0);

    const native = await show(context, `${REAL}/cuda_waits-faulty.wtr`);
    await showTab(native, "Lines");
    await expectText(native, "td", /<<<.*>>>/);
  });
});
