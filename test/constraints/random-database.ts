/** Small SQLite databases with random keys, checks and unique indexes, and an oracle that checks rows in SQLite's own SQL. */
import sqlite from "node-sqlite3-wasm";
import { Random } from "../../src/base/random.js";
import type { Rows } from "../databases/support.js";
import { sqliteFile } from "../stores/support.js";

/** Each is spelt alike in SQLite and in a rule, but for the weekday. */
const CHECKS = [
  "made <= changed",
  "made < changed",
  "closed BETWEEN made AND changed",
  "low <= high",
  "low + high <= 150",
  "cost = low * 3",
  "kind <> 'c' OR low > 20",
  "(closed IS NULL) = (kind = 'a')",
  "slot BETWEEN 1 AND 12",
  "weekday",
];
const KEYED_CHECKS = ["up_id IS NOT NULL OR kind = 'b'", "up_id <> 3"];
const WEEKDAY = { rule: "isodow(made) <= 5", sqlite: "strftime('%w', made) NOT IN ('0', '6')" };
const UNIQUES = [["made"], ["slot", "kind"], ["made", "kind"], ["high", "low"]];
const KEYED_UNIQUES = [["up_id", "made"], ["up_id", "slot"], ["up_id", "kind"], ["up_id"]];
export const CONDITIONS = ["made >= '2022-03-01'", "changed < '2022-09-01'", "cost > 60", "kind = 'b'", "price < 40"];

export interface RandomTable {
  name: string;
  /** By column. */
  parents: Record<string, string>;
  checks: string[];
  /** Those that are passed as options. */
  rules: string[];
  unique: { columns: string[]; where?: string }[];
}

const day = (days: number): string => new Date(Date.UTC(2022, 0, 1 + days)).toISOString().slice(0, 10);

export function randomDatabase(seed: number, count: number): { path: string; tables: RandomTable[]; random: Random } {
  const random = new Random("database", seed);
  const some = <T>(list: T[], chance: number): T[] => list.filter(() => random.uniform() < chance);
  const tables: RandomTable[] = [];
  const statements: string[] = [];
  for (let index = 0; index < count; index++) {
    const name = `t${index}`;
    const parents: Record<string, string> = index > 0 ? { up_id: `t${random.below(index)}` } : {};
    if (index > 0 && random.uniform() < 0.4) parents.side_id = `t${random.below(index + 1)}`;
    const checks = [...some(CHECKS, 0.25), ...some(index > 0 ? KEYED_CHECKS : [], 0.2)];
    const unique: RandomTable["unique"] = [
      ...some(UNIQUES, 0.15),
      ...some(index > 0 ? KEYED_UNIQUES : [], 0.15),
      ...some(parents.side_id ? [["up_id", "side_id"]] : [], 0.4),
    ].map((columns) => ({ columns }));
    if (random.uniform() < 0.25) unique.push({ columns: [index > 0 ? "up_id" : "slot"], where: "kind = 'c'" });
    const rules = checks.includes("weekday") ? [WEEKDAY.rule.replace("made", `${name}.made`)] : [];
    const table = {
      name,
      parents,
      rules,
      unique,
      checks: checks.map((sql) => (sql === "weekday" ? WEEKDAY.sqlite : sql)),
    };
    tables.push(table);
    statements.push(`CREATE TABLE ${name} (id INTEGER PRIMARY KEY,
      ${Object.entries(parents)
        .map(([column, parent]) => `${column} INTEGER REFERENCES ${parent},`)
        .join("")}
      made DATE, closed DATE, changed DATE, kind TEXT, slot INTEGER, low INTEGER, high INTEGER, cost INTEGER, price INTEGER, total INTEGER
      ${table.checks
        .filter((sql) => sql !== WEEKDAY.sqlite)
        .map((sql) => `, CHECK (${sql})`)
        .join("")});`);
    for (const [i, { columns, where }] of unique.entries())
      statements.push(`CREATE UNIQUE INDEX ${name}_${i} ON ${name} (${columns}) ${where ? `WHERE ${where}` : ""};`);
    const [span, mayBeNull, copies] = [[20, 300][random.below(2)], random.uniform() < 0.3, random.uniform() < 0.5];
    for (let row = 0; row < 150 * (index + 1); row++) {
      const pick = (parent: string): string =>
        `(SELECT id FROM ${parent} LIMIT 1 OFFSET ${random.below(1000)} % max(1, (SELECT count(*) FROM ${parent})))`;
      const up = index === 0 || (mayBeNull && random.uniform() < 0.2) ? undefined : pick(parents.up_id);
      const above = (column: string): string => `(SELECT ${column} FROM ${parents.up_id} WHERE id = ${up})`;
      const [wait, kind, low] = [random.below(30), "abc"[random.below(3)], random.below(60)];
      const start = up ? `date(${above("made")}, '+${random.below(span)} days')` : `'${day(random.below(300))}'`;
      const cells = [
        ...Object.keys(parents).map((column) => (column === "up_id" ? (up ?? "NULL") : pick(parents[column]))),
        "made",
        kind === "a" ? "NULL" : `date(made, '+${wait} days')`,
        `date(made, '+${wait + random.below(10)} days')`,
        ...[`'${kind}'`, 1 + random.below(12), low, low + random.below(50), 3 * low],
        up && copies ? above("price") : 5 + random.below(90),
        random.below(500),
      ];
      const filter = rules.length > 0 ? WEEKDAY.sqlite : "true";
      statements.push(
        `INSERT OR IGNORE INTO ${name} SELECT NULL, ${cells} FROM (SELECT ${start} AS made) WHERE ${filter};`,
      );
    }
    if (index > 0 && random.uniform() < 0.5) {
      const sum = random.uniform() < 0.5 ? "count(*)" : "coalesce(sum(c.low), 0)";
      statements.push(`UPDATE ${parents.up_id} AS p SET total = (SELECT ${sum} FROM ${name} c WHERE c.up_id = p.id);`);
    }
  }
  return { path: sqliteFile(`BEGIN; ${statements.join("\n")} COMMIT;`), tables, random };
}

