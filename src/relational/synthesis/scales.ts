/** How many times its real rows each table of a database gets. */

import { invalidOption } from "../../base/error.js";
import { nearestNames, quote } from "../../base/text.js";
import type { RelationSpec } from "./spec.js";

/** One factor for all tables, or factors by table, with that of the others under `ALL_TABLES`. */
export type Scales = number | Readonly<Record<string, number>>;

const ALL_TABLES = "*";

export function overallScale(scale: Scales = 1): number {
  return typeof scale === "number" ? scale : (scale[ALL_TABLES] ?? 1);
}

export interface TableScale {
  readonly factor: number;
  /** Whether the user named the table, or an ancestor that it follows. */
  readonly source?: "named" | "ancestor";
}

/**
 * Each table's scale. One that is not named follows its nearest parent that is named or follows one: that of its first
 * key, if several are as near. `given` tells the tables whose rows the user gives.
 */
export function scalesOf(
  specs: readonly RelationSpec[],
  scale: Scales,
  given?: ReadonlyMap<string, unknown>,
): TableScale[] {
  const named = new Map(Object.entries(scale).filter(([name]) => name !== ALL_TABLES));
  const names = specs.map(({ name }) => name);
  for (const name of named.keys()) {
    if (!names.includes(name))
      throw invalidOption(`--scale names the unknown table ${quote(name)}; ${nearestNames(name, names)}`);
    if (given?.has(name)) throw invalidOption(`--scale names table ${quote(name)}, which is given; leave one out`);
    if (specs[names.indexOf(name)].kept)
      throw invalidOption(`--scale names table ${quote(name)}, whose real rows are kept; generate it with --no-keep`);
  }
  const scales: TableScale[] = [];
  const ancestors: Set<number>[] = [];
  for (const [index, { name, links }] of specs.entries()) {
    const parents = links.map(({ parent }) => parent).filter((parent) => parent < index);
    ancestors.push(new Set(parents.flatMap((parent) => [parent, ...ancestors[parent]])));
    const scaled = parents.filter((parent) => scales[parent].source);
    const nearest = scaled.find((parent) => !scaled.some((other) => ancestors[other].has(parent)));
    const own = named.get(name);
    if (own !== undefined) scales.push({ factor: own, source: "named" });
    else if (nearest !== undefined) scales.push({ factor: scales[nearest].factor, source: "ancestor" });
    else scales.push({ factor: overallScale(scale) });
  }
  return scales;
}
