import "uplot/dist/uPlot.min.css";
import uPlot from "uplot";
import { h, whenSized } from "../shared/dom";

export const BLUE = "#0072b2";
export const ORANGE = "#e69f00";
export const INK = "#17222d";
const BAND = "#0072b22e";

type Values = (number | null)[];

export interface Layer {
  values: Values;
  kind: "dots" | "line" | "bars";
  colour: string;
  /** The ends of an interval around the values. */
  band?: [Values, Values];
}

export interface Chart {
  /** Ascending. Times are in seconds. */
  x: number[];
  xLabel: string;
  isTime?: boolean;
  yLabel: string;
  layers: Layer[];
  height?: number;
}

// uPlot's table of date formats: for ticks so many seconds apart, the usual one and that for a new day.
const TIME_TICKS = [
  [86_400 * 28, "{MMM} {YYYY}", null, null, null, null, null, null, 1],
  [86_400, "{D} {MMM}", null, null, null, null, null, null, 1],
  [60, "{HH}:{mm}", null, null, "\n{D} {MMM}", null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}", null, null, "\n{D} {MMM}", null, null, null, 1],
];

function axis(label: string): uPlot.Axis {
  const font = "12px system-ui, sans-serif";
  const lines = { stroke: "#e4e8ec", width: 1 };
  return { label, font, labelFont: font, labelSize: 20, stroke: "#53616e", grid: lines, ticks: { ...lines, size: 4 } };
}

function widthOfLabels(_: uPlot, labels: string[] | null): number {
  return 14 + 7.5 * Math.max(2, ...(labels ?? []).map(({ length }) => length));
}

function seriesOf({ kind, colour }: Layer): uPlot.Series {
  if (kind === "dots") return { paths: () => null, points: { show: true, size: 6, width: 0, fill: `${colour}b0` } };
  const paths = kind === "bars" ? uPlot.paths.bars?.({ size: [0.8], align: 1 }) : undefined;
  if (paths) return { paths, fill: colour, width: 0, points: { show: false } };
  return { stroke: colour, width: 2, spanGaps: true, points: { show: false } };
}

export function chart({ x, xLabel, isTime = false, yLabel, layers, height = 300 }: Chart): HTMLElement {
  const data: uPlot.AlignedData = [x];
  const series: uPlot.Series[] = [{}];
  const bands: uPlot.Band[] = [];
  for (const layer of layers) {
    if (layer.band) {
      bands.push({ series: [series.length + 1, series.length], fill: BAND });
      data.push(...layer.band);
      series.push(...layer.band.map(() => ({ stroke: BAND, spanGaps: true, points: { show: false } })));
    }
    data.push(layer.values);
    series.push(seriesOf(layer));
  }
  const fromZero = layers.some(({ kind }) => kind === "bars");
  const options = {
    height,
    series,
    bands,
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: isTime },
      y: fromZero ? { range: { min: { hard: 0, soft: 0, mode: 1 as const }, max: { pad: 0.1 } } } : {},
    },
    axes: [
      { ...axis(xLabel), size: isTime ? 40 : 26, ...(isTime && { values: TIME_TICKS }) },
      { ...axis(yLabel), size: widthOfLabels },
    ],
  };
  const element = h("div", { className: "chart", role: "img", ariaLabel: `${yLabel} against ${xLabel}` });
  let plot: uPlot | undefined;
  const draw = (width: number) => {
    plot ??= new uPlot({ ...options, width }, data, element);
    plot.setSize({ width, height });
  };
  element.style.height = `${height}px`;
  whenSized(element, draw, () => plot?.destroy());
  return element;
}

export function keys(entries: [colour: string, name: string][]): HTMLElement {
  const key = ([colour, name]: [string, string]) => {
    const dot = h("i");
    dot.style.background = colour;
    return h("span", "badge", dot, name);
  };
  return h("div", "keys", entries.map(key));
}

/** A canvas that is sharp on any screen. `paint` works in CSS pixels, and runs again on `repaint`. */
export function drawing(label: string, paint: (pen: CanvasRenderingContext2D, width: number, height: number) => void) {
  const canvas = h("canvas");
  const element = h("div", { className: "chart", role: "img", ariaLabel: label }, canvas);
  const repaint = () => {
    const width = element.clientWidth;
    const height = Math.min(width, 560);
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    paint(pen, width, height);
  };
  whenSized(element, () => requestAnimationFrame(repaint));
  return { element, repaint };
}

export type Point = [x: number, y: number];

export function line(pen: CanvasRenderingContext2D, from: Point, to: Point, colour: string, width = 1): void {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

export function disc(pen: CanvasRenderingContext2D, at: Point, radius: number, colour: string): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(...at, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** With a white edge, to be read over lines. */
export function label(pen: CanvasRenderingContext2D, [x, y]: Point, text: string, colour = INK): void {
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 3, lineJoin: "round", textAlign: "center" });
  pen.strokeText(text, x, y, 200);
  pen.fillText(text, x, y, 200);
}
