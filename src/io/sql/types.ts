/** Parses a column's declared type, from any engine. */
import type { Kind } from "../../table/origin.js";
import type { Catalogue, SqlColumn } from "./catalogue.js";
import { tokenize } from "./tokens.js";

/** Each type by its names, in lower case and without a size, and the kind of its values. */
const BASES = {
  smallint: ["number", /^(?:smallint|int2|u?tinyint)$/],
  integer: ["number", /^(?:integer|int4?|mediumint|usmallint)$/],
  bigint: ["number", /^(?:bigint|int8|uinteger|unsigned big int|oid)$/],
  decimal: ["number", /^(?:numeric|decimal|money|ubigint|u?hugeint)$/],
  float: ["number", /^(?:real|float[48]?|double(?: precision)?)$/],
  boolean: ["boolean", /^bool(?:ean)?$/],
  text: [
    "text",
    /^(?:text|clob|(?:\w+\.)?citext|name|string|bpchar|"char"|(?:n|var|nvar|varying |native )?char(?:acter)?2?(?: varying)?)$/,
  ],
  date: ["date", /^date$/],
  time: ["time", /^time(?: without time zone|_ns)?$/],
  timestamp: ["timestamp", /^(?:datetime|timestamp(?: without time zone|_[mn]?s)?)$/],
  timestamptz: ["timestamptz", /^(?:timestamptz|timestamp with time zone)$/],
  json: ["json", /^(?:jsonb?|struct|map)$/],
  uuid: ["text", /^uuid$/],
  bytes: ["text", /^(?:blob|bytea|(?:var)?binary)$/],
  enum: ["text", /^enum$/],
  set: ["text", /^set$/],
  interval: ["text", /^interval/],
  address: ["text", /^inet$/],
  other: ["text", /^/],
} as const satisfies Record<string, readonly [Kind, RegExp]>;

type Base = keyof typeof BASES;

export interface SqlType {
  readonly base: Base;
  /** The most characters of text, or the precision and scale of a decimal. */
  readonly size: readonly number[];
  readonly labels?: readonly string[];
  readonly unsigned?: boolean;
  /** Whether a value is a list of these. */
  readonly list?: boolean;
  /** The checks of its domains, which call the column VALUE. */
  readonly checks?: readonly string[];
}

export function kindOf({ base, list }: SqlType): Kind {
  return list ? "json" : BASES[base][0];
}

export const isInteger = ({ base, list }: SqlType): boolean => !list && base.includes("int") && base !== "interval";

export const isBytes = ({ base, list }: SqlType): boolean => base === "bytes" && !list;

/** SQLite's type affinity: integers have 64 bits, and an unknown name is judged by its substrings. */
function sqliteBase(name: string, base: Base): Base {
  if (name.includes("int")) return "bigint";
  if (kindOf({ base, size: [] }) !== "text" || base === "bytes") return base;
  return /real|floa|doub/.test(name) ? "float" : "text";
}

/** The names that only MySQL has, or that mean something else there. It reads and writes a TIMESTAMP in UTC. */
const MYSQL_BASES: readonly (readonly [RegExp, Base])[] = [
  [/^(?:tinyint\(1\)(?! .*zerofill)|bit\(1\))/, "boolean"],
  [/^(?:int(?:\(\d+\))? unsigned|bit\b)/, "bigint"],
  [/^smallint(?:\(\d+\))? unsigned/, "integer"],
  [/^year\b/, "smallint"],
  [/^timestamp\b/, "timestamptz"],
  [/^(?:tiny|medium|long)text\b/, "text"],
  [/^(?:tiny|medium|long)blob\b/, "bytes"],
  [/^inet[46]\b/, "address"],
];

/** Whether a collation of any engine takes `a` and `A` for equal. */
export const isCaseless = (collation = ""): boolean => /_ci$|\bnocase\b/i.test(collation);

/** Whether a column's values are equal if they differ only in case. */
export function ignoresCaseIn({ type, collation }: SqlColumn, catalogue: Catalogue): boolean {
  const own = catalogue.domains.find(({ spelling }) => spelling === type)?.type ?? type;
  return isCaseless(collation) || /\bcitext$/i.test(own);
}

export function parseSqlType(type: string, catalogue: Catalogue): SqlType {
  const element = catalogue.engine === "SQLite" ? type : type.replace(/(?:\[\d*\])+$/, "");
  if (element !== type) return { ...parseSqlType(element, catalogue), checks: undefined, list: true };
  const labels = catalogue.enums.find(({ spelling }) => spelling === type)?.labels;
  if (labels) return { base: "enum", size: [], labels };
  const domain = catalogue.domains.find(({ spelling }) => spelling === type);
  if (domain) {
    const inner = parseSqlType(domain.type, { ...catalogue, domains: catalogue.domains.filter((d) => d !== domain) });
    return { ...inner, checks: [...(inner.checks ?? []), ...domain.checks] };
  }
  const name = type
    .toLowerCase()
    .replace(/\s*\(.*\)/s, "")
    .replace(/\s+/g, " ")
    .replace(/(?: unsigned| zerofill)+$/, "")
    .trim();
  const named = (Object.keys(BASES) as Base[]).find((base) => BASES[base][1].test(name)) ?? "other";
  const isMysql = catalogue.engine === "MySQL";
  const own = isMysql ? MYSQL_BASES.find(([pattern]) => pattern.test(type.toLowerCase()))?.[1] : undefined;
  const base = catalogue.engine === "SQLite" ? sqliteBase(name, named) : (own ?? named);
  const within = tokenize(type, catalogue.engine)?.find(({ items }) => items)?.items ?? [];
  const texts = (kind: string): string[] => within.filter((token) => token.kind === kind).map(({ text }) => text);
  if (base === "enum") return { base, size: [], labels: texts("string") };
  const size = texts("number").map(Number);
  const isSized = (base === "text" || base === "decimal") && size.every(Number.isSafeInteger) && size[0] > 0;
  const unsigned = isMysql && BASES[base][0] === "number" && / unsigned\b/i.test(type);
  return { base, size: isSized ? size.slice(0, base === "text" ? 1 : 2) : [], ...(unsigned && { unsigned }) };
}
