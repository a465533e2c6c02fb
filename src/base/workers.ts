/**
 * The process's worker threads. A service is an exported function that each of some workers calls once with the same
 * plain data, and whose result then answers requests. No buffer is ever transferred: once a thread has done that, all
 * its typed arrays are a third slower.
 *
 * Not tinypool: every training step waits for one round trip, which took 0.31 ms with it and 0.25 ms here (400 kB).
 */
import { availableParallelism, totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import { type ErrorCode, RelddpmError } from "./error.js";
import { overlapped } from "./overlap.js";
import type { Progress, Run, Warning } from "./run.js";

export interface Service<Input, Output> {
  /** One thread's calls come one after another. */
  call(input: Input): Promise<Output>;
  release?(): Promise<void>;
}

/** A service as workers find it: `open` is exported under its own name by the module with the URL `module`. */
export interface ServiceSource<Setup, Input, Output> {
  readonly module: string;
  open(setup: Setup, run: Run): Service<Input, Output> | Promise<Service<Input, Output>>;
}

/** What a worker's `Run` takes over from the job's. */
type RunState = Pick<Run, "locale" | "sampler" | "warningDetails">;

export type WorkerRequest = { readonly id: number; readonly service: number } & (
  | { open: { module: string; name: string; setup: unknown; state?: RunState } }
  | { input: unknown }
  | { close: true }
);

export type WorkerReply = { readonly id: number } & (
  | { output: unknown; warnings: Warning[] }
  | { failure: { message: string; stack?: string; code?: ErrorCode } }
);

/** Sent while a service is being opened, which may take long. */
export interface WorkerProgress {
  readonly service: number;
  readonly progress: Progress;
}

/** The places in a worker's shared flags: how many requests it is working on, and whether the process is ending. */
export const WORKER_FLAGS = { busy: 0, ending: 1 };

const LONGEST_WAIT_MS = 10_000;
/** A thread with the runtime, DuckDB and this library's modules, before any data. */
const WORKER_BYTES = 150e6;
const MEMORY_SHARE = 0.5;

const ROOT = new URL("../", import.meta.url).href;
/** A bundler leaves no modules for a thread to load. */
const HAS_MODULES = /\/base\/workers\.[jt]s$/.test(import.meta.url);

/** A thread loads JavaScript only, so a module that runs from its source is replaced by its build. */
const builtOf = (module: string): string => new URL(`../dist/${module.slice(ROOT.length, -3)}.js`, ROOT).href;

/** Default: all cores. */
export function countThreads({ threads = availableParallelism() }: { readonly threads?: number }): number {
  return threads;
}

/** How many workers suit so many tasks, each of which needs `bytes` of memory. 0 leaves them to the calling thread. */
export function workersFor(options: { readonly threads?: number }, tasks: number, bytes = 0): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const workers = Math.floor(Math.min(countThreads(options), tasks, (MEMORY_SHARE * memory) / (WORKER_BYTES + bytes)));
  return workers > 1 && HAS_MODULES ? workers : 0;
}

/** One thread. It is slow to start, so it outlives its services, but keeps the process alive only while it has work. */
class PooledWorker {
  hasEnded = false;
  services = 0;
  readonly watchers = new Map<number, (progress: Progress) => void>();
  readonly #worker: Worker;
  readonly #flags = new Int32Array(new SharedArrayBuffer(8));
  readonly #waiting = new Map<number, (reply: WorkerReply) => void>();
  #requests = 0;

