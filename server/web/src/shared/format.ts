import type { Rules } from "./types";

// Making a formatter is slow, and a table makes many figures.
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const relative = new Intl.RelativeTimeFormat("en");
const dateAndTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });

export function figure(value: number | null | undefined, unit = ""): string {
  if (value == null || !Number.isFinite(value)) return "–";
  return `${(Math.abs(value) >= 1000 ? whole : threeDigits).format(value)} ${unit}`.trim();
}

/** With its 95% interval if it has one, both to the interval's second digit. */
export function estimate(value: number, sd: number | null, unit = ""): string {
  const interval = 1.96 * (sd ?? 0);
  if (interval <= 1e-4 * Math.abs(value) || interval < 1e-9) return figure(value, unit);
  const places = Math.max(0, 1 - Math.floor(Math.log10(interval)));
  return `${value.toFixed(places)} ± ${interval.toFixed(places)} ${unit}`.trim();
}

export function counted(count: number, noun: string): string {
  return `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function withUnit(name: string, unit: string): string {
  return unit ? `${name} (${unit})` : name;
}

const SECONDS_IN = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

export function ago(time: string | null): string {
  if (!time) return "never";
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 10) return "just now";
  const [unit, size] = SECONDS_IN.find(([, size]) => Math.abs(seconds) >= size) ?? SECONDS_IN[3];
  return relative.format(-Math.round(seconds / size), unit);
}

export function duration(seconds: number): string {
  const [unit, size] = SECONDS_IN.find(([, size]) => seconds % size === 0) ?? SECONDS_IN[3];
  return counted(seconds / size, unit);
}

export function moment(time: string | number): string {
  return dateAndTime.format(new Date(time));
}

export function period(fromMs: number, toMs: number): string {
  return `${moment(fromMs)} to ${toMs - fromMs < 86_400_000 ? timeOfDay.format(toMs) : moment(toMs)}`;
}

export function rulesInWords(rules: Rules): string[] {
  return [
    `Values are means over squares of ${rules.cell_m} m and periods of ${duration(rules.period_s)}.`,
    `A square appears only if at least ${rules.min_sensors} approved, calibrated sensors passed through it.`,
    `Nothing within ${rules.trim_m} m of the end of a ride, or of a stop of ${duration(rules.stop_s)}, is used.`,
    `Each day is published once, ${duration(rules.delay_s)} after it ends, with no names, tracks or exact times.`,
  ];
}
