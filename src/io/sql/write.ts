/** Writes tables to a SQL database in one transaction, which starts only once all rows are there. */
import { getOrInsert } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { nearestNames, quote, quoteAll, quotePath } from "../../base/text.js";
import { recordsMigrations } from "../../schema/migrations.js";
import { sqlName } from "../../table/sql-quoting.js";
import { Table } from "../../table/table.js";
import { cannotWrite } from "../errors.js";
import type { TypedValue } from "../files/typed-value.js";
import { Spool } from "../spool.js";
import type { DatabaseSink, OutputPlan } from "../store.js";
import { createScratchFolder } from "../temporary.js";
import type { Catalogue, SqlTable } from "./catalogue.js";
import { catalogueIn, describeTable, findNamed, nameOf, parentsFirst } from "./catalogue.js";
import { SchemaCreator } from "./create.js";
import { checksOf, followedKey } from "./declarations.js";
import { type SqlTarget, sqlNames, sqlObjectName, type TableLoad, type TargetEngine, type TypedRow } from "./engine.js";
import { explainSqlError } from "./errors.js";
import { catalogueOfRows, INFERRED, typeOfColumn, withTypesThatHold } from "./inferred-types.js";
import { placeholderValue } from "./placeholders.js";
import { kindOf, parseSqlType } from "./types.js";
import { fitValue } from "./values.js";
import { withoutZeroDates } from "./zero-dates.js";

/** One transaction on a target. */
class Transaction {
  constructor(
    readonly target: SqlTarget,
    private readonly engine: TargetEngine,
    private readonly plan: OutputPlan,
    private readonly description: string,
    private readonly run: Run,
  ) {}

