import "leaflet/dist/leaflet.css";
import * as L from "leaflet";
import { Api } from "./api";
import { empty, fill, h, whenSized } from "./dom";
import { period } from "./format";

export interface Cell {
  box: [south: number, west: number, north: number, east: number];
  value: number;
  detail: string;
  faint?: boolean;
}

export interface Frame {
  fromMs: number;
  toMs: number;
  cells: Cell[];
}

// Steps of viridis, light to dark. Lightness alone gives their order, so they read with any colour vision.
const COLOURS = ["#fde725", "#a0da39", "#4ac16d", "#1fa187", "#277f8e", "#365c8d", "#46327e", "#440154"];

/** Equal, round steps over all but the most extreme values. */
class Scale {
  private readonly low: number; // In steps.
  private readonly step: number;

  constructor(values: number[]) {
    const sorted = Float64Array.from(values).sort();
    const at = (share: number) => sorted[Math.round(share * (sorted.length - 1))] ?? 0;
    const rough = (at(0.98) - at(0.02) || 1) / COLOURS.length;
    const power = 10 ** Math.floor(Math.log10(rough));
    this.step = power * ([1, 2, 3, 4, 5, 8].find((round) => round * power >= rough) ?? 10);
    this.low = Math.floor(at(0.02) / this.step);
  }

  colour(value: number): string | undefined {
    return COLOURS[Math.max(0, Math.min(COLOURS.length - 1, Math.floor(value / this.step) - this.low))];
  }

  legend(): HTMLElement[] {
    return COLOURS.map((colour, index) => {
      const from = Number(((this.low + index) * this.step).toPrecision(9));
      const swatch = h("span", {}, h("small", {}, index > 0 && String(from)));
      swatch.style.borderColor = colour;
      return swatch;
    });
  }
}

async function addBaseMap(map: L.Map): Promise<void> {
  const { url, credit } = await new Api("v1").get<{ url: string; credit: string }>("base-map");
  // Leaflet takes the credit as markup, so it gets the escaped form.
  if (url) L.tileLayer(url, { attribution: h("span", {}, credit).innerHTML, className: "tiles" }).addTo(map);
}

/** A map of coloured cells, with a legend and a slider through time. */
export class CellMap {
  private readonly canvas = h("div", { className: "map", role: "application", ariaLabel: "Map" });
  private readonly slider = h("input", { type: "range", min: "0", ariaLabel: "Time", oninput: () => this.draw() });
  private readonly time = h("output");
  private readonly legend = h("div", "legend");
  private readonly notice = h("div", "map-notice");
  private readonly middle = h("small", { className: "map-middle", ariaLive: "polite" });
  private readonly layer = L.layerGroup();
  private frames: Frame[] = [];
  private scale = new Scale([]);
  private map?: L.Map;
  readonly element = h(
    "div",
    {},
    h("div", "map-frame", this.canvas, this.notice),
    this.middle,
    h("div", "map-controls", h("div", "slider", this.time, this.slider), this.legend),
  );

  /** It opens on the busiest frame. */
  constructor(
    frames: Frame[],
    private readonly label: string,
  ) {
    const sizes = frames.map((frame) => frame.cells.length);
    this.slider.max = String(frames.length - 1);
    this.slider.valueAsNumber = sizes.lastIndexOf(Math.max(...sizes));
    this.show(frames);
    whenSized(
      this.canvas,
      () => (this.map ? this.map.invalidateSize() : this.open()),
      () => this.map?.off("moveend", this.describeMiddle, this).remove(),
    );
  }

  /** Other values for the same times, which share one colour scale. */
  show(frames: Frame[]): void {
    this.frames = frames;
    this.scale = new Scale(frames.flatMap(({ cells }) => cells.map(({ value }) => value)));
    fill(this.legend, h("span", {}, this.label), h("div", {}, this.scale.legend()));
    this.draw();
  }

  private open(): void {
    this.map = L.map(this.canvas, {
      preferCanvas: true,
      zoomSnap: 0.25,
      maxZoom: 19,
      zoomAnimation: false,
      keyboardPanDelta: 12,
    });
    this.map.attributionControl.setPrefix(false);
    const bounds = L.latLngBounds([]);
    for (const { box } of this.current()?.cells ?? []) bounds.extend([box[0], box[1]]).extend([box[2], box[3]]);
    if (bounds.isValid()) this.map.fitBounds(bounds, { maxZoom: 16, padding: [12, 12] });
    else this.map.fitWorld();
    L.control.scale({ imperial: false }).addTo(this.map);
    this.layer.addTo(this.map);
    this.map.on("moveend", this.describeMiddle, this);
    this.describeMiddle();
    addBaseMap(this.map).catch(() => undefined); // The cells make sense without it.
  }

  private current(): Frame | undefined {
    return this.frames[this.slider.valueAsNumber];
  }

  /** The keyboard's way to a cell's value, and without a base map the only sign of where this is. */
  private describeMiddle(): void {
    if (!this.map) return;
    const { lat, lng } = this.map.getCenter().wrap();
    const here = this.current()?.cells.filter(
      ({ box }) => box[0] <= lat && lat < box[2] && box[1] <= lng && lng < box[3],
    );
    const degrees = (angle: number, signs: string) => `${Math.abs(angle).toFixed(4)}° ${signs[Number(angle < 0)]}`;
    fill(
      this.middle,
      `At the middle, ${degrees(lat, "NS")} ${degrees(lng, "EW")}: ${here?.at(-1)?.detail ?? "no value"}`,
    );
  }

  private draw(): void {
    const frame = this.current();
    if (!frame) return;
    this.time.value = this.slider.ariaValueText = period(frame.fromMs, frame.toMs);
    fill(this.notice, frame.cells.length === 0 && empty("Nothing to show at this time."));
    this.describeMiddle();
    this.layer.clearLayers();
    for (const { box, value, detail, faint } of frame.cells) {
      const style = { fillColor: this.scale.colour(value), fillOpacity: faint ? 0.4 : 0.9, color: "#fff", weight: 0.5 };
      L.rectangle(L.latLngBounds([box[0], box[1]], [box[2], box[3]]), style)
        .bindTooltip(() => h("span", {}, detail))
        .addTo(this.layer);
    }
  }
}
