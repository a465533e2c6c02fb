/** What steers a table's rows towards the rows that they join to: a match controller, and exclusions. */
import { z } from "zod";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import { type Conditions, matchController, matchShape, trainMatchController } from "../diffusion/match-controller.js";
import type { Request } from "../synthesizer/generate.js";
import type { Preset } from "../synthesizer/presets.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Table } from "../table/table.js";
import type { Arrays } from "../tensor/program.js";
import { exclusionShape, findExclusions, levelCountsOf, revealExclusions } from "./exclusions.js";

/** What related rows say about each of a table's rows. */
export interface Context {
  readonly conditions: Conditions;
  /** By their parents' columns. */
  readonly groupings?: readonly Grouping[];
}

export const guideShape = z.strictObject({ match: matchShape, exclusions: z.array(exclusionShape) });

export interface RowGuide {
  readonly spec: z.infer<typeof guideShape>;
  readonly weights: Arrays;
}

export type Guided = Pick<Request, "steering" | "reveal">;

/** The rows of `real` come first in the context. `tellingRows` is as in `findExclusions`. */
export async function trainGuide(
  model: TableModel,
  real: Table,
  { conditions, groupings = [] }: Context,
  { preset, name, key, tellingRows }: { preset: Preset; name: string; key: RandomKey; tellingRows?: number },
  run: Run,
): Promise<RowGuide> {
  const parts = model.encode(real.columns);
  const exclusions = model.diffusion.takesKnownCells
    ? findExclusions(parts, levelCountsOf(model), groupings, tellingRows)
    : [];
  const { spec, weights } = await trainMatchController(
    model.diffusion,
    { data: { count: real.rowCount, parts }, conditions },
    preset.matchController,
    { steps: preset.matchSteps(model.spec.steps), stopEarly: true },
    { key: [...key, "controller"], phase: `training the controller of ${name}`, run },
  );
  return { spec: { match: spec, exclusions }, weights };
}

/** The parts of a request whose cases are rows of the context. */
export function followGuide(
  model: TableModel,
  { spec, weights }: RowGuide,
  { conditions, groupings = [] }: Context,
  weight: number,
): Guided {
  const controller = matchController(model.diffusion, spec.match, weights);
  return {
    steering: [{ controller, weight, describe: conditions.describe }],
    reveal: spec.exclusions.length > 0 ? revealExclusions(spec.exclusions, groupings) : undefined,
  };
}
