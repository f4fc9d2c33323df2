import "./shared/style.css";
import "./organiser/style.css";
import { arrayView } from "./organiser/array";
import { campaignsView } from "./organiser/campaigns";
import type { Context, View } from "./organiser/context";
import { dataView } from "./organiser/data";
import { enrolView } from "./organiser/enrol";
import { mapView } from "./organiser/map";
import { networkView } from "./organiser/network";
import { overviewView } from "./organiser/overview";
import { publishView } from "./organiser/publish";
import { sensorView } from "./organiser/sensor";
import { sensorsView } from "./organiser/sensors";
import { Api, ApiError, path } from "./shared/api";
import {
  brand,
  type Child,
  card,
  empty,
  fill,
  form,
  h,
  header,
  labelled,
  load,
  main,
  select,
  withRetry,
} from "./shared/dom";
import type { Settings } from "./shared/types";

const TOKEN_KEY = "crowdcal.admin";
const PAGES: Record<string, View> = {
  overview: overviewView,
  sensors: (context, sensor) => (sensor ? sensorView(context, sensor) : sensorsView(context, "")),
  map: mapView,
  network: networkView,
  enrol: enrolView,
  data: dataView,
  publish: publishView,
};
const ARRAY_PAGES: Record<string, View> = { overview: arrayView };

let leaving = new AbortController();
let chosenQuantity = "";

function signIn(): Child {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const hint = "It is in the file admin-token in the server's data folder, unless CROWDCAL_ADMIN_TOKEN sets it.";
  const submit = async () => {
    await new Api("v1", token.value.trim()).get("campaigns");
    sessionStorage.setItem(TOKEN_KEY, token.value.trim());
    return show();
  };
  fill(header, brand("crowdcal"));
  main.className = "narrow";
  return [
    h("h1", {}, "Sign in"),
    card("For the organiser", form("Sign in", labelled("Admin token", token, hint), submit)),
  ];
}

function signOut(): Promise<undefined> {
  sessionStorage.removeItem(TOKEN_KEY);
  return show();
}

function showHeader(...middle: Child[]): void {
  const home = h("a", { href: "#/", ariaLabel: "All campaigns" }, brand("crowdcal"));
  fill(header, home, middle, h("button", { onclick: signOut }, "Sign out"));
}

async function campaignPage(
  server: Api,
  signal: AbortSignal,
  [campaign = "", page = "overview", argument = ""]: string[],
): Promise<Child> {
  const api = server.campaign(campaign);
  const settings = await api.get<Settings>("");
  if (signal.aborted) return null;
  const quantities = Object.keys(settings.quantities);
  const quantity = quantities.includes(chosenQuantity) ? chosenQuantity : (quantities[0] ?? "");
  const pages = settings.array ? ARRAY_PAGES : PAGES;
  const tab = (name: string) =>
    h(
      "a",
      { href: path`#/${campaign}/${name}`, ariaCurrent: name === page ? "page" : null },
      name.replace(/^./, (first) => first.toUpperCase()),
    );
  const chooser = select(quantities, quantity, (name) => {
    chosenQuantity = name;
    void show();
  });
  chooser.ariaLabel = "Quantity";
  showHeader(h("strong", {}, campaign), quantities.length > 1 && chooser, h("nav", {}, Object.keys(pages).map(tab)));
  document.title = `${argument || page} · ${campaign} · crowdcal`;

  const unit = settings.quantities[quantity]?.unit ?? "";
  const reload = async () => (signal.aborted ? undefined : show());
  const context: Context = { server, api, campaign, quantity, unit, signal, reload };
  return Object.hasOwn(pages, page) ? pages[page]?.(context, argument) : empty("There is no such page.");
}

async function show(): Promise<undefined> {
  // The demo's link carries its token, which should not stay in the address.
  if (location.hash.startsWith("#token=")) {
    const given = new URLSearchParams(location.hash.slice(1));
    sessionStorage.setItem(TOKEN_KEY, given.get("token") ?? "");
    history.replaceState(null, "", path`#/${given.get("campaign") ?? ""}`);
  }
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const token = sessionStorage.getItem(TOKEN_KEY);
  main.className = "";
  document.title = "crowdcal";
  await load(main, async () => {
    if (!token) return signIn();
    const server = new Api("v1", token);
    const route = location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
    // Another campaign's tabs must not stand above this one's page, or above the news that it does not exist.
    if (header.querySelector("strong")?.textContent !== route[0] || route.length === 0) showHeader();
    try {
      return await (route.length === 0 ? campaignsView(server) : campaignPage(server, signal, route));
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) return signOut();
      return withRetry(error, show);
    }
  });
  if (!signal.aborted) (main.querySelector<HTMLElement>("input[type=password]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
void show();
