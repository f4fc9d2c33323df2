// Each person's path through the pages. They share one server and one browser, which are slow to start.
import { test } from "node:test";
import { launchBrowser, Server } from "./harness.mjs";
import * as organiser from "./organiser.mjs";
import * as anybody from "./public.mjs";
import * as volunteer from "./volunteer.mjs";

test("the pages", async (suite) => {
  const server = await new Server().start();
  try {
    const browser = await launchBrowser();
    for (const [person, walks] of Object.entries({ organiser, volunteer, anybody })) {
      for (const [name, walk] of Object.entries(walks))
        await suite.test(`${person}: ${name}`, () => walk(browser, server));
    }
    await browser.close();
  } finally {
    await server.remove();
  }
});
