import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";

const SUPPORTED =
  "Linux with glibc on x64 or arm64 (not Alpine), macOS on Apple silicon (not Intel), and Windows on x64 or arm64";

/** Given a failure to open a graph, throws a clear error if the cause is that the runtime cannot load here at all. */
export async function explainMissingRuntime(error: unknown): Promise<never> {
  await import("onnxruntime-node").catch((cause: unknown) => {
    const [reason] = String(cause instanceof Error ? cause.message : cause).split("\n");
    throw new RelddpmError(
      "device_failed",
      `ONNX Runtime cannot be loaded on this machine, ${process.platform} ${process.arch} (${printable(reason)}). ` +
        `It supports ${SUPPORTED}; elsewhere, use a container such as node:22, and on one of those, install again`,
      { cause },
    );
  });
  throw error;
}
