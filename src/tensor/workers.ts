/**
 * Worker threads that run graphs. A run blocks its thread, and the runtime's own threads gain little on matrices as
 * small as ours, so cores are best used by running several graphs at once.
 *
 * Not tinypool: every training step waits for one round trip, which took 0.31 ms with it and 0.25 ms here (400 kB).
 */
import { createRequire } from "node:module";
import { type MessagePort, Worker } from "node:worker_threads";
import type { InferenceSession } from "onnxruntime-node";
import { mapNamed, type Named, type Shape, sizeOf } from "./graph.js";

type Runtime = typeof import("onnxruntime-node");
type Arrays = Named<Float32Array>;

/** An ONNX model, with its session options and the shapes of its inputs. */
export interface EncodedGraph {
  readonly bytes: Uint8Array;
  readonly settings: InferenceSession.SessionOptions;
  readonly shapes: Named<Shape>;
}

type Request = { readonly graph: number } & ({ open: EncodedGraph } | { feeds: Arrays } | { close: true });
type Response = { results: Arrays } | { failure: string };

const LONGEST_WAIT_MS = 10_000;

/** A worker's main function. It is passed as source text, so it can use only its arguments. It answers in order. */
function serve(port: MessagePort, load: () => Runtime, busy: Int32Array, closing: Int32Array): void {
  let runtime: Runtime;
  const graphs = new Map<number, { session: InferenceSession; shapes: Named<Shape> }>();
  const handle = async (request: Request): Promise<Arrays> => {
    runtime ??= load();
    const known = graphs.get(request.graph);
    if ("open" in request) {
      const { bytes, settings, shapes } = request.open;
      graphs.set(request.graph, { session: await runtime.InferenceSession.create(bytes, settings), shapes });
    } else if ("close" in request) {
      graphs.delete(request.graph);
      await known?.session.release();
    } else {
      if (!known) throw new Error("the graph is not open");
      const feeds = Object.entries(request.feeds).map(([name, values]) => [
        name,
        new runtime.Tensor("float32", values.slice(), known.shapes[name]),
      ]);
      const results = Object.entries(await known.session.run(Object.fromEntries(feeds)));
      return Object.fromEntries(results.map(([name, { data }]) => [name, data as Float32Array]));
    }
    return {};
  };
  let queue = Promise.resolve();
  port.on("message", (request: Request) => {
    queue = queue.then(async () => {
      try {
        Atomics.store(busy, 0, 1);
        if (Atomics.load(closing, 0)) throw new Error("the process is ending");
        const results = await handle(request);
        const buffers = Object.values(results).map(({ buffer }) => buffer as ArrayBuffer);
        port.postMessage({ results }, buffers);
      } catch (error) {
        port.postMessage({ failure: String(error) });
      } finally {
        Atomics.store(busy, 0, 0);
        Atomics.notify(busy, 0);
      }
    });
  });
}

/** One thread. It is slow to start, so it outlives its graphs, but keeps the process alive only while it has work. */
class EngineWorker {
  hasEnded = false;
  readonly #worker: Worker;
  /** Flags in shared memory, each of one number. */
  readonly #busy = new Int32Array(new SharedArrayBuffer(4));
  readonly #closing = new Int32Array(new SharedArrayBuffer(4));
  readonly #waiting: ((response: Response) => void)[] = [];

  constructor() {
    const source = `const { parentPort, workerData } = require("node:worker_threads");
      (${serve})(parentPort, () => require(workerData.runtime), ...workerData.flags);`;
    const runtime = createRequire(import.meta.url).resolve("onnxruntime-node");
    const workerData = { runtime, flags: [this.#busy, this.#closing] };
    this.#worker = new Worker(source, { eval: true, execArgv: [], workerData });
    this.#worker.on("message", (response: Response) => this.#waiting.shift()?.(response));
    this.#worker.on("error", (error) => this.#end(String(error)));
    this.#worker.on("exit", () => this.#end("its thread has ended"));
  }

  get pending(): number {
    return this.#waiting.length;
  }

  /** Waits for the current run and prevents more, since ending a thread inside the runtime aborts the process. */
  close(): void {
    Atomics.store(this.#closing, 0, 1);
    if (!this.hasEnded) Atomics.wait(this.#busy, 0, 1, LONGEST_WAIT_MS);
  }

  #end(failure: string): void {
    this.hasEnded = true;
    for (const settle of this.#waiting.splice(0)) settle({ failure });
  }

  async send(request: Request): Promise<Arrays> {
    if (this.hasEnded) throw new Error("the engine failed: its thread has ended");
    this.#worker.postMessage(request);
    this.#worker.ref();
    const response = await new Promise<Response>((settle) => this.#waiting.push(settle));
    if (this.pending === 0) this.#worker.unref();
    if ("failure" in response) throw new Error(`the engine failed: ${response.failure}`);
    return response.results;
  }
}

const workers: EngineWorker[] = [];
let graphCount = 0;

/** Opens a graph on `count` workers. Each run copies its inputs at once, and goes to the least busy worker. */
export async function openOnWorkers(encoding: EncodedGraph, count: number) {
  if (workers.length === 0) {
    process.once("exit", () => {
      for (const worker of workers) worker.close();
    });
  }
  for (let i = 0; i < count; i++) if (!workers[i] || workers[i].hasEnded) workers[i] = new EngineWorker();
  const own = workers.slice(0, count);
  const graph = graphCount++;
  const release = async (): Promise<void> => {
    await Promise.allSettled(own.map((worker) => worker.send({ graph, close: true })));
  };
  try {
    await Promise.all(own.map((worker) => worker.send({ graph, open: encoding })));
  } catch (error) {
    await release();
    throw error;
  }
  // Inputs go through shared memory: once a thread has transferred a buffer, all its typed arrays are a third slower.
  const buffers: Arrays[] = [];
  const newBuffers = (): Arrays =>
    mapNamed(encoding.shapes, (shape) => new Float32Array(new SharedArrayBuffer(4 * sizeOf(shape))));
  return {
    async run(values: Arrays): Promise<Arrays> {
      const feeds = buffers.pop() ?? newBuffers();
      for (const [name, buffer] of Object.entries(feeds)) {
        if (values[name].length !== buffer.length) throw new Error(`the values of ${name} do not fill its shape`);
        buffer.set(values[name]);
      }
      const results = await own.reduce((a, b) => (b.pending < a.pending ? b : a)).send({ graph, feeds });
      buffers.push(feeds);
      return results;
    },
    release,
  };
}
