/** The paths of foreign keys between the tables of a database, and how a rule names one. */

import type { Heading } from "../expression/bind.js";
import { plainName } from "../table/sql-quoting.js";
import type { ForeignKey } from "./kinds/foreign-key.js";

export interface LinkedTable {
  readonly name: string;
  readonly columns: readonly Heading[];
  readonly primaryKey: readonly number[];
  readonly keys: readonly ForeignKey[];
  /** Whether it holds histories with an order. */
  readonly isOrdered?: boolean;
}

/** Messages list no more paths than these. */
const MOST_PATHS = 4;

/** The item with a name, as it is spelt or else in another case. */
export function itemNamed<Item extends { readonly name: string }>(items: readonly Item[], name: string) {
  const folded = name.toLowerCase();
  return items.find((item) => item.name === name) ?? items.find((item) => item.name.toLowerCase() === folded);
}

export class KeyPaths {
  constructor(readonly tables: readonly LinkedTable[]) {}

  table(name: string): LinkedTable {
    return itemNamed(this.tables, name) as LinkedTable;
  }

  /** The table at the end of a path. */
  endOf(from: LinkedTable, path: readonly ForeignKey[]): LinkedTable {
    return path.length === 0 ? from : this.table(path[path.length - 1].parent.table);
  }

  #leadsTo(from: LinkedTable, to: LinkedTable, avoided: readonly LinkedTable[]): boolean {
    const reached = new Set([from]);
    for (const table of reached) {
      const parents = table.keys.map((key) => this.table(key.parent.table));
      for (const parent of parents) if (!avoided.includes(parent)) reached.add(parent);
    }
    return reached.has(to);
  }

  /** The first few paths up from one table to another, the shortest first. None passes a table twice. */
  between(from: LinkedTable, to: LinkedTable): ForeignKey[][] {
    if (from === to) return from.keys.filter((key) => key.parent.table === to.name).map((key) => [key]);
    const found: ForeignKey[][] = [];
    const extend = (passed: readonly LinkedTable[], path: readonly ForeignKey[]): void => {
      const { keys } = passed[passed.length - 1];
      for (const key of keys) if (key.parent.table === to.name) found.push([...path, key]);
      for (const key of keys) {
        const next = this.table(key.parent.table);
        if (found.length >= MOST_PATHS || next === to || passed.includes(next)) continue;
        if (this.#leadsTo(next, to, passed)) extend([...passed, next], [...path, key]);
      }
    };
    extend([from], []);
    return found.sort((a, b) => a.length - b.length).slice(0, MOST_PATHS);
  }

  /** The one key of a table that has a column of this name, or else that refers to a table of this name. */
  keyNamed({ keys, columns }: LinkedTable, name: string): ForeignKey | undefined {
    const position = columns.indexOf(itemNamed(columns, name) as Heading);
    const byColumn = keys.filter((key) => key.columns.includes(position));
    const candidates = [
      byColumn,
      byColumn.filter((key) => key.columns.length === 1),
      keys.filter((key) => key.parent.table.toLowerCase() === name.toLowerCase()),
    ];
    return candidates.find(({ length }) => length === 1)?.[0];
  }

  /** The path that some names spell, one for each key. Undefined if a name is no key of the table reached so far. */
  follow(from: LinkedTable, steps: readonly string[]): ForeignKey[] | undefined {
    const path: ForeignKey[] = [];
    for (const step of steps) {
      const key = this.keyNamed(this.endOf(from, path), step);
      if (!key) return undefined;
      path.push(key);
    }
    return path;
  }

  /** A path as a rule writes it: `flights.origin`. */
  spell(path: readonly ForeignKey[]): string {
    const steps = path.map((key) => {
      const table = this.table(key.table);
      const names = key.columns.map((position) => table.columns[position].name);
      return names.find((name) => this.keyNamed(table, name) === key) ?? key.parent.table;
    });
    return [path[0].table, ...steps].map(plainName).join(".");
  }
}
