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

/** Whether a key's parents do not exist yet when its rows are generated, so that it is filled in at the end. */
export function isLate({ parent, child }: Link, order: readonly Relation[]): boolean {
  return order.indexOf(parent) >= order.indexOf(child);
}
