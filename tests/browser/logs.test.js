// Logs have a clock.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import {
  assertShows,
  expectText,
  folder,
  inBothModes,
  json,
  pointIn,
  textOf,
  writeTrace,
} from "./pages.js";
import { analysed } from "./support.js";

const START = Date.UTC(2026, 2, 4, 9, 30);
const DAY = 100_000;
const SPIKE = 51_234; // at 23:43:54

function writeLog(name, seconds) {
  const rows = Array.from({ length: seconds }, (_, n) => {
    const time = new Date(START + 1000 * n).toISOString().replace("T", " ").replaceAll("-", "/");
    return `${time.slice(0, -1)}, 0, ${n === SPIKE ? 687.25 : 300 + (n % 7)} W, 40123 MiB\n`;
  });
  const heading = "timestamp, index, power.draw [W], memory.used [MiB]\n";
  writeFileSync(`${folder}/${name}`, heading + rows.join(""));
  return `${folder}/${name}`;
}

/** What the axis writes as the page starts. */
async function axisTexts(page) {
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.written = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      if (this.canvas.className === "ruler") window.written.push(text);
      fillText.call(this, text, ...rest);
    };
  });
  await page.reload();
  await analysed(page);
  return page.evaluate(() => window.written);
}

inBothModes((show) => {
  test("a day has dates and times, and its spike can be seen and hit", async (context) => {
    const log = writeLog("day.csv", DAY);
    const page = await show(context, log);
    const texts = await axisTexts(page);
    for (const text of ["12:00", "18:00", "2026-03-05"])
      assert.ok(texts.includes(text), texts.join());
    await expectText(page, ".axis-name", "2026-03-04");
    await expectText(page, ".track-name", "peak 687.25 W at 2026-03-04 23:43:54");
    const { power_w } = json("report", log).telemetry[0];
    const [, mean, most] = /power mean (.+?), .*? to (\S+ W)/.exec(await textOf(page, ".sensors"));
    assertShows(mean, power_w.mean, "the mean");
    assertShows(most, power_w.max, "the peak");

    const spike = await page.locator("canvas.lanes").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const at = data.findIndex((red, n) => n % 4 === 0 && red - data[n + 2] > 100) / 4;
      const { left, top } = canvas.getBoundingClientRect();
      return { x: left + (at % canvas.width), y: top + Math.floor(at / canvas.width) };
    });
    await page.mouse.move(spike.x + 6, spike.y + 2);
    await expectText(page, ".tooltip", /power: up to 687.25 Wpeak at 2026-03-04 23:43:54;/);
    await page.mouse.click(spike.x + 6, spike.y + 2);
    await expectText(page, ".details", /^power: 687.25 Wat2026-03-04 23:43:54for1.00 s/);
    await page.keyboard.press("ArrowRight");
    await expectText(page, ".details", /^power: 302 Wat2026-03-04 23:43:55/);
    await page.mouse.move(...(await pointIn(page, "memory", 0.3)));
    await expectText(page, ".tooltip", /memory: 40,123 MiBat 2026-03-04 23:43:\d\d, for 1.00 s/);
  });

  test("two logs are compared by their readings", async (context) => {
    const page = await show(context, "--diff", writeLog("one.csv", 1), writeLog("other.csv", 7));
    await expectText(page, ".verdict", /power.*300\sW → 303\sW/);
    assert.doesNotMatch(await textOf(page, "main"), /No GPU work|Flame/);
  });

  test("each log is named, and keeps its plots beside a trace", async (context) => {
    const trace = writeTrace([["k", 10, 5]], [], { device: 3, baseTimeNanoseconds: START * 1e6 });
    const page = await show(context, trace, writeLog("one.csv", 9), writeLog("other.csv", 5));
    for (const name of ["one.csv", "other.csv"]) {
      await expectText(page, ".group-name", new RegExp(`^Sensors of GPU 0.*${name}$`));
      await expectText(page, ".sensors", `GPU 0 of ${name}`);
    }
    assert.equal(await page.locator(".track-name", { hasText: "memory" }).count(), 2);
    await page.keyboard.press("0");
    await page.click(".track-name:has-text('power') .peak");
    await expectText(page, ".details", /power: 306 W.*which is 2026-03-04 09:30:06.*one.csv/);
  });
});
