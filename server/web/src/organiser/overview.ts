import { action, type Child, card, empty, fill, h, later, list, note, problem } from "../shared/dom";
import { ago, counted, figure } from "../shared/format";
import { badge, STATUS_ORDER, STATUSES } from "../shared/status";
import type { CampaignSummary, HeldOutError, Outcome, Run, Sensor } from "../shared/types";
import { listCampaigns } from "./campaigns";
import { BLUE, chart } from "./charts";
import { type Context, lastRun, pageLink, runNow, sensorLink, statusOf, type View } from "./context";
import { reportButton } from "./data";
import { type Hour, hourlyMap, loadHours } from "./map";

const REFRESH_MS = 5000;
const MOST_LISTED = 5;

interface State {
  summary?: CampaignSummary;
  run?: Run;
  outcome?: Outcome;
  sensors: Sensor[];
}

async function loadState(context: Context, before?: State): Promise<State> {
  const [campaigns, run] = await Promise.all([listCampaigns(context.server), lastRun(context)]);
  const summary = campaigns.find(({ campaign }) => campaign === context.campaign);
  // The list of sensors can be long, and their statuses change only with a run.
  const isCurrent = before && before.run?.run === run?.run && before.sensors.length === summary?.sensors;
  const { sensors } = isCurrent ? before : await context.api.get<{ sensors: Sensor[] }>("sensors");
  return { summary, run, sensors, outcome: run?.outcomes?.find(({ quantity }) => quantity === context.quantity) };
}

function big(text: string, small = ""): HTMLElement {
  return h("p", "big", text, small && h("small", {}, ` ${small}`));
}

function verdict(context: Context, { summary, run, outcome, sensors }: State): string {
  if (!summary?.accepted) return "Waiting for the first readings";
  if (!run) return "Readings have arrived, and wait for the first run";
  if (run.state === "failed" || outcome?.failure) return "The last run failed";
  const ordinary = sensors.map((sensor) => statusOf(context, sensor).status).filter((status) => status !== "reference");
  const calibrated = ordinary.filter((status) => status === "absolute" || status === "inferred").length;
  if (ordinary.length === sensors.length) return "There is no reference, so the sensors can only be made to agree";
  return `${figure(calibrated)} of ${counted(ordinary.length, "sensor")} calibrated against a reference`;
}

function statusTile(context: Context, sensors: Sensor[]): HTMLElement {
  const counts = STATUS_ORDER.map((status) => ({
    status,
    count: sensors.filter((sensor) => statusOf(context, sensor).status === status).length,
  })).filter(({ count }) => count > 0);
  const shares = counts.map(({ status, count }) => {
    const share = h("span");
    Object.assign(share.style, { flexGrow: count, background: STATUSES[status].colour });
    return share;
  });
  const keys = counts.map(({ status, count }) => badge(status, `${figure(count)} ${status}`));
  return card("Sensors", big(figure(sensors.length)), h("div", "shares", shares), h("div", "keys", keys));
}

function errorTile({ unit }: Context, outcome?: Outcome): HTMLElement {
  const atReferences = outcome?.evidence.references_left_out.flatMap(({ error }) => error ?? []) ?? [];
  const errors = atReferences.length > 0 ? atReferences : [outcome?.evidence.held_out ?? []].flat();
  const total = (of: (error: HeldOutError) => number) =>
    errors.reduce((sum, error) => sum + error.count * of(error), 0);
  const pooled = (key: "rmse_before" | "rmse_after") =>
    figure(Math.sqrt(total((error) => error[key] ** 2) / total(() => 1)));
  const title = "Error, raw → calibrated";
  if (errors.length === 0) return card(title, big("–"), note("It takes more meetings to check the fit."));
  const where =
    atReferences.length > 0
      ? "against references left out of the fit"
      : "between sensors, at meetings kept from the fit";
  return card(
    title,
    big(`${pooled("rmse_before")} → ${pooled("rmse_after")}`, unit),
    note(`Root mean square, ${where}.`),
  );
}

