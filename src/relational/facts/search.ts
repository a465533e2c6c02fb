/** Searches the real rows of a database for facts across tables. */

import { sum } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { isIgnored, isSignificant, leastEvidence, NEAR_SHARE } from "../../constraints/evidence.js";
import { findCopy } from "../../constraints/kinds/copy.js";
import { areAlikeQuantities, boundEvidence, rankCorrelation } from "../../constraints/kinds/follows.js";
import { followKeys } from "../../constraints/kinds/foreign-key.js";
import { findSerial } from "../../constraints/kinds/serial.js";
import { findTotals, totalCandidates } from "../../constraints/kinds/total.js";
import type { KeyPaths } from "../../constraints/paths.js";
import { fitNumberSpelling, quantitiesOf } from "../../constraints/quantities.js";
import type { BoundSide } from "../../constraints/window.js";
import { holdsDates } from "../../table/histories/order.js";
import { isQuantity } from "../../table/quantity.js";
import { plainName } from "../../table/sql-quoting.js";
import type { TypedColumn } from "../../table/typed.js";
import { keyPathsOf } from "../key-paths.js";
import { isLate } from "../order.js";
import type { Link, Relation } from "../relation.js";
import { findParticipationFacts, findSingleChildFacts, statesOf } from "./families.js";
import type { FoundFact, IgnoredFacts, RealAncestor } from "./found.js";

/** A table's nearest ancestors are searched, by so many paths at most. */
const MOST_ANCESTORS = 40;
/** A column that goes with a sum this closely is taken to follow from it. */
const DERIVED = 0.9;

const nameOf = ({ name, real }: Relation, column: number): string => `${name}.${real.columns[column].name}`;
const sqlOf = ({ name, real }: Relation, column: number): string =>
  `${plainName(name)}.${plainName(real.columns[column].name)}`;
const endOf = (path: readonly Link[]): Relation => path[path.length - 1].parent;
const isParallel = (link: Link): boolean =>
  link.child.toParents.filter(({ parent }) => parent === link.parent).length > 1;

/** The positions of the columns that are no keys, and pass a test. */
function valuesOf({ real, isKey }: Relation, accepts: (column: TypedColumn) => boolean): number[] {
  return [...real.columns.keys()].filter((position) => !isKey(position) && accepts(real.columns[position]));
}

const isNumberOrDate = ({ schema }: TypedColumn): boolean => isQuantity(schema.type);

class FactSearch {
  /** In the order in which they are found, those that are near or switched off included. */
  readonly found: FoundFact[] = [];
  readonly #paths: KeyPaths;

  constructor(
    private readonly order: readonly Relation[],
    private readonly ignored: IgnoredFacts,
    private readonly run: Run,
  ) {
    this.#paths = keyPathsOf(order);
  }

  isKept = ({ relation, text, sql = text, evidence }: FoundFact): boolean =>
    !evidence.brokenBy && ![text, sql].some((spelt) => isIgnored(spelt, this.ignored(relation.name)));

