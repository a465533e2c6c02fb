/** An output of the cluster: a folder of parts, and a manifest once all are there. */

import { mkdir, realpath, rmdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { z } from "zod";
import { sum } from "../base/arrays.js";
import { quote, quotePath } from "../base/text.js";
import { cannotWrite, writing } from "../io/errors.js";
import { isFolder } from "../io/files/folder.js";
import { bytesAt, isWithin, namesIn, removeAll, removeShared, tryReadJson, writeAtomically } from "./files.js";
import { warningsShape } from "./message.js";
import { findWorkspaces, type Identity, type Task, Workspace, workspacePath } from "./workspace.js";

const MANIFEST_FILE = "manifest.json";
const PART = /^part-\d{5}(?:\.|$)/;
const LABEL = "parts";

const amount = z.int().min(0);
const contents = {
  rows: amount,
  /** For a database. */
  tables: z.array(z.strictObject({ name: z.string(), rows: amount })).optional(),
};
/** The notes that are the same for all parts. */
const commonShape = z.object({
  conditions: z
    .array(
      z.strictObject({
        sql: z.string(),
        method: z.enum(["known cells", "rejection", "controller"]),
        share: z.number(),
        knownColumns: z.array(z.string()),
        controllers: amount,
        acceptance: z.number(),
      }),
    )
    .optional(),
  rules: z.array(z.string()).optional(),
});
const notesShape = commonShape.extend({ ...contents, ...warningsShape.shape });
export type PartNotes = z.infer<typeof notesShape>;

const manifestShape = commonShape.extend({
  version: z.literal(1),
  /** A fingerprint of the release, the model and the options. */
  request: z.string(),
  seed: amount,
  rows: amount,
  /** In the order of their rows. */
  parts: z.array(z.object({ file: z.string(), bytes: amount, ...contents })),
});
export type Manifest = z.infer<typeof manifestShape>;

/** The names of their files sort in the order of the rows. */
export function partTasks(parts: number, extension: string): Task[] {
  return Array.from({ length: parts }, (_, i) => {
    const file = `part-${String(i + 1).padStart(5, "0")}${extension}`;
    return { name: `part ${i + 1} of ${parts}`, file, isPublic: true };
  });
}

interface PartsWanted {
  readonly path: string;
  readonly fingerprint: string;
  /** If undefined, the seed of an earlier run of the same request is used, or else `freshSeed`. */
  readonly seed: number | undefined;
  readonly freshSeed: number;
  readonly tasks: readonly Task[];
  /** Allows removing the parts of another request. */
  readonly replace?: boolean;
  readonly inputs: readonly string[];
  /** The real path of the shared folder, if that is named. The parts must lie within it. */
  readonly root?: string;
}

/** Removes the parts and workspaces of other requests. */
async function clear(home: string, others: readonly Identity[], { path, replace, inputs }: PartsWanted): Promise<void> {
  const isOurs = (name: string): boolean => name === MANIFEST_FILE || PART.test(name);
  if (others.length === 0 && !(await namesIn(home)).some(isOurs)) return;
  const remedy = "add --replace to remove them, or choose another folder";
  if (!replace)
    throw cannotWrite(quotePath(path), `it holds parts from another model, seed or set of options; ${remedy}`);
  for (const input of inputs) {
    const [name] = relative(home, await realpath(input).catch(() => home)).split(sep);
    if (isOurs(name)) throw cannotWrite(quotePath(path), `its ${quote(name)} is an input; choose another folder`);
  }
  await removeAll(join(home, MANIFEST_FILE));
  // Workers may deliver parts until their workspace is gone.
  for (const other of others) await removeShared(workspacePath(home, other));
  for (const name of (await namesIn(home)).filter(isOurs)) await removeAll(join(home, name));
}

/** Opens the workspace, with the parts that earlier runs of the same request have finished. */
async function resume(home: string, wanted: PartsWanted): Promise<Workspace<PartNotes>> {
  const { fingerprint, tasks } = wanted;
  const manifest = await tryReadJson(join(home, MANIFEST_FILE), manifestShape);
  const unfinished = await findWorkspaces(home, LABEL);
  const all = [...(manifest ? [{ fingerprint: manifest.request, seed: manifest.seed }] : []), ...unfinished];
  const isOwn = all.every((each) => each.fingerprint === fingerprint && each.seed === (wanted.seed ?? all[0].seed));
  const earlier = isOwn ? all.at(0) : undefined;
  if (!earlier) await clear(home, unfinished, wanted);
  const seed = earlier?.seed ?? wanted.seed ?? wanted.freshSeed;
  const workspace = new Workspace(home, { label: LABEL, fingerprint, seed }, tasks, notesShape);
  if (earlier && manifest) {
    const { conditions, rules } = manifest;
    for (const [number, { bytes, rows, tables }] of manifest.parts.slice(0, tasks.length).entries()) {
      await workspace.adopt(number, { bytes, notes: { rows, tables, conditions, rules, warnings: [] } });
    }
  }
  await workspace.gather();
  if (workspace.missing.length > 0) await removeAll(join(home, MANIFEST_FILE));
  return workspace;
}

/** Writes the manifest and removes the workspace. Every task must be done. */
async function commit(workspace: Workspace<PartNotes>): Promise<Manifest> {
  const { home, identity, tasks, receipts } = workspace;
  const parts = receipts.map(({ bytes, notes: { rows, tables } }, i) => ({ file: tasks[i].file, bytes, rows, tables }));
  const { conditions, rules } = receipts[0].notes;
  const rows = sum(parts.map((part) => part.rows));
  const manifest = { version: 1, request: identity.fingerprint, seed: identity.seed, rows, conditions, rules, parts };
  const text = JSON.stringify(manifest, null, 2);
  await writeAtomically(join(home, MANIFEST_FILE), `${text}\n`);
  await workspace.remove();
  return JSON.parse(text);
}

/** Has `complete` make the parts that a folder lacks. If that fails, a folder that is new and still empty is removed. */
export async function fillParts(
  wanted: PartsWanted,
  complete: (workspace: Workspace<PartNotes>) => Promise<void>,
): Promise<Manifest> {
  const { path, root } = wanted;
  const existed = await isFolder(path);
  if (!existed && (await bytesAt(path)) !== undefined) {
    const reason = "with --queue the output is a folder of parts, and this is a file; choose another name";
    throw cannotWrite(quotePath(path), reason);
  }
  if (!existed) await writing(quotePath(path), () => mkdir(path));
  try {
    const home = await writing(quotePath(path), () => realpath(path));
    if (root !== undefined && !isWithin(root, home))
      throw cannotWrite(quotePath(home), `it is outside the shared folder ${quotePath(root)}; choose a place inside`);
    const workspace = await resume(home, wanted);
    await complete(workspace);
    return await commit(workspace);
  } catch (error) {
    if (!existed) await rmdir(path).catch(() => undefined);
    throw error;
  }
}
