import { path } from "../shared/api";
import { action, type Child, card, empty, h, later, list, note } from "../shared/dom";
import { ago, counted, estimate, figure, moment, withUnit } from "../shared/format";
import { badge, STATUSES } from "../shared/status";
import type { Calibration, Calibrations, Sensor } from "../shared/types";
import { BLUE, chart, INK, keys, type Layer, ORANGE } from "./charts";
import { type Context, runNow, type View } from "./context";
import { enrol } from "./enrol";

interface Peers {
  comparisons: number;
  points: { time: string; raw: number; peers: number; at_reference: boolean }[];
}

const isFitted = ({ status }: Calibration) => status !== "uncalibrated" && status !== "faulty";

function banded(estimates: [value: number, sd: number][]): Layer {
  const edge = (sds: number) => estimates.map(([value, sd]) => value + sds * sd);
  return { kind: "line", colour: INK, values: edge(0), band: [edge(-1.96), edge(1.96)] };
}

function fittedLine(record: Calibration, levels: number[]): Layer {
  const offsetSd = record.offset_sd ?? 0;
  return banded(
    levels.map((level) => {
      const fromGain = level * (record.gain_sd ?? 0);
      const variance = offsetSd ** 2 + fromGain ** 2 + 2 * (record.offset_gain_correlation ?? 0) * offsetSd * fromGain;
      return [record.offset + record.gain * level, Math.sqrt(Math.max(0, variance))];
    }),
  );
}

function againstPeers({ unit }: Context, record: Calibration, { comparisons, points }: Peers): Child {
  if (points.length === 0) return empty("It has not yet met a calibrated sensor.");
  const sorted = [...points].sort((one, other) => one.peers - other.peers);
  const x = sorted.map(({ peers }) => peers);
  const dots = (atReference: boolean, colour: string): Layer => ({
    kind: "dots",
    colour,
    values: sorted.map(({ raw, at_reference }) => (at_reference === atReference ? raw : null)),
  });
  const layers = [dots(false, BLUE), dots(true, ORANGE), ...(isFitted(record) ? [fittedLine(record, x)] : [])];
  const fit: [string, string][] = isFitted(record) ? [[INK, "Fitted line and 95% band"]] : [];
  const varies = isFitted(record) && (record.periods || record.correction.form !== "linear");
  return [
    chart({ x, xLabel: withUnit("Its peers, calibrated", unit), yLabel: withUnit("This sensor, raw", unit), layers }),
    keys([[BLUE, "Beside other sensors"], [ORANGE, "Beside a reference"], ...fit]),
    note(
      `${figure(points.length)} of ${counted(comparisons, "comparison")}.`,
      varies &&
        " The line is the latest, in typical conditions. The correction follows the changes that spread the dots.",
    ),
  ];
}

/** The drift that the last run found. A steady sensor has one value, over the time in which it met others. */
function gainOverTime(record: Calibration, { points }: Peers): Child {
  const [first, last] = [points[0]?.time, points.at(-1)?.time].map((time) => Date.parse(time ?? "") / 1000);
  if (record.status === "reference") return empty("A reference's gain is taken to be 1.");
  if (!isFitted(record) || !first || !last) return empty("It has no fitted gain to show.");
  const periods = record.periods ?? [{ from: null, knots: [{ time: null, gain: record.gain }] }];
  const seconds = (time: string | null | undefined, otherwise: number) => (time ? Date.parse(time) / 1000 : otherwise);
  const steps = periods.flatMap(({ from, knots }, index) => {
    const start = seconds(from, first);
    const end = Math.max(start + 1, seconds(periods[index + 1]?.from, last));
    if (knots.length > 1) return knots.map(({ time, gain }) => ({ at: seconds(time, start), gain }));
    return knots.flatMap(({ gain }) => [start, end].map((at) => ({ at, gain })));
  });
  steps.sort((one, other) => one.at - other.at);
  const hasChanged = steps.some(({ gain }) => Math.abs(gain - record.gain) > 1.96 * (record.gain_sd ?? 0));
  const layers = [banded(steps.map(({ gain }) => [gain, record.gain_sd ?? 0]))];
  return [
    chart({ x: steps.map(({ at }) => at), xLabel: "Local time", isTime: true, yLabel: "Gain (raw ÷ true)", layers }),
    note(
      hasChanged
        ? "Its gain has changed, and each reading is corrected with that of its own time."
        : "Its gain is steady, as far as can be told.",
      " The band is as wide as the latest gain's 95% interval.",
    ),
  ];
}

