/** Reads MySQL and MariaDB. Values come as the text that PostgreSQL would give for them. */
import type { Run } from "../../../base/run.js";
import { quote } from "../../../base/text.js";
import { sqlName } from "../../../table/sql-quoting.js";
import { withCleanup } from "../../errors.js";
import { type Catalogue, type SqlColumn, type SqlTable, warnAboutTable } from "../catalogue.js";
import type { SqlSource } from "../engine.js";
import { isBytes, type SqlType } from "../types.js";
import { isZeroDate } from "../zero-dates.js";
import { readMysqlCatalogue, UNREADABLE } from "./catalogue.js";
import { MysqlClient } from "./connection.js";
import { isSpatial } from "./literals.js";

const isSingle = (type: string): boolean => /^float\b/.test(type);

function selectionOf({ name, type: declared }: SqlColumn, type: SqlType): string {
  const column = `t.${sqlName(name)}`;
  if (isBytes(type) || /^vector\b/.test(declared)) return `HEX(${column})`;
  if (isSpatial(declared))
    return `CONCAT(IF(ST_SRID(${column}), CONCAT('SRID=', ST_SRID(${column}), ';'), ''), ST_AsText(${column}))`;
  // A FLOAT is printed with six digits only.
  if (isSingle(declared)) return `CAST(${column} AS DOUBLE)`;
  return /^(?:bit|year)\b|zerofill$/.test(declared) ? `${column} + 0` : column;
}

/** The shortest decimal that is the same 32-bit float. */
function shortestSingle(text: string): string {
  const value = Math.fround(Number(text));
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return `${Number(value.toPrecision(digits))}`;
}

const withoutZeros = (text: string): string => text.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "");

function respellerOf({ type: declared }: SqlColumn, { base, size }: SqlType): ((text: string) => string) | undefined {
  if (base === "boolean") return (text) => (text === "0" ? "f" : "t");
  if (base === "timestamptz") return (text) => withoutZeros(text) + (isZeroDate(text) ? "" : "+00");
  // The widest decimal stands for one without a size.
  if (base === "timestamp" || base === "time" || (base === "decimal" && size[1] === 30)) return withoutZeros;
  return isSingle(declared) ? shortestSingle : undefined;
}

/** A TINYINT(1) that holds more than 0 and 1 is a number. */
async function withBooleansSettled(client: MysqlClient, table: SqlTable): Promise<SqlTable> {
  const flags = table.columns.filter(({ type }) => type.startsWith("tinyint(1)"));
  if (flags.length === 0) return table;
  const tests = flags.map(({ name }) => `max(${sqlName(name)} NOT IN (0, 1))`);
  const [found] = await client.query(`SELECT ${tests} FROM ${sqlName(table.name)}`);
  const settle = (column: SqlColumn): SqlColumn =>
    found[flags.indexOf(column)] === "1" ? { ...column, type: column.type.replace("(1)", "") } : column;
  return { ...table, columns: table.columns.map(settle) };
}

export async function openMysqlSource(url: string, run: Run): Promise<SqlSource> {
  const client = await MysqlClient.connect(url);
  const close = async (): Promise<void> => client.close();
  await withCleanup(close, () => client.query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
  return {
    async catalogue() {
      const catalogue = await readMysqlCatalogue(client);
      for (const { name } of catalogue.others.filter(({ kind }) => kind === UNREADABLE)) {
        const message = `the definition of table ${quote(name)} cannot be read, so it is skipped; grant SELECT on the whole table`;
        warnAboutTable(run, { name }, "tables_skipped", message);
      }
      return { ...catalogue, others: catalogue.others.filter(({ kind }) => kind !== UNREADABLE) };
    },
    async settleTypes(catalogue: Catalogue) {
      const tables: SqlTable[] = [];
      for (const table of catalogue.tables) tables.push(await withBooleansSettled(client, table));
      return { ...catalogue, tables };
    },
    async *rows(table, types, where) {
      const values = table.columns.map((column, i) => `CONVERT(${selectionOf(column, types[i])} USING utf8mb4)`);
      const respellers = table.columns.flatMap((column, i) => {
        const respell = respellerOf(column, types[i]);
        return respell ? [{ i, respell }] : [];
      });
      // Without an order, the same seed could give other rows.
      const order = table.primaryKey ? ` ORDER BY ${table.primaryKey.columns.map((name) => `t.${sqlName(name)}`)}` : "";
      const from = `${sqlName(table.name)} t${where ? ` WHERE ${where}` : ""}`;
      for await (const rows of client.stream(`SELECT ${values} FROM ${from}${order}`)) {
        for (const { i, respell } of respellers) for (const row of rows) row[i] &&= respell(row[i]);
        yield rows;
      }
    },
    query: (sql) => client.query(sql),
    hash: (columns) => `(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', ${columns}), 256), 8), 16, 10) AS UNSIGNED) >> 1)`,
    close,
  };
}
