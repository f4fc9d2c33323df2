import { action, type Child, card, h, load, note, saveFile, table } from "../shared/dom";
import { counted, figure } from "../shared/format";
import type { Receipt, Run } from "../shared/types";
import { type Context, pageLink, runNow, type View } from "./context";

const MOST_BYTES = 32 * 2 ** 20;

export function reportButton({ api, campaign }: Context): HTMLElement {
  return action("Download report", async () => {
    const run = (await api.get<{ runs: Run[] }>("runs")).runs.find(({ state }) => state === "done")?.run;
    if (!run) throw new Error("No run has finished yet.");
    saveFile(`${campaign}-run-${run}.html`, await api.file(`runs/${run}/report`));
    return null;
  });
}

async function upload({ api }: Context, file: File): Promise<Child> {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is larger than 32 MiB. Send it with crowdcal import.`);
  const {
    accepted,
    rejected,
    errors,
    notes = [],
  } = await api.json<Receipt>("POST", "readings", file).catch((error: Error) => {
    throw new Error(`${file.name}: ${error.message}`);
  });
  const rows = errors.slice(0, 10).map(({ row, field, message }) => [String(row), field, message]);
  return [
    h(
      "p",
      rejected ? "warning" : "",
      `${file.name}: ${counted(accepted, "reading")} stored, ${figure(rejected)} rejected.`,
    ),
    notes.map((text) => note(text)),
    rows.length > 0 && table(["Row", "Field", "Why it was rejected"], rows),
  ];
}

function dropZone(context: Context): Child {
  const outcome = h("div", { className: "outcome", ariaLive: "polite" });
  const calibrate = async () => {
    await runNow(context);
    return h("p", {}, "The run has ended. ", pageLink(context, "overview", "See the overview."));
  };
  const take = async (files: File[]) => {
    const places = files.map(() => h("div", "stack"));
    outcome.replaceChildren(...places);
    for (const [index, file] of files.entries()) await load(places[index] ?? outcome, () => upload(context, file));
    picker.value = "";
    outcome.append(action("Calibrate now", calibrate, "primary"));
  };
  const picker = h("input", { type: "file", multiple: true, onchange: () => take([...(picker.files ?? [])]) });
  const zone = h("label", "drop", h("strong", {}, "Drop files of readings here"), picker);
  zone.ondragover =
    zone.ondragleave =
    zone.ondrop =
      (event) => {
        event.preventDefault();
        zone.classList.toggle("over", event.type === "dragover");
        if (event.type === "drop") void take([...(event.dataTransfer?.files ?? [])]);
      };
  return [zone, outcome];
}

export const dataView: View = async (context) => {
  const { api, campaign, quantity } = context;
  const download = action("Download readings", async () => {
    saveFile(`${campaign}.csv`, await api.file("readings"));
    return null;
  });
  return [
    h("h1", {}, "Data"),
    card(
      "Add readings",
      note(`CSV or JSON with sensor, time, lat, lon and ${quantity}. Sending a file twice does no harm.`),
      dropZone(context),
    ),
    h(
      "div",
      "columns",
      card(
        "Report",
        note("One printable page with the last run's checks and plots. It holds no positions."),
        reportButton(context),
      ),
      card(
        "All readings",
        note("Raw and calibrated values as CSV. It holds volunteers' tracks, so do not pass it on."),
        download,
      ),
    ),
  ];
};
