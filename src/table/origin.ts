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

/** A Parquet column or a member of one. Its type is LIST, MAP or STRUCT if it has children. */
export interface ParquetField {
  name: string;
  type: string;
  required?: true;
  children?: ParquetField[];
}

/** The types that Parquet has beside those of `SQL_TYPES`, or under another name. */
const PARQUET_TYPES = /^(?:TIME(?:STAMP)?(?:TZ)?(?:_MS|_NS)?|INT96|FLOAT16|ENUM|NULL|BLOB\([1-9]\d{0,6}\))$/;
const MOST_DECIMAL_DIGITS = 76;
const DEEPEST_FIELD = 64;

/** Whether a Parquet field without children may have this type. */
export function isParquetLeaf(type: string): boolean {
  const [, precision, scale] = (/^DECIMAL\(([1-9]\d?),(\d\d?)\)$/.exec(type) ?? []).map(Number);
  if (precision) return scale <= precision && precision <= MOST_DECIMAL_DIGITS;
  return PARQUET_TYPES.test(type) || (kindOfSqlType(type) !== undefined && !/ |\]|_S$/.test(type));
}

function isWellFormed({ type, children }: ParquetField): boolean {
  if (!children) return isParquetLeaf(type);
  return type === "STRUCT" ? children.length > 0 : children.length === (type === "LIST" ? 1 : type === "MAP" ? 2 : -1);
}

function parquetFieldShape(depth: number): z.ZodType<ParquetField> {
  const child = z.lazy(() => (depth < DEEPEST_FIELD ? parquetFieldShape(depth + 1) : z.never()));
  return z
    .strictObject({
      name: z.string(),
      type: z.string(),
      required: z.literal(true).optional(),
      children: z.array(child).optional(),
    })
    .refine(isWellFormed, "expected a known type");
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
  /** In Parquet, where `sqlType` does not say it all. */
  parquet: parquetFieldShape(0).optional(),
  /** For a categorical column of pandas or Arrow: its categories, in their order. These are real values. */
  categories: z.array(z.string()).optional(),
  /** How Excel shows the cells: the number of a built-in format, or a format's code. */
  numberFormat: z.union([z.int().min(0).max(163), z.string().max(255)]).optional(),
});

export type Origin = z.infer<typeof originShape>;

/** A column whose origin lists only those of its categories that pass a test. */
export function withCategories<Own extends { readonly origin?: Origin }>(
  column: Own,
  keeps: (category: string) => boolean,
): Own {
  const { origin } = column;
  return origin?.categories
    ? { ...column, origin: { ...origin, categories: origin.categories.filter(keeps) } }
    : column;
}
