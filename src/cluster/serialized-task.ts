/**
 * Serializes a task's data with V8 (objects, maps and typed arrays, but no code), for a process of the same release.
 */

import { deserialize, serialize } from "node:v8";
import type { z } from "zod";
import type { RelddpmError } from "../base/error.js";
import { invalidData } from "../base/error.js";
import { quotePath } from "../base/text.js";
import { openPendingFile, readWholeFile } from "../io/files.js";

/** Writes a file atomically. */
export async function writeAtomically(path: string, data: Uint8Array | string): Promise<void> {
  const file = await openPendingFile(path, []);
  await file.write(data);
  await file.commit();
}

export function writeSerializedTask(path: string, value: unknown): Promise<void> {
  return writeAtomically(path, serialize(value));
}

export function damaged(path: string): RelddpmError {
  return invalidData(`${quotePath(path)} is damaged or was changed; run the command again`);
}

/** Validates the value against a shape, but returns it unparsed, so that its fingerprint is unchanged. */
export async function readSerializedTask<Value>(path: string, shape: z.ZodType<Value>): Promise<Value> {
  const bytes = await readWholeFile(path, "job file");
  try {
    const value: unknown = deserialize(bytes);
    shape.parse(value);
    return value as Value;
  } catch {
    throw damaged(path);
  }
}
