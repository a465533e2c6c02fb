import { type CompleteOptions, type CompleteSummary, complete, type Row, type Schema } from "../../src/index.js";

/** Completes a database of objects, with a model that is barely trained unless `steps` says otherwise. */
export async function completed(
  database: Record<string, object[]>,
  tables: Extract<Schema, { tables: unknown }>["tables"],
  options: CompleteOptions = {},
): Promise<{ rows: Record<string, Row[]>; added: Record<string, Row[]>; summary: CompleteSummary }> {
  let summary: CompleteSummary | undefined;
  const onSummary = (given: CompleteSummary) => {
    summary = given;
  };
  const result = await complete(database, {
    schema: { tables },
    seed: 1,
    steps: 2,
    preset: "fast",
    onSummary,
    ...options,
  });
  const rows = Object.fromEntries(Object.entries(result).map(([name, table]) => [name, table.toObjects()]));
  const added = Object.fromEntries(Object.entries(rows).map(([name, all]) => [name, all.slice(database[name].length)]));
  return { rows, added, summary: summary as CompleteSummary };
}

export function countBy(rows: readonly Row[], column: string): Map<unknown, number> {
  const counts = new Map<unknown, number>();
  for (const row of rows) counts.set(row[column], (counts.get(row[column]) ?? 0) + 1);
  return counts;
}

export const shareOf = <T>(rows: readonly T[], test: (row: T) => boolean): number =>
  rows.filter(test).length / rows.length;

export const isUnique = (rows: readonly Row[], ...columns: string[]): boolean =>
  new Set(rows.map((row) => columns.map((column) => row[column]).join("|"))).size === rows.length;
