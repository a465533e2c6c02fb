import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Checkpoint, type Progress, Run, type Snapshot } from "../../src/base/run.js";
import type { Trained } from "../../src/diffusion/checkpoint.js";
import { type Objective, train } from "../../src/diffusion/train.js";
import { type FitOptions, fit } from "../../src/index.js";
import { CHECKPOINT_VERSION, readCheckpoint, writeCheckpoint } from "../../src/io/checkpoint-file.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { square, sub, total } from "../../src/tensor/ops.js";
import { outcomeOf, relddpm, start } from "../cli/support.js";
import { times } from "../statistics.js";
import { failure, scratchFile, scratchFolder, sharedFolder } from "../support.js";
import { customers, smallPreset, toCsv } from "../tables.js";

const ROWS = customers(60);
const BRIEF = { steps: 12, seed: 1, threads: 1 } as const;

const usual = { ...PRESETS.default };
beforeAll(() => void Object.assign(PRESETS.default, smallPreset(16)));
afterAll(() => void Object.assign(PRESETS.default, usual));

async function interrupt(data: object, options: FitOptions, isTime: (progress: Progress) => boolean): Promise<void> {
  const stopper = new AbortController();
  const onProgress = (progress: Progress): void => (isTime(progress) ? stopper.abort() : undefined);
  const fitting = fit(data as object[], { ...options, onProgress, signal: stopper.signal });
  await expect(fitting).rejects.toMatchObject({ code: "aborted" });
}

test("a training that stops early ends alike from wherever it is resumed", async () => {
  const objective: Objective = {
    parameters: { w: { shape: [2], spread: 0.01 } },
    shapes: { target: [2] },
    loss: ({ w }, { target }) => total(square(sub(w, target))),
    batch: (random) => ({ target: random.fillNormal(new Float32Array(2), 0.3).map((noise) => noise + 5) }),
    validation: { batches: [{ target: Float32Array.of(2, 2) }], slack: 0.01, firstStep: 20 },
  };
  const noted: Snapshot[] = [];
  const from = (snapshot?: Snapshot): Promise<Trained> => {
    const run = new Run({ threads: 1 });
    run.checkpoint = {
      recall: () => snapshot,
      note: async (_, take) => void (snapshot ?? noted.push(take())),
      refuse: (cause) => new Error(cause) as ReturnType<Checkpoint["refuse"]>,
    };
    const settings = { ...usual.training, rate: 0.05, warmupSteps: 10 };
    return train(objective, settings, { steps: 5000, stopEarly: true }, { key: [1], phase: "training", run });
  };
  const unbroken = await from();
  expect(unbroken.stoppedBy).toBe("validation");
  expect(noted.some(({ facts }) => facts.strikes === 1)).toBe(true);
  for (const snapshot of noted.filter((_, i) => i % 6 === 0 || i === noted.length - 1))
    expect(await from(snapshot)).toEqual(unbroken);
});

