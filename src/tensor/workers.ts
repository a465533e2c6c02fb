/**
 * Worker threads that run graphs. A run blocks its thread, and the runtime's own threads gain little on matrices as
 * small as ours, so cores are best used by running several graphs at once.
 */
import { createRequire } from "node:module";
import { type MessagePort, Worker } from "node:worker_threads";
import type { InferenceSession } from "onnxruntime-node";
import { mapNamed, type Named, type Shape, sizeOf } from "./graph.js";

type Runtime = typeof import("onnxruntime-node");
type Arrays = Named<Float32Array>;

/** A graph as the runtime takes it. */
export interface Encoding {
  readonly bytes: Uint8Array;
  readonly settings: InferenceSession.SessionOptions;
  readonly shapes: Named<Shape>;
}

type Order = { readonly graph: number } & ({ open: Encoding } | { feeds: Arrays } | { close: true });
type Answer = { results: Arrays } | { failure: string };

/** Each is one number in shared memory. */
type Flags = Readonly<Record<"busy" | "closing", Int32Array>>;

const LONGEST_WAIT_MS = 10_000;

/** What a lane runs. It travels as text, so it can use nothing but its arguments. Orders are answered in turn. */
function serve(port: MessagePort, load: () => Runtime, { busy, closing }: Flags): void {
  let runtime: Runtime;
  const graphs = new Map<number, { session: InferenceSession; shapes: Named<Shape> }>();
  const obey = async (order: Order): Promise<Arrays> => {
    runtime ??= load();
    const known = graphs.get(order.graph);
    if ("open" in order) {
      const { bytes, settings, shapes } = order.open;
      graphs.set(order.graph, { session: await runtime.InferenceSession.create(bytes, settings), shapes });
    } else if ("close" in order) {
      graphs.delete(order.graph);
      await known?.session.release();
    } else {
      if (!known) throw new Error("the graph is not open");
      const feeds = Object.entries(order.feeds).map(([name, values]) => [
        name,
        new runtime.Tensor("float32", values.slice(), known.shapes[name]),
      ]);
      const results = Object.entries(await known.session.run(Object.fromEntries(feeds)));
      return Object.fromEntries(results.map(([name, { data }]) => [name, data as Float32Array]));
    }
    return {};
  };
  let turn = Promise.resolve();
  port.on("message", (order: Order) => {
    turn = turn.then(async () => {
      try {
        Atomics.store(busy, 0, 1);
        if (Atomics.load(closing, 0)) throw new Error("the process is ending");
        const results = await obey(order);
        port.postMessage(
          { results },
          Object.values(results).map(({ buffer }) => buffer as ArrayBuffer),
        );
      } catch (error) {
        port.postMessage({ failure: String(error) });
      } finally {
        Atomics.store(busy, 0, 0);
        Atomics.notify(busy, 0);
      }
    });
  });
}

/** It outlives its graphs, since it is slow to start, but keeps the process alive only while it has work. */
class EngineWorker {
  hasEnded = false;
  readonly #worker: Worker;
  readonly #flags: Flags = {
    busy: new Int32Array(new SharedArrayBuffer(4)),
    closing: new Int32Array(new SharedArrayBuffer(4)),
  };
  readonly #waiting: ((answer: Answer) => void)[] = [];

  constructor() {
    const source = `const { parentPort, workerData } = require("node:worker_threads");
      (${serve})(parentPort, () => require(workerData.runtime), workerData.flags);`;
    const workerData = { runtime: createRequire(import.meta.url).resolve("onnxruntime-node"), flags: this.#flags };
    this.#worker = new Worker(source, { eval: true, execArgv: [], workerData });
    this.#worker.on("message", (answer: Answer) => this.#waiting.shift()?.(answer));
    this.#worker.on("error", (error) => this.#end(String(error)));
    this.#worker.on("exit", () => this.#end("its thread has ended"));
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  /** Lets it finish what it is doing, and start nothing more. A thread that is ended inside the runtime aborts the process. */
  close(): void {
    Atomics.store(this.#flags.closing, 0, 1);
    if (!this.hasEnded) Atomics.wait(this.#flags.busy, 0, 1, LONGEST_WAIT_MS);
  }

  #end(failure: string): void {
    this.hasEnded = true;
    for (const settle of this.#waiting.splice(0)) settle({ failure });
  }

  async ask(order: Order): Promise<Arrays> {
    if (this.hasEnded) throw new Error("the engine failed: its thread has ended");
    this.#worker.postMessage(order);
    this.#worker.ref();
    const answer = await new Promise<Answer>((settle) => this.#waiting.push(settle));
    if (this.backlog === 0) this.#worker.unref();
    if ("failure" in answer) throw new Error(`the engine failed: ${answer.failure}`);
    return answer.results;
  }
}

const lanes: EngineWorker[] = [];
let graphCount = 0;

/** Opens a graph on so many lanes. Each run copies its inputs at once, and goes to the lane that has least to do. */
export async function openOnWorkers(
  encoding: Encoding,
  count: number,
): Promise<{ run(feeds: Arrays): Promise<Arrays>; release(): Promise<void> }> {
  if (lanes.length === 0) {
    process.once("exit", () => {
      for (const lane of lanes) lane.close();
    });
  }
  for (let i = 0; i < count; i++) if (!lanes[i] || lanes[i].hasEnded) lanes[i] = new EngineWorker();
  const own = lanes.slice(0, count);
  const graph = graphCount++;
  const release = async (): Promise<void> => {
    await Promise.allSettled(own.map((lane) => lane.ask({ graph, close: true })));
  };
  try {
    await Promise.all(own.map((lane) => lane.ask({ graph, open: encoding })));
  } catch (error) {
    await release();
    throw error;
  }
  // Inputs go through shared memory. Once a thread has transferred a buffer, all its typed arrays are slower by a third.
  const trays: Arrays[] = [];
  const newTray = (): Arrays =>
    mapNamed(encoding.shapes, (shape) => new Float32Array(new SharedArrayBuffer(4 * sizeOf(shape))));
  return {
    async run(values) {
      const feeds = trays.pop() ?? newTray();
      for (const [name, tray] of Object.entries(feeds)) {
        if (values[name].length !== tray.length) throw new Error(`the values of ${name} do not fill its shape`);
        tray.set(values[name]);
      }
      const results = await own.reduce((a, b) => (b.backlog < a.backlog ? b : a)).ask({ graph, feeds });
      trays.push(feeds);
      return results;
    },
    release,
  };
}
