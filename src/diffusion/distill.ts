/**
 * Distillation. The denoiser, as the teacher, follows its flow from stored noise in many steps. Each step of the student
 * is then trained to get from where the student's earlier steps have led to where the teacher is, and so mends their errors.
 */

import { indices, sum } from "../base/arrays.js";
import { overlapped } from "../base/overlap.js";
import { Random, type RandomKey, WeightedChoice } from "../base/random.js";
import type { Run } from "../base/run.js";
import { mapNamed, type Named, type Shape, type Tensor } from "../tensor/graph.js";
import { frozen } from "../tensor/layers.js";
import { type Arrays, countWorkers, withProgram } from "../tensor/program.js";
import { Batcher, type TrainingRows } from "./batch.js";
import { contextWidth } from "./context.js";
import type { Diffusion } from "./diffusion.js";
import { arcsThrough, Flow, type FlowState } from "./flow.js";
import type { Layout } from "./layout.js";
import { sampleIndices } from "./split.js";
import { bySteps, type Student } from "./student.js";
import { type Objective, type TrainingSettings, train } from "./train.js";

/** The noise levels between the steps. */
const LEVELS = [1, 0.52, 0.26];
/** Each step's share of the training steps. The middle ones decide the codes, and gain the most. */
const SHARES = [1 / 6, 1 / 3, 1 / 3, 1 / 6];
/** The teacher's passes for each step of the student. */
const TEACHER_PASSES = [4, 3, 3, 4];
const TRAINING: TrainingSettings = {
  batchSize: 256,
  rate: 2e-3,
  warmupSteps: 10,
  hold: 0.2,
  beta1: 0.9,
  beta2: 0.99,
  weightDecay: 0,
};
/** Scores must be far more exact than in denoising, where their error is mostly noise. */
const SCORE_WEIGHT = 4;
const PATHS_PER_STEP = 24;
/** The most numbers that are held for all paths together. */
const MOST_NUMBERS = 2 ** 25;
/** One path in so many keeps the known cells of a training row. Most sampling has none. */
const KNOWN_EVERY = 4;
/** The paths on which the student is compared with the teacher, and not trained. */
const HELD_PATHS = 1024;

/**
 * How far the student may be from the teacher on the held paths: the root mean square difference of the normal scores after
 * each step, and the share of codes that differ at the end.
 */
const TOLERANCE = { scores: [0.026, 0.036, 0.046, 0.058], codes: 0.03 };

/** Arrays with one row for each path. */
class Paths {
  readonly arrays: Record<string, Float32Array>;

  constructor(
    readonly count: number,
    private readonly widths: Named<number>,
  ) {
    this.arrays = mapNamed(widths, (width) => new Float32Array(count * width));
  }

  shapes(size: number): Named<Shape> {
    return mapNamed(this.widths, (width) => [size, width]);
  }

  /** Gives views, not copies. */
  rows(first: number, size: number): Arrays {
    return mapNamed(this.widths, (width, name) => this.arrays[name].subarray(first * width, (first + size) * width));
  }

  /** Runs a graph on all paths, block by block. Its outputs replace the arrays of their names. */
  async update(blockSize: number, trace: (inputs: Named<Tensor>) => Named<Tensor>, run: Run): Promise<void> {
    const blocks = this.count / blockSize;
    const engine = { device: run.device, threads: run.threads, workers: countWorkers(run, blocks) };
    await withProgram(this.shapes(blockSize), trace, engine, async (program) => {
      const advance = async (block: number): Promise<void> => {
        const own = this.rows(block * blockSize, blockSize);
        for (const [name, values] of Object.entries(await program.run(own))) own[name].set(values);
      };
      for await (const _ of overlapped(blocks, Math.max(1, 2 * engine.workers), advance)) await run.pause();
    });
  }
}

/** Noise, under the contexts and known cells of real rows. */
function startPaths(diffusion: Diffusion, data: TrainingRows, wanted: number, random: Random): Paths {
  const { layout, blockSize, context } = diffusion;
  const { width, scores, levels } = layout;
  const conditions = {
    known: scores,
    mask: scores,
    allowed: levels,
    ...(context && { context: contextWidth(context) }),
  };
  const states = { position: width, velocity: width, teacherPosition: width, teacherVelocity: width, shares: levels };
  const widths = { ...conditions, ...states };
  const room = MOST_NUMBERS / sum(Object.values(widths));
  const paths = new Paths(
    Math.ceil((HELD_PATHS + Math.max(HELD_PATHS, Math.min(wanted, room))) / blockSize) * blockSize,
    widths,
  );
  const batcher = new Batcher(diffusion, data, blockSize, "denoiser");
  const choice = new WeightedChoice(data.weights ?? new Float32Array(data.count).fill(1));
  for (let first = 0; first < paths.count; first += blockSize) {
    const batch = batcher.fill(sampleIndices(choice, blockSize, random), random);
    const own = paths.rows(first, blockSize);
    for (const name of Object.keys(conditions)) own[name].set(batch[name]);
    for (const name of ["position", "teacherPosition"]) own[name].set(batch.noise);
    for (let row = 0; row < blockSize; row += KNOWN_EVERY) {
      for (const name of ["known", "mask"]) own[name].fill(0, (row + 1) * scores, (row + KNOWN_EVERY) * scores);
      own.allowed.fill(1, (row + 1) * levels, (row + KNOWN_EVERY) * levels);
    }
  }
  return paths;
}

