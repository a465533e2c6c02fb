/** Learners that are trained by Adam: a linear model, and the RelDDPM paper's multilayer perceptron. */

import { clamp, indices } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { compileAdam, initialState, PLAIN_ADAM } from "../tensor/adam.js";
import type { Named, Tensor } from "../tensor/graph.js";
import { initialWeights, linear, linearParameters, type Parameter, shapesOf } from "../tensor/layers.js";
import * as ops from "../tensor/ops.js";
import { type Arrays, withProgram } from "../tensor/program.js";
import { DesignMatrix } from "./design-matrix.js";
import { type Field, type Frame, takeField } from "./frame.js";
import { type Learner, outputsFor } from "./learner.js";
import { classScores, regressionScores } from "./scores.js";
import { drawSample, momentsOf, standardScores } from "./statistics.js";

interface NetworkSettings {
  /** Hidden layers, each with batch normalisation, a leaky ReLU and dropout of a half. */
  readonly widths: readonly number[];
  readonly batchSize: number;
  /** The steps for this many training rows. */
  steps(rows: number): number;
  /** The learning rate at a point of the training, from 0 to 1. */
  rate(progress: number): number;
  /** The strength of the prior on the last layer. */
  readonly penalty: number;
  /** How often the weights are scored on a held-out quarter of the rows. The best are kept. */
  readonly validations: number;
}

const LEAK = 0.2;
/** The rows predicted at once, and the training rows that give batch normalisation its statistics for prediction. */
const CHUNK_ROWS = 2048;
const REFERENCE_ROWS = 512;
const MOST_VALIDATION_ROWS = 2 * CHUNK_ROWS;

function parametersOf(inputs: number, widths: readonly number[], outputs: number): Named<Parameter> {
  const sizes = [inputs, ...widths];
  const hidden = widths.map((width, i) => linearParameters(`hidden${i}`, sizes[i], width));
  return Object.assign(linearParameters("output", sizes[widths.length], outputs, widths.length && 1), ...hidden);
}

/**
 * `inputs` holds the weights and the rows `x`. In training it also has dropout masks, and rows are normalised by their
 * own statistics. In prediction it has `reference` rows, by whose statistics they are normalised instead.
 */
function forward(inputs: Named<Tensor>, layers: number): Tensor {
  let { x, reference } = inputs;
  for (let i = 0; i < layers; i++) {
    // The bias is added after normalising, which would otherwise take it out again.
    const activate = (rows: Tensor, like?: Tensor): Tensor =>
      ops.leakyRelu(ops.add(ops.batchNorm(rows, like), inputs[`hidden${i}.bias`]), LEAK);
    const usual = reference && ops.matmul(reference, inputs[`hidden${i}.weight`]);
    x = activate(ops.matmul(x, inputs[`hidden${i}.weight`]), usual);
    if (usual) reference = activate(usual);
    else x = ops.mul(x, inputs[`kept${i}`]);
  }
  return linear(inputs, "output", x);
}

/** A network, with the data that it is trained on. */
interface Setup extends NetworkSettings {
  readonly design: DesignMatrix;
  readonly label: Field;
  readonly rowWeights?: Float64Array;
  readonly parameters: Named<Parameter>;
}

