import { ForeignKey } from "../constraints/kinds/foreign-key.js";
import { KeyPaths } from "../constraints/paths.js";
import type { Link, Relation } from "./relation.js";

export function foreignKeyOf({ child, columns, parent, parentKey, type }: Link): ForeignKey {
  const referenced = { table: parent.name, columns: parentKey };
  return new ForeignKey({ table: child.name, columns }, referenced, child.real.columns, type);
}

/** The tables as rules see them, in the same order, each with its keys in the order of `toParents`. */
export function keyPathsOf(relations: readonly Relation[]): KeyPaths {
  return new KeyPaths(
    relations.map(({ name, real, primaryKey, toParents, history }) => ({
      name,
      columns: real.columns,
      primaryKey,
      keys: toParents.map(foreignKeyOf),
      isOrdered: history?.order !== undefined,
    })),
  );
}
