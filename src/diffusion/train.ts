/** The training loop of every diffusion network. Its result depends only on the objective, the key and the steps. */

import { RelddpmError } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { TrainingContext } from "../ml/learner.js";
import { type AdamSettings, compileAdam, initialState, type Optimiser } from "../tensor/adam.js";
import { type Named, prefixed, type Shape, type Tensor, under } from "../tensor/graph.js";
import { initialWeights, type Parameter, shapesOf } from "../tensor/layers.js";
import { type Arrays, compile, type Program } from "../tensor/program.js";
import { type EarlyStoppingState, type StoppedBy, TrainingCheckpoint } from "./checkpoint.js";

export interface Objective {
  readonly parameters: Named<Parameter>;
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
  /** Whether a rising validation loss shortens the run. */
  readonly stopEarly?: boolean;
}

export interface Trained {
  readonly weights: Arrays;
  /** A budget of this many steps gives the same weights. */
  readonly steps: number;
  readonly stoppedBy: StoppedBy;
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
  return (
    rate *
    Math.min(1, (step + 1) / (warmupSteps + 1)) *
    Math.min(1, (steps - step) / (steps - Math.floor(steps * hold)))
  );
}

/** Tracks the validation loss, and keeps the state at which it was lowest. */
class EarlyStopping {
  constructor(
    private readonly program: Program,
    private readonly validation: Validation,
    public state: EarlyStoppingState = { due: validation.firstStep, strikes: 0 },
  ) {}

  async hasWorsened(optimiser: Optimiser): Promise<boolean> {
    if (optimiser.steps < this.state.due) return false;
    const state = await optimiser.read();
    let loss = 0;
    for (const batch of this.validation.batches) {
      loss += (await this.program.run({ ...prefixed("weights", state.weights), ...prefixed("batch", batch) })).loss[0];
    }
    const best = loss < (this.state.best?.loss ?? Number.POSITIVE_INFINITY) ? { state, loss } : this.state.best;
    const strikes = best && loss > best.loss * (1 + this.validation.slack) ? this.state.strikes + 1 : 0;
    this.state = { due: Math.ceil(state.step * 1.2), strikes, best };
    return strikes >= PATIENCE;
  }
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
  const start = initialState(initialWeights(objective.parameters, new Random(...key, "weights")));
  const batchAt = batches(objective, key);
  const checkpoint = new TrainingCheckpoint(run.checkpoint, key, {
    settings: { ...settings, steps: budget.steps, stopEarly: budget.stopEarly },
    start,
    firstBatch: () => batchAt(0, false),
  });
  const earlier = checkpoint.restore();
  if (earlier && "weights" in earlier) return earlier;
  const started = performance.now() - 1000 * (earlier?.seconds ?? 0);
  const deadline = started + 1000 * (budget.seconds ?? Number.POSITIVE_INFINITY);
  const weightShapes = shapesOf(objective.parameters);
  const optimiser = await compileAdam(
    { weights: weightShapes, batch: objective.shapes, groupSize: objective.groupSize },
    objective.loss,
    settings,
    { device: run.device, threads: run.threads, workers: budget.steps < WORTH_A_WORKER ? 0 : undefined },
  );
  let validator: Program | undefined;
  try {
    let earlyStopping: EarlyStopping | undefined;
    if (budget.stopEarly && objective.validation?.batches.length && settings.hold > 0) {
      validator = await compile(
        { ...prefixed("weights", weightShapes), ...prefixed("batch", objective.shapes) },
        (inputs) => ({ loss: objective.loss(under("weights", inputs), under("batch", inputs)) }),
        run,
      );
      earlyStopping = new EarlyStopping(validator, objective.validation, earlier?.earlyStopping);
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
      if (run.checkpoint && performance.now() >= noteDue) {
        const seconds = (performance.now() - started) / 1000;
        await checkpoint.save({
          state: await optimiser.read(),
          steps,
          stoppedBy,
          seconds,
          earlyStopping: earlyStopping?.state,
        });
        if (optimiser.isOnDevice) noteDue = performance.now() + COPY_INTERVAL_MS;
      }
      run.report(phase, optimiser.steps, steps);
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
      if (!decaying && (await earlyStopping?.hasWorsened(optimiser))) {
        if (earlyStopping?.state.best) optimiser.load(earlyStopping.state.best.state);
        [steps, stoppedBy] = [shortestRun(), "validation"];
      } else if (!decaying && optimiser.steps + affordable <= shortestRun()) {
        [steps, stoppedBy] = [Math.min(steps, shortestRun()), "time"];
      } else if (
        settings.hold === 0 &&
        optimiser.steps === 2 &&
        stoppedBy !== "time" &&
        optimiser.steps + affordable < steps
      ) {
        // A rate that decays from the start depends on the run's length, so restart with the length that fits the time.
        optimiser.load(start);
        [steps, stoppedBy] = [Math.max(1, affordable), "time"];
      } else if (now > deadline + Math.max(1000, 0.1 * (deadline - started)) && optimiser.steps < steps) {
        run.warn({
          code: "training_cut_short",
          message: "the machine slowed down, so --max-time cut training short; no --steps repeats this run exactly",
        });
        [steps, stoppedBy] = [optimiser.steps, "time"];
      }
    }
    const { weights } = await optimiser.read();
    if (!Object.values(weights).every((values) => values.every(Number.isFinite))) throw diverged(steps);
    const trained = { weights, steps, stoppedBy };
    await checkpoint.save(trained);
    run.report(phase, steps, steps);
    return trained;
  } finally {
    await optimiser.release();
    await validator?.release();
  }
}
