import { type Api, path } from "../shared/api";
import { type Child, card, empty, form, h, labelled, select, table } from "../shared/dom";
import { ago, figure } from "../shared/format";
import type { CampaignSummary } from "../shared/types";

export async function listCampaigns(server: Api): Promise<CampaignSummary[]> {
  return (await server.get<{ campaigns: CampaignSummary[] }>("campaigns")).campaigns;
}

const KINDS: Record<string, (quantity: string, unit: string) => object> = {
  "Air, weather or another level": (quantity, unit) => ({ quantities: { [quantity]: { unit } } }),
  "Noise in decibels": (quantity, unit) => ({
    quantities: {
      [quantity]: { unit: unit || "dB", response: "offset", scale: "decibel", distance_m: 20, window_s: 60 },
    },
  }),
};

function creation(server: Api): HTMLElement {
  const name = h("input", { required: true, maxLength: 64, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  const kind = select(Object.keys(KINDS), "");
  const quantity = h("input", { required: true, placeholder: "pm25" });
  const unit = h("input", { placeholder: "µg/m³" });
  const fields = [
    labelled("Name", name, "Letters, digits, hyphens, dots and underscores."),
    labelled("What it measures", kind),
    labelled("Quantity", quantity, "As the devices or the file's column name it."),
    labelled("Unit", unit),
  ];
  return form("Create campaign", fields, async () => {
    // The same request would replace the settings of one that exists.
    if ((await listCampaigns(server)).some(({ campaign }) => campaign === name.value)) {
      throw new Error(`There is already a campaign named ${name.value}.`);
    }
    await server.campaign(name.value).send("PUT", "", KINDS[kind.value]?.(quantity.value.trim(), unit.value.trim()));
    location.hash = path`#/${name.value}`;
    return null;
  });
}

export async function campaignsView(server: Api): Promise<Child> {
  const rows = (await listCampaigns(server)).map((one) => [
    [h("a", { href: path`#/${one.campaign}` }, one.campaign), h("div", "muted", one.quantities.join(", "))],
    figure(one.sensors),
    ago(one.last_contact),
  ]);
  const listing = rows.length
    ? table(["Campaign", "Sensors", "Last heard"], rows)
    : empty("There are no campaigns yet. Create the first.");
  return [
    h("h1", {}, "Campaigns"),
    h("div", "split", card("On this server", listing), card("New campaign", creation(server))),
  ];
}
