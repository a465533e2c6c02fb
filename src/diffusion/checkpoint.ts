/** Turns the position of a training into a checkpoint's snapshot, and back. */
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

/** What the watch on the validation loss has seen. */
export interface Watched {
  /** The step of its next look. */
  readonly due: number;
  readonly strikes: number;
  readonly best?: { readonly state: AdamState; readonly loss: number };
}

interface Length {
  readonly steps: number;
  readonly stoppedBy: StoppedBy;
}

/** All that the rest of a training depends on. Nothing in it is changed in place. */
interface Underway extends Length {
  readonly state: AdamState;
  /** Spent so far. */
  readonly seconds: number;
  readonly watched?: Watched;
}

export type Position = Underway | (Length & { readonly weights: Arrays });

/** What must be the same for a snapshot to be continued. */
interface Setup {
  readonly settings: { readonly steps: number } & Named<unknown>;
  readonly start: AdamState;
  /** Shows whether rows are still encoded and drawn in the same way. */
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

/** Whatever groups of arrays the optimiser keeps beside its step. */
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

function snapshotOf(position: Position, setup: string): Snapshot {
  const length = { setup, steps: position.steps, stoppedBy: position.stoppedBy };
  if ("weights" in position) return { facts: length, arrays: prefixed("weights", position.weights) };
  const { state, seconds, watched } = position;
  const best = watched?.best;
  return {
    facts: {
      ...length,
      step: state.step,
      seconds,
      ...(watched && { due: watched.due, strikes: watched.strikes }),
      ...(best && { bestStep: best.state.step, bestLoss: best.loss }),
    },
    arrays: { ...flatten("state", state), ...(best && flatten("best", best.state)) },
  };
}

/** One training's place in its job's checkpoint. Without a checkpoint it does nothing. */
export class Bookmark {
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

  async note(position: Position): Promise<void> {
    await this.checkpoint?.note(this.#name, () => snapshotOf(position, this.#digest));
  }

  recall(): Position | undefined {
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
    const watched = due === undefined ? undefined : { due, strikes, best };
    return { state: readState("state", step), steps, stoppedBy, seconds, watched };
  }
}
