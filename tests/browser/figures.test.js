// Every figure on the page is that of `report --json`.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  OUT_OF_MEMORY,
  REAL,
  TRAINING,
  assertShows,
  expectText,
  flameBoxes,
  goTo,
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

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

// For each tab, its rows in the JSON, and for each heading what the cell must be.
const TABLES = {
  Kernels: [
    "kernels",
    {
      ...{ name: "name", count: "count", total: "total_ns", median: "median_ns", p99: "p99_ns" },
      ...{ "on critical path": "critical_ns", class: "class", bound: "bound" },
      ...{ memory: "memory_limit_pct", compute: "compute_limit_pct" },
      share: (row, rows) => (100 * row.total_ns) / sum(rows, "total_ns"),
    },
  ],
  Lines: ["lines", { "GPU time": "gpu_ns", launches: "launches", "GPU idle": "idle_ns" }],
  Operators: [
    "operators",
    {
      ...{ name: "name", count: "count", "~count": "count", "GPU time": "gpu_ns" },
      ...{ "host time": "host_ns", "~host time": "host_ns", launches: "launches" },
    },
  ],
  Copies: [
    "copies",
    { count: "count", total: "total_ns", size: "bytes", bandwidth: "bytes_per_second" },
  ],
  Collectives: [
    "collectives",
    {
      ...{ name: "name", calls: "count", size: "mean_bytes", total: "total_ns" },
      ...{ waiting: "waiting_ns", "bus bandwidth": "bus_bytes_per_second" },
      "bus, at least": "bus_bytes_per_second",
    },
  ],
  Ranges: [
    "ranges",
    {
      ...{ name: "name", count: "count", "host time": "host_ns", "GPU time": "gpu_ns" },
      ...{ kernels: "kernels", median: "median_ns", p99: "p99_ns", slowest: "max_ns" },
      at: (row) => row.slowest[0].start_ns,
    },
  ],
  Calls: [
    "calls",
    {
      ...{ name: "name", count: "count", total: "total_ns", longest: "max_ns" },
      mean: (row) => Math.floor(row.total_ns / row.count),
    },
  ],
};

const GPUS = {
  ...{ kernels: "kernels", span: "span_ns", copying: "copy_ns", NCCL: "communication_ns" },
  "NCCL hidden": "communication_hidden_ns",
  busy: (gpu) => (100 * gpu.busy_ns) / (gpu.span_ns - gpu.unrecorded_ns),
};

const RANKS = {
  ...{ collectives: "collectives", "came last": "came_last", waited: "waiting_ns" },
  ...{ "was waited for": "waited_for_ns", "clock behind": "clock_correction_ns" },
};

/** A column that nothing here accounts for fails too. */
async function assertTable(page, tab, rows, columns) {
  if (rows.length === 0)
    return assert.equal(await page.locator(`[role=tab]:text-is('${tab}')`).count(), 0);
  await showTab(page, tab);
  const shown = await tableRows(page);
  assert.equal(shown.length, rows.length, tab);
  for (const [n, row] of rows.entries()) {
    for (const [heading, text] of Object.entries(shown[n]).slice(1)) {
      if (heading === "durations" || (heading === "name" && !columns.name)) continue;
      const source = columns[heading] ?? assert.fail(`${tab} has a column ${heading}`);
      const value = typeof source === "function" ? source(row, rows) : row[source];
      if (typeof value === "string") assert.equal(text.slice(0, 200), value.slice(0, 200));
      else assertShows(text, value, `${tab}, ${shown[n].name}, ${heading}`);
    }
  }
}

function factsIn(locator) {
  return locator.evaluate((node) =>
    Object.fromEntries(
      [...node.querySelectorAll("dt")]
        .reverse()
        .map((dt) => [dt.textContent, dt.nextSibling.textContent]),
    ),
  );
}

function assertIdleCauses(facts, gpu) {
  for (const [cause, time] of Object.entries(gpu.idle)) {
    if (time > gpu.span_ns / 100) assertShows(facts[`idle: ${cause}`], time, cause);
  }
}