  #refuse(reason: string): never {
    throw cannotWrite(this.description, reason);
  }

  #place(table: SqlTable): string {
    return this.target.placeOf?.(table) ?? sqlObjectName(table, this.engine.hasSchemas);
  }

  async #withRows(tables: readonly SqlTable[]): Promise<SqlTable[]> {
    const filled: SqlTable[] = [];
    for (const table of tables) {
      const rows = await this.target.query(`SELECT 1 FROM ${this.#place(table)} LIMIT 1`);
      if (rows.length > 0) filled.push(table);
    }
    return filled;
  }

  /** Returns the tables that hold rows. Throws if they may not be emptied. */
  async checkReplaceable(tables: readonly SqlTable[], present: Catalogue): Promise<SqlTable[]> {
    const filled = await this.#withRows(tables);
    const names = filled.map(nameOf);
    if (filled.length > 0 && !this.plan.replace) {
      const which = filled.length === 1 ? `table ${quoteAll(names)} holds` : `the tables ${quoteAll(names)} hold`;
      this.#refuse(`${which} rows already; add --replace to replace them, or choose another target`);
    }
    const others = present.tables.filter((table) => !tables.includes(table));
    const children = others.filter(({ foreignKeys }) => foreignKeys.some(({ parent }) => names.includes(parent)));
    const dependants = await this.#withRows(children);
    if (dependants.length === 0) return filled;
    this.#refuse(
      `rows of ${quoteAll(dependants.map(nameOf))} refer to a table that would be replaced; write those tables too, or empty them`,
    );
  }

  /** The tables to be written that the target has. */
  existing(present: Catalogue): SqlTable[] {
    return this.plan.names.flatMap((name) => findNamed(present.tables, name) ?? []);
  }

  /** Refuses column names that the engine cannot tell apart, or that `table`, if it exists, does not have. */
  checkColumns(name: string, names: readonly string[], table: SqlTable | undefined): void {
    const { longestName = Infinity } = this.engine;
    const long = table ? undefined : [name, ...names].find((each) => [...each].length > longestName);
    if (long !== undefined) {
      this.#refuse(
        `the name ${quote(long, 200)} is longer than the ${longestName} characters that ${this.engine.name} allows; shorten it`,
      );
    }
    const fold = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
    const keys = this.engine.ignoresCase ? names.map(fold) : names;
    const repeated = keys.find((key, i) => keys.indexOf(key) < i);
    if (repeated !== undefined) {
      const alike = quoteAll(names.filter((_, i) => keys[i] === repeated));
      this.#refuse(
        `the columns ${alike} of table ${quote(name)} have the same name in ${this.engine.name}; rename them, or write CSV`,
      );
    }
    const unknown = table && names.find((each) => !findNamed(table.columns, each));
    if (!table || unknown === undefined) return;
    const known = table.columns.map(({ name }) => name);
    this.#refuse(
      `its ${describeTable(table)} has no column ${quote(unknown)} (${nearestNames(unknown, known)}); ` +
        "add the column, or drop the table to have it created",
    );
  }

  /** Drops the foreign keys of a new table that its rows cannot satisfy, with a warning. */
  #withKeysThatHold(table: SqlTable, catalogue: Catalogue, present: Catalogue, creator: SchemaCreator): SqlTable {
    const foreignKeys = table.foreignKeys.filter((key) => {
      const isWritten = this.plan.names.includes(key.parent);
      if (isWritten && (this.plan.isCopy || followedKey(key, catalogue))) return true;
      if (!isWritten && findNamed(present.tables, key.parent)) return true;
      const reason = isWritten ? "generated rows do not follow it" : `it has no table ${quote(key.parent)}`;
      creator.leaveOut(`the foreign key on ${quoteAll(key.columns)} of ${describeTable(table)}`, reason, table);
      return false;
    });
    return foreignKeys.length === table.foreignKeys.length ? table : { ...table, foreignKeys, body: undefined };
  }

  /** Creates the tables that the target lacks. */
  async create(catalogue: Catalogue, present: Catalogue, spools: ReadonlyMap<string, Spool>): Promise<SchemaCreator> {
    const creator = new SchemaCreator(this.target, this.engine, catalogue, present, this.run);
    const missing = parentsFirst(catalogue.tables)
      .flat()
      .filter((table) => spools.has(nameOf(table)) && !findNamed(present.tables, nameOf(table)));
    if (missing.length > 0) await creator.createTypes();
    await this.target.draft?.(missing);
    for (const table of missing) {
      const spool = spools.get(nameOf(table)) as Spool;
      const typed =
        catalogue.engine === this.engine.name
          ? table
          : withTypesThatHold(table, spool, catalogue, this.engine, this.run);
      const longest = (name: string): number => spool.statistics[spool.head.columnNames.indexOf(name)]?.longest ?? 0;
      await creator.createTable(this.#withKeysThatHold(typed, catalogue, present, creator), longest);
      for (const [position, name] of spool.head.columnNames.entries()) {
        if (table.columns.some((column) => column.name === name)) continue;
        const type = this.engine.typeName(parseSqlType(typeOfColumn(spool, position), INFERRED)) ?? "TEXT";
        await this.target.query(`ALTER TABLE ${this.#place(table)} ADD COLUMN ${sqlName(name)} ${type}`);
        this.target.noteColumns?.(table, [{ name, type }]);
      }
    }
    return creator;
  }

  /** Generated columns are left out, since the target computes them. `described` is the catalogue of the source. */
  #loadOf(table: SqlTable, spool: Spool, catalogue: Catalogue, described = catalogue): TableLoad {
    const source = findNamed(described.tables, nameOf(table));
    const blankOf = (name: string): TypedValue | null => {
      const column = this.plan.isCopy ? undefined : findNamed(source?.columns ?? [], name);
      const text = source && column && placeholderValue(column, source, described);
      return text === undefined ? null : { kind: "text", text };
    };
    const written = spool.head.columnNames.flatMap((name, position) => {
      const column = findNamed(table.columns, name);
      if (!column || column.generated !== undefined) return [];
      return [{ column, position, type: parseSqlType(column.type, catalogue), blank: blankOf(name) }];
    });
    const { run, plan } = this;
    const fit = (row: TypedRow): TypedRow =>
      written.map(({ position, type, blank }) => fitValue(row[position] ?? blank, type, !plan.isCopy));
    return {
      table,
      columns: written.map(({ column }) => column),
      names: sqlNames(written.map(({ column }) => column.name)),
      types: written.map(({ type }) => type),
      async *rows() {
        for await (const rows of spool.rows()) {
          yield rows.map(fit);
          await run.pause();
        }
      },
    };
  }

  async fill(spools: ReadonlyMap<string, Spool>, described: Catalogue | undefined): Promise<void> {
    const { target } = this;
    const present = await target.catalogue();
    const existing = this.existing(present);
    for (const [name, { head }] of spools) this.checkColumns(name, head.columnNames, findNamed(existing, name));
    const creator = await this.create(described ?? catalogueOfRows(spools, this.plan.declarations), present, spools);
    const { commitsDefinitions } = this.engine;
    if (commitsDefinitions) await creator.addIndexes();
    await target.lock?.(existing);
    const filled = await this.checkReplaceable(existing, present);
    const resumptions = (await target.suspendTriggers?.(existing)) ?? [];
    if (filled.length > 0) await target.clear(parentsFirst(filled).flat());

    const catalogue = await target.catalogue();
    const loads = new Map<SqlTable, TableLoad>();
    for (const [name, spool] of spools) {
      const table = findNamed(catalogue.tables, name);
      if (!table || loads.has(table)) {
        this.#refuse(`${this.engine.name} cannot give a table the name ${quote(name)}; rename the table`);
      }
      const load = this.#loadOf(table, spool, catalogue, described);
      loads.set(table, this.engine.hasZeroDates ? load : withoutZeroDates(load, this.run));
    }
    const groups = parentsFirst([...loads.keys()]);
    for (const [i, group] of groups.entries()) {
      this.run.report("writing", i, groups.length);
      await target.load(group.map((table) => loads.get(table) as TableLoad));
    }
    if (!commitsDefinitions) await creator.addIndexes().then(() => creator.finish());
    await target.afterLoad([...loads.keys()], catalogue);
    for (const sql of resumptions) await target.query(sql);
    await this.run.pause();
    await target.commit();
    if (commitsDefinitions) await creator.finish();
  }
}

