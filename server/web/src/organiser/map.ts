import { path } from "../shared/api";
import { CellMap, type Frame } from "../shared/cell-map";
import { type Child, empty, h, labelled, load, note } from "../shared/dom";
import { counted, figure, withUnit } from "../shared/format";
import type { Context, View } from "./context";

export interface Hour {
  from: string;
  readings: number;
  cells: [
    south: number,
    west: number,
    north: number,
    east: number,
    raw: number,
    calibrated: number | null,
    sensors: number,
  ][];
}

/** 24 hours from `from`, or else the latest that have readings. */
export async function loadHours({ api, quantity }: Context, from = ""): Promise<Hour[]> {
  return (await api.get<{ hours: Hour[] }>(path`map?quantity=${quantity}&from=${from}`)).hours;
}

function framesOf(hours: Hour[], unit: string, isRaw: boolean): Frame[] {
  return hours.map(({ from, cells }) => ({
    fromMs: Date.parse(from),
    toMs: Date.parse(from) + 3_600_000,
    cells: cells.flatMap(([south, west, north, east, raw, calibrated, sensors]) => {
      const value = isRaw ? raw : calibrated;
      const detail = `${figure(calibrated, unit)} calibrated, ${figure(raw)} raw, from ${counted(sensors, "sensor")}`;
      return value === null ? [] : [{ box: [south, west, north, east], value, detail }];
    }),
  }));
}

export function hourlyMap({ quantity, unit }: Context, hours: Hour[]): Child {
  if (hours.every(({ cells }) => cells.length === 0)) return empty("No reading of these 24 hours has a position.");
  const views = { Calibrated: framesOf(hours, unit, false), Raw: framesOf(hours, unit, true) };
  const map = new CellMap(views.Calibrated, withUnit(quantity, unit));
  const choices = Object.entries(views).map(([name, frames], index) => {
    const onchange = () => map.show(frames);
    return h("label", {}, h("input", { type: "radio", name: "values", checked: index === 0, onchange }), name);
  });
  return [h("div", { className: "switch", role: "radiogroup", ariaLabel: "Values" }, choices), map.element];
}

export const mapView: View = async (context) => {
  const place = h("section", "card");
  const show = () => {
    const from = day.value && new Date(`${day.value}T00:00`).toISOString();
    return load(place, async () => hourlyMap(context, await loadHours(context, from)));
  };
  const day = h("input", { type: "date", max: "9999-12-31", onchange: show });
  void show();
  return [
    h("div", "row", h("h1", {}, "Map"), labelled("Day, if not the latest", day)),
    place,
    note("This map shows where single volunteers went, so keep it to yourself. The public map is under Publish."),
  ];
};
