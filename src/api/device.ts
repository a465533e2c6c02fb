/** Turns `--device` into a device that works, before a job does anything else. */
import { availableParallelism, cpus } from "node:os";
import type { Device } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { fingerprintOf } from "../base/fingerprint.js";
import { RELEASE } from "../base/release.js";
import type { Run } from "../base/run.js";
import { printable } from "../base/text.js";
import { cached, listGpus } from "../io/machine.js";
import { type ProbeRequest, type ProbeResult, probe } from "../tensor/probe.js";

/** How many times as fast as the CPU a GPU must be for `auto` to take it. */
const MARGIN = 1.5;

const REMEDIES = {
  webgpu: "install your GPU's driver (for Vulkan, on Linux)",
  cuda: "install the CUDA libraries as relddpm's docs/devices.md says",
};

/** Chooses among a machine's devices. It asks only once about one that works. */
export class Devices {
  readonly #working = new Map<string, ProbeResult>();
  #gpus: Promise<string[]> | undefined;

  constructor(private readonly machine: { listGpus: typeof listGpus; probe: typeof probe }) {}

  async choose(wanted: Device | "auto" = "auto", run: Run): Promise<Device> {
    if (wanted === "auto") return this.#chooseFaster(run);
    if (wanted === "cpu") return wanted;
    const { works, reason = "" } = await this.#ask({ device: wanted }, run);
    if (works) return wanted;
    throw new RelddpmError(
      "device_failed",
      `--device ${wanted} is not available on this machine (${printable(reason)}); ${REMEDIES[wanted]}, or use --device cpu`,
    );
  }

  async #ask(request: ProbeRequest, run: Run): Promise<ProbeResult> {
    const key = JSON.stringify(request);
    const result = this.#working.get(key) ?? (await this.machine.probe(request, run.signal));
    await run.pause();
    if (result.works) this.#working.set(key, result);
    return result;
  }

  /** Devices round differently, so they are timed only once and the choice is stored: a seed keeps giving the same rows. */
  async #chooseFaster(run: Run): Promise<Device> {
    this.#gpus ??= this.machine.listGpus();
    const gpus = await this.#gpus;
    if (gpus.length === 0) return "cpu";
    const request = { device: "webgpu", hardwareOnly: true } as const;
    const threads = run.threads ?? availableParallelism();
    const choice = await cached(`device-${fingerprintOf([RELEASE, cpus()[0]?.model, threads, gpus])}`, async () => {
      const { speedup = 0, isOpen } = await this.#ask({ ...request, timed: true, threads }, run);
      if (isOpen) return undefined;
      return speedup >= MARGIN ? "webgpu" : "cpu";
    });
    if (choice !== "webgpu") return "cpu";
    const { works, reason = "" } = await this.#ask(request, run);
    if (works) return "webgpu";
    const message =
      `the GPU that earlier runs used is not available (${printable(reason)}), so this one uses the CPU, ` +
      "where a seed gives other rows; repair its driver, or give --device cpu";
    run.warn({ code: "gpu_unavailable", message });
    return "cpu";
  }
}

export const devices = new Devices({ listGpus, probe });
