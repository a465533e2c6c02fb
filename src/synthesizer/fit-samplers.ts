/** What follows the training of a denoiser: distilling it where that pays, and calibrating its samplers. */

import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { TrainingRows } from "../diffusion/batch.js";
import { calibrate } from "../diffusion/calibration.js";
import type { Diffusion } from "../diffusion/diffusion.js";
import { distill } from "../diffusion/distill.js";
import { forEachStep, studentOf } from "../diffusion/student.js";
import type { Arrays } from "../tensor/program.js";
import type { Preset } from "./presets.js";
import type { TableSpec } from "./table-model.js";

/** The share of `--max-time` that is set aside for distilling. */
const TIME_SHARE = 0.08;
/** Beside a short sampler, the long one draws conditional rows alone, and is calibrated on this share of the rows. */
const LONG_CALIBRATION = 0.4;

/** 0 if the denoiser is not to be distilled. */
function distillationSteps({ distillation }: Preset, steps: number, { sampler }: Run): number {
  if (!distillation || sampler === "long") return 0;
  return sampler === "short" || steps >= distillation.from ? distillation.steps(steps) : 0;
}

/** The share of `--max-time` that `fitSamplers` needs after a training of so many steps. */
export function samplerTimeShare(preset: Preset, steps: number, run: Run): number {
  return distillationSteps(preset, steps, run) > 0 ? TIME_SHARE : 0;
}

/** Returns all weights of the model. `steps` are those that the denoiser was trained for. */
export async function fitSamplers(
  diffusion: Diffusion,
  trained: Arrays,
  { preset, steps, key, data }: { preset: Preset; steps: number; key: RandomKey; data: TrainingRows },
  run: Run,
): Promise<{ weights: Arrays } & Pick<TableSpec, "rankMaps" | "student">> {
  const stage = (name: string) => ({ key: [...key, name], run, data });
  const [budget, rows] = [distillationSteps(preset, steps, run), preset.calibrationRows(steps)];
  const distillation = { ...stage("distillation"), isForced: run.sampler === "short" };
  const distilled = budget > 0 && (await distill(diffusion, trained, budget, distillation));
  if (!distilled) return calibrate(diffusion, trained, rows, stage("calibration"));
  const { student } = distilled;
  const long = await calibrate(diffusion, trained, LONG_CALIBRATION * rows, stage("calibration"));
  const { weights, ...maps } = await calibrate(diffusion, distilled.weights, rows, {
    ...stage("short calibration"),
    short: {
      trace: (own) => studentOf(diffusion, student, own),
      namesOf: (parameter) => Object.keys(forEachStep(student, { [parameter]: true })),
    },
  });
  return { ...long, weights: { ...long.weights, ...weights }, student: { ...student, ...maps } };
}
