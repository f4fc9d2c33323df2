import { type Api, path } from "../shared/api";
import { type Child, h } from "../shared/dom";
import type { Quantity, Run, Sensor, Status } from "../shared/types";

/** What a view of one campaign is given. */
export interface Context extends Quantity {
  server: Api;
  api: Api;
  campaign: string;
  /** Aborted when the organiser leaves the view. */
  signal: AbortSignal;
  /** Draws the view afresh. */
  reload(): Promise<undefined>;
}

export type View = (context: Context, argument: string) => Promise<Child>;

export function pageLink(context: Context, page: string, text: string): HTMLElement {
  return h("a", { href: path`#/${context.campaign}/${page}` }, text);
}

export function sensorLink(context: Context, sensor: string): HTMLElement {
  return h("a", { href: path`#/${context.campaign}/sensors/${sensor}` }, sensor);
}

export function statusOf(context: Context, sensor: Sensor): { status: Status; reason?: string } {
  return sensor.statuses.find(({ quantity }) => quantity === context.quantity) ?? { status: "uncalibrated" };
}

/** The newest run that has ended, with its outcomes. */
export async function lastRun({ api }: Context): Promise<Run | undefined> {
  const run = (await api.get<{ runs: Run[] }>("runs")).runs.find((run) => run.finished_at);
  return run && api.get<Run>(`runs/${run.run}`);
}

/** Asks for a run and waits for its end. */
export async function runNow({ api, signal }: Context): Promise<void> {
  let run = await api.json<Run>("POST", "runs");
  for (let waitMs = 100; !run.finished_at && !signal.aborted; waitMs = Math.min(2000, 1.5 * waitMs)) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    run = await api.get<Run>(`runs/${run.run}`);
  }
}
