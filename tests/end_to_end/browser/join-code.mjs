// Prints where the QR code of a new join code leads, when the organiser's page is opened at the given address.
import { ADMIN, launchBrowser, press, scan, visit } from "./harness.mjs";

const origin = process.argv[2];
const browser = await launchBrowser();
try {
  await visit(browser, [origin], { ignoreHTTPSErrors: true }, async (page) => {
    await page.goto(`${origin}/#token=${ADMIN}&campaign=town`);
    await page.getByRole("link", { name: "Enrol", exact: true }).click();
    await press(page, "Make a join code");
    console.log(await scan(page.getByAltText("QR code")));
  });
} finally {
  await browser.close();
}
