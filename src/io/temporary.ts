/** Temporary files. The package tmp is not used: its cleanup at exit would also delete the calling program's files. */
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { quotePath } from "../base/text.js";
import { reading, writing } from "./errors.js";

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

/** A hidden file that lasts until it is removed or renamed, or the process exits. */
interface TemporaryFile {
  readonly path: string;
  readonly handle: FileHandle;
  /** Closes the file and removes it if it is still there. Never fails, since it runs while other errors are handled. */
  discard(): Promise<void>;
}

/** `create` makes a file or folder at a new path. */
async function createTemporary<T>(
  folder: string,
  create: (path: string) => Promise<T>,
): Promise<{ path: string; created: T; remove(): Promise<void> }> {
  const path = resolve(folder, `.relddpm-${randomBytes(8).toString("hex")}.tmp`);
  const forget = (): void => {
    if (alive.delete(path) && alive.size === 0) process.off("exit", removeAll);
  };
  // This runs before the listeners that remove a folder if it is empty.
  if (alive.size === 0) process.prependListener("exit", removeAll);
  alive.add(path);
  const created = await create(path).catch((error: unknown) => {
    forget();
    throw error;
  });
  return { path, created, remove: () => rm(path, { force: true, recursive: true }).then(forget, () => undefined) };
}

export async function createTemporaryFile(folder: string, mode: number): Promise<TemporaryFile> {
  const { path, created: handle, remove } = await createTemporary(folder, (path) => open(path, "wx", mode));
  return {
    path,
    handle,
    async discard() {
      await handle.close().catch(() => undefined);
      await remove();
    },
  };
}

/** A hidden folder that only this user can enter, and that lasts as long as a temporary file does. */
export async function createTemporaryFolder(parent: string): Promise<Omit<TemporaryFile, "handle">> {
  const { path, remove } = await createTemporary(parent, (path) => mkdir(path, 0o700));
  return { path, discard: remove };
}

export interface ScratchFolder extends Omit<TemporaryFile, "handle"> {
  /** What messages call its contents. */
  readonly description: string;
}

const describeScratch = (what: string, parent: string): string =>
  `${what} in the temporary folder ${quotePath(parent)}`;

/** A temporary folder, by default in the system's, for `what`: "a copy of …". */
export async function createScratchFolder(what: string, parent = tmpdir()): Promise<ScratchFolder> {
  const description = describeScratch(what, parent);
  return { ...(await writing(description, () => createTemporaryFolder(parent))), description };
}

/** Keeps the bytes of the input called `description` in a closed file that only this user can read. */
export async function createCopy(chunks: AsyncIterable<Uint8Array>, description: string): Promise<TemporaryFile> {
  const copyDescription = describeScratch(`a copy of ${description}`, tmpdir());
  const copy = await writing(copyDescription, () => createTemporaryFile(tmpdir(), 0o600));
  try {
    await reading(description, async () => {
      for await (const chunk of chunks) await writing(copyDescription, () => copy.handle.writeFile(chunk));
    });
    await writing(copyDescription, () => copy.handle.close());
    return copy;
  } catch (error) {
    await copy.discard();
    throw error;
  }
}
