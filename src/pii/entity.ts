/** Column types for a table that may hold histories. An entity's id gets fake values, whatever it looks like. */

import type { Warning } from "../base/run.js";
import { historyOf } from "../schema/history.js";
import type { Declaration } from "../schema/schema.js";
import { limitsOf } from "../table/column-schema.js";
import { namesKey } from "../table/histories/infer.js";
import { constantColumns, type History } from "../table/histories/rows.js";
import { namingOf } from "../table/inference/id-names.js";
import type { Inference } from "../table/inference/infer.js";
import type { Table } from "../table/table.js";
import { isFaked, mayRepeat, presentCells, type TypedColumn, type TypedTable } from "../table/typed.js";
import { type InferenceOptions, resolveColumns, withInferences } from "./profile.js";

/** Of several columns that name an entity together, those that are ids, or else the one with the most values. */
function identifyingColumns({ columns }: TypedTable, { entity }: History): readonly number[] {
  const ids = entity.filter((position) => isFaked(columns[position].schema) || namesKey(columns[position].name));
  const variety = (position: number): number => presentCells(columns[position]).length;
  return ids.length > 0 ? ids : entity.toSorted((a, b) => variety(b) - variety(a)).slice(0, 1);
}

function asEntityId({ schema, privacy }: Inference): Inference {
  const { type, nulls, fake } = schema;
  const own = { nulls, ...limitsOf(schema) };
  const reason = "names the entity of a history";
  if (type === "text" && fake) return { schema: { type, ...own, fake, unique: true }, reason, privacy };
  return { schema: { type: "id", ...own }, reason, privacy };
}

/**
 * `share` is the table's share of the rows, if it is a sample of a larger one. `codes` are the columns of an inferred
 * entity that are codes of things, by position, as they are typed otherwise: single rows may keep those.
 */
export function resolveWithHistory(
  table: Table,
  declaration: Declaration | undefined,
  options: InferenceOptions & { readonly share?: number },
): { inferences: Inference[]; history?: History; entity?: History["entity"]; codes: Map<number, TypedColumn> } {
  const doubts: Warning[] = [];
  const plain = resolveColumns(table, declaration, undefined, { ...options, onWarning: (each) => doubts.push(each) });
  const typed = withInferences(table, plain);
  const history = historyOf(typed, declaration, options.share);
  const ids = history ? identifyingColumns(typed, history) : [];
  for (const doubt of doubts)
    if (!ids.some((at) => table.columns[at].name === doubt.column)) options.onWarning?.(doubt);
  const isCode = ({ name, schema }: TypedColumn): boolean => !isFaked(schema) && namingOf(name).subject === "thing";
  const codes = ids.filter((position) => history?.evidence && isCode(typed.columns[position]));
  return {
    inferences: plain.map((each, position) => (ids.includes(position) ? asEntityId(each) : each)),
    history,
    codes: new Map(codes.map((position) => [position, typed.columns[position]])),
  };
}

/**
 * Column types for rows that are drawn one by one. Those cannot share an entity's own cells, so where it has some, each
 * new row gets an id of its own. `entity` are the columns by which the real rows belong together.
 */
export function resolveForSingleRows(
  ...[table, declaration, options]: Parameters<typeof resolveWithHistory>
): ReturnType<typeof resolveWithHistory> {
  const plain = resolveColumns(table, declaration, undefined, options);
  const typed = withInferences(table, plain);
  const history = typed.columns.some(({ schema }) => mayRepeat(schema)) && historyOf(typed, declaration, options.share);
  const ids = history && constantColumns(typed, history).length > 0 ? identifyingColumns(typed, history) : [];
  const inferences = plain.map((each, position) =>
    ids.includes(position) && mayRepeat(each.schema) ? asEntityId(each) : each,
  );
  return { inferences, entity: history ? history.entity : undefined, codes: new Map() };
}
