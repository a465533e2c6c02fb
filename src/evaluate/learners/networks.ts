/** Learners that run on the tensor engine: a linear model, and the paper's multilayer perceptron. */
import { clamp, indices } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { compileAdam, initialState } from "../../tensor/adam.js";
import { type Named, prefixed, type Tensor, under } from "../../tensor/graph.js";
import { initialWeights, linear, linearParameters, type Parameter, shapesOf } from "../../tensor/layers.js";
import * as ops from "../../tensor/ops.js";
import { type Arrays, compile } from "../../tensor/program.js";
import { Design } from "../design.js";
import { type Field, type Frame, takeField } from "../frame.js";
import { drawSample, momentsOf, standardScores } from "../statistics.js";
import { type Learner, type Lesson, outputsFor } from "./learner.js";
import { classScores, regressionScores } from "./scores.js";

interface Recipe {
  /** Hidden layers, each with batch normalisation, a leaky ReLU and dropout of a half. */
  readonly widths: readonly number[];
  readonly batchSize: number;
  /** The steps for this many training rows. */
  steps(rows: number): number;
  /** The learning rate, this far through training. */
  rate(progress: number): number;
  /** How often the weights are tried on a quarter of the rows that is set aside, to keep the best. */
  readonly trials: number;
}

const LEAK = 0.2;
/** Rows predicted at once, and the training rows whose statistics stand in for those of a batch while predicting. */
const CHUNK_ROWS = 2048;
const REFERENCE_ROWS = 512;
const MOST_TRIAL_ROWS = 2 * CHUNK_ROWS;

function parametersOf(inputs: number, widths: readonly number[], outputs: number): Named<Parameter> {
  const sizes = [inputs, ...widths];
  const hidden = widths.map((width, i) => linearParameters(`hidden${i}`, sizes[i], width));
  return Object.assign(linearParameters("output", sizes[widths.length], outputs, widths.length && 1), ...hidden);
}

/** A layer's bias is added after normalising, which would otherwise take it out again. */
function activate(weights: Named<Tensor>, layer: number, normalised: Tensor): Tensor {
  return ops.leakyRelu(ops.add(normalised, weights[`hidden${layer}.bias`]), LEAK);
}

function trainingOutputs(weights: Named<Tensor>, batch: Named<Tensor>, layers: number): Tensor {
  let { x } = batch;
  for (let i = 0; i < layers; i++) {
    const normalised = ops.standardise(ops.matmul(x, weights[`hidden${i}.weight`]));
    x = ops.mul(activate(weights, i, normalised), batch[`kept${i}`]);
  }
  return linear(weights, "output", x);
}

function testOutputs(weights: Named<Tensor>, { x, reference }: Named<Tensor>, layers: number): Tensor {
  for (let i = 0; i < layers; i++) {
    const [rows, usual] = [x, reference].map((each) => ops.matmul(each, weights[`hidden${i}.weight`]));
    [x, reference] = [rows, usual].map((each) => activate(weights, i, ops.standardise(each, usual)));
  }
  return linear(weights, "output", x);
}

/** A network's inputs and weights for one lesson. */
interface Setup {
  readonly recipe: Recipe;
  readonly design: Design;
  readonly label: Field;
  readonly parameters: Named<Parameter>;
}

/** Trains on some rows, and yields the weights at each trial, or else once at the end. */
async function* train(setup: Setup, rows: Uint32Array, random: Random, run: Run): AsyncGenerator<Arrays> {
  const { recipe, design, label, parameters } = setup;
  const { widths } = recipe;
  const batchSize = Math.min(recipe.batchSize, rows.length);
  const outputs = outputsFor(label);
  const masks = Object.fromEntries(widths.map((width, i) => [`kept${i}`, [batchSize, width]]));
  const lossOf = (weights: Named<Tensor>, batch: Named<Tensor>): Tensor => {
    const got = trainingOutputs(weights, batch, widths.length);
    const misses =
      label.kind === "number" ? ops.total(ops.square(ops.sub(got, batch.y))) : ops.crossEntropy(got, batch.y);
    // A normal prior on the last layer keeps it finite where classes can be separated.
    return ops.add(
      ops.div(misses, batchSize),
      ops.div(ops.total(ops.square(weights["output.weight"])), 4 * rows.length),
    );
  };
  const shapes = { x: [batchSize, design.width], y: [batchSize, outputs], ...masks };
  const settings = { beta1: 0.9, beta2: 0.99, weightDecay: 0 };
  const optimiser = await compileAdam({ weights: shapesOf(parameters), batch: shapes }, lossOf, settings, run);

  // Each dropout mask is a window on one long random array, which costs nothing to draw.
  const widest = batchSize * Math.max(0, ...widths);
  const kept = new Float32Array(2 * widest).map(() => random.bits() & 2);
  const [x, y] = [new Float32Array(batchSize * design.width), new Float32Array(batchSize * outputs)];
  const batchesPerPass = Math.floor(rows.length / batchSize);
  const stretches = Math.max(1, recipe.trials);
  const stretch = Math.ceil(recipe.steps(rows.length) / stretches);
  const order = rows.slice();
  optimiser.load(initialState(initialWeights(parameters, random)));
  try {
    for (let step = 0; step < stretch * stretches; step++) {
      const first = (step % batchesPerPass) * batchSize;
      if (first === 0) random.shuffle(order);
      const chosen = order.subarray(first, first + batchSize);
      y.fill(0);
      chosen.forEach((row, i) => {
        if (label.kind === "number") y[i] = label.values[row];
        else y[i * outputs + label.values[row]] = 1;
      });
      const batch: Record<string, Float32Array> = { x: design.fill(x, chosen), y };
      for (const [i, width] of widths.entries()) {
        batch[`kept${i}`] = kept.subarray(random.below(widest)).subarray(0, batchSize * width);
      }
      await optimiser.step(batch, recipe.rate(step / (stretch * stretches)));
      await run.pause();
      if ((step + 1) % stretch === 0) yield (await optimiser.read()).weights;
    }
  } finally {
    await optimiser.release();
  }
}

