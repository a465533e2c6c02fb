import { ForeignKey } from "../constraints/kinds/foreign-key.js";
import { KeyPaths } from "../constraints/paths.js";
import type { Link, Relation } from "./relation.js";

/** The tables as rules see them, in the same order, each with its keys in the order of `toParents`. */
export function keyPathsOf(relations: readonly Relation[]): KeyPaths {
  const keyOf = ({ child, columns, parent, type }: Link): ForeignKey => {
    const referenced = { table: parent.name, columns: parent.primaryKey };
    return new ForeignKey({ table: child.name, columns }, referenced, child.real.columns, type);
  };
  return new KeyPaths(
    relations.map(({ name, real, primaryKey, toParents, history }) => ({
      name,
      columns: real.columns,
      primaryKey,
      keys: toParents.map(keyOf),
      isOrdered: history?.order !== undefined,
    })),
  );
}
