/**
 * Graphs on worker threads. A run blocks its thread, and the runtime's own threads gain little on matrices as small as
 * ours, so cores are best used by running several graphs at once.
 */
import type { InferenceSession } from "onnxruntime-node";
import { openOnWorkers, type Service } from "../base/workers.js";
import { mapNamed, type Named, type Shape, sizeOf } from "./graph.js";

type Arrays = Named<Float32Array>;

/** An ONNX model, with its session options and the shapes of its inputs. */
export interface EncodedGraph {
  readonly bytes: Uint8Array;
  readonly settings: InferenceSession.SessionOptions;
  readonly shapes: Named<Shape>;
}

/** Runs on a worker. */
export async function serveGraph({ bytes, settings, shapes }: EncodedGraph): Promise<Service<Arrays, Arrays>> {
  const runtime = await import("onnxruntime-node");
  const session = await runtime.InferenceSession.create(bytes, settings);
  return {
    async call(values) {
      const feeds = mapNamed(values, (shared, name) => new runtime.Tensor("float32", shared.slice(), shapes[name]));
      return mapNamed(await session.run(feeds), ({ data }) => data as Float32Array);
    },
    release: () => session.release(),
  };
}

/** Opens a graph on some workers. Each run copies its inputs at once, and goes to the least busy worker. */
export async function openGraphOnWorkers(encoding: EncodedGraph, workers: number) {
  const source = { module: import.meta.url, open: serveGraph };
  const { call, release } = await openOnWorkers(source, encoding, { workers, depth: 2 });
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
      const { output } = await call(feeds);
      buffers.push(feeds);
      return output;
    },
    release,
  };
}
