/** The training loop of every diffusion network. Its result depends only on the objective, the key and the steps. */

import { RelddpmError } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { TrainingContext } from "../ml/learner.js";
import { type AdamSettings, compileAdam, initialState } from "../tensor/adam.js";
import { type Named, prefixed, type Shape, type Tensor, under } from "../tensor/graph.js";
import { initialWeights, type Parameter, shapesOf } from "../tensor/layers.js";
import { type Arrays, compile, hasBuffers, type Program } from "../tensor/program.js";
import { openEntry, type Trained } from "./checkpoint.js";

export interface Objective {
  readonly parameters: Named<Parameter>;
  /** Trained weights to fine-tune. That is brief, so it has no checkpoint, and it finds the worker thread started. */
  readonly start?: Arrays;
  readonly shapes: Named<Shape>;
  loss(weights: Named<Tensor>, batch: Named<Tensor>): Tensor;
  /** Set if the loss is a mean over groups of this many rows, so that a batch can be split between threads. */
  readonly groupSize?: number;
  /** A training batch. Once the rate is `decaying`, early stopping is over, so it may include the validation rows. */
  batch(random: Random, decaying: boolean): Arrays;
  readonly validation?: Validation;
}

interface Validation {
  /** Fixed batches of rows that are held out. */
  readonly batches: readonly Arrays[];
  /** The share by which their loss may exceed its minimum without counting as worse. */
  readonly slack: number;
  /** The step of the first validation, and so the earliest at which early stopping can start the decay. */
  readonly firstStep: number;
}

export interface TrainingSettings extends AdamSettings {
  readonly batchSize: number;
  readonly rate: number;
  readonly warmupSteps: number;
  /** The share of steps before the rate decays linearly to 0. Until then, the length of the run can still change. */
  readonly hold: number;
}

export interface Budget {
  readonly steps: number;
  readonly seconds?: number;
  /** The share of `seconds` to reserve for the stages that follow a run of this many steps. */
  shareLeft?(steps: number): number;
  /** The steps of the denoisers that the fit trains after this one. */
  readonly stepsAfter?: number;
  /** Whether a rising validation loss shortens the run. */
  readonly stopEarly?: boolean;
}

/** Steps are assumed to take this much longer than they have so far. */
const TIME_MARGIN = 1.1;
/** Training stops when validation is worse this many times in a row. */
const PATIENCE = 2;
/** A state on a GPU is copied for the checkpoint this often. */
const COPY_INTERVAL_MS = 1000;
/** A run of fewer steps does not repay the start of a worker thread. */
const WORTH_A_WORKER = 200;

function rateAt(step: number, steps: number, { rate, warmupSteps, hold }: TrainingSettings): number {
  const warmup = Math.min(1, (step + 1) / (warmupSteps + 1));
  return rate * warmup * Math.min(1, (steps - step) / (steps - Math.floor(steps * hold)));
}

/** Returns each step's batch. The latest is cached, so that it can be prepared while the previous step runs. */
function batches(objective: Objective, key: RandomKey): (step: number, decaying: boolean) => Arrays {
  let latest: { step: number; decaying: boolean; batch: Arrays } | undefined;
  return (step, decaying) => {
    if (latest?.step !== step || latest.decaying !== decaying)
      latest = { step, decaying, batch: objective.batch(new Random(...key, "step", step), decaying) };
    return latest.batch;
  };
}

function diverged(step: number): RelddpmError {
  return new RelddpmError("diverged", `training diverged at step ${step}; try another --seed or another --preset`);
}

