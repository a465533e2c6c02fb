import { open, readFile, rename } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { quotePath } from "../base/text.js";
import { describeOutput, findDestination } from "./destination.js";
import { reading, systemCode, withCleanup, writing } from "./errors.js";
import { reserveTemporary } from "./temporary.js";

/** `what` says in messages what the file is for: "model", "schema". */
export function readWholeFile(path: string, what: string): Promise<Buffer> {
  return reading(`the ${what} ${quotePath(path)}`, () => readFile(path));
}

/** An output being written. Await each call before the next, and end with `commit` or `abort`. */
export interface PendingFile {
  /** Whether the reader has closed the pipe. What is written after that is dropped. */
  readonly closed?: boolean;
  write(data: Uint8Array | string): Promise<void>;
  commit(): Promise<void>;
  /** Never fails, and does nothing after `commit`. What a pipe or device has received cannot be taken back. */
  abort(): Promise<void>;
}

async function openReplacement(path: string, mode: number | undefined): Promise<PendingFile> {
  const temporary = reserveTemporary(dirname(path), basename(path));
  const handle = await withCleanup(temporary.discard, () => open(temporary.path, "wx", mode ?? 0o666));
  // The umask may have narrowed the old file's permissions. Some file systems have none to set.
  if (mode !== undefined) await handle.chmod(mode).catch(() => undefined);
  return {
    write: (data) => handle.writeFile(data),
    async commit() {
      await handle.sync();
      await handle.close();
      await rename(temporary.path, path);
      await temporary.discard();
    },
    abort: () => handle.close().then(temporary.discard, temporary.discard),
  };
}

async function openDevice(path: string): Promise<PendingFile> {
  const handle = await open(path, "a");
  return {
    write: (data) => handle.writeFile(data),
    commit: () => handle.close(),
    abort: () => handle.close().catch(() => undefined),
  };
}

function openStandardOutput(): PendingFile {
  // A failed write reaches its callback and is then emitted too, which without a listener ends the process.
  const ignore = (): void => undefined;
  const write = (data: Uint8Array | string): Promise<void> =>
    new Promise((resolve, reject) => {
      process.stdout.once("error", ignore).write(data, (error) => {
        if (error) return reject(error);
        process.stdout.off("error", ignore);
        resolve();
      });
    });
  return { write, commit: async () => undefined, abort: async () => undefined };
}

/**
 * Opens an output that appears whole or not at all, and finds out now whether it can be written. "-" is standard
 * output. An output that is one of the `inputs`, under any name, is refused.
 */
export async function openPendingFile(path: string, inputs: readonly string[]): Promise<PendingFile> {
  const description = describeOutput(path);
  const file = await writing(description, async () => {
    const destination = await findDestination(path, inputs);
    if (destination.kind === "standard output") return openStandardOutput();
    return destination.kind === "device" ? openDevice(path) : openReplacement(destination.path, destination.mode);
  });
  let readerLeft = false;
  const attempt = (work: () => Promise<void>): Promise<void> =>
    writing(description, () =>
      work().catch(async (error: unknown) => {
        // A reader that closes its pipe, as `head` does, has all that it wants.
        readerLeft = systemCode(error) === "EPIPE";
        if (readerLeft) return;
        await file.abort();
        throw error;
      }),
    );
  return {
    get closed() {
      return readerLeft;
    },
    write: async (data) => (readerLeft ? undefined : attempt(() => file.write(data))),
    commit: () => attempt(file.commit),
    abort: file.abort,
  };
}

/** Checks an output as `openPendingFile` does, and leaves no temporary file. */
export async function checkOutput(path: string, inputs: readonly string[]): Promise<void> {
  await (await openPendingFile(path, inputs)).abort();
}