function tiles(context: Context, { summary, run, outcome, sensors }: State): Child {
  const rejected = summary?.rejected ? ` ${figure(summary.rejected)} rejected.` : "";
  const arrival = summary?.last_contact ? `The last came ${ago(summary.last_contact)}.` : "None has come yet.";
  const found = outcome && `Run ${run?.run} found ${counted(outcome.rendezvous, "meeting")}.`;
  return [
    card("Readings", big(figure(summary?.accepted)), note(arrival, rejected)),
    statusTile(context, sensors),
    errorTile(context, outcome),
    card(
      "Last run",
      big(ago(run?.finished_at ?? null)),
      run?.error ? problem(run.error) : note(found || "Runs start by themselves as readings arrive."),
    ),
  ];
}

function concerns(context: Context, { outcome, sensors }: State): Child {
  const items: Child[] = [];
  for (const sensor of sensors) {
    const { status, reason } = statusOf(context, sensor);
    const rejection = sensor.accepted === 0 && sensor.last_rejection?.message;
    const text = status === "faulty" ? ` is faulty. ${reason}` : rejection && ` is being rejected: ${rejection}`;
    if (text) items.push([sensorLink(context, sensor.sensor), text]);
  }
  const more = items.splice(MOST_LISTED).length;
  if (more > 0) items.push(pageLink(context, "sensors", `${figure(more)} more like these`));
  const waiting = sensors.filter(({ origin }) => origin === "joined").length;
  if (waiting > 0)
    items.push(pageLink(context, "enrol", `Approve ${counted(waiting, "sensor")} that joined by a code.`));
  for (const { group, sensor, reference } of outcome?.advice.visits.slice(0, MOST_LISTED) ?? []) {
    items.push([
      "Take ",
      sensorLink(context, sensor),
      ` past ${reference} to calibrate ${counted(group.length, "sensor")}.`,
    ]);
  }
  items.push(...(outcome?.warnings ?? []));
  return items.length > 0 ? list(items) : empty("Nothing needs your attention.");
}

function arrivals(hours: Hour[]): HTMLElement {
  const x = hours.map(({ from }) => Date.parse(from) / 1000);
  // One more point ends the last bar.
  const layers = [{ kind: "bars" as const, colour: BLUE, values: [...hours.map(({ readings }) => readings), null] }];
  return chart({
    x: [...x, Math.max(...x) + 3600],
    xLabel: "Local time",
    isTime: true,
    yLabel: "Readings an hour",
    layers,
    height: 190,
  });
}

function firstSteps(context: Context): HTMLElement {
  const steps = [
    [
      pageLink(context, "enrol", "Enrol sensors"),
      " and print their QR codes. Enrol a trusted instrument as a reference.",
    ],
    ["Or ", pageLink(context, "data", "drop in a CSV file"), " of readings that you already have."],
  ];
  return card("Getting started", list(steps));
}

export const overviewView: View = async (context) => {
  let state = await loadState(context);
  const [heading, outage, row, attention] = [h("h1"), h("div", "outcome"), h("div", "tiles-row"), h("div")];
  const draw = () => {
    fill(heading, verdict(context, state));
    fill(row, tiles(context, state));
    if (!attention.contains(document.activeElement)) fill(attention, concerns(context, state));
  };
  const hasReadings = Boolean(state.summary?.accepted);
  const refresh = async () => {
    if (context.signal.aborted) return;
    try {
      if (!document.hidden) state = await loadState(context, state);
      fill(outage);
      draw();
      if (!hasReadings && state.summary?.accepted) await context.reload();
    } catch (error) {
      fill(outage, problem(error));
    }
    setTimeout(refresh, REFRESH_MS);
  };
  draw();
  setTimeout(refresh, REFRESH_MS);
  if (!hasReadings) return [heading, outage, row, firstSteps(context)];

  const hours = loadHours(context);
  const calibrate = action("Calibrate now", () => runNow(context).then(context.reload), "primary");
  const map = card(
    "The latest 24 hours",
    later(async () => h("div", "stack", hourlyMap(context, await hours))),
  );
  const side = [
    card(
      "Readings arriving",
      later(async () => arrivals(await hours)),
    ),
    card("Needs attention", attention),
  ];
  return [
    h("div", "row", heading, state.run && reportButton(context), calibrate),
    outage,
    row,
    h("div", "split", map, h("div", "stack", side)),
  ];
};
