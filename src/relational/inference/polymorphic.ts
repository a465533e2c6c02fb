/** Finds polymorphic keys: an id beside a column whose values name tables, as `Post` and `App\\Models\\Post` name `posts`. */
import { sum } from "../../base/arrays.js";
import { indexRows, NO_KEY } from "../../constraints/keys.js";
import { findParents } from "../../constraints/polymorphic.js";
import type { DeclaredKey } from "../../schema/foreign-keys.js";
import type { Declaration } from "../../schema/schema.js";
import { type Column, commonestFirst, tally } from "../../table/column.js";
import { inferNulls } from "../../table/inference/infer.js";
import type { Table } from "../../table/table.js";
import { presentCounts, type TypedColumn } from "../../table/typed.js";
import { areSame, columnNames, isNamedId, type Name, tableNames } from "./names.js";

export const MOST_TYPES = 200;
/** The stems of the words that end a type column's name: `owner_type`, `record_class`, `table_name`. */
const TYPE_WORDS = /(?:^| )(?:type|kind|class|model|table|entity)(?: name)?$/;
/** The share of the rows with a type whose id must name a row of its table, if the two columns are named alike or not. */
export const LEAST_MATCHES = { alike: 0.5, unlike: 0.9 };

type Tables = ReadonlyMap<string, Table>;
type Declarations = ReadonlyMap<string, Declaration>;

/** Gives the one table that a type names, by all its words or without the namespaces that lead it. */
export function tableFinder(names: readonly string[]): (type: string) => string | undefined {
  const short = tableNames(names);
  const spellings = names.map((name, i) => [short[i], ...tableNames([name]), ...tableNames(name.split(".").slice(-1))]);
  return (type) => {
    const segments = type.split(/::|[\\./]/);
    for (const start of segments.keys()) {
      const [words] = tableNames([segments.slice(start).join(" ")]);
      const fitting = names.filter((name, i) => name === type || spellings[i].some((own) => areSame(words, own)));
      if (fitting.length > 0) return fitting.length === 1 ? fitting[0] : fitting.find((name) => name === type);
    }
    return undefined;
  };
}

function asKey(column: Column, { columns }: Declaration = {}): TypedColumn {
  const nulls = columns?.get(column.name)?.nulls ?? inferNulls(column.cells, "number");
  return { ...column, schema: { type: "id", nulls } };
}

class Search {
  readonly #tableOf: (type: string) => string | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly declarations: Declarations,
  ) {
    const parents = [...tables.keys()].filter((name) => declarations.get(name)?.primaryKey?.length === 1);
    this.#tableOf = tableFinder(parents);
  }

  /** How many rows of a type name a row of a table, and how many have an id at all. */
  #matches(columns: readonly TypedColumn[], references: string, type?: string): [found: number, rows: number] {
    const declaration = this.declarations.get(references);
    const key = this.tables.get(references)?.columns.find(({ name }) => name === declaration?.primaryKey?.[0]);
    if (!key) return [0, 0];
    const index = indexRows([asKey(key, declaration)]);
    const parentOf = findParents(index, columns, type === undefined ? undefined : { name: type });
    return [parentOf.filter((row) => row >= 0).length, parentOf.filter((row) => row !== NO_KEY).length];
  }

  /** The alternatives of a key by these two columns, the commonest type first, or none if their values say otherwise. */
  #keysBy(id: TypedColumn, types: TypedColumn, areAlike: boolean, rival?: DeclaredKey): DeclaredKey[] {
    const least = LEAST_MATCHES[areAlike ? "alike" : "unlike"];
    const named = commonestFirst(new Map(presentCounts(types))).flatMap(([cell]) => {
      const [type, references] = [String(cell), this.#tableOf(String(cell))];
      if (references === undefined) return [];
      const [found, rows] = this.#matches([id, types], references, type);
      return rows > 0 ? [{ key: { columns: [id.name, types.name], references, type, inferred: true }, found }] : [];
    });
    const found = sum(named.map((each) => each.found));
    const isEnough = found >= least * sum(presentCounts(id).map(([, rows]) => rows));
    // In `account_id` beside `account_type`, the type describes an account, though it may be "loan" or "card".
    const isBeaten = rival !== undefined && this.#matches([id], rival.references)[0] >= found;
    return isEnough && !isBeaten && (areAlike || named.length > 1) ? named.map(({ key }) => key) : [];
  }

  /** A table's foreign keys, with the polymorphic ones. One of those may replace a key that was inferred for its id. */
  foreignKeysOf(table: Table, declaration: Declaration): DeclaredKey[] {
    const { primaryKey = [], inferred } = declaration;
    let keys = declaration.foreignKeys ?? [];
    const names = columnNames(table.columnNames);
    const keyOn = ({ name }: Column): DeclaredKey | undefined => keys.find(({ columns }) => columns.includes(name));
    const isOpen = (column: Column): boolean =>
      String(primaryKey) !== column.name &&
      declaration.columns?.get(column.name)?.type !== "ignore" &&
      table.columnNames.indexOf(column.name) === table.columnNames.lastIndexOf(column.name);
    for (const [position, types] of table.columns.entries()) {
      const words = names[position].subject.join(" ");
      if (!isOpen(types) || keyOn(types) || names[position].marker || tally(types).size > MOST_TYPES) continue;
      const stem = words.replace(TYPE_WORDS, "").split(" ");
      const isAlike = ({ subject }: Name): boolean =>
        areSame(subject, stem) || areSame(subject, names[position].subject) || areSame([...subject, "type"], stem);
      const ids = table.columns.filter(
        (id, at) =>
          id !== types && isOpen(id) && (names[at].marker || (words !== stem.join(" ") && isAlike(names[at]))),
      );
      const alike = ids.filter((id) => isAlike(names[table.columns.indexOf(id)]));
      const unlike = ids.filter(
        (id) => TYPE_WORDS.test(words) && isNamedId(names[table.columns.indexOf(id)]) && !keyOn(id),
      );
      const fitting = (alike.length > 0 ? alike : unlike).flatMap((id) => {
        const rival = keyOn(id);
        if (rival && (!inferred?.foreignKeys || rival.columns.length > 1)) return [];
        const found = this.#keysBy(asKey(id, declaration), asKey(types, declaration), alike.length > 0, rival);
        return found.length > 0 ? [{ found, rival }] : [];
      });
      if (fitting.length === 1) keys = [...keys.filter((key) => key !== fitting[0].rival), ...fitting[0].found];
    }
    return keys;
  }
}

/** The declarations, with the polymorphic keys of the tables that are `open`. No catalogue can declare such a key. */
export function inferPolymorphicKeys(
  tables: Tables,
  declarations: Declarations,
  isOpen: (table: string) => boolean,
): Map<string, Declaration> {
  const search = new Search(tables, declarations);
  const inferred = new Map(declarations);
  for (const [name, table] of tables) {
    const declaration = declarations.get(name) ?? {};
    const foreignKeys = isOpen(name) ? search.foreignKeysOf(table, declaration) : [];
    if (foreignKeys.some((key) => key.inferred)) inferred.set(name, { ...declaration, foreignKeys });
  }
  return inferred;
}
