// The real program and a real headless Chromium. CROWDCAL names the first, and CHROMIUM or the PATH the second.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import jsQR from "jsqr";
import { chromium } from "playwright-core";

const PROGRAM = process.env.CROWDCAL ?? fileURLToPath(new URL("../../../build/test/crowdcal", import.meta.url));
export const ADMIN = "admin-token-for-the-tests";
export const START = 1772438400; // 2026-03-02T08:00:00Z
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
export const HOSTILE = "<script>alert(1)</script><img src=x>/#?&";

export function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export async function eventually(attempt) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const result = await attempt();
    if (result) return result;
  }
  assert.fail("it never happened");
}

export class Server {
  folder = mkdtempSync(join(tmpdir(), "crowdcal-browser-"));

  /** Started again, it keeps its port and its data. */
  async start(...words) {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const env = { ...process.env, CROWDCAL_ADMIN_TOKEN: ADMIN };
    this.process = spawn(PROGRAM, ["serve", "--data", this.folder, "--listen", listen, ...words], { env });
    let log = "";
    this.process.stderr.on("data", (text) => {
      log += text;
    });
    this.url = await eventually(() => {
      assert.equal(this.process.exitCode, null, log);
      return log.match(/serving (\S+) /)?.[1];
    });
    return this;
  }

  async stop() {
    if (this.process.exitCode === null && this.process.kill()) await once(this.process, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** The path is under /v1/campaigns/. */
  async call(method, path, body) {
    const headers = { Authorization: `Bearer ${ADMIN}`, Connection: "close" };
    const answer = await fetch(`${this.url}/v1/campaigns/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await answer.text();
    assert.ok(answer.ok, text);
    return answer.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  }

  async run(campaign) {
    const { run } = await this.call("POST", `${campaign}/runs`);
    await eventually(async () => (await this.call("GET", `${campaign}/runs/${run}`)).finished_at);
  }
}

/** Runs `walk` in a fresh profile, and fails on any script error, breach of the policy or request to another origin. */
export async function visit(browser, origins, options, walk) {
  const context = await browser.newContext({ timezoneId: "UTC", ...options });
  const troubles = [];
  context.on("weberror", (error) => troubles.push(error.error().message));
  context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && troubles.push(message.text()));
  context.on("request", (request) => origins.includes(new URL(request.url()).origin) || troubles.push(request.url()));
  try {
    await walk(await context.newPage(), context);
    assert.deepEqual(troubles, []);
  } finally {
    await context.close();
  }
}

export function sees(page, text) {
  return page.getByText(text).first().waitFor();
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

export async function downloaded(page, click) {
  const [download] = await Promise.all([page.waitForEvent("download"), click()]);
  let text = "";
  for await (const part of await download.createReadStream()) text += part;
  return text;
}

/** Reads a QR code from its pixels, as a camera would. */
export async function scan(image) {
  const side = 250;
  const pixels = await image.evaluate(async (picture, size) => {
    await picture.decode();
    const pen = new OffscreenCanvas(size, size).getContext("2d");
    pen.drawImage(picture, 0, 0, size, size);
    return pen.getImageData(0, 0, size, size).data.join();
  }, side);
  return jsQR(Uint8ClampedArray.from(pixels.split(",")), side, side).data;
}

export async function fitsTheScreen(page) {
  assert.ok(await page.evaluate((width) => document.documentElement.scrollWidth <= width, page.viewportSize().width));
}

/** Two days of readings at one place, of air that is the same for every sensor. */
export function sideBySide(sensor, gain = 1) {
  return Array.from({ length: 288 }, (_, k) => {
    return { sensor, time: START + 600 * k, lat: 50.95, lon: 1.86, pm25: gain * (10 + ((k * 37) % 41)) };
  });
}

/** 3 km east, on the next morning, through air at 20. */
export function ride(sensor, gain = 1) {
  return Array.from({ length: 60 }, (_, k) => {
    return { sensor, time: START + 2 * 86400 + 10 * k, lat: 50.96, lon: 1.86 + k / 1400, pm25: gain * 20 };
  });
}
