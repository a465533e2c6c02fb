import type { Link, Relation } from "./relation.js";

/** How much a key needs its parent to exist first. */
function urgency(link: Link): number {
  if (link.columns.every((position) => link.child.primaryKey.includes(position))) return 1e4;
  // Of two tables that refer to each other, the smaller is more like a parent.
  return (link.isOptional ? 1 : 100) * (link.parent.real.rowCount < link.child.real.rowCount ? 2 : 1);
}

/** The order in which tables are generated: parents first, and a cycle is cut at the keys that can best wait. */
export function generationOrder(relations: readonly Relation[]): Relation[] {
  const open = new Set(relations);
  const waiting = (relation: Relation): Link[] =>
    relation.toParents.filter(({ parent }) => parent !== relation && open.has(parent));
  const isInCycle = (relation: Relation): boolean => {
    const above = new Set(waiting(relation).map(({ parent }) => parent));
    for (const ancestor of above) for (const { parent } of waiting(ancestor)) above.add(parent);
    return above.has(relation);
  };
  const cost = (relation: Relation): number => waiting(relation).reduce((total, link) => total + urgency(link), 0);
  const ordered: Relation[] = [];
  while (open.size > 0) {
    const next =
      [...open].find((relation) => waiting(relation).length === 0) ??
      [...open].filter(isInCycle).reduce((a, b) => (cost(b) < cost(a) ? b : a));
    ordered.push(next);
    open.delete(next);
  }
  return ordered;
}

/** Whether a key is late: its parents do not exist yet when its rows are generated, so it is filled in last. */
export function isLate({ parent, child }: Link, order: readonly Relation[]): boolean {
  return order.indexOf(parent) >= order.indexOf(child);
}

/** For a table that refers to itself: each row's distance from its root. A loop is cut at one of its rows. */
export function depthsOf(parentOf: Int32Array): Int32Array {
  const depths = new Int32Array(parentOf.length).fill(-1);
  for (let start = 0; start < parentOf.length; start++) {
    const line: number[] = [];
    let row = start;
    for (; row >= 0 && depths[row] === -1; row = parentOf[row]) depths[line[line.push(row) - 1]] = -2;
    let depth = row < 0 ? -1 : Math.max(-1, depths[row]);
    for (const member of line.reverse()) depths[member] = ++depth;
  }
  return depths;
}
