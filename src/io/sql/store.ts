/** A SQL database as a store. Its tables are all read from one snapshot. */

import type { Run } from "../../base/run.js";
import { quote, quotePath } from "../../base/text.js";
import type { Declaration } from "../../schema/schema.js";
import type { Column } from "../../table/column.js";
import { DEFAULT_DIALECT } from "../../table/dialect.js";
import { kindOfSqlType } from "../../table/origin.js";
import type { Source } from "../../table/stream.js";
import { Table } from "../../table/table.js";
import { cannotRead } from "../errors.js";
import { warnAbout } from "../files/format.js";
import { ColumnBuilder, padSqlTime, type TypedRows, typedBatches } from "../files/typed-column.js";
import { asKind, type TypedValue } from "../files/typed-value.js";
import { checkSize } from "../limits.js";
import { chooseTables, type Store, type StoreOptions, takeAll } from "../store.js";
import { type Catalogue, describeTable, nameOf, narrowCatalogue, type SqlTable, warnAboutTable } from "./catalogue.js";
import { declareTable } from "./declarations.js";
import { duckDbTypeName } from "./duckdb/engine.js";
import type { RawValue, SqlSource } from "./engine.js";
import { loadEngine } from "./engines.js";
import { withSqlErrors } from "./errors.js";
import { kindOf, parseSqlType, type SqlType } from "./types.js";
import { spellBytes } from "./values.js";
import { openSqlSink } from "./write.js";

function valueReader(type: SqlType, { engine }: Catalogue): (raw: NonNullable<RawValue>) => TypedValue {
  const kind = engine === "SQLite" ? "text" : kindOf(type);
  return (raw) => {
    if (raw instanceof Uint8Array) return { kind: "text", text: spellBytes(raw) };
    if (typeof raw !== "string") return { kind: "number", text: String(raw) };
    if (kind === "boolean") return { kind, text: String(raw[0] === "t") };
    return { kind: kind === "number" ? kind : "text", text: raw };
  };
}

/** Records a column's declared type as its origin. In SQLite that is done only if the cells are of that type. */
function withOrigin(column: Column, type: SqlType, { engine }: Catalogue): Column {
  const kind = kindOf(type);
  let { cells } = column;
  if (engine !== "SQLite" && kind.startsWith("time")) {
    const digits = cells.reduce((most: number, cell) => Math.max(most, /\.(\d+)/.exec(`${cell}`)?.[1].length ?? 0), 0);
    cells = cells.map((cell) => cell && padSqlTime(String(cell), digits));
  }
  const found = column.origin?.kind;
  const isText = found === "text" && kind !== "number" && kind !== "boolean";
  const spellsKind = (): boolean => isText && cells.every((cell) => cell === null || asKind(cell, kind));
  if (engine === "SQLite" && found !== kind && !spellsKind()) return column;
  const sqlType = duckDbTypeName(type) ?? "";
  const isExact = kindOfSqlType(sqlType) === kind && (engine !== "SQLite" || type.base !== "decimal");
  return { ...column, cells, origin: { kind, ...(isExact && { sqlType }) } };
}

function rowsOf(source: SqlSource, table: SqlTable, catalogue: Catalogue, description: string, run: Run): TypedRows {
  const types = table.columns.map(({ type }) => parseSqlType(type, catalogue));
  const readers = types.map((type) => valueReader(type, catalogue));
  const builders = types.map((type) => new ColumnBuilder(kindOf(type)));
  const mismatched = new Set<number>();
  return {
    count: 0,
    builders: () => builders,
    async *fill() {
      for await (const rows of source.rows(table, types)) {
        for (const row of rows) {
          for (const [i, raw] of row.entries()) {
            if (raw === null) continue;
            builders[i].set(this.count, readers[i](raw));
            if (types[i].base === "bytes" ? typeof raw === "string" && !types[i].list : raw instanceof Uint8Array)
              mismatched.add(i);
          }
          this.count++;
        }
        checkSize(description, types.length, this.count);
        await run.pause();
        yield;
      }
    },
    finish() {
      const context = { description, run, table: nameOf(table) };
      for (const i of mismatched) {
        const { name } = table.columns[i];
        const [held, taken] = types[i].base === "bytes" ? ["text", "bytes"] : ["bytes", "text"];
        const fault = `is declared for ${taken} and holds ${held}, so its values are written as ${taken}`;
        warnAbout(
          context,
          "mixed_types",
          `in ${description}, column ${quote(name)} ${fault}; correct its type to keep them`,
          name,
        );
      }
      const columns = table.columns.map(({ name }, i) =>
        withOrigin(builders[i].finish(name, this.count, context), types[i], catalogue),
      );
      return new Table(columns, DEFAULT_DIALECT, this.count);
    },
  };
}

