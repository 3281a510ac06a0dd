// A server or a tunnel that is slow, stalls or goes away.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";

import { MS, expectText, filledHeight, goTo, open, pointIn, writeTrace } from "./pages.js";
import { startViewer } from "./support.js";

function numberedKernels() {
  return writeTrace(Array.from({ length: 20 }, (_, n) => [`kernel${n}`, 10 + 1000 * n, 900]));
}

/** Forwards a port, as ssh -L does. After lose(), the connections that it has swallow everything. */
async function startTunnel(viewer) {
  const url = new URL(viewer.url);
  const [sockets, tunnel] = [new Set(), { delay: 0, isLost: false }];
  const port = Number(url.port);
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    const link = { isLost: tunnel.isLost, near, far };
    sockets.add(link);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (data) => link.isLost || setTimeout(() => to.write(data), tunnel.delay));
      from.on("error", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = server.address().port;
  return Object.assign(tunnel, {
    url: url.href,
    lose() {
      for (const link of [tunnel, ...sockets]) link.isLost = true;
    },
    stop() {
      for (const { near, far } of sockets) for (const socket of [near, far]) socket.destroy();
      server.close();
      return viewer.stop();
    },
  });
}

test("the page says when the server is gone", async (context) => {
  const viewer = await startViewer(numberedKernels());
  const page = await open(context, viewer);
  await viewer.stop();
  await expectText(page, ".error", "no longer running");
});

test("a stalled server gets a message and no old figures, and the page recovers", async (context) => {
  const viewer = await startViewer(numberedKernels());
  const page = await open(context, viewer);
  await goTo(page, `range=0,${MS}&tab=selection`);
  await expectText(page, ".range-figures", "kernel0");
  process.kill(viewer.pid, "SIGSTOP");
  try {
    await page.evaluate(
      (hash) => (location.hash = hash),
      `view=${5 * MS},${6 * MS}&range=${5 * MS},${6 * MS}&tab=selection`,
    );
    await expectText(page, ".error", "not answering");
    await expectText(page, ".of-range", /^Waiting for warptrace…$/);
    await page.locator(".waiting").waitFor({ state: "visible" });
  } finally {
    process.kill(viewer.pid, "SIGCONT");
  }
  await expectText(page, ".range-figures", "kernel5");
  await page.locator(".error").waitFor({ state: "detached" });
  assert.ok((await filledHeight(page, "stream", 0.5)) > 15);
});

test("what a lost tunnel has swallowed is asked again through the next", async (context) => {
  const tunnel = await startTunnel(await startViewer(numberedKernels()));
  const page = await open(context, tunnel);
  const point = await pointIn(page, "stream", 0.51);
  tunnel.lose();
  await page.mouse.click(...point);
  await expectText(page, ".error", "not answering");
  tunnel.isLost = false;
  await page.locator(".details", { hasText: "kernel10" }).waitFor({ timeout: 90_000 });
});

test("no key is lost on a slow link", async (context) => {
  const tunnel = await startTunnel(await startViewer(numberedKernels()));
  const page = await open(context, tunnel);
  const point = await pointIn(page, "stream", 0.51);
  tunnel.delay = 100;
  await page.mouse.click(...point);
  for (let n = 0; n < 5; n++) await page.keyboard.press("ArrowRight");
  await expectText(page, ".details", /^kernel15/);
  await page.fill("input", "kernel1");
  for (let n = 0; n < 3; n++) await page.keyboard.press("Enter");
  await expectText(page, ".details", /^kernel18/);
});
