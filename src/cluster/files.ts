/** File operations in a folder that other processes and machines change at the same time. */

import { randomBytes } from "node:crypto";
import { lstat, readdir, readFile, realpath, rename, rm } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { deserialize } from "node:v8";
import type { z } from "zod";
import { invalidData } from "../base/error.js";
import { fingerprintOf } from "../base/fingerprint.js";
import { quotePath } from "../base/text.js";
import { cannotRead, reading, writing } from "../io/errors.js";
import { openPendingFile, readWholeFile } from "../io/files.js";

export const randomName = (): string => randomBytes(8).toString("hex");

/** Takes real paths. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Whether a path is a folder, and not a symbolic link to one. */
export async function isRealFolder(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined))?.isDirectory() ?? false;
}

export const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** Undefined if the file is missing, damaged or of another shape. */
export function tryReadJson<Value>(path: string, shape: z.ZodType<Value>): Promise<Value | undefined> {
  return readFile(path, "utf8")
    .then((text) => shape.parse(JSON.parse(text)))
    .catch(() => undefined);
}

/** The size of a file, or of the files in a folder. Undefined if there is neither. */
export async function bytesAt(path: string): Promise<number | undefined> {
  const found = await lstat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found?.isFile() ? found.size : undefined;
  let bytes = 0;
  for (const name of await namesIn(path)) bytes += (await bytesAt(join(path, name))) ?? 0;
  return bytes;
}

/** The real path of the folder that `--folder` names. */
export async function findSharedFolder(folder: string): Promise<string> {
  const description = `the shared folder ${quotePath(folder)}`;
  const root = await reading(description, () => realpath(folder));
  if (await isRealFolder(root)) return root;
  throw cannotRead(description, "it is a file; name a folder");
}

export async function writeAtomically(path: string, data: Uint8Array | string): Promise<void> {
  const file = await openPendingFile(path, []);
  await file.write(data);
  await file.commit();
}

/**
 * Reads what V8 has serialized (objects, maps and typed arrays, but no code) in a process of the same release. The
 * value is validated but returned unparsed, so that its fingerprint is unchanged. That must be `fingerprint`, if given.
 */
export async function readSerialized<Value>(
  path: string,
  shape: z.ZodType<Value>,
  fingerprint?: string,
): Promise<Value> {
  // A symbolic link could point anywhere, and reading a pipe would never end.
  const isFile = (await lstat(path).catch(() => undefined))?.isFile();
  const bytes = isFile && (await readWholeFile(path, "job file"));
  try {
    const value = bytes && deserialize(bytes);
    shape.parse(value);
    if (fingerprint === undefined || fingerprintOf(value) === fingerprint) return value;
  } catch {
    // It is reported below.
  }
  throw invalidData(`${quotePath(path)} is damaged or was changed; run the command again`);
}

export function removeAll(path: string): Promise<void> {
  return writing(quotePath(path), () => rm(path, { recursive: true, force: true, maxRetries: 3 }));
}

/** Renames a folder before removing it, so that no worker can write into it or publish from it meanwhile. */
export async function removeShared(path: string): Promise<void> {
  const gone = `${path}-${randomName()}.tmp`;
  await rename(path, gone).catch(() => removeAll(path));
  await removeAll(gone);
}