describe("a table's fit that was aborted", () => {
  const folder = sharedFolder();
  const saved = join(folder, "first.relddpm.checkpoint");
  beforeAll(() =>
    interrupt(
      ROWS,
      { ...BRIEF, output: join(folder, "first.relddpm") },
      ({ phase, done }) => phase === "training" && done === 7,
    ),
  );
  const outputBeside = (): string => {
    const output = join(scratchFolder(), "m.relddpm");
    copyFileSync(saved, `${output}.checkpoint`);
    return output;
  };

  test("goes on with its seed, gives the bytes of an unbroken fit, and leaves only the model", async () => {
    const [output, unbroken, steps] = [outputBeside(), join(folder, "unbroken.relddpm"), [] as number[]];
    const onProgress = ({ phase, done }: Progress): void => void (phase === "training" && steps.push(done));
    await fit(ROWS, { ...BRIEF, seed: undefined, output, resume: true, onProgress });
    await fit(ROWS, { ...BRIEF, output: unbroken });
    expect(steps[0]).toBe(7);
    expect(readFileSync(output).equals(readFileSync(unbroken))).toBe(true);
    expect(readdirSync(dirname(output))).toEqual(["m.relddpm"]);
  });

  test.each<[string, object[], FitOptions, RegExp]>([
    ["one cell", [{ ...ROWS[0], age: "29" }, ...ROWS.slice(1)], {}, /other data/],
    ["the schema", ROWS, { schema: { columns: { debt: { type: "ignore" } } } }, /another schema/],
    ["the seed", ROWS, { seed: 2 }, /--seed 1/],
    ["the steps", ROWS, { steps: 13 }, /another --steps/],
    ["a rule", ROWS, { rule: "age > 0" }, /another --rule/],
  ])("is refused, and kept, if %s differs", async (_, rows, changes, message) => {
    const output = outputBeside();
    await expect(fit(rows, { ...BRIEF, ...changes, output, resume: true })).rejects.toMatchObject(
      failure("invalid_checkpoint", message),
    );
    expect(readFileSync(`${output}.checkpoint`).equals(readFileSync(saved))).toBe(true);
  });

  const reshaped = (change: (snapshot: Snapshot) => Snapshot) => async (path: string) => {
    const contents = await readCheckpoint(path);
    const trainings = new Map([...contents.trainings].map(([name, snapshot]) => [name, change(snapshot)]));
    await writeCheckpoint(path, { ...contents, trainings });
  };
  const withFacts = (facts: Snapshot["facts"]) => reshaped((old) => ({ ...old, facts: { ...old.facts, ...facts } }));
  test.each<[string, (path: string) => unknown, RegExp]>([
    ["is cut short", (path) => writeFileSync(path, readFileSync(path).subarray(0, 500)), /damaged: it is cut short/],
    ["is no checkpoint", (path) => writeFileSync(path, "notes"), /another kind of file/],
    ["is newer", (path) => writeFileSync(path, readFileSync(path).fill(9, 8, 9)), /version 9.*upgrade/],
    ["has other training settings", withFacts({ setup: "other" }), /trains in another way/],
    ["claims endless steps", withFacts({ steps: 1e12 }), /steps lie outside/],
    ["has half a step", withFacts({ step: 0.5 }), /damaged: at step/],
    ["lacks weights", reshaped(({ facts }) => ({ facts, arrays: {} })), /do not match the network/],
    ["holds NaN", reshaped(({ facts }) => ({ facts, arrays: { w: Float32Array.of(Number.NaN) } })), /not finite/],
  ])("is refused if the file %s", async (_, spoil, message) => {
    const output = outputBeside();
    await spoil(`${output}.checkpoint`);
    await expect(fit(ROWS, { ...BRIEF, output, resume: true })).rejects.toMatchObject(
      failure("invalid_checkpoint", message),
    );
  });
});

test("--resume needs an output, starts afresh without a checkpoint, and never touches another file", async () => {
  await expect(fit(ROWS, { ...BRIEF, resume: true })).rejects.toMatchObject(failure("invalid_option", /name a file/));
  const [output, warnings] = [join(scratchFolder(), "m.relddpm"), [] as string[]];
  const options = { ...BRIEF, output, onWarning: (text: string) => warnings.push(text) };
  await fit(ROWS, { ...options, resume: true });
  writeFileSync(`${output}.checkpoint`, "notes");
  await interrupt(ROWS, options, ({ phase, done }) => phase === "training" && done === 3);
  expect(warnings.join("\n")).toMatch(/starts from the beginning.*another file is called/s);
  expect(readFileSync(`${output}.checkpoint`, "utf8")).toBe("notes");
});

test("a database's finished tables are not trained again", async () => {
  const data = {
    users: ROWS.map(({ age, plan }, id) => ({ id, age, plan })),
    orders: times(120, (id) => ({ id, user_id: id % 60, spend: ROWS[id % 60].spend })),
  };
  const foreignKeys = [{ columns: "user_id", references: "users" }];
  const schema = { tables: { users: { primaryKey: "id" }, orders: { primaryKey: "id", foreignKeys } } };
  const [output, unbroken] = ["m", "unbroken"].map((name) => join(scratchFolder(), `${name}.relddpm`));
  const options = { ...BRIEF, steps: 4, schema, keep: false } as const;
  await fit(data, { ...options, output: unbroken });
  await interrupt(data, { ...options, output }, ({ phase, done }) => phase === "learning orders" && done === 2);
  const seen: string[] = [];
  await fit(data, { ...options, output, resume: true, onProgress: ({ phase, done }) => seen.push(`${phase} ${done}`) });
  expect(seen.filter((text) => text.startsWith("learning"))[0]).toBe("learning orders 2");
  expect(readFileSync(output).equals(readFileSync(unbroken))).toBe(true);
});

