import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import {
  type Data,
  fit,
  inspect,
  type Model,
  oversample,
  type Progress,
  RelddpmError,
  type SynthesizeOptions,
  synthesize,
} from "../../src/index.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { failure, scratchFile, scratchFolder } from "../support.js";
import { customers } from "../tables.js";

const ROWS = customers(50);
const BRIEF = { preset: "fast", steps: 10, seed: 1 } as const;

let model: Model;
beforeAll(async () => {
  // Rows that break a fact would be drawn again, by further programs.
  model = await fit(ROWS, { ...BRIEF, findRules: false });
});
afterEach(() => expect(countOpenPrograms()).toBe(0));

test.each(["training", "training the controller", "sampling"])(
  "a signal stops %s, frees the engine and leaves the old output",
  async (target) => {
    const output = scratchFile("old");
    const controller = new AbortController();
    const open: number[] = [];
    const onProgress = ({ phase }: Progress): void => {
      if (phase !== target) return;
      open.push(countOpenPrograms());
      controller.abort("enough");
    };
    const error = await oversample(ROWS, {
      ...BRIEF,
      label: "churned",
      guidance: 2,
      output,
      signal: controller.signal,
      onProgress,
    }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RelddpmError);
    expect(error).toMatchObject({ code: "aborted", name: "AbortError", cause: "enough" });
    expect(open).toEqual([target === "sampling" ? 1 : 3]);
    expect(readdirSync(dirname(output))).toEqual(["table.csv"]);
    expect(readFileSync(output, "utf8")).toBe("old");
  },
);

test("a signal that is aborted already stops every job", async () => {
  const signal = AbortSignal.abort();
  const jobs = [
    () => fit(ROWS, { signal }),
    () => synthesize(ROWS, { signal }),
    () => model.sample({ signal }),
    () => model.stream({ signal }).next(),
  ];
  for (const job of jobs) await expect(job()).rejects.toMatchObject({ code: "aborted" });
});

test("breaking out of a stream frees the engine", async () => {
  const open: number[] = [];
  for await (const _ of model.stream({ rows: 1e12, threads: 1 })) {
    open.push(countOpenPrograms());
    break;
  }
  expect([...open, countOpenPrograms()]).toEqual([1, 0]);
});

test("a callback's own error ends the job as it is, and leaves nothing", async () => {
  const [folder, error] = [scratchFolder(), new Error("mine")];
  const onProgress = (): void => {
    throw error;
  };
  await expect(synthesize(ROWS, { ...BRIEF, output: join(folder, "out.csv"), onProgress })).rejects.toBe(error);
  expect(readdirSync(folder)).toEqual([]);
});

test("timers fire throughout training", async () => {
  let step = 0;
  const seen = new Set<number>();
  const timer = setInterval(() => seen.add(step), 1);
  const onProgress = ({ done }: Progress): void => {
    step = done;
  };
  await fit(ROWS, { ...BRIEF, steps: 60, onProgress }).finally(() => clearInterval(timer));
  expect(seen.size).toBeGreaterThan(10);
});

test("progress runs through each phase to its total", async () => {
  const reports: Progress[] = [];
  await synthesize(ROWS, { ...BRIEF, rows: 1500, onProgress: (progress) => reports.push(progress) });
  for (const [phase, total] of [
    ["training", 10],
    ["sampling", 1500],
  ]) {
    const own = reports.filter((report) => report.phase === phase);
    expect(own.map(({ done }) => done)).toEqual(own.map(({ done }) => done).sort((a, b) => a - b));
    expect(own.at(-1)).toEqual({ phase, done: total, total });
  }
});

test("jobs that run side by side give what they give alone", async () => {
  const run = async (seed: number): Promise<object> => (await synthesize(ROWS, { ...BRIEF, seed })).toObjects();
  expect(await Promise.all([run(1), run(2)])).toEqual([await run(1), await run(2)]);
});

test.each<[unknown, RegExp]>([
  [{ stpes: 5 }, /no option "stpes"; the nearest are "steps"/],
  [{ steps: 0 }, /--steps must be a whole number of 1 or more, not "0"/],
  [{ steps: Object.create(null) }, /--steps must be/],
  [{ seed: 1.5 }, /--seed must be/],
  [{ threads: 0 }, /--threads must be/],
  [{ preset: "huge" }, /--preset must be one of fast, default, best, paper/],
  [{ maxTime: "soon" }, /--max-time must be/],
  [{ rows: -1 }, /--rows must be/],
  [{ rows: 1, scale: 1 }, /--scale cannot be combined with --rows/],
  [{ model: "m.relddpm", steps: 5 }, /--steps cannot be combined with --model/],
  [{ mark: "age" }, /"age", which is a column already/],
  [{ signal: {} }, /AbortSignal/],
  [null, /must be an object/],
])("the options %j are refused", async (options, message) => {
  await expect(synthesize(ROWS, options as SynthesizeOptions)).rejects.toMatchObject(
    failure("invalid_option", message),
  );
});

test.each<[unknown, RegExp]>([
  [[], /has no rows/],
  [[{}, {}], /has no/],
  [42, /must be a path, a Table or an array of objects/],
  [undefined, /must be a path, a Table or an array of objects/],
])("the data %j is refused", async (data, message) => {
  await expect(fit(data as Data)).rejects.toMatchObject(failure("invalid_data", message));
});

test("inspect describes data, and its schema is the one that a model keeps", async () => {
  const rows = [
    { n: "1", c: "02" },
    { n: "?", c: "02" },
    { n: "1", c: "7" },
  ];
  const { kind, tables, schema } = await inspect(rows);
  expect(kind).toBe("data");
  expect(tables).toMatchObject([
    {
      rows: 3,
      columns: [
        { name: "n", type: "integer", nulls: ["?"], missing: 1, distinct: 1, example: "1" },
        { name: "c", type: "category", missing: 0, distinct: 2, reason: expect.stringMatching(/leading zeros/) },
      ],
    },
  ]);
  expect(await inspect(await fit(rows, { ...BRIEF, schema }))).toMatchObject({
    kind: "model",
    schema,
    tables: [{ rows: 3, training: { preset: "fast", steps: 10 } }],
  });
});

test("the paper's preset trains at its full size, and says that it has no short sampler", async () => {
  const warnings: string[] = [];
  const onWarning = (message: string): void => void warnings.push(message);
  const paper = await fit(ROWS, { preset: "paper", steps: 1, seed: 1, sampler: "short", onWarning });
  expect(warnings).toContainEqual(expect.stringMatching(/^--sampler short has no effect with --preset paper/));
  expect(paper.tables[0].spec.architecture.kind).toBe("paper");
  expect(await inspect(paper)).toMatchObject({ tables: [{ training: { preset: "paper", steps: 1 } }] });
});

test("column names that a SQLite output cannot tell apart are refused before any training", async () => {
  const table = scratchFile(`a,a,A\n${"1,2,3\n4,5,6\n".repeat(10)}`, "t.csv");
  const phases: string[] = [];
  const options = { ...BRIEF, onProgress: ({ phase }: Progress) => phases.push(phase) };
  for (const data of [table, { t: table }]) {
    const made = synthesize(data as Data, { ...options, output: join(scratchFolder(), "out.sqlite") });
    await expect(made).rejects.toMatchObject(failure("cannot_write", /columns "a", "a", "A" .* have the same name/));
  }
  expect(phases.filter((phase) => phase !== "reading")).toEqual([]);
});
