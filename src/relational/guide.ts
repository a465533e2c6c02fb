/**
 * What steers a table's rows towards the rows that they join to: the denoiser's context or else a match
 * controller, and forbidden levels.
 */

import { z } from "zod";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { findForbiddenLevels, forbiddenLevelsShape, maskForbidden } from "../constraints/forbidden-combinations.js";
import type { Grouping } from "../constraints/grouping.js";
import type { Conditions } from "../diffusion/context.js";
import { matchController, matchShape, trainMatchController } from "../diffusion/match-controller.js";
import type { FitSettings } from "../synthesizer/fit.js";
import type { Request } from "../synthesizer/generate.js";
import type { Preset } from "../synthesizer/presets.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Table } from "../table/table.js";
import type { Arrays } from "../tensor/program.js";

/** What related rows say about each of a table's rows. */
export interface Context {
  readonly conditions: Conditions;
  /** Groupings of the rows by their parents' columns, in which levels may be forbidden. */
  readonly groupings?: readonly Grouping[];
  /** Each row's family, if rows have families that new rows do not belong to. Validation holds out whole ones. */
  readonly entities?: Int32Array;
}

export const guideShape = z.strictObject({ match: matchShape.optional(), exclusions: z.array(forbiddenLevelsShape) });

export interface RowGuide {
  readonly spec: z.infer<typeof guideShape>;
  readonly weights: Arrays;
}

export type Guided = Pick<Request, "steering" | "context" | "guidance" | "reveal">;

/** The settings that make the context an input of the denoiser, if the preset has it so. */
export function asInput({ conditions, entities }: Context, preset: Preset): Pick<FitSettings, "context" | "entities"> {
  return preset.takesContext && conditions.width > 0 ? { context: conditions, entities } : {};
}

/**
 * Trains a controller only for a model that takes no context. The `real` rows come first in the context. A level is
 * forbidden where chance would give it `leastExpected` rows.
 */
export async function trainGuide(
  model: TableModel,
  real: Table,
  { conditions, groupings = [] }: Context,
  { preset, key, leastExpected }: { preset: Preset; key: RandomKey; leastExpected: number },
  run: Run,
): Promise<RowGuide> {
  const parts = model.encode(real.columns);
  const { layout, takesKnownCells } = model.diffusion;
  const exclusions = takesKnownCells ? findForbiddenLevels(layout, parts, groupings, leastExpected) : [];
  if (model.spec.context) return { spec: { exclusions }, weights: {} };
  const { spec, weights } = await trainMatchController(
    model.diffusion,
    { data: { count: real.rowCount, parts }, conditions },
    preset.matchController,
    { steps: preset.matchSteps(model.spec.steps), stopEarly: true },
    { key: [...key, "controller"], phase: `training the controller of ${model.spec.name}`, run },
  );
  return { spec: { match: spec, exclusions }, weights };
}

/** The conditioning of a request whose cases are the rows of the context. */
export function followGuide(
  model: TableModel,
  { spec, weights }: RowGuide,
  { conditions, groupings = [] }: Context,
  weight: number,
): Guided {
  const reveal = spec.exclusions.length > 0 ? maskForbidden(spec.exclusions, groupings) : undefined;
  if (!spec.match) return { context: conditions, guidance: weight, reveal };
  const controller = matchController(model.diffusion, spec.match, weights);
  return { steering: [{ controller, weight, describe: conditions.describe }], reveal };
}
