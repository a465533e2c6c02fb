/**
 * One request's work in the shared folder, as submitter and workers see it. These files, not Redis, record
 * which tasks are done.
 *
 *     <home>/.relddpm-<label>-<fingerprint>-<seed>/   the workspace
 *         run-<random>/request                        a submission: the serialized request, and workers' temporary folders
 *         done-<task>/receipt.json                    a finished task: a temporary folder, renamed by the first to finish
 *     <home>/<file>                                   a result that is part of the output, moved out of its `done-` folder
 */

import { chmod, lstat, mkdir, realpath, rename } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { serialize } from "node:v8";
import { z } from "zod";
import { RelddpmError } from "../base/error.js";
import { quotePath } from "../base/text.js";
import { cannotRead, systemCode, writing } from "../io/errors.js";
import { createTemporaryFolder } from "../io/temporary.js";
import {
  bytesAt,
  isRealFolder,
  isWithin,
  namesIn,
  randomName,
  readSerialized,
  removeAll,
  removeShared,
  tryReadJson,
  writeAtomically,
} from "./files.js";
import type { Message } from "./message.js";

const REQUEST_FILE = "request";
const RECEIPT_FILE = "receipt.json";
const SUBMISSION = /^run-[0-9a-f]{16}$/;

export interface Identity {
  /** Distinguishes the workspaces of different outputs in one folder. Lower-case letters and digits. */
  readonly label: string;
  /** A hash of the request, without the seed. */
  readonly fingerprint: string;
  readonly seed: number;
}

export interface Task {
  /** What messages call it. */
  readonly name: string;
  /** The name of the file or folder that it makes. */
  readonly file: string;
  /** Whether that is part of the output, or only for the submitter. */
  readonly isPublic: boolean;
}

interface Receipt<Notes> {
  readonly bytes: number;
  readonly notes: Notes;
}

export function workspacePath(home: string, { label, fingerprint, seed }: Identity): string {
  return join(home, `.relddpm-${label}-${fingerprint}-${seed}`);
}

function identityOf(name: string): Identity | undefined {
  const [match, label, fingerprint, seed] = /^\.relddpm-([a-z0-9]+)-([0-9a-f]{32})-(\d{1,16})$/.exec(name) ?? [];
  return match === undefined ? undefined : { label, fingerprint, seed: Number(seed) };
}

/** The unfinished requests for one output. */
export async function findWorkspaces(home: string, label: string): Promise<Identity[]> {
  return (await namesIn(home)).flatMap((name) => identityOf(name) ?? []).filter((found) => found.label === label);
}

const donePath = (workspace: string, number: number): string => join(workspace, `done-${number}`);

function resultPath(workspace: string, number: number, { file, isPublic }: Task): string {
  return join(isPublic ? dirname(workspace) : donePath(workspace, number), file);
}

/** Moves a finished task's result into the output, unless another process already has. */
async function publish(workspace: string, number: number, task: Task): Promise<void> {
  const [done, target] = [donePath(workspace, number), resultPath(workspace, number, task)];
  if (!task.isPublic || !(await isRealFolder(done))) return;
  await writing(quotePath(target), () =>
    rename(join(done, task.file), target).catch((error: unknown) => {
      if (systemCode(error) !== "ENOENT") throw error;
    }),
  );
}

async function writeInto(folder: string, name: string, data: Uint8Array | string): Promise<void> {
  await writing(quotePath(folder), () => mkdir(folder, { recursive: true }));
  await writeAtomically(join(folder, name), data);
}

/** The submitter's side. */
export class Workspace<Notes> {
  /** By task, with holes for those that `gather` has not found done. */
  readonly receipts: Receipt<Notes>[] = [];
  readonly #path: string;
  readonly #receiptShape: z.ZodType<Receipt<Notes>>;

  /** `home` is a real path. */
  constructor(
    readonly home: string,
    readonly identity: Identity,
    readonly tasks: readonly Task[],
    notes: z.ZodType<Notes>,
  ) {
    this.#path = workspacePath(home, identity);
    this.#receiptShape = z.strictObject({ bytes: z.int().min(0), notes }) as z.ZodType<Receipt<Notes>>;
  }

  get missing(): number[] {
    return [...this.tasks.keys()].filter((number) => !this.receipts[number]);
  }

