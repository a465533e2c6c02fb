/** The queries by which a database is measured and sampled. They are valid in every engine. */
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import type { Catalogue, SqlTable } from "../catalogue.js";
import { type SqlSource, sqlObjectName } from "../engine.js";
import { kindOf, parseSqlType, type SqlType } from "../types.js";

/** A foreign key, whether the catalogue has it, a schema declares it, or it is inferred. */
export interface SqlReference {
  readonly child: SqlTable;
  readonly columns: readonly string[];
  readonly parent: SqlTable;
  readonly parentColumns: readonly string[];
  /** For one alternative of a polymorphic key. The first has the types of the `others`, and takes rows of unknown types. */
  readonly type?: { readonly column: string; readonly name: string; readonly others?: readonly string[] };
}

export class SampleQueries {
  constructor(
    readonly source: SqlSource,
    readonly catalogue: Catalogue,
    private readonly hasSchemas: boolean,
  ) {}

  placeOf(table: SqlTable): string {
    return this.source.placeOf?.(table) ?? sqlObjectName(table, this.hasSchemas);
  }

  typeOf(table: SqlTable, name: string): SqlType {
    return parseSqlType(table.columns.find((column) => column.name === name)?.type ?? "", this.catalogue);
  }

  /** A table's values, each under a name of its own. */
  select(values: readonly string[], from: string): Promise<unknown[][]> {
    return this.source.query(`SELECT ${values.map((value, i) => `${value} AS v${i}`)} FROM ${from}`);
  }

  async count(table: SqlTable, where = "true"): Promise<number> {
    return Number((await this.select(["count(*)"], `${this.placeOf(table)} t WHERE ${where}`))[0][0]);
  }

  hash(columns: readonly string[], alias: string): string {
    return this.source.hash(columns.map((name) => `${alias}.${sqlName(name)}`));
  }

  /** That the row called `child` refers to the one called `parent`, whatever its type column says. */
  matches(key: SqlReference, child: string, parent: string): string {
    const pairs = key.columns.map((name, i) => {
      const sides = [`${child}.${sqlName(name)}`, `${parent}.${sqlName(key.parentColumns[i])}`];
      const [own, theirs] = [this.typeOf(key.child, name), this.typeOf(key.parent, key.parentColumns[i])];
      // Only a key that the catalogue lacks can join types that PostgreSQL refuses to compare.
      const differ = kindOf(own) !== kindOf(theirs) || (own.base === "uuid") !== (theirs.base === "uuid");
      const isCast = differ && ["PostgreSQL", "DuckDB"].includes(this.catalogue.engine);
      return sides.map((side) => (isCast ? `CAST(${side} AS VARCHAR)` : side)).join(" = ");
    });
    return pairs.join(" AND ");
  }

  /** That a row has the key: it is of the key's type, and no column of it is null. Never null itself. */
  has({ columns, type }: SqlReference, alias: string): string {
    const tests = [...columns, ...(type ? [type.column] : [])].map((name) => `${alias}.${sqlName(name)} IS NOT NULL`);
    return `(${[...tests, ...(type ? [`${alias}.${sqlName(type.column)} = ${sqlString(type.name)}`] : [])].join(" AND ")})`;
  }

  /** As `has`, except for the root of a tree that names itself. */
  hasParent(key: SqlReference, alias: string): string {
    return this.has(key, alias) + (key.child === key.parent ? ` AND NOT (${this.matches(key, alias, alias)})` : "");
  }

  /** That a row refers to a row that meets a condition. The parent's name is the child's with a "p" added. */
  refersTo(key: SqlReference, alias: string, condition = "true"): string {
    const parent = `${this.placeOf(key.parent)} ${alias}p`;
    return `EXISTS (SELECT 1 FROM ${parent} WHERE ${this.matches(key, alias, `${alias}p`)} AND ${condition})`;
  }

  /**
   * How many parents have each number of children above 0, and how many rows have the key, with or without a parent.
   */
  async childCounts(key: SqlReference): Promise<{ histogram: [number, number][]; keyed: number }> {
    const { child, columns, type } = key;
    const isOwn = this.hasParent(key, "t");
    const names = columns.map((name) => `t.${sqlName(name)}`);
    const families = `SELECT ${names}, count(*) AS relddpm_rows FROM ${this.placeOf(child)} t WHERE ${isOwn} GROUP BY ${names}`;
    const rows = await this.select(
      ["c.relddpm_rows", "count(*)"],
      `(${families}) c WHERE ${this.refersTo(key, "c")} GROUP BY c.relddpm_rows ORDER BY 1`,
    );
    const column = `t.${sqlName(type?.column ?? "")}`;
    const known = type?.others && [type.name, ...type.others].map(sqlString);
    const isStray = known ? ` OR ${names[0]} IS NOT NULL AND (${column} IS NULL OR ${column} NOT IN (${known}))` : "";
    return {
      histogram: rows.map(([count, parents]) => [Number(count), Number(parents)]),
      keyed: await this.count(child, isOwn + isStray),
    };
  }
}
