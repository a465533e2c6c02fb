import type { ColumnView, TableView } from "../../protocol.js";
import { details } from "../store.js";

/** A foreign key whose parents are generated holds made-up ids, whatever its type, so its chart would mean nothing. */
export function withoutKeys({ name, columns }: TableView): ColumnView[] {
  const tables = details.value?.inspection.tables ?? [];
  const isKept = (table: string): boolean => tables.some((each) => each.name === table && each.kept);
  const { foreignKeys = [] } = tables.find((each) => each.name === name) ?? {};
  const keys = new Set(foreignKeys.flatMap((key) => (isKept(key.references) ? [] : key.columns)));
  return columns.map((column) =>
    keys.has(column.name) ? { ...column, chart: { kind: "none", missing: column.chart.missing } } : column,
  );
}
