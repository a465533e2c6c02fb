/** Samples and decodes candidate rows, and computes the cells that rules define. The caller accepts or rejects them. */

import { rowsWhere } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Ruled } from "../constraints/rules/rule-set.js";
import { type RankMaps, rankCorrector } from "../diffusion/calibration.js";
import { type Conditions, contextWidth, fillContext } from "../diffusion/context.js";
import type { NoisyRows } from "../diffusion/diffusion.js";
import { KnownCells } from "../diffusion/known.js";
import { type Guide, Sampler } from "../diffusion/sampler.js";
import type { Schedule } from "../diffusion/schedule.js";
import { studentOf } from "../diffusion/student.js";
import { buildCells, type Cell, type Cells, cellAt } from "../table/column.js";
import { frozen } from "../tensor/layers.js";
import { fixedValueRevealer, type GivenRow, type RevealCase } from "./given.js";
import type { Hold } from "./masks.js";
import type { TableModel } from "./table-model.js";

/** A controller and its weight, with the condition that it is given for each case. */
export interface Steering extends Guide {
  /** Writes a case's condition into an array of zeros. */
  describe(which: number, condition: Float32Array): void;
}

/** What rows are conditioned on. Rows that have the same conditions form a case, and `which` is its number. */
export interface Conditioning {
  reveal?: RevealCase;
  readonly steering?: readonly Steering[];
  /** Each case's context, for a model that takes one. Without it, rows are drawn unconditionally. */
  readonly context?: Conditions;
  /** The weight of the context. Default: 1. */
  readonly guidance?: number;
  /** A noise schedule to use in place of the model's. */
  readonly schedule?: Schedule;
}

/** Rows as the denoiser gives them, before any rule is applied. */
export interface DrawnCells {
  /** The model's columns, and then its gaps. */
  readonly cells: readonly Cells[];
  readonly cases: Uint32Array;
  readonly given: readonly (GivenRow | undefined)[];
  /** 0 for a row that the sampler could not finish, whose cells mean nothing. */
  readonly valid: Uint8Array;
  /** Each part's rank or code in each row. */
  readonly draws: readonly Float32Array[];
  /** Log importance weights, which undo the guidance of proposal controllers. */
  readonly logWeights: Float32Array;
}

export interface Candidates extends Ruled, Omit<DrawnCells, "cells"> {}

/**
 * The model's short sampler, if it is to be used. Guidance needs the long one. Known cells get it too, unless the user says
 * otherwise: the student keeps them, but the other cells follow them less closely.
 */
function chosenStudent(model: TableModel, conditioning: Conditioning, run: Run) {
  const { spec, isConstant } = model;
  const { steering = [], schedule, context, guidance = 1, reveal } = conditioning;
  if (run.sampler === "long" || steering.length > 0 || schedule || (context && guidance !== 1)) return undefined;
  if (run.sampler === "short" && !spec.student && !isConstant) {
    const message =
      "--sampler short has no effect, since the model has only the long one; fit it with --sampler short, and a preset other than paper";
    run.warn({ code: "option_without_effect", message });
  }
  const hasKnownCells = reveal || spec.columns.some(({ schema }) => schema.value !== undefined);
  return hasKnownCells && run.sampler !== "short" ? undefined : spec.student;
}

/** Its owner must call `release`. */
export class RowSampler extends Sampler {
  /** Whether it draws with the short sampler. */
  readonly isShort: boolean;
  readonly #rankMaps: RankMaps | undefined;

