/** Rows as INSERT statements. LOAD DATA LOCAL is not used: it lets a server ask for files, and turns errors into warnings. */
import { quote } from "../../../base/text.js";
import { sqlString } from "../../../table/sql-quoting.js";
import type { TypedValue } from "../../files/typed-value.js";
import { describeTable, type SqlColumn, type SqlTable } from "../catalogue.js";
import type { TableLoad } from "../engine.js";
import { batchedInserts } from "../inserts.js";
import { isBytes, isInteger, kindOf, type SqlType } from "../types.js";

/** Well below the 4 MB that the oldest servers take in one statement, even at three bytes a character. */
const STATEMENT_CHARACTERS = 2 ** 19;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const ZONED = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)? ?(Z|[-+]\d\d(?::\d\d)?)$/;

export const isSpatial = (type: string): boolean =>
  /^(?:geom(?:etry)?(?:collection)?|(?:multi)?(?:point|linestring|polygon))\b/i.test(type);

/** Backslashes and control characters are given in hexadecimal, which neither `sql_mode` nor a client reinterprets. */
function textLiteral(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: clients change or stop at these
  return /[\\\0\r\x1a]/.test(text) ? `_utf8mb4 X'${Buffer.from(text).toString("hex")}'` : sqlString(text);
}

/** MariaDB reads no time zone in a literal. */
function inUtc(text: string): string {
  const [, date, time, fraction = "", zone] = ZONED.exec(text) ?? [];
  const moment = new Date(`${date}T${time}${zone?.length === 3 ? `${zone}:00` : zone}`);
  return Number.isNaN(moment.getTime()) ? text : moment.toISOString().slice(0, 19).replace("T", " ") + fraction;
}

function spellerOf(column: SqlColumn, type: SqlType, table: SqlTable): (value: TypedValue) => string {
  const refuse = (text: string): never => {
    throw new Error(
      `${describeTable(table, column.name)} has the type ${quote(column.type)}, which cannot hold ${quote(text)}`,
    );
  };
  const kind = kindOf(type);
  if (isBytes(type)) return ({ kind, text }) => (kind === "number" ? sqlString(text) : `X'${text}'`);
  if (/^vector\b/.test(column.type))
    return ({ text }) => (/^(?:[\da-f]{8})+$/i.test(text) ? `X'${text}'` : refuse(text));
  if (isSpatial(column.type)) {
    const own = /\bsrid (\d+)/i.exec(column.type)?.[1] ?? "0";
    return ({ text }) => {
      const [, system = own, shape] = /^(?:SRID=(\d+);)?(.*)$/s.exec(text) as RegExpExecArray;
      // MariaDB would store a null for anything else.
      return /^[a-z]+ ?(?:\([-+\w., ()]*\)|EMPTY)$/i.test(shape)
        ? `ST_GeomFromText('${shape}', ${system})`
        : refuse(text);
    };
  }
  if (kind === "number" || kind === "boolean") {
    const isWhole = isInteger(type) || kind === "boolean";
    return ({ text }) => {
      if (text === "true" || text === "false") return text === "true" ? "1" : "0";
      // The server would round a fraction in silence, and take the characters of a text for bits.
      return NUMBER.test(text) && (!isWhole || Number.isInteger(Number(text))) ? text : refuse(text);
    };
  }
  // The server would take a number that is no label for a label's position.
  if (type.labels)
    return ({ text }) => (/^\d+$/.test(text) && !type.labels?.includes(text) ? refuse(text) : textLiteral(text));
  return ({ text }) => textLiteral(kind.startsWith("timestamp") ? inUtc(text) : text);
}

/** `place` is the table's quoted name. */
export async function* insertStatements(place: string, load: TableLoad): AsyncGenerator<string> {
  const spellers = load.columns.map((column, i) => spellerOf(column, load.types[i], load.table));
  const literal = (value: TypedValue | null, i: number): string => {
    if (value !== null) return spellers[i](value);
    // The server would store the current time instead.
    if (load.columns[i].notNull && load.types[i].base === "timestamptz") {
      throw new Error(`${describeTable(load.table, load.columns[i].name)} cannot be null`);
    }
    return "NULL";
  };
  yield* batchedInserts(`INSERT INTO ${place} (${load.names})`, load, literal, STATEMENT_CHARACTERS);
}
