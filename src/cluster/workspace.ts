/** The submitter's view of the shared folder. */

import { randomBytes } from "node:crypto";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { quotePath } from "../base/text.js";
import { writing } from "../io/errors.js";
import {
  bytesAt,
  doneName,
  type Identity,
  identityOf,
  namesIn,
  publish,
  RECEIPT_FILE,
  REQUEST_FILE,
  type Receipt,
  resultPath,
  SUBMISSION,
  type Task,
  tryReadJson,
  workspaceName,
} from "./layout.js";
import { writeAtomically, writeSerializedTask } from "./serialized-task.js";

const randomName = (): string => randomBytes(8).toString("hex");

export function removeAll(path: string): Promise<void> {
  return writing(quotePath(path), () => rm(path, { recursive: true, force: true, maxRetries: 3 }));
}

/** Renames a folder before removing it, so that no worker can write into it or publish from it meanwhile. */
async function removeShared(path: string): Promise<void> {
  const gone = `${path}-${randomName()}.tmp`;
  await removeAll(
    await rename(path, gone).then(
      () => gone,
      () => path,
    ),
  );
}

/** The unfinished requests for one output. */
export async function findWorkspaces(home: string, label: string): Promise<Identity[]> {
  return (await namesIn(home)).flatMap((name) => identityOf(name) ?? []).filter((found) => found.label === label);
}

export function removeWorkspace(home: string, identity: Identity): Promise<void> {
  return removeShared(join(home, workspaceName(identity)));
}

/** Whether earlier work belongs to this request. Without a `seed`, any seed matches. */
export function matchesRequest(
  earlier: Omit<Identity, "label">,
  fingerprint: string,
  seed: number | undefined,
): boolean {
  return earlier.fingerprint === fingerprint && earlier.seed === (seed ?? earlier.seed);
}

export class Workspace<Notes> {
  /** The receipts of the tasks that `gather` has found done. */
  readonly receipts = new Map<number, Receipt<Notes>>();
  readonly #path: string;
  readonly #receiptShape: z.ZodType<Receipt<Notes>>;

  /** `home` is a real path. */
  constructor(
    home: string,
    identity: Identity,
    readonly tasks: readonly Task[],
    notes: z.ZodType<Notes>,
  ) {
    this.#path = join(home, workspaceName(identity));
    this.#receiptShape = z.strictObject({ bytes: z.int().min(0), notes }) as z.ZodType<Receipt<Notes>>;
  }

  get missing(): number[] {
    return [...this.tasks.keys()].filter((number) => !this.receipts.has(number));
  }

  resultOf(number: number): string {
    return resultPath(this.#path, number, this.tasks[number]);
  }

  #make(folder: string): Promise<unknown> {
    return writing(quotePath(folder), () => mkdir(folder, { recursive: true }));
  }

  /** Records a task of an earlier run as done. */
  async adopt(number: number, receipt: Receipt<Notes>): Promise<void> {
    await this.#make(join(this.#path, doneName(number)));
    await writeAtomically(join(this.#path, doneName(number), RECEIPT_FILE), JSON.stringify(receipt));
  }

  /**
   * Reads new receipts. A result that is missing, or not of its receipt's size, is removed so that it is made again.
   */
  async gather(): Promise<void> {
    const names = new Set(await namesIn(this.#path));
    for (const number of this.missing.filter((each) => names.has(doneName(each)))) {
      const done = join(this.#path, doneName(number));
      const receipt = await tryReadJson(join(done, RECEIPT_FILE), this.#receiptShape);
      await publish(this.#path, number, this.tasks[number]);
      if (receipt && receipt.bytes === (await bytesAt(this.resultOf(number)))) {
        this.receipts.set(number, receipt);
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
    await this.#make(folder);
    if ((await bytesAt(join(folder, REQUEST_FILE))) === undefined)
      await writeSerializedTask(join(folder, REQUEST_FILE), request);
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