  constructor() {
    // ONNX Runtime reads this as it loads, and a worker's `process.env` is only a copy.
    process.env.ORT_DISABLE_TELEMETRY = "1";
    const main = new URL(builtOf(`${ROOT}base/worker-main.js`));
    this.#worker = new Worker(main, { execArgv: [], workerData: this.#flags });
    this.#worker.on("message", (message: WorkerReply | WorkerProgress) =>
      "id" in message
        ? this.#waiting.get(message.id)?.(message)
        : this.watchers.get(message.service)?.(message.progress),
    );
    this.#worker.on("error", (error) => this.#end(String(error)));
    this.#worker.on("exit", () => this.#end("it has ended"));
  }

  /** Stops the current work and prevents more, since ending a thread inside native code aborts the process. */
  stop(): void {
    Atomics.store(this.#flags, WORKER_FLAGS.ending, 1);
    this.#worker.postMessage(undefined);
  }

  waitUntilIdle(): void {
    for (let busy = 1; !this.hasEnded && busy > 0; busy = Atomics.load(this.#flags, WORKER_FLAGS.busy))
      if (Atomics.wait(this.#flags, WORKER_FLAGS.busy, busy, LONGEST_WAIT_MS) === "timed-out") return;
  }

  #end(cause: string): void {
    this.hasEnded = true;
    for (const [id, settle] of this.#waiting) settle({ id, failure: { message: `a worker thread failed: ${cause}` } });
  }

  async send(service: number, request: object): Promise<{ output: unknown; warnings: Warning[] }> {
    if (this.hasEnded) throw new Error("a worker thread failed: it has ended");
    const id = this.#requests++;
    this.#worker.postMessage({ id, service, ...request });
    this.#worker.ref();
    const reply = await new Promise<WorkerReply>((settle) => this.#waiting.set(id, settle));
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#worker.unref();
    if ("output" in reply) return reply;
    const { message, stack, code } = reply.failure;
    throw code ? new RelddpmError(code, message) : Object.assign(new Error(message), stack && { stack });
  }
}

let pool: PooledWorker[] | undefined;
let serviceCount = 0;

/**
 * The `count` workers with the fewest services. A service for one worker keeps it busy, as training does, and so gets a
 * new one while there are cores to spare.
 */
function takeWorkers(count: number): PooledWorker[] {
  if (!pool) {
    process.once("exit", () => {
      for (const worker of pool ?? []) worker.stop();
      for (const worker of pool ?? []) worker.waitUntilIdle();
    });
  }
  pool = pool?.filter(({ hasEnded }) => !hasEnded) ?? [];
  const inUse = pool.filter(({ services }) => services > 0).length;
  const wanted = count > 1 ? count : Math.min(inUse + 1, availableParallelism());
  while (pool.length < wanted) pool.push(new PooledWorker());
  return pool.toSorted((a, b) => a.services - b.services).slice(0, count);
}

export interface WorkerSettings {
  readonly workers: number;
  /** How many calls a worker is handed at a time. With more than one, it never waits for this thread. Default: 1. */
  readonly depth?: number;
  /** Lends the workers its locale, its sampler and its warnings so far, and stops them when it is aborted. */
  readonly run?: Run;
}

/** Opens a service on some workers. Each call goes to the least busy. Its owner must `release` it, which fails the calls under way. */
export async function openOnWorkers<Setup, Input, Output>(
  { module, open }: ServiceSource<Setup, Input, Output>,
  setup: Setup,
  { workers, depth = 1, run }: WorkerSettings,
) {
  await run?.pause();
  const service = serviceCount++;
  const own = takeWorkers(workers).map((worker) => ({ worker, calls: 0 }));
  for (const { worker } of own) worker.services++;
  const queued: (() => void)[] = [];
  let free = depth * workers;
  let releasing: Promise<void> | undefined;
  // A signal of its own, since Node warns of one with many listeners.
  const signal = run?.signal && AbortSignal.any([run.signal]);
  const release = (): Promise<void> => {
    signal?.removeEventListener("abort", release);
    releasing ??= Promise.allSettled(own.map(({ worker }) => worker.send(service, { close: true }))).then(() => {
      for (const { worker } of own) worker.services--;
    });
    return releasing;
  };
  signal?.addEventListener("abort", release);
  const state = run && { locale: run.locale, sampler: run.sampler, warningDetails: run.warningDetails };
  const { watchers } = own[0].worker;
  watchers.set(service, ({ phase, done, total }) => run?.report(phase, done, total));
  try {
    const request = { open: { module: builtOf(module), name: open.name, setup, state } };
    const [{ warnings }] = await Promise.all(own.map(({ worker }) => worker.send(service, request)));
    for (const warning of warnings) run?.warn(warning);
  } catch (error) {
    await release();
    await run?.pause();
    throw error;
  } finally {
    watchers.delete(service);
  }
  return {
    /** The input is copied at once, unless every worker has `depth` calls. The warnings are those that its worker had not given yet. */
    async call(input: Input): Promise<{ output: Output; warnings: Warning[] }> {
      if (free-- <= 0) await new Promise<void>((resume) => queued.push(resume));
      const chosen = own.reduce((a, b) => (b.calls < a.calls ? b : a));
      chosen.calls++;
      try {
        return (await chosen.worker.send(service, { input })) as { output: Output; warnings: Warning[] };
      } catch (error) {
        await run?.pause();
        throw error;
      } finally {
        chosen.calls--;
        free++;
        queued.shift()?.();
      }
    },
    release,
  };
}

export interface Tasks<Input> {
  readonly count: number;
  at(index: number): Input;
  /** Whether they take about equally long. Few results then wait in memory for those before them. */
  readonly areAlike?: boolean;
}

/** Yields a service's answers in the order of the tasks, with their warnings in that order too. Without workers it runs here. */
export async function* mapOnWorkers<Setup, Input, Output>(
  source: ServiceSource<Setup, Input, Output>,
  setup: Setup,
  { count, at, areAlike }: Tasks<Input>,
  workers: number,
  run: Run,
): AsyncGenerator<Output> {
  if (workers === 0) {
    const service = await source.open(setup, run);
    try {
      for (let index = 0; index < count; index++) yield await service.call(at(index));
    } finally {
      await service.release?.();
    }
    return;
  }
  const service = await openOnWorkers(source, setup, { workers, depth: areAlike ? 2 : 1, run });
  try {
    for await (const reply of overlapped(count, areAlike ? 3 * workers : count, (index) => service.call(at(index)))) {
      for (const warning of reply.warnings) run.warn(warning);
      yield reply.output;
    }
  } finally {
    await service.release();
  }
}
