/** Every option of every command, on every kind of input: it changes the outcome, is refused, or gets a warning. */
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { type CommandName, type OptionName, optionsOf } from "../../src/api/options/definitions.js";
import { Run } from "../../src/base/run.js";
import { repeatWarnings, warningsShape } from "../../src/cluster/message.js";
import * as relddpm from "../../src/index.js";
import { times } from "../statistics.js";
import { failure, grid, sharedFolder } from "../support.js";

const folder = sharedFolder();
const at = (name: string): string => join(folder, name);
const [TABLE, DATABASE, MISSING] = [at("club/people.csv"), at("club"), at("gone/file.csv")];
const [TABLE_MODEL, DATABASE_MODEL] = [at("people.relddpm"), at("club.relddpm")];
const SEEDED = { seed: 1, threads: 1 };
const BRIEF = { ...SEEDED, preset: "fast", steps: 2 } as const;

beforeAll(async () => {
  const person = (row: number): string => {
    const [low, plan] = [(row * 37) % 90, row % 10 === 0 ? "plus" : "basic"];
    const note = `a note about thing ${row % 120} here`;
    return [
      row + 1,
      (row % 50) + 1,
      row % 70 === 5 ? "" : (row * 13) % 41,
      low,
      low + 1 + (row % 7),
      plan,
      note,
    ].join();
  };
  mkdirSync(DATABASE);
  writeFileSync(
    TABLE,
    ["id,team_id,age,low,high,plan,note", ...times(240, person), ",,,,,,", person(240), ""].join("\n"),
  );
  writeFileSync(
    at("club/teams.csv"),
    ["id,size", ...times(50, (row) => `${row + 1},${(row * 7) % 23}`), ""].join("\n"),
  );
  const foreignKeys = [{ columns: "team_id", references: "teams", expectedCount: 5 }];
  const tables = { teams: { primaryKey: "id" }, people: { foreignKeys } };
  writeFileSync(at("club/schema.json"), JSON.stringify({ tables }));
  await relddpm.fit(TABLE, { ...BRIEF, output: TABLE_MODEL });
  await relddpm.fit(DATABASE, { ...BRIEF, output: DATABASE_MODEL });
});

const EXEMPT = Symbol("exempt");

/** A value for each option that a command cannot heed without it showing. Many name something that does not exist. */
const PROBES: Record<OptionName, unknown> = {
  ...{ output: MISSING, html: MISSING, given: MISSING, holdout: MISSING, incomplete: MISSING, queries: MISSING },
  ...{ schema: MISSING, model: MISSING, mark: "age", where: "nope > 1", rule: "nope > 1", label: "nope" },
  ...{ share: "nope=a=0.5", columns: "nope", expect: "nope=1", only: "nope", keep: "nope", table: "nope" },
  ...{ sheet: "nope", header: false, separator: ";", encoding: "utf-16le", skipRows: 999, skipFooter: 999 },
  ...{ keepEmptyRows: true, rows: 3, scale: 0.5, chunkRows: 100, guidance: 20, shard: "1/2", seed: 2, minCount: 1 },
  ...{ findRules: false, trainRows: 100, preset: "default", steps: 3, maxTime: 1e-6, resume: true },
  ...{ onlyNew: true, bestGuess: true, draws: 2, dryRun: true, signal: AbortSignal.abort() },
  ...{ epsilon: 1, delta: 0.5, maxRowsPerEntity: 2 },
  ...{ hideRare: 1000, strict: true, report: MISSING, set: "nope=1" },
  ...{ config: MISSING, writeConfig: MISSING, types: MISSING },
  ...{ queue: "nope", folder: "nope", queueTimeout: 1, parts: 2 },
  ...{ entity: "nope", order: "nope", entities: 3, continue: MISSING, ahead: 2, histories: EXEMPT },
  ...{ locale: "nope", dialect: "sqlite", readRows: 1000 },
  // These have tests of their own: they are slow, need a server, or say how a job runs and not what it gives.
  ...{ compare: EXEMPT, controllers: EXEMPT, replace: EXEMPT, stallTime: EXEMPT, device: EXEMPT, threads: EXEMPT },
  ...{ sampler: EXEMPT },
  ...{ onProgress: EXEMPT, onWarning: EXEMPT, onSummary: EXEMPT, onFindings: EXEMPT, onStatus: EXEMPT },
};

