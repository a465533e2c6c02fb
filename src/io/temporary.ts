/** Temporary files. The package tmp is not used: its cleanup at exit would also delete the calling program's files. */
import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readlinkSync, rmSync, statSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { resolve } from "node:path";
import { quotePath } from "../base/text.js";
import { readingEach, systemCode, withCleanup, writing } from "./errors.js";

const alive = new Set<string>();

function remove(path: string): void {
  try {
    rmSync(path, { force: true, recursive: true });
  } catch {
    // It may be another user's, and the other files can still go.
  }
}

function removeAll(): void {
  for (const path of alive) remove(path);
}

/** A hidden file or folder that lasts until it is discarded or renamed, or the process exits. */
export interface Temporary {
  readonly path: string;
  /** Removes it if it is still there. Never fails, since it runs while other errors are handled. */
  discard(): Promise<void>;
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);

/** Stands for the processes whose ids this one can look up. Each container on a Linux host numbers its own. */
function machineTag(): string {
  try {
    return digest(hostname() + readlinkSync("/proc/self/ns/pid"));
  } catch {
    return digest(hostname());
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== "ESRCH";
  }
}

/** The machine, the process, the output that it will replace, and a random part. */
const TEMPORARY_NAME = /^\.relddpm-([\da-f]{8})-([1-9]\d{0,8})-([\da-f]{8})-[\da-f]{8}\.tmp$/;
const STILL_MILLISECONDS = 60_000;

/**
 * Removes what killed processes left in a folder. Whether one on another machine still runs cannot be known, so its
 * file goes only if it has lain still for a while and was to become the same output, which only one of the two can write.
 */
function removeLeftovers(folder: string, machine: string, output: string | undefined): void {
  try {
    for (const name of readdirSync(folder)) {
      const [match, itsMachine, pid, itsOutput] = TEMPORARY_NAME.exec(name) ?? [];
      if (!match) continue;
      const path = resolve(folder, name);
      const isStill = (): boolean => Date.now() - statSync(path).mtimeMs > STILL_MILLISECONDS;
      if (itsMachine === machine ? !isRunning(Number(pid)) : itsOutput === output && isStill()) remove(path);
    }
  } catch {
    // A folder that cannot be listed may still be written to.
  }
}

/** A new path in `folder`, at which the caller creates something. `output` is the name that it will get, if any. */
export function reserveTemporary(folder: string, output?: string): Temporary {
  const [machine, purpose] = [machineTag(), digest(output ?? "")];
  removeLeftovers(folder, machine, output && purpose);
  const path = resolve(folder, `.relddpm-${machine}-${process.pid}-${purpose}-${randomBytes(4).toString("hex")}.tmp`);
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
