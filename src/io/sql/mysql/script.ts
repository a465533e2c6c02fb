/** Scripts for the mysql shell. No engine is at hand to try them, so they keep to what is known to be valid. */
import { quote } from "../../../base/text.js";
import type { ScriptDialect } from "../script/dialect.js";
import { flatten, is, type SqlToken, tokenize } from "../tokens.js";
import { escapeBackslashes, MYSQL_DIALECT, SESSION } from "./dialect.js";
import { insertStatements } from "./literals.js";

/** The words that may precede a bracket: keywords, types, and functions that mean the same in both servers. */
const KNOWN = (
  "AND AS BETWEEN CASE CHECK DEFAULT ELSE IN KEY LIKE NOT OR REGEXP THEN UNIQUE WHEN " +
  "CHAR DATETIME DECIMAL ENUM TIME TINYINT VARBINARY VARCHAR CURRENT_TIMESTAMP UUID " +
  "ABS CEIL CHAR_LENGTH COALESCE CONCAT FLOOR IFNULL LENGTH LOWER LTRIM MOD NULLIF REPLACE ROUND RTRIM SUBSTR TRIM UPPER"
).split(" ");
const FOREIGN = "ALL ANY ARRAY AT DISTINCT GLOB ILIKE INCLUDE INTERVAL ISNULL NOTNULL NULLS SIMILAR".split(" ");
const SIGNS = "+ - * / % < > = <= >= <> != , . ||".split(" ");

/** The first token that MySQL may not understand. */
function findUnknown(tokens: readonly SqlToken[]): SqlToken | undefined {
  for (const [i, token] of tokens.entries()) {
    const isCall = token.kind === "word" && is(tokens[i + 1], "(");
    if (isCall ? !is(token, ...KNOWN) : is(token, ...FOREIGN, "[")) return token;
    if (token.kind === "sign" && !is(token, ...SIGNS)) return token;
    // An operator class follows a column in an index of PostgreSQL.
    if (token.kind === "word" && /_ops$/.test(token.text)) return token;
    const inner = findUnknown(token.items ?? []);
    if (inner) return inner;
  }
  return undefined;
}

function findFault(sql: string, isNative: boolean): string | undefined {
  if (isNative) return undefined;
  if (sql.startsWith("CREATE VIEW")) return "a script is not tried in a server, and so has no views of another engine";
  // The dialect's own comments choose a collation for each server.
  const tokens = tokenize(sql.replace(/\/\*M?!\d+ COLLATE \w+ \*\//g, ""), "MySQL");
  const unknown = tokens && findUnknown(tokens);
  if (unknown) return `${quote(unknown.text)} may not be valid there`;
  const isOnExpression = (token: SqlToken, i: number, all: readonly SqlToken[]): boolean =>
    is(all[i - 2], "INDEX") &&
    (token.items ?? []).some((term, at, terms) => is(term, "(") && (at === 0 || is(terms[at - 1], ",")));
  if (flatten(tokens ?? []).some(isOnExpression)) return "MariaDB has no index on such an expression";
  return tokens ? undefined : "it may not be valid there";
}

/** Unlike the server, the shell may take a backslash in a name for an escape, and what follows for a command. */
function spell(sql: string): string {
  const quoted = sql.includes("\\") ? (sql.match(/"[^"]*"|'[^']*'/g) ?? []) : [];
  const name = quoted.find((text) => text[0] === '"' && text.includes("\\"));
  if (name) throw new Error(`the mysql shell would misread the backslash in the name ${quote(name.slice(1, -1))}`);
  return escapeBackslashes(sql);
}

export const MYSQL_SCRIPT: ScriptDialect = {
  engine: MYSQL_DIALECT,
  command: "mysql DATABASE < FILE",
  // Each definition commits, but the rows all follow the last one.
  start: [...SESSION, "SET autocommit = 0"],
  forbidden: ["load_file", "sleep", "benchmark", "get_lock", "sys_exec", "sys_eval"],
  findFault,
  spell,
  inserts: insertStatements,
};