/** Trains on some rows, and yields the weights for each validation, or else once at the end. */
async function* train(setup: Setup, rows: Uint32Array, random: Random, run: Run): AsyncGenerator<Arrays> {
  const { widths, design, label, parameters } = setup;
  const batchSize = Math.min(setup.batchSize, rows.length);
  const outputs = outputsFor(label);
  const masks = Object.fromEntries(widths.map((width, i) => [`kept${i}`, [batchSize, width]]));
  const lossOf = (weights: Named<Tensor>, batch: Named<Tensor>): Tensor => {
    const got = forward({ ...weights, ...batch }, widths.length);
    const loss =
      label.kind === "number" ? ops.total(ops.square(ops.sub(got, batch.y))) : ops.crossEntropy(got, batch.y);
    // A normal prior on the last layer keeps it finite where classes can be separated.
    const prior = ops.div(ops.total(ops.square(weights["output.weight"])), (4 * rows.length) / setup.penalty);
    return ops.add(ops.div(loss, batchSize), prior);
  };
  const shapes = { x: [batchSize, design.width], y: [batchSize, outputs], ...masks };
  const optimiser = await compileAdam({ weights: shapesOf(parameters), batch: shapes }, lossOf, PLAIN_ADAM, run);

  // Each dropout mask is a random window on one long random array, which is far cheaper than drawing it anew.
  const widest = batchSize * Math.max(0, ...widths);
  const kept = new Float32Array(2 * widest).map(() => random.bits() & 2);
  const [x, y] = [new Float32Array(batchSize * design.width), new Float32Array(batchSize * outputs)];
  const batchesPerEpoch = Math.floor(rows.length / batchSize);
  const periods = Math.max(1, setup.validations);
  const period = Math.ceil(setup.steps(rows.length) / periods);
  const order = rows.slice();
  optimiser.load(initialState(initialWeights(parameters, random)));
  try {
    for (let step = 0; step < period * periods; step++) {
      const first = (step % batchesPerEpoch) * batchSize;
      if (first === 0) random.shuffle(order);
      const chosen = order.subarray(first, first + batchSize);
      y.fill(0);
      chosen.forEach((row, i) => {
        if (label.kind === "number") y[i] = label.values[row];
        else y[i * outputs + label.values[row]] = setup.rowWeights?.[row] ?? 1;
      });
      const batch: Record<string, Float32Array> = { x: design.fill(x, chosen), y };
      for (const [i, width] of widths.entries()) {
        batch[`kept${i}`] = kept.subarray(random.below(widest)).subarray(0, batchSize * width);
      }
      await optimiser.step(batch, setup.rate(step / (period * periods)));
      await run.pause();
      if ((step + 1) % period === 0) yield (await optimiser.read()).weights;
    }
  } finally {
    await optimiser.release();
  }
}

function network(settings: NetworkSettings): Learner {
  return async ({ training, label, test, weights: rowWeights }, random, run) => {
    const moments = training.fields.map(({ values }) => momentsOf(values));
    const designOf = (frame: Frame): DesignMatrix =>
      new DesignMatrix(frame, ({ values }, i) => standardScores(values, moments[i]));
    const design = designOf(training);
    const { width } = design;
    const outputs = outputsFor(label);
    const parameters = parametersOf(width, settings.widths, outputs);
    const shuffled = drawSample(training.rows, training.rows, random);
    const heldCount = settings.validations && Math.min(MOST_VALIDATION_ROWS, Math.floor(training.rows / 4));
    const [heldOut, rows] = [shuffled.subarray(0, heldCount), shuffled.subarray(heldCount)];
    const truth = takeField(label, heldOut);

    const chunk = Math.min(CHUNK_ROWS, Math.max(test.rows, heldCount));
    const x = new Float32Array(chunk * width);
    const referenceRows = rows.subarray(0, REFERENCE_ROWS);
    const reference = design.fill(new Float32Array(referenceRows.length * width), referenceRows);
    const shapes = { ...shapesOf(parameters), x: [chunk, width], reference: [referenceRows.length, width] };
    const trace = (inputs: Named<Tensor>): Named<Tensor> => {
      const got = forward(inputs, settings.widths.length);
      return { got: label.kind === "number" ? got : ops.exp(ops.logSoftmax(got)) };
    };
    return withProgram(shapes, trace, run, async (program) => {
      async function predict(weights: Arrays, source: DesignMatrix, wanted: Uint32Array): Promise<Float64Array> {
        const all = new Float64Array(wanted.length * outputs);
        for (let first = 0; first < wanted.length; first += chunk) {
          const chosen = wanted.subarray(first, first + chunk);
          const { got } = await program.run({ ...weights, x: source.fill(x, chosen), reference });
          all.set(got.subarray(0, chosen.length * outputs), first * outputs);
          await run.pause();
        }
        return all;
      }
      let best = { weights: {}, score: Number.NEGATIVE_INFINITY };
      for await (const weights of train({ ...settings, design, label, rowWeights, parameters }, rows, random, run)) {
        const got = await predict(weights, design, heldOut);
        const score = label.kind === "number" ? regressionScores(truth, got).r2 : classScores(truth, got).f1;
        if (score >= best.score) best = { weights, score };
      }
      return predict(best.weights, designOf(test), indices(test.rows));
    });
  };
}

/** Logistic regression, or ridge regression of a number. */
export function linearModel(penalty = 1, steps = 400): Learner {
  const rate = (progress: number): number => 0.1 * (1 - progress);
  return network({ widths: [], batchSize: 1024, steps: () => steps, rate, penalty, validations: 0 });
}

/** Trains for ten epochs, but for 40 to 360 steps. */
export const perceptron: Learner = network({
  widths: [512, 256, 128],
  batchSize: 256,
  steps: (rows) => clamp((10 * rows) / 256, 40, 360),
  rate: () => 0.002,
  penalty: 1,
  validations: 6,
});
