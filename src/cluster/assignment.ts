/** A worker's view of the shared folder. It refuses any message whose path leads outside that folder. */
import { chmod, lstat, realpath, rename } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { z } from "zod";
import { RelddpmError } from "../base/error.js";
import { fingerprintOf } from "../base/fingerprint.js";
import { quotePath } from "../base/text.js";
import { cannotRead, writing } from "../io/errors.js";
import { createTemporaryFolder } from "../io/temporary.js";
import {
  bytesAt,
  doneName,
  type Identity,
  identityOf,
  isRealFolder,
  isWithin,
  publish,
  RECEIPT_FILE,
  REQUEST_FILE,
  SUBMISSION,
  type Task,
} from "./layout.js";
import type { Message } from "./message.js";
import { damaged, readSerializedTask, writeAtomically } from "./serialized-task.js";

/** One task of a submission. */
export class Assignment {
  readonly #workspace: string;

  private constructor(
    private readonly submission: string,
    private readonly identity: Identity,
    readonly number: number,
  ) {
    this.#workspace = dirname(submission);
  }

  /** `root` is the real path of the worker's folder. The error does not reveal whether a path outside it exists. */
  static async of(root: string, { folder, task }: Message): Promise<Assignment> {
    const real = await realpath(resolve(root, folder)).catch(() => "");
    const identity = SUBMISSION.test(basename(real)) ? identityOf(basename(dirname(real))) : undefined;
    if (identity && isWithin(root, dirname(dirname(real)))) return new Assignment(real, identity, task);
    throw cannotRead(
      `the job's folder ${quotePath(folder)}`,
      `it is no job inside the worker's folder ${quotePath(root)}; start the workers in a shared folder that holds ` +
        "the output, and name that with --folder where its path differs",
    );
  }

  get seed(): number {
    return this.identity.seed;
  }

  /** The folder that the output goes to. */
  get home(): string {
    return dirname(this.#workspace);
  }

  /** Whether the submission was withdrawn, or the task is already done. */
  async isObsolete(): Promise<boolean> {
    return !(await isRealFolder(this.submission)) || isRealFolder(join(this.#workspace, doneName(this.number)));
  }

  async readRequest<Request>(shape: z.ZodType<Request>): Promise<Request> {
    const path = join(this.submission, REQUEST_FILE);
    // A symbolic link could point anywhere, and reading a pipe would never end.
    if (!(await lstat(path).catch(() => undefined))?.isFile()) throw damaged(path);
    const request = await readSerializedTask(path, shape);
    if (fingerprintOf(request) !== this.identity.fingerprint) throw damaged(path);
    return request;
  }

  /** Publishes the file that `make` writes into a temporary folder. `make` returns notes for the submitter. */
  async deliver(task: Task, make: (draft: string) => Promise<unknown>): Promise<void> {
    const description = quotePath(join(this.home, task.file));
    const done = join(this.#workspace, doneName(this.number));
    const draft = await writing(description, () => createTemporaryFolder(this.submission));
    try {
      // The submitter may be another user, and must be able to move and remove the folder.
      await lstat(this.submission)
        .then(({ mode }) => chmod(draft.path, mode & 0o7777))
        .catch(() => undefined);
      const notes = await make(draft.path);
      const bytes = await bytesAt(join(draft.path, task.file));
      await writeAtomically(join(draft.path, RECEIPT_FILE), JSON.stringify({ bytes, notes }));
      await writing(description, () => rename(draft.path, done));
    } catch (error) {
      if (!(error instanceof RelddpmError)) throw error;
      throw new RelddpmError(
        error.code,
        error.message.replaceAll(draft.path, () => this.home),
        { cause: error },
      );
    } finally {
      await draft.discard();
    }
    await publish(this.#workspace, this.number, task);
  }
}