  resultOf(number: number): string {
    return resultPath(this.#path, number, this.tasks[number]);
  }

  /** Records a task of an earlier run as done. */
  adopt(number: number, receipt: Receipt<Notes>): Promise<void> {
    return writeInto(donePath(this.#path, number), RECEIPT_FILE, JSON.stringify(receipt));
  }

  /** Reads new receipts. A result that is missing or not of its receipt's size is removed, and so made again. */
  async gather(): Promise<void> {
    const names = new Set(await namesIn(this.#path));
    for (const number of this.missing) {
      const done = donePath(this.#path, number);
      if (!names.has(basename(done))) continue;
      const receipt = await tryReadJson(join(done, RECEIPT_FILE), this.#receiptShape);
      await publish(this.#path, number, this.tasks[number]);
      if (receipt && receipt.bytes === (await bytesAt(this.resultOf(number)))) {
        this.receipts[number] = receipt;
      } else {
        await removeAll(this.resultOf(number));
        await removeShared(done);
      }
    }
  }

  /** Writes the request, and returns the submission's folder. A killed submitter's folder is reused, with its jobs. */
  async submit(request: unknown): Promise<string> {
    const earlier = (await namesIn(this.#path)).find((name) => SUBMISSION.test(name));
    const folder = join(this.#path, earlier ?? `run-${randomName()}`);
    if ((await bytesAt(join(folder, REQUEST_FILE))) === undefined)
      await writeInto(folder, REQUEST_FILE, serialize(request));
    return folder;
  }

  /** Removes the submission, which stops its workers, and keeps only the finished tasks. Never throws. */
  async withdraw(): Promise<void> {
    try {
      for (const name of await namesIn(this.#path)) {
        if (!/^done-\d+$/.test(name)) await removeShared(join(this.#path, name));
      }
      if ((await namesIn(this.#path)).length === 0) await this.remove();
    } catch {
      // The caller is already handling another error.
    }
  }

  remove(): Promise<void> {
    return removeShared(this.#path);
  }
}

/** A worker's side: one task of a submission. */
export interface Assignment {
  readonly submission: string;
  readonly workspace: string;
  readonly identity: Identity;
  readonly number: number;
}

/** Refuses a message whose path leads outside the real path `root`, without revealing whether that path exists. */
export async function findAssignment(root: string, { folder, task }: Message): Promise<Assignment> {
  const submission = await realpath(resolve(root, folder)).catch(() => "");
  const workspace = dirname(submission);
  const identity = SUBMISSION.test(basename(submission)) && identityOf(basename(workspace));
  if (identity && isWithin(root, dirname(workspace))) return { submission, workspace, identity, number: task };
  throw cannotRead(
    `the job's folder ${quotePath(folder)}`,
    `it is no job inside the worker's folder ${quotePath(root)}; start the workers in a shared folder that holds ` +
      "the output, and name that with --folder where its path differs",
  );
}

/** Whether the submission was withdrawn, or the task is already done. */
export async function isObsolete({ submission, workspace, number }: Assignment): Promise<boolean> {
  return !(await isRealFolder(submission)) || isRealFolder(donePath(workspace, number));
}

export function readRequest<Request>(
  { submission, identity }: Assignment,
  shape: z.ZodType<Request>,
): Promise<Request> {
  return readSerialized(join(submission, REQUEST_FILE), shape, identity.fingerprint);
}

/** Publishes the file that `make` writes at a path in a temporary folder. `make` returns notes for the submitter. */
export async function deliver(
  assignment: Assignment,
  task: Task,
  make: (path: string) => Promise<unknown>,
): Promise<void> {
  const { submission, workspace, number } = assignment;
  const description = quotePath(join(dirname(workspace), task.file));
  const draft = await writing(description, () => createTemporaryFolder(submission));
  try {
    // The submitter may be another user, and must be able to move and remove the folder.
    await lstat(submission)
      .then(({ mode }) => chmod(draft.path, mode & 0o7777))
      .catch(() => undefined);
    const notes = await make(join(draft.path, task.file));
    const bytes = await bytesAt(join(draft.path, task.file));
    await writeAtomically(join(draft.path, RECEIPT_FILE), JSON.stringify({ bytes, notes }));
    await writing(description, () => rename(draft.path, donePath(workspace, number)));
  } catch (error) {
    if (!(error instanceof RelddpmError)) throw error;
    const message = error.message.replaceAll(draft.path, () => dirname(workspace));
    throw new RelddpmError(error.code, message, { cause: error });
  } finally {
    await draft.discard();
  }
  await publish(workspace, number, task);
}
