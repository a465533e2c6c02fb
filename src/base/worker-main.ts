/** What a worker thread of `workers.ts` runs: it opens services, and answers each one's requests in order. */
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { RelddpmError } from "./error.js";
import { type Progress, Run } from "./run.js";
import { type Service, WORKER_FLAGS, type WorkerProgress, type WorkerReply, type WorkerRequest } from "./workers.js";

const port = parentPort as MessagePort;
const flags = workerData as Int32Array;

interface Host {
  readonly stop: AbortController;
  readonly run: Run;
  service?: Service<unknown, unknown>;
  /** How many of the run's warnings the main thread knows. */
  told: number;
  queue: Promise<void>;
}

const hosts = new Map<number, Host>();

function newHost(service: number): Host {
  const stop = new AbortController();
  const onProgress = (progress: Progress): void => {
    if (!host.service) port.postMessage({ service, progress } satisfies WorkerProgress);
  };
  const host: Host = {
    stop,
    run: new Run({ threads: 1, signal: stop.signal, onProgress }),
    told: 0,
    queue: Promise.resolve(),
  };
  return host;
}

async function handle(request: WorkerRequest, host: Host): Promise<unknown> {
  if (Atomics.load(flags, WORKER_FLAGS.ending)) throw new Error("the process is ending");
  if ("close" in request) return host.service?.release?.();
  if ("input" in request) {
    if (!host.service || host.stop.signal.aborted) throw new Error("the service is not open");
    return host.service.call(request.input);
  }
  const { module, name, setup, state } = request.open;
  host.run.locale = state?.locale;
  host.run.sampler = state?.sampler;
  host.told = host.run.warningDetails.push(...(state?.warningDetails ?? []));
  host.service = await (await import(module))[name](setup, host.run);
}

async function answer(request: WorkerRequest, host: Host): Promise<void> {
  const { id } = request;
  Atomics.add(flags, WORKER_FLAGS.busy, 1);
  try {
    const output = await handle(request, host);
    const warnings = host.run.warningDetails.slice(host.told);
    host.told += warnings.length;
    port.postMessage({ id, output, warnings } satisfies WorkerReply);
  } catch (error) {
    const { message, stack } = error instanceof Error ? error : new Error(String(error));
    const code = error instanceof RelddpmError ? error.code : undefined;
    port.postMessage({ id, failure: { message, stack, code } } satisfies WorkerReply);
  } finally {
    Atomics.sub(flags, WORKER_FLAGS.busy, 1);
    Atomics.notify(flags, WORKER_FLAGS.busy);
  }
}

// A message without a request says that the process is ending.
port.on("message", (request: WorkerRequest | undefined) => {
  if (!request) {
    for (const { stop } of hosts.values()) stop.abort();
    return;
  }
  const host = hosts.get(request.service) ?? newHost(request.service);
  if ("open" in request) hosts.set(request.service, host);
  if ("close" in request) {
    hosts.delete(request.service);
    host.stop.abort();
  }
  host.queue = host.queue.then(() => answer(request, host));
});
