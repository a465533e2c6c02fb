import { indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { fitTable } from "../synthesizer/fit.js";
import { generate } from "../synthesizer/generate.js";
import { GivenCells } from "../synthesizer/given.js";
import { PRESETS } from "../synthesizer/presets.js";
import { buildCells, mapCells } from "../table/column.js";
import { parseNumber } from "../table/spelling.js";
import { collect } from "../table/stream.js";
import { Table, takeRows } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { attributesOf } from "./attributes.js";
import type { Link } from "./relation.js";

function countColumn(name: string, length: number, countAt: (row: number) => number): TypedColumn {
  return { name, storage: "value", schema: { type: "integer", nulls: [] }, ...buildCells(length, countAt) };
}

/**
 * Draws how many children each of the `unknown` parents lacks. The parents with a stated count are learned as a table,
 * with their children found and missing as two more columns; the missing ones are then drawn with all else known.
 */
export async function estimateShortfalls(
  link: Link,
  stated: Float64Array,
  unknown: readonly number[],
  { key, seconds }: { key: RandomKey; seconds?: number },
  run: Run,
): Promise<Float64Array> {
  const { parent, child, expected } = link;
  const found = link.childCounts(child.real.rowCount);
  const own = attributesOf(parent).columns.filter(
    (_, at) => !(expected && "column" in expected && expected.column === at),
  );
  const table = new Table([
    ...own,
    countColumn("found", found.length, (row) => found[row]),
    countColumn("missing", found.length, (row) => Math.max(0, stated[row] - found[row]) || 0),
  ]);
  const known = indices(parent.real.rowCount).filter((row) => !Number.isNaN(stated[row]));
  const phase = `learning the counts of ${link.name}`;
  const settings = { name: parent.name, preset: PRESETS.fast, key, seconds, phase, findRules: false };
  const { model } = await fitTable(takeRows(table, known) as TypedTable, settings, run);

  const last = table.columns.length - 1;
  const given = new GivenCells(model, takeRows(table, unknown).columns.slice(0, last));
  const request = {
    count: unknown.length,
    key,
    caseOf: (row: number) => row,
    reveal: given.reveal,
    phase: `estimating the counts of ${link.name}`,
  };
  return mapCells((await collect(generate(model, request, run))).columns[last], parseNumber);
}
