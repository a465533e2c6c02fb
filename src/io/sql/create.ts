/**
 * Creates what a catalogue describes. Every statement is put together here, from quoted names and from pieces of SQL
 * that can neither leave their place in it nor call a function that changes anything. What a target refuses is left
 * out, with a warning.
 */
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { sqlName, sqlString } from "../../table/sql-quoting.js";
import type { Catalogue, QualifiedName, SqlColumn, SqlForeignKey, SqlIndex, SqlTable } from "./catalogue.js";
import { describeTable, findNamed, nameOf, warnAboutTable } from "./catalogue.js";
import { type SqlTarget, sequenceOf, sqlNames, sqlObjectName, type TargetEngine } from "./engine.js";
import { calledNames, flatten, is, isIdentifier, tokenize } from "./tokens.js";
import { translate, translateDefault, translateIndex } from "./translate.js";
import { ignoresCaseIn, isInteger, parseSqlType } from "./types.js";

/** An optional part of a table's definition, such as a default or a constraint. */
interface Clause {
  readonly what: string;
  /** Alternative SQL for it, best first. Empty if it cannot be translated. */
  readonly spellings: readonly string[];
  /** The position of the column that it follows. */
  readonly column?: number;
}

/** Where a catalogue lists each kind of object. */
const LISTS = { type: "enums", domain: "domains", sequence: "sequences" } as const;
const NO_EQUIVALENT = "it has no safe equivalent there";

const constraint = (name: string | undefined): string => (name === undefined ? "" : `CONSTRAINT ${sqlName(name)} `);

export class SchemaCreator {
  readonly #isNative: boolean;
  readonly #created: SqlTable[] = [];
  /** The type and collation that each column of a new table got. */
  readonly #definitions = new Map<SqlTable, Map<string, string>>();

  /** `present` is what the target has already. */
  constructor(
    private readonly target: SqlTarget,
    private readonly engine: TargetEngine,
    private readonly catalogue: Catalogue,
    private readonly present: Catalogue,
    private readonly run: Run,
  ) {
    this.#isNative = catalogue.engine === engine.name;
  }

