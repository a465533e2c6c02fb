import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { complete, type FitSummary, fit, impute, inspect, oversample, synthesize } from "../../src/index.js";
import { LeakCheck } from "../../src/pii/leaks.js";
import { applySchema } from "../../src/pii/profile.js";
import { sharedEnds } from "../../src/pii/rare.js";
import { Table } from "../../src/table/table.js";
import { uuid } from "../people.js";
import { times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";

const BRIEF = { preset: "fast", steps: 3, seed: 1, threads: 1 } as const;

/** 40 patients with 6 visits each. The first has an illness, a weight and a setting of her own. */
const VISITS = times(240, (row) => {
  const [patient, random] = [row % 40, new Random("visits", row)];
  return {
    patient_id: 100 + patient,
    illness: patient === 0 ? "pellagra" : ["asthma", "gout"][random.below(2)],
    weight: patient === 0 ? 240 + random.below(9) : 50 + random.below(400) / 10,
    settings: JSON.stringify({ level: row, ...(patient === 0 && { interpreter: true }) }),
    seen: new Date(Date.UTC(row === 0 ? 1971 : 2020, 0, 1 + row + random.below(30))).toISOString().slice(0, 10),
    paid: row % 9 === 1 ? null : row % 5 === 0,
  };
});
const traces = (data: unknown): string[] =>
  JSON.stringify(data).match(/pellagra|interpreter|"weight":24\d|"seen":"19/g) ?? [];

test("values of one person are listed, however many rows have them", async () => {
  expect((await inspect(VISITS)).rareValues).toEqual([
    { column: "illness", categories: 1, examples: ["pellagra"] },
    { column: "weight", extremes: [Math.max(...VISITS.map(({ weight }) => weight))] },
    { column: "seen", extremes: [VISITS[0].seen] },
  ]);
});

test.each([true, false])("hideRare keeps them out of the model and its rows, with histories: %s", async (histories) => {
  const output = join(scratchFolder(), "visits.relddpm");
  let summary: FitSummary | undefined;
  const onSummary = (given: FitSummary): void => {
    summary = given;
  };
  const model = await fit(VISITS, { ...BRIEF, histories, hideRare: 5, output, onSummary });
  const rows = (await model.sample({ rows: 500, seed: 1, threads: 1 })).toObjects();
  expect(traces([rows, readFileSync(output, "latin1")])).toEqual([]);
  expect(Math.max(...rows.map(({ weight }) => Number(weight)))).toBeLessThan(90);
  expect(rows.map(({ illness }) => illness)).toContain("Other");
  expect(summary?.rareValues?.map(({ column, hidden }) => hidden && column)).toEqual([
    "illness",
    "weight",
    "settings",
    "seen",
  ]);
});

test("a number with two spellings counts each of its people once", () => {
  const cells = [...times(200, String), "900", "900", "900", "900.0"];
  const [column] = applySchema(Table.fromObjects(cells.map((weight) => ({ weight })))).columns;
  expect(sharedEnds(column).map(Number)).toEqual([4, 199]);
});

test("a rule's column gets a common value in place of Other", async () => {
  const rule = "illness IN ('asthma', 'gout', 'pellagra')";
  const rows = (await synthesize(VISITS, { ...BRIEF, histories: false, hideRare: 5, rule })).toObjects();
  expect(new Set(rows.map(({ illness }) => illness))).toEqual(new Set(["asthma", "gout"]));
});

test("hideRare changes no real row of the output", async () => {
  const balanced = (await oversample(VISITS, { ...BRIEF, hideRare: 5, label: "paid" })).toObjects();
  expect([balanced.slice(0, 240), traces(balanced.slice(240))]).toEqual([VISITS, []]);
  const filled = (await impute(VISITS, { ...BRIEF, hideRare: 5 })).toObjects();
  expect(filled.map(({ illness }) => illness)).toEqual(VISITS.map(({ illness }) => illness));
  await expect(oversample(VISITS, { ...BRIEF, hideRare: 5, label: "illness" })).rejects.toMatchObject(
    failure("invalid_option", /would hide a class/),
  );
});

test("hideRare counts the people of a child table", async () => {
  const database = { patients: times(50, (row) => ({ id: 100 + row })), visits: VISITS };
  const foreignKeys = [{ columns: "patient_id", references: "patients", expectedCount: 6 }];
  const options = {
    ...BRIEF,
    hideRare: 5,
    schema: { tables: { patients: { primaryKey: "id" }, visits: { foreignKeys } } },
  };
  expect(traces((await synthesize(database, options)).visits.toObjects())).toEqual([]);
  const completed = (await complete(database, options)).visits.toObjects();
  expect([completed.length, completed.slice(0, 240), traces(completed.slice(240))]).toEqual([300, VISITS, []]);
});

test("a row of a lookup table that one person refers to is a rare category", async () => {
  const codes = ["asthma", "gout", "pellagra"];
  const illnesses = codes.map((label, id) => ({ id, label }));
  const visits = VISITS.map(({ patient_id, illness }) => ({ patient_id, kind: codes.indexOf(illness) }));
  const foreignKeys = [{ columns: "kind", references: "illnesses" }];
  const schema = { tables: { illnesses: { primaryKey: "id" }, visits: { foreignKeys } } };
  const listed = async (hideRare?: number) => (await inspect({ illnesses, visits }, { schema, hideRare })).rareValues;
  expect(await listed()).toEqual([{ table: "visits", column: "kind", categories: 1, examples: [2] }]);
  expect(await listed(5)).toEqual([{ table: "visits", column: "kind", hidden: 1 }]);
});

test("strict refuses a sensitive column until the schema has it", async () => {
  const { schema } = await inspect(VISITS);
  await expect(fit(VISITS, { ...BRIEF, strict: true })).rejects.toMatchObject(
    failure("invalid_schema", /"patient_id" \(ids\)/),
  );
  await inspect(
    VISITS.map((row, i) => ({ ...row, pulse: 60 + (i % 30) })),
    { schema, strict: true },
  );
  const added = VISITS.map((row, i) => ({ ...row, otp: i < 2 ? "481516" : null, religion: "ab"[i % 2] }));
  await expect(synthesize(added, { ...BRIEF, schema, strict: true })).rejects.toMatchObject(
    failure("invalid_schema", /2 columns .*"otp" \(secrets\), "religion" \(by its name\)/),
  );
});

const USERS = times(30, (row) => ({ api_key: uuid(new Random(row)), note: row % 2 ? "a" : "b" }));

test("a real secret in a rule stops the job, and is not shown", async () => {
  const output = join(scratchFolder(), "users.relddpm");
  const error = await fit(USERS, { ...BRIEF, output, rule: `api_key <> '${USERS[3].api_key}'` }).catch(
    (thrown) => thrown,
  );
  expect(error).toMatchObject(failure("invalid_data", /the model would hold a real value of column "api_key"/));
  expect([error.message.includes(USERS[3].api_key), existsSync(output)]).toEqual([false, false]);
});

test("a real secret in a generated cell is found, and one in a real row is not", () => {
  const leaks = new LeakCheck([applySchema(Table.fromObjects(USERS))]);
  for (const planted of [USERS[3], { api_key: "new", note: `see ${USERS[3].api_key}.` }]) {
    const tables = new Map([["users", Table.fromObjects([planted])]]);
    expect(() => leaks.checkRows(tables, () => true)).toThrow(/would hold a real value of column "api_key"/);
    expect(() => leaks.checkRows(tables, () => false)).not.toThrow();
  }
});

test("a page is searched for names and secrets, and not for words that are also somebody's user name", () => {
  const rows = times(30, (row) => ({
    username: row === 0 ? "background" : `user${row}`,
    full_name: ["Not provided", "Nora Quillfeather"][row] ?? `Ann Lee${"e".repeat(row)}`,
    illness: ["Not provided", "gout"][row % 2],
  }));
  const table = applySchema(Table.fromObjects(rows));
  expect(table.columns.map(({ schema }) => schema.type)).toEqual(["text", "text", "category"]);
  const check = (page: unknown) => () => new LeakCheck([table]).checkData(page, "the report");
  expect(check("<p style='background: red'>Not provided</p>")).not.toThrow();
  expect(check("<p>Nora Quillfeather</p>")).toThrow(/the report would hold a real value of column "full_name"/);
  for (const name of ["next", "low", "size"])
    expect(check(new Map([[name, { default: "Nora Quillfeather" }]]))).toThrow(/a real value of column "full_name"/);
});

test("a model that keeps secrets is reused with a warning", async () => {
  const model = await fit(USERS, { ...BRIEF, schema: { columns: { api_key: { type: "category" } } } });
  const warnings: string[] = [];
  await synthesize(USERS, { model, seed: 1, threads: 1, onWarning: (warning) => warnings.push(String(warning)) });
  expect(warnings.join()).toMatch(/"api_key" seems to hold secrets, and the model keeps its real values/);
});