/** Marks columns to be written verbatim: text-file columns that are text in the target, and dates for SQLite. */
function asTargetTakes(batch: Table, table: SqlTable | undefined, present: Catalogue): Table {
  const columns = batch.columns.map((column) => {
    const declared = table && findNamed(table.columns, column.name)?.type;
    const isText = declared ? kindOf(parseSqlType(declared, present)) === "text" && !column.origin : false;
    const isMoment = present.engine === "SQLite" && /^(?:date|time)/.test(column.origin?.kind ?? "");
    return isText || isMoment ? { ...column, origin: { kind: "text" as const } } : column;
  });
  return new Table(columns, batch.dialect, batch.rowCount);
}

/** Checks at once that the tables can be written. No connection stays open while the rows are being made. */
export async function openSqlSink(
  location: string,
  whole: OutputPlan,
  run: Run,
  engine: TargetEngine,
): Promise<DatabaseSink> {
  const plan = { ...whole };
  const transact = async <T>(work: (transaction: Transaction) => Promise<T>): Promise<T> => {
    try {
      const target = await engine.openTarget(location, plan.inputs, run);
      return await work(new Transaction(target, engine, plan, quotePath(location), run)).finally(() => target.close());
    } catch (error) {
      throw explainSqlError(error, cannotWrite, location);
    }
  };
  const present = await transact(async (transaction) => {
    const catalogue = await transaction.target.catalogue();
    // The target's own migration history is not overwritten.
    const isMigrationHistory = (name: string): boolean =>
      recordsMigrations(
        name,
        findNamed(catalogue.tables, name)?.columns.map((column) => column.name),
      ) && findNamed(catalogue.tables, name) !== undefined;
    if (!whole.names.every(isMigrationHistory)) plan.names = whole.names.filter((name) => !isMigrationHistory(name));
    const existing = transaction.existing(catalogue);
    await transaction.checkReplaceable(existing, catalogue);
    for (const name of plan.names) {
      const source = plan.definition.catalogue?.tables.find((table) => nameOf(table) === name);
      const names = plan.columnNames?.get(name) ?? source?.columns.map((column) => column.name) ?? [];
      transaction.checkColumns(name, names, findNamed(existing, name));
    }
    for (const table of existing) await transaction.target.checkWritable?.(table);
    if (existing.length < plan.names.length) await transaction.target.checkWritable?.();
    return catalogue;
  });

  const folder = await createScratchFolder("a draft of the output", run.temporaryFolder);
  const spools = new Map<string, Spool>();
  return {
    async write(name, batch) {
      if (!plan.names.includes(name)) return;
      const taken = asTargetTakes(batch, findNamed(present.tables, name), present);
      await getOrInsert(spools, name, () => new Spool(folder, spools.size, taken)).write(taken, run);
    },
    async checks(name, columns) {
      const table = plan.names.includes(name) ? findNamed(present.tables, name) : undefined;
      return table ? (await checksOf(table, present, { columns })).flatMap(({ rule }) => rule ?? []) : [];
    },
    async commit() {
      const [[name, { head }]] = spools;
      const catalogue = plan.definition.catalogue ?? (spools.size === 1 ? catalogueIn(head, name) : undefined);
      await transact((transaction) => transaction.fill(spools, catalogue));
      await folder.discard();
    },
    abort: folder.discard,
  };
}
