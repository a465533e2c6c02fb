/** Saving a fit's trainings beside its output now and then, and going on from there. */

import { clamp } from "../../base/arrays.js";
import { invalidOption, RelddpmError } from "../../base/error.js";
import { fingerprintOf } from "../../base/fingerprint.js";
import type { Checkpoint, Run, Snapshot } from "../../base/run.js";
import { quotePath } from "../../base/text.js";
import {
  CHECKPOINT_VERSION,
  type CheckpointContents,
  checkpointPathOf,
  findCheckpoint,
  readCheckpoint,
  refuseCheckpoint,
  removeCheckpoint,
  writeCheckpoint,
} from "../../io/checkpoint-file.js";
import { checkOutput } from "../../io/files.js";
import { encodeModel } from "../../io/model-file.js";
import type { Privatized } from "../../privacy/privatized.js";
import { flagOf } from "../options/definitions.js";
import type { TrainedModel } from "./train.js";
import { writeResult } from "./write.js";

/** What identifies a fit, so that only the same one goes on from its checkpoint. */
interface FitIdentity {
  readonly data: unknown;
  /** Those that shape the model, by name. */
  readonly options: Readonly<Record<string, unknown>>;
}

/** Between two saves lies a tenth of the time so far, within these bounds, or more where saving is slow. */
const INTERVAL_MS = [2000, 60_000] as const;
/** Training takes at least this many times as long as saving. */
const TRAINING_PER_SAVING = 20;

class PeriodicCheckpoint implements Checkpoint {
  readonly #noted = new Map<string, () => Snapshot>();
  readonly #started = performance.now();
  #due = this.#started + INTERVAL_MS[0];

  constructor(
    private readonly path: string,
    private earlier: CheckpointContents,
    private readonly run: Run,
  ) {}

  recall(name: string, setup: string): Snapshot | undefined {
    const snapshot = this.earlier.trainings.get(name);
    if (!snapshot || snapshot.facts.setup === setup) return snapshot;
    if (this.earlier.version === CHECKPOINT_VERSION)
      throw this.refuse("was made by a release of relddpm that trains in another way");
    const message = `a network in the checkpoint ${quotePath(this.path)} is trained again, since this release finds other facts in its table`;
    this.run.warn({ code: "checkpoint_outdated", message });
    return undefined;
  }

  refuse(cause: string): RelddpmError {
    return refuseCheckpoint(this.path, cause);
  }

