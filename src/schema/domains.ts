/** A column's `range` and `values` in a schema. They are rules, and under differential privacy also public knowledge. */

import { z } from "zod";
import { type ColumnSchema, cellShape } from "../table/column-schema.js";
import { parseDatePattern } from "../table/date-pattern.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { sqlName, sqlString } from "../table/sql-quoting.js";

export interface ColumnDomain {
  /** The least and the greatest value: numbers, or dates or times as in `2024-01-31` and `13:45:00`. */
  range?: [number, number] | [string, string];
  /** The only values that the column may have. It may be null too. */
  values?: (string | number | boolean | null)[];
}

type Range = NonNullable<ColumnDomain["range"]>;

/** A range as `quantityReader` would read its ends, which are NaN if they are no dates or times. */
export function readRange([low, high]: Range): { type: "number" | "date" | "time"; bounds: [number, number] } {
  if (typeof low === "number") return { type: "number", bounds: [low, high as number] };
  const type = /^\d\d?:/.test(low) ? "time" : "date";
  const read = quantityReader({ type, nulls: [] });
  return { type, bounds: [read(low), read(high)] };
}

export const domainShapes = {
  range: z
    .union([z.tuple([z.number(), z.number()]), z.tuple([z.string(), z.string()])], "expected two numbers or two dates")
    .refine((range) => {
      const [low, high] = readRange(range).bounds;
      return low <= high;
    }, 'expected the least and then the greatest value, as numbers or like "2024-01-31" or "13:45:00"')
    .optional(),
  values: z
    .array(cellShape)
    .max(10_000)
    .refine((values) => values.some((value) => value !== null), "expected at least one value")
    .optional(),
};

/** Whether a column's `range` or `values` goes with all else that is declared of it. */
export function suitsDomain({ range, values, type, format, fake }: Partial<ColumnSchema> & ColumnDomain): boolean {
  if (!range && !values) return true;
  if ((range && values) || fake || type === "id" || type === "text" || type === "ignore") return false;
  const own = type ?? (format === undefined ? undefined : (parseDatePattern(format)?.type ?? "number"));
  if (!range || !own) return true;
  return isQuantity(own) && readRange(range).type === own.replace("integer", "number").replace("datetime", "date");
}

/** The rule that a column's `range` or `values` stands for. */
export function domainRule(name: string, { range, values }: ColumnDomain): string | undefined {
  const literal = (value: unknown): string => (typeof value === "string" ? sqlString(value) : String(value));
  if (range) return `${sqlName(name)} BETWEEN ${literal(range[0])} AND ${literal(range[1])}`;
  return (
    values && `${sqlName(name)} IN (${values.flatMap((value) => (value === null ? [] : literal(value))).join(", ")})`
  );
}
