import { path } from "../shared/api";
import { action, card, form, h, labelled, list, note } from "../shared/dom";
import { rulesInWords } from "../shared/format";
import type { Rules } from "../shared/types";
import { pageLink, type View } from "./context";

const FIELDS: [key: keyof Rules, label: string, perUnit: number, usual: number, least: number][] = [
  ["cell_m", "Side of a square (m)", 1, 250, 100],
  ["period_s", "Period (hours)", 3600, 1, 0.25],
  ["delay_s", "Delay after a day ends (hours)", 3600, 24, 1],
  ["min_sensors", "Sensors needed in a square", 1, 3, 3],
  ["trim_m", "Hidden around ends and stops (m)", 1, 200, 100],
  ["stop_s", "A long stop (minutes)", 60, 5, 1],
];

export const publishView: View = async (context) => {
  const { api, campaign, reload } = context;
  const rules = await api.get<Rules | null>("publication");
  const inputs = FIELDS.map(([key, label, perUnit, usual, least]) => {
    const value = String(rules ? rules[key] / perUnit : usual);
    const input = h("input", { type: "number", step: "any", min: String(least), required: true, value });
    return { field: labelled(label, input), entry: () => [key, Math.round(input.valueAsNumber * perUnit)] };
  });
  const save = () =>
    api.send("PUT", "publication", Object.fromEntries(inputs.map(({ entry }) => entry()))).then(reload);
  const fields = h("div", "tiles-row", ...inputs.map(({ field }) => field));
  const href = new URL(path`public?campaign=${campaign}`, location.href).href;
  return [
    h("h1", {}, `The public feed is ${rules ? "on" : "off"}`),
    rules &&
      card(
        "What the public sees",
        h("a", { href }, href),
        list(rulesInWords(rules)),
        action("Turn off", () => api.send("DELETE", "publication").then(reload), "danger"),
      ),
    card(
      "Rules",
      h("p", {}, "A day is published once and never revised, so new rules apply only to days that are not out yet."),
      !rules &&
        note(
          "Past days go out as soon as you turn it on. First add all their readings, and ",
          pageLink(context, "enrol", "approve the sensors"),
          " that should count.",
        ),
      form(rules ? "Save rules" : "Turn on", fields, save),
    ),
  ];
};
