/**
 * Takes the JSON of a column apart into typed tables, which are called groups. A group has a row for each object at one
 * path, and a column for each key. A key that always has a value of one scalar kind holds those values. Any other holds
 * the kind of its value, or "absent", and has a child group for each kind. A list has one for its length and one for its items.
 */

import { z } from "zod";
import { countBy, getOrInsert, indices, rowsWhere } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import { buildCells, type Cell, type Column, cellAt, tally } from "../../table/column.js";
import { namesPersonId } from "../../table/inference/id-names.js";
import { capped, FEWEST_COUNTED } from "../../table/privacy.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import { authorsOf } from "../authors.js";
import { mentionIn } from "../mentions.js";
import { type JsonValue, readJsonCell, SCALAR_KINDS } from "../nested.js";
import { secretSettings } from "../secret-settings.js";
import { DEFAULT_MIN_COUNT } from "../sensitive.js";
import { typeField, withCommonValues, withSharedExtremes } from "./field-types.js";
import { fakeUnder } from "./personal-field.js";

/** The most values in one generated cell. */
export const MOST_JSON_VALUES = 100_000;

const childShape = z.strictObject({
  kind: z.enum([...SCALAR_KINDS, "object", "list"]),
  /** The group of the value, of an object's members, of a tuple's items, or of the length of a list. */
  group: positionShape,
  /** For a list, and for an object whose keys are data, which is a list of keys and values. */
  items: z
    .strictObject({ group: positionShape, most: z.int().min(0).max(MOST_JSON_VALUES), areDistinct: z.boolean() })
    .optional(),
});
export type JsonChild = z.infer<typeof childShape>;

export const memberShape = z.strictObject({
  key: z.string(),
  /** The kind of the values that its column holds. Without it, the column holds kinds. */
  scalar: z.enum(SCALAR_KINDS).optional(),
  children: z.array(childShape).max(5),
});
export type JsonMember = z.infer<typeof memberShape>;

export interface FieldGroup {
  readonly members: readonly JsonMember[];
  /** One for each member. */
  readonly columns: readonly TypedColumn[];
  /** The row of the JSON column that each of its rows is from. */
  readonly rows: Uint32Array;
  readonly isInList: boolean;
}

export const ABSENT = "absent";
/** Keys are data if a path has so many `times` more than any one object there, but for a few `words`; or from so many `codes` on. */
const MAP = { times: 10, words: 200, codes: 20 };
/** Lists of one length up to this, such as coordinates, are tuples: each place is a field of its own. */
const LONGEST_TUPLE = 16;

/** The items of a list, or the keys and values of an object, as the rows of a group. */
export function itemRowsOf(value: JsonValue): JsonValue[][] {
  if (value.kind === "list") return value.items.map((item) => [item]);
  return value.kind === "object" ? [...value.members].map(([text, item]) => [{ kind: "string", text }, item]) : [];
}

/** The row of a child's group that a value is. */
export function childRowOf(value: JsonValue, child: JsonChild, keys: readonly string[]): (JsonValue | undefined)[] {
  if (value.kind !== "object" && value.kind !== "list") return [value];
  if (child.items)
    return [{ kind: "number", text: String(value.kind === "list" ? value.items.length : value.members.size) }];
  return value.kind === "list" ? [...value.items] : keys.map((key) => value.members.get(key));
}

/** What a member's column holds for a value. Null if the value is not of the member's one kind. */
export function memberCellOf({ scalar }: Pick<JsonMember, "scalar">, value: JsonValue | undefined): Cell {
  if (!scalar) return value?.kind ?? ABSENT;
  return value?.kind === scalar ? value.text : null;
}

/** The keys of some objects, each after the one that it first followed. */
function mergeKeys(objects: readonly ReadonlyMap<string, unknown>[]): string[] {
  const after = new Map<string | undefined, string | undefined>([[undefined, undefined]]);
  for (const object of objects) {
    let previous: string | undefined;
    for (const key of object.keys()) {
      if (!after.has(key)) after.set(key, after.get(previous)).set(previous, key);
      previous = key;
    }
  }
  const keys: string[] = [];
  for (let key = after.get(undefined); key !== undefined; key = after.get(key)) keys.push(key);
  return keys;
}