function connect(location: string, run: Run): Promise<SqlSource> {
  return withSqlErrors(cannotRead, location, async () => (await loadEngine(location)).openSource(location, run));
}

type Reader = (source: SqlSource) => AsyncGenerator<Table>;

/** Yields what `work` yields, from a new connection. */
async function* reopened(location: string, run: Run, work: Reader): AsyncGenerator<Table> {
  const source = await connect(location, run);
  const items = work(source);
  const next = (): Promise<IteratorResult<Table>> => withSqlErrors(cannotRead, location, () => items.next());
  try {
    for (let item = await next(); !item.done; item = await next()) yield item.value;
  } finally {
    await items.return(undefined).catch(() => undefined);
    await source.close();
  }
}

/** Runs `work` with a connection and the catalogue of the tables that the options choose. */
async function withSource<T>(
  location: string,
  options: StoreOptions,
  run: Run,
  work: (catalogue: Catalogue, source: SqlSource) => Promise<T>,
): Promise<T> {
  const source = await connect(location, run);
  return withSqlErrors(cannotRead, location, async () => {
    const whole = await source.catalogue();
    return work(narrowCatalogue(whole, chooseTables(whole.tables.map(nameOf), options, quotePath(location))), source);
  }).finally(() => source.close());
}

const readSqlDatabase: Store["read"] = async (location, options, run, take = takeAll(run)) => {
  const tables = new Map<string, Table>();
  const catalogue = await withSource(location, options, run, async (catalogue, source) => {
    for (const table of catalogue.tables) {
      run.report("reading", tables.size, catalogue.tables.length);
      const subject = `${describeTable(table)} of ${quotePath(location)}`;
      let isOpen = true;
      const batches: Source["batches"] = (reader, mostHeld) => {
        const read: Reader = (from) => typedBatches(rowsOf(from, table, catalogue, subject, reader), mostHeld);
        return isOpen ? read(source) : reopened(location, reader, read);
      };
      tables.set(nameOf(table), await take({ description: subject, batches }));
      isOpen = false;
    }
    return catalogue;
  });
  for (const { kind, name } of catalogue.others) {
    if (!/^(?:virtual|foreign) table$/.test(kind)) continue;
    warnAboutTable(run, { name }, "tables_skipped", `the ${kind} ${quote(name)} is not supported, and is not read`);
  }
  const declare = async (run: Run): Promise<Map<string, Declaration>> => {
    const declarations = new Map<string, Declaration>();
    for (const [i, [name, data]] of [...tables].entries()) {
      declarations.set(name, await declareTable(catalogue.tables[i], data, catalogue, run));
    }
    return declarations;
  };
  return { tables, declare, definition: { catalogue, hasSchema: true }, inputs: [location] };
};

export const SQL: Store = {
  async soleTable(location, options, run) {
    const [table, ...others] = await withSource(location, options, run, async ({ tables }) => tables);
    const refersToItself = table.foreignKeys.some(({ parent }) => parent === nameOf(table));
    return others.length > 0 || refersToItself ? undefined : nameOf(table);
  },
  read: readSqlDatabase,
  openSink: openSqlSink,
};
