import { ApiError } from "../shared/api";
import type { Receipt } from "../shared/types";
import { apiOf, type Identity, isPassing, nameOf, recall, remember } from "./storage";

export type Reading = { time: string } & Record<string, number | string>;

const BATCH = 500;

/** Readings stay on the phone until the server has answered for them. Sending one twice does no harm. */
export class Queue {
  private readonly key: string;
  private work: Promise<unknown> = Promise.resolve();

  constructor(private readonly identity: Identity) {
    this.key = `queue.${nameOf(identity)}`;
  }

  waiting(): Reading[] {
    return recall(this.key) ?? [];
  }

  add(reading: Reading): void {
    remember(this.key, [...this.waiting(), reading]);
  }

  /** Sends what waits, and gives the reasons for any that were rejected. Without a signal it leaves them waiting. */
  flush(): Promise<string[]> {
    return this.inTurn(async () => {
      const rejections: string[] = [];
      for (let size = BATCH; this.waiting().length > 0;) {
        const batch = this.waiting().slice(0, size);
        try {
          const { errors } = await apiOf(this.identity).json<Receipt>("POST", "readings", batch);
          rejections.push(...errors.map(({ message }) => message));
          this.keep(({ time }) => !batch.some((sent) => sent.time === time));
        } catch (error) {
          if (isPassing(error)) break;
          if (!(error instanceof ApiError && error.status === 413 && size > 1)) throw error;
          size = Math.ceil(size / 2);
        }
      }
      return rejections;
    });
  }

  /** After any upload under way, so that no erased reading can arrive afterwards. */
  erase(isErased: (reading: Reading) => boolean, onServer: () => Promise<unknown>): Promise<unknown> {
    return this.inTurn(() => {
      this.keep((reading) => !isErased(reading));
      return onServer();
    });
  }

  private keep(test: (reading: Reading) => boolean): void {
    const kept = this.waiting().filter(test);
    remember(this.key, kept.length > 0 ? kept : null);
  }

  private inTurn<Outcome>(task: () => Promise<Outcome>): Promise<Outcome> {
    const outcome = this.work.then(task);
    this.work = outcome.catch(() => undefined);
    return outcome;
  }
}
