/** Temporary files. The package tmp is not used: its cleanup at exit would also delete the calling program's files. */
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { quotePath } from "../base/text.js";
import { readingEach, withCleanup, writing } from "./errors.js";

const alive = new Set<string>();

function removeAll(): void {
  for (const path of alive) {
    try {
      rmSync(path, { force: true, recursive: true });
    } catch {
      // The process is exiting, so go on with the other files.
    }
  }
}

/** A hidden file or folder that lasts until it is discarded or renamed, or the process exits. */
export interface Temporary {
  readonly path: string;
  /** Removes it if it is still there. Never fails, since it runs while other errors are handled. */
  discard(): Promise<void>;
}

/** A new path in `folder`, at which the caller creates something. */
export function reserveTemporary(folder: string): Temporary {
  const path = resolve(folder, `.relddpm-${randomBytes(8).toString("hex")}.tmp`);
  // This runs before the listeners that remove a folder if it is empty.
  if (alive.size === 0) process.prependListener("exit", removeAll);
  alive.add(path);
  const forget = (): void => {
    if (alive.delete(path) && alive.size === 0) process.off("exit", removeAll);
  };
  return { path, discard: () => rm(path, { force: true, recursive: true }).then(forget, () => undefined) };
}

/** Only this user can enter it. */
export async function createTemporaryFolder(parent: string): Promise<Temporary> {
  const folder = reserveTemporary(parent);
  await withCleanup(folder.discard, () => mkdir(folder.path, 0o700));
  return folder;
}

export interface ScratchFolder extends Temporary {
  /** What messages call its contents. */
  readonly description: string;
}

/** A temporary folder, by default in the system's, for `what`: "a copy of …". */
export async function createScratchFolder(what: string, parent = tmpdir()): Promise<ScratchFolder> {
  const description = `${what} in the temporary folder ${quotePath(parent)}`;
  return { ...(await writing(description, () => createTemporaryFolder(parent))), description };
}

/** Keeps the bytes of the input called `description` in a file that only this user can read. */
export async function createCopy(chunks: AsyncIterable<Uint8Array>, description: string): Promise<Temporary> {
  const copy = reserveTemporary(tmpdir());
  const place = `a copy of ${description} in the temporary folder ${quotePath(tmpdir())}`;
  const fill = (): Promise<void> => writeFile(copy.path, readingEach(description, chunks), { flag: "wx", mode: 0o600 });
  await withCleanup(copy.discard, () => writing(place, fill));
  return copy;
}