async function assertWork(page, work) {
  for (const [tab, [key, columns]] of Object.entries(TABLES))
    await assertTable(page, tab, work[key], columns);
  await assertTable(page, "GPUs", work.devices.length > 1 ? work.devices : [], GPUS);
  for (const [n, gpu] of work.devices.entries()) {
    const facts = await factsIn(page.locator(".gpu").nth(n));
    assertShows(facts.work.split(" ")[0], gpu.kernels, "kernels");
    assertShows(facts.busy, gpu.busy_ns, "busy");
    assertIdleCauses(facts, gpu);
    assertShows(facts.copies, gpu.copy_ns || null, "copies");
    assertShows(facts.NCCL, gpu.communication_ns || null, "NCCL");
  }
}

async function assertFindings(page, report) {
  const findings = [...report.findings, ...(report.start_up?.findings ?? [])];
  assert.equal(await page.locator(".finding").count(), findings.length);
  for (const [n, finding] of findings.entries()) {
    const card = page.locator(".finding").nth(n);
    const text = (await card.textContent()).replaceAll("\u00a0", " ").replaceAll("µs", "us");
    for (const part of [finding.id, finding.message, finding.fix, finding.where[0]?.source ?? ""])
      assert.ok(text.includes(part), `${part} is not in ${text}`);
    const saving = /saves (?:about|at least) (.*)/.exec(
      await card.locator(".saving").textContent(),
    );
    assertShows(saving?.[1], finding.step_saving_ns ?? finding.saving_ns, finding.id);
  }
}

