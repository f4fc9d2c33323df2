import { renderSVG } from "uqr";
import { action, type Child, card, form, h, labelled, note, saveFile, select, table } from "../shared/dom";
import { ago, figure } from "../shared/format";
import type { Sensor, SensorToken } from "../shared/types";
import { type Context, sensorLink, type View } from "./context";

/** The secret goes after the #, which a browser keeps out of requests and so out of any log. */
function code({ campaign }: Context, title: string, secrets: Record<string, string>): HTMLElement {
  const href = new URL(`volunteer#${new URLSearchParams({ campaign, ...secrets })}`, location.href).href;
  const src = `data:image/svg+xml,${encodeURIComponent(renderSVG(href, { ecc: "M", border: 4 }))}`;
  return h(
    "figure",
    {},
    h("a", { href, target: "_blank" }, h("img", { src, alt: `QR code for ${title}` })),
    h("strong", {}, title),
    h("small", {}, campaign),
    secrets.token && h("code", {}, secrets.token),
  );
}

function sheet(codes: HTMLElement[], ...buttons: Child[]): Child {
  return [
    h("p", "warning", "Print or save these now, since they are not shown again. Whoever has a code can use it."),
    h("div", "row", h("button", { type: "button", onclick: () => print() }, "Print"), buttons),
    h("div", "codes", codes),
  ];
}

const SHEET_CODES = 200;

/** Enrols a roster, and shows the sensors' codes, a sheet at a time since each takes a while to make. */
export async function enrol(context: Context, roster: object): Promise<Child> {
  const { sensors, notes = [] } = await context.api.json<{ sensors: SensorToken[]; notes?: string[] }>(
    "POST",
    "sensors",
    roster,
  );
  const file = new Blob([JSON.stringify({ sensors }, null, 2)], { type: "application/json" });
  const save = h(
    "button",
    { type: "button", onclick: () => saveFile(`${context.campaign}-tokens.json`, file) },
    "Save tokens",
  );
  const codesFrom = (first: number) =>
    sensors.slice(first, first + SHEET_CODES).map(({ sensor, token }) => code(context, sensor, { sensor, token }));
  const ranges = Array.from({ length: Math.ceil(sensors.length / SHEET_CODES) }, (_, index) => index * SHEET_CODES).map(
    (first) => `${first + 1} to ${Math.min(sensors.length, first + SHEET_CODES)}`,
  );
  const turn = (range: string) =>
    place.querySelector(".codes")?.replaceChildren(...codesFrom(Number.parseInt(range, 10) - 1));
  const place = h(
    "div",
    "stack",
    notes.map((text) => note(text)),
    sheet(codesFrom(0), save, ranges.length > 1 && labelled("Sensors", select(ranges, "", turn))),
  );
  return place;
}

function byName(context: Context): HTMLElement {
  const names = h("textarea", { rows: 4, required: true, placeholder: "bike-1\nbike-2" });
  const role = select(["sensor", "reference"], "sensor");
  const degrees = (most: number) => h("input", { type: "number", step: "any", min: `-${most}`, max: `${most}` });
  const [lat, lon] = [degrees(90), degrees(180)];
  const fields = [
    labelled("Names, one a line", names),
    h("div", "row", labelled("Role", role), labelled("Latitude, if fixed", lat), labelled("Longitude, if fixed", lon)),
  ];
  return form("Enrol", fields, () => {
    const facts = {
      ...(role.value === "reference" && { role: role.value }),
      ...((lat.value || lon.value) && { lat: lat.valueAsNumber, lon: lon.valueAsNumber }),
    };
    const lines = names.value.split("\n").map((name) => name.trim());
    return enrol(
      context,
      lines.filter(Boolean).map((sensor) => ({ sensor, ...facts })),
    );
  });
}

function byRoster(context: Context): HTMLElement {
  const file = h("input", { type: "file", required: true });
  const hint = "CSV with the column sensor, and if you like role, model, lat and lon.";
  return form("Enrol the roster", labelled("Roster", file, hint), () => enrol(context, file.files?.[0] ?? []), "");
}

function byJoinCode(context: Context): HTMLElement {
  const uses = h("input", { type: "number", min: "1", max: "100000", value: "50", required: true });
  const hint =
    "One code for a poster or a workshop. Until you approve them, those who join see no calibration and stay out of the public feed.";
  const submit = async () => {
    const { token } = await context.api.json<{ token: string }>("POST", "tokens", {
      kind: "join",
      uses: uses.valueAsNumber,
    });
    return sheet([code(context, "Scan to join", { join: token })]);
  };
  return form("Make a join code", labelled("How many may join", uses, hint), submit, "");
}

function approvals(context: Context, waiting: Sensor[]): HTMLElement {
  const approve = (some: Sensor[]) =>
    context.api
      .send(
        "PATCH",
        "sensors",
        some.map(({ sensor }) => ({ sensor })),
      )
      .then(context.reload);
  const shown = waiting.slice(0, 100);
  const rows = shown.map((one) => [
    sensorLink(context, one.sensor),
    one.origin === "joined" ? "Join code" : "File or gateway",
    ago(one.last_contact),
    action("Approve", () => approve([one])),
  ]);
  return card(
    `Waiting for approval (${figure(waiting.length)})`,
    note(
      "Approve a sensor only if you know whose it is, and that it is a separate person's. It then counts in the public feed, and one that joined by a code is shown its calibration.",
    ),
    table(["Sensor", "Came by", "Last heard", "Action"], rows),
    shown.length > 1 && action(`Approve these ${shown.length}`, () => approve(shown)),
  );
}

export const enrolView: View = async (context) => {
  const { sensors } = await context.api.get<{ sensors: Sensor[] }>("sensors");
  const waiting = sensors.filter(({ origin }) => origin !== "enrolled");
  return [
    h("h1", {}, "Enrol sensors"),
    location.protocol !== "https:" &&
      h(
        "p",
        "warning",
        `Codes lead to ${location.origin}. Phones give their position only to an HTTPS address, so open this page at one before you print.`,
      ),
    card("By name", byName(context)),
    card("From a spreadsheet", byRoster(context)),
    card("Let people join", byJoinCode(context)),
    waiting.length > 0 && approvals(context, waiting),
  ];
};
