/** Adds the missing rows to a database: parents behind orphan keys, then children in open places. */

import { countCodes, rowsWhere, sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Constraint } from "../constraints/constraint.js";
import { ORPHAN } from "../constraints/keys.js";
import { ForeignKey } from "../constraints/kinds/foreign-key.js";
import { giveUp } from "../constraints/verify.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { buildCells, cellAt } from "../table/column.js";
import { quantityReader } from "../table/quantity.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import { groupingsOf } from "./affinity.js";
import { attributesOf } from "./attributes.js";
import { childConditions, parentConditions } from "./context.js";
import { placesOf } from "./counts.js";
import { Expectations } from "./expectations.js";
import { nothingToLearn, warnOfUnequalPlaces } from "./findings.js";
import type { Context } from "./guide.js";
import { NewKeys } from "./new-keys.js";
import { chooseParents, groupingsByParent, type ParentChoice } from "./parents.js";
import type { Link, Relation } from "./relation.js";
import { type MakerSettings, RowMaker, uniqueKeysIn } from "./row-maker.js";

/** The missing parents of a table: for each, a child that names it; and for each link, every child's parent to be. */
function findOrphans(relation: Relation): { namers: [Link, number][]; owners: Map<Link, Int32Array> } {
  const rows = new Map<string | undefined, number>();
  const namers: [Link, number][] = [];
  const owners = relation.fromChildren.map((link): [Link, Int32Array] => {
    const keys = link.parentOf.includes(ORPHAN) ? link.keys() : [];
    const ownerOf = link.parentOf.map((parent, child) => {
      if (parent !== ORPHAN) return parent;
      if (!rows.has(keys[child])) rows.set(keys[child], relation.table.rowCount + namers.push([link, child]) - 1);
      return rows.get(keys[child]) as number;
    });
    return [link, ownerOf];
  });
  return { namers, owners: new Map(owners) };
}

