/** A SQL database's catalogue, in one form for all engines. It may come from a model file, so its SQL is untrusted. */
import { z } from "zod";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { parseNested } from "../../pii/nested.js";
import type { Dialect } from "../../table/dialect.js";

/** An engine's `name`. Code that parses SQL or types takes an engine that it does not know for standard SQL. */
export type EngineName = string;

const nameShape = z.string().regex(/^[^\0]*$/);
const integerShape = z.string().regex(/^-?\d+$/);
const namesShape = z.array(nameShape).min(1);

/** `schema` is absent for the default one. */
const qualifiedNameShape = z.strictObject({ schema: nameShape.optional(), name: nameShape });
export type QualifiedName = z.infer<typeof qualifiedNameShape>;

const columnShape = z.strictObject({
  name: nameShape,
  /** As the engine spells it. */
  type: z.string(),
  notNull: z.boolean().optional(),
  collation: nameShape.optional(),
  default: z.string().optional(),
  /** In MySQL, the clock that an update sets it to, such as `current_timestamp(6)`. */
  onUpdate: z
    .string()
    .regex(/^current_timestamp(?:\(\d?\))?$/i)
    .optional(),
  /** The expression that computes it. */
  generated: z.string().optional(),
  /** Set if MySQL computes it when it is read. */
  virtual: z.boolean().optional(),
  /** Set if MySQL leaves it out of `SELECT *`, and of an `INSERT` that names no columns. */
  invisible: z.boolean().optional(),
  /** Set if the engine numbers the rows by itself, other than through a default. */
  identity: z.enum(["ALWAYS", "BY DEFAULT"]).optional(),
  /** In PostgreSQL, the sequence of an identity that does not count 1, 2, 3. */
  numbering: z
    .strictObject({ start: integerShape, increment: integerShape, least: integerShape, most: integerShape })
    .optional(),
});
export type SqlColumn = z.infer<typeof columnShape>;

const keyShape = z.strictObject({
  name: nameShape.optional(),
  columns: namesShape,
  deferrable: z.enum(["IMMEDIATE", "DEFERRED"]).optional(),
  /** Whether two nulls count as equal in a unique key. */
  nullsNotDistinct: z.boolean().optional(),
});
const checkShape = z.strictObject({ name: nameShape.optional(), sql: z.string() });

export const ACTIONS = ["CASCADE", "RESTRICT", "SET NULL", "SET DEFAULT"] as const;

const foreignKeyShape = keyShape.extend({
  /** As `nameOf` gives it. */
  parent: nameShape,
  parentColumns: namesShape,
  onDelete: z.enum(ACTIONS).optional(),
  onUpdate: z.enum(ACTIONS).optional(),
});
export type SqlForeignKey = z.infer<typeof foreignKeyShape>;

const indexShape = z.strictObject({
  name: nameShape,
  unique: z.boolean(),
  /** What follows the table's name in CREATE INDEX. */
  body: z.string(),
  /** What precedes INDEX in MySQL. */
  kind: z.enum(["FULLTEXT", "SPATIAL"]).optional(),
});
export type SqlIndex = z.infer<typeof indexShape>;

const tableShape = qualifiedNameShape.extend({
  columns: z.array(columnShape).min(1),
  primaryKey: keyShape.optional(),
  unique: z.array(keyShape),
  checks: z.array(checkShape),
  foreignKeys: z.array(foreignKeyShape),
  indexes: z.array(indexShape),
  /** In MySQL, the default for its columns. */
  collation: nameShape.optional(),
  /** In SQLite, what follows the name in CREATE TABLE. */
  body: z.string().optional(),
});
export type SqlTable = z.infer<typeof tableShape>;

/** The extensions that are created in a new target. PostgreSQL ships them, and trusts any owner of a database with them. */
export const EXTENSIONS = [
  "btree_gin",
  "btree_gist",
  "citext",
  "hstore",
  "ltree",
  "pg_trgm",
  "pgcrypto",
  "unaccent",
  "uuid-ossp",
] as const;

