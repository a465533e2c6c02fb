/** A tokenizer for the SQL in a catalogue. Tokens are nested by their brackets. */
import { sqlName, sqlString } from "../../table/sql-quoting.js";
import { DEEPEST_NESTING } from "../limits.js";
import type { EngineName } from "./catalogue.js";

export interface SqlToken {
  /** A `name` was quoted, and a `word` was not. A group's text is its opening bracket. */
  readonly kind: "word" | "name" | "string" | "number" | "sign" | "group";
  readonly text: string;
  readonly items?: readonly SqlToken[];
  /** Where it ends in the SQL that it came from. */
  readonly end?: number;
}

const COMMON = [
  String.raw`(?<space>[ \t\r\n\f]+)`,
  "(?<string>'[^']*(?:''[^']*)*')",
  String.raw`(?<number>[xX]'[\da-fA-F]*'|0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)`,
  // Strings with escapes and comments end in different places for different engines, so they match nothing.
  String.raw`(?<word>(?![eE]'|[uU]&)[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*)`,
  String.raw`(?<sign>(?!--|/\*)(?:::|->>?|#>>?|@>|<@|@@|&&|\|\||<<|>>|[<>!=]=|<>|!?~~?\*?|[-+*/%<>=,.:&|^#@?!()[\]{}]))`,
];
const QUOTED = '"[^"]*(?:""[^"]*)*"';
const STRICT = [`(?<name>${QUOTED})`, ...COMMON].join("|");
const SQLITE = [
  String.raw`(?<comment>--[^\n]*|/\*[^]*?\*/)`,
  `(?<name>${QUOTED}|\`[^\`]*(?:\`\`[^\`]*)*\`|\\[[^\\]]*\\])`,
  ...COMMON,
].join("|");

const CLOSING: Readonly<Record<string, string>> = { "(": ")", "[": "]" };

function unquote(text: string): string {
  return text[0] === "[" ? text.slice(1, -1) : text.slice(1, -1).replaceAll(text[0] + text[0], text[0]);
}

/** Undefined for SQL that is unsafe to embed: with a semicolon, unbalanced brackets or an unknown token. */
export function tokenize(sql: string, engine: EngineName): SqlToken[] | undefined {
  if (sql.includes("\0")) return undefined;
  const pattern = new RegExp(engine === "SQLite" ? SQLITE : STRICT, "y");
  const open: { text: string; items: SqlToken[] }[] = [{ text: "", items: [] }];
  while (pattern.lastIndex < sql.length) {
    const match = pattern.exec(sql);
    if (!match || open.length > 4 * DEEPEST_NESTING) return undefined;
    const [text, end] = [match[0], pattern.lastIndex];
    const kind = (["word", "name", "string", "number", "sign"] as const).find((kind) => match.groups?.[kind]);
    if (kind === undefined) continue;
    // These start a comment and a variable there.
    if (engine === "MySQL" && kind === "sign" && /[#@]/.test(text)) return undefined;
    if (kind === "sign" && text in CLOSING) open.push({ text, items: [] });
    else if (kind === "sign" && ")]".includes(text)) {
      const group = open.pop();
      if (!group || CLOSING[group.text] !== text) return undefined;
      open[open.length - 1].items.push({ kind: "group", ...group, end });
    } else {
      const isQuoted = kind === "name" || kind === "string";
      open[open.length - 1].items.push({ kind, text: isQuoted ? unquote(text) : text, end });
    }
  }
  return open.length === 1 ? open[0].items : undefined;
}

/** Whether a token is one of some keywords, given in upper case, or signs. */
export function is(token: SqlToken | undefined, ...texts: string[]): boolean {
  if (token === undefined || token.kind === "name" || token.kind === "string") return false;
  return texts.includes(token.text.toUpperCase());
}

export function isIdentifier(token: SqlToken | undefined): token is SqlToken & { kind: "word" | "name" } {
  return token?.kind === "word" || token?.kind === "name";
}

export function flatten(tokens: readonly SqlToken[]): SqlToken[] {
  return tokens.flatMap((token) => [token, ...flatten(token.items ?? [])]);
}

export function splitAtCommas(tokens: readonly SqlToken[]): SqlToken[][] {
  const parts: SqlToken[][] = [[]];
  for (const token of tokens) {
    if (is(token, ",")) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts;
}

/** The names that may be calls. PostgreSQL also takes `argument.name` for one. */
export function calledNames(tokens: readonly SqlToken[]): string[] {
  return tokens.flatMap((token, i) => {
    const isCall = isIdentifier(token) && (is(tokens[i + 1], "(") || is(tokens[i - 1], "."));
    return isCall ? [token.text.toLowerCase()] : calledNames(token.items ?? []);
  });
}

/** Prints tokens as standard SQL. */
export function print(tokens: readonly SqlToken[]): string {
  const spell = ({ kind, text, items = [] }: SqlToken): string => {
    if (kind === "group") return text + print(items) + CLOSING[text];
    return kind === "name" ? sqlName(text) : kind === "string" ? sqlString(text) : text;
  };
  const isJoined = (before: SqlToken, token: SqlToken): boolean =>
    is(token, ",", ".", "::", "[") ||
    is(before, ".", "::") ||
    (is(token, "(") && before.kind === "word" && !is(before, "AND", "OR", "NOT", "IN", "AS", "ON", "WHERE"));
  return tokens.map((token, i) => (i === 0 || isJoined(tokens[i - 1], token) ? "" : " ") + spell(token)).join("");
}

/** What follows the name that comes after a keyword in a CREATE statement, as it was written. */
export function bodyAfter(keyword: string, sql: string, engine: EngineName): string | undefined {
  const statement = sql.replace(/;\s*$/, "");
  const tokens = tokenize(statement, engine) ?? [];
  let at = tokens.findIndex((token) => is(token, keyword)) + 1;
  if (at === 0) return undefined;
  if (is(tokens[at], "ONLY") && engine === "PostgreSQL") at++;
  while (is(tokens[at + 1], ".")) at += 2;
  return statement.slice(tokens[at]?.end).trim();
}
