/** A fact across tables as the search finds it, and as reports describe it. */

import type { Fact, FactEvidence } from "../../constraints/constraint.js";
import { type Evidence, isIgnored } from "../../constraints/evidence.js";
import type { Joined } from "../../constraints/kinds/foreign-key.js";
import type { SerialSpec } from "../../constraints/kinds/serial.js";
import type { TotalSpec } from "../../constraints/kinds/total.js";
import type { NumberSpelling } from "../../constraints/quantities.js";
import type { BoundSide } from "../../constraints/window.js";
import type { Declaration } from "../../schema/schema.js";
import { holdsDates } from "../../table/histories/order.js";
import type { Link, Relation } from "../relation.js";

/** A column of the ancestor that some foreign keys lead to. */
export interface RealAncestor {
  readonly path: readonly Link[];
  readonly column: number;
  readonly joined: Joined;
  /** The column as a fact's text names it, and as a rule does. */
  readonly text: string;
  readonly sql: string;
}

export type FoundFact = {
  readonly relation: Relation;
  /** A column of `relation` or, for a single child, of its children. */
  readonly column: number;
  readonly text: string;
  /** The rule that says the same, if one can. */
  readonly sql?: string;
  readonly evidence: FactEvidence;
} & (
  | { readonly kind: "copy"; readonly source: RealAncestor; readonly spelling?: NumberSpelling }
  | { readonly kind: "bound"; readonly source: RealAncestor; readonly side: BoundSide }
  | { readonly kind: "total"; readonly link: Link; readonly spec: TotalSpec }
  | { readonly kind: "serial"; readonly link: Link; readonly spec: SerialSpec }
  | { readonly kind: "participation" | "single child"; readonly link: Link }
);

/** The facts that a schema switches off in a table. */
export type IgnoredFacts = (table: string) => readonly string[] | undefined;

export function describeFact(fact: FoundFact): Fact {
  const { relation, column, text, evidence } = fact;
  const own = (fact.kind === "single child" ? fact.link.child : relation).real.columns[column];
  const kind = fact.kind === "bound" && fact.side === "lower" && holdsDates(own) ? "follows" : fact.kind;
  return {
    kind,
    table: relation.name,
    column: own.name,
    text,
    rows: evidence.rows,
    byChance: Math.round(evidence.byChance),
  };
}

/** A kept table's rows are the real ones, so of its facts only those on the kinds of its children are left to meet. */
export function isEnforced(fact: FoundFact, kept: { has(relation: Relation): boolean }): boolean {
  return !kept.has(fact.kind === "single child" ? fact.link.child : fact.relation);
}

/** A fact that is near or switched off, as a rule that is not kept. A near one is left out if it is declared. */
export function describeUnkept(
  { text, sql, evidence }: FoundFact,
  { rules = [] }: Pick<Declaration, "rules">,
): (Evidence & { sql: string; found: boolean; kept: boolean; ignored?: true })[] {
  const { rows, byChance, brokenBy } = evidence;
  const rule = { found: true, kept: false, rows, byChance: Math.round(byChance) };
  if (!brokenBy) return [{ ...rule, sql: text, ignored: true }];
  return sql === undefined || isIgnored(sql, rules) ? [] : [{ ...rule, sql, brokenBy }];
}
