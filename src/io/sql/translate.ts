/** Translates expressions, indexes and views between SQL dialects. Rules are in DuckDB's dialect. */

import {
  type Catalogue,
  type EngineName,
  findNamed,
  nameOf,
  type QualifiedName,
  type SqlColumn,
  type SqlTable,
} from "./catalogue.js";
import { flatten, is, isIdentifier, print, type SqlToken, splitAtCommas, tokenize } from "./tokens.js";
import { ignoresCaseIn, isInteger, kindOf, parseSqlType, type SqlType } from "./types.js";

interface Context {
  readonly catalogue: Catalogue;
  readonly to: EngineName;
  /** The names in scope, which some engines find in any case. */
  readonly names: readonly (SqlColumn | SqlTable)[];
  /** The column that VALUE stands for. */
  readonly value?: string;
  /** What `/` is to become, so that it leaves a remainder or not as it did. */
  readonly division?: string;
}

/** How engines in which `/` gives a fraction divide without one. The others do so with `/` between integers. */
const WHOLE_DIVISION: Readonly<Record<string, string>> = { DuckDB: "//", MySQL: "DIV" };

const word = (text: string): SqlToken => ({ kind: "word", text });
const sign = (text: string): SqlToken => ({ kind: "sign", text });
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
  ifnull: "coalesce",
  lcase: "lower",
  ucase: "upper",
};

function functionName(name: string, to: EngineName): string {
  const standard = Object.hasOwn(FUNCTIONS, name.toLowerCase()) ? FUNCTIONS[name.toLowerCase()] : name;
  // MySQL's `length` counts bytes.
  return to === "MySQL" && /^length$/i.test(standard) ? "char_length" : standard;
}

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

function resolveName(tokens: readonly SqlToken[], at: number, { catalogue, names, value, to }: Context): SqlToken {
  const token = tokens[at];
  if (value !== undefined && is(token, "VALUE")) return { kind: "name", text: value };
  if (!isIdentifier(token) || is(token, ...KEYWORDS) || is(tokens[at - 1], "::")) return token;
  if (is(tokens[at + 1], "(")) return token.kind === "word" ? word(functionName(token.text, to)) : token;
  // MySQL reserves words that PostgreSQL prints without quotes.
  if (catalogue.engine === "PostgreSQL" && to !== "MySQL") return token;
  const found = findNamed(names, token.text);
  return found ? { kind: "name", text: nameOf(found) } : token;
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

/** A regular expression's test for a part of a text, in the target's dialect. */
function matches(text: SqlToken[], pattern: SqlToken, isCaseless: boolean, to: EngineName): SqlToken[] {
  if (to === "DuckDB" || to === "SQLite") {
    const flags: SqlToken[] = isCaseless ? [sign(","), { kind: "string", text: "i" }] : [];
    return [word("regexp_matches"), group([...text, sign(","), pattern, ...flags])];
  }
  if (to !== "MySQL") return [group([...text, sign(isCaseless ? "~*" : "~"), pattern])];
  const flagged = isCaseless && pattern.kind === "string" ? { ...pattern, text: `(?i)${pattern.text}` } : pattern;
  return [group([...text, word("REGEXP"), flagged])];
}

/** Whether a column that some tokens name ignores case. */
function namesCaseless(tokens: readonly SqlToken[], { catalogue, names }: Context): boolean {
  const columns = flatten(tokens).map((token) => (isIdentifier(token) ? findNamed(names, token.text) : undefined));
  return columns.some((column) => column && "type" in column && ignoresCaseIn(column, catalogue));
}

/** Whether a token is a 0 or 1 that a boolean column is compared with. */
function isTruthValue(tokens: readonly SqlToken[], at: number, { catalogue, names }: Context): boolean {
  return [-1, 1].some((side) => {
    const [operator, name] = [tokens[at + side], tokens[at + 2 * side]];
    const column =
      is(tokens[at], "0", "1") && is(operator, "=", "<>") && isIdentifier(name) && findNamed(names, name.text);
    return column && "type" in column && parseSqlType(column.type, catalogue).base === "boolean";
  });
}

const MYSQL_OPERATORS: Readonly<Record<string, string>> = { "!": "NOT", MOD: "%" };

/** Replaces the operators and functions that only MySQL has. */
function fromMysql(tokens: readonly SqlToken[], context: Context): SqlToken[] {
  const done: SqlToken[] = [];
  const popOperand = (): SqlToken[] => done.splice(-operandLength(done));
  for (let i = 0; i < tokens.length; i++) {
    const [token, next] = tokens.slice(i, i + 2);
    const parts = splitAtCommas(next?.items ?? []);
    if (is(token, "REGEXP") && next && i > 0) {
      const negation = is(done.at(-1), "NOT") ? done.splice(-1) : [];
      const text = popOperand();
      done.push(...negation, ...matches(text, tokens[++i], namesCaseless(text, context), context.to));
    } else if (is(token, "IF") && parts.length === 3) {
      const branches = ["WHEN", "THEN", "ELSE"].flatMap((keyword, at) => [word(keyword), ...parts[at]]);
      done.push(group([word("CASE"), ...branches, word("END")]));
      i++;
    } else if (is(token, "<=") && is(next, ">")) {
      done.push(..."IS NOT DISTINCT FROM".split(" ").map(word));
      i++;
    } else if (is(token, "LIKE") && namesCaseless(done.slice(-2), context)) done.push(word("ILIKE"));
    else if (isTruthValue(tokens, i, context)) done.push(word(`${token.text === "1"}`));
    else done.push(is(token, "!", "MOD") ? sign(MYSQL_OPERATORS[token.text.toUpperCase()]) : token);
  }
  return done;
}

/** In MySQL a table's schema is part of its name. Left apart, it would name another database on the server. */
function withSchemasInNames(tokens: readonly SqlToken[], { tables, views }: Catalogue): SqlToken[] {
  const done: SqlToken[] = [];
  for (const token of tokens) {
    const name = is(done.at(-1), ".") && `${done.at(-2)?.text}.${token.text}`;
    if (name && findNamed<QualifiedName>([...tables, ...views], name)) done.splice(-2, 2, { kind: "name", text: name });
    else done.push(token);
  }
  return done;
}

function respell(source: readonly SqlToken[], context: Context): SqlToken[] {
  const { catalogue, to } = context;
  const named = to === "MySQL" ? withSchemasInNames(source, catalogue) : source;
  const inner = named.map((token, i) =>
    token.items ? { ...token, items: respell(token.items, context) } : resolveName(named, i, context),
  );
  const tokens = catalogue.engine === "MySQL" ? fromMysql(inner, context) : resolveCasts(inner, context);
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
      const isFolded = to === "MySQL" && own.endsWith("ILIKE") && next !== undefined;
      const negation = isFolded && is(done.at(-1), "NOT") ? done.splice(-1) : [];
      if (isFolded) done.push(word("lower"), group(done.splice(-operandLength(done))), ...negation);
      done.push(...(to === "SQLite" || isFolded ? own.replace("ILIKE", "LIKE") : own).split(" ").map(word));
      if (isFolded) done.push(word("lower"), group([tokens[++i]]));
    } else if (is(token, "~", "~*", "!~", "!~*") && catalogue.engine === "PostgreSQL" && i > 0 && next) {
      // PostgreSQL's operator matches a part of the text, and DuckDB's the whole.
      const test = matches(done.splice(-operandLength(done)), next, token.text.endsWith("*"), to);
      done.push(...(token.text[0] === "!" ? [word("NOT")] : []), ...test);
      i++;
    } else if (is(token, "IS") && catalogue.engine === "SQLite" && !is(is(next, "NOT") ? third : next, ...AFTER_IS)) {
      done.push(...(is(next, "NOT") ? "IS DISTINCT FROM" : "IS NOT DISTINCT FROM").split(" ").map(word));
      if (is(next, "NOT")) i++;
    } else if (is(token, "REGEXP_MATCHES") && catalogue.engine === "DuckDB" && to !== "DuckDB" && next?.items) {
      const [text, pattern = [], flags = []] = splitAtCommas(next.items);
      done.push(...matches(text, pattern.length === 1 ? pattern[0] : group(pattern), flags[0]?.text === "i", to));
      i++;
    } else if (is(token, "COUNT_STAR")) {
      done.push(word("count"), group([{ kind: "sign", text: "*" }]));
      i++;
    } else if (is(token, "/") && context.division) done.push(sign(context.division));
    else if (is(token, "DIV") && catalogue.engine === "MySQL") done.push(sign(WHOLE_DIVISION[to] ?? "/"));
    else if (is(token, "==")) done.push({ kind: "sign", text: "=" });
    else done.push(token);
  }
  return done;
}

