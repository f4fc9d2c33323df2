import { path } from "../shared/api";
import { action, card, form, h, labelled, list, note, saveFile, select } from "../shared/dom";
import { rulesInWords } from "../shared/format";
import type { Participation } from "../shared/types";
import type { Queue } from "./queue";
import { apiOf, type Identity } from "./storage";

const HOURS_BACK: Record<string, number> = { "The last hour": 1, "The last 24 hours": 24, Everything: Infinity };

export function dataCard(identity: Identity, queue: Queue): HTMLElement {
  const api = apiOf(identity);
  const download = async () => {
    saveFile(`${identity.campaign}-my-readings.csv`, await api.file("readings"));
    return null;
  };
  const span = select(Object.keys(HOURS_BACK), "");
  const erase = async () => {
    if (!confirm(`Erase your readings for good? This takes: ${span.value.toLowerCase()}.`)) return null;
    const fromMs = Date.now() - 3_600_000 * (HOURS_BACK[span.value] ?? 0);
    const from = Number.isFinite(fromMs) ? new Date(fromMs).toISOString() : "";
    await queue.erase(
      ({ time }) => time >= from,
      () => api.send("DELETE", path`readings?sensor=${identity.sensor}` + (from && path`&from=${from}`)),
    );
    return h("p", {}, "Erased, along with any public squares that they were part of.");
  };
  return card(
    "Your data",
    action("Download my readings", download),
    form("Erase", labelled("Readings to erase", span), erase, "danger"),
  );
}

export function privacyCard(
  identity: Identity,
  { rules, approved, fixed, shown_alone }: Participation,
  reload: () => Promise<undefined>,
): HTMLElement {
  const toggle = () =>
    apiOf(identity)
      .send(shown_alone ? "DELETE" : "PUT", path`sensors/${identity.sensor}/shown-alone`)
      .then(reload);
  return card(
    "Who sees what",
    h("p", {}, "The organiser can see your readings and their positions. Other volunteers cannot."),
    rules
      ? [
          h("p", {}, "There is a ", h("a", { href: path`public?campaign=${identity.campaign}` }, "public map"), ":"),
          list(rulesInWords(rules)),
        ]
      : h(
          "p",
          {},
          "Nothing is public. The organiser can turn on a map of places that several people passed, without names or tracks.",
        ),
    rules && !approved && note("Your readings stay off it until the organiser approves your sensor."),
    fixed && [
      h(
        "p",
        {},
        `Your fixed sensor ${shown_alone ? "is" : "can be"} shown by itself, as a square of 1 km or more. Its values may tell neighbours when you cook or heat.`,
      ),
      action(shown_alone ? "Stop showing my sensor" : "Show my sensor", toggle),
    ],
  );
}