/** The queries for the rows that break a fact as a summary words it, one for each way to read it. */
function factQuery(text: string, tables: RandomTable[]): string[] | undefined {
  const [, name, column, operator, other] = /^(\w+)\.(\w+) (>=|<=|=) (\w+[.(](?!.* OR ).*)$/.exec(text) ?? [];
  // Facts about states and serial numbers have tests of their own.
  if (!name) return undefined;
  const parentsOf = (table: string) => Object.entries(tables.find((each) => each.name === table)?.parents ?? {});
  const isNamed = (table: string, key: string): boolean =>
    !other.includes(` by ${table}.`) || other.includes(` by ${table}.${key}`);
  const total = /^(?:count\((\w+)\)|(?:sum|min|max)\((\w+)\.)/.exec(other);
  if (total) {
    const child = total[1] ?? total[2];
    const [key] = parentsOf(child).find(([own, parent]) => parent === name && isNamed(child, own)) as string[];
    const aggregate = other.split(" by ")[0].replaceAll(`${child}.`, "c.");
    const value = total[1] ? "count(*)" : aggregate.startsWith("sum") ? `coalesce(${aggregate}, 0)` : aggregate;
    return [`${name} p WHERE p.${column} <> (SELECT ${value} FROM ${child} c WHERE c.${key} = p.id)`];
  }
  const [ancestor, theirs] = other.split(" ")[0].split(".");
  const joins = (table: string, passed: string[]): string[] =>
    parentsOf(table).flatMap(([key, parent]) => {
      if (passed.includes(parent) || !isNamed(table, key)) return [];
      const join = ` JOIN ${parent} ON ${parent}.id = ${table}.${key}`;
      return parent === ancestor ? join : joins(parent, [...passed, parent]).map((rest) => join + rest);
    });
  return joins(name, [name]).map(
    (join) => `${name}${join} WHERE NOT ${name}.${column} ${operator} ${ancestor}.${theirs}`,
  );
}

export interface Claims {
  /** SQL that holds in a table's rows, beside its checks. */
  rules?: [table: string, sql: string][];
  facts?: { text: string }[];
}

/** What some rows break of the tables' constraints and of a summary's claims. */
export function brokenBy(rows: Rows, tables: RandomTable[], { rules = [], facts = [] }: Claims): string[] {
  const database = new sqlite.Database();
  for (const { name, parents } of tables) {
    const columns = [
      "id",
      ...Object.keys(parents),
      ..."made closed changed kind slot low high cost price total".split(" "),
    ];
    const values = columns.map((column) => `value ->> '${column}' AS ${column}`);
    database.run(`CREATE TABLE ${name} AS SELECT ${values} FROM json_each(?)`, JSON.stringify(rows[name]));
  }
  const queries = tables.flatMap(({ name, parents, checks, unique }) => [
    ...checks.map((sql) => `${name} WHERE NOT (${sql})`),
    ...[{ columns: ["id"], where: undefined }, ...unique].map(
      ({ columns, where = "true" }) =>
        `${name} WHERE ${where} AND ${columns.join(" || ")} IS NOT NULL GROUP BY ${columns} HAVING count(*) > 1`,
    ),
    ...Object.entries(parents).map(([key, parent]) => `${name} WHERE ${key} NOT IN (SELECT id FROM ${parent})`),
  ]);
  for (const [table, sql] of rules) if (!sql.includes("isodow")) queries.push(`${table} WHERE NOT (${sql})`);
  const isBroken = (query: string): boolean => database.get(`SELECT 1 FROM ${query}`) !== null;
  // A fact does not say by which of several paths it reaches an ancestor, so it holds if it does by one.
  const broken = [
    ...queries.filter(isBroken),
    ...facts.map(({ text }) => text).filter((text) => factQuery(text, tables)?.every(isBroken)),
  ];
  database.close();
  return broken;
}
