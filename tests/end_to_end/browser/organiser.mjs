import assert from "node:assert/strict";
import {
  ADMIN,
  downloaded,
  fitsTheScreen,
  HOSTILE,
  PHONE,
  press,
  ride,
  scan,
  sees,
  sideBySide,
  visit,
} from "./harness.mjs";

const open = (page, name) => page.getByRole("link", { name, exact: true }).first().click();
const names = (page) => page.locator("tbody td:first-child").allTextContents();

export async function fromSignInToReport(browser, server) {
  await visit(browser, [server.url], {}, async (page) => {
    await page.goto(server.url);
    await page.getByLabel("Admin token").fill("wrong");
    await page.keyboard.press("Enter");
    await sees(page, "The token is unknown");
    await page.getByLabel("Admin token").fill(ADMIN);
    await page.keyboard.press("Enter");

    await page.getByLabel("Name").first().fill("town");
    await page.getByLabel("Quantity").fill("pm25");
    await page.getByLabel("Unit").fill("<b>ug");
    await press(page, "Create campaign");
    await sees(page, "Waiting for the first readings");

    await open(page, "Enrol");
    await page.getByLabel("Names").fill(`station\nann\n${HOSTILE}`);
    await press(page, "Enrol");
    const link = await scan(page.getByAltText("QR code for ann"));
    assert.match(link, /\/volunteer#campaign=town&sensor=ann&token=cc_/);
    await page.emulateMedia({ media: "print" });
    assert.equal(await page.locator("img:visible").count(), 3);
    assert.equal(await page.locator("button:visible, textarea:visible").count(), 0);
    assert.equal(await page.locator(".codes strong").last().textContent(), HOSTILE);
    await page.emulateMedia({ media: "screen" });

    await open(page, "Data");
    const rows = [
      sideBySide("station"),
      sideBySide("ann", 1.5),
      ride("ann", 1.5),
      sideBySide(HOSTILE, 0.8),
      sideBySide("stuck", 0),
    ];
    const csv = ["sensor,time,lat,lon,pm25", ...rows.flat().map(Object.values), "ann,never,50,1,2"].join("\n");
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "rides.csv"));
      return transfer;
    }, csv);
    await page.getByText("Drop files").dispatchEvent("drop", { dataTransfer });
    await sees(page, "rides.csv: 1,212 readings stored, 1 rejected.");

    await open(page, "Sensors");
    await open(page, "station");
    await press(page, "Use as a reference");
    await sees(page, "A trusted instrument");
    await sees(page, "A reference's gain is taken to be 1.");
    await open(page, "Overview");
    await sees(page, "2 of 3 sensors calibrated");
    await sees(page, "stuck is faulty");
    const report = await downloaded(page, () => press(page, "Download report"));
    assert.match(report, /<td>ann<\/td><td>absolute/);
    await visit(browser, [], PHONE, async (paper) => {
      await paper.setContent(report);
      assert.equal(await paper.getByRole("cell", { name: HOSTILE, exact: true }).first().textContent(), HOSTILE);
      assert.ok((await paper.locator(".wide svg").boundingBox()).width < PHONE.viewport.width);
    });

    await open(page, "Sensors");
    await press(page, "Gain");
    assert.deepEqual(await names(page), [HOSTILE, "station", "ann", "stuck"]);
    await page.keyboard.press("Enter");
    assert.deepEqual(await names(page), ["ann", "station", HOSTILE, "stuck"]);
    await open(page, HOSTILE);
    await sees(page, "Gain 0.8");
    await sees(page, "288 of 288 comparisons");
    await page.locator(".uplot canvas").nth(1).waitFor();
    assert.equal(await page.locator("h1").textContent(), HOSTILE);
    assert.equal(await page.locator("main script, main img, main b").count(), 0);

    await open(page, "Network");
    await page.getByLabel("Sensor", { exact: true }).fill("ann");
    await sees(page, "ann met station, 288 times");

    await open(page, "Map");
    await sees(page, "4 Mar 2026, 08:00 to 09:00");
    await page.getByRole("application", { name: "Map" }).click();
    await sees(page, "20 <b>ug calibrated, 30 raw, from 1 sensor");
    const legend = await page.locator(".legend").textContent();
    await page.getByLabel("Raw").check();
    assert.notEqual(await page.locator(".legend").textContent(), legend);
    await page.getByLabel("Time").press("ArrowLeft");
    await sees(page, "4 Mar 2026, 07:00 to 08:00");

    await page.setViewportSize(PHONE.viewport);
    for (const tab of ["Overview", "Sensors", "Map", "Network", "Enrol", "Data", "Publish"]) {
      await open(page, tab);
      await page.locator("nav [aria-current]", { hasText: tab }).waitFor();
      await page.waitForFunction(() => !document.querySelector(".loading"));
      await fitsTheScreen(page);
    }
    // A long name leaves room for the status.
    await open(page, "Sensors");
    const status = await page.locator("tbody .badge").first().boundingBox();
    assert.ok(status.x + status.width < PHONE.viewport.width);

    await page.goto(`${server.url}/#/a-campaign-that-comes-later`);
    await sees(page, "There is no campaign");
    assert.equal(await page.locator("nav").count(), 0);
    await server.call("PUT", "a-campaign-that-comes-later", { quantities: { pm25: {} } });
    await press(page, "Try again");
    await sees(page, "Waiting for the first readings");
    await open(page, "All campaigns");
    await sees(page, "On this server");
    assert.ok(await page.locator(".scroll").evaluate((table) => table.scrollWidth <= table.clientWidth));
    await press(page, "Sign out");
    await page.reload();
    await page.getByLabel("Admin token").waitFor();
  });
}

