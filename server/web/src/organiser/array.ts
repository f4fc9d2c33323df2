import { ApiError } from "../shared/api";
import { action, card, empty, h, note, table } from "../shared/dom";
import { counted, figure } from "../shared/format";
import { BLUE, disc, drawing, keys, label, line, ORANGE, type Point } from "./charts";
import { runNow, type View } from "./context";

interface Geometry {
  dimensions: number;
  noise_m: number | null;
  warnings: string[];
  microphones: {
    microphone: string;
    position: number[] | null;
    error_m: number | null;
    reason?: string;
    heard: number;
  }[];
  events: { direction: number[] | null }[];
}

/** From above, to one scale on both axes, with a pin on the rim in the direction of each sound. */
function plan({ microphones, events }: Geometry): HTMLElement {
  const placed = microphones.flatMap(({ microphone, position }) =>
    position ? [{ microphone, x: position[0] ?? 0, y: position[1] ?? 0 }] : [],
  );
  const middle = (axis: "x" | "y") => placed.reduce((sum, one) => sum + one[axis], 0) / placed.length;
  const [middleX, middleY] = [middle("x"), middle("y")];
  const reach = 1.2 * Math.max(0.01, ...placed.map(({ x, y }) => Math.hypot(x - middleX, y - middleY)));
  const power = 10 ** Math.floor(Math.log10(reach));
  const step = power * (reach > 4 * power ? 2 : reach > 2 * power ? 1 : 0.5);
  return drawing("The microphones, and the directions of the sounds", (pen, width, height) => {
    const radius = (Math.min(width, height) - 56) / 2;
    const scale = radius / (1.3 * reach);
    const [centreX, centreY] = [width / 2 + 22, radius + 6];
    const at = (x: number, y: number): Point => [centreX + scale * (x - middleX), centreY - scale * (y - middleY)];
    const ticks = (centre: number) =>
      Array.from({ length: 15 }, (_, k) => (Math.round(centre / step) + k - 7) * step + 0).filter(
        (tick) => scale * Math.abs(tick - centre) <= radius,
      );
    for (const x of ticks(middleX)) {
      line(pen, [at(x, 0)[0], centreY - radius], [at(x, 0)[0], centreY + radius], "#e4e8ec");
      label(pen, [at(x, 0)[0], centreY + radius + 16], figure(x), "#53616e");
    }
    for (const y of ticks(middleY)) {
      line(pen, [centreX - radius, at(0, y)[1]], [centreX + radius, at(0, y)[1]], "#e4e8ec");
      label(pen, [centreX - radius - 16, at(0, y)[1] + 4], figure(y), "#53616e");
    }
    for (const { direction } of events) {
      const [east = 0, north = 0] = direction ?? [];
      const along = (far: number) => at(middleX + far * east, middleY + far * north);
      if (!direction) continue;
      line(pen, along(1.05 * reach), along(1.27 * reach), ORANGE, 1.5);
      disc(pen, along(1.27 * reach), 3, ORANGE);
    }
    for (const { x, y } of placed) disc(pen, at(x, y), 5, BLUE);
    const named: Point[] = [];
    for (const { microphone, x, y } of placed) {
      const [left, top] = at(x, y);
      // A name that would cover another is left to the table.
      if (named.some(([otherLeft, otherTop]) => Math.abs(left - otherLeft) < 56 && Math.abs(top - otherTop) < 22))
        continue;
      named.push([left, top]);
      label(pen, [left, top - 9], microphone);
    }
    label(pen, [centreX, centreY + radius + 36], "x (m)", "#53616e");
    pen.rotate(-Math.PI / 2);
    label(pen, [-centreY, centreX - radius - 38], "y (m)", "#53616e");
  }).element;
}

export const arrayView: View = async (context) => {
  const locate = action("Locate now", () => runNow(context).then(context.reload), "primary");
  const geometry = await context.api.get<Geometry>("geometry").catch((error) => {
    if (error instanceof ApiError && [404, 409].includes(error.status)) return null;
    throw error;
  });
  const placed = geometry?.microphones.filter(({ position }) => position).length ?? 0;
  if (!geometry?.microphones.length) {
    return [
      h("div", "row", h("h1", {}, "No microphone has been located yet"), locate),
      h(
        "section",
        "card",
        empty("Once the microphones have sent the times at which they heard some sounds, a run places them."),
      ),
    ];
  }
  const axes = ["x", "y", "z"].slice(0, geometry.dimensions);
  const rows = geometry.microphones.map(({ microphone, position, error_m, heard }) => [
    microphone,
    ...axes.map((_, axis) => position?.[axis]?.toFixed(3) ?? "–"),
    figure(error_m && 100 * error_m),
    figure(heard),
  ]);
  const heading = `${placed} of ${counted(geometry.microphones.length, "microphone")} located, from ${counted(geometry.events.length, "sound")}`;
  return [
    h("div", "row", h("h1", {}, heading), locate),
    geometry.warnings.map((warning) => h("p", "warning", warning)),
    h(
      "div",
      "split",
      card(
        "Seen from above",
        placed > 0
          ? [
              plan(geometry),
              keys([
                [BLUE, "Microphone"],
                [ORANGE, "Direction of a sound"],
              ]),
            ]
          : empty("None could be placed."),
      ),
      card(
        "Microphones",
        table(["Name", ...axes.map((axis) => `${axis} (m)`), "Error (cm)", "Sounds"], rows),
        geometry.microphones.map(({ microphone, reason }) => reason && note(`${microphone}: ${reason}`)),
      ),
    ),
  ];
};
