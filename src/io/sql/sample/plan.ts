/** Plans the reading of a database that is too large to hold: which rows to read, and what to count in SQL instead. */
import { clamp, sum } from "../../../base/arrays.js";
import { invalidData, invalidOption } from "../../../base/error.js";
import type { Run } from "../../../base/run.js";
import { counted, quote, quoteAll } from "../../../base/text.js";
import { childrenIn, type WholeDatabase, type WholeKey } from "../../../relational/synthesis/whole.js";
import type { DeclaredKey } from "../../../schema/foreign-keys.js";
import type { Declaration } from "../../../schema/schema.js";
import { sqlName } from "../../../table/sql-quoting.js";
import type { Table } from "../../../table/table.js";
import type { DatabaseSampling } from "../../store.js";
import { describeTable, nameOf, type SqlTable, warnAboutTable } from "../catalogue.js";
import { isInteger } from "../types.js";
import { chooseFamilies, type SampledTable } from "./families.js";
import { referenceOf, settleSampleKeys } from "./keys.js";
import type { SampleQueries, SqlReference } from "./queries.js";

/** The default size of a sample, and how many times as large a database must then be not to be read whole. */
const USUAL = { rows: 500_000, cells: 4_000_000, factor: 4 };
const HASHES = 2 ** 31;
/** A key gets extra rows if the sample would have fewer than this with both their ends. */
const FEWEST_LINKED = 30;
const FEWEST_EXTRA = 3;
const NUMBERED = /^\D{0,100}\d{1,99}\D{0,100}$/;
const EXAMINED_CELLS = 100;

type Counted = Pick<WholeKey, "histogram"> & { readonly keyed: number; readonly declared: DeclaredKey };

export class DatabaseSample {
  private constructor(
    private readonly queries: SampleQueries,
    private readonly rows: ReadonlyMap<SqlTable, number>,
    private readonly keys: ReadonlyMap<SqlReference, Counted>,
    private readonly sampled: ReadonlyMap<SqlTable, SampledTable>,
    /** Each table's primary and foreign keys. */
    readonly declarations: ReadonlyMap<string, Declaration>,
  ) {}

  /** Undefined if the database is to be read whole. */
  static async plan(queries: SampleQueries, sampling: DatabaseSampling, run: Run): Promise<DatabaseSample | undefined> {
    const { tables } = queries.catalogue;
    const rows = new Map<SqlTable, number>();
    for (const table of tables) rows.set(table, await queries.count(table));
    const [total, cells] = [
      sum([...rows.values()]),
      sum([...rows].map(([{ columns }, size]) => size * columns.length)),
    ];
    const budget = sampling.rows ?? Math.min(USUAL.rows, (USUAL.cells * total) / cells);
    if (!(total > (sampling.rows === undefined ? USUAL.factor : 2) * budget)) return undefined;

    const declarations = await settleSampleKeys(queries, sampling.schema);
    const keys = new Map<SqlReference, Counted>();
    for (const [i, table] of tables.entries()) {
      run.report("counting", i, tables.length);
      for (const declared of declarations.get(nameOf(table))?.foreignKeys ?? []) {
        const key = referenceOf(table, declared, tables, declarations);
        if (key) keys.set(key, { ...(await queries.childCounts(key)), declared });
        await run.pause();
      }
    }
    const asked = [sampling.keep || []].flat().flatMap((text) => [text, ...text.split(",").map((name) => name.trim())]);
    const kept = new Set(tables.filter((table) => asked.includes(nameOf(table))));
    for (const table of kept) for (const { child, parent } of keys.keys()) if (child === table) kept.add(parent);
    const children = new Map([...keys].map(([key, counts]) => [key, childrenIn(counts)]));
    const sampled = chooseFamilies({ rows, children, kept }, budget);
    if (sampled.size === 0) return undefined;
    const sample = new DatabaseSample(queries, rows, keys, sampled, declarations);
    await sample.#shrinkTo(2 * budget, run);
    await sample.#addLinkedRows();
    await sample.#addUnlinkedRows();
    if (sampling.countsPeople) await sample.#refuseUncountedPeople();
    return sample;
  }