  #place(place: QualifiedName): string {
    return this.target.placeOf?.(place) ?? sqlObjectName(place, this.engine.hasSchemas);
  }

  /** MySQL names a key or an index within its table, and other engines within its schema, as they do tables. */
  #indexName(name: string, table: SqlTable): string {
    if (this.#isNative || this.catalogue.engine !== "MySQL") return name;
    const names = this.catalogue.tables.flatMap((each) => [each, ...each.unique, ...each.indexes]);
    const isShared = names.filter((other) => other.name?.toLowerCase() === name.toLowerCase()).length > 1;
    return isShared ? `${table.name}_${name}` : name;
  }

  /** The columns of each key and index of a table. */
  #keysOf({ primaryKey, unique, foreignKeys, indexes }: SqlTable, onlyUnique = false): string[][] {
    const keys = [primaryKey ?? [], unique, onlyUnique ? [] : foreignKeys].flat().map(({ columns }) => columns);
    const indexed = indexes
      .filter((index) => index.unique || !onlyUnique)
      .map(({ body }) => flatten(tokenize(body, this.catalogue.engine)?.find(({ items }) => items)?.items ?? []));
    return [...keys, ...indexed.map((tokens) => tokens.filter(isIdentifier).map(({ text }) => text))];
  }

  /** The column whose type and collation a column takes: its own, or in some engines the one that it refers to. */
  #typeSource(column: SqlColumn, table: SqlTable, depth = 0): { column: SqlColumn; isNative: boolean } {
    const key = table.foreignKeys.find(({ columns }) => columns.includes(column.name));
    const own = { column, isNative: this.#isNative };
    if (!key || this.#isNative || !this.engine.keysShareTypes || depth > this.catalogue.tables.length) return own;
    const existing = findNamed(this.present.tables, key.parent);
    const parent = existing ?? findNamed([...this.#created, ...this.catalogue.tables], key.parent);
    const referred = findNamed(parent?.columns ?? [], key.parentColumns[key.columns.indexOf(column.name)] ?? "");
    if (!parent || !referred) return own;
    return existing ? { column: referred, isNative: true } : this.#typeSource(referred, parent, depth + 1);
  }

  #collate(collation: string | undefined): string {
    return collation ? `COLLATE ${sqlName(this.target.nearestCollation?.(collation) ?? collation)}` : "";
  }

  /** Empty if the column needs none, and undefined if the target has no equivalent. */
  #collation(own: SqlColumn, table: SqlTable): string | undefined {
    const { column, isNative } = this.#typeSource(own, table);
    const { collation } = column;
    if (isNative) return collation === table.collation ? "" : this.#collate(collation);
    // In MySQL every column of text has a collation, which is carried over only where it decides what is unique.
    const isCaseless = ignoresCaseIn(column, this.catalogue);
    const isUnique = this.#keysOf(table, true).some((key) => key.includes(own.name));
    if (this.catalogue.engine === "MySQL" && !(isCaseless && isUnique)) return "";
    if (isCaseless) return this.engine.caselessCollation;
    return collation === undefined ? "" : undefined;
  }

  leaveOut(what: string, reason: string, table?: SqlTable): void {
    const message = `${what} is left out of the ${this.engine.name} database: ${reason}`;
    this.run.warn({ code: "definition_left_out", message, table: table && nameOf(table) });
  }

  /** All SQL from a catalogue passes here. Undefined if it could leave its clause, or calls a forbidden function. */
  #validate(sql: string | undefined): string | undefined {
    const tokens = sql === undefined ? undefined : tokenize(sql, this.engine.name);
    if (!tokens?.length || calledNames(tokens).some((name) => this.target.forbidden?.has(name))) return undefined;
    // A comment of SQLite's may run to the end of the line.
    return sql?.includes("--") ? `${sql}\n` : sql;
  }

  /** SQL from the catalogue, validated and in the target's dialect. `names` are the columns and tables in scope. */
  #translated(sql: string, names: readonly (SqlColumn | SqlTable)[], value?: string): string | undefined {
    const context = { catalogue: this.catalogue, to: this.engine.name, names, value };
    return this.#validate(this.#isNative ? sql : translate(sql, context));
  }

  async #attempt(what: string, sql: string | undefined, table?: SqlTable): Promise<boolean> {
    const reason = sql === undefined ? NO_EQUIVALENT : await this.target.attempt(sql);
    if (reason !== undefined) this.leaveOut(what, reason, table);
    return reason === undefined;
  }

  async #createSchema({ schema }: QualifiedName): Promise<void> {
    if (schema === undefined || !this.engine.hasSchemas) return;
    await this.target.attempt(`CREATE SCHEMA IF NOT EXISTS ${sqlName(schema)}`);
  }

  /** Creates the extensions, enums, domains and sequences that tables may use. */
  async createTypes(): Promise<void> {
    if (!this.#isNative) return;
    const { extensions = [], enums, domains, sequences } = this.catalogue;
    for (const extension of extensions) {
      await this.#createSchema(extension);
      const schema = extension.schema === undefined ? "" : ` SCHEMA ${sqlName(extension.schema)}`;
      const sql = `CREATE EXTENSION IF NOT EXISTS ${sqlName(extension.name)}${schema}`;
      await this.#attempt(`the extension ${quote(extension.name)}`, sql);
    }
    const create = async (kind: keyof typeof LISTS, place: QualifiedName, rest?: string): Promise<void> => {
      if (findNamed<QualifiedName>(this.present[LISTS[kind]], nameOf(place))) return;
      await this.#createSchema(place);
      const sql = rest && `CREATE ${kind.toUpperCase()} ${this.#place(place)} ${rest}`;
      await this.#attempt(`the ${kind} ${quote(nameOf(place))}`, sql);
    };
    for (const type of enums) await create("type", type, `AS ENUM (${type.labels.map(sqlString)})`);
    for (const domain of domains) {
      const pieces = [domain.type, ...domain.checks].map((sql) => this.#validate(sql));
      const [type, ...checks] = pieces;
      const rest = `AS ${type} ${checks.map((sql) => `CHECK (${sql})`).join(" ")}`;
      await create("domain", domain, pieces.includes(undefined) ? undefined : rest);
    }
    for (const { increment, start, ...place } of sequences)
      await create("sequence", place, `INCREMENT BY ${increment}${start ? ` START WITH ${start}` : ""}`);
  }

  #typeName(own: SqlColumn, table: SqlTable, longest: number): string {
    const { column, isNative } = this.#typeSource(own, table);
    if (isNative) return column.type === "" ? "" : (this.#validate(column.type) ?? "TEXT");
    const type = parseSqlType(column.type, this.catalogue);
    const keys = this.#keysOf(table).filter((key) =>
      findNamed(
        key.map((name) => ({ name })),
        own.name,
      ),
    );
    const name = this.engine.typeName(type, { keyWidth: Math.max(0, ...keys.map((key) => key.length)), longest });
    if (name === undefined && type.base !== "enum") this.#warnOfText(own, table);
    return name ?? "TEXT";
  }

  #warnOfText({ name, type }: SqlColumn, table: SqlTable): void {
    const message = `the ${this.engine.name} database has no type ${quote(type)}, so ${describeTable(table, name)} is text there`;
    warnAboutTable(this.run, table, "column_type_changed", message, name);
  }

  async #valueClause(column: SqlColumn, table: SqlTable, type: string): Promise<string | undefined> {
    const { name, generatedSuffix, autoIncrement } = this.engine;
    if (column.generated !== undefined) {
      const sql = this.#translated(column.generated, table.columns);
      return sql && `GENERATED ALWAYS AS (${sql})${this.#isNative && column.virtual ? " VIRTUAL" : generatedSuffix}`;
    }
    const isCounter = !this.#isNative && sequenceOf(column) && isInteger(parseSqlType(column.type, this.catalogue));
    if (column.identity || isCounter) return autoIncrement(column, table, this.target);
    const sql = this.#validate(this.#isNative ? column.default : translateDefault(column, this.catalogue, name));
    return sql && (this.engine.defaultClause?.(sql, type) ?? `DEFAULT (${sql})`);
  }

  #foreignKey(key: SqlForeignKey, table: SqlTable): Clause {
    const parent = findNamed(this.present.tables, key.parent) ?? findNamed(this.catalogue.tables, key.parent);
    const plain =
      `FOREIGN KEY (${sqlNames(key.columns)}) ` +
      `REFERENCES ${this.#place(parent ?? { name: key.parent })} (${sqlNames(key.parentColumns)})`;
    const actions = [key.onDelete && ` ON DELETE ${key.onDelete}`, key.onUpdate && ` ON UPDATE ${key.onUpdate}`].join(
      "",
    );
    const canDefer = key.deferrable && !this.engine.commitsDefinitions;
    const timing = canDefer ? ` DEFERRABLE INITIALLY ${key.deferrable}` : "";
    const named = constraint(key.name) + plain;
    const what = `the foreign key on ${quoteAll(key.columns)} of ${describeTable(table)}`;
    return { what, spellings: [...new Set([named + actions + timing, plain + actions, plain])] };
  }

  async #clauses(table: SqlTable, types: readonly string[]): Promise<Clause[]> {
    const owner = describeTable(table);
    const clauses: Clause[] = [];
    const add = (what: string, sql: string | undefined, column?: number): void => {
      clauses.push({ what, spellings: sql === undefined ? [] : [sql], column });
    };
    const addNamed = (what: string, sql: string | undefined, name?: string): void => {
      clauses.push({ what, spellings: sql === undefined ? [] : [...new Set([constraint(name) + sql, sql])] });
    };
    const addCheck = (sql: string, spelt: string | undefined, name?: string): void =>
      addNamed(`the check ${quote(sql, 200)} of ${owner}`, spelt && `CHECK (${spelt})`, name);
    // Keys come first, since MySQL numbers rows only in a key.
    const { primaryKey, unique, checks, foreignKeys } = table;
    for (const key of [...(primaryKey ? [primaryKey] : []), ...unique]) {
      const what = `the key on ${quoteAll(key.columns)} of ${owner}`;
      const manner = [
        key.nullsNotDistinct ? " NULLS NOT DISTINCT" : "",
        key.deferrable ? ` DEFERRABLE INITIALLY ${key.deferrable}` : "",
      ];
      const [nulls, timing] = this.#isNative ? manner : ["", ""];
      if (!this.#isNative && manner.some(Boolean))
        this.leaveOut(`${manner.join("").trim()} of ${what}`, NO_EQUIVALENT, table);
      const spell = (nulls: string): string =>
        `${key === primaryKey ? "PRIMARY KEY" : "UNIQUE"}${nulls} (${sqlNames(key.columns)})${timing}`;
      const name = constraint(key.name && this.#indexName(key.name, table));
      clauses.push({ what, spellings: [...new Set([name + spell(nulls), spell(nulls), spell("")])] });
    }
    for (const [i, column] of table.columns.entries()) {
      const subject = describeTable(table, column.name);
      const collation = this.#collation(column, table);
      if (collation !== "") add(`the collation of ${subject}`, collation, i);
      if ((column.generated ?? column.identity ?? column.default) !== undefined) {
        add(
          `the ${column.generated ? "formula" : "default"} of ${subject}`,
          await this.#valueClause(column, table, types[i]),
          i,
        );
      }
      if (column.onUpdate)
        add(`ON UPDATE of ${subject}`, this.#isNative ? `ON UPDATE ${column.onUpdate}` : undefined, i);
      if (column.invisible) add(`INVISIBLE of ${subject}`, this.#isNative ? "INVISIBLE" : undefined, i);
      if (this.#isNative) continue;
      const type = parseSqlType(column.type, this.catalogue);
      for (const sql of type.checks ?? []) addCheck(sql, this.#translated(sql, table.columns, column.name));
      if (type.labels && !type.list && this.engine.typeName(type) === undefined) {
        const sql = `${sqlName(column.name)} IN (${type.labels.map(sqlString).join(", ")})`;
        addCheck(sql, sql);
      }
    }
    for (const { name, sql } of checks) addCheck(sql, this.#translated(sql, table.columns), name);
    if (!this.engine.addsForeignKeysLast) clauses.push(...foreignKeys.map((key) => this.#foreignKey(key, table)));
    return clauses;
  }

  /** `longest` gives the most characters in a value of a column. */
  async createTable(table: SqlTable, longest: (column: string) => number = () => 0): Promise<void> {
    const place = this.#place(table);
    this.#created.push(table);
    const body = this.#isNative && this.engine.keepsCreateText ? this.#validate(table.body) : undefined;
    const isColumnList = body !== undefined && is(tokenize(body, this.engine.name)?.[0], "(");
    if (isColumnList && (await this.target.attempt(`CREATE TABLE ${place} ${body}`)) === undefined) return;

    await this.#createSchema(table);
    const types = table.columns.map((column) => this.#typeName(column, table, longest(column.name)));
    const definitions = table.columns.map(
      (column, i) => [column.name, `${types[i]} ${this.#collation(column, table) ?? ""}`] as const,
    );
    this.#definitions.set(table, new Map(definitions));
    const { nullClause = ({ notNull }) => (notNull ? "NOT NULL" : ""), tableOptions } = this.engine;
    const options = tableOptions?.(this.#isNative ? this.#collate(table.collation) : "") ?? "";
    const statement = (clauses: readonly Clause[]): string => {
      const at = (column?: number): string[] =>
        clauses.filter((clause) => clause.column === column).map(({ spellings }) => spellings[0]);
      const columns = table.columns.map((column, i) =>
        [sqlName(column.name), types[i], ...at(i), nullClause(column)].filter(Boolean).join(" "),
      );
      return `CREATE TABLE ${place} (\n  ${[...columns, ...at(undefined)].join(",\n  ")}\n)${options}`;
    };
    const all = await this.#clauses(table, types);
    for (const { what, spellings } of all) if (spellings.length === 0) this.leaveOut(what, NO_EQUIVALENT, table);
    const clauses = all.filter(({ spellings }) => spellings.length > 0);
    const note = (taken: readonly Clause[]): void => {
      const isComputed = (i: number): boolean =>
        taken.some(({ column, spellings }) => column === i && spellings[0].startsWith("GENERATED ALWAYS AS ("));
      const columns = table.columns.map((column, i) => ({
        ...column,
        type: types[i],
        generated: isComputed(i) ? column.generated : undefined,
      }));
      this.target.noteColumns?.(table, columns);
    };
    if ((await this.target.attempt(statement(clauses))) === undefined) return note(clauses);

    const probe = async (sql: string): Promise<string | undefined> => {
      const reason = await this.target.attempt(sql);
      if (reason === undefined) await this.target.query(`DROP TABLE ${place}`);
      return reason;
    };
    // An error that no clause causes, such as a missing privilege, is thrown here.
    await this.target.query(`CREATE TABLE ${place} (${table.columns.map(({ name }) => `${sqlName(name)} TEXT`)})`);
    await this.target.query(`DROP TABLE ${place}`);
    for (const [i, column] of table.columns.entries()) {
      if ((await probe(`CREATE TABLE ${place} (c ${types[i]})`)) === undefined) continue;
      types[i] = "TEXT";
      this.#warnOfText(column, table);
    }
    const accepted: Clause[] = [];
    for (const clause of clauses) {
      const refusals: string[] = [];
      for (const sql of clause.spellings) {
        const reason = await probe(statement([...accepted, { ...clause, spellings: [sql] }]));
        if (reason === undefined) break;
        refusals.push(reason);
      }
      const spellings = clause.spellings.slice(refusals.length);
      if (spellings.length > 0) accepted.push({ ...clause, spellings });
      const what = spellings.length > 0 ? `a part of ${clause.what}` : clause.what;
      if (refusals.length > 0) this.leaveOut(what, refusals[0], table);
    }
    await this.target.query(statement(accepted));
    note(accepted);
  }

  #indexStatement(index: SqlIndex, table: SqlTable): string | undefined {
    const { catalogue, engine } = this;
    const context = { catalogue, to: engine.name, names: table.columns };
    const body = this.#validate(
      this.#isNative ? index.body : index.kind ? undefined : translateIndex(index.body, context),
    );
    if (body === undefined) return undefined;
    const own = this.#indexName(index.name, table);
    const name = engine.hasSchemas ? own : nameOf({ schema: table.schema, name: own });
    const [place, definitions = new Map()] = [this.#place(table), this.#definitions.get(table)];
    if (engine.indexStatement) return engine.indexStatement({ ...index, name, body }, place, definitions);
    return `CREATE ${index.unique ? "UNIQUE " : ""}INDEX ${sqlName(name)} ON ${place} ${body}`;
  }

  async #createIndexes(table: SqlTable): Promise<void> {
    for (const index of table.indexes) {
      const what = `the index ${quote(index.name)} of ${describeTable(table)}`;
      await this.#attempt(what, this.#indexStatement(index, table), table);
    }
  }

  async #addForeignKeys(table: SqlTable): Promise<void> {
    const alter = `ALTER TABLE ${this.#place(table)}`;
    for (const key of table.foreignKeys) {
      const { what, spellings } = this.#foreignKey(key, table);
      const reason = await this.target.attempt(`${alter} ADD ${spellings[0]}`);
      if (reason === undefined) continue;
      if (this.engine.commitsDefinitions) {
        // There are no rows yet, so it is the definition that was refused.
        let isAdded = false;
        for (const sql of spellings.slice(1))
          isAdded ||= (await this.target.attempt(`${alter} ADD ${sql}`)) === undefined;
        this.leaveOut(isAdded ? `a part of ${what}` : what, reason, table);
        continue;
      }
      // If the key is accepted without checking the rows, then the rows break it, which is an error.
      if (await this.#attempt(what, `${alter} ADD ${spellings[0]} NOT VALID`, table)) throw new Error(reason);
    }
  }

  async #createView(view: Catalogue["views"][number]): Promise<string | undefined> {
    const names = this.catalogue.tables.flatMap((table) => [table, ...table.columns]);
    const body = this.#translated(view.body, names);
    if (body === undefined) return NO_EQUIVALENT;
    await this.#createSchema(view);
    const reason = await this.target.attempt(`CREATE VIEW ${this.#place(view)} ${body}`);
    if (reason !== undefined || this.#isNative) return reason;
    // Some engines check a view only when it is used.
    const fault = await this.target.attempt(`EXPLAIN SELECT * FROM ${this.#place(view)}`);
    if (fault !== undefined) await this.target.query(`DROP VIEW ${this.#place(view)}`);
    return fault;
  }

  /** Retries until no more views succeed, since a view may depend on a later one. */
  async #createViews(views: Catalogue["views"]): Promise<void> {
    const reasons: (string | undefined)[] = [];
    for (const view of views) reasons.push(await this.#createView(view));
    if (reasons.includes(undefined)) return this.#createViews(views.filter((_, i) => reasons[i] !== undefined));
    for (const [i, view] of views.entries()) this.leaveOut(`the view ${quote(nameOf(view))}`, `${reasons[i]}`);
  }

  /** Adds the new tables' indexes and late foreign keys. */
  async addIndexes(): Promise<void> {
    for (const table of this.#created) await this.#createIndexes(table);
    for (const table of this.engine.addsForeignKeysLast ? this.#created : []) await this.#addForeignKeys(table);
  }

  /** Adds the views, if every table was created, and names what is never created. */
  async finish(): Promise<void> {
    const { tables, sequences, views, others } = this.catalogue;
    for (const { owner, ...sequence } of this.#isNative ? sequences : []) {
      const table = owner && findNamed(this.#created, owner.table);
      if (!table || findNamed(this.present.sequences, nameOf(sequence))) continue;
      const column = `${this.#place(table)}.${sqlName(owner.column)}`;
      await this.target.attempt(`ALTER SEQUENCE ${this.#place(sequence)} OWNED BY ${column}`);
    }
    const isWhole = this.#created.length === tables.length;
    if (isWhole) await this.#createViews(views.filter((view) => !findNamed(this.present.views, nameOf(view))));
    const missed = others.filter(({ table }) => (table === undefined ? isWhole : findNamed(this.#created, table)));
    for (const kind of new Set(missed.map(({ kind }) => kind))) {
      const names = missed.filter((other) => other.kind === kind).map(({ name }) => name);
      this.leaveOut(`the ${kind} ${quoteAll(names)}`, "to have it, create the schema first, as with your migrations");
    }
  }
}
