/** Adds the missing rows to a database: parents behind orphan keys, then children in open places. */

import { countCodes, sum } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Constraint } from "../constraints/constraint.js";
import type { CrossRule } from "../constraints/cross-rules.js";
import { ORPHAN } from "../constraints/keys.js";
import { giveUp } from "../constraints/verify.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { buildCells, cellAt } from "../table/column.js";
import { quantityReader } from "../table/quantity.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import { enforceAcross, findCompletionFacts } from "./complete-rules.js";
import { childConditions, parentConditions } from "./context.js";
import { placesOf } from "./counts.js";
import { Expectations } from "./expectations.js";
import { nothingToLearn, warnOfUnequalPlaces } from "./findings.js";
import type { Context } from "./guide.js";
import { foreignKeyOf } from "./key-paths.js";
import { NewKeys } from "./new-keys.js";
import { isLate } from "./order.js";
import { chooseParents, groupingsByParent, groupingsByValue, type ParentChoice } from "./parents.js";
import type { Link, Relation } from "./relation.js";
import { type MakerSettings, RowMaker } from "./row-maker.js";
import { isKeyExhausted, rowsToKeep } from "./synthesis/draw.js";

/** A table's missing parents: a child that refers to each, and for each link every child's parent, missing or not. */
function findOrphans(relation: Relation): { referrers: [Link, number][]; owners: Map<Link, Int32Array> } {
  const rows = new Map<string | undefined, number>();
  const referrers: [Link, number][] = [];
  const owners = relation.fromChildren.map((link): [Link, Int32Array] => {
    const keys = link.parentOf.includes(ORPHAN) ? link.keys() : [];
    if (keys.length > 0 && !link.isToPrimaryKey) {
      throw invalidData(
        `the foreign key ${quote(link.name)} has orphans, and parents are made only for keys to a primary key; ` +
          `leave table ${quote(relation.name)} out with --only`,
      );
    }
    const ownerOf = link.parentOf.map((parent, child) => {
      // A row whose type has no table names no parent that could be made.
      if (parent !== ORPHAN || keys[child] === undefined) return parent;
      if (!rows.has(keys[child])) rows.set(keys[child], relation.table.rowCount + referrers.push([link, child]) - 1);
      return rows.get(keys[child]) as number;
    });
    return [link, ownerOf];
  });
  return { referrers, owners: new Map(owners) };
}

/** A new parent must not expect fewer children than name it already. */
function raiseCounts(rows: Table, first: number, owners: ReadonlyMap<Link, Int32Array>): Table {
  const columns = [...rows.columns];
  for (const [{ countColumn }, ownerOf] of owners) {
    if (countColumn === undefined) continue;
    const column = columns[countColumn];
    const found = countCodes(ownerOf, first + rows.rowCount).subarray(first);
    const read = quantityReader(column.schema ?? { type: "integer", nulls: [] });
    const raised = buildCells(rows.rowCount, (row) => {
      const cell = cellAt(column, row);
      if (!(read(cell) < found[row])) return cell;
      return typeof cell === "number" ? found[row] : String(cell).replace(/\d+/, String(found[row]));
    });
    columns[countColumn] = { ...column, ...raised };
  }
  return new Table(columns, rows.dialect);
}

class Completion {
  readonly maker: RowMaker;
  readonly #expectations: Expectations;

  constructor(
    private readonly relations: readonly Relation[],
    private readonly wanted: ReadonlySet<Relation>,
    private readonly settings: MakerSettings,
    private readonly run: Run,
  ) {
    this.maker = new RowMaker(settings, run);
    this.#expectations = new Expectations(settings, run);
  }

