/** Translates expressions, indexes and views between SQL dialects. Rules are in DuckDB's dialect. */

import { type Catalogue, type EngineName, findNamed, type SqlColumn, type SqlTable } from "./catalogue.js";
import { flatten, is, isIdentifier, print, type SqlToken, splitAtCommas, tokenize } from "./tokens.js";
import { isInteger, kindOf, parseSqlType, type SqlType } from "./types.js";

interface Context {
  readonly catalogue: Catalogue;
  readonly to: EngineName;
  /** The names in scope, which some engines find in any case. */
  readonly names: readonly (SqlColumn | SqlTable)[];
  /** The column that VALUE stands for. */
  readonly value?: string;
  /** Whether `/` is to become DuckDB's integer division. */
  readonly dividesWhole?: boolean;
}

const word = (text: string): SqlToken => ({ kind: "word", text });
const group = (items: readonly SqlToken[]): SqlToken => ({ kind: "group", text: "(", items });

/** Unquoted, these are never a column, even where one has that name. */
const KEYWORDS = (
  "ALL AND AS ASC BETWEEN BY CASE DESC DISTINCT ELSE END EXISTS FALSE FROM GROUP HAVING IN IS JOIN LEFT LIKE LIMIT " +
  "NOT NULL ON OR ORDER SELECT THEN TRUE UNION USING WHEN WHERE"
).split(" ");
/** What may follow IS in standard SQL. In SQLite any value may. */
const AFTER_IS = ["NULL", "TRUE", "FALSE", "DISTINCT"];
const TYPE_WORDS = ["VARYING", "PRECISION", "WITH", "WITHOUT", "TIME", "ZONE"];
const LIKES: Readonly<Record<string, string>> = {
  "~~": "LIKE",
  "!~~": "NOT LIKE",
  "~~*": "ILIKE",
  "!~~*": "NOT ILIKE",
};
const FUNCTIONS: Readonly<Record<string, string>> = {
  char_length: "length",
  character_length: "length",
  btrim: "trim",
};

function withoutBrackets(tokens: readonly SqlToken[]): readonly SqlToken[] {
  return tokens.length === 1 && is(tokens[0], "(") ? withoutBrackets(tokens[0].items ?? []) : tokens;
}

/** PostgreSQL prints every cast. Those that other engines make implicitly are dropped. */
function cast(operand: SqlToken[], typeTokens: readonly SqlToken[], { catalogue, names }: Context): SqlToken[] {
  const type = parseSqlType(print(typeTokens), catalogue);
  const bare = withoutBrackets(operand);
  const [first] = bare;
  if (bare.length === 1 && first.kind === "string" && !type.list) {
    if (type.base === "interval") return [word("INTERVAL"), first];
    const isPlain = kindOf(type) === "number" && /^-?[\d.]+$/.test(first.text);
    return [isPlain ? { kind: "number", text: first.text } : first];
  }
  const column = bare.length === 1 && isIdentifier(first) ? findNamed(names, first.text) : undefined;
  const from: SqlType | undefined = column && "type" in column ? parseSqlType(column.type, catalogue) : undefined;
  const isText = (each: SqlType): boolean => each.base === "text" || each.base === "enum";
  const isWidening = isText(type) ? !from || isText(from) : ["decimal", "float", "bigint"].includes(type.base);
  const isNeedless = isWidening || is(first, "NULL", "ARRAY") || (bare.length === 1 && first.kind === "number");
  if (isNeedless) return bare.length === 1 ? [first] : operand;
  return [...operand, { kind: "sign", text: "::" }, ...typeTokens];
}

/** How many of the last tokens make one operand: a name, a literal, a group or a call. */
function operandLength(tokens: readonly SqlToken[]): number {
  const before = tokens.at(-2);
  return tokens.at(-1)?.kind === "group" && before?.kind === "word" && !is(before, ...KEYWORDS) ? 2 : 1;
}

function resolveCasts(tokens: readonly SqlToken[], context: Context): SqlToken[] {
  const done: SqlToken[] = [];
  for (let i = 0; i < tokens.length; i++) {
    if (!is(tokens[i], "::") || i + 1 === tokens.length) {
      done.push(tokens[i]);
      continue;
    }
    const start = ++i;
    while (is(tokens[i + 1], ".", "(", "[", ...TYPE_WORDS) || is(tokens[i], ".")) i++;
    done.push(...cast(done.splice(-operandLength(done)), tokens.slice(start, i + 1), context));
  }
  return done;
}

function resolveName(tokens: readonly SqlToken[], at: number, { catalogue, names, value }: Context): SqlToken {
  const token = tokens[at];
  if (value !== undefined && is(token, "VALUE")) return { kind: "name", text: value };
  if (!isIdentifier(token) || is(token, ...KEYWORDS) || is(tokens[at - 1], "::")) return token;
  if (is(tokens[at + 1], "(")) return Object.hasOwn(FUNCTIONS, token.text) ? word(FUNCTIONS[token.text]) : token;
  if (catalogue.engine === "PostgreSQL") return token;
  const found = findNamed(names, token.text);
  return found ? { kind: "name", text: found.name } : token;
}

