import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import {
  ADMIN,
  downloaded,
  eventually,
  fitsTheScreen,
  HOSTILE,
  PHONE,
  press,
  ride,
  sees,
  sideBySide,
  visit,
} from "./harness.mjs";

export async function fromOffToAMapOnTiles(browser, server) {
  const asked = [];
  const tiles = createServer((request, response) => response.writeHead(404).end(void asked.push(request.url)));
  await once(tiles.listen(0, "127.0.0.1").unref(), "listening");
  const tileOrigin = `http://127.0.0.1:${tiles.address().port}`;
  await server.stop();
  await server.start("--base-map", `${tileOrigin}/{z}/{x}/{y}.png`, "--base-map-credit", HOSTILE);

  await server.call("PUT", "city", { quantities: { pm25: { unit: "ug/m3" } } });
  await server.call("POST", "city/sensors", [{ sensor: "station", role: "reference" }]);
  const riders = Object.entries({ ann: 1.5, bo: 0.8, cy: 1.2 });
  const readings = riders.flatMap(([sensor, gain]) => [...sideBySide(sensor, gain), ...ride(sensor, gain)]);
  await server.call("POST", "city/readings", [...sideBySide("station"), ...readings]);

  await visit(browser, [server.url, tileOrigin], PHONE, async (page) => {
    const address = `${server.url}/public?campaign=city`;
    await page.goto(address);
    await sees(page, "There is no public feed");

    await page.goto(`${server.url}/#token=${ADMIN}&campaign=city`);
    await page.getByRole("link", { name: "Enrol", exact: true }).click();
    await page.getByRole("button", { name: "Approve", exact: true }).last().click();
    await sees(page, "Waiting for approval (2)");
    await page.getByRole("link", { name: "Publish" }).click();
    await press(page, "Turn on");
    await sees(page, address);
    await press(page, "Sign out");

    // One approved sensor is no crowd. The map appears by itself once there are three.
    await page.goto(address);
    await sees(page, "Nothing has been published yet");
    await server.call("PATCH", "city/sensors", [{ sensor: "ann" }, { sensor: "bo" }]);
    await server.run("city");
    await sees(page, "4 Mar 2026, 08:00 to 09:00");
    await page.getByRole("application", { name: "Map" }).tap();
    assert.match(await page.getByRole("tooltip").textContent(), /^20 .*ug\/m3$/);
    await sees(page, /At the middle, 50\.9\d+° N 1\.8\d+° E: 20 .*ug\/m3/);
    await eventually(async () => {
      await page.getByRole("application", { name: "Map" }).press("Shift+ArrowUp");
      return page.getByText(": no value").isVisible();
    });
    await sees(page, HOSTILE);
    await eventually(() => asked.length);
    await fitsTheScreen(page);
    const csv = await downloaded(page, () => page.getByRole("link", { name: "CSV" }).click());
    assert.match(csv, /^quantity,.*\npm25,ug\/m3,2026-03-04T08:00:00Z,/);
    assert.doesNotMatch(csv, /ann|station/);
  });
}