test("a process that is killed, and then interrupted, leaves a checkpoint each time", async () => {
  const folder = dirname(scratchFile(toCsv(ROWS), "in.csv"));
  const path = join(folder, "m.relddpm.checkpoint");
  const line = "fit in.csv -o m.relddpm --preset fast --steps 1000000 --threads 1";
  const stepSaved = async (): Promise<number> =>
    Number([...(await readCheckpoint(path)).trainings.values()][0].facts.step);

  const killed = start(folder, line);
  const ending = outcomeOf(killed);
  while (!existsSync(path) && (killed.exitCode ?? killed.signalCode) === null) await setTimeout(20);
  killed.kill("SIGKILL");
  await ending;
  expect(readdirSync(folder)).toEqual(["in.csv", "m.relddpm.checkpoint"]);
  const first = await stepSaved();
  expect(first).toBeGreaterThan(0);

  const interrupted = start(folder, `${line} --resume`);
  interrupted.stderr?.once("data", () => interrupted.kill("SIGINT"));
  expect(await outcomeOf(interrupted)).toMatchObject({ status: 130, stderr: expect.stringMatching(/with --resume/) });
  expect(await stepSaved()).toBeGreaterThanOrEqual(first);
  expect(await relddpm(folder, `${line} --resume --no-find-rules`)).toMatchObject({ status: 2 });
});

test.each(times(CHECKPOINT_VERSION, (i) => `orders-${i + 1}.checkpoint`))("the sample %s opens whole", async (name) => {
  const { seed, trainings } = await readCheckpoint(fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url)));
  const [{ facts, arrays }] = trainings.values();
  expect({ seed, ...facts }).toMatchObject({ seed: 1, step: 110, bestStep: 100, stoppedBy: "steps" });
  const groups = new Set(Object.keys(arrays).map((array) => array.split("/", 2).join("/")));
  expect([...groups]).toEqual(expect.arrayContaining(["state/weights", "best/weights"]));
});

describe("a checkpoint of version 1", () => {
  const fixture = (name: string): string => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
  const schema = { primaryKey: "id", columns: { shop: { type: "category" } } } as const;
  // The sample was made with a small network.
  const architecture = { ...usual.architecture, width: 32, depth: 1 };
  beforeAll(() => void Object.assign(PRESETS.default, usual, { architecture }));

  /** Resumes the sample, or a changed one, for a few steps. */
  async function resume(change = (snapshot: Snapshot): Snapshot => snapshot) {
    const [output, warnings, steps] = [join(scratchFolder(), "m.relddpm"), [] as string[], [] as number[]];
    const contents = await readCheckpoint(fixture("orders-1.checkpoint"));
    const trainings = new Map([...contents.trainings].map(([name, snapshot]) => [name, change(snapshot)]));
    await writeCheckpoint(`${output}.checkpoint`, { ...contents, trainings });
    const onWarning = (text: string): void => void warnings.push(text);
    const options = { schema, output, threads: 1, resume: true, onWarning };
    await interrupt(
      fixture("orders.csv") as never,
      options,
      ({ phase, done }) => phase === "training" && steps.push(done) > 2,
    );
    return { first: steps[0], warnings: warnings.join("\n"), saved: await readCheckpoint(`${output}.checkpoint`) };
  }

  test("goes on from its step, and stays of its version", async () => {
    const { first, warnings, saved } = await resume();
    expect([first, saved.version]).toEqual([110, 1]);
    expect(warnings).not.toMatch(/trained again/);
  });

  test("has a network trained again whose table is now encoded differently", async () => {
    const { first, warnings } = await resume((old) => ({ ...old, facts: { ...old.facts, setup: "other" } }));
    expect(first).toBe(0);
    expect(warnings).toMatch(/trained again/);
  });
});
