/** Finishes candidates for the next rows of histories, and says how well each meets what is asked of it. */

import { indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Block, Constraint } from "../../constraints/constraint.js";
import { type FactTest, factTest, type Meanings } from "../../constraints/history/facts.js";
import { withPrevious } from "../../constraints/history/previous.js";
import { type Ruled, RuleSet } from "../../constraints/rules/rule-set.js";
import type { SamplingPlan } from "../../synthesizer/block.js";
import type { DrawnCells } from "../../synthesizer/row-sampler.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { buildCells, type Cells, cellAt } from "../../table/column.js";
import { isPlaceholder } from "../../table/spelling.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import type { TableRows } from "../synthesis/rows.js";
import { eraTest } from "./eras.js";
import type { NextLevels } from "./levels.js";
import { type Memory, type Past, placeholderIn } from "./memory.js";
import { type NextRow, Resolver } from "./resolve.js";
import { linkedColumns } from "./spec.js";

/** What is wrong with a candidate, from the least to the most serious. */
export const FLAWS = { none: 0, bent: 1, found: 2, declared: 3, invalid: 4 } as const;

/** The row that a candidate is drawn for. */
export interface Slot {
  readonly row: number;
  readonly past: Past;
  readonly left: number | undefined;
  readonly limits: readonly [number, number];
  /** Whether the cells stay as they are drawn, since no row that follows from the history meets what was declared. */
  readonly isLoose: boolean;
}

export interface JudgeSetup {
  readonly rows: TableRows;
  readonly model: TableModel;
  readonly memory: Memory;
  readonly levels: NextLevels;
  readonly accept: SamplingPlan["accept"];
  /** The table's constraints, and the tables that they refer to. */
  readonly constraints: readonly Constraint[];
  readonly block: Block;
}

export class Judge {
  readonly #resolver: Resolver;
  readonly #isInEra: (row: Meanings) => boolean;
  readonly #facts: readonly FactTest[];
  /** The constraints on single rows that the model does not know, and that could not be met afterwards. */
  readonly #others: readonly Constraint[];

