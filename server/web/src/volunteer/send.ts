import { type Child, card, fill, form, h, labelled, problem } from "../shared/dom";
import { counted, withUnit } from "../shared/format";
import type { Participation } from "../shared/types";
import type { Queue } from "./queue";

const RETRY_MS = 15_000;

function locate(): Promise<{ lat: number; lon: number } | null> {
  return new Promise((resolve) => {
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lon: coords.longitude }),
      () => resolve(null),
      { enableHighAccuracy: true, timeout: 15_000, maximumAge: 10_000 },
    );
  });
}

export function sendCard({ quantities, fixed }: Participation, queue: Queue): HTMLElement {
  const state = h("div", { className: "outcome", role: "status" });
  let hasSent = false;
  const flush = async () => {
    hasSent ||= queue.waiting().length > 0;
    const troubles: Child = await queue
      .flush()
      .then((rejections) => rejections.map((why) => problem(`A reading was rejected: ${why}`)), problem);
    const waiting = queue.waiting().length;
    const isWell = hasSent && Array.isArray(troubles) && troubles.length === 0;
    fill(
      state,
      troubles,
      waiting > 0
        ? h(
            "p",
            "warning",
            `${counted(waiting, "reading")} saved on this phone, to be sent when the server can be reached.`,
          )
        : isWell && h("p", {}, "Everything has been sent."),
    );
  };
  const retry = () => state.isConnected && (queue.waiting().length > 0 || state.querySelector(".warning")) && flush();
  addEventListener("online", retry);
  setInterval(retry, RETRY_MS);
  void flush();

  const inputs = quantities.map((one) => ({ ...one, input: h("input", { type: "number", step: "any" }) }));
  const submit = async () => {
    const given = inputs.filter(({ input }) => input.value);
    if (given.length === 0) throw new Error("Type the value that your sensor shows.");
    const reading = {
      ...Object.fromEntries(given.map(({ quantity, input }) => [quantity, input.valueAsNumber])),
      time: new Date().toISOString(),
    };
    fill(state);
    const position = fixed ? {} : await locate();
    queue.add({ ...reading, ...position });
    for (const { input } of given) input.value = "";
    void flush();
    return (
      !position &&
      h(
        "p",
        "warning",
        "Your phone gave no position, so this reading cannot be compared with others. Allow this page to use your location.",
      )
    );
  };
  const fields = inputs.map(({ quantity, unit, input }) => labelled(withUnit(quantity, unit), input));
  return card(
    "Send a reading",
    h("p", "muted", `Type what your sensor shows, uncorrected.${fixed ? "" : " Your position goes with it."}`),
    form("Send", fields, submit),
    state,
  );
}
