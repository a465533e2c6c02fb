import { expect, test } from "vitest";
import { Run } from "../../src/base/run.js";
import type { Constraint } from "../../src/constraints/constraint.js";
import { fit } from "../../src/index.js";
import { enforceWithModel } from "../../src/synthesizer/redraw.js";
import { Table } from "../../src/table/table.js";
import { withSchemas } from "../../src/table/typed.js";
import { times } from "../statistics.js";

const day = (count: number): string => new Date(Date.UTC(2022, 0, 1 + count)).toISOString().slice(0, 10);
const ROWS = times(120, (i) => {
  const [start, isDone] = [(i * 37) % 101, i % 3 > 0];
  const note = i % 2 ? { state: "open", due: null } : { state: "late", due: (i * 13) % 47 };
  return { start: day(start), end: isDone ? day(start + 1 + ((i * 7) % 90)) : null, ...note };
});
const fitted = fit(ROWS, { steps: 30, preset: "fast", seed: 1, threads: 1, histories: false });

test("the cells that are redrawn after a date has moved stay null or present", async () => {
  const [model] = (await fitted).tables;
  const { name, columns } = model.spec;
  const rule: Constraint = {
    ...{ kind: "rule", table: name, text: "start < end", found: true, columns: [0, 1], target: 0 },
    violations: async () => [],
    transform: (draft) => draft.move(0, [...ROWS.keys()], (row) => day(row % 20)),
  };
  const schemas = columns.map(({ schema }) => schema);
  const block = { tables: new Map([[name, withSchemas(Table.fromObjects(ROWS), schemas)]]) };
  const task = { table: name, constraints: [rule], block, isFirstPass: true };
  const made = (await enforceWithModel(model, { key: ["nulls"] }, task, new Run({ threads: 1 }))).rows.toObjects();
  expect(made.map(({ end }) => end)).not.toEqual(ROWS.map(({ end }) => end));
  expect(made.map(({ end }) => end === null)).toEqual(ROWS.map(({ end }) => end === null));
});

test("only the found rules about a fixed value give way to it", async () => {
  const warnings: string[] = [];
  const options = {
    rows: 40,
    seed: 1,
    threads: 1,
    set: { end: "2000-01-01" },
    onWarning: (text: string) => warnings.push(text),
  };
  const made = (await (await fitted).sample(options)).toObjects();
  expect(made.filter(({ state, due }) => (state === "open") !== (due === null))).toEqual([]);
  expect(warnings).toEqual([expect.stringMatching(/the rule "start < .*end/)]);
  await expect((await fitted).sample({ ...options, rows: 1, rule: 'start <= "end"' })).rejects.toThrow(
    /out of reach while "end" is set to one value/,
  );
});