  private constructor(
    private readonly setup: JudgeSetup,
    private readonly ownRules: RuleSet,
    private readonly previousRules: RuleSet,
  ) {
    const { memory, model, constraints } = setup;
    this.#resolver = new Resolver(memory, model, (position) => ownRules.computes(position));
    this.#isInEra = eraTest(memory.spec);
    this.#facts = memory.spec.facts.map((fact) => factTest(fact, memory.columns));
    const linked = [...linkedColumns(memory.spec), ...previousRules.rules.flatMap(({ positions }) => positions)];
    this.#others = constraints.filter(
      ({ kind, text, isPerRow, compute, columns }) =>
        isPerRow &&
        !compute &&
        kind !== "condition" &&
        !ownRules.rules.some(({ sql }) => sql === text) &&
        columns.some((position) => linked.includes(position)),
    );
  }

  static async of(setup: JudgeSetup): Promise<Judge> {
    const { model, rows, memory } = setup;
    const rules = memory.spec.rules.map((sql) => ({ sql }));
    const spec = { name: rows.spec.name, columns: withPrevious(rows.spec.columns), rules };
    const codecs = model.codecs.slice(0, model.spec.codecs.length);
    const previousRules = await RuleSet.of({ spec, codecs, cellsOf: (position) => model.cellsOf(position) });
    return new Judge(setup, await model.ruleSet, previousRules);
  }

  #columnsOf(candidates: readonly NextRow[], rowOf = (candidate: NextRow) => candidate.cells): Cells[] {
    return this.setup.rows.spec.columns.map((_, at) =>
      buildCells(candidates.length, (i) => rowOf(candidates[i])[at] ?? null),
    );
  }

  /** Takes over the cells that equations have computed. */
  #adopt(candidates: readonly NextRow[], { rows }: Ruled, fixes: boolean): void {
    for (const [i, candidate] of candidates.entries()) {
      for (let position = 0; position < candidate.cells.length; position++) {
        const cell = cellAt(rows.columns[position], i);
        if (cell === candidate.cells[position]) continue;
        this.setup.memory.set(candidate, position, cell);
        if (fixes) candidate.isSet[position] = 1;
      }
    }
  }

  /** Applies the rules with `previous` and then the row's own. `solves` is false to check them only. */
  async #applyRules(candidates: readonly NextRow[], drawn: DrawnCells, solves: boolean): Promise<Ruled[]> {
    const { previousRules, ownRules } = this;
    const width = this.setup.rows.spec.columns.length;
    const results: Ruled[] = [];
    if (previousRules.rules.length > 0) {
      const both = [
        ...this.#columnsOf(candidates),
        ...this.#columnsOf(candidates, ({ past }) => past.last?.cells ?? []),
      ];
      const isGiven = (i: number, at: number): boolean => !solves || at >= width || drawn.given[i]?.(at) !== undefined;
      results.push(await previousRules.apply(both, isGiven));
      this.#adopt(candidates, results[0], true);
    }
    if (ownRules.rules.length > 0 && solves) {
      const cells = [...this.#columnsOf(candidates), ...drawn.cells.slice(width)];
      const ruled = await ownRules.apply(cells, (i, at) => candidates[i].isSet[at] === 1);
      this.#adopt(candidates, ruled, false);
      results.push(ruled);
    }
    return results;
  }

  /** Whether a cell was given, or is a key that is filled in already. */
  #givenIn({ given }: DrawnCells, i: number): (position: number) => boolean {
    return (position) => this.setup.rows.spec.filled.includes(position) || given[i]?.(position) !== undefined;
  }

  /** One candidate for each slot. With `chain` they are the next rows of that history, and each follows the one before. */
  resolve(slots: readonly Slot[], drawn: DrawnCells, random: Random, chain?: Past): NextRow[] {
    const { rows, memory } = this.setup;
    const sources = rows.columns.map((column, at) => (rows.spec.filled.includes(at) ? column : drawn.cells[at]));
    let next = chain;
    return slots.map(({ row, past, left, limits, isLoose }, i): NextRow => {
      const { cells, meanings } = memory.rowOf(
        sources.map((column, at) => cellAt(column, column === drawn.cells[at] ? i : row)),
      );
      const isGiven = this.#givenIn(drawn, i);
      const isSet = new Uint8Array(cells.length);
      for (let at = 0; at < cells.length; at++) {
        isSet[at] = Number(isGiven(at));
        if (isPlaceholder(cells[at])) meanings[at] = placeholderIn(row);
      }
      const candidate = { cells, meanings, past: next ?? past, left, limits, isSet, isBent: false };
      if (isLoose) return candidate;
      this.#resolver.time(candidate, random);
      this.#resolver.copies(candidate);
      this.#resolver.sums(candidate, isGiven);
      next = next?.fork();
      next?.push({ cells: [...cells], meanings: [...meanings] });
      return candidate;
    });
  }

  /** Whether a row meets the facts from row to row, as the next of a history. */
  fitsAfter(past: Past, candidate: NextRow): boolean {
    const { memory, levels } = this.setup;
    const isEarly = memory.tickOf(candidate) < (past.last?.tick ?? Number.NaN);
    const holds = this.#facts.every((test) => test(candidate.meanings, past, false));
    return holds && !isEarly && levels.allows(past, candidate.left, candidate);
  }

  /** Computes the cells that rules define, and gives each candidate's flaw. */
  async assess(
    slots: readonly Slot[],
    candidates: readonly NextRow[],
    drawn: DrawnCells,
    random: Random,
  ): Promise<Uint8Array> {
    const { rows, accept, block } = this.setup;
    const { spec } = rows;
    const givenIn = (i: number) => this.#givenIn(drawn, i);
    let ruled = await this.#applyRules(candidates, drawn, true);
    // An equation may have changed an addend, as a price changes the amount that a balance takes in.
    const again =
      ruled.length === 0
        ? []
        : candidates.filter(
            (candidate, i) =>
              !slots[i].isLoose && this.#resolver.sums(candidate, givenIn(i), ruled.at(-1)?.unsolved[i]),
          );
    if (again.length > 0 || ruled.length > 1) ruled = await this.#applyRules(candidates, drawn, true);
    if (ruled.length > 1) ruled[0] = (await this.#applyRules(candidates, drawn, false))[0];

    const flaws = new Uint8Array(slots.length);
    const note = (i: number, flaw: number): void => {
      flaws[i] = Math.max(flaws[i], flaw);
    };
    for (const [i, candidate] of candidates.entries()) {
      if (!drawn.valid[i]) note(i, FLAWS.invalid);
      if (!this.fitsAfter(candidate.past, candidate)) note(i, FLAWS.found);
      if (candidate.isBent || (candidate.left !== undefined && !this.#isInEra(candidate.meanings))) note(i, FLAWS.bent);
      for (const { broken, unsolved } of ruled) {
        if (unsolved[i] >= 0) note(i, FLAWS.bent);
        for (const { found, positions } of broken[i] ?? [])
          if (!positions.every(givenIn(i))) note(i, found ? FLAWS.found : FLAWS.declared);
      }
    }
    if (!accept && this.#others.length === 0) return flaws;

    const columns = this.#columnsOf(candidates).map((cells, at) => ({ ...rows.columns[at], ...cells }));
    const table = new Table(columns, spec.dialect, slots.length) as TypedTable;
    const rowNumbers = slots.map(({ row }) => row);
    const trial = { tables: new Map([...block.tables, [spec.name, table]]), rowNumbers };
    for (const other of this.#others)
      for (const i of await other.violations(trial)) note(i, other.found ? FLAWS.found : FLAWS.declared);
    const cases = Uint32Array.from(rowNumbers);
    const accepted = await accept?.({ rows: table, cases, logWeights: drawn.logWeights }, random);
    for (const i of indices(slots.length)) if (accepted && !accepted[i]) note(i, FLAWS.declared);
    return flaws;
  }
}