  #kept<Kind extends FoundFact["kind"]>(relation: Relation, ...kinds: Kind[]): (FoundFact & { kind: Kind })[] {
    const own = this.found.filter((fact) => fact.relation === relation && kinds.includes(fact.kind as Kind));
    return own.filter(this.isKept) as (FoundFact & { kind: Kind })[];
  }

  #computed(relation: Relation): number[] {
    return this.#kept(relation, "total", "copy", "serial").map(({ column }) => column);
  }

  /** Adds a fact if chance is ruled out among so many candidates, and tells whether it is kept. */
  #add(fact: FoundFact, candidates: number): boolean {
    const { rows, brokenBy, surprise } = fact.evidence;
    const isFound = brokenBy
      ? brokenBy <= NEAR_SHARE * rows && isSignificant(fact.evidence, candidates)
      : surprise >= leastEvidence(candidates);
    if (isFound) this.found.push(fact);
    return isFound && this.isKept(fact);
  }

  #pathsBetween(from: Relation, to: Relation): number {
    return this.#paths.between(this.#paths.table(from.name), this.#paths.table(to.name)).length;
  }

  #spell(path: readonly Link[]): string {
    return this.#paths.spell(
      path.map((link) => this.#paths.table(link.child.name).keys[link.child.toParents.indexOf(link)]),
    );
  }

  /** The columns of a table's ancestors, the nearest first. Of paths that always end in the same row, one is enough. */
  #ancestorsOf(relation: Relation): RealAncestor[] {
    const reached = [{ path: [] as Link[], rowOf: new Int32Array() as Int32Array }];
    for (const { path: below, rowOf: rows } of reached) {
      for (const link of (below.length > 0 ? endOf(below) : relation).toParents) {
        if (isLate(link, this.order) || reached.length > MOST_ANCESTORS) continue;
        const rowOf = below.length > 0 ? followKeys([rows, link.parentOf]) : link.parentOf;
        const isKnown = reached.some(
          (other) =>
            below.length > 0 &&
            other.path.at(-1)?.parent === link.parent &&
            rowOf.every((above, row) => above < 0 || above === other.rowOf[row]),
        );
        if (!isKnown) reached.push({ path: [...below, link], rowOf });
      }
    }
    return reached.slice(1).flatMap(({ path, rowOf }) => {
      const ancestor = endOf(path);
      const via = (links: readonly Link[]): string => links.map(({ name }) => ` by ${name}`).join("");
      const isNamedAlike = (other: readonly Link[]): boolean =>
        other !== path &&
        other.at(-1)?.parent === ancestor &&
        via(other.filter(isParallel)) === via(path.filter(isParallel));
      const suffix = via(reached.some((other) => isNamedAlike(other.path)) ? path : path.filter(isParallel));
      const table = this.#pathsBetween(relation, ancestor) > 1 ? this.#spell(path) : plainName(ancestor.name);
      return ancestor.real.columns.map((own, column) => ({
        path,
        column,
        joined: { column: own, rowOf },
        text: nameOf(ancestor, column) + suffix,
        sql: `${table}.${plainName(own.name)}`,
      }));
    });
  }

  /** What an aggregate has to add to say by which key it runs, if there are several ways. */
  #keyOf(link: Link): string | undefined {
    return this.#pathsBetween(link.child, link.parent) > 1 ? this.#spell([link]) : undefined;
  }

  async #totals(link: Link, candidates: number): Promise<void> {
    const { parent: relation, child } = link;
    const open = valuesOf(relation, isNumberOrDate).filter((column) => !this.#computed(relation).includes(column));
    const [targets, columns] = [
      open.map((at) => relation.real.columns[at]),
      valuesOf(child, isNumberOrDate).map((at) => child.real.columns[at]),
    ];
    for (const total of findTotals(targets, columns, link.parentOf)) {
      await this.run.pause();
      if (!total) continue;
      const { target, extreme, childless, evidence } = total;
      const [column, factors] = [
        relation.real.columns.indexOf(target),
        total.factors.map((each) => child.real.columns.indexOf(each)),
      ];
      const [name, key] = [extreme ?? "sum", this.#keyOf(link)];
      const product = (spell: typeof nameOf): string => factors.map((factor) => spell(child, factor)).join(" * ");
      const text =
        (factors.length > 0 ? `${name}(${product(nameOf)})` : `count(${child.name})`) +
        (isParallel(link) ? ` by ${link.name}` : "");
      const spelling = fitNumberSpelling(target);
      let sql =
        factors.length > 0
          ? `${name}(${product(sqlOf)}${key ? `, ${key}` : ""})`
          : `count(${key ?? plainName(child.name)})`;
      const decimals = sum(total.factors.map((factor) => fitNumberSpelling(factor).decimals));
      if (!extreme && decimals > spelling.decimals) sql = `round(${sql}, ${spelling.decimals})`;
      const spec = { extreme, factors, spelling, childless };
      const texts = { text: `${nameOf(relation, column)} = ${text}`, sql: `${sqlOf(relation, column)} = ${sql}` };
      this.#add({ kind: "total", relation, column, link, spec, evidence, ...texts }, candidates);
    }
  }

  /** Whether a column is a sum or a count, or follows from one. Its value is then not known before the children's. */
  #isSummed({ path, column, joined }: RealAncestor): boolean {
    const values = quantitiesOf(joined.column);
    return this.#kept(endOf(path), "total").some((total) => {
      if (total.spec.extreme || holdsDates(joined.column)) return false;
      const totals = quantitiesOf(total.relation.real.columns[total.column]);
      const isAbove = total.link === path[path.length - 1] && !values.some((value, row) => value < totals[row]);
      return (
        total.column === column ||
        rankCorrelation(values, totals) > DERIVED ||
        (isAbove && total.spec.factors.length > 0)
      );
    });
  }

  /** Whether a parent's column is the least or the greatest of its children's `own` column. */
  #isExtremeOf(own: number, { path, column }: RealAncestor, side: BoundSide): boolean {
    const extreme = side === "lower" ? "min" : "max";
    return this.#kept(endOf(path), "total").some(
      (total) =>
        total.link === path[0] &&
        total.column === column &&
        total.spec.extreme === extreme &&
        total.spec.factors[0] === own,
    );
  }

  async #fromAncestors(relation: Relation, ancestors: readonly RealAncestor[], candidates: number): Promise<void> {
    const { columns } = relation.real;
    const open = valuesOf(relation, ({ schema }) => schema.type !== "ignore").filter(
      (at) => !this.#computed(relation).includes(at),
    );
    const about = (column: number, source: RealAncestor, operator: string) => ({
      relation,
      column,
      source,
      text: `${nameOf(relation, column)} ${operator} ${source.text}`,
      sql: `${sqlOf(relation, column)} ${operator} ${source.sql}`,
    });
    for (const column of open) {
      await this.run.pause();
      ancestors.some((source) => {
        const copy = findCopy(columns[column], source.joined);
        return copy && this.#add({ kind: "copy", ...about(column, source, "="), ...copy }, candidates);
      });
    }
    const copies = this.#kept(relation, "copy");
    // A bound that the table has a copy of is a fact within its rows.
    const sources = ancestors.filter(
      (source) =>
        isNumberOrDate(source.joined.column) &&
        !endOf(source.path).isKey(source.column) &&
        !copies.some((copy) => copy.source === source) &&
        !this.#isSummed(source),
    );
    for (const column of open.filter((at) => isNumberOrDate(columns[at]))) {
      await this.run.pause();
      const copy = this.found.find(
        (fact) => fact.kind === "copy" && fact.relation === relation && fact.column === column,
      );
      const original = copies.find((fact) => fact === copy)?.source;
      // Of a copy's bounds, those that lie above its original are facts of that table.
      const isOwn = ({ path }: RealAncestor): boolean =>
        !original ||
        (holdsDates(columns[column]) &&
          endOf(path) !== endOf(original.path) &&
          this.#pathsBetween(endOf(original.path), endOf(path)) === 0);
      const own = sources.filter(
        (source) => areAlikeQuantities(columns[column], source.joined.column) && isOwn(source),
      );
      for (const side of ["lower", "upper"] as const) {
        const isBoundedBy = (source: RealAncestor): boolean => {
          const evidence = boundEvidence(columns[column], source.joined, side);
          const isSaid = copy?.kind === "copy" && copy.source === source && evidence?.brokenBy;
          const fact = { kind: "bound", ...about(column, source, side === "lower" ? ">=" : "<="), side } as const;
          return !!evidence && !isSaid && this.#add({ ...fact, evidence }, candidates);
        };
        // Values that are placed within a sampled extreme of their own seldom reach it, and so shrink from the true bound.
        const extremes = own.filter((source) => this.#isExtremeOf(column, source, side));
        const others = own.filter((source) => !extremes.includes(source) && isBoundedBy(source));
        if (!others.some(({ path }) => path[0] === extremes[0]?.path[0])) extremes.forEach(isBoundedBy);
      }
    }
  }

  #serials(link: Link, candidates: number): void {
    const { child: relation } = link;
    const { columns } = relation.real;
    const isKeyed = (at: number): boolean => relation.toParents.some((key) => key.columns.includes(at));
    const times = valuesOf(relation, holdsDates).map((at) => columns[at]);
    for (const [column, own] of columns.entries()) {
      if (
        !["integer", "id", "category"].includes(own.schema.type) ||
        isKeyed(column) ||
        this.#computed(relation).includes(column)
      )
        continue;
      const serial = findSerial(own, times, link.parentOf);
      if (!serial) continue;
      const { time, evidence, ...spec } = serial;
      const start = spec.start === undefined ? "" : ` from ${spec.start}`;
      const text = `${nameOf(relation, column)} counts up${start} by ${time.name} within each ${link.keyColumns.map(({ name }) => name).join(", ")}`;
      this.#add(
        { kind: "serial", relation, column, link, text, evidence, spec: { ...spec, order: columns.indexOf(time) } },
        candidates,
      );
    }
  }

  async #families(links: readonly Link[]): Promise<void> {
    const states = new Map(this.order.map((relation) => [relation, statesOf(relation, this.#computed(relation))]));
    const statesIn = (relation: Relation) => states.get(relation) ?? [];
    const tried = (side: "parent" | "child"): number =>
      sum(links.flatMap((link) => statesIn(link[side]).map(({ size }) => size)));
    const [ofParents, ofChildren] = [tried("parent"), tried("child")];
    for (const link of links) {
      const { parent: relation, child } = link;
      const key = this.#keyOf(link);
      for (const own of statesIn(relation)) {
        await this.run.pause();
        for (const fact of findParticipationFacts(link, own, `count(${key ?? plainName(child.name)})`, ofParents))
          this.#add({ kind: "participation", relation, link, ...fact, text: fact.sql }, ofParents);
      }
      // With no column of the parent in it, the rule has to say which parent it is about.
      const count = `count(${key ?? (child.toParents.length > 1 ? this.#spell([link]) : plainName(child.name))})`;
      for (const own of statesIn(child)) {
        await this.run.pause();
        for (const fact of findSingleChildFacts(link, own, count))
          this.#add({ kind: "single child", relation, link, ...fact, text: fact.sql }, ofChildren);
      }
    }
  }

  async search(): Promise<void> {
    const { order } = this;
    const links = order.flatMap(({ fromChildren }) => fromChildren);
    const quantities = (relation: Relation): number => valuesOf(relation, isNumberOrDate).length;
    const totals = sum(links.map(({ parent, child }) => quantities(parent) * totalCandidates(quantities(child))));
    for (const link of links) await this.#totals(link, totals);
    const early = links.filter((link) => !isLate(link, order));
    for (const link of early) {
      await this.run.pause();
      this.#serials(link, sum(early.map(({ child }) => quantities(child) ** 2)));
    }
    for (const relation of order) {
      const ancestors = this.#ancestorsOf(relation);
      const pairs = valuesOf(relation, () => true).length * ancestors.length;
      await this.#fromAncestors(
        relation,
        ancestors,
        pairs * order.filter(({ toParents }) => toParents.length > 0).length,
      );
    }
    await this.#families(links.filter(({ parent, child }) => parent !== child));
  }
}

/** The facts of tables that stand in their `generationOrder`: those to keep, and those that are near or switched off. */
export async function searchFacts(
  order: readonly Relation[],
  ignored: IgnoredFacts,
  run: Run,
): Promise<{ facts: FoundFact[]; others: FoundFact[] }> {
  const search = new FactSearch(order, ignored, run);
  await search.search();
  const place = ({ kind, column }: FoundFact): number => (kind === "single child" ? Number.MAX_SAFE_INTEGER : column);
  const found = search.found.sort(
    (a, b) => order.indexOf(a.relation) - order.indexOf(b.relation) || place(a) - place(b),
  );
  return { facts: found.filter(search.isKept), others: found.filter((fact) => !search.isKept(fact)) };
}
