/** The options with which a job hands its work to workers. Nothing here loads BullMQ. */
import { RelddpmError } from "../../base/error.js";
import { flagOf, type Rule, type Rules, TEXT, toSeconds } from "../options.js";

export interface QueueOptions {
  /** The `redis://` or `rediss://` URL of the server on which workers listen. */
  queue?: string;
  /** The shared folder, if its path here differs from that on the workers' machines. */
  folder?: string;
  /** How long Redis may be out of reach, as seconds or as text such as "5m". Default: 30 seconds. */
  queueTimeout?: number | string;
}

export const MOST_PARTS = 10_000;

/** Timers overflow after 24 days. */
export const INTERVAL: Rule = [
  'a time up to a day, such as "30s" or "5m"',
  (value) => toSeconds(value) > 0 && toSeconds(value) <= 86_400,
];

export const QUEUE_RULES: Rules<QueueOptions> = { queue: TEXT, folder: TEXT, queueTimeout: INTERVAL };

export function refuseWithoutQueue(options: QueueOptions & { parts?: number }): void {
  const stray = (["folder", "queueTimeout", "parts"] as const).find((name) => options[name] !== undefined);
  if (options.queue !== undefined || stray === undefined) return;
  throw new RelddpmError("invalid_option", `${flagOf(stray)} applies only with --queue; add that, or leave it out`);
}

/** For a fit of one table. */
export function refuseQueue({ queue }: QueueOptions): void {
  if (queue === undefined) return;
  throw new RelddpmError(
    "invalid_option",
    "--queue trains the tables of a database side by side, and the data is one table; leave it out",
  );
}
