/** The short sampler: a few steps along the denoiser's flow, each by a copy of the denoiser that was tuned for that step. */

import { z } from "zod";
import { type Named, prefixed, type Tensor, under } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import type { Arrays } from "../tensor/program.js";
import { rankMapsShape } from "./calibration.js";
import type { Diffusion } from "./diffusion.js";
import { arcsThrough, Flow, type FlowConditions, type FlowState } from "./flow.js";

export const studentShape = z.strictObject({
  /** The noise levels at which one step ends and the next begins. */
  levels: z
    .array(z.number().min(0.001).max(1000))
    .max(15)
    .refine((levels) => levels.every((level, i) => i === 0 || level < levels[i - 1]), "expected descending levels"),
  rankMaps: rankMapsShape.optional(),
});
export type Student = z.infer<typeof studentShape>;

const prefixOf = (step: number): string => `student.${step}`;

/** Names what each step has, such as its weights, as a model does beside the denoiser's. */
export function bySteps<T>(steps: readonly Named<T>[]): Named<T> {
  return Object.assign({}, ...steps.map((own, step) => prefixed(prefixOf(step), own)));
}

/** The same thing for every step of a student. */
export function forEachStep<T>({ levels }: Student, named: Named<T>): Named<T> {
  return bySteps(arcsThrough(levels).map(() => named));
}

/** Returns a function that traces all steps, from standard normal noise to clean rows. */
export function studentOf({ layout, denoiser }: Diffusion, { levels }: Student, weights: Arrays) {
  return (noise: Tensor, conditions: FlowConditions): Tensor => {
    const flow = new Flow(layout, denoiser, conditions);
    const end = arcsThrough(levels).reduce<FlowState>(
      (state, arc, step) => flow.step(frozen(denoiser.parameters, under(prefixOf(step), weights)), state, arc),
      { position: noise },
    );
    return flow.rows(end);
  };
}
