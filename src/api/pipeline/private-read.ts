/** Reading for a private fit. Names and declarations are taken as public, so no row may supply or sway them. */

import { rowsWhere } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { groupByPerson } from "../../privacy/people/entity.js";
import { publicTables, tablesBelow, treeOfDatabase } from "../../privacy/people/tree.js";
import { cellAt } from "../../table/column.js";
import { isOptionalKey } from "../../table/optional-keys.js";
import type { Table } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import type { Declarations } from "./declarations.js";

/** A key that fewer people have may be one person's own, or tell that they are in the data. */
const FEWEST_HOLDERS = 20;

interface Dataset {
  readonly tables: ReadonlyMap<string, Table>;
  readonly declarations: Declarations;
  readonly single?: { readonly name: string; readonly table: Table };
}

type Keep = Settings<"read">["keep"];

/** The tables that are not public. Without `personOf`, each row is a person. */
function tablesOfPeople(dataset: Dataset, keep: Keep): { name: string; table: Table; personOf?: Int32Array }[] {
  const { single, declarations } = dataset;
  if (!single) return tablesBelow(treeOfDatabase(dataset, publicTables(dataset, keep), new Run()));
  const entity = (declarations.get(single.name)?.history || undefined)?.entity;
  return [entity ? { name: single.name, ...groupByPerson(single.table, entity, new Run()) } : single];
}

function refuseRareKeys(dataset: Dataset, keep: Keep): void {
  if (![...dataset.tables.values()].some(({ columns }) => columns.some(isOptionalKey))) return;
  for (const { name, table, personOf } of tablesOfPeople(dataset, keep)) {
    for (const column of table.columns.filter(isOptionalKey)) {
      if (dataset.declarations.get(name)?.columns?.has(column.name)) continue;
      const rows = rowsWhere(table.rowCount, (row) => cellAt(column, row) !== null);
      const holders = personOf ? new Set(rows.map((row) => personOf[row])).size : rows.length;
      if (holders >= FEWEST_HOLDERS) continue;
      throw invalidData(
        `the key ${quote(column.name)}${dataset.single ? "" : ` of table ${quote(name)}`} has a value for ` +
          `${counted(holders, "person", "people")} only, and --epsilon does not hide the names of columns; remove the ` +
          'key, or name it under "columns" in a schema if that it exists is public',
      );
    }
  }
}

/**
 * Runs `read`, and refuses column names that may be someone's data. Its warnings may quote cells and count rows, so the
 * caller's `onWarning` gets their text, and the summary only their code.
 */
export async function readPrivately<Read extends Dataset>(
  read: () => Promise<Read>,
  keep: Keep,
  run: Run,
): Promise<Read> {
  const start = run.warningDetails.length;
  const dataset = await read();
  const own = run.warningDetails.splice(start);
  const doubt = own.find(({ code }) => code === "doubtful_header");
  if (doubt)
    throw invalidData(`${doubt.message}, and otherwise --header, since --epsilon does not hide the names of columns`);
  refuseRareKeys(dataset, keep);
  for (const { code, table, column } of own) {
    const message = `the warning ${quote(code)} may tell of real rows, so its text is shown once and left out of the summary`;
    run.warningDetails.push({
      code,
      message,
      ...(table !== undefined && { table }),
      ...(column !== undefined && { column }),
    });
  }
  return dataset;
}