type Call = (options: never) => Promise<unknown>;

/** What a call gives, or its error, with its warnings and summary. */
async function outcomeOf(command: CommandName, call: Call, options: object): Promise<string> {
  const told: unknown[] = [];
  const tell = (what: unknown): number => told.push(what);
  const callbacks = { onWarning: tell, ...(optionsOf(command).has("onSummary") && { onSummary: tell }) };
  const result = await call({ ...options, ...callbacks } as never).catch((error: unknown) => {
    if (error instanceof relddpm.RelddpmError) return error.message;
    throw error;
  });
  return JSON.stringify([result, told], (key, value) => {
    if (value instanceof relddpm.Table) return grid(value);
    if (value instanceof Float32Array) return value.reduce((total, each) => total + each, 0);
    return key === "seconds" ? undefined : typeof value === "bigint" ? String(value) : value;
  });
}

const on =
  (command: (data: string, options: never) => Promise<unknown>, data: string): Call =>
  (options) =>
    command(data, options);

describe.each<[CommandName, string, Call, object, OptionName[]?]>([
  ["synthesize", "a table", on(relddpm.synthesize, TABLE), BRIEF],
  ["synthesize", "a database", on(relddpm.synthesize, DATABASE), BRIEF],
  ["synthesize", "a table's model", on(relddpm.synthesize, TABLE), { ...SEEDED, model: TABLE_MODEL }],
  // The rows are skipped, but only the column names are compared with the model.
  [
    "synthesize",
    "a database's model",
    on(relddpm.synthesize, DATABASE),
    { ...SEEDED, model: DATABASE_MODEL },
    ["skipFooter"],
  ],
  ["fit", "a table", on(relddpm.fit, TABLE), BRIEF],
  ["fit", "a database", on(relddpm.fit, DATABASE), BRIEF],
  ["sample", "a table's model", on(relddpm.sample, TABLE_MODEL), SEEDED],
  ["sample", "a database's model", on(relddpm.sample, DATABASE_MODEL), SEEDED],
  ["oversample", "a table", on(relddpm.oversample, TABLE), { ...BRIEF, label: "plan", guidance: 1 }],
  ["impute", "a table", on(relddpm.impute, TABLE), { ...BRIEF, keepEmptyRows: false }],
  // With nothing to train, trainRows bounds only the rows that are held in memory.
  [
    "impute",
    "a model",
    on(relddpm.impute, TABLE),
    { ...SEEDED, keepEmptyRows: false, model: TABLE_MODEL },
    ["trainRows"],
  ],
  ["complete", "a database", on(relddpm.complete, DATABASE), BRIEF],
  ["evaluate", "a table", (options) => relddpm.evaluate(TABLE, TABLE, options), SEEDED],
  ["evaluate", "a database", (options) => relddpm.evaluate(DATABASE, DATABASE, options), SEEDED],
  ["inspect", "a table", on(relddpm.inspect, TABLE), {}],
  ["inspect", "a database", on(relddpm.inspect, DATABASE), {}],
  ["inspect", "a model", on(relddpm.inspect, TABLE_MODEL), {}],
  ["read", "a table", on(relddpm.read, TABLE), {}],
  ["read", "a database", on(relddpm.read, DATABASE), {}],
])("%s of %s", (command, _, call, usual, unseen = []) => {
  test("ignores no option", async () => {
    const plain = await outcomeOf(command, call, usual);
    expect(plain, "the call itself must succeed").not.toMatch(/^\["/);
    expect(await outcomeOf(command, call, usual)).toBe(plain);
    const ignored: string[] = [];
    for (const name of optionsOf(command).keys()) {
      expect(PROBES).toHaveProperty(name);
      if (PROBES[name] === EXEMPT) continue;
      if ((await outcomeOf(command, call, { ...usual, [name]: PROBES[name] })) === plain) ignored.push(name);
    }
    expect(ignored).toEqual(unseen);
  });
});

test.each<[string, () => Promise<unknown>, RegExp]>([
  ["--chunk-rows", () => relddpm.synthesize(TABLE, { chunkRows: 5 }), /^--chunk-rows applies to a database, and this/],
  ["--keep", () => relddpm.fit(TABLE, { keep: "people" }), /^--keep applies to a database, and this is one table/],
  ["--rows 0", () => relddpm.synthesize(DATABASE, { rows: 0 }), /^--rows applies to one table.*--scale/],
  ["controllers", () => relddpm.sample(DATABASE_MODEL, { controllers: [] }), /^--controllers applies to one table/],
  ["--scale", () => relddpm.synthesize(TABLE, { given: [], scale: 2 }), /^--scale cannot be combined with --given/],
])("%s is refused before any training, where it does not fit the data", async (_, call, message) => {
  await expect(call()).rejects.toMatchObject(failure("invalid_option", message));
});

test("a command for one table refuses a database", async () => {
  await expect(relddpm.impute(DATABASE)).rejects.toMatchObject(failure("invalid_data", /takes one table.*--table/));
});

test("a reading option gets a warning unless it concerns one of the inputs", async () => {
  const [sqlite, workbook] = [at("club.sqlite"), at("club.xlsx")];
  for (const path of [sqlite, workbook]) await relddpm.write(DATABASE, path);
  const unused = async (data: string, options: relddpm.InspectOptions): Promise<string[]> =>
    (await relddpm.inspect(data, options)).warningDetails
      .filter(({ code }) => code === "option_without_effect")
      .map(({ message }) => message.split(" ")[0]);
  const options = { separator: ",", header: true, table: "teams,people" };
  expect(await unused(DATABASE, options)).toEqual([]);
  expect(await unused(TABLE, options)).toEqual(["--table"]);
  expect(await unused(sqlite, options)).toEqual(["--header", "--separator"]);
  expect(await unused(workbook, { sheet: "teams" })).toEqual([]);
  expect(await unused(workbook, { sheet: "teams", table: "people" })).toEqual(["--sheet"]);
});

test("a table and a database give the same warning, with its code, table and column", async () => {
  const rows = times(30, (row) => ({ size: (row * 7) % 23, state: ["open", "closed", "closed "][row % 3] }));
  const warning = { code: "lookalike_categories", column: "state", message: expect.stringContaining('"closed "') };
  for (const [data, expected] of [
    [rows, warning],
    [{ tickets: rows }, { ...warning, table: "tickets" }],
  ] as const) {
    const summaries: relddpm.FitSummary[] = [];
    await relddpm.fit(data as relddpm.Data, { ...BRIEF, keep: false, onSummary: (summary) => summaries.push(summary) });
    expect(summaries).toMatchObject([{ warnings: [warning.message], warningDetails: [expected] }]);
    expect((await relddpm.inspect(data)).warningDetails).toEqual([expected]);
  }
  expect((await relddpm.evaluate(rows, rows, SEEDED)).warningDetails).toMatchObject([warning]);
});

test("a receipt gives its warnings with their details or, if it is older, as texts", () => {
  const [run, detailed] = [new Run(), { code: "too_few_chunks", message: "new", table: "t" }];
  for (const notes of [{ warnings: ["old\x1b"] }, { warnings: ["new"], warningDetails: [detailed] }])
    repeatWarnings(warningsShape.parse(notes), run);
  expect(run.warningDetails).toEqual([{ code: "from_worker", message: expect.stringMatching(/^old\\/) }, detailed]);
});

test("the options' doc comments and their tables in the docs are current", () => {
  const script = fileURLToPath(new URL("../../scripts/generate-options.mjs", import.meta.url));
  expect(spawnSync(process.execPath, [script, "--check"], { encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});
