import { path } from "../shared/api";
import { type Child, card, empty, fill, h, labelled, list, note, table } from "../shared/dom";
import { counted, figure } from "../shared/format";
import { badge, STATUS_ORDER, STATUSES } from "../shared/status";
import type { Status } from "../shared/types";
import { disc, drawing, INK, label, line, type Point } from "./charts";
import { type Context, sensorLink, type View } from "./context";

type Link = [sensor: number, meetings: number];

interface Party {
  sensor: string;
  status: Status;
  hops: number | null;
  via: Link | null;
  met: Link[];
}

/** Within the unit circle: a ring for each hop, and for each sensor a wedge that its descendants share. */
function layOut(parties: Party[]): Point[] {
  const children = parties.map((): number[] => []);
  const roots: number[] = [];
  parties.forEach(({ via }, index) => {
    (via ? children[via[0]] : roots)?.push(index);
  });
  const deepest = parties.reduce((most, { hops }) => Math.max(most, hops ?? 0), 1);
  const rings = deepest + (parties.some(({ hops }) => hops === null) ? 1 : 0);
  const inner = parties.filter(({ hops }) => hops === 0).length > 1 ? 0.3 : 0;

  // Depth first, without recursion, since a chain can be thousands long.
  const order: number[] = [];
  for (let next = roots.pop(); next !== undefined; next = roots.pop()) {
    order.push(next);
    for (const child of children[next] ?? []) roots.push(child);
  }
  const sizes = parties.map(() => 1);
  for (const index of [...order].reverse()) {
    const via = parties[index]?.via;
    if (via) sizes[via[0]] = (sizes[via[0]] ?? 0) + (sizes[index] ?? 0);
  }
  const points: Point[] = [];
  order.forEach((index, place) => {
    const angle = (2 * Math.PI * (place + ((sizes[index] ?? 1) > 1 ? (sizes[index] ?? 1) / 2 : 0))) / order.length;
    const radius = inner + ((1 - inner) * (parties[index]?.hops ?? rings)) / rings;
    points[index] = [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
  return points;
}

function pathFrom(parties: Party[], start: number): number[] {
  const steps = [start];
  for (let via = parties[start]?.via; via; via = parties[via[0]]?.via) steps.push(via[0]);
  return steps;
}

function details(context: Context, parties: Party[], chosen: number): Child {
  const party = parties[chosen];
  if (!party) return note("Choose a sensor, here or in the picture, to see its path to a reference.");
  const met = ([other, meetings]: Link) => [
    sensorLink(context, parties[other]?.sensor ?? ""),
    `, ${counted(meetings, "time")}`,
  ];
  const steps = pathFrom(parties, chosen).flatMap((index) => {
    const { sensor, via } = parties[index] ?? party;
    return via ? [[`${sensor} met `, met(via)]] : [];
  });
  return [
    h("p", {}, sensorLink(context, party.sensor), " ", badge(party.status)),
    party.hops === null ? h("p", {}, "No chain of meetings leads from it to a reference.") : list(steps),
    party.met.length > 0 && [h("p", {}, "It most often met:"), list(party.met.map(met))],
  ];
}

function hopTable(parties: Party[]): HTMLElement {
  const counts = new Map<string, number>(["1", "2", "3", "4 or more", "No path"].map((name) => [name, 0]));
  for (const { hops } of parties) {
    const name = hops === null ? "No path" : hops > 3 ? "4 or more" : String(hops);
    if (hops !== 0) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return table(
    ["Hops to a reference", "Sensors"],
    [...counts].map(([name, count]) => [name, figure(count)]),
  );
}

export const networkView: View = async (context) => {
  const { sensors: parties } = await context.api.get<{ sensors: Party[] }>(path`network?quantity=${context.quantity}`);
  const heading = h("h1", {}, "Who met whom");
  if (parties.every(({ met }) => met.length === 0))
    return [heading, h("section", "card", empty("No run has found sensors that met yet."))];

  const layout = layOut(parties);
  let points: Point[] = [];
  let chosen = -1;
  const at = (index: number): Point => points[index] ?? [0, 0];
  const { element, repaint } = drawing("The network of meetings", (pen, width, height) => {
    points = layout.map(([x, y]) => [width / 2 + x * (width / 2 - 30), height / 2 + y * (height / 2 - 24)]);
    const isCrowded = parties.length > 500;
    parties.forEach(({ met, via }, index) => {
      if (!isCrowded || index === chosen)
        for (const [other] of met) line(pen, at(index), at(other), index === chosen ? "#e69f00" : "#17222d12");
      if (via) line(pen, at(index), at(via[0]), isCrowded ? "#0072b214" : "#0072b270");
    });
    const steps = chosen < 0 ? [] : pathFrom(parties, chosen);
    for (let step = 1; step < steps.length; ++step) line(pen, at(steps[step - 1] ?? 0), at(steps[step] ?? 0), INK, 3);
    parties.forEach(({ status }, index) => {
      disc(
        pen,
        at(index),
        status === "reference" || index === chosen ? 8 : isCrowded ? 2 : 4.5,
        STATUSES[status].colour,
      );
    });
    const references = parties.flatMap(({ hops }, index) => (hops === 0 ? [index] : []));
    for (const index of [...references.slice(0, 12), ...steps])
      label(pen, [at(index)[0], at(index)[1] - 12], parties[index]?.sensor ?? "");
  });

  const panel = h("div", { className: "stack", ariaLive: "polite" }, details(context, parties, chosen));
  const choose = () => {
    const text = search.value.trim().toLowerCase();
    const exact = parties.findIndex(({ sensor }) => sensor === search.value);
    chosen = exact >= 0 || !text ? exact : parties.findIndex(({ sensor }) => sensor.toLowerCase().includes(text));
    fill(panel, details(context, parties, chosen));
    repaint();
  };
  const search = h("input", { type: "search", oninput: choose });
  element.onclick = ({ offsetX, offsetY }) => {
    const distances = points.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const least = distances.reduce((one, other) => Math.min(one, other), 20);
    search.value = parties[distances.indexOf(least)]?.sensor ?? "";
    choose();
  };
  const present = STATUS_ORDER.filter((status) => parties.some((party) => party.status === status));
  const picture = card(
    "Paths to the references",
    element,
    h("div", "keys", ...present.map((status) => badge(status))),
    note(
      "References are in the middle, and each ring is one meeting further from them. Blue lines are the best paths.",
    ),
  );
  return [
    heading,
    h(
      "div",
      "split",
      picture,
      h("div", "stack", card("One sensor's path", labelled("Sensor", search), panel), card("Reach", hopTable(parties))),
    ),
  ];
};