export async function train(
  objective: Objective,
  settings: TrainingSettings,
  budget: Budget,
  { key, phase, run }: TrainingContext,
): Promise<Trained> {
  const start = initialState(objective.start ?? initialWeights(objective.parameters, new Random(...key, "weights")));
  const batchAt = batches(objective, key);
  const fixed = { ...settings, steps: budget.steps, stopEarly: budget.stopEarly };
  const setup = { settings: fixed, start, firstBatch: () => batchAt(0, false) };
  const checkpoint = run.checkpoint && !objective.start ? openEntry(run.checkpoint, key, setup) : undefined;
  const earlier = checkpoint?.earlier;
  if (earlier && "weights" in earlier) return earlier;
  const started = performance.now() - 1000 * (earlier?.seconds ?? 0);
  const deadline = started + 1000 * (budget.seconds ?? Number.POSITIVE_INFINITY);
  const { shapes, groupSize } = objective;
  const weightShapes = shapesOf(objective.parameters);
  const workers = budget.steps < WORTH_A_WORKER && !objective.start ? 0 : undefined;
  const engine = { device: run.device, threads: run.threads, workers };
  const lossShapes = { weights: weightShapes, batch: shapes, groupSize };
  const optimiser = await compileAdam(lossShapes, objective.loss, settings, engine);

  const mayStop = budget.stopEarly && settings.hold > 0 && objective.validation?.batches.length;
  const validation = mayStop ? objective.validation : undefined;
  let earlyStopping = validation && (earlier?.earlyStopping ?? { due: validation.firstStep, strikes: 0 });
  let validator: Program | undefined;
  /** Validates the weights if that is due, and keeps the state at which the loss was lowest. */
  async function hasWorsened(): Promise<boolean> {
    if (!validation || !validator || !earlyStopping || optimiser.steps < earlyStopping.due) return false;
    const state = await optimiser.read();
    let loss = 0;
    for (const batch of validation.batches)
      loss += (await validator.run({ ...prefixed("weights", state.weights), ...prefixed("batch", batch) })).loss[0];
    const best = loss < (earlyStopping.best?.loss ?? Number.POSITIVE_INFINITY) ? { state, loss } : earlyStopping.best;
    const strikes = best && loss > best.loss * (1 + validation.slack) ? earlyStopping.strikes + 1 : 0;
    earlyStopping = { due: Math.ceil(state.step * 1.2), strikes, best };
    return strikes >= PATIENCE;
  }

  try {
    if (validation) {
      const trace = (inputs: Named<Tensor>) => ({
        loss: objective.loss(under("weights", inputs), under("batch", inputs)),
      });
      validator = await compile({ ...prefixed("weights", weightShapes), ...prefixed("batch", shapes) }, trace, run);
    }
    if (run.device !== "cpu" && budget.seconds !== undefined) {
      // A GPU compiles its kernels in the first step, which would spoil the estimate of a step's time.
      optimiser.load(start);
      await optimiser.step(batchAt(0, false), 0);
    }
    const looping = performance.now();
    optimiser.load(earlier?.state ?? start);
    let noteDue = 0;
    let steps = earlier?.steps ?? budget.steps;
    let stoppedBy = earlier?.stoppedBy ?? "steps";
    const isDecaying = (step: number): boolean => step >= Math.floor(steps * settings.hold);
    /** The length of the run whose decay starts at the current step. */
    const shortestRun = (): number => Math.ceil(optimiser.steps / settings.hold);
    for (let taken = 1; optimiser.steps < steps; taken++) {
      if (checkpoint && performance.now() >= noteDue) {
        const seconds = (performance.now() - started) / 1000;
        await checkpoint.save({ state: await optimiser.read(), steps, stoppedBy, seconds, earlyStopping });
        if (hasBuffers(run)) noteDue = performance.now() + COPY_INTERVAL_MS;
      }
      const later = budget.shareLeft && (1 + (budget.stepsAfter ?? 0) / steps) / (1 - budget.shareLeft(steps)) - 1;
      run.report(phase, optimiser.steps, steps, later);
      await run.pause();
      const step = optimiser.steps;
      const decaying = isDecaying(step);
      const loss = await optimiser.step(batchAt(step, decaying), rateAt(step, steps, settings), () =>
        batchAt(step + 1, isDecaying(step + 1)),
      );
      if (!Number.isFinite(loss)) throw diverged(optimiser.steps);

      const now = performance.now();
      const stepsUntil = (end: number): number => Math.floor((end - now) / (((now - looping) / taken) * TIME_MARGIN));
      const left = budget.shareLeft?.(Math.min(budget.steps, optimiser.steps + stepsUntil(deadline))) ?? 0;
      const affordable = stepsUntil(started + (1 - left) * (deadline - started));
      const reachable = optimiser.steps + affordable;
      if (!decaying && (await hasWorsened())) {
        if (earlyStopping?.best) optimiser.load(earlyStopping.best.state);
        [steps, stoppedBy] = [shortestRun(), "validation"];
      } else if (!decaying && reachable <= shortestRun()) {
        [steps, stoppedBy] = [Math.min(steps, shortestRun()), "time"];
      } else if (settings.hold === 0 && step === 1 && stoppedBy !== "time" && reachable < steps) {
        // A rate that decays from the start depends on the run's length, so restart with the length that fits the time.
        optimiser.load(start);
        [steps, stoppedBy] = [Math.max(1, affordable), "time"];
      } else if (now > deadline + Math.max(1000, 0.1 * (deadline - started)) && optimiser.steps < steps) {
        const message =
          "the machine slowed down, so --max-time cut training short; no --steps repeats this run exactly";
        run.warn({ code: "training_cut_short", message });
        [steps, stoppedBy] = [optimiser.steps, "time"];
      }
    }
    const { weights } = await optimiser.read();
    if (!Object.values(weights).every((values) => values.every(Number.isFinite))) throw diverged(steps);
    const trained = { weights, steps, stoppedBy };
    await checkpoint?.save(trained);
    run.report(phase, steps, steps);
    return trained;
  } finally {
    await optimiser.release();
    await validator?.release();
  }
}
