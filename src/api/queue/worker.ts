import type { DeviceOptions } from "../../base/device.js";
import { RelddpmError } from "../../base/error.js";
import { Run, type RunOptions } from "../../base/run.js";
import { devices } from "../device.js";
import { CALLBACK, checkOptions, ENGINE_RULES, TEXT, toSeconds } from "../options.js";
import { INTERVAL } from "./options.js";

export interface WorkerOptions extends Omit<RunOptions, "onProgress">, DeviceOptions {
  /** The `redis://` or `rediss://` URL of the server to take jobs from. */
  queue: string;
  /** The shared folder. The worker reads and writes inside it only. Default: the current one. */
  folder?: string;
  /** A job goes to another worker once this one has been silent for so long, as seconds or as text. Default: 30 seconds. */
  stallTime?: number | string;
  /** Told when the worker is ready, and of each job that it finishes. Those that fail go to `onWarning`. */
  onStatus?: (message: string) => void;
}

/** Does the jobs that `sample` and `fit` submit, one at a time, until `signal` makes it reject with the code "aborted". */
export async function worker(options: WorkerOptions): Promise<void> {
  const { onProgress: _, ...rules } = ENGINE_RULES;
  checkOptions(options, { ...rules, queue: TEXT, folder: TEXT, stallTime: INTERVAL, onStatus: CALLBACK });
  const { queue: url, folder = ".", stallTime = 30, threads, signal = new AbortController().signal } = options;
  if (url === undefined) throw new RelddpmError("invalid_option", "a worker needs --queue; give a redis:// URL");
  const { onStatus = () => undefined, onWarning = () => undefined } = options;
  const device = await devices.choose(options.device, new Run({ threads, signal, onWarning }));
  if (device !== "cpu") onStatus(`The engine runs on ${device}.`);
  const [{ serve }, { performTask }] = await Promise.all([import("../../cluster/serve.js"), import("./tasks.js")]);
  await serve(
    { url, folder, stallMs: 1000 * toSeconds(stallTime), signal, onStatus, onWarning },
    (assignment, stop, onShare) => performTask(assignment, { threads, device, signal: stop, onShare }),
  );
  await new Run({ signal }).pause();
}