/** Undefined if the SQL cannot be tokenized. The other engine may still refuse the result. */
export function translate(sql: string, context: Context): string | undefined {
  const tokens = tokenize(sql, context.catalogue.engine);
  if (!tokens) return undefined;
  const [own, other] = [WHOLE_DIVISION[context.catalogue.engine], WHOLE_DIVISION[context.to]];
  const division = own ? !other && "* 1.0 /" : isIntegral(tokens, context) && other;
  return print(withoutBrackets(respell(tokens, { ...context, division: division || undefined })));
}

/** Only constants, the current time and random UUIDs are translated. */
export function translateDefault(column: SqlColumn, catalogue: Catalogue, to: EngineName): string | undefined {
  const sql = translate(column.default ?? "", { catalogue, to, names: [] }) ?? "";
  if (/^(?:now\(\d?\)|current_timestamp(?:\(\d?\))?|localtimestamp|datetime\('now'\))$/i.test(sql))
    return "CURRENT_TIMESTAMP";
  if (/^(?:gen_random_uuid|uuid_generate_v4|uuid)\(\)$/i.test(sql))
    return to === "SQLite" ? undefined : to === "MySQL" ? "uuid()" : "gen_random_uuid()";
  if (/^curdate\(\)$/i.test(sql)) return "CURRENT_DATE";
  const type = parseSqlType(column.type, catalogue);
  if (type.base === "boolean" && /^'?[01]'?$/.test(sql)) return sql.includes("1") ? "true" : "false";
  if (/^'0000-00-00/.test(sql)) return undefined;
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
  // MySQL can index the start of a column, as in "name"(20).
  const isPrefix = ([name, length]: SqlToken[]): boolean => name?.kind === "name" && is(length, "(");
  const terms = index.terms.map((term) =>
    context.catalogue.engine === "MySQL" && isPrefix(term) ? term.toSpliced(1, 1) : term,
  );
  return `(${terms.map((term) => print(respell(term, context))).join(", ")}) ${print(respell(rest, context))}`;
}
