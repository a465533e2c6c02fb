/** Saves a training run's state as a snapshot in the job's checkpoint, and restores it. */
import { createHash } from "node:crypto";
import { z } from "zod";
import type { RandomKey } from "../base/random.js";
import type { Checkpoint, Snapshot } from "../base/run.js";
import { explainIssue } from "../base/validate.js";
import type { AdamState } from "../tensor/adam.js";
import { mapNamed, type Named, prefixed } from "../tensor/graph.js";
import type { Arrays } from "../tensor/program.js";

const STOPS = ["steps", "validation", "time"] as const;
export type StoppedBy = (typeof STOPS)[number];

/** The state of early stopping. */
export interface EarlyStoppingState {
  /** The step at which the validation loss is next computed. */
  readonly due: number;
  /** Consecutive validations that were worse than the best. */
  readonly strikes: number;
  readonly best?: { readonly state: AdamState; readonly loss: number };
}

interface Length {
  readonly steps: number;
  readonly stoppedBy: StoppedBy;
}

/** Everything needed to resume an unfinished run. Nothing in it is changed in place. */
interface Unfinished extends Length {
  readonly state: AdamState;
  /** Spent so far. */
  readonly seconds: number;
  readonly earlyStopping?: EarlyStoppingState;
}

type TrainingState = Unfinished | (Length & { readonly weights: Arrays });

/** What must be unchanged for a snapshot to be resumed. */
interface Setup {
  readonly settings: { readonly steps: number } & Named<unknown>;
  readonly start: AdamState;
  /** Is hashed, to detect a change in how rows are encoded or batched. */
  firstBatch(): Arrays;
}

const count = z.int().min(0);
const factsShape = z.strictObject({
  setup: z.string(),
  steps: count,
  stoppedBy: z.enum(STOPS),
  step: count.optional(),
  seconds: z.number().min(0).default(0),
  due: count.optional(),
  strikes: count.default(0),
  bestStep: count.optional(),
  bestLoss: z.number().default(0),
});

/** The weights and the moments. */
function groupsOf({ step: _, ...groups }: AdamState): Named<Arrays> {
  return groups;
}

function flatten(prefix: string, state: AdamState): Arrays {
  const groups = Object.entries(groupsOf(state));
  return Object.assign({}, ...groups.map(([group, arrays]) => prefixed(`${prefix}/${group}`, arrays)));
}

function digestOf({ settings, start, firstBatch }: Setup): string {
  const sizes = mapNamed(flatten("state", start), (values) => values.length);
  const hash = createHash("sha256").update(JSON.stringify([settings, sizes]));
  for (const values of Object.values(firstBatch())) hash.update(values);
  return hash.digest("hex");
}

function snapshotOf(training: TrainingState, setup: string): Snapshot {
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

/** One training run's entry in the job's checkpoint. Without a checkpoint it does nothing. */
export class TrainingCheckpoint {
  readonly #name: string;
  readonly #digest: string;

  constructor(
    private readonly checkpoint: Checkpoint | undefined,
    key: RandomKey,
    private readonly setup: Setup,
  ) {
    this.#name = JSON.stringify(key);
    this.#digest = checkpoint ? digestOf(setup) : "";
  }

  async save(training: TrainingState): Promise<void> {
    await this.checkpoint?.note(this.#name, () => snapshotOf(training, this.#digest));
  }

  restore(): TrainingState | undefined {
    const { checkpoint, setup } = this;
    const snapshot = checkpoint?.recall(this.#name);
    if (!checkpoint || !snapshot) return undefined;
    if (snapshot.facts.setup !== this.#digest) {
      throw checkpoint.refuse("was made by a release of relddpm that trains in another way");
    }
    const facts = factsShape.safeParse(snapshot.facts);
    if (!facts.success) throw checkpoint.refuse(`is damaged: ${explainIssue(facts.error)}`);
    const { steps, stoppedBy, step, seconds, due, strikes, bestStep, bestLoss } = facts.data;
    if (steps > setup.settings.steps || (step ?? 0) > steps || (bestStep ?? 0) > (step ?? 0)) {
      throw checkpoint.refuse("is damaged: its steps lie outside the training");
    }
    const read = (prefix: string, like: Arrays): Arrays =>
      mapNamed(like, ({ length }, name) => {
        const values = snapshot.arrays[`${prefix}/${name}`];
        if (values?.length === length) return values;
        throw checkpoint.refuse("is damaged: its weights do not match the network");
      });
    const readState = (prefix: string, at: number): AdamState => ({
      ...setup.start,
      ...mapNamed(groupsOf(setup.start), (like, group) => read(`${prefix}/${group}`, like)),
      step: at,
    });
    if (step === undefined) return { weights: read("weights", setup.start.weights), steps, stoppedBy };
    const best = bestStep === undefined ? undefined : { state: readState("best", bestStep), loss: bestLoss };
    const earlyStopping = due === undefined ? undefined : { due, strikes, best };
    return { state: readState("state", step), steps, stoppedBy, seconds, earlyStopping };
  }
}