export async function tenThousandSensors(browser, server) {
  await server.call("PUT", "large", { quantities: { pm25: {} } });
  await server.call(
    "PATCH",
    "large/sensors",
    Array.from({ length: 10_000 }, (_, k) => ({ sensor: `bike-${k}` })),
  );
  await visit(browser, [server.url], {}, async (page) => {
    await page.goto(`${server.url}/#token=${ADMIN}&campaign=large`);
    await sees(page, "10,000 uncalibrated");
    assert.ok(!page.url().includes(ADMIN));
    await open(page, "Sensors");
    await sees(page, "1 to 100 of 10,000 sensors");
    await press(page, "Sensor");
    await press(page, "Next");
    assert.equal((await names(page))[0], "bike-9899");
    assert.equal((await names(page)).length, 100);
    await page.getByLabel("Find").fill("-4321");
    assert.deepEqual(await names(page), ["bike-4321"]);
  });
}

export async function microphones(browser, server) {
  const places = { a: [0, 0], b: [3, 0], c: [0, 2], d: [2, 3], e: [-1, 1], f: [1, -2] };
  const arrivals = Array.from({ length: 12 }, (_, event) =>
    Object.entries(places).map(([microphone, [x, y]]) => {
      return { event, microphone, time: event - (x * Math.cos(event) + y * Math.sin(event)) / 343 + 1 };
    }),
  );
  await server.call("PUT", "room", { array: { dimensions: 2, anchors: { a: places.a, b: places.b, c: places.c } } });
  await visit(browser, [server.url], {}, async (page) => {
    await page.goto(`${server.url}/#token=${ADMIN}&campaign=room`);
    await sees(page, "No microphone has been located yet");
    await server.call("POST", "room/arrivals", arrivals.flat());
    await press(page, "Locate now");
    await sees(page, "6 of 6 microphones located, from 12 sounds");
    assert.match(await page.locator("tbody tr").nth(3).textContent(), /^d2\.0003\.000/);
    await page.getByRole("img", { name: "directions of the sounds" }).waitFor();
  });
}
