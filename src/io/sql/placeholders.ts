/** Placeholders for NOT NULL columns of types that have no fake values. */
import { type Catalogue, findNamed, type SqlColumn, type SqlTable } from "./catalogue.js";
import { flatten, isIdentifier, tokenize } from "./tokens.js";
import { parseSqlType } from "./types.js";

/** By a type's name, without its schema and size. */
const PLACEHOLDERS: readonly (readonly [RegExp, string | ((size: number) => string)])[] = [
  [/^(?:tsvector|tsquery|hstore|ltree|varbit|bit varying)$/, ""],
  [/^(?:point|path|polygon)$/, "(0,0)"],
  [/^(?:lseg|box)$/, "(0,0),(0,0)"],
  [/^line$/, "{1,0,0}"],
  [/^circle$/, "<(0,0),0>"],
  [/^cidr$/, "192.0.2.0/24"],
  [/^macaddr8?$/, "02:00:00:00:00:00"],
  [/^xml$/, "<empty/>"],
  [/^(?:timetz|time with time zone)$/, "00:00:00+00"],
  [/^pg_lsn$/, "0/0"],
  [/^(?:int[48]|num|ts|tstz|date)multirange$/, "{}"],
  [/^(?:int[48]|num|ts|tstz|date)range$/, "empty"],
  [/^bit$/, (size) => "0".repeat(size)],
  [/^(?:vector|halfvec)$/, (size) => `[${new Array(size).fill(0)}]`],
];
/** MySQL's spatial types take well-known text. */
const SHAPES: typeof PLACEHOLDERS = [
  [/^(?:point|geometry)\b(?!c)/, "POINT(0 0)"],
  [/^linestring/, "LINESTRING(0 0,1 1)"],
  [/^polygon/, "POLYGON((0 0,1 0,1 1,0 0))"],
  [/^multipoint/, "MULTIPOINT(0 0)"],
  [/^multilinestring/, "MULTILINESTRING((0 0,1 1))"],
  [/^multipolygon/, "MULTIPOLYGON(((0 0,1 0,1 1,0 0)))"],
  [/^geom(?:etry)?collection/, "GEOMETRYCOLLECTION(POINT(0 0))"],
];
const MOST_SIZE = 16_000;

/** Whether a key, a unique index or a check names a column, which one value for all rows might then break. */
function isConstrained({ name }: SqlColumn, table: SqlTable, { engine }: Catalogue): boolean {
  const keys = [table.primaryKey, ...table.unique, ...table.foreignKeys];
  const texts = [...table.checks.map(({ sql }) => sql), ...table.indexes.flatMap((it) => (it.unique ? it.body : []))];
  const names = texts.flatMap((sql) => flatten(tokenize(sql, engine) ?? [])).filter(isIdentifier);
  return keys.some((key) => key?.columns.includes(name)) || names.some(({ text }) => findNamed([{ name }], text));
}

/** A valid constant for a `NOT NULL` column of an unsupported type, unless none is known or it is constrained. */
export function placeholderValue(column: SqlColumn, table: SqlTable, catalogue: Catalogue): string | undefined {
  const { base, list, checks } = parseSqlType(column.type, catalogue);
  if (base !== "other" || !column.notNull || checks?.length || isConstrained(column, table, catalogue))
    return undefined;
  if (list) return "[]";
  const type = (catalogue.domains.find(({ spelling }) => spelling === column.type) ?? column).type.toLowerCase();
  const name = type.replace(/^\w+\.|\s*\(.*\)/g, "");
  const value = (catalogue.engine === "MySQL" ? SHAPES : PLACEHOLDERS).find(([pattern]) => pattern.test(name))?.[1];
  return typeof value === "function" ? value(Math.min(MOST_SIZE, Number(/\((\d+)\)/.exec(type)?.[1] ?? 1))) : value;
}
