/** Locks a database file with the operating system's locks, which SQLite and DuckDB respect in every program. */
import { fstatSync, type Stats } from "node:fs";
import { type FileHandle, open, readdir, stat } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import type { Run } from "../../base/run.js";
import { systemCode } from "../errors.js";

const WAIT_MILLISECONDS = 3000;
const RETRY_MILLISECONDS = 20;

export type ByteRange = readonly [offset: number, length: number];

const isSameFile = (a: Stats, b: Stats | undefined): boolean => a.dev === b?.dev && a.ino === b.ino;

/** False once the open file has been removed or replaced. */
export async function isStillAt(path: string, handle: FileHandle): Promise<boolean> {
  return isSameFile(await handle.stat(), await stat(path).catch(() => undefined));
}

/** A process loses its POSIX locks on a file whenever it closes that file, so its own connections may hold none. */
async function isOpenInThisProcess(path: string): Promise<boolean> {
  const file = await stat(path);
  return (await readdir("/dev/fd").catch(() => [])).some((descriptor) => {
    try {
      return isSameFile(file, fstatSync(Number(descriptor)));
    } catch {
      return false;
    }
  });
}

async function tryToLock(path: string, range: ByteRange): Promise<FileHandle | undefined> {
  const { tryLock } = await import("fs-native-extensions");
  if (await isOpenInThisProcess(path)) return undefined;
  let handle: FileHandle | undefined;
  try {
    handle = await open(path, "r+");
    // On macOS the package locks only whole files.
    const [offset, length] = process.platform === "darwin" ? [0, 0] : range;
    if (tryLock(handle.fd, offset, length) && (await isStillAt(path, handle))) return handle;
    await handle.close();
  } catch (error) {
    await handle?.close();
    // Windows reports another program's lock as an error.
    if (systemCode(error) !== "EBUSY") throw error;
  }
  return undefined;
}

/** Closing the handle releases the lock. Undefined if the file stays in use for some seconds. */
export async function lockFile(path: string, range: ByteRange, run: Run): Promise<FileHandle | undefined> {
  const deadline = Date.now() + WAIT_MILLISECONDS;
  for (;;) {
    const handle = await tryToLock(path, range);
    if (handle || Date.now() > deadline) return handle;
    await setTimeout(RETRY_MILLISECONDS);
    await run.pause();
  }
}
