import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { Devices, devices } from "../../src/api/device.js";
import { Run } from "../../src/base/run.js";
import { complete, evaluate, fit, impute, oversample, sample, synthesize, worker } from "../../src/index.js";
import type { ProbeRequest, ProbeResult } from "../../src/tensor/probe.js";
import { timeTrainingStep } from "../../src/tensor/trial.js";
import { outcomeOf, start } from "../cli/support.js";
import { failure, scratchFolder } from "../support.js";

let cache: string;
beforeEach(() => {
  cache = scratchFolder();
  vi.stubEnv("XDG_CACHE_HOME", cache);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** What `auto` does in a new process, on a machine whose probes all have the one finding. */
async function auto(finding: ProbeResult, run = new Run(), gpus = ["renderD128"]) {
  const asked: ProbeRequest[] = [];
  const probe = async (question: ProbeRequest): Promise<ProbeResult> => {
    asked.push(question);
    return finding;
  };
  return { device: await new Devices({ listGpus: async () => gpus, probe }).choose("auto", run), asked };
}

const faster = (speedup: number): ProbeResult => ({ works: true, speedup });

describe("auto", () => {
  test("tries nothing and writes nothing on a machine without a GPU", async () => {
    expect(await auto(faster(10), new Run(), [])).toEqual({ device: "cpu", asked: [] });
    expect(readdirSync(cache)).toEqual([]);
  });

  test.each([
    [1.4, "cpu", 10],
    [1.6, "webgpu", 0.1],
  ])("at a speedup of %d takes %s, and keeps to it when a trial would give %d", async (first, device, later) => {
    expect(await auto(faster(first))).toMatchObject({ device });
    const again = await auto(faster(later));
    expect(again.device).toBe(device);
    expect(again.asked.filter(({ timed }) => timed)).toEqual([]);
  });

  test("asks for hardware only, and holds a trial for each number of threads", async () => {
    const { asked } = await auto(faster(2), new Run({ threads: 1 }));
    expect(asked[0]).toMatchObject({ timed: true, threads: 1 });
    expect(asked.every(({ hardwareOnly }) => hardwareOnly)).toBe(true);
    expect(await auto(faster(1), new Run({ threads: 8 }))).toMatchObject({ device: "cpu" });
  });

  test("gives one answer to processes whose trials overlap and disagree", async () => {
    const outcomes = await Promise.all([1, 2, 1, 2].map((speedup) => auto(faster(speedup))));
    expect(new Set(outcomes.map(({ device }) => device)).size).toBe(1);
    expect(readdirSync(join(cache, "relddpm"))).toHaveLength(1);
  });

  test("stays on the CPU where a choice cannot be kept", async () => {
    writeFileSync(join(cache, "relddpm"), "");
    expect(await auto(faster(10))).toEqual({ device: "cpu", asked: [] });
  });

  test("keeps nothing of a trial that was cut short", async () => {
    expect(await auto({ works: false, isOpen: true })).toMatchObject({ device: "cpu" });
    const aborted = auto({ works: false }, new Run({ signal: AbortSignal.abort() }));
    await expect(aborted).rejects.toMatchObject({ code: "aborted" });
    expect(await auto(faster(2))).toMatchObject({ device: "webgpu" });
  });

  test("warns when the GPU that it chose has gone", async () => {
    await auto(faster(2));
    const run = new Run();
    expect(await auto({ works: false, reason: "No supported adapters" }, run)).toMatchObject({ device: "cpu" });
    expect(run.warnings).toEqual([expect.stringMatching(/No supported adapters.*uses the CPU/)]);
  });

  test("has a trial that runs to its end", async () => {
    await expect(timeTrainingStep("cpu", 1)).resolves.toSatisfy(Number.isFinite);
  });
});

describe("a device that is asked for", () => {
  const options = { device: "cuda" } as const;
  const queue = "redis://127.0.0.1:1";

  test.each([
    ["fit", () => fit("absent.csv", options)],
    ["sample", () => sample("absent.relddpm", options)],
    ["synthesize", () => synthesize("absent.csv", options)],
    ["oversample", () => oversample("absent.csv", { ...options, label: "a" })],
    ["impute", () => impute("absent.csv", options)],
    ["complete", () => complete("absent", options)],
    ["evaluate", () => evaluate("absent.csv", "absent.csv", options)],
    ["worker", () => worker({ ...options, queue })],
  ])("is checked by %s before anything is read", async (_, call) => {
    const bare = new Devices({ listGpus: async () => [], probe: async () => ({ works: false, reason: "none here" }) });
    vi.spyOn(devices, "choose").mockImplementation((wanted, run) => bare.choose(wanted, run));
    await expect(call()).rejects.toMatchObject(failure("device_failed", /--device cuda .*none here.*--device cpu/));
  });

  test("is refused beside a queue", async () => {
    const refusal = failure("invalid_option", /each worker has its own/);
    await expect(fit("absent", { ...options, queue })).rejects.toMatchObject(refusal);
    await expect(sample("absent", { ...options, queue, output: "parts" })).rejects.toMatchObject(refusal);
  });

  test.skipIf(process.platform !== "linux").each(["webgpu", "cuda"])(
    "and missing is one line on the terminal: %s",
    async (device) => {
      const none = join(cache, "absent.json");
      const env = { ...process.env, VK_ICD_FILENAMES: none, VK_DRIVER_FILES: none, CUDA_VISIBLE_DEVICES: "-1" };
      expect(await outcomeOf(start(cache, `fit absent.csv -o m.relddpm --device ${device}`, env))).toEqual({
        status: 2,
        stdout: "",
        stderr: expect.stringMatching(`^error: --device ${device} is not available on this machine .*--device cpu\\n$`),
      });
    },
  );
});
