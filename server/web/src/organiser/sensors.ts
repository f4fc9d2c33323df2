import { type Child, card, empty, fill, h, labelled, list, select, table } from "../shared/dom";
import { ago, counted, estimate, figure, withUnit } from "../shared/format";
import { badge, STATUS_ORDER } from "../shared/status";
import type { Activity, Calibration, Calibrations, Sensor } from "../shared/types";
import { type Context, pageLink, sensorLink, type View } from "./context";

const PAGE_ROWS = 100;

interface Row {
  sensor: Sensor;
  record: Calibration;
}

interface Column {
  name: string;
  /** A row without one goes last, either way. */
  key(row: Row): number | null | undefined;
  cell(row: Row): Child;
}

function columnsFor(context: Context, rows: Row[]): Column[] {
  const collator = new Intl.Collator("en", { numeric: true });
  rows.sort((one, other) => collator.compare(one.sensor.sensor, other.sensor.sensor));
  const places = new Map(rows.map((row, place) => [row, place]));
  const count = (name: string, key: Column["key"]): Column => ({ name, key, cell: (row) => figure(key(row)) });
  const isFitted = ({ record }: Row) => record.status !== "uncalibrated" && record.status !== "faulty";
  const parameter = (name: string, which: "gain" | "offset"): Column => ({
    name,
    key: (row) => (isFitted(row) ? row.record[which] : null),
    cell: (row) => (isFitted(row) ? estimate(row.record[which], row.record[`${which}_sd`]) : "–"),
  });
  return [
    { name: "Sensor", key: (row) => places.get(row), cell: ({ sensor }) => sensorLink(context, sensor.sensor) },
    {
      name: "Status",
      key: ({ record }) => STATUS_ORDER.indexOf(record.status),
      cell: ({ record }) => badge(record.status),
    },
    parameter("Gain", "gain"),
    parameter(withUnit("Offset", context.unit), "offset"),
    count("Meetings", ({ record }) => record.rendezvous),
    count("Hops", ({ record }) => record.hops),
    count("Readings", ({ sensor }) => sensor.accepted),
    count("Rejected", ({ sensor }) => sensor.rejected),
    {
      name: "Last heard",
      key: ({ sensor }) => Date.parse(sensor.last_contact ?? "") || 0,
      cell: ({ sensor }) => ago(sensor.last_contact),
    },
  ];
}

/** Only one page of rows is ever in the document, so that 10,000 sensors sort and filter at once. */
function sortableTable(rows: Row[], columns: Column[]): Child {
  let [sorted, direction, page] = [0, 1, 0];
  const turnTo = (next: number) => {
    page = next;
    draw();
  };
  const search = h("input", { type: "search", oninput: () => turnTo(0) });
  const status = select(["any", ...STATUS_ORDER], "any", () => turnTo(0));
  const previous = h("button", { onclick: () => turnTo(page - 1) }, "Previous");
  const next = h("button", { onclick: () => turnTo(page + 1) }, "Next");
  const position = h("p", { className: "muted", role: "status" });

  const sortBy = (index: number) => {
    direction = index === sorted ? -direction : 1;
    sorted = index;
    const key = (row: Row) => direction * (columns[index]?.key(row) ?? direction * Number.MAX_VALUE);
    rows.sort((one, other) => key(one) - key(other));
    turnTo(0);
  };
  const frame = table(
    columns.map(({ name }, index) => h("button", { onclick: () => sortBy(index) }, name)),
    [],
  );
  frame.classList.add("sensors");

  const draw = () => {
    const text = search.value.trim().toLowerCase();
    const matches = rows.filter(
      ({ record }) => record.sensor.toLowerCase().includes(text) && ["any", record.status].includes(status.value),
    );
    const [first, end] = [page * PAGE_ROWS, Math.min(matches.length, (page + 1) * PAGE_ROWS)];
    const lines = matches
      .slice(first, end)
      .map((row) => h("tr", {}, ...columns.map(({ cell }) => h("td", {}, cell(row)))));
    frame.querySelector("tbody")?.replaceChildren(...lines);
    frame.querySelectorAll("th").forEach((head, index) => {
      head.ariaSort = index !== sorted ? null : direction > 0 ? "ascending" : "descending";
    });
    fill(
      position,
      matches.length
        ? `${first + 1} to ${end} of ${counted(matches.length, "sensor")}. Intervals are 95%.`
        : "No sensor matches.",
    );
    previous.disabled = page === 0;
    next.disabled = end === matches.length;
  };
  draw();
  return [
    h("div", "row", labelled("Find", search), labelled("Status", status)),
    frame,
    position,
    rows.length > PAGE_ROWS && h("div", "row", previous, next),
  ];
}

export const sensorsView: View = async (context) => {
  const [{ sensors, unknown }, { calibrations }] = await Promise.all([
    context.api.get<{ sensors: Sensor[]; unknown: (Activity & { sensor: string })[] }>("sensors"),
    context.api.get<Calibrations>("calibrations"),
  ]);
  const records = new Map(
    calibrations.filter(({ quantity }) => quantity === context.quantity).map((one) => [one.sensor, one]),
  );
  const rows = sensors.flatMap((sensor) => {
    const record = records.get(sensor.sensor);
    return record ? [{ sensor, record }] : [];
  });
  const refused = unknown.map(({ sensor, last_rejection }) => `${sensor}: ${last_rejection?.message}`);
  return [
    h("h1", {}, "Sensors"),
    h(
      "section",
      "card",
      rows.length
        ? sortableTable(rows, columnsFor(context, rows))
        : empty("There are no sensors yet. ", pageLink(context, "enrol", "Enrol some.")),
    ),
    refused.length > 0 && card("Names whose readings were all rejected", list(refused)),
  ];
};