/** Whether the `keys` of some objects are data, such as ids or dates, and not the names of fields. */
function areData(keys: readonly string[], objects: readonly ReadonlyMap<string, unknown>[]): boolean {
  const widest = objects.reduce((most, { size }) => Math.max(most, size), 0);
  const uses = countBy(
    objects.flatMap((object) => [...object.keys()]),
    (key) => [key, 1],
  );
  const numbered = keys.filter((key) => /\d/.test(key)).length;
  // Settings that few users change are many too, but they are words that recur.
  const recur =
    numbered <= keys.length / 2 && keys.length <= MAP.words && [...uses.values()].every((count) => count > 1);
  const areMany =
    keys.length > MAP.times * widest
      ? !recur
      : keys.length > Math.max(MAP.codes, 2 * widest) && numbered >= 0.9 * keys.length;
  return areMany || fakeUnder("", keys) !== undefined;
}

function isTuple(lists: readonly (readonly JsonValue[])[]): boolean {
  const { length } = lists[0];
  if (length < 2 || length > LONGEST_TUPLE || lists.some((items) => items.length !== length)) return false;
  const isUniform = (kind: JsonValue["kind"]): boolean =>
    lists.every((items) => items.every((item) => item.kind === kind));
  return !isUniform("string") && !isUniform("object");
}

/** A value's name, by which it may be recognised as personal, and that of its object. */
interface Naming {
  readonly name: string;
  readonly parent: string;
}

const singular = (name: string): string => name.replace(/(?<=ss)es$|(?<![su])s$/, "");

class Shredder {
  readonly groups: FieldGroup[] = [];

  constructor(
    private readonly column: TypedColumn,
    private readonly authors: Int32Array,
    /** The fewest people who must have a key. */
    private readonly fewest: number,
  ) {}

