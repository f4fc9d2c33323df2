import { card, h, note } from "../shared/dom";
import { ago, figure } from "../shared/format";
import { badge, STATUSES } from "../shared/status";
import type { Calibration, Status } from "../shared/types";

const HEADLINES: Record<Status, string> = {
  reference: "A reference",
  absolute: "Calibrated",
  inferred: "Roughly calibrated",
  relative: "Partly calibrated",
  uncalibrated: "Not calibrated yet",
  faulty: "Needs a look",
};

function inWords({ offset, gain, fitted_range, status, correction }: Calibration, unit: string): string {
  if (!fitted_range) return "";
  const shown = Number(((fitted_range[0] + fitted_range[1]) / 2).toPrecision(2));
  const truth = (shown - offset) / gain;
  const lean =
    Math.abs(shown - truth) < 0.02 * (fitted_range[1] - fitted_range[0])
      ? "about right"
      : shown > truth
        ? "high"
        : "low";
  const meant = status === "relative" ? "the others would show" : "the true value is";
  const when = correction.form === "linear" ? "When" : "In typical conditions, when";
  return `Your sensor reads ${lean}. ${when} it shows ${figure(shown, unit)}, ${meant} about ${figure(truth, unit)}. The server corrects this for you.`;
}

export function approvalCard(): HTMLElement {
  return card(
    "Your calibration",
    h("strong", {}, badge("uncalibrated", "Waiting for the organiser")),
    h("p", {}, "Your readings are stored and used already. You will see your calibration once you are approved."),
    note("Tell the organiser the name at the top of this page."),
  );
}

export function calibrationCard(record: Calibration, unit: string): HTMLElement {
  const { status, reason, computed_at } = record;
  const { meaning, advice } = STATUSES[status];
  const isFitted = ["absolute", "inferred", "relative"].includes(status);
  return card(
    `Your ${record.quantity} calibration`,
    h("strong", {}, badge(status, HEADLINES[status])),
    h("p", {}, (isFitted && inWords(record, unit)) || meaning),
    reason && h("p", {}, reason),
    advice && h("p", {}, h("strong", {}, "What you can do: "), advice),
    computed_at && note(`Worked out ${ago(computed_at)}.`),
  );
}
