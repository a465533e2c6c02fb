/** Drawing candidates: rows that are decoded and computed, but not yet judged. */
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Ruled, RuleSet } from "../constraints/rules/rule-set.js";
import { rankCorrector } from "../diffusion/calibration.js";
import { KnownCells } from "../diffusion/known.js";
import { type Guide, Sampler } from "../diffusion/sampler.js";
import type { Schedule } from "../diffusion/schedule.js";
import { buildCells, type Cell, cellAt } from "../table/column.js";
import { frozen } from "../tensor/layers.js";
import type { TableModel } from "./table-model.js";

/** A guide, with what it is to steer each case towards. */
export interface Steering extends Guide {
  /** Writes a case's condition into an array of zeros. */
  describe(which: number, condition: Float32Array): void;
}

/** The cells that a row must have, by their position in the model. A known rank is only close to its value. */
export type GivenRow = (position: number) => Cell | undefined;

/** What is wanted of the rows of each case. */
export interface Conditioning {
  /** Notes in a row of `known` what is known about a case, and may return cells that it must have. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most callers have nothing to return
  reveal?(which: number, known: KnownCells, row: number, random: Random): GivenRow | void;
  readonly steering?: readonly Steering[];
  /** In place of the model's own. */
  readonly schedule?: Schedule;
}

export interface Candidates extends Ruled {
  readonly cases: Uint32Array;
  readonly given: readonly (GivenRow | undefined)[];
  /** 0 for a row that the sampler could not finish, whose cells mean nothing. */
  readonly valid: Uint8Array;
  /** Each part's rank or code in each row. */
  readonly draws: readonly Float32Array[];
  /** What undoes the steering that is only an aid. */
  readonly logWeights: Float32Array;
}

/** Its owner calls `release`. */
export class RowSampler {
  readonly #sampler: Sampler;

  constructor(
    private readonly model: TableModel,
    private readonly ruleSet: RuleSet,
    private readonly conditioning: Conditioning,
    run: Run,
    /** How many draws there are that do not wait for each other. */
    draws = 1,
  ) {
    const { layout, schedule, denoiser } = model.diffusion;
    this.#sampler = new Sampler(
      {
        layout,
        schedule: conditioning.schedule ?? schedule,
        guides: conditioning.steering ?? [],
        denoise: (rows) => denoiser.apply(frozen(denoiser.parameters, model.weights), rows),
      },
      run,
      draws,
    );
  }

  /** How many draws at a time keep the engine busy. */
  get concurrency(): number {
    return this.#sampler.concurrency;
  }

  /** One candidate for each of some cases. `present` lists for each the parts that must not be missing. */
  async draw(
    cases: Uint32Array,
    random: Random,
    {
      present,
      onStep,
    }: { present?: readonly (readonly number[] | undefined)[]; onStep?: (share: number) => void } = {},
  ): Promise<Candidates> {
    const { model, conditioning } = this;
    const { layout } = model.diffusion;
    const size = cases.length;
    const known = new KnownCells(layout, size);
    const given = Array.from(cases, (which, row) => {
      const cells = conditioning.reveal?.(which, known, row, random) || undefined;
      for (const part of present?.[row] ?? []) if (known.mayBePresent(row, part)) known.ruleOutNull(row, part);
      return cells;
    });
    const conditions = (conditioning.steering ?? []).map(({ controller: { conditionWidth: width }, describe }) => {
      const values = new Float32Array(size * width);
      for (let row = 0; row < size; row++) describe(cases[row], values.subarray(row * width, (row + 1) * width));
      return values;
    });
    const { rows, logWeights } = model.isConstant
      ? { rows: new Float32Array(), logWeights: new Float32Array(size) }
      : await this.#sampler.draw(size, { known: known.arrays, conditions }, random, { onStep });

    const draws = layout.read(rows, size);
    const valid = new Uint8Array(size).fill(1);
    for (const values of draws)
      for (let row = 0; row < size; row++) if (Number.isNaN(values[row])) valid[row] = values[row] = 0;
    const isGiven = (row: number, position: number): boolean => given[row]?.(position) !== undefined;
    const corrected = layout.slots.map((slot, part) => {
      if (slot.kind === "code") return draws[part];
      const correct = rankCorrector(model.spec.rankMaps?.[slot.start]);
      return draws[part].map((rank, row) =>
        known.arrays.mask[row * layout.scores + slot.start] ? rank : correct(rank),
      );
    });
    const cells = model.decode(corrected, size).map((column, position) => {
      if (position >= model.spec.columns.length || !given.some((_, row) => isGiven(row, position))) return column;
      return buildCells(size, (row) =>
        isGiven(row, position) ? (given[row]?.(position) as Cell) : cellAt(column, row),
      );
    });
    return { ...(await this.ruleSet.apply(cells, isGiven)), cases, given, valid, draws, logWeights };
  }

  release(): Promise<void> {
    return this.#sampler.release();
  }
}
