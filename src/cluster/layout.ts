/**
 * How the work on one request lies in the shared folder. The files, and not Redis, say what is done.
 *
 *     <home>/.relddpm-<label>-<fingerprint>-<seed>/   the workspace
 *         run-<random>/request                        a submission: what is asked, and the workers' drafts
 *         done-<task>/receipt.json                    a draft that was renamed, which only the first attempt can do
 *     <home>/<file>                                   a public result, moved out of its `done-` folder
 */
import { lstat, readdir, rename } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { quotePath } from "../base/text.js";
import { systemCode, writing } from "../io/faults.js";

export const REQUEST_FILE = "request";
export const RECEIPT_FILE = "receipt.json";
export const SUBMISSION = /^run-[0-9a-f]{16}$/;

export interface Identity {
  /** Sets the workspaces of different outputs in one folder apart. Lower-case letters and digits. */
  readonly label: string;
  /** Of the request, which does not hold the seed. */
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

/** A link to a folder is none. */
export async function isOwnFolder(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The size of a file, or of the files in a folder. Undefined if there is neither. */
export async function bytesAt(path: string): Promise<number | undefined> {
  const found = await lstat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found?.isFile() ? found.size : undefined;
  let bytes = 0;
  for (const name of await readdir(path).catch(() => [])) bytes += (await bytesAt(join(path, name))) ?? 0;
  return bytes;
}

/** Moves a finished task's result to its place, unless someone has. */
export async function publish(workspace: string, number: number, task: Task): Promise<void> {
  const [done, target] = [join(workspace, doneName(number)), resultPath(workspace, number, task)];
  if (!task.isPublic || !(await isOwnFolder(done))) return;
  await writing(quotePath(target), () =>
    rename(join(done, task.file), target).catch((error: unknown) => {
      if (systemCode(error) !== "ENOENT") throw error;
    }),
  );
}