  /** The columns whose hash chooses a row that follows no parent. */
  #ownColumns(table: SqlTable): readonly string[] {
    const names = table.columns.map(({ name }) => name);
    const key = this.declarations.get(nameOf(table))?.primaryKey;
    return key?.every((name) => names.includes(name)) ? key : names;
  }

  /** The condition that a row is in the sample. Undefined for a table that is read whole. */
  conditionOf(table: SqlTable, alias = "t"): string | undefined {
    const { queries } = this;
    const { family, owners = [] } = this.sampled.get(table) ?? {};
    if (!family) return undefined;
    const hash = queries.hash(this.#ownColumns(table), alias);
    const isBelow = `${hash} < ${Math.ceil(family.share * HASHES)}`;
    const isDrawn = family.extra.length > 0 ? `(${isBelow} OR ${hash} IN (${family.extra}))` : isBelow;
    if (owners.length === 0) return isDrawn;
    const has = owners.map((key) => queries.has(key, alias));
    const follows = owners.map(
      (key, i) => `${has[i]} AND ${queries.refersTo(key, alias, this.conditionOf(key.parent, `${alias}p`))}`,
    );
    // Without OR, an engine can join the tables instead of looking each row's parent up.
    const isCovered = owners.length === 1 && this.keys.get(owners[0])?.keyed === this.rows.get(table);
    return `(${[...follows, ...(isCovered ? [] : [`NOT (${has.join(" OR ")}) AND ${isDrawn}`])].join(" OR ")})`;
  }

  /** A few roots with very many descendants can make a sample far larger than its share. */
  async #shrinkTo(most: number, run: Run): Promise<void> {
    for (let round = 0; round < 3; round++) {
      let total = 0;
      for (const table of this.sampled.keys()) total += await this.queries.count(table, this.conditionOf(table));
      await run.pause();
      if (total <= most) return;
      for (const { family, owners } of this.sampled.values()) if (owners.length === 0) family.share /= 2;
    }
  }

  /** SQL for the hash of the root that a row descends from. */
  #rootHash(table: SqlTable, alias: string): string {
    const { queries } = this;
    const [owner] = (this.sampled.get(table) as SampledTable).owners;
    const own = queries.hash(this.#ownColumns(table), alias);
    if (!owner) return own;
    const parent = `${alias}p`;
    const link = `${queries.has(owner, alias)} AND ${queries.matches(owner, alias, parent)}`;
    const from = `${queries.placeOf(owner.parent)} ${parent} WHERE ${link}`;
    return `coalesce((SELECT min(${this.#rootHash(owner.parent, parent)}) FROM ${from}), ${own})`;
  }

  #follows(key: SqlReference): boolean {
    return this.sampled.get(key.child)?.owners.includes(key) ?? false;
  }

  /** Adds the roots of some rows of each key that few rows have, since nothing could be learned of it otherwise. */
  async #addLinkedRows(): Promise<void> {
    const { queries, sampled } = this;
    const shareOf = (table: SqlTable): number => sampled.get(table)?.family.share ?? 1;
    const rare = [...this.keys].flatMap(([key, { histogram }]) => {
      const [own, theirs] = [this.#follows(key) ? 1 : shareOf(key.child), shareOf(key.parent)];
      // The children of a parent that is left to chance count once, since they depend on that one draw.
      const linked = (count: number): number => (theirs < 1 ? theirs * (1 - (1 - own) ** count) : own * count);
      const expected = sum(histogram.map(([count, parents]) => parents * linked(count)));
      return own * theirs < 1 && expected > 0 && expected < FEWEST_LINKED ? key : [];
    });
    for (const key of rare) {
      const ends = [[key.child, "c"] as const, [key.parent, "t"] as const].filter(([table]) => sampled.has(table));
      const families = ends.map(([table]) => (sampled.get(table) as SampledTable).family);
      // The extra roots stay few beside the random ones.
      const roots = Math.min(...families.map(({ root, share }) => share * (this.rows.get(root) as number)));
      const limit = Math.round(clamp(roots / 10 / rare.length, FEWEST_EXTRA, FEWEST_LINKED));
      const join = `${queries.placeOf(key.child)} c JOIN ${queries.placeOf(key.parent)} t ON ${queries.matches(key, "c", "t")}`;
      const hashes = ends.map(([table, alias]) => this.#rootHash(table, alias));
      const order = hashes.map((_, i) => i + 1);
      const found = await queries.select(
        hashes,
        `${join} WHERE ${queries.has(key, "c")} ORDER BY ${order} LIMIT ${limit}`,
      );
      for (const row of found) for (const [i, hash] of row.entries()) families[i].extra.push(Number(hash));
    }
  }

  /** Adds some of the rows that lack a key, if they are few. The only root of a tree is one. */
  async #addUnlinkedRows(): Promise<void> {
    const { queries } = this;
    for (const [key, { keyed }] of this.keys) {
      const { child } = key;
      const [family, nulls] = [this.sampled.get(child)?.family, (this.rows.get(child) as number) - keyed];
      if (!family || nulls === 0 || family.share * nulls >= FEWEST_LINKED / 2) continue;
      const from = `${queries.placeOf(child)} t WHERE NOT (${queries.hasParent(key, "t")})`;
      const found = await queries.select([this.#rootHash(child, "t")], `${from} ORDER BY 1 LIMIT ${FEWEST_EXTRA}`);
      family.extra.push(...found.map(([hash]) => Number(hash)));
    }
  }

  /** How many rows of the sample refer by a key to a row that is not in it. */
  #countCut(key: SqlReference): Promise<number> {
    const { queries } = this;
    const isOutside = queries.refersTo(key, "t", `NOT (${this.conditionOf(key.parent, "tp")})`);
    return queries.count(
      key.child,
      `${this.conditionOf(key.child) ?? "true"} AND ${queries.has(key, "t")} AND ${isOutside}`,
    );
  }

  /** A row whose parent was not read counts as a person of its own, although that parent may be one of many of a person. */
  async #refuseUncountedPeople(): Promise<void> {
    for (const key of this.keys.keys()) {
      if (this.#follows(key) || key.child === key.parent || !this.sampled.get(key.parent)?.owners.length) continue;
      if ((await this.#countCut(key)) === 0) continue;
      throw invalidOption(
        `--hide-rare counts people, and a sample of the database cannot tell whom the rows of ${describeTable(key.child)} ` +
          `are about, since it lacks their rows of ${describeTable(key.parent)}; raise --read-rows to have all rows read`,
      );
    }
  }

  /** The greatest value of each column whose values in the sample are numbered, as ids that count up are. */
  async #greatestIn(table: SqlTable, data: Table): Promise<Map<string, string>> {
    const { queries } = this;
    const from = `${queries.placeOf(table)} t`;
    const numbered = data.columns.filter(({ name, cells }) => {
      const type = queries.typeOf(table, name);
      const some = cells.slice(0, EXAMINED_CELLS).filter((cell) => cell !== null);
      const isFit = isInteger(type) || (!type.list && ["text", "decimal"].includes(type.base));
      return isFit && some.length > 0 && some.every((cell) => NUMBERED.test(String(cell)));
    });
    if (numbered.length === 0) return new Map();
    const columns = numbered.map(({ name }) => ({
      sql: sqlName(name),
      isText: queries.typeOf(table, name).base === "text",
    }));
    let [values] = await queries.select(
      columns.map(({ sql, isText }) => (isText ? `max(length(${sql}))` : `max(${sql})`)),
      from,
    );
    // Of two numbered texts, the longer has the greater number.
    const longest = columns.map(({ sql, isText }, i) =>
      isText ? `max(CASE WHEN length(${sql}) = ${Number(values[i])} THEN ${sql} END)` : `max(${sql})`,
    );
    if (columns.some(({ isText }) => isText)) [values] = await queries.select(longest, from);
    return new Map(numbered.map(({ name }, i) => [name, String(values[i])]));
  }

  /** Measures the whole, and warns that `tables` are a sample of it. */
  async describe(tables: ReadonlyMap<string, Table>, run: Run): Promise<WholeDatabase> {
    const whole: WholeDatabase = { tables: [], keys: [] };
    for (const table of this.sampled.keys()) {
      const [name, rows] = [nameOf(table), this.rows.get(table) as number];
      const data = tables.get(name) as Table;
      if (data.rowCount === 0)
        throw invalidData(`the sample of the database has no row of ${describeTable(table)}; raise --read-rows`);
      whole.tables.push({ name, rows, greatest: await this.#greatestIn(table, data) });
    }
    const partial = new Set<string>();
    for (const [key, { histogram, keyed, declared }] of this.keys) {
      const { child, parent } = key;
      if (!this.sampled.has(child) && !this.sampled.has(parent)) continue;
      const childless = (this.rows.get(parent) as number) - sum(histogram.map(([, parents]) => parents));
      const isComplete = this.#follows(key) || !this.sampled.has(child);
      const { columns, references, type } = declared;
      const nulls = (this.rows.get(child) as number) - keyed;
      const all: WholeKey["histogram"] = childless > 0 ? [[0, childless], ...histogram] : histogram;
      whole.keys.push({ table: nameOf(child), columns, references, type, histogram: all, nulls, isComplete });
      if (!isComplete) partial.add(nameOf(parent));
      const orphans = keyed - childrenIn({ histogram });
      if (orphans === 0) continue;
      const message =
        `${describeTable(child, columns[0])} has ${counted(orphans, "orphan")}, which name no row of table ` +
        `${quote(references)}; in the output all such keys name a parent`;
      warnAboutTable(run, child, "orphan_keys", message, columns[0]);
    }
    const roots = [...this.sampled].flatMap(([table, { owners }]) => (owners.length === 0 ? nameOf(table) : []));
    const read = sum([...tables.values()].map(({ rowCount }) => rowCount));
    const lost = `, but facts about all the children of a row of ${quoteAll([...partial])}, such as totals or their numbering, may be lost`;
    const message =
      `the database has ${counted(sum([...this.rows.values()]), "row")}, of which ${read.toLocaleString("en-US")} are learned from: ` +
      `some of ${quoteAll(roots)}, with their descendants. Sizes and numbers of children are those of the whole` +
      `${partial.size > 0 ? lost : ""}; --read-rows sets how many are read`;
    run.warn({ code: "database_sampled", message });
    return whole;
  }
}
