/** SQLite takes a name in double quotes for a string if nothing has that name. The driver and other engines do not. */
import { sqlString } from "../../../table/sql-quoting.js";
import { is, type SqlToken, tokenize } from "../tokens.js";

/** What may come before a value, and never before the name of a column that is being defined, or of an alias. */
const BEFORE_VALUE =
  "= == <> != < > <= >= || + - * / LIKE GLOB IS NOT AND OR WHEN THEN ELSE BETWEEN SELECT DEFAULT".split(" ");

/**
 * Puts such strings in single quotes. `names` are those in scope. A `table` is the body of a CREATE TABLE, in which
 * only defaults, checks and formulas hold values.
 */
export function withPlainStrings(sql: string, names: readonly string[], kind: "table" | "query"): string {
  const known = new Set([...names, "rowid", "oid", "_rowid_"].map((name) => name.toLowerCase()));
  const candidates: { token: SqlToken; isCertain: boolean }[] = [];
  const visit = (tokens: readonly SqlToken[], holdsValues: boolean, isGroup: boolean): void => {
    for (const [i, token] of tokens.entries()) {
      const [before, after] = [tokens[i - 1], tokens[i + 1]];
      if (token.items) visit(token.items, holdsValues || is(before, "CHECK", "AS", "DEFAULT"), true);
      if (token.kind !== "name") continue;
      const isCertain = is(before, "DEFAULT");
      const isValue = i === 0 ? isGroup : is(before, ",", "WHERE", ...BEFORE_VALUE);
      const isInQuotes = sql[(token.end as number) - 1] === '"';
      if (
        !isCertain &&
        !(holdsValues && isValue && !is(after, ".", "(") && !(is(after, "AS") && is(tokens[i + 2], "(")))
      )
        known.add(token.text.toLowerCase());
      else if (isInQuotes) candidates.push({ token, isCertain });
    }
  };
  const tokens = tokenize(sql, "SQLite") ?? [];
  // A view may list its columns before AS.
  visit(kind === "query" && is(tokens[1], "AS") ? tokens.slice(1) : tokens, kind === "query", false);
  return candidates.reduceRight((text, { token, isCertain }) => {
    if (!isCertain && known.has(token.text.toLowerCase())) return text;
    const end = token.end as number;
    const start = end - token.text.replaceAll('"', '""').length - 2;
    return text.slice(0, start) + sqlString(token.text) + text.slice(end);
  }, sql);
}
