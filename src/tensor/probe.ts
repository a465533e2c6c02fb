/** Tests a device in a child process, since drivers write to the terminal, and broken ones crash or hang. */
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Device } from "../base/device.js";

export interface ProbeRequest {
  readonly device: Device;
  /** Hides the Vulkan drivers that compute on the CPU. */
  readonly hardwareOnly?: boolean;
  /** Whether to time a training step on the device, and on `threads` of the CPU. */
  readonly timed?: boolean;
  readonly threads?: number;
}

export interface ProbeResult {
  readonly works: boolean;
  /** Why it does not work. */
  readonly reason?: string;
  /** The process died without an answer, so the result is inconclusive and should not be cached. */
  readonly isOpen?: boolean;
  /** How many times as fast as the CPU it is, if it was timed. */
  readonly speedup?: number;
}

const TIMEOUT_SECONDS = 60;
const SOFTWARE_DRIVERS = ["*lvp*", "*swiftshader*"];

/** Never rejects. An aborted probe gives an inconclusive result. */
export function probe(request: ProbeRequest, signal?: AbortSignal): Promise<ProbeResult> {
  const script = fileURLToPath(new URL("./probe-process.js", import.meta.url));
  const hidden = [process.env.VK_LOADER_DRIVERS_DISABLE || [], SOFTWARE_DRIVERS].flat().join(",");
  const env = { ...process.env, ...(request.hardwareOnly && { VK_LOADER_DRIVERS_DISABLE: hidden }) };
  const options = { env, signal, timeout: 1000 * TIMEOUT_SECONDS, killSignal: "SIGKILL", windowsHide: true } as const;
  return new Promise((resolve) => {
    execFile(process.execPath, [script, JSON.stringify(request)], options, (error, output) => {
      const line = /^\{"works":.*\}$/m.exec(output)?.[0];
      if (line && !error) resolve(JSON.parse(line));
      else if (error?.killed) resolve({ works: false, reason: `no answer within ${TIMEOUT_SECONDS} seconds` });
      else resolve({ works: false, reason: `its test ended with ${error?.signal ?? error?.code ?? 0}`, isOpen: true });
    });
  });
}
