/** The definitions of MySQL and MariaDB. All that is spelt here is valid in both, in a session that has run `SESSION`. */
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { findNamed, type SqlIndex } from "../catalogue.js";
import type { ColumnUse, Engine } from "../engine.js";
import { flatten, is, isIdentifier, print, type SqlToken } from "../tokens.js";
import { readIndex } from "../translate.js";
import { isCaseless, type SqlType } from "../types.js";

/**
 * Makes double quotes mean names, refuses values that would be cut, and keeps zero dates and a key of 0.
 * Foreign keys are off, since these servers check them row by row, and a row may come before its parent.
 */
export const SESSION = [
  "SET NAMES utf8mb4",
  "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
  "SET time_zone = '+00:00'",
  "SET foreign_key_checks = 0",
];

/**
 * Standard SQL as these servers read it: every statement must pass here. NO_BACKSLASH_ESCAPES is no way out, since under
 * it MySQL misreads the checks and formulas that it has stored.
 */
export function escapeBackslashes(sql: string): string {
  if (!sql.includes("\\")) return sql;
  return sql.replace(/"[^"]*"|'[^']*'/g, (text) => (text[0] === "'" ? text.replaceAll("\\", "\\\\") : text));
}

const LONGEST_NAME = 64;
/** An index holds 3,072 bytes, and a character may take four. */
const INDEXED_CHARACTERS = 760;
const USUAL_CHARACTERS = 255;
/** A row holds 65,535 bytes of VARCHAR, so longer text is kept apart from it. */
const INLINE_CHARACTERS = 1024;

/** Each server runs only the comment that is meant for it. */
const collate = (mariadb: string, mysql: string): string => `/*M!${mariadb} */ /*!80017 COLLATE ${mysql} */`;
/** Compares text as other engines do, where case and trailing spaces count. */
const EXACT_TEXT = `CHARACTER SET utf8mb4 ${collate("100202 COLLATE utf8mb4_nopad_bin", "utf8mb4_0900_bin")}`;

const NAMES: Partial<Record<SqlType["base"], string>> = {
  smallint: "SMALLINT",
  integer: "INT",
  bigint: "BIGINT",
  float: "DOUBLE",
  boolean: "TINYINT(1)",
  date: "DATE",
  time: "TIME(6)",
  timestamp: "DATETIME(6)",
  // TIMESTAMP ends in 2038.
  timestamptz: "DATETIME(6)",
  json: "JSON",
  uuid: "CHAR(36)",
  address: "VARCHAR(49)",
};

/** The length to give a column that has none, since TEXT and BLOB cannot be keys. Undefined if it need not or cannot be one. */
function keyLength({ keyWidth, longest }: ColumnUse): number | undefined {
  const room = Math.floor(INDEXED_CHARACTERS / keyWidth);
  const lengths = [Math.min(USUAL_CHARACTERS, room), room, Math.min(longest, INDEXED_CHARACTERS)];
  return keyWidth === 0 ? undefined : lengths.find((length) => length >= longest);
}

function typeName(
  { base, size, list, labels }: SqlType,
  use: ColumnUse = { keyWidth: 0, longest: 0 },
): string | undefined {
  if (list) return "JSON";
  if (labels?.length) return `ENUM(${labels.map(sqlString).join(", ")})`;
  if (base === "decimal") return size[0] <= 65 && (size[1] ?? 0) <= 30 ? `DECIMAL(${size})` : "DECIMAL(65,30)";
  if (base === "bytes") {
    // Bytes are spelt with four characters each.
    const length = keyLength({ ...use, longest: use.longest / 4 });
    return length ? `VARBINARY(${Math.ceil(length)})` : "LONGBLOB";
  }
  if (base !== "text") return NAMES[base];
  const length = size[0] <= (use.keyWidth > 0 ? INDEXED_CHARACTERS : INLINE_CHARACTERS) ? size[0] : keyLength(use);
  return length ? `VARCHAR(${length})` : "LONGTEXT";
}

/** MySQL takes brackets for an expression, which it demands of large types and which would hide a constant from an ORM. */
function defaultClause(sql: string, type: string): string {
  const isClock = /^current_timestamp(?:\(\d?\))?$/i.test(sql) && /^(?:datetime|timestamp)/i.test(type);
  if (isClock) return `DEFAULT CURRENT_TIMESTAMP${/\(\d\)/.exec(type)?.[0] ?? ""}`;
  const isConstant = /^(?:(?:- ?)?[\d.]+|'(?:[^']|'')*'|null|true|false)$/i.test(sql);
  return isConstant && !/^\w*(?:text|blob|json)/i.test(type) ? `DEFAULT ${sql}` : `DEFAULT (${sql})`;
}

