/**
 * The layout of one request's work in the shared folder. These files, not Redis, record which tasks are done.
 *
 *     <home>/.relddpm-<label>-<fingerprint>-<seed>/   the workspace
 *         run-<random>/request                        a submission: the serialized request, and workers' temporary folders
 *         done-<task>/receipt.json                    a finished task: a temporary folder, renamed by the first to finish
 *     <home>/<file>                                   a result that is part of the output, moved out of its `done-` folder
 */
import { lstat, readdir, readFile, rename } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import type { z } from "zod";
import { quotePath } from "../base/text.js";
import { systemCode, writing } from "../io/errors.js";

export const REQUEST_FILE = "request";
export const RECEIPT_FILE = "receipt.json";
export const SUBMISSION = /^run-[0-9a-f]{16}$/;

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

export interface Receipt<Notes> {
  readonly bytes: number;
  readonly notes: Notes;
}

export function workspaceName({ label, fingerprint, seed }: Identity): string {
  return `.relddpm-${label}-${fingerprint}-${seed}`;
}

export function identityOf(name: string): Identity | undefined {
  const [match, label, fingerprint, seed] = /^\.relddpm-([a-z0-9]+)-([0-9a-f]{32})-(\d{1,16})$/.exec(name) ?? [];
  return match === undefined ? undefined : { label, fingerprint, seed: Number(seed) };
}

export const doneName = (task: number): string => `done-${task}`;

export function resultPath(workspace: string, number: number, { file, isPublic }: Task): string {
  return join(isPublic ? dirname(workspace) : join(workspace, doneName(number)), file);
}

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

/** Moves a finished task's result into the output, unless another process already has. */
export async function publish(workspace: string, number: number, task: Task): Promise<void> {
  const [done, target] = [join(workspace, doneName(number)), resultPath(workspace, number, task)];
  if (!task.isPublic || !(await isRealFolder(done))) return;
  await writing(quotePath(target), () =>
    rename(join(done, task.file), target).catch((error: unknown) => {
      if (systemCode(error) !== "ENOENT") throw error;
    }),
  );
}
