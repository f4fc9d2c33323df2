import "./shared/style.css";
import { Api, path } from "./shared/api";
import { type Cell, CellMap, type Frame } from "./shared/cell-map";
import {
  brand,
  type Child,
  card,
  empty,
  fill,
  h,
  header,
  labelled,
  list,
  load,
  main,
  note,
  select,
  table,
} from "./shared/dom";
import { estimate, figure, period, rulesInWords, withUnit } from "./shared/format";
import type { Quantity, Rules, Status } from "./shared/types";

interface Index {
  rules: Rules;
  quantities: (Quantity & { days: string[] })[];
}

type Corner = [lon: number, lat: number];

interface Feature {
  geometry: { coordinates: [[Corner, Corner, Corner]] };
  properties: { from: string; to: string; value: number; sd: number; status: Status; kind: "crowd" | "fixed" };
}

const campaign = new URLSearchParams(location.search).get("campaign") ?? "";
const api = new Api("v1").campaign(campaign);

function cellOf({ geometry, properties: { value, sd, status, kind } }: Feature, unit: string): Cell {
  const [[west, south], , [east, north]] = geometry.coordinates[0];
  const remarks = [
    kind === "fixed" && "one fixed sensor, somewhere in here",
    status === "relative" && "not tied to a reference",
  ];
  const detail = [estimate(value, sd, unit), ...remarks.filter(Boolean)].join("; ");
  return { box: [south, west, north, east], value, detail, faint: kind === "fixed" };
}

function framesOf(features: Feature[], unit: string): Frame[] {
  const frames = new Map<string, Frame>();
  for (const feature of features) {
    const { from, to } = feature.properties;
    if (!frames.has(from)) frames.set(from, { fromMs: Date.parse(from), toMs: Date.parse(to), cells: [] });
    frames.get(from)?.cells.push(cellOf(feature, unit));
  }
  // The large squares of fixed sensors go underneath.
  for (const { cells } of frames.values()) cells.sort((one, other) => Number(other.faint) - Number(one.faint));
  return [...frames.values()];
}

/** The day in figures, for those who cannot use the map. */
function summary(frames: Frame[], unit: string): HTMLElement {
  const rows = frames.map(({ fromMs, toMs, cells }) => {
    const values = Float64Array.from(cells, ({ value }) => value).sort();
    return [period(fromMs, toMs), figure(cells.length), figure(values[0]), figure(values.at(-1))];
  });
  return h(
    "details",
    {},
    h("summary", {}, "The day as a table"),
    table(["Period", "Squares", withUnit("Lowest", unit), withUnit("Highest", unit)], rows),
  );
}

async function dayMap({ quantity, unit }: Quantity, day: string): Promise<Child> {
  const to = Date.parse(day) / 1000 + 86_400;
  const { features } = await api.get<{ features: Feature[] }>(
    path`public/cells?format=geojson&quantity=${quantity}&from=${day}&to=${to}`,
  );
  const frames = framesOf(features, unit);
  return [
    new CellMap(frames, withUnit(quantity, unit)).element,
    note(
      "Point at a square, tap it, or bring it to the middle with the arrow keys, for its value and 95% interval. A large, pale square holds one fixed sensor. Times are local.",
    ),
    summary(frames, unit),
  ];
}

/** A feed that has just been turned on fills within moments, so this looks again, ever less often. */
function untilPublished(): HTMLElement {
  const place = h("section", "card", empty("Nothing has been published yet."));
  const look = async (waitMs: number) => {
    const index = await api.get<Index>("public").catch(() => undefined);
    if (index?.quantities.some(({ days }) => days.length > 0)) place.replaceWith(explorer(index));
    else setTimeout(look, waitMs, Math.min(2 * waitMs, 300_000));
  };
  setTimeout(look, 1000, 1000);
  return place;
}

function explorer({ quantities }: Index): HTMLElement {
  const published = quantities.filter(({ days }) => days.length > 0);
  if (published.length === 0) return untilPublished();
  const [place, dayField] = [h("div", "stack"), h("div")];
  const choose = (name?: string) => {
    const chosen = published.find(({ quantity }) => quantity === name);
    const latest = chosen?.days.at(-1);
    if (!chosen || !latest) return;
    const show = (day: string) => load(place, () => dayMap(chosen, day));
    fill(dayField, labelled("Day (UTC)", select([...chosen.days].reverse(), latest, show)));
    void show(latest);
  };
  const names = published.map(({ quantity }) => quantity);
  choose(names[0]);
  return h(
    "section",
    "card",
    h("div", "row", names.length > 1 && labelled("Quantity", select(names, "", choose)), dayField),
    place,
  );
}

document.title = `${campaign} · public map`;
fill(header, brand("crowdcal"));
void load(main, async () => {
  if (!campaign) return empty("This address lacks the name of a campaign. Ask the organiser for the whole link.");
  const index = await api.get<Index>("public");
  const download = (name: string) =>
    h("a", { className: "button", href: api.url(`public/cells?format=${name.toLowerCase()}`) }, name);
  return [
    h("h1", {}, `${campaign}: measured by volunteers`),
    explorer(index),
    h(
      "div",
      "columns",
      card("How volunteers are protected", list(rulesInWords(index.rules))),
      card(
        "Get the data",
        h("p", {}, "Every published square, with its calibrated value and uncertainty."),
        h("div", "row", download("CSV"), download("GeoJSON")),
      ),
    ),
  ];
});
