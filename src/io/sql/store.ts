/** A SQL database as a store. Its tables are all read from one snapshot. */

import type { Run } from "../../base/run.js";
import { quote, quotePath } from "../../base/text.js";
import type { Declaration } from "../../schema/schema.js";
import type { Column } from "../../table/column.js";
import { DEFAULT_DIALECT } from "../../table/dialect.js";
import { kindOfSqlType } from "../../table/origin.js";
import { collect, type Source } from "../../table/stream.js";
import { Table } from "../../table/table.js";
import { cannotRead } from "../errors.js";
import { warnAbout } from "../files/format.js";
import { ColumnBuilder, padSqlTime, type TypedRows, typedBatches } from "../files/typed-column.js";
import { asKind, type TypedValue } from "../files/typed-value.js";
import { checkSize } from "../limits.js";
import { type Contents, chooseTables, type Store, type StoreOptions } from "../store.js";
import { type Catalogue, describeTable, nameOf, narrowCatalogue, type SqlTable, warnAboutTable } from "./catalogue.js";
import { declareTable } from "./declarations.js";
import { duckDbTypeName } from "./duckdb/engine.js";
import type { RawValue, SqlSource } from "./engine.js";
import { loadEngine } from "./engines.js";
import { explainSqlError } from "./errors.js";
import { DatabaseSample } from "./sample/plan.js";
import { SampleQueries } from "./sample/queries.js";
import { namesDump } from "./script/names.js";
import { isBytes, kindOf, parseSqlType, type SqlType } from "./types.js";
import { spellBytes } from "./values.js";
import { openSqlSink } from "./write.js";

function valueReader(type: SqlType, { engine }: Catalogue): (raw: NonNullable<RawValue>) => TypedValue {
  const kind = engine === "SQLite" ? "text" : kindOf(type);
  const isHex = engine !== "SQLite" && isBytes(type);
  return (raw) => {
    if (raw instanceof Uint8Array) return { kind: "text", text: spellBytes(Buffer.from(raw).toString("hex")) };
    if (typeof raw !== "string") return { kind: "number", text: String(raw) };
    if (kind === "boolean") return { kind, text: String(raw[0] === "t") };
    return { kind: kind === "number" ? kind : "text", text: isHex ? spellBytes(raw) : raw };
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

function rowsOf(
  source: SqlSource,
  table: SqlTable,
  catalogue: Catalogue,
  description: string,
  run: Run,
  where?: string,
): TypedRows {
  const types = table.columns.map(({ type }) => parseSqlType(type, catalogue));
  const readers = types.map((type) => valueReader(type, catalogue));
  const builders = types.map((type) => new ColumnBuilder(kindOf(type)));
  // Only SQLite lets a column hold values of another type.
  const holdsBytes = types.map((type) => catalogue.engine === "SQLite" && isBytes(type));
  const mismatched = new Set<number>();
  return {
    count: 0,
    builders: () => builders,
    async *fill() {
      for await (const rows of source.rows(table, types, where)) {
        for (const row of rows) {
          for (const [i, raw] of row.entries()) {
            if (raw === null) continue;
            builders[i].set(this.count, readers[i](raw));
            if (holdsBytes[i] ? typeof raw === "string" : raw instanceof Uint8Array) mismatched.add(i);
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
        const [held, taken] = holdsBytes[i] ? ["text", "bytes"] : ["bytes", "text"];
        const fault = `column ${quote(name)} is declared for ${taken} and holds ${held}`;
        const outcome = `so its values are written as ${taken}; correct its type to keep them`;
        warnAbout(context, "mixed_types", `in ${description}, ${fault}, ${outcome}`, name);
      }
      const columns = table.columns.map(({ name }, i) =>
        withOrigin(builders[i].finish(name, this.count, context), types[i], catalogue),
      );
      return new Table(columns, DEFAULT_DIALECT, this.count);
    },
  };
}

/** Runs `work` with a connection and the catalogue of the tables that the options choose. */
async function withSource<T>(
  location: string,
  options: StoreOptions,
  run: Run,
  work: (catalogue: Catalogue, source: SqlSource) => Promise<T>,
): Promise<T> {
  let source: SqlSource | undefined;
  try {
    source = await (await loadEngine(location)).openSource(location, run);
    const whole = await source.catalogue();
    const chosen = chooseTables(whole.tables.map(nameOf), options, quotePath(location));
    return await work(narrowCatalogue(whole, chosen), source);
  } catch (error) {
    throw explainSqlError(error, cannotRead, location);
  } finally {
    await source?.close();
  }
}

const readSqlDatabase: Store["read"] = async (
  location,
  options,
  run,
  take = (source) => collect(source.batches(run)),
  sampling,
) => {
  const tables = new Map<string, Table>();
  let sample: DatabaseSample | undefined;
  let whole: Contents["whole"];
  const catalogue = await withSource(location, options, run, async (declared, source) => {
    const catalogue = (await source.settleTypes?.(declared)) ?? declared;
    if (sampling) {
      const { hasSchemas } = await loadEngine(location);
      sample = await DatabaseSample.plan(new SampleQueries(source, catalogue, hasSchemas), sampling, run);
    }
    for (const table of catalogue.tables) {
      run.report("reading", tables.size, catalogue.tables.length);
      const subject = `${describeTable(table)} of ${quotePath(location)}`;
      let isOpen = true;
      const batches: Source["batches"] = async function* (reader, mostHeld) {
        let own: SqlSource | undefined;
        try {
          // A later reading needs a connection of its own.
          own = isOpen ? undefined : await (await loadEngine(location)).openSource(location, reader);
          yield* typedBatches(
            rowsOf(own ?? source, table, catalogue, subject, reader, sample?.conditionOf(table)),
            mostHeld,
          );
        } catch (error) {
          throw explainSqlError(error, cannotRead, location);
        } finally {
          await own?.close();
        }
      };
      tables.set(nameOf(table), await take({ description: subject, batches }));
      isOpen = false;
    }
    whole = await sample?.describe(tables, run);
    return catalogue;
  });
  for (const { kind, name } of catalogue.others) {
    if (!/^(?:virtual|foreign) table$/.test(kind)) continue;
    warnAboutTable(run, { name }, "tables_skipped", `the ${kind} ${quote(name)} is not supported, and is not read`);
  }
  const declare = async (run: Run): Promise<Map<string, Declaration>> => {
    const declarations = new Map<string, Declaration>();
    for (const [i, [name, data]] of [...tables].entries()) {
      const own = await declareTable(catalogue.tables[i], data, catalogue, run);
      const inferred = sample?.declarations.get(name)?.foreignKeys?.filter((key) => key.inferred) ?? [];
      declarations.set(
        name,
        inferred.length > 0 ? { ...own, foreignKeys: [...(own.foreignKeys ?? []), ...inferred] } : own,
      );
    }
    return declarations;
  };
  return { tables, declare, whole, definition: { catalogue, hasSchema: true }, inputs: [location] };
};

export const SQL: Store = {
  async soleTable(location, options, run) {
    const [table, ...others] = await withSource(location, options, run, async ({ tables }) => tables);
    const refersToItself = table.foreignKeys.some(({ parent }) => parent === nameOf(table));
    return others.length > 0 || refersToItself ? undefined : nameOf(table);
  },
  read: readSqlDatabase,
  async openSink(location, plan, run) {
    if (namesDump(location)) return (await import("./script/sink.js")).openScriptSink(location, plan, run);
    return openSqlSink(location, plan, run, await loadEngine(location));
  },
};
