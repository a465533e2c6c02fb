/** With `lanes.ts`, the only file that knows ONNX Runtime. */
import { availableParallelism } from "node:os";
import type { InferenceSession, Tensor as RuntimeTensor } from "onnxruntime-node";
import type { Device } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";
import { input, mapNamed, type Named, type Shape, type Tensor } from "./graph.js";
import { encodeOnnx, inputName, outputName } from "./onnx.js";
import { type Encoding, openOnWorkers } from "./workers.js";

export interface EngineOptions {
  /** Default: all cores. */
  readonly threads?: number;
  /** Default: the CPU. */
  readonly device?: Device;
  /** So many worker threads run the graph on the CPU, and share `threads`. Default: none, so the caller's runs it. */
  readonly lanes?: number;
}

/** The caller's thread prepares all work, and could not keep more of them busy. */
const MOST_LANES = 4;

export function countThreads({ threads = availableParallelism() }: EngineOptions): number {
  return threads;
}

/** The lanes that are worth having for so many runs at a time. */
export function countWorkers(options: EngineOptions, runs: number): number {
  const lanes = Math.min(MOST_LANES, countThreads(options), runs);
  return lanes > 1 && (options.device ?? "cpu") === "cpu" ? lanes : 0;
}

export type Trace = (inputs: Named<Tensor>) => Named<Tensor>;

/**
 * Numbers in our memory, or in a buffer on the GPU, which its owner hands to `free`. The runtime aborts the process
 * when asked for a buffer's numbers, so they are only ever read as the input of another session.
 */
export type Value = Float32Array | { dispose(): void };

export interface Session {
  /** Returns new values, which belong to the caller. */
  run(inputs: Named<Value>): Promise<Named<Value>>;
  release(): Promise<void>;
}

const open = { sessions: 0, buffers: 0 };

/** How many sessions have not been released, and how many buffers not freed. */
export function countOpen(): Readonly<typeof open> {
  return { ...open };
}

export function free(values: Named<Value>): void {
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

/** A GPU can run out of memory or lose its driver, which is no defect of ours. */
async function onDevice<Result>(device: Device, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (cause) {
    if (device === "cpu" || !(cause instanceof Error)) throw cause;
    const message = `the device ${device} failed: ${printable(cause.message.trim())}; use --device cpu`;
    throw new RelddpmError("device_failed", message, { cause });
  }
}

async function openHere({ bytes, settings, shapes }: Encoding, device: Device): Promise<Session> {
  const runtime = await import("onnxruntime-node");
  const session = await onDevice(device, runtime.InferenceSession.create(bytes, settings));
  const feed = (value: Value, name: string): RuntimeTensor =>
    value instanceof Float32Array ? new runtime.Tensor("float32", value, shapes[name]) : (value as RuntimeTensor);
  const take = (result: RuntimeTensor): Value => {
    if (result.location !== "gpu-buffer") return result.data as Float32Array;
    open.buffers++;
    return result;
  };
  return {
    run: async (values) => mapNamed(await onDevice(device, session.run(mapNamed(values, feed))), take),
    release: () => session.release(),
  };
}

/** Traces a function and compiles its graph. The outputs named in `kept` stay on a device that `hasBuffers`. */
export async function openSession(
  shapes: Named<Shape>,
  trace: Trace,
  options: EngineOptions,
  kept: readonly string[] = [],
): Promise<Session> {
  // The runtime reads this as it loads. Without it, it sends telemetry and stores a device id.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { device = "cpu", lanes = 0 } = options;
  const inputs = mapNamed(shapes, input);
  const outputs = trace(inputs);
  const { bytes, used } = encodeOnnx(inputs, outputs);
  const usedOf = <T>(named: Named<T>): Named<T> =>
    Object.fromEntries(used.map((name) => [inputName(name), named[name]]));
  const locations = Object.keys(outputs).map((name) => [outputName(name), kept.includes(name) ? "gpu-buffer" : "cpu"]);
  const settings: InferenceSession.SessionOptions = {
    executionProviders: [device],
    ...(hasBuffers(options) && kept.length > 0 && { preferredOutputLocation: Object.fromEntries(locations) }),
    intraOpNumThreads: Math.max(1, Math.floor(countThreads(options) / Math.max(1, lanes))),
    logSeverityLevel: 4,
    extra: {
      session: {
        // A thread that waits this long stays awake between operators. Waiting on and on halves the speed of a busy machine.
        intra_op: { spin_duration_us: "200" },
        // Otherwise a GPU may add up a product's parts in whichever order they finish.
        ...(device !== "cpu" && { use_deterministic_compute: "1" }),
      },
    },
  };
  const encoding = { bytes, settings, shapes: usedOf(shapes) };
  const session: Session = await (lanes > 0 ? openOnWorkers(encoding, lanes) : openHere(encoding, device));
  open.sessions++;
  return {
    async run(values) {
      const results = await session.run(usedOf(values));
      return mapNamed(outputs, (_, name) => results[outputName(name)]);
    },
    async release() {
      open.sessions--;
      await session.release();
    },
  };
}
