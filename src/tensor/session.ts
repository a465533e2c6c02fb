/** The only file that knows ONNX Runtime. */
import { availableParallelism } from "node:os";
import type { Tensor as RuntimeTensor } from "onnxruntime-node";
import type { Device } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";
import { input, mapNamed, type Named, type Shape, type Tensor } from "./graph.js";
import { encodeOnnx, inputName, outputName } from "./onnx.js";

export interface EngineOptions {
  /** Default: all cores. */
  readonly threads?: number;
  /** Default: the CPU. */
  readonly device?: Device;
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

/** Traces a function and compiles its graph. The outputs named in `kept` stay on a device that `hasBuffers`. */
export async function openSession(
  shapes: Named<Shape>,
  trace: Trace,
  options: EngineOptions,
  kept: readonly string[] = [],
): Promise<Session> {
  // The runtime reads this as it loads. Without it, it sends telemetry and stores a device id.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const runtime = await import("onnxruntime-node");

  const { device = "cpu", threads = availableParallelism() } = options;
  const inputs = mapNamed(shapes, input);
  const outputs = trace(inputs);
  const { bytes, used } = encodeOnnx(inputs, outputs);
  const locations = Object.keys(outputs).map((name) => [outputName(name), kept.includes(name) ? "gpu-buffer" : "cpu"]);
  const creation = runtime.InferenceSession.create(bytes, {
    executionProviders: [device],
    ...(hasBuffers(options) && kept.length > 0 && { preferredOutputLocation: Object.fromEntries(locations) }),
    intraOpNumThreads: threads,
    logSeverityLevel: 4,
    extra: {
      session: {
        // A thread that waits this long stays awake between operators. Waiting on and on halves the speed of a busy machine.
        intra_op: { spin_duration_us: "200" },
        // Otherwise a GPU may add up a product's parts in whichever order they finish.
        ...(device !== "cpu" && { use_deterministic_compute: "1" }),
      },
    },
  });
  const session = await onDevice(device, creation);
  open.sessions++;

  const feed = (value: Value, name: string): RuntimeTensor =>
    value instanceof Float32Array ? new runtime.Tensor("float32", value, shapes[name]) : (value as RuntimeTensor);
  const take = (result: RuntimeTensor): Value => {
    if (result.location !== "gpu-buffer") return result.data as Float32Array;
    open.buffers++;
    return result;
  };
  return {
    async run(values) {
      const feeds = used.map((name) => [inputName(name), feed(values[name], name)]);
      const results = await onDevice(device, session.run(Object.fromEntries(feeds)));
      return mapNamed(outputs, (_, name) => take(results[outputName(name)]));
    },
    async release() {
      open.sessions--;
      await session.release();
    },
  };
}