/** An index's term without its order, and with a collation that ignores case as a call. */
function expressionOf(term: SqlToken[]): SqlToken[] {
  const bare = is(term.at(-1), "ASC", "DESC") ? term.slice(0, -1) : term;
  if (bare.length === 1 && is(bare[0], "(")) return expressionOf([...(bare[0].items ?? [])]);
  if (!is(bare.at(-2), "COLLATE")) return bare;
  const items = bare.slice(0, -2);
  return isCaseless(bare.at(-1)?.text)
    ? [
        { kind: "word", text: "lower" },
        { kind: "group", text: "(", items },
      ]
    : items;
}

/**
 * Neither server has partial indexes, and MariaDB has none on expressions. Each expression becomes an invisible
 * generated column, and so does a condition: it is null for the rows outside the index, and nulls never collide.
 */
function indexStatement(index: SqlIndex, place: string, definitions: ReadonlyMap<string, string>): string | undefined {
  const { terms = [], rest = [] } = readIndex(index.body, "MySQL") ?? {};
  if (terms.length === 0 || (rest.length > 0 && !is(rest[0], "WHERE"))) return undefined;
  const columns = [...definitions].map(([name, definition]) => ({ name, definition }));
  const added: string[] = [];
  const addColumn = (definition: string, sql: string): string => {
    const name = sqlName(`${index.name.slice(0, LONGEST_NAME - 4)}_${added.length + 1}`);
    added.push(`ADD COLUMN ${name} ${definition.trim()} GENERATED ALWAYS AS (${sql}) VIRTUAL INVISIBLE`);
    return name;
  };
  const parts = terms.map((term) => {
    const expression = expressionOf(term);
    const [first, second] = expression;
    const named = flatten(expression).flatMap((token) => (isIdentifier(token) && findNamed(columns, token.text)) || []);
    if (named.length > 0 && expression.length === 1)
      return print([first, ...term.filter((token) => is(token, "DESC"))]);
    if (first?.kind === "name" && is(second, "(")) return print(term);
    // These calls give their column's type. Any other expression is left to MySQL, which can index it.
    const keepsType =
      named.length === 1 &&
      expression.length === 2 &&
      is(first, "LOWER", "UPPER", "LCASE", "UCASE", "TRIM", "COALESCE", "IFNULL", "NULLIF");
    return keepsType ? addColumn(named[0].definition, print(expression)) : `(${print(expression)})`;
  });
  if (index.unique && rest.length > 0) parts.push(addColumn("TINYINT", `CASE WHEN ${print(rest.slice(1))} THEN 1 END`));
  const kind = index.kind ?? (index.unique ? "UNIQUE" : "");
  const key = `ADD ${`${kind} INDEX`.trim()} ${sqlName(index.name.slice(0, LONGEST_NAME))} (${parts.join(", ")})`;
  return `ALTER TABLE ${place} ${[...added, key].join(", ")}`;
}

export const MYSQL_DIALECT = {
  name: "MySQL",
  hasSchemas: false,
  ignoresCase: true,
  generatedSuffix: " STORED",
  addsForeignKeysLast: true,
  commitsDefinitions: true,
  keysShareTypes: true,
  longestName: LONGEST_NAME,
  hasZeroDates: true,
  caselessCollation: collate("101000 COLLATE utf8mb4_uca1400_nopad_as_ci", "utf8mb4_0900_as_ci"),
  tableOptions: (own) => ` ENGINE = InnoDB ${own || EXACT_TEXT}`,
  typeName,
  defaultClause,
  // MariaDB allows neither clause on a generated column, and older servers take a plain TIMESTAMP for NOT NULL.
  nullClause({ generated, notNull, type }) {
    if (generated !== undefined) return "";
    return notNull ? "NOT NULL" : /^timestamp(?:\(\d\))?$/.test(type) ? "NULL" : "";
  },
  indexStatement,
  autoIncrement: async () => "AUTO_INCREMENT",
} satisfies Omit<Engine, "openSource" | "openTarget">;