  /** `draws` is how many calls may run concurrently. */
  constructor(
    private readonly model: TableModel,
    private readonly conditioning: Conditioning,
    run: Run,
    draws = 1,
  ) {
    const { layout, schedule, denoiser } = model.diffusion;
    const denoise = (rows: NoisyRows) => denoiser.apply(frozen(denoiser.parameters, model.weights), rows);
    const guides = conditioning.steering ?? [];
    const { guidance } = conditioning;
    const scaling = conditioning.context && guidance !== 0 ? model.diffusion.context : undefined;
    const context = scaling && { width: contextWidth(scaling), guidance };
    const short = chosenStudent(model, conditioning, run);
    const student = short && studentOf(model.diffusion, short, model.weights);
    super(
      {
        layout,
        schedule: conditioning.schedule ?? schedule,
        guides,
        denoise,
        student,
        context,
        weights: model.weights,
      },
      run,
      draws,
    );
    this.isShort = short !== undefined;
    this.#rankMaps = (short ?? model.spec).rankMaps;
  }

  /**
   * One candidate for each of some cases. `holds` lists for each the levels that it must keep to. Another
   * `conditioning` may describe other cases, but keeps the sampler's controllers, guidance and schedule.
   */
  async sampleCells(
    cases: Uint32Array,
    random: Random,
    holds?: readonly (readonly Hold[] | undefined)[],
    onStep?: (share: number) => void,
    conditioning = this.conditioning,
  ): Promise<DrawnCells> {
    const { model } = this;
    const { layout, context: scaling } = model.diffusion;
    const size = cases.length;
    const known = new KnownCells(layout, size);
    const addFixed = fixedValueRevealer(model);
    const given = Array.from(cases, (which, row) => {
      const own = conditioning.reveal?.(which, known, row, random) || undefined;
      const cells = addFixed?.(own, known, row, random) ?? own;
      for (const { part, allowed } of holds?.[row] ?? []) if (allowed) known.narrow(row, part, allowed);
      for (const { part, allowed, isNull = false } of holds?.[row] ?? [])
        if (!allowed) known.holdNull(row, part, isNull);
      return cells;
    });
    const conditions = (conditioning.steering ?? []).map(({ controller: { conditionWidth: width }, describe }) => {
      const values = new Float32Array(size * width);
      for (let row = 0; row < size; row++) describe(cases[row], values.subarray(row * width, (row + 1) * width));
      return values;
    });
    const context = scaling && conditioning.context && fillContext(scaling, conditioning.context, cases);
    const { rows, logWeights } = model.isConstant
      ? { rows: new Float32Array(), logWeights: new Float32Array(size) }
      : await this.draw(size, { known: known.arrays, conditions, context }, random, { onStep });

    const draws = layout.read(rows, size);
    const valid = new Uint8Array(size).fill(1);
    for (const values of draws)
      for (let row = 0; row < size; row++) if (Number.isNaN(values[row])) valid[row] = values[row] = 0;
    const isGiven = (row: number, position: number): boolean => given[row]?.(position) !== undefined;
    const corrected = layout.slots.map((slot, part) => {
      if (slot.kind === "code") return draws[part];
      const correct = rankCorrector(this.#rankMaps?.[slot.start]);
      const [ranks, { mask }] = [draws[part].slice(), known.arrays];
      for (let row = 0; row < size; row++)
        if (!mask[row * layout.scores + slot.start]) ranks[row] = correct(ranks[row]);
      return ranks;
    });
    const givenRows = rowsWhere(size, (row) => given[row] !== undefined);
    const cells = model.decode(corrected, size, (column, position) => {
      if (position >= model.spec.columns.length || !givenRows.some((row) => isGiven(row, position))) return column;
      const cellOf = (row: number) => (isGiven(row, position) ? (given[row]?.(position) as Cell) : cellAt(column, row));
      return buildCells(size, cellOf);
    });
    return { cells, cases, given, valid, draws, logWeights };
  }

  /** The same, with the model's rules applied. */
  async sampleRows(...args: Parameters<RowSampler["sampleCells"]>): Promise<Candidates> {
    const { cells, ...drawn } = await this.sampleCells(...args);
    const isGiven = (row: number, position: number): boolean => drawn.given[row]?.(position) !== undefined;
    return { ...(await (await this.model.ruleSet).apply(cells, isGiven)), ...drawn };
  }
}