interface Predictor {
  predict(weights: Arrays, design: Design, rows: Uint32Array): Promise<Float64Array>;
  release(): Promise<void>;
}

async function compilePredictor(setup: Setup, usualRows: Uint32Array, mostRows: number, run: Run): Promise<Predictor> {
  const { recipe, label, parameters } = setup;
  const { width } = setup.design;
  const outputs = outputsFor(label);
  const chunk = Math.min(CHUNK_ROWS, mostRows);
  const x = new Float32Array(chunk * width);
  const reference = setup.design.fill(new Float32Array(usualRows.length * width), usualRows);
  const shapes = {
    ...prefixed("weights", shapesOf(parameters)),
    x: [chunk, width],
    reference: [usualRows.length, width],
  };
  const trace = (inputs: Named<Tensor>): Named<Tensor> => {
    const got = testOutputs(under("weights", inputs), inputs, recipe.widths.length);
    return { got: label.kind === "number" ? got : ops.exp(ops.logSoftmax(got)) };
  };
  const program = await compile(shapes, trace, run);
  return {
    async predict(weights, design, rows) {
      const all = new Float64Array(rows.length * outputs);
      for (let first = 0; first < rows.length; first += chunk) {
        const chosen = rows.subarray(first, first + chunk);
        const { got } = await program.run({ ...prefixed("weights", weights), x: design.fill(x, chosen), reference });
        all.set(got.subarray(0, chosen.length * outputs), first * outputs);
        await run.pause();
      }
      return all;
    },
    release: program.release,
  };
}

function network(recipe: Recipe): Learner {
  return async ({ training, label, test }: Lesson, random, run) => {
    const moments = training.fields.map(({ values }) => momentsOf(values));
    const designOf = (frame: Frame): Design => new Design(frame, ({ values }, i) => standardScores(values, moments[i]));
    const design = designOf(training);
    const setup = { recipe, design, label, parameters: parametersOf(design.width, recipe.widths, outputsFor(label)) };
    const shuffled = drawSample(training.rows, training.rows, random);
    const aside = shuffled.subarray(0, recipe.trials && Math.min(MOST_TRIAL_ROWS, Math.floor(training.rows / 4)));
    const rows = shuffled.subarray(aside.length);
    const truth = takeField(label, aside);

    const predictor = await compilePredictor(
      setup,
      rows.subarray(0, REFERENCE_ROWS),
      Math.max(test.rows, aside.length),
      run,
    );
    try {
      let best = { weights: {}, merit: Number.NEGATIVE_INFINITY };
      for await (const weights of train(setup, rows, random, run)) {
        const got = await predictor.predict(weights, design, aside);
        const merit = label.kind === "number" ? regressionScores(truth, got).r2 : classScores(truth, got).f1;
        if (merit >= best.merit) best = { weights, merit };
      }
      return await predictor.predict(best.weights, designOf(test), indices(test.rows));
    } finally {
      await predictor.release();
    }
  };
}

/** Logistic regression, or ridge regression of a number. */
export const linearModel: Learner = network({
  widths: [],
  batchSize: 1024,
  steps: () => 400,
  rate: (progress) => 0.1 * (1 - progress),
  trials: 0,
});

/** Ten passes over the rows, within bounds. */
export const perceptron: Learner = network({
  widths: [512, 256, 128],
  batchSize: 256,
  steps: (rows) => clamp((10 * rows) / 256, 40, 360),
  rate: () => 0.002,
  trials: 6,
});
