/**
 * Enforces all of a table's constraints together. Each round computes columns, transforms others in dependency order,
 * and redraws the cells that depend on whatever changed. Rows that still violate a constraint are redrawn whole for
 * the next round, so every change is followed by a check of all constraints.
 */

import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Cell } from "../table/column.js";
import { buildCells, cellAt } from "../table/column.js";
import { isQuantity } from "../table/quantity.js";
import { Table, takeRows } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import { isFaked } from "../table/typed.js";
import type { Block, Constraint, Draft, Proposal, Violation } from "./constraint.js";
import { isGeneratedIn, tableIn } from "./constraint.js";
import { isWaived } from "./verify.js";

export interface Enforcement {
  readonly table: string;
  readonly constraints: readonly Constraint[];
  /** The table's rows, and those of the tables that its constraints refer to. */
  readonly block: Block;
  /** The columns that must stay as they are, beside computed ones and the cells that are not generated. */
  readonly fixed: readonly number[];
  /** The columns that rows of other tables were made to fit. They may move, but are not redrawn. */
  readonly relied?: readonly number[];
  /** False if the rows have been through `enforce` before. */
  readonly isFirstPass: boolean;
  /** Rows to redraw whole before anything else. */
  readonly rejected?: readonly number[];
  /** Samples the open cells of some rows of the table anew, given their other cells, and returns just those rows. */
  redraw(request: RedrawRequest): Promise<Table>;
  categoriesOf?: Draft["categoriesOf"];
  readonly key: RandomKey;
}

export interface RedrawRequest {
  readonly table: TypedTable;
  readonly rows: readonly number[];
  isOpen(row: number, position: number): boolean;
  /** Whether the redraw only fits values to a number or date that has moved, and so should not decide anew which are null. */
  readonly keepsNulls: boolean;
  /** How many samples a row may take before the last one is returned, whatever it violates. */
  readonly tries: number;
  readonly key: RandomKey;
}

const MOST_ROUNDS = 50;
/** Enforcement gives up after so many rounds in a row that leave no fewer violations. */
const MOST_FUTILE_ROUNDS = 6;
/** A move gives up after so many proposals in a row that no row may take. A rule may allow one day of a month only. */
const MOST_FUTILE_PROPOSALS = 40;
const TRIES = { dependents: 10, wholeRow: 50 };

/** The constraints that have a `transform`, ordered such that a column comes after those that bound it from below. */
function transformOrder(constraints: readonly Constraint[]): Constraint[] {
  const orderings = constraints.flatMap((constraint) => constraint.orderings ?? []);
  const depths = new Map<number | undefined, number>([[undefined, -1]]);
  // As many passes as there are orderings reach the end of every chain, and end on a cycle too.
  for (const _ of orderings)
    for (const [low, high] of orderings) depths.set(high, Math.max(depths.get(high) ?? 0, (depths.get(low) ?? 0) + 1));
  const rank = ({ target, isPerRow }: Constraint): number => 2 * (depths.get(target) ?? 0) + Number(!isPerRow);
  return constraints.filter(({ transform }) => transform).sort((a, b) => rank(a) - rank(b));
}

class Enforcer implements Draft {
  readonly random: Random;
  isFirstRound: boolean;
  rows: TypedTable;
  readonly #fixed: ReadonlySet<number>;
  /** The columns that have had their turn in this round. A later move must fit them as they are. */
  readonly #settled = new Set<number>();
  #redraws = 0;

  constructor(
    private readonly task: Enforcement,
    private readonly run: Run,
  ) {
    this.random = new Random(...task.key);
    this.isFirstRound = task.isFirstPass;
    this.rows = tableIn(task.block, task.table);
    const computed = task.constraints.flatMap(({ compute, target }) => (compute ? (target ?? []) : []));
    this.#fixed = new Set([...task.fixed, ...computed]);
  }

  get block(): Block {
    const { block, table } = this.task;
    return { ...block, tables: new Map([...block.tables, [table, this.rows]]) };
  }

