/** What the user has chosen on the charts and typed, and the options of `sample` that say the same. */
import { plainName, sqlString } from "../../../table/sql-quoting.js";
import type { ValueRange } from "../charts/range.js";

/** Null stands for the empty cells. */
export type PickedValue = string | number | null;

/** A row may lie in the range or have one of the values. */
export interface ColumnChoice {
  range?: ValueRange;
  values?: PickedValue[];
  /** Present, if only empty, while the column's shares are being set. Percentages are kept as they are typed. */
  shares?: { value: PickedValue; percent: string }[];
}

export interface SteeredColumn extends ColumnChoice {
  /** Present in a database. */
  table?: string;
  column: string;
}

export interface SteeringDraft {
  columns: SteeredColumn[];
  sql: string;
}

export const UNSTEERED: SteeringDraft = { columns: [], sql: "" };

const NUMBER = /^-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** Whatever is no plain number goes in quotes, and the library reads it in the column's own format. */
const boundOf = (text: string): string => (NUMBER.test(text) ? text : sqlString(text));

function rangeTests(name: string, range: ValueRange | undefined): string[] {
  const [from, to] = [range?.from.trim(), range?.to.trim()].map((text) => text && boundOf(text));
  if (from && to && range?.isClosed) return [from === to ? `${name} = ${from}` : `${name} BETWEEN ${from} AND ${to}`];
  const ends = [from && `${name} >= ${from}`, to && `${name} ${range?.isClosed ? "<=" : "<"} ${to}`];
  return from || to ? [ends.filter(Boolean).join(" AND ")] : [];
}

/** Empty if nothing is chosen. It can be joined to others by AND. */
export function conditionOf({ table, column, range, values = [] }: SteeredColumn): string {
  const name = (table === undefined ? [column] : [table, column]).map(plainName).join(".");
  const literals = values.flatMap((value) =>
    value === null ? [] : typeof value === "number" ? `${value}` : sqlString(value),
  );
  const tests = rangeTests(name, range);
  if (literals.length > 0)
    tests.push(literals.length > 1 ? `${name} IN (${literals.join(", ")})` : `${name} = ${literals[0]}`);
  if (values.includes(null)) tests.push(`${name} IS NULL`);
  return tests.length > 1 ? `(${tests.join(" OR ")})` : tests.join("");
}

export const asPercentage = (typed: string): string => `${typed.trim().replace(/\s*%$/, "")}%`;

const typedShares = ({ shares = [] }: ColumnChoice) => shares.filter(({ percent }) => percent.trim() !== "");

/** As `--share` takes them. */
function sharesOf(chosen: SteeredColumn): string[] {
  return typedShares(chosen).map(({ value, percent }) => `${chosen.column}=${value ?? ""}=${asPercentage(percent)}`);
}

/** Its condition or its shares, for the user to read. Empty if nothing is chosen. */
export function describeChoice(chosen: SteeredColumn): string {
  const shares = typedShares(chosen).map(({ value, percent }) => `${asPercentage(percent)} ${value ?? "empty"}`);
  return shares.length > 0 ? `${chosen.column}: ${shares.join(", ")}` : conditionOf(chosen);
}

export const isChosen = (choice: ColumnChoice): boolean => describeChoice({ column: "", ...choice }) !== "";

export function whereOf({ columns, sql }: SteeringDraft): string {
  const chosen = columns.map(conditionOf).filter(Boolean);
  const typed = sql.trim();
  if (typed === "" || chosen.length === 0) return [...chosen, typed].filter(Boolean).join(" AND ");
  // A comment would swallow a bracket on its line.
  return `${chosen.join(" AND ")} AND (${typed}${typed.includes("--") ? "\n" : ""})`;
}

export function steeringOptions(steering: SteeringDraft): { where?: string; share?: string[] } {
  const [where, share] = [whereOf(steering), steering.columns.flatMap(sharesOf)];
  return { ...(where !== "" && { where }), ...(share.length > 0 && { share }) };
}

/** Replaces what is chosen of one column, which keeps its place among the others. */
export function withChoice(steering: SteeringDraft, chosen: SteeredColumn): SteeringDraft {
  const at = steering.columns.findIndex(({ table, column }) => table === chosen.table && column === chosen.column);
  const kept = chosen.range || chosen.values?.length || chosen.shares ? [chosen] : [];
  return { ...steering, columns: at < 0 ? [...steering.columns, ...kept] : steering.columns.toSpliced(at, 1, ...kept) };
}