  #isReplaced(cell: Cell): boolean {
    return this.column.privacy?.replaced?.areIn(String(cell)) === true;
  }

  /** Returns a function that makes a column for some rows, which knows their people and the cells that may not be kept. */
  #columnMaker(rows: Uint32Array): (name: string, cellOf: (i: number) => Cell, mayBeSecret: boolean) => Column {
    const { cells, codes, privacy } = this.column;
    const people = new Map<number, number>();
    const personOf = Int32Array.from(rows, (row) => getOrInsert(people, this.authors[row], () => people.size));
    return (name, cellOf, mayBeSecret) => {
      const own = buildCells(rows.length, cellOf);
      const withheld = new Set(mayBeSecret ? own.cells.filter((cell) => this.#isReplaced(cell)) : []);
      for (let i = 0; mayBeSecret && privacy?.withheld && i < rows.length; i++)
        if (privacy.withheld.has(cells[codes[rows[i]]])) withheld.add(cellOf(i));
      const holders = { ...own, personOf, size: people.size };
      return { name, storage: "text", ...own, privacy: { holders, withheld, replaced: privacy?.replaced } };
    };
  }

  /** `table` has a line for each of the `rows`, with a value for each of the `fields`. Returns the group's number. */
  add(
    fields: readonly (Naming & { key?: string })[],
    table: readonly (readonly (JsonValue | undefined)[])[],
    rows: Uint32Array,
    isInList: boolean,
  ): number {
    const [members, columns] = [[] as JsonMember[], [] as TypedColumn[]];
    const number = this.groups.push({ members, columns, rows, isInList }) - 1;
    const columnOf = this.#columnMaker(rows);
    const plain = fields.map(({ name, key = "" }, at) => {
      const scalar = SCALAR_KINDS.find((kind) => table.every((line) => line[at]?.kind === kind));
      members.push({ key, ...(scalar && { scalar }), children: [] });
      return columnOf(name, (i) => memberCellOf({ scalar }, table[i][at]), scalar === "string" || scalar === "number");
    });
    for (const [at, { scalar, children }] of members.entries()) {
      const column = plain[at];
      if (scalar === "string" || scalar === "number") {
        const withheld = new Set([...(column.privacy?.withheld ?? []), ...secretSettings(column, plain)]);
        const { minCount } = this.column.schema;
        const context = { isNumber: scalar === "number", parent: fields[at].parent, siblings: plain, minCount };
        columns.push(typeField({ ...column, privacy: { ...column.privacy, withheld } }, context));
        continue;
      }
      const category: TypedColumn = { ...column, schema: { type: scalar ?? "category", nulls: [] } };
      columns.push((scalar && withCommonValues(category, this.column.schema.minCount ?? 1)) || category);
      for (const kind of scalar ? [] : childShape.shape.kind.options) {
        const own = rowsWhere(table.length, (i) => table[i][at]?.kind === kind);
        const values = Array.from(own, (i) => table[i][at] as JsonValue);
        const ownRows = own.map((i) => rows[i]);
        if (own.length > 0) children.push(this.#child(kind, values, ownRows, fields[at], isInList));
      }
    }
    return number;
  }

  #child(
    kind: JsonChild["kind"],
    values: JsonValue[],
    rows: Uint32Array,
    naming: Naming,
    isInList: boolean,
  ): JsonChild {
    const single = (fields: readonly (Naming & { key?: string })[]): JsonChild => {
      const keys = fields.map(({ key = "" }) => key);
      const table = values.map((value) => childRowOf(value, { kind, group: 0 }, keys));
      return { kind, group: this.add(fields, table, rows, isInList) };
    };
    const item = { ...naming, name: singular(naming.name), key: undefined };
    if (kind === "list") {
      const lists = values.map((value) => (value.kind === "list" ? value.items : []));
      return isTuple(lists) ? single(lists[0].map(() => item)) : this.#list(kind, values, rows, [item], isInList);
    }
    if (kind !== "object") return single([{ ...naming, key: undefined }]);
    const objects = values.flatMap((value) => (value.kind === "object" ? [value.members] : []));
    const keys = mergeKeys(objects);
    const names = keys.filter((key) => !mentionIn(key) && !this.#isReplaced(key));
    const isMap = keys.length > 2 * names.length || areData(keys, objects);
    if (isMap) return this.#list(kind, values, rows, [{ name: "", parent: "" }, item], isInList);
    const shared = this.#sharedKeys(objects, rows);
    return single(names.filter((key) => shared.has(key)).map((key) => ({ key, name: key, parent: naming.name })));
  }

  /** The keys that enough people have. A rarer one may be what a person typed, such as a name or an id. */
  #sharedKeys(objects: readonly ReadonlyMap<string, unknown>[], rows: Uint32Array): Set<string> {
    const people = new Map<string, Set<number>>();
    for (const [i, object] of objects.entries()) {
      for (const key of object.keys()) {
        const own = getOrInsert(people, key, () => new Set());
        if (own.size < this.fewest) own.add(this.authors[rows[i]]);
      }
    }
    return new Set([...people].flatMap(([key, own]) => (own.size < this.fewest ? [] : key)));
  }

  #list(
    kind: JsonChild["kind"],
    values: JsonValue[],
    rows: Uint32Array,
    fields: Naming[],
    isInList: boolean,
  ): JsonChild {
    const lists = values.map(itemRowsOf);
    const counts = this.#columnMaker(rows)("", (i) => String(Math.min(lists[i].length, MOST_JSON_VALUES)), false);
    const typed: TypedColumn = { ...counts, schema: { type: "integer", nulls: [] } };
    const lengths = withSharedExtremes(typed, this.column.schema.minCount ?? 1) ?? typed;
    const members: JsonMember[] = [{ key: "", scalar: "number", children: [] }];
    const group = this.groups.push({ members, columns: [lengths], rows, isInList }) - 1;
    const most = [...tally(capped(lengths)).keys()].reduce((a: number, b) => Math.max(a, Number(b)), 0);
    const itemRows = Uint32Array.from(lists.flatMap((items, i) => items.map(() => rows[i])));
    const textOf = ([value]: JsonValue[]): unknown => ("text" in value ? value.text : value);
    const areDistinct = lists.every((items) => new Set(items.map(textOf)).size === items.length);
    const items = this.add(itemRows.length > 0 ? fields : [], lists.flat(), itemRows, true);
    return { kind, group, items: { group: items, most, areDistinct } };
  }
}