  isGenerated(row: number, position: number): boolean {
    return !this.task.block.sourceOf?.(this.task.table, row, position);
  }

  isFree(row: number, position: number): boolean {
    return !this.#fixed.has(position) && this.isGenerated(row, position);
  }

  categoriesOf(position: number): readonly Cell[] {
    return this.task.categoriesOf?.(position) ?? [];
  }

  #set(position: number, cells: ReadonlyMap<number, Cell>): void {
    if (cells.size === 0) return;
    const { columns, dialect, rowCount } = this.rows;
    const column = columns[position];
    const changed = buildCells(rowCount, (row) => (cells.has(row) ? (cells.get(row) as Cell) : cellAt(column, row)));
    this.rows = new Table(columns.with(position, { ...column, ...changed }), dialect, rowCount) as TypedTable;
  }

  /** A fake value is not sampled, so it stays. */
  #isRedrawable(row: number, position: number): boolean {
    if (this.task.relied?.includes(position)) return false;
    return this.isFree(row, position) && !this.#settled.has(position) && !isFaked(this.rows.columns[position].schema);
  }

  async #redraw(
    wanted: readonly number[],
    columns: readonly number[],
    tries: number,
    keepsNulls = false,
  ): Promise<void> {
    const among = new Set(columns);
    const isOpen = (row: number, position: number): boolean => among.has(position) && this.#isRedrawable(row, position);
    const rows = wanted.filter((row) => columns.some((position) => isOpen(row, position)));
    if (rows.length === 0) return;
    const key = [...this.task.key, "redraw", this.#redraws++];
    const drawn = await this.task.redraw({ table: this.rows, rows, isOpen, keepsNulls, tries, key });
    for (const position of columns) {
      const places = [...rows.keys()].filter((place) => isOpen(rows[place], position));
      this.#set(position, new Map(places.map((place) => [rows[place], cellAt(drawn.columns[position], place)])));
    }
  }

  async redrawRows(rows: readonly number[]): Promise<void> {
    this.#settled.clear();
    await this.#redraw(rows, [...this.rows.columns.keys()], TRIES.wholeRow);
  }

  /** Redraws the columns that rules connect with some changed ones. A changed category bears on the whole row. */
  async #redrawDependents(
    rows: readonly number[],
    changed: readonly number[],
    cause: "computed" | "category" | "quantity",
  ): Promise<void> {
    const connected = new Set(cause === "category" ? this.rows.columns.keys() : changed);
    for (const position of connected)
      for (const { kind, columns } of this.task.constraints)
        if (kind === "rule" && columns.includes(position)) for (const other of columns) connected.add(other);
    await this.#redraw(rows, [...connected], TRIES.dependents, cause === "quantity");
  }

  async compute(): Promise<void> {
    const [rows, changed] = [new Set<number>(), [] as number[]];
    for (const { compute, target } of this.task.constraints) {
      if (!compute || target === undefined) continue;
      const [cellOf, column] = [await compute(this.block), this.rows.columns[target]];
      const cells = new Map<number, Cell>();
      for (let row = 0; row < this.rows.rowCount; row++) {
        const cell = cellOf(row);
        if (cell !== undefined && cell !== cellAt(column, row) && this.isGenerated(row, target)) cells.set(row, cell);
      }
      this.#set(target, cells);
      for (const row of cells.keys()) rows.add(row);
      if (cells.size > 0) changed.push(target);
    }
    await this.#redrawDependents([...rows], changed, "computed");
  }

  async transform(): Promise<void> {
    for (const constraint of transformOrder(this.task.constraints)) {
      await constraint.transform?.(this);
      if (constraint.kind !== "rule" && constraint.target !== undefined) this.#settled.add(constraint.target);
      await this.run.pause();
    }
    this.isFirstRound = false;
  }

  /** The places among some rows at which new cells of a column violate a constraint that no redraw could mend. */
  async #refused(position: number, rows: readonly number[], cells: readonly Cell[]): Promise<Set<number>> {
    const { constraints, table } = this.task;
    const { columns, dialect } = takeRows(this.rows, rows);
    const trial = new Table(
      columns.with(position, { ...columns[position], ...buildCells(rows.length, (i) => cells[i]) }),
      dialect,
    );
    const block = { tables: new Map([...this.task.block.tables, [table, trial as TypedTable]]), rowNumbers: rows };
    const refused = new Set<number>();
    for (const constraint of constraints) {
      if (!constraint.isPerRow || !constraint.columns.includes(position)) continue;
      const others = constraint.kind === "condition" ? [] : constraint.columns.filter((other) => other !== position);
      for (const place of await constraint.violations(block))
        if (!others.some((other) => this.#isRedrawable(rows[place], other))) refused.add(place);
    }
    return refused;
  }

  async move(position: number, rows: readonly number[], propose: Proposal): Promise<void> {
    const moved = new Map<number, Cell>();
    let open = rows.filter((row) => this.isFree(row, position));
    for (let attempt = 0, futile = 0; open.length > 0 && futile < MOST_FUTILE_PROPOSALS; attempt++) {
      const proposed = open.map((row) => propose(row, attempt));
      const asked = open.filter((_, place) => proposed[place] !== undefined);
      const cells = proposed.filter((cell) => cell !== undefined);
      const refused = await this.#refused(position, asked, cells);
      for (const [place, row] of asked.entries()) if (!refused.has(place)) moved.set(row, cells[place]);
      open = asked.filter((_, place) => refused.has(place));
      futile = open.length < asked.length ? 0 : futile + 1;
      await this.run.pause();
    }
    this.#set(position, moved);
    if (moved.size === 0) return;
    this.#settled.add(position);
    const cause = isQuantity(this.rows.columns[position].schema.type) ? "quantity" : "category";
    await this.#redrawDependents([...moved.keys()], [position], cause);
  }

  /** Leaves out violations in cells that are not generated, which nothing here could change. */
  async violations(): Promise<Violation[]> {
    const all: Violation[] = [];
    for (const constraint of this.task.constraints) {
      const isOwn = (row: number): boolean => isGeneratedIn(this.task.block, constraint, row);
      const rows = (await constraint.violations(this.block)).filter(isOwn);
      if (rows.length > 0) all.push({ constraint, rows });
    }
    return all;
  }
}

