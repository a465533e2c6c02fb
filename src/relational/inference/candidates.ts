/** The columns that may be a table's primary key by themselves. */
import { abbreviates, areSame, endsWith } from "./names.js";
import { type ColumnProfile, isUnique, type TableProfile } from "./profile.js";

/** A key with a few repeats or gaps is still the key, and a fault in the data. */
const NEARLY_UNIQUE = 0.95;
const MEASURE = /^(?:year|month|day|week|hour|age|date|time|rank|count|amount|total)$/;

/** Whether a column is named as the key of its own table: `id`, or `customer_id` or `cust_no` in `customers`. */
export function isOwnKey({ name: { subject, marker }, table: { words } }: ColumnProfile): boolean {
  if (marker === undefined) return false;
  const joined = subject.join("");
  const initials = words.map((word) => word[0]).join("");
  return joined === "" || joined === initials || areSame(subject, words) || abbreviates(joined, words);
}

function isNearlyUnique({ counts, table }: ColumnProfile): boolean {
  return counts.size > 1 && counts.size >= Math.min(table.rowCount - 1, table.rowCount * NEARLY_UNIQUE);
}

/** The likeliest comes first. */
export function candidateKeys(table: TableProfile): ColumnProfile[] {
  const { primaryKey } = table.declaration;
  if (primaryKey) return table.columns.filter(({ column }) => primaryKey.length === 1 && column.name === primaryKey[0]);
  const usable = table.columns.filter(
    ({ kind, name, declared }) =>
      (declared.type ?? "id") === "id" &&
      !declared.fake &&
      kind !== "other" &&
      (name.marker !== undefined || (kind !== "date" && !MEASURE.test(name.subject.at(-1) ?? ""))),
  );
  const isId = ({ name }: ColumnProfile): number => Number(/id$|key|^[ps]k$/.test(name.marker ?? ""));
  const own = usable
    .filter((column) => isOwnKey(column) && (isUnique(column) || isNearlyUnique(column)))
    .sort((a, b) => Number(isUnique(b)) - Number(isUnique(a)) || isId(b) - isId(a));
  if (own.some((column) => isUnique(column) && (isId(column) || column.position === 0))) return own;
  const others = usable.filter(
    (column) =>
      isUnique(column) &&
      !own.includes(column) &&
      (column.position === 0 || column.name.marker !== undefined || column.kind === "text"),
  );
  const rank = ({ name, position }: ColumnProfile): number =>
    position === 0 && name.marker ? 2 : Number(name.subject.length === 0 || endsWith(table.words, name.subject));
  return [...own, ...others].sort((a, b) => rank(b) - rank(a));
}