  async note(name: string, snapshot: () => Snapshot): Promise<void> {
    this.#noted.set(name, snapshot);
    const before = performance.now();
    if (before < this.#due) return;
    // Other trainings go on meanwhile.
    this.#due = Number.POSITIVE_INFINITY;
    await this.save();
    const now = performance.now();
    this.#due = now + Math.max(clamp((now - this.#started) / 10, ...INTERVAL_MS), TRAINING_PER_SAVING * (now - before));
  }

  /** The result of the private stage is saved at once, so that its budget is spent only once. */
  async keep(privatized: Privatized): Promise<void> {
    this.earlier = { ...this.earlier, privatized };
    await this.save();
  }

  /** Returns whether it saved anything. A fit that cannot save goes on all the same. */
  async save(): Promise<boolean> {
    const trainings = new Map(this.earlier.trainings);
    for (const [name, snapshot] of this.#noted) trainings.set(name, snapshot());
    // Before the first step there is nothing to lose, and a checkpoint that is there may be worth more.
    if (!this.earlier.privatized && [...trainings.values()].every(({ facts }) => facts.step === 0)) return false;
    try {
      await writeCheckpoint(this.path, { ...this.earlier, trainings });
      return true;
    } catch (error) {
      if (!(error instanceof RelddpmError)) throw error;
      const message = `no checkpoint is saved, since relddpm ${error.message}`;
      this.run.warn({ code: "checkpoint_not_saved", message });
      return false;
    }
  }
}

type ResumeSettings = { resume?: boolean; seed?: number; epsilon?: number };
type Fit = Run & { seed: number; readonly output: string | undefined };

/** Where a fit saves its checkpoint, and the one that it goes on from. A job without a seed takes over that one's. */
async function locate({ resume, seed, epsilon }: ResumeSettings, job: Fit) {
  const path = job.output === undefined ? undefined : await checkpointPathOf(job.output);
  if (path === undefined) {
    if (!resume) return {};
    throw invalidOption("--resume looks for a checkpoint beside the output; name a file with -o");
  }
  const [found, name] = [await findCheckpoint(path), quotePath(path)];
  if (resume && found !== "nothing") {
    const earlier = await readCheckpoint(path);
    if ((seed ?? earlier.seed) !== earlier.seed)
      throw refuseCheckpoint(path, `was made with --seed ${earlier.seed}`, "give that");
    job.seed = earlier.seed;
    return { path, earlier };
  }
  if (resume && epsilon !== undefined) {
    throw new RelddpmError(
      "invalid_checkpoint",
      `there is no checkpoint ${name}, and measuring again would spend the privacy budget again; leave out --resume to do so`,
    );
  }
  const warn = (code: string, message: string): void => job.warn({ code, message });
  const replaced = `the checkpoint ${name} of an unfinished fit will be replaced; --resume would go on from it`;
  if (resume) warn("checkpoint_missing", `there is no checkpoint ${name}, so the fit starts from the beginning`);
  if (found === "checkpoint") warn("checkpoint_replaced", replaced);
  if (found === "other") warn("checkpoint_not_saved", `no checkpoint is saved, since another file is called ${name}`);
  return found === "other" ? {} : { path };
}

/** What a fit starts from: nothing, or an `earlier` checkpoint, which is refused if it is that of another fit. */
function startOf({ data, options }: FitIdentity, seed: number, path: string, earlier?: CheckpointContents) {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const own = Object.fromEntries(given.map(([name, value]) => [name, fingerprintOf(value)]));
  if (!earlier)
    return { version: CHECKPOINT_VERSION, seed, data: fingerprintOf(data), options: own, trainings: new Map() };
  const changed = Object.keys({ ...earlier.options, ...own }).find((name) => earlier.options[name] !== own[name]);
  if (changed) throw refuseCheckpoint(path, `was made with another ${flagOf(changed)}`, "give the options of that fit");
  if (earlier.data === fingerprintOf(data)) return earlier;
  const retyped = earlier.version < CHECKPOINT_VERSION ? ", or by a release that gave a column another type" : "";
  throw refuseCheckpoint(path, `was made from other data or with another schema${retyped}`, "give those of that fit");
}

/** What a fit can do with its checkpoint. */
export interface Resumption {
  readonly earlier?: CheckpointContents;
  identify(fit: FitIdentity): void;
  /** The result of the private stage: that in the checkpoint, or else that of `measure`. It comes after `identify`. */
  privatized(measure: () => Promise<Privatized>): Promise<Privatized>;
}

/**
 * Trains a model and writes it to the job's output. `train` must `identify` its fit before it starts. An abort saves
 * the checkpoint, and success removes it. A fit whose output is no file has none.
 */
export async function trainResumably(
  settings: ResumeSettings,
  inputs: readonly string[],
  job: Fit,
  train: (resumption: Resumption) => Promise<TrainedModel>,
): Promise<TrainedModel> {
  const { path, earlier } = await locate(settings, job);
  if (job.output === undefined || path === undefined)
    return writeResult(
      job.output,
      inputs,
      () => train({ identify() {}, privatized: (measure) => measure() }),
      encodeModel,
    );
  await checkOutput(job.output, inputs);
  let checkpoint: PeriodicCheckpoint | undefined;
  try {
    const model = await train({
      earlier,
      identify(fit) {
        checkpoint = new PeriodicCheckpoint(path, startOf(fit, job.seed, path, earlier), job);
        job.checkpoint = checkpoint;
      },
      async privatized(measure) {
        if (earlier?.privatized) return earlier.privatized;
        if (earlier) throw refuseCheckpoint(path, "is damaged: it lacks its private measurements");
        const privatized = await measure();
        await checkpoint?.keep(privatized);
        return privatized;
      },
    });
    await writeResult(job.output, inputs, async () => model, encodeModel);
    await removeCheckpoint(path);
    return model;
  } catch (error) {
    if (error instanceof RelddpmError && error.code === "aborted" && (await checkpoint?.save())) {
      const message = `the training so far is saved in ${quotePath(path)}; run the same command with --resume to go on`;
      job.warn({ code: "checkpoint_saved", message });
    }
    throw error;
  }
}