/** The table's rows with the constraints enforced, and the violations that are left. The caller deals with those. */
export async function enforce(task: Enforcement, run: Run): Promise<{ rows: TypedTable; unmet: Violation[] }> {
  const constraints = task.constraints.filter((constraint) => !isWaived(constraint, run));
  const enforcer = new Enforcer({ ...task, constraints }, run);
  let [rejected, fewest, futile] = [task.rejected ?? [], Number.POSITIVE_INFINITY, 0];
  for (let round = 1; ; round++) {
    await enforcer.redrawRows(rejected);
    await enforcer.compute();
    const computed = enforcer.rows;
    await enforcer.transform();
    // A computed column may depend on one that has moved, as a serial number does on its time.
    if (enforcer.rows !== computed) await enforcer.compute();
    const unmet = await enforcer.violations();
    const isOpen = (row: number, position: number): boolean =>
      enforcer.isFree(row, position) && !task.relied?.includes(position);
    const mendable = unmet.flatMap(({ constraint, rows }) =>
      rows.filter((row) => constraint.columns.some((position) => isOpen(row, position))),
    );
    rejected = [...new Set(mendable)].sort((a, b) => a - b);
    [fewest, futile] = rejected.length < fewest ? [rejected.length, 0] : [fewest, futile + 1];
    if (rejected.length === 0 || futile === MOST_FUTILE_ROUNDS || round === MOST_ROUNDS)
      return { rows: enforcer.rows, unmet };
  }
}
