/** Saving a fit's trainings beside its output now and then, and going on from there. */

import { clamp } from "../../base/arrays.js";
import { invalidOption, RelddpmError } from "../../base/error.js";
import { fingerprintOf } from "../../base/fingerprint.js";
import type { Checkpoint, Run, Snapshot } from "../../base/run.js";
import { quotePath } from "../../base/text.js";
import {
  type CheckpointContents,
  checkpointPathOf,
  findCheckpoint,
  readCheckpoint,
  refuseCheckpoint,
  removeCheckpoint,
  writeCheckpoint,
} from "../../io/checkpoint-file.js";
import { checkOutput } from "../../io/files.js";
import { flagOf } from "../options/definitions.js";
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
    private readonly earlier: CheckpointContents,
    private readonly run: Run,
  ) {}

  recall(name: string): Snapshot | undefined {
    return this.earlier.trainings.get(name);
  }

  refuse(cause: string): RelddpmError {
    return refuseCheckpoint(this.path, cause);
  }

  async note(name: string, snapshot: () => Snapshot): Promise<void> {
    this.#noted.set(name, snapshot);
    const before = performance.now();
    if (before < this.#due) return;
    await this.save();
    const now = performance.now();
    this.#due = now + Math.max(clamp((now - this.#started) / 10, ...INTERVAL_MS), TRAINING_PER_SAVING * (now - before));
  }

  /** Returns whether it saved anything. A fit that cannot save goes on all the same. */
  async save(): Promise<boolean> {
    const trainings = new Map(this.earlier.trainings);
    for (const [name, snapshot] of this.#noted) trainings.set(name, snapshot());
    // Before the first step there is nothing to lose, and a checkpoint that is there may be worth more.
    if ([...trainings.values()].every(({ facts }) => facts.step === 0)) return false;
    try {
      await writeCheckpoint(this.path, { ...this.earlier, trainings });
      return true;
    } catch (error) {
      if (!(error instanceof RelddpmError)) throw error;
      this.run.warn({
        code: "checkpoint_not_saved",
        message: `no checkpoint is saved, since relddpm ${error.message}`,
      });
      return false;
    }
  }
}

type Fit = Run & { seed: number; readonly output: string | undefined };

/** The checkpoint of one fit. A fit whose output is no file has none, and is simply run. */
export class Resumption {
  #checkpoint: PeriodicCheckpoint | undefined;

  private constructor(
    private readonly job: Fit,
    private readonly path?: string,
    private readonly earlier?: CheckpointContents,
  ) {}

  /** A job that was given no seed takes over that of the checkpoint. */
  static async open({ resume, seed }: { resume?: boolean; seed?: number }, job: Fit): Promise<Resumption> {
    const path = job.output === undefined ? undefined : await checkpointPathOf(job.output);
    if (path === undefined) {
      if (!resume) return new Resumption(job);
      throw invalidOption("--resume looks for a checkpoint beside the output; name a file with -o");
    }
    const [found, name] = [await findCheckpoint(path), quotePath(path)];
    if (resume && found !== "nothing") {
      const earlier = await readCheckpoint(path);
      if ((seed ?? earlier.seed) !== earlier.seed)
        throw refuseCheckpoint(path, `was made with --seed ${earlier.seed}`, "give that");
      job.seed = earlier.seed;
      return new Resumption(job, path, earlier);
    }
    const warn = (code: string, message: string): void => job.warn({ code, message });
    if (resume) warn("checkpoint_missing", `there is no checkpoint ${name}, so the fit starts from the beginning`);
    if (found === "checkpoint")
      warn(
        "checkpoint_replaced",
        `the checkpoint ${name} of an unfinished fit will be replaced; --resume would go on from it`,
      );
    if (found === "other") warn("checkpoint_not_saved", `no checkpoint is saved, since another file is called ${name}`);
    return new Resumption(job, found === "other" ? undefined : path);
  }

  /** Lets the job's trainings use the checkpoint, and refuses one of another fit. */
  attach({ data, options }: FitIdentity): void {
    const { job, path, earlier } = this;
    if (path === undefined) return;
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const fresh: CheckpointContents = {
      seed: job.seed,
      data: fingerprintOf(data),
      options: Object.fromEntries(given.map(([name, value]) => [name, fingerprintOf(value)])),
      trainings: new Map(),
    };
    if (earlier) {
      const changed = Object.keys({ ...earlier.options, ...fresh.options }).find(
        (name) => earlier.options[name] !== fresh.options[name],
      );
      if (changed)
        throw refuseCheckpoint(path, `was made with another ${flagOf(changed)}`, "give the options of that fit");
      if (earlier.data !== fresh.data)
        throw refuseCheckpoint(path, "was made from other data or with another schema", "give those of that fit");
    }
    this.#checkpoint = new PeriodicCheckpoint(path, earlier ?? fresh, job);
    job.checkpoint = this.#checkpoint;
  }

  /** As `writeResult`. An abort saves the checkpoint, and success removes it. */
  async write<Result>(
    inputs: readonly string[],
    produce: () => Promise<Result>,
    encode: (result: Result) => Uint8Array,
  ): Promise<Result> {
    const { job, path } = this;
    if (job.output === undefined || path === undefined) return writeResult(job.output, inputs, produce, encode);
    await checkOutput(job.output, inputs);
    try {
      const result = await produce();
      await writeResult(job.output, inputs, async () => result, encode);
      await removeCheckpoint(path);
      return result;
    } catch (error) {
      if (error instanceof RelddpmError && error.code === "aborted" && (await this.#checkpoint?.save())) {
        const message = `the training so far is saved in ${quotePath(path)}; run the same command with --resume to go on`;
        job.warn({ code: "checkpoint_saved", message });
      }
      throw error;
    }
  }
}
