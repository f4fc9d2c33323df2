import { h } from "./dom";
import type { Status } from "./types";

/** Okabe and Ito's colours, which stay apart for colour-blind readers. A status is always named in words too. */
export const STATUSES: Record<Status, { colour: string; meaning: string; advice: string }> = {
  reference: { colour: "#17222d", meaning: "A trusted instrument, which sets the scale for the others.", advice: "" },
  absolute: { colour: "#0072b2", meaning: "Calibrated, through meetings that lead to a reference.", advice: "" },
  inferred: {
    colour: "#56b4e9",
    meaning: "Calibrated from a reference some way off, which is less sure than a meeting.",
    advice: "Put it beside a reference for a day, or pass it with a calibrated sensor.",
  },
  relative: {
    colour: "#e69f00",
    meaning: "It agrees with the sensors that it has met, but none of them is tied to a reference.",
    advice: "Take it, or any sensor of its group, past a reference on a few different days.",
  },
  uncalibrated: {
    colour: "#a9b3bd",
    meaning: "There is too little evidence to calibrate it yet.",
    advice:
      "Keep sending readings with positions. Passing a reference or other sensors at high and low levels helps most.",
  },
  faulty: {
    colour: "#d55e00",
    meaning: "It does not follow the sensors around it, so it is left out of the fit and the maps.",
    advice: "Check that it is outdoors, powered and clean. It comes back by itself once it follows the others again.",
  },
};

export const STATUS_ORDER = Object.keys(STATUSES) as Status[];

export function badge(status: Status, text: string = status): HTMLElement {
  const dot = h("i");
  dot.style.background = STATUSES[status].colour;
  return h("span", "badge", dot, text);
}
