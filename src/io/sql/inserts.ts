/** Rows as INSERT statements, for scripts and for servers without a safe bulk load. */
import type { TypedValue } from "../files/typed-value.js";
import type { TableLoad } from "./engine.js";

const STATEMENT_CHARACTERS = 2 ** 18;

/**
 * Statements of many rows each, which end once they have `characters`. `start` ends before VALUES. `literal` spells a
 * value, or a null, of the column at a position.
 */
export async function* batchedInserts(
  start: string,
  { rows }: TableLoad,
  literal: (value: TypedValue | null, position: number) => string,
  characters = STATEMENT_CHARACTERS,
): AsyncGenerator<string> {
  let tuples = "";
  for await (const batch of rows()) {
    for (const row of batch) {
      tuples += `${tuples && ",\n"}(${row.map((value, i) => literal(value, i)).join(", ")})`;
      if (tuples.length < characters) continue;
      yield `${start} VALUES\n${tuples}`;
      tuples = "";
    }
  }
  if (tuples) yield `${start} VALUES\n${tuples}`;
}
