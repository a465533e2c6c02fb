/** Tests whether completing helps: real rows are hidden from new models, and compared with the rows that take their places. */

import { type CompleteSummary, complete } from "../../../api/complete.js";
import { examine } from "../../../api/inspect.js";
import type { TableInspection } from "../../../api/inspection.js";
import { type OptionName, optionsOf } from "../../../api/options/definitions.js";
import { parseOptions } from "../../../api/options/parse.js";
import { pushTo, rowsWhere } from "../../../base/arrays.js";
import { Random } from "../../../base/random.js";
import type { RunOptions } from "../../../base/run.js";
import { keyName } from "../../../schema/foreign-keys.js";
import { buildCells, cellAt } from "../../../table/column.js";
import { type Table, takeRows } from "../../../table/table.js";
import { withSchemas } from "../../../table/typed.js";
import type { ColumnScore, OptionValues } from "../../protocol.js";
import { rowsToHide, scoreColumn } from "./score.js";

/** The columns that a new row shares with the one that it stands for: the key that children name, or that of a counted parent. */
function placeOf({ name, primaryKey, foreignKeys = [] }: TableInspection, { findings }: CompleteSummary) {
  if (findings.some(({ references, missingParents }) => references === name && missingParents > 0)) return primaryKey;
  const counted = findings.flatMap(({ key, expectedCount }) => (expectedCount === undefined ? [] : key));
  return foreignKeys.find((key) => counted.includes(keyName(name, key)))?.columns;
}

/** For each hidden row, a new one in the same place, if there is one. */
function pairRows(real: Table, hidden: Iterable<number>, added: Table, place: readonly string[]): Map<number, number> {
  const positions = place.map((name) => real.columnNames.indexOf(name));
  const keyOf = ({ columns }: Table, row: number): string =>
    JSON.stringify(positions.map((at) => String(cellAt(columns[at], row))));
  const free = new Map<string, number[]>();
  for (let row = 0; row < added.rowCount; row++) pushTo(free, keyOf(added, row), row);
  const pairs = new Map<number, number>();
  for (const row of hidden) {
    const partner = free.get(keyOf(real, row))?.pop();
    if (partner !== undefined) pairs.set(row, partner);
  }
  return pairs;
}

/** `given` are the options of the job that `summary` is of, without its output. */
export async function tryCompleting(
  data: string,
  given: OptionValues,
  summary: CompleteSummary,
  run: RunOptions,
): Promise<ColumnScore[]> {
  const reading = Object.entries(given).filter(([name]) => optionsOf("inspect").has(name as OptionName));
  const { inspection, dataset } = await examine(
    data,
    parseOptions("inspect", { ...Object.fromEntries(reading), ...run }),
  );
  const left = new Map(dataset?.tables);
  const random = new Random(summary.seed, "trial");
  const trials = inspection.tables.flatMap((inspected) => {
    const [real, place] = [left.get(inspected.name) as Table, placeOf(inspected, summary)];
    if (!place || !summary.tables.some(({ name, newRows }) => name === inspected.name && newRows > 0)) return [];
    const hidden = rowsToHide(real.rowCount, random);
    left.set(
      inspected.name,
      takeRows(
        real,
        rowsWhere(real.rowCount, (row) => !hidden.has(row)),
      ),
    );
    return { inspected, real, place, hidden };
  });
  if (trials.length === 0) return [];

  // The keys are those of the whole data, since fewer rows may suggest others.
  const options = { ...given, ...run, schema: inspection.schema, onlyNew: true };
  const database = await complete(Object.fromEntries(left), options as never);
  return trials.flatMap(({ inspected: { name, columns, primaryKey = [], foreignKeys = [] }, real, place, hidden }) => {
    const pairs = pairRows(real, hidden, database[name], place);
    const keys = [...primaryKey, ...foreignKeys.flatMap((key) => key.columns)];
    return withSchemas(real, columns).columns.flatMap((column, at) => {
      if (keys.includes(column.name)) return [];
      const drawn = buildCells(real.rowCount, (row) => {
        const partner = pairs.get(row);
        return partner === undefined ? null : cellAt(database[name].columns[at], partner);
      });
      return scoreColumn({ ...column, name: `${name}.${column.name}` }, drawn, hidden, false, random) ?? [];
    });
  });
}