inBothModes((show) => {
  for (const [name, ...words] of [
    ["a training run", TRAINING],
    ["a run that is out of memory", OUT_OF_MEMORY],
    ["two ranks in a folder", `${REAL}/fsdp-slow`],
    ["hardware counters", `${ROOT}/tests/fixtures/format-1.5.wtr`],
    ["a part", TRAINING, "--from", "12s", "--to", "15s"],
  ]) {
    test(`the cards and tables of ${name}`, async (context) => {
      const [page, report] = [await show(context, ...words), json("report", ...words)];
      await assertFindings(page, report);
      await assertTable(page, "Ranks", report.ranks, RANKS);
      await assertTable(page, "Memory", report.memory?.owners ?? [], {
        ...{ live: "bytes", "from backward": "backward_bytes" },
        share: (row) => (100 * row.bytes) / report.memory.peak_bytes,
      });
      if (report.in_steps) {
        const [, count, mean, median] = /(\S+) steps .*?of (.+?) \(median (.+?),/.exec(
          await textOf(page, ".summary"),
        );
        assertShows(count, report.steps.count, "steps");
        assertShows(mean, report.steps.mean_ns, "the mean");
        assertShows(median, report.steps.median_ns, "the median");
        await assertWork(page, report.in_steps);
        await page.click(".scope button:text('whole run')");
      }
      await assertWork(page, report);
    });
  }

  test("a range has the report's idle causes, and the causes of its own part of a gap", async (context) => {
    const page = await show(context, TRAINING);
    const [gpu] = json("report", TRAINING).devices;
    await goTo(page, `range=${gpu.start_ns},${gpu.start_ns + gpu.span_ns}&tab=selection`);
    const facts = await factsIn(page.locator(".range-figures"));
    assertShows(facts.busy, gpu.busy_ns, "busy");
    assertShows(facts["a kernel ran"], gpu.kernel_ns, "kernels");
    assertShows(facts["two or more"], gpu.concurrent_kernel_ns, "concurrent kernels");
    assertIdleCauses(facts, gpu);

    // One gap: 60 ms of the host's own work, and then 40 ms in cudaMalloc.
    const malloc = {
      ...onHost("cuda_runtime", "cudaMalloc", 60_010, 40_000),
      args: { correlation: 9 },
    };
    const mixed = await show(
      context,
      writeTrace(
        [
          ["a", 2, 8],
          ["b", 100_020, 8],
        ],
        [malloc],
      ),
    );
    await goTo(mixed, `range=${70e6},${90e6}&tab=selection`);
    await expectText(mixed, ".range-figures", /idle: allocation20\.0 ms/);
    assert.doesNotMatch(await textOf(mixed, ".range-figures"), /host-busy/);
  });

  test("the flame graphs add up to the report's lines, operators and owners", async (context) => {
    const [page, report] = [await show(context, OUT_OF_MEMORY), json("report", OUT_OF_MEMORY)];
    await page.click(".scope button:text('whole run')");
    // These lines call none of the others, and are reached on one way only.
    const rowAt = (rows, line) => rows.find((row) => row.line === line);
    const boxAt = (boxes, line) => boxes.find(({ text }) => text.startsWith(`train.py:${line} `));
    const gpu = await flameBoxes(page, "GPU time");
    assertShows(gpu[0].figure, sum(report.lines, "gpu_ns"), "all GPU time");
    assertShows(boxAt(gpu, 39).figure, rowAt(report.lines, 39).gpu_ns, "the optimizer's line");
    const idle = await flameBoxes(page, "idle time");
    assertShows(idle[0].figure, report.devices[0].span_ns - report.devices[0].busy_ns, "idle");
    assertShows(boxAt(idle, 36).figure, rowAt(report.lines, 36).idle_ns, "the idlest line");
    const memory = await flameBoxes(page, "live memory");
    assertShows(memory[0].figure, report.memory.peak_bytes, "the peak");
    assertShows(boxAt(memory, 39).figure, rowAt(report.memory.owners, 39).bytes, "its state");
    const operators = await flameBoxes(page, "GPU time", "by operator");
    const adam = report.operators.find(({ name }) => name === "aten::_fused_adamw_");
    assertShows(operators.find(({ text }) => text === adam.name).figure, adam.gpu_ns, adam.name);
  });

  test("two runs on one GPU have their own rows, and no gap between them", async (context) => {
    const files = ["cache-faulty", "cache-fixed"].map((name) => `${REAL}/${name}.wtr`);
    const [page, report] = [await show(context, ...files), json("report", ...files)];
    for (const name of ["cache-faulty", "cache-fixed"])
      await expectText(page, ".group-name", new RegExp(`GPU 0.*${name}`));
    const inSteps = report.in_steps.devices;
    const [ofSteps] = await flameBoxes(page, "idle time");
    assertShows(ofSteps.figure, sum(inSteps, "span_ns") - sum(inSteps, "busy_ns"), "in the steps");
    await page.click(".scope button:text('whole run')");
    const [all] = await flameBoxes(page, "idle time");
    assertShows(
      all.figure,
      sum(report.devices, "span_ns") - sum(report.devices, "busy_ns"),
      "idle",
    );
  });

  test("a selection shows and finds nothing outside it", async (context) => {
    const kernels = [
      ["inside", 110, 5],
      ["outside", 1110, 5],
      ["inside", 2110, 5],
    ];
    const ranges = [
      ["mine", 100],
      ["other", 1100],
      ["mine", 2100],
    ].map(([name, ts]) => onHost("user_annotation", name, ts, 50));
    for (const [words, launches] of [
      [["--range", "mine"], 2],
      [["--from", "1500us"], 1],
    ]) {
      const page = await show(context, writeTrace(kernels, ranges), ...words);
      for (const [text, count] of [
        ["outside", 0],
        ["cudaLaunch", launches],
        ["other", 0],
        ["mine", launches],
      ]) {
        await page.fill("input", text);
        await expectText(page, ".matches", new RegExp(`^${count} match`));
      }
    }
  });

  test("a part without work says so, and is no log", async (context) => {
    const page = await show(context, `${REAL}/healthy.wtr`, "--from", "1s", "--to", "2s");
    await expectText(page, ".verdict", "No GPU work");
    assert.deepEqual(await page.locator(".axis-name").allTextContents(), ["whole run", ""]);
  });

  test("failed calls are counted, and the GPU and the process are named", async (context) => {
    const [page, report] = [await show(context, OUT_OF_MEMORY), json("report", OUT_OF_MEMORY)];
    await goTo(page, "figures=whole&tab=calls");
    const call = report.calls.find(({ failed }) => failed > 0);
    await expectText(page, "tr", `${call.name}(${call.failed} failed)`);

    const job = await show(context, `${REAL}/fsdp-slow`);
    const { pid } = json("report", `${REAL}/fsdp-slow`).findings[0].evidence;
    await expectText(job, ".finding", `GPU 0, rank 1, process ${pid}`);
    await job.mouse.click(...(await pointIn(job, "stream 21", 0.3)));
    await expectText(job, ".details", /stream 21 of GPU 0, rank 0 \(NVIDIA H200, .*run-0.wtr\)/);
  });
});