function deviationOf(layout: Layout, { position, teacherPosition, mask }: Arrays): { scores: number; codes: number } {
  const { width, scores, slots } = layout;
  const centre = layout.centre();
  let [squares, differing] = [0, 0];
  for (const row of indices(HELD_PATHS)) {
    const isSame = (at: number): boolean =>
      position[row * width + at] + centre[at] > 0 === teacherPosition[row * width + at] + centre[at] > 0;
    for (const slot of slots) {
      if (slot.kind === "code") differing += Number(!indices(slot.bits).every((bit) => isSame(slot.start + bit)));
      else if (!mask[row * scores + slot.start])
        squares += (position[row * width + slot.start] - teacherPosition[row * width + slot.start]) ** 2;
    }
  }
  return {
    scores: Math.sqrt(squares / (HELD_PATHS * Math.max(1, scores))),
    codes: differing / (HELD_PATHS * Math.max(1, slots.length - scores)),
  };
}

/** Trains a student for about `steps` in all, with weights named by `bySteps`. Gives up if it strays, unless `isForced`. */
export async function distill(
  diffusion: Diffusion,
  teacher: Arrays,
  steps: number,
  { key, run, data, isForced }: { key: RandomKey; run: Run; data: TrainingRows; isForced: boolean },
): Promise<{ student: Student; weights: Arrays } | undefined> {
  const { layout, denoiser, blockSize } = diffusion;
  const { parameters } = denoiser;
  const { batchSize } = TRAINING;
  const paths = startPaths(diffusion, data, PATHS_PER_STEP * steps, new Random(...key, "paths"));
  const flowOf = ({ known, mask, allowed, context }: Named<Tensor>): Flow =>
    new Flow(layout, denoiser, { known, mask, allowed, context });
  const stateOf = ({ position, velocity }: Named<Tensor> | Required<FlowState>) => ({ position, velocity });
  const arcs = arcsThrough(LEVELS);
  const trained: Arrays[] = [];
  for (const [step, arc] of arcs.entries()) {
    const teach = (inputs: Named<Tensor>): Named<Tensor> => {
      const start = { position: inputs.teacherPosition, velocity: inputs.teacherVelocity };
      const { position, velocity, shares } = flowOf(inputs).steps(
        frozen(parameters, teacher),
        start,
        arc,
        TEACHER_PASSES[step],
      );
      return { teacherPosition: position, teacherVelocity: velocity, ...(shares && { shares }) };
    };
    await paths.update(blockSize, teach, run);
    const objective: Objective = {
      parameters,
      start: teacher,
      shapes: paths.shapes(batchSize),
      groupSize: 1,
      // Paths are independent, so any run of them is a random sample.
      batch: (random) => paths.rows(HELD_PATHS + random.below(paths.count - HELD_PATHS - batchSize), batchSize),
      loss: (weights, batch) =>
        flowOf(batch).loss(weights, stateOf(batch), arc, batch.teacherPosition, batch.shares, SCORE_WEIGHT),
    };
    const context = { key: [...key, step], phase: `distilling step ${step + 1} of ${arcs.length}`, run };
    const { weights } = await train(objective, TRAINING, { steps: Math.ceil(SHARES[step] * steps) }, context);
    trained.push(weights);
    const follow = (inputs: Named<Tensor>): Named<Tensor> =>
      stateOf(flowOf(inputs).step(frozen(parameters, weights), stateOf(inputs), arc));
    await paths.update(blockSize, follow, run);
    const { scores, codes } = deviationOf(layout, paths.rows(0, HELD_PATHS));
    const isClose = scores <= TOLERANCE.scores[step] && (step < LEVELS.length || codes <= TOLERANCE.codes);
    if (!isClose && !isForced) return undefined;
  }
  return { student: { levels: LEVELS }, weights: bySteps(trained) };
}