function statusCard({ unit }: Context, record: Calibration): HTMLElement {
  const { meaning, advice } = STATUSES[record.status];
  const faults = record.faults.map(
    ({ from, to, reason }) =>
      `Faulty from ${from ? moment(from) : "the start"} until ${to ? moment(to) : "now"}. ${reason === record.reason ? "" : reason}`,
  );
  const hasFit = isFitted(record) && record.status !== "reference";
  return card(
    "Status",
    h("p", {}, h("strong", {}, badge(record.status))),
    h("p", {}, meaning),
    record.reason && h("p", {}, h("strong", {}, "Why: "), record.reason),
    advice && h("p", {}, h("strong", {}, "What to do: "), advice),
    hasFit &&
      h(
        "p",
        {},
        `Gain ${estimate(record.gain, record.gain_sd)}, offset ${estimate(record.offset, record.offset_sd, unit)}.`,
      ),
    faults.length > 0 && list(faults),
  );
}

function activityCard(sensor: Sensor): HTMLElement {
  const { last_rejection: rejection, share_without_fix: withoutFix } = sensor;
  const lines = [
    `Last heard: ${ago(sensor.last_contact)}. Newest reading: ${ago(sensor.newest_reading)}.`,
    `${counted(sensor.accepted, "reading")} accepted, ${figure(sensor.rejected)} rejected.`,
    withoutFix ? `${figure(100 * withoutFix)}% of its readings have no position.` : "",
    rejection ? `Last rejection, ${ago(rejection.at)}: ${rejection.message}` : "",
    sensor.origin === "enrolled" ? "" : "You have not approved it, so it stays out of the public feed.",
  ];
  return card("Activity", list(lines.filter(Boolean)));
}

function actions(context: Context, { sensor, role, origin }: Sensor): HTMLElement {
  const update = (facts: object) => context.api.send("PATCH", "sensors", [{ sensor, ...facts }]);
  const changeRole = async () => {
    await update({ role: role === "reference" ? "sensor" : "reference" });
    return runNow(context).then(context.reload);
  };
  return card(
    "Actions",
    h(
      "div",
      "row",
      origin !== "enrolled" && action("Approve", () => update({}).then(context.reload)),
      action(role === "reference" ? "Stop using as a reference" : "Use as a reference", changeRole),
    ),
    origin === "enrolled" && action("Make another QR code", () => enrol(context, [{ sensor }])),
  );
}

export const sensorView: View = async (context, name) => {
  const { api, quantity } = context;
  const [sensor, { calibrations }] = await Promise.all([
    api.get<Sensor>(path`sensors/${name}`),
    api.get<Calibrations>(path`sensors/${name}/calibration`),
  ]);
  const record = calibrations.find((one) => one.quantity === quantity);
  if (!record) return empty("The campaign has no quantities.");
  const peers = api.get<Peers>(path`sensors/${name}/peers?quantity=${quantity}`);
  const plot = (title: string, draw: (peers: Peers) => Child) =>
    card(
      title,
      later(async () => h("div", "stack", draw(await peers))),
    );
  return [
    h("h1", {}, name),
    h("div", "columns", statusCard(context, record), activityCard(sensor)),
    h(
      "div",
      "columns",
      plot("Raw against its peers", (found) => againstPeers(context, record, found)),
      plot("Gain over time", (found) => gainOverTime(record, found)),
    ),
    actions(context, sensor),
  ];
};
