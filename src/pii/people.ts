/** Finds the person whom each row is about, so that counts which let a value through can count people. */

import type { DeclaredKey } from "../schema/foreign-keys.js";
import type { Declaration } from "../schema/schema.js";
import { cellAt, Dictionary } from "../table/column.js";
import type { History } from "../table/histories/rows.js";
import { namingOf, subjectOfTable } from "../table/inference/id-names.js";
import { nullTest } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { presentCounts, type TypedColumn, type TypedTable } from "../table/typed.js";
import { MANY_IDS } from "./repeated-ids.js";

/** The person of each row of a table. Where a function gives none, each row is a person of its own. */
export interface People {
  /** A row that names nobody is a person of its own. */
  readonly personOf: Int32Array;
  /** The numbers in `personOf` are below this. */
  readonly size: number;
  /** In a database: the table in which these people are named first. Tables with one source share their numbers. */
  readonly source?: string;
  /** Whether nothing says that they are people: the rows merely belong together. */
  readonly isUnclear?: boolean;
}

const IDENTIFYING = ["email", "phone", "nationalId", "card", "iban", "account", "name", "username"];

/** How surely a column names its row's person: 3 for a person's id, 2 for personal data, 1 for any id that repeats. */
function rankOf(column: TypedColumn, isKey: boolean): { rank: number; distinct: number } | undefined {
  const { type, fake } = column.schema;
  const { subject, mark } = namingOf(column.name);
  const isOwn = subject === "person" && (type === "id" || isKey || (mark === "id" && type !== "ignore"));
  const isPersonal = fake !== undefined && IDENTIFYING.includes(fake) && !/(?:^|\b|_)(?:by|to)$/i.test(column.name);
  const isStaff = subject === "staff" || namingOf(column.name.replace(/name|e-?mail|phone/i, "")).subject === "staff";
  if (isStaff || !(isOwn || isPersonal || type === "id")) return undefined;
  const counts = presentCounts(column);
  const rows = counts.reduce((total, [, count]) => total + count, 0);
  if (2 * rows < column.codes.length || (!isOwn && counts.length < MANY_IDS)) return undefined;
  const rank = isOwn ? 3 : isPersonal ? 2 : Number(counts.length < rows);
  return rank > 0 ? { rank, distinct: counts.length } : undefined;
}

function bestColumn({ columns }: TypedTable, keys: readonly string[]) {
  const ranked = columns.flatMap((column, position) => {
    const found = rankOf(column, keys.includes(column.name));
    return found ? { ...found, position } : [];
  });
  return ranked.sort((a, b) => b.rank - a.rank || b.distinct - a.distinct).at(0);
}

/** The position of the column that names each row's person, if one does. */
export function personColumn(table: TypedTable): number | undefined {
  return bestColumn(table, [])?.position;
}

/** Each row's cells in some columns as one text, or undefined if one is null. */
function keysIn(columns: readonly TypedColumn[]): (row: number) => string | undefined {
  const tests = columns.map(({ schema }) => nullTest(schema));
  return (row) => {
    const cells = columns.map((column) => cellAt(column, row));
    if (cells.some((cell, i) => tests[i](cell))) return undefined;
    return cells.map((cell) => String(cell).replace(/\.0+$/, "")).join("\0");
  };
}

const columnsNamed = (table: TypedTable, names: readonly string[]): TypedColumn[] =>
  names.flatMap((name) => table.columns.find((column) => column.name === name) ?? []);

/** Groups rows by some columns. The keys in `known` have their numbers, all below `first`, and others get new ones. */
function groupRows(columns: readonly TypedColumn[], known?: ReadonlyMap<string, number>, first = 0): People {
  const [keyOf, others] = [keysIn(columns), new Dictionary()];
  const byCode = new Int32Array(columns.length === 1 ? columns[0].cells.length : 0).fill(-1);
  const personOf = Int32Array.from(columns[0].codes, (code, row) => {
    if (byCode[code] >= 0) return byCode[code];
    const key = keyOf(row);
    if (key === undefined) return first + others.codeOf(row);
    const person = known?.get(key) ?? first + others.codeOf(key);
    if (byCode.length > 0) byCode[code] = person;
    return person;
  });
  return { personOf, size: first + others.cells.length };
}

