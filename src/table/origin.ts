import { z } from "zod";

/** A value's type in a typed format such as Parquet or JSON. `json` is a list or an object, as JSON text. */
const KINDS = ["text", "number", "boolean", "date", "time", "timestamp", "timestamptz", "json"] as const;
export type Kind = (typeof KINDS)[number];

/** DuckDB's names of the types that Parquet keeps, by their kind. */
const SQL_TYPES: readonly (readonly [Kind, RegExp])[] = [
  ["text", /^(?:VARCHAR|UUID|BLOB|INTERVAL|TIME WITH TIME ZONE)$/],
  ["number", /^(?:U?(?:TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|DECIMAL\((?:[1-9]|[12]\d|3[0-8]),\d\d?\))$/],
  ["boolean", /^BOOLEAN$/],
  ["date", /^DATE$/],
  ["time", /^TIME(?:_NS)?$/],
  ["timestamp", /^TIMESTAMP(?:_S|_MS|_NS)?$/],
  ["timestamptz", /^(?:TIMESTAMP WITH TIME ZONE|TIMESTAMPTZ_NS)$/],
  ["json", /^(?:JSON|(?:VARCHAR|BOOLEAN|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DATE)(?:\[\]){1,4})$/],
];

/** Undefined for any other text, so a type that has a kind is safe in SQL. */
export function kindOfSqlType(type: string): Kind | undefined {
  const [, precision = 0, scale = 0] = /(\d+),(\d+)/.exec(type) ?? [];
  return Number(scale) > Number(precision) ? undefined : SQL_TYPES.find(([, names]) => names.test(type))?.[0];
}

/** The type that a column had in its file. A table and its model carry this along, so that output has it too. */
export const originShape = z.strictObject({
  /** In a `mixed` column, each cell's JavaScript type is its kind. */
  kind: z.enum([...KINDS, "mixed"]),
  /** In Parquet. */
  sqlType: z
    .string()
    .refine((type) => kindOfSqlType(type) !== undefined, "expected a known type")
    .optional(),
  /** How Excel shows the cells: the number of a built-in format, or a format's code. */
  numberFormat: z.union([z.int().min(0).max(163), z.string().max(255)]).optional(),
});

export type Origin = z.infer<typeof originShape>;
