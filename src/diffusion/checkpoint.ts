/** Saves a training run's state as a snapshot in the job's checkpoint, and restores it. */

import { createHash } from "node:crypto";
import { z } from "zod";
import type { RandomKey } from "../base/random.js";
import type { Checkpoint, Snapshot } from "../base/run.js";
import { explainIssue, positionShape } from "../base/validate.js";
import type { AdamState } from "../tensor/adam.js";
import { mapNamed, type Named, prefixed } from "../tensor/graph.js";
import type { Arrays } from "../tensor/program.js";

const STOPS = ["steps", "validation", "time"] as const;

/** The state of early stopping. */
interface EarlyStoppingState {
  /** The step at which the validation loss is next computed. */
  readonly due: number;
  /** Consecutive validations that were worse than the best. */
  readonly strikes: number;
  readonly best?: { readonly state: AdamState; readonly loss: number };
}

export interface Trained {
  readonly weights: Arrays;
  /** A budget of this many steps gives the same weights. */
  readonly steps: number;
  readonly stoppedBy: (typeof STOPS)[number];
}

/** Everything needed to resume an unfinished run. Nothing in it is changed in place. */
interface Unfinished extends Omit<Trained, "weights"> {
  readonly state: AdamState;
  /** Spent so far. */
  readonly seconds: number;
  readonly earlyStopping?: EarlyStoppingState;
}

/** What must be unchanged for a snapshot to be resumed. */
interface Setup {
  readonly settings: { readonly steps: number } & Named<unknown>;
  readonly start: AdamState;
  /** Is hashed, to detect a change in how rows are encoded or batched. */
  firstBatch(): Arrays;
}

const factsShape = z.strictObject({
  setup: z.string(),
  steps: positionShape,
  stoppedBy: z.enum(STOPS),
  step: positionShape.optional(),
  seconds: z.number().min(0).default(0),
  due: positionShape.optional(),
  strikes: positionShape.default(0),
  bestStep: positionShape.optional(),
  bestLoss: z.number().default(0),
});

function flatten(prefix: string, { step: _, ...groups }: AdamState): Arrays {
  return Object.assign({}, ...Object.entries(groups).map(([group, arrays]) => prefixed(`${prefix}/${group}`, arrays)));
}

function digestOf({ settings, start, firstBatch }: Setup): string {
  const sizes = mapNamed(flatten("state", start), (values) => values.length);
  const hash = createHash("sha256").update(JSON.stringify([settings, sizes]));
  for (const values of Object.values(firstBatch())) hash.update(values);
  return hash.digest("hex");
}

function snapshotOf(training: Trained | Unfinished, setup: string): Snapshot {
  const length = { setup, steps: training.steps, stoppedBy: training.stoppedBy };
  if ("weights" in training) return { facts: length, arrays: prefixed("weights", training.weights) };
  const { state, seconds, earlyStopping } = training;
  const best = earlyStopping?.best;
  return {
    facts: {
      ...length,
      step: state.step,
      seconds,
      ...(earlyStopping && { due: earlyStopping.due, strikes: earlyStopping.strikes }),
      ...(best && { bestStep: best.state.step, bestLoss: best.loss }),
    },
    arrays: { ...flatten("state", state), ...(best && flatten("best", best.state)) },
  };
}

function restore(checkpoint: Checkpoint, snapshot: Snapshot, setup: Setup): Trained | Unfinished {
  const facts = factsShape.safeParse(snapshot.facts);
  if (!facts.success) throw checkpoint.refuse(`is damaged: ${explainIssue(facts.error)}`);
  const { steps, stoppedBy, step, seconds, due, strikes, bestStep, bestLoss } = facts.data;
  if (steps > setup.settings.steps || (step ?? 0) > steps || (bestStep ?? 0) > (step ?? 0)) {
    throw checkpoint.refuse("is damaged: its steps lie outside the training");
  }
  const read = (prefix: string): Arrays =>
    mapNamed(setup.start.weights, ({ length }, name) => {
      const values = snapshot.arrays[`${prefix}/${name}`];
      if (values?.length === length) return values;
      throw checkpoint.refuse("is damaged: its weights do not match the network");
    });
  const readState = (prefix: string, at: number): AdamState => {
    const [weights, first, second] = ["weights", "first", "second"].map((group) => read(`${prefix}/${group}`));
    return { step: at, weights, first, second };
  };
  if (step === undefined) return { weights: read("weights"), steps, stoppedBy };
  const best = bestStep === undefined ? undefined : { state: readState("best", bestStep), loss: bestLoss };
  const earlyStopping = due === undefined ? undefined : { due, strikes, best };
  return { state: readState("state", step), steps, stoppedBy, seconds, earlyStopping };
}

/** One training run's entry in the job's checkpoint: what an earlier job left there, and a way to replace that. */
export function openEntry(checkpoint: Checkpoint, key: RandomKey, setup: Setup) {
  const name = JSON.stringify(key);
  const digest = digestOf(setup);
  const snapshot = checkpoint.recall(name, digest);
  return {
    earlier: snapshot && restore(checkpoint, snapshot, setup),
    save: (training: Trained | Unfinished) => checkpoint.note(name, () => snapshotOf(training, digest)),
  };
}