/** Whether all is computed in integers, which SQLite and PostgreSQL then divide without a remainder, unlike DuckDB. */
function isIntegral(tokens: readonly SqlToken[], { catalogue, names, value }: Context): boolean {
  return flatten(tokens).every((token) => {
    if (token.kind === "number") return /^\d+$/.test(token.text);
    if (!isIdentifier(token) || is(token, ...KEYWORDS)) return true;
    const column = findNamed(names, is(token, "VALUE") && value !== undefined ? value : token.text);
    return column !== undefined && "type" in column && isInteger(parseSqlType(column.type, catalogue));
  });
}

function respell(source: readonly SqlToken[], context: Context): SqlToken[] {
  const { catalogue, to } = context;
  const inner = source.map((token, i) =>
    token.items ? { ...token, items: respell(token.items, context) } : resolveName(source, i, context),
  );
  const tokens = resolveCasts(inner, context);
  const done: SqlToken[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const [token, next, third] = tokens.slice(i, i + 3);
    const [array, members] = withoutBrackets(third ? [third] : []);
    const like = token.kind === "sign" ? LIKES[token.text] : is(token, "LIKE", "ILIKE") && token.text.toUpperCase();
    if (is(array, "ARRAY") && ((is(token, "=") && is(next, "ANY")) || (is(token, "<>") && is(next, "ALL")))) {
      done.push(...(is(token, "=") ? [] : [word("NOT")]), word("IN"), group(members?.items ?? []));
      i += 2;
    } else if (like) {
      // SQLite's LIKE ignores case.
      const own = catalogue.engine === "SQLite" ? "ILIKE" : like;
      done.push(...(to === "SQLite" ? own.replace("ILIKE", "LIKE") : own).split(" ").map(word));
    } else if (is(token, "~", "~*", "!~", "!~*") && catalogue.engine === "PostgreSQL" && i > 0 && next) {
      // PostgreSQL's operator matches a part of the text, and DuckDB's the whole.
      const comma: SqlToken = { kind: "sign", text: "," };
      const flags: SqlToken[] = token.text.endsWith("*") ? [comma, { kind: "string", text: "i" }] : [];
      const operands = group([...done.splice(-operandLength(done)), comma, next, ...flags]);
      done.push(...(token.text[0] === "!" ? [word("NOT")] : []), word("regexp_matches"), operands);
      i++;
    } else if (is(token, "IS") && catalogue.engine === "SQLite" && !is(is(next, "NOT") ? third : next, ...AFTER_IS)) {
      done.push(...(is(next, "NOT") ? "IS DISTINCT FROM" : "IS NOT DISTINCT FROM").split(" ").map(word));
      if (is(next, "NOT")) i++;
    } else if (is(token, "COUNT_STAR")) {
      done.push(word("count"), group([{ kind: "sign", text: "*" }]));
      i++;
    } else if (is(token, "/") && context.dividesWhole) done.push({ kind: "sign", text: "//" });
    else if (is(token, "==")) done.push({ kind: "sign", text: "=" });
    else done.push(token);
  }
  return done;
}

/** Undefined if the SQL cannot be tokenized. The other engine may still refuse the result. */
export function translate(sql: string, context: Context): string | undefined {
  const tokens = tokenize(sql, context.catalogue.engine);
  if (!tokens) return undefined;
  const dividesWhole = context.to === "DuckDB" && context.catalogue.engine !== "DuckDB" && isIntegral(tokens, context);
  return print(withoutBrackets(respell(tokens, { ...context, dividesWhole })));
}

/** Only constants, the current time and random UUIDs are translated. */
export function translateDefault(column: SqlColumn, catalogue: Catalogue, to: EngineName): string | undefined {
  const sql = translate(column.default ?? "", { catalogue, to, names: [] }) ?? "";
  if (/^(?:now\(\)|current_timestamp|localtimestamp|datetime\('now'\))$/i.test(sql)) return "CURRENT_TIMESTAMP";
  if (/^(?:gen_random_uuid|uuid_generate_v4|uuid)\(\)$/i.test(sql))
    return to === "SQLite" ? undefined : "gen_random_uuid()";
  const type = parseSqlType(column.type, catalogue);
  if (type.base === "boolean" && /^[01]$/.test(sql)) return sql === "1" ? "true" : "false";
  const constant = /^(?:(?:- )?-?[\d.]+|'(?:[^']|'')*'|null|true|false|current_date|current_time)$/i;
  return constant.test(sql) && !type.list ? sql : undefined;
}

/** The terms of an index, and what follows them. Undefined for an index method other than a B-tree or ART. */
export function readIndex(body: string, engine: EngineName): { terms: SqlToken[][]; rest: SqlToken[] } | undefined {
  const tokens = tokenize(body, engine) ?? [];
  const [terms, ...rest] = is(tokens[0], "USING") && is(tokens[1], "BTREE", "ART") ? tokens.slice(2) : tokens;
  return is(terms, "(") ? { terms: splitAtCommas(terms.items ?? []), rest } : undefined;
}

export function translateIndex(body: string, context: Context): string | undefined {
  const index = readIndex(body, context.catalogue.engine);
  if (!index) return undefined;

  const rest = is(index.rest[0], "INCLUDE") ? index.rest.slice(2) : index.rest;
  return `(${index.terms.map((term) => print(respell(term, context))).join(", ")}) ${print(respell(rest, context))}`;
}