/** Each row's person by a field such as an e-mail address, if one repeats among so many values that it is no shared one. */
function authorsByField(groups: readonly FieldGroup[], rowCount: number): Int32Array | undefined {
  const identifies = ({ name, schema, cells }: TypedColumn): boolean =>
    cells.length >= FEWEST_COUNTED &&
    (schema.type === "id" ? namesPersonId(name) : /^(?:email|name|phone)$/.test(`${schema.fake}`));
  const [field] = groups
    .flatMap(({ columns, rows, isInList }) =>
      isInList ? [] : columns.filter(identifies).map((column) => ({ ...column, rows })),
    )
    .sort((a, b) => b.cells.length - a.cells.length);
  if (!field || field.cells.length === field.rows.length) return undefined;
  const [authors, isNull] = [Int32Array.from(indices(rowCount)), nullTest(field.schema)];
  for (const [i, row] of field.rows.entries()) if (!isNull(cellAt(field, i))) authors[row] = rowCount + field.codes[i];
  return authors;
}

/** The fields that hold values, each with a path such as `$.items[].price`. Keys that are data are `*`. */
export function listFields(groups: readonly FieldGroup[]): { path: string; column: TypedColumn }[] {
  const within = (group: number, pathOf: (key: string, at: number) => string): ReturnType<typeof listFields> =>
    groups[group].members.flatMap(({ key, scalar, children }, at) => {
      const path = pathOf(key, at);
      if (scalar) return { path, column: groups[group].columns[at] };
      return children.flatMap(({ kind, group: own, items }) => {
        if (items)
          return within(items.group, (_, place) => path + (kind === "list" ? "[]" : [".* (key)", ".*"][place]));
        return within(
          own,
          (name, place) => path + (kind === "object" ? `.${name}` : kind === "list" ? `[${place}]` : ""),
        );
      });
    });
  return groups.length > 0 ? within(0, () => "$") : [];
}

const shredded = new WeakMap<TypedColumn, readonly FieldGroup[]>();

/** Whether the JSON in a column's cells, if there is any, is generated field by field. */
export const mayHaveFields = ({ schema }: Pick<TypedColumn, "schema">): boolean =>
  schema.type === "text" && !schema.fake;

/** The groups of a column, each before its children. The first has one member, the cell. None if no cell holds JSON. */
export function fieldGroupsOf(column: TypedColumn): readonly FieldGroup[] {
  if (!mayHaveFields(column)) return [];
  const known = shredded.get(column);
  if (known) return known;
  const isNull = nullTest(column.schema);
  const values = column.cells.map((cell) => (isNull(cell) ? undefined : readJsonCell(cell)));
  const rows = rowsWhere(column.codes.length, (row) => values[column.codes[row]] !== undefined);
  if (rows.length === 0) return [];
  const table = Array.from(rows, (row) => [values[column.codes[row]]]);
  const shred = (authors: Int32Array): FieldGroup[] => {
    // A column of fewer people keeps the keys that all of them have.
    const people = new Set(rows.map((row) => authors[row])).size;
    const shredder = new Shredder(column, authors, Math.min(people, column.schema.minCount ?? DEFAULT_MIN_COUNT));
    shredder.add([{ name: column.name, parent: "" }], table, rows, false);
    return shredder.groups;
  };
  const byRows = shred(authorsOf(column));
  const authors = column.privacy?.holders ? undefined : authorsByField(byRows, column.codes.length);
  const groups = authors ? shred(authors) : byRows;
  shredded.set(column, groups);
  return groups;
}
