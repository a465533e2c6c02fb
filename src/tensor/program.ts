/** Compiles graphs and runs them on ONNX Runtime. Only this file, `workers.ts` and `platform.ts` use the runtime. */
import type { InferenceSession, Tensor as RuntimeTensor } from "onnxruntime-node";
import type { Device } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";
import { countThreads, workersFor } from "../base/workers.js";
import { input, mapNamed, type Named, type Shape, sizeOf, type Tensor } from "./graph.js";
import { countIdlePrograms } from "./idle-programs.js";
import { encodeOnnx, inputName, outputName } from "./onnx.js";
import { explainMissingRuntime } from "./platform.js";
import { type EncodedGraph, openGraphOnWorkers } from "./workers.js";

export interface EngineOptions {
  /** Default: all cores. */
  readonly threads?: number;
  /** Default: the CPU. */
  readonly device?: Device;
  /** The worker threads that run the graph on the CPU, and share `threads`. Default: 0, for the calling thread. */
  readonly workers?: number;
}

/** Beyond so many workers, each must have so many runs to be worth its start and its copies of the graphs. */
const FEW = 4;

/** How many worker threads are worth starting for this many concurrent runs. Only the CPU gains from them. */
export function countWorkers(options: EngineOptions, runs: number): number {
  return (options.device ?? "cpu") === "cpu" ? workersFor(options, Math.max(Math.min(runs, FEW), runs / FEW)) : 0;
}

/** Builds a graph's outputs from its inputs. */
type Trace = (inputs: Named<Tensor>) => Named<Tensor>;

/** The numbers of named tensors, in row-major order. */
export type Arrays = Named<Float32Array>;

export function zeros(shapes: Named<Shape>): Record<string, Float32Array> {
  return mapNamed(shapes, (shape) => new Float32Array(sizeOf(shape)));
}

/**
 * An array, or a GPU buffer that its owner must `free`. The runtime aborts the process when a buffer is read directly,
 * so a buffer may only be passed to another program.
 */
export type TensorData = Float32Array | { dispose(): void };

/** A compiled graph. It holds native memory and threads until its owner calls `release`. */
export interface Program<Data extends TensorData = Float32Array> {
  /** Returns new values, which belong to the caller. */
  run(inputs: Named<Data>): Promise<Named<Data>>;
  release(): Promise<void>;
}

const open = { programs: 0, buffers: 0 };

/** Programs not yet released, and GPU buffers not yet freed. Tests check these for leaks. */
export const countOpenPrograms = (): number => open.programs - countIdlePrograms();
export const countOpenBuffers = (): number => open.buffers;

export function free(values: Named<TensorData>): void {
  for (const value of Object.values(values)) {
    if (value instanceof Float32Array) continue;
    value.dispose();
    open.buffers--;
  }
}

/** Whether results can stay on the device. The runtime's binding offers that for WebGPU alone. */
export function hasBuffers({ device }: EngineOptions): boolean {
  return device === "webgpu";
}

/** Reports a GPU's failure, such as running out of memory, as the user's error `device_failed`. */
async function onDevice<Result>(device: Device, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (cause) {
    if (device === "cpu" || !(cause instanceof Error)) throw cause;
    const message = `the device ${device} failed: ${printable(cause.message.trim())}; use --device cpu`;
    throw new RelddpmError("device_failed", message, { cause });
  }
}

async function openOnThisThread({ bytes, settings, shapes }: EncodedGraph, device: Device) {
  const runtime = await import("onnxruntime-node");
  const session = await onDevice(device, runtime.InferenceSession.create(bytes, settings));
  const feed = (value: TensorData, name: string): RuntimeTensor =>
    value instanceof Float32Array ? new runtime.Tensor("float32", value, shapes[name]) : (value as RuntimeTensor);
  const take = (result: RuntimeTensor): TensorData => {
    if (result.location !== "gpu-buffer") return result.data as Float32Array;
    open.buffers++;
    return result;
  };
  return {
    run: async (values: Named<TensorData>) =>
      mapNamed(await onDevice(device, session.run(mapNamed(values, feed))), take),
    release: () => session.release(),
  };
}

/** Traces a function and compiles its graph. On a device that `hasBuffers`, the outputs named in `kept` stay there. */
export async function compile<Data extends TensorData = Float32Array>(
  shapes: Named<Shape>,
  trace: Trace,
  options: EngineOptions = {},
  kept: readonly string[] = [],
): Promise<Program<Data>> {
  // The runtime reads this as it loads. Without it, it sends telemetry and stores a device id.
  // A worker thread's `process.env` is only a copy, so there the caller must set it: see docs/library.md.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { device = "cpu", workers = 0 } = options;
  const inputs = mapNamed(shapes, input);
  const outputs = trace(inputs);
  const { bytes, used } = encodeOnnx(inputs, outputs);
  const renamed = used.map((name) => [name, inputName(name)]);
  const usedOf = <T>(named: Named<T>): Named<T> => {
    const own: Record<string, T> = {};
    for (const [name, inGraph] of renamed) own[inGraph] = named[name];
    return own;
  };
  const locations = Object.keys(outputs).map((name) => [outputName(name), kept.includes(name) ? "gpu-buffer" : "cpu"]);
  const settings: InferenceSession.SessionOptions = {
    executionProviders: [device],
    ...(hasBuffers(options) && kept.length > 0 && { preferredOutputLocation: Object.fromEntries(locations) }),
    intraOpNumThreads: Math.max(1, Math.floor(countThreads(options) / Math.max(1, workers))),
    logSeverityLevel: 4,
    extra: {
      session: {
        // Idle threads spin just long enough to stay awake between operators. More halves a busy machine's speed.
        intra_op: { spin_duration_us: "200" },
        // Otherwise a GPU may add up a product's parts in whichever order they finish.
        ...(device !== "cpu" && { use_deterministic_compute: "1" }),
      },
    },
  };
  const encoding = { bytes, settings, shapes: usedOf(shapes) };
  const opening = workers > 0 ? openGraphOnWorkers(encoding, workers) : openOnThisThread(encoding, device);
  const session = (await opening.catch(explainMissingRuntime)) as Program<Data>;
  open.programs++;
  return {
    async run(values) {
      const results = await session.run(usedOf(values));
      return mapNamed(outputs, (_, name) => results[outputName(name)]);
    },
    async release() {
      open.programs--;
      await session.release();
    },
  };
}

/** Waits for programs that may still be compiling, and releases those that succeed. */
export async function releaseAll(programs: Iterable<Promise<{ release(): Promise<void> }>>): Promise<void> {
  for (const result of await Promise.allSettled(programs))
    if (result.status === "fulfilled") await result.value.release();
}

/** Waits for programs that are compiling. If one fails, the others are released. */
export async function compiledAll<Data extends TensorData>(programs: readonly Promise<Program<Data>>[]) {
  try {
    return await Promise.all(programs);
  } catch (error) {
    await releaseAll(programs);
    throw error;
  }
}

/** Compiles a graph for the duration of `use`. */
export async function withProgram<Result>(
  shapes: Named<Shape>,
  trace: Trace,
  options: EngineOptions,
  use: (program: Program) => Promise<Result>,
): Promise<Result> {
  const program = await compile(shapes, trace, options);
  try {
    return await use(program);
  } finally {
    await program.release();
  }
}
