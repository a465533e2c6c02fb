import { invalidOption } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { devices } from "../device.js";
import { type OptionsOf, parseOptions } from "../options/parse.js";

type AllOptions = OptionsOf<"worker">;

export interface WorkerOptions extends Omit<AllOptions, "queue">, Required<Pick<AllOptions, "queue">> {}

/** Does the jobs that `sample` and `fit` submit, one at a time, until `signal` makes it reject with the code "aborted". */
export async function worker(given: WorkerOptions): Promise<void> {
  const options = parseOptions("worker", given);
  const { queue: url, folder = ".", stallTime, threads, signal = new AbortController().signal } = options;
  if (url === undefined) throw invalidOption("a worker needs --queue; give a redis:// URL");
  const { onStatus = () => undefined, onWarning = () => undefined } = options;
  const device = await devices.choose(options.device, new Run({ threads, signal, onWarning }));
  if (device !== "cpu") onStatus(`The engine runs on ${device}.`);
  const [{ serve }, { performTask }] = await Promise.all([import("../../cluster/serve.js"), import("./tasks.js")]);
  await serve({ url, folder, stallMs: 1000 * stallTime, signal, onStatus, onWarning }, (assignment, stop, onShare) =>
    performTask(assignment, { threads, device, signal: stop, onShare }),
  );
  await new Run({ signal }).pause();
}