  async #choice(relation: Relation, mustExist: boolean): Promise<ParentChoice> {
    const open = await this.#expectations.openPlaces(relation.toParents.filter((link) => link.expected));
    // Following a link that closes a cycle would go on for ever, so new rows neither get nor need partners along it.
    for (const [link, places] of open) if (isLate(link, this.relations)) places.fill(0, link.parent.real.rowCount);
    for (const [link, places] of open)
      if (!link.isToPrimaryKey) places.set(Uint32Array.from(link.nameableParents(), (flag, row) => flag * places[row]));
    return {
      open,
      mustExist,
      canGrow: (link) =>
        this.wanted.has(link.parent) &&
        !isLate(link, this.relations) &&
        link.parent.toParents.every((above) => !above.isOneToOne) &&
        link.isToPrimaryKey &&
        link.parent.primaryKey.length === 1,
      key: [...this.settings.key, "parents", relation.name, relation.table.rowCount],
    };
  }

  /** One row for each key that names none, guided by the rows that name it. Its own parents are chosen to fit it. */
  async addParents(relation: Relation): Promise<number> {
    const { referrers, owners } = findOrphans(relation);
    if (referrers.length === 0) return 0;
    if (relation.real.rowCount === 0) throw nothingToLearn(relation, referrers[0][0]);
    const first = relation.table.rowCount;
    const keys = new NewKeys(relation, referrers.length);
    for (const [i, position] of relation.primaryKey.entries()) {
      keys.set(position, relation.index.asNumbers[i], (row) => {
        const [link, child] = referrers[row];
        return cellAt(link.child.table.columns[link.columns[i]], child);
      });
    }
    const describe = (): Context => ({ conditions: childConditions(relation, owners, first + referrers.length) });
    const addKeys = async (drawn: Table): Promise<Table> => {
      const own = groupingsByValue(relation.attributes(concatTables([relation.table, drawn]) as TypedTable));
      await chooseParents(keys, { ...(await this.#choice(relation, true)), own }, this.run);
      return keys.applyTo(raiseCounts(drawn, first, owners));
    };
    const counts = relation.fromChildren.flatMap(({ countColumn }) => countColumn ?? []);
    const { rows, unmet } = await this.maker.make(
      relation,
      referrers.length,
      { kind: "children", describe },
      addKeys,
      counts,
    );
    for (const violation of unmet) giveUp(violation, this.run);
    relation.append(rows);
    return referrers.length;
  }

  /** One row for each open place, guided by its parents. */
  async addChildren(relation: Relation): Promise<void> {
    const choice = await this.#choice(relation, false);
    const totalOf = ({ alternatives }: Link): number =>
      sum(alternatives.map((each) => sum(choice.open.get(each) ?? [])));
    const sides = [...choice.open]
      .filter(([link]) => link === link.alternatives.find(({ expected }) => expected))
      .map(([link, open]) => ({ link, open, total: totalOf(link) }));
    // Every row takes a place along each key that cannot be null, so the key with the fewest places sets the number of
    // rows. Among equals, the one with more parents says more about each row.
    const ranked = sides.toSorted((a, b) => a.total - b.total || b.open.length - a.open.length);
    const anchor = ranked.find(({ link }) => !link.isOptional) ?? ranked.at(-1);
    if (!anchor?.total) return;
    warnOfUnequalPlaces(sides, this.run);
    if (relation.real.rowCount === 0) throw nothingToLearn(relation, anchor.link);

    await this.run.pause();
    const keys = new NewKeys(relation, anchor.total);
    // The places of a polymorphic key lie in several tables, and are taken when its types are chosen.
    if (!anchor.link.type) keys.point(anchor.link, placesOf(anchor.open), choice.key, this.run);
    this.#warnOfLack(relation, await chooseParents(keys, choice, this.run));
    if (keys.count === 0) return;
    keys.finishPrimaryKey(choice.key, this.run);
    const describe = (): Context => {
      const parents = new Map(relation.toParents.map((link) => [link, keys.parentsOf(link)]));
      const groupings = [...parents].flatMap(([link, parentOf]) => groupingsByParent(link, parentOf));
      return { conditions: parentConditions(relation, parents), groupings };
    };
    const { rows, unmet } = await this.maker.make(relation, keys.count, { kind: "parents", describe }, (drawn) =>
      keys.applyTo(drawn),
    );
    const kept = rowsToKeep(rows.rowCount, unmet, isKeyExhausted, this.run);
    this.#warnOfLack(relation, rows.rowCount - kept.length);
    relation.append(takeRows(rows, kept));
  }

  #warnOfLack({ name }: Relation, rows: number): void {
    const message = `table ${quote(name)} still lacks ${counted(rows, "row")}, for which its keys allow no parents`;
    if (rows > 0) this.run.warn({ code: "fewer_rows", table: name, message });
  }

  /** The keys and rules of the tables that got new rows. */
  async constraints(): Promise<Constraint[]> {
    const all: Constraint[] = [];
    for (const relation of this.relations.filter(({ table, real }) => table.rowCount > real.rowCount)) {
      all.push(...relation.toParents.map(foreignKeyOf));
      all.push(...(await this.maker.constraintsOf(relation)));
    }
    return all;
  }
}

/** Appends rows to the `wanted` relations. `relations` are all of them, parents first. */
export async function completeRelations(
  relations: readonly Relation[],
  wanted: ReadonlySet<Relation>,
  settings: MakerSettings & { readonly across?: readonly CrossRule[] },
  run: Run,
): Promise<{ trainings: Map<Relation, TrainingSummary>; constraints: Constraint[] }> {
  const found = await findCompletionFacts(relations, (table) => settings.ignoredIn?.(table), run);
  const completion = new Completion(relations, wanted, settings, run);
  const order = relations.filter((relation) => wanted.has(relation));
  // New children may need parents of their own, and those children again: one round per table covers any chain.
  for (let round = 0; round <= order.length; round++) {
    let added = 0;
    for (const relation of order.toReversed()) added += await completion.addParents(relation);
    if (round === order.length || (round > 0 && added === 0)) break;
    for (const relation of order) await completion.addChildren(relation);
  }
  const across = await enforceAcross(relations, settings.across ?? [], found, completion.maker, settings.key, run);
  const trainings = new Map([...completion.maker.fitted].map(([relation, { training }]) => [relation, training]));
  return { trainings, constraints: [...(await completion.constraints()), ...across] };
}