export const catalogueShape = z.strictObject({
  engine: z.string().regex(/^\w{1,40}$/),
  extensions: z.array(z.strictObject({ schema: nameShape.optional(), name: z.enum(EXTENSIONS) })).optional(),
  tables: z.array(tableShape),
  /** `spelling` is the type's name in a column's definition. */
  enums: z.array(qualifiedNameShape.extend({ spelling: z.string(), labels: z.array(nameShape) })),
  /** Their checks call the column VALUE. */
  domains: z.array(qualifiedNameShape.extend({ spelling: z.string(), type: z.string(), checks: z.array(z.string()) })),
  sequences: z.array(
    qualifiedNameShape.extend({
      increment: integerShape,
      start: integerShape.optional(),
      owner: z.strictObject({ table: nameShape, column: nameShape }).optional(),
    }),
  ),
  /** `body` is what follows the name in CREATE VIEW. */
  views: z.array(qualifiedNameShape.extend({ body: z.string() })),
  /** Objects of which only the name is kept, such as triggers and functions. */
  others: z.array(z.strictObject({ kind: z.string().max(40), name: nameShape, table: nameShape.optional() })),
});
export type Catalogue = z.infer<typeof catalogueShape>;

export function emptyCatalogue(engine: EngineName): Catalogue {
  return { engine, tables: [], enums: [], domains: [], sequences: [], views: [], others: [] };
}

/** What jobs and users call a table: `orders`, or `sales.orders` outside the default schema. */
export function nameOf({ schema, name }: QualifiedName): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

/** What messages call a table, or one of its columns. */
export function describeTable(table: QualifiedName, column?: string): string {
  return `${column === undefined ? "" : `column ${quote(column)} of `}table ${quote(nameOf(table))}`;
}

/** Warns about a table, or about one of its columns. */
export function warnAboutTable(run: Run, table: QualifiedName, code: string, message: string, column?: string): void {
  run.warn({ code, message, table: nameOf(table), column });
}

/** Finds an item by its exact name or, failing that, ignoring case. */
export function findNamed<Item extends QualifiedName>(items: readonly Item[], name: string): Item | undefined {
  const exact = items.find((item) => nameOf(item) === name);
  return exact ?? items.find((item) => nameOf(item).toLowerCase() === name.toLowerCase());
}

/** The part of a catalogue that the named tables need. */
export function narrowCatalogue(catalogue: Catalogue, names: readonly string[]): Catalogue {
  const tables = catalogue.tables.filter((table) => names.includes(nameOf(table)));
  if (tables.length === catalogue.tables.length) return catalogue;
  const columns = tables.flatMap((table) => table.columns);
  const isUsed = ({ spelling }: { spelling: string }): boolean =>
    [...columns, ...catalogue.domains].some(({ type }) => type.replace(/(?:\[\])+$/, "") === spelling);
  return {
    ...catalogue,
    tables,
    enums: catalogue.enums.filter(isUsed),
    domains: catalogue.domains.filter(isUsed),
    sequences: catalogue.sequences.filter(({ name }) => columns.some((column) => column.default?.includes(name))),
    views: [],
    others: catalogue.others.filter(({ table }) => table !== undefined && names.includes(table)),
  };
}

/** Sorts tables topologically by their foreign keys. Tables that refer to each other form one group. */
export function parentsFirst(tables: readonly SqlTable[]): SqlTable[][] {
  const byName = new Map(tables.map((table) => [nameOf(table), table]));
  const ancestors = new Map(
    tables.map((table) => {
      const reached = new Set([table]);
      for (const each of reached) for (const { parent } of each.foreignKeys) reached.add(byName.get(parent) ?? table);
      return [table, reached];
    }),
  );
  const groups: SqlTable[][] = [];
  for (const [table, reached] of [...ancestors].sort(([, a], [, b]) => a.size - b.size)) {
    const group = groups.find(([first]) => reached.has(first) && ancestors.get(first)?.has(table));
    if (group) group.push(table);
    else groups.push([table]);
  }
  return groups;
}

/** The catalogue that the rows of a single table read from SQL, and their model, carry in their dialect. */
export function catalogueIn({ dialect }: { readonly dialect?: Dialect }, name: string): Catalogue | undefined {
  const { data: catalogue } = catalogueShape.safeParse(parseNested(dialect?.table?.catalogue ?? ""));
  return catalogue?.tables.some((table) => nameOf(table) === name) ? catalogue : undefined;
}
