import assert from "node:assert/strict";
import {
  ADMIN,
  downloaded,
  eventually,
  fitsTheScreen,
  PHONE,
  press,
  scan,
  sees,
  sideBySide,
  visit,
} from "./harness.mjs";

export async function fromJoiningToErasure(browser, server) {
  await server.call("PUT", "street", { quantities: { pm25: { unit: "ug/m3" } } });
  await server.call("POST", "street/sensors", [{ sensor: "station", role: "reference" }]);
  const phone = { ...PHONE, geolocation: { latitude: 50.951, longitude: 1.862 }, permissions: ["geolocation"] };
  await visit(browser, [server.url], phone, async (page, context) => {
    await page.goto(`${server.url}/#token=${ADMIN}&campaign=street`);
    await page.getByRole("link", { name: "Enrol", exact: true }).click();
    await press(page, "Make a join code");
    const poster = await scan(page.getByAltText("QR code"));

    await page.goto(poster);
    await press(page, "Join");
    await sees(page, "Waiting for the organiser");
    const sensor = await page.locator("h1").textContent();
    assert.equal(page.url(), `${server.url}/volunteer`);
    const stored = () => server.call("GET", `street/readings?sensor=${sensor}`);
    const send = async (value) => {
      await page.getByLabel("pm25 (ug/m3)").fill(value);
      await press(page, "Send");
    };
    await send("21.5");
    await sees(page, "Everything has been sent.");
    assert.match(await stored(), /Z,50\.951,1\.862,21\.5,/);

    // With the server gone, the page must come from the phone.
    await page.evaluate(() => navigator.serviceWorker.ready);
    await server.stop();
    await send("33");
    await sees(page, "1 reading saved on this phone");
    await page.reload();
    await send("34");
    await sees(page, "2 readings saved on this phone");
    await context.setOffline(true);
    await server.start();
    await context.setOffline(false);
    await sees(page, "Everything has been sent.");
    assert.match(await stored(), /,21\.5,.*\n.*,33,.*\n.*,34,.*\n$/);

    // Scanning the poster again leads to the same sensor.
    await server.call("POST", "street/readings", [...sideBySide("station"), ...sideBySide(sensor, 1.5)]);
    await server.run("street");
    await page.goto(poster);
    await sees(page, "Waiting for the organiser");
    await page.goto(`${server.url}/#/street`);
    await page.getByRole("link", { name: "Approve 1 sensor that joined by a code." }).click();
    await press(page, "Approve");
    await page.getByText("Waiting for approval").waitFor({ state: "detached" });
    await page.goto(poster);
    await sees(page, "Your sensor reads high. When it shows 45 ug/m3, the true value is about 30 ug/m3.");
    await fitsTheScreen(page);
    const own = await downloaded(page, () => press(page, "Download my readings"));
    assert.equal(own, await stored());

    const rows = async () => (await stored()).trim().split("\n").length - 1;
    page.on("dialog", (dialog) => dialog.accept());
    await press(page, "Erase");
    await sees(page, "Erased");
    assert.equal(await rows(), 288);
    await page.getByLabel("Readings to erase").selectOption("Everything");
    await press(page, "Erase");
    await eventually(async () => (await rows()) === 0);
  });
}

export async function fixedSensorFromItsCard(browser, server) {
  await server.call("PUT", "balconies", { quantities: { pm25: {} } });
  const { sensors } = await server.call("POST", "balconies/sensors", [{ sensor: "third floor", lat: 50.9, lon: 1.8 }]);
  await visit(browser, [server.url], PHONE, async (page) => {
    const card = (token) =>
      `${server.url}/volunteer#${new URLSearchParams({ campaign: "balconies", ...sensors[0], token })}`;
    await page.goto(card(sensors[0].token));
    await press(page, "Show my sensor");
    await sees(page, "Stop showing my sensor");
    assert.ok((await server.call("GET", "balconies/sensors/third%20floor/participation")).shown_alone);

    await page.goto(card("revoked"));
    await sees(page, "The token is unknown");
    await page.goto(`${server.url}/volunteer`);
    await page.getByLabel("pm25", { exact: true }).fill("7");
    await press(page, "Send");
    await sees(page, "Everything has been sent.");
  });
}