/** The people of a table on its own: those of its declared entity, or else of the column that names them most surely. */
export function peopleOf(table: TypedTable, declaration: Declaration = {}): People | undefined {
  const history = declaration.history || undefined;
  const entity = columnsNamed(table, history?.entity ?? []);
  const keys = (declaration.foreignKeys ?? []).flatMap(({ columns }) => columns);
  const best = entity.length > 0 ? undefined : bestColumn(table, keys);
  if (!best && entity.length === 0) return undefined;
  const people = groupRows(best ? [table.columns[best.position]] : entity);
  return people.size < table.rowCount ? { ...people, isUnclear: best?.rank === 1 } : undefined;
}

/** Whether each row of a database's table is a person: by the table's name, or else by personal data that differs. */
export function holdsPeople(name: string, table: TypedTable): boolean {
  const subject = subjectOfTable(name);
  if (subject) return subject !== "thing";
  const isOwn = (column: TypedColumn): boolean =>
    /name|email|birth|nationalId/i.test(column.schema.fake ?? "") &&
    presentCounts(column).length > 0.8 * table.rowCount;
  return table.columns.some(isOwn);
}

/** Returns a function that gives the people of each table. A child's rows are about the people of the rows they refer to. */
export function peopleFinder(
  tableOf: (name: string) => TypedTable | undefined,
  declarations: ReadonlyMap<string, Declaration>,
): (name: string) => People | undefined {
  const found = new Map<string, People | undefined>();
  const through = (table: TypedTable, { columns, references, parentColumns }: DeclaredKey) => {
    const [parent, own] = [tableOf(references), columnsNamed(table, columns)];
    const subject = subjectOfTable(references);
    if (!parent || own.length === 0 || subject === "staff" || namingOf(columns[0]).subject === "staff") return [];
    const above = find(references);
    const isPeople = holdsPeople(references, parent);
    if (!above && !isPeople && (subject === "thing" || parent.rowCount < MANY_IDS)) return [];
    const keyOf = keysIn(columnsNamed(parent, parentColumns ?? declarations.get(references)?.primaryKey ?? []));
    const known = new Map<string, number>();
    for (let row = 0; row < parent.rowCount; row++) known.set(keyOf(row) ?? "", above?.personOf[row] ?? row);
    const people = groupRows(own, known, above?.size ?? parent.rowCount);
    const isUnclear = above ? above.isUnclear : !isPeople;
    return { ...people, source: above?.source ?? references, isUnclear };
  };
  const search = (name: string, table: TypedTable): People | undefined => {
    const declaration = declarations.get(name) ?? {};
    const keys = (declaration.foreignKeys ?? []).filter(({ references }) => references !== name);
    if (subjectOfTable(name) === "thing" && keys.length === 0) return undefined;
    const isPeople = holdsPeople(name, table);
    if (isPeople && declaration.primaryKey?.length === 1) return undefined;
    const linked = keys.flatMap((key) => through(table, key));
    const own = peopleOf(table, {});
    const ranked = [...linked, ...(own ? [{ ...own, source: name }] : [])]
      .filter(({ isUnclear }) => !isUnclear || !(isPeople || subjectOfTable(name) === "thing"))
      .map((people) => ({ people, distinct: new Set(people.personOf).size }));
    const isWeak = ({ people }: (typeof ranked)[number]): number =>
      2 * Number(!!people.isUnclear) + Number(people.source === name);
    return ranked.sort((a, b) => isWeak(a) - isWeak(b) || b.distinct - a.distinct)[0]?.people;
  };
  function find(name: string): People | undefined {
    if (!found.has(name)) {
      // The first entry ends a cycle of keys.
      const table = tableOf(name);
      found.set(name, undefined).set(name, table && search(name, table));
    }
    return found.get(name);
  }
  return find;
}

/** A table whose columns count the entities of its histories as people, unless they count others already or those are few. */
export function countingEntities(table: TypedTable, history: History | undefined): TypedTable {
  if (!history || table.columns.some(({ privacy }) => privacy?.holders)) return table;
  const { personOf, size } = peopleOf(table) ?? groupRows(history.entity.map((position) => table.columns[position]));
  if (size < MANY_IDS) return table;
  const columns = table.columns.map((column) => {
    const { cells, codes, privacy } = column;
    return { ...column, privacy: { ...privacy, holders: { cells, codes, personOf, size } } };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}