/** A new parent must not expect fewer children than name it already. */
function raiseCounts(rows: Table, first: number, owners: ReadonlyMap<Link, Int32Array>): Table {
  const columns = [...rows.columns];
  for (const [{ expected }, ownerOf] of owners) {
    if (!expected || !("column" in expected)) continue;
    const column = columns[expected.column];
    const found = countCodes(ownerOf, first + rows.rowCount).subarray(first);
    const read = quantityReader(column.schema ?? { type: "integer", nulls: [] });
    const raised = buildCells(rows.rowCount, (row) => {
      const cell = cellAt(column, row);
      if (!(read(cell) < found[row])) return cell;
      return typeof cell === "number" ? found[row] : String(cell).replace(/\d+/, String(found[row]));
    });
    columns[expected.column] = { ...column, ...raised };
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

  /** Following a link that closes a cycle would go on for ever, so new rows neither get nor need partners along it. */
  #closesCycle({ parent, child }: Link): boolean {
    return this.relations.indexOf(parent) >= this.relations.indexOf(child);
  }

  async #choice(relation: Relation, mustExist: boolean): Promise<ParentChoice> {
    const open = await this.#expectations.openPlaces(relation.toParents.filter((link) => link.expected));
    for (const [link, places] of open) if (this.#closesCycle(link)) places.fill(0, link.parent.real.rowCount);
    return {
      open,
      mustExist,
      canGrow: (link) =>
        this.wanted.has(link.parent) &&
        !this.#closesCycle(link) &&
        link.parent.toParents.every((above) => !above.isOneToOne) &&
        link.columns.length === 1,
      key: [...this.settings.key, "parents", relation.name, relation.table.rowCount],
    };
  }

  /** One row for each key that names none, guided by the rows that name it. Its own parents are chosen to fit it. */
  async addParents(relation: Relation): Promise<number> {
    const { namers, owners } = findOrphans(relation);
    if (namers.length === 0) return 0;
    if (relation.real.rowCount === 0) throw nothingToLearn(relation, namers[0][0]);
    const first = relation.table.rowCount;
    const made = await this.maker.make(relation, namers.length, () => ({
      conditions: childConditions(relation, owners, first + namers.length),
    }));

    const keys = new NewKeys(relation, namers.length);
    for (const [i, position] of relation.primaryKey.entries()) {
      keys.set(position, relation.index.asNumbers[i], (row) => {
        const [link, child] = namers[row];
        return cellAt(link.child.table.columns[link.columns[i]], child);
      });
    }
    const own = groupingsOf(attributesOf(relation, concatTables([relation.table, made.rows]) as TypedTable));
    await chooseParents(keys, { ...(await this.#choice(relation, true)), own }, this.run);
    const counts = relation.fromChildren.flatMap(({ expected }) =>
      expected && "column" in expected ? expected.column : [],
    );
    const { rows, unmet } = await made.enforce(keys.applyTo(raiseCounts(made.rows, first, owners)), counts);
    for (const violation of unmet) giveUp(violation, this.run);
    relation.append(rows);
    return namers.length;
  }

  /** One row for each open place, guided by its parents. */
  async addChildren(relation: Relation): Promise<void> {
    const choice = await this.#choice(relation, false);
    const sides = [...choice.open].map(([link, open]) => ({ link, open, total: sum(open) }));
    // Every row takes a place on each side whose key cannot be null, so the one with the fewest sets the number.
    // Of equal sides, the finer one says more about each row.
    const ranked = sides.toSorted((a, b) => a.total - b.total || b.open.length - a.open.length);
    const anchor = ranked.find(({ link }) => !link.isOptional) ?? ranked.at(-1);
    if (!anchor?.total) return;
    warnOfUnequalPlaces(sides, this.run);
    if (relation.real.rowCount === 0) throw nothingToLearn(relation, anchor.link);

    await this.run.pause();
    const keys = new NewKeys(relation, anchor.total);
    keys.point(anchor.link, placesOf(anchor.open), choice.key, this.run);
    const unpaired = await chooseParents(keys, choice, this.run);
    this.#warnOfLack(relation, unpaired);
    if (keys.count === 0) return;
    keys.finishPrimaryKey(choice.key, this.run);
    const describe = (): Context => {
      const parents = new Map(relation.toParents.map((link) => [link, keys.parentsOf(link)]));
      const groupings = [...parents].flatMap(([link, parentOf]) => groupingsByParent(link, parentOf));
      return { conditions: parentConditions(relation, parents), groupings };
    };
    const made = await this.maker.make(relation, keys.count, describe);
    const { rows, unmet } = await made.enforce(keys.applyTo(made.rows));
    const repeats = new Set<number>();
    for (const violation of unmet) {
      const { kind, target } = violation.constraint;
      // A key without a number or date to move has only so many values.
      if (kind === "unique" && target === undefined) for (const row of violation.rows) repeats.add(row);
      else giveUp(violation, this.run);
    }
    this.#warnOfLack(relation, repeats.size);
    relation.append(
      takeRows(
        rows,
        rowsWhere(rows.rowCount, (row) => !repeats.has(row)),
      ),
    );
  }

  #warnOfLack({ name }: Relation, rows: number): void {
    const message = `table ${quote(name)} still lacks ${counted(rows, "row")}, for which its keys allow no parents`;
    if (rows > 0) this.run.warn({ code: "fewer_rows", table: name, message });
  }

  /** The keys and rules of the tables that got new rows. */
  async constraints(): Promise<Constraint[]> {
    const all: Constraint[] = [];
    for (const relation of this.relations.filter(({ table, real }) => table.rowCount > real.rowCount)) {
      const keys = relation.toParents.map(({ columns, parent }) => {
        const referenced = { table: parent.name, columns: parent.primaryKey };
        return new ForeignKey({ table: relation.name, columns }, referenced, relation.real.columns);
      });
      all.push(...(await uniqueKeysIn(relation)), ...keys, ...(await this.maker.rulesOf(relation)));
    }
    return all;
  }
}

/** Appends rows to the `wanted` relations, of `relations` that stand parents first.  */
export async function completeRelations(
  relations: readonly Relation[],
  wanted: ReadonlySet<Relation>,
  settings: MakerSettings,
  run: Run,
): Promise<{ trainings: Map<Relation, TrainingSummary>; constraints: Constraint[] }> {
  const completion = new Completion(relations, wanted, settings, run);
  const order = relations.filter((relation) => wanted.has(relation));
  // New children may need parents of their own, and those children again: one round per table covers any chain.
  for (let round = 0; round <= order.length; round++) {
    let added = 0;
    for (const relation of order.toReversed()) added += await completion.addParents(relation);
    if (round === order.length || (round > 0 && added === 0)) break;
    for (const relation of order) await completion.addChildren(relation);
  }
  const trainings = new Map([...completion.maker.fitted].map(([relation, { training }]) => [relation, training]));
  return { trainings, constraints: await completion.constraints() };
}
