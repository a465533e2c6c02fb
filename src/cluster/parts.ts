/** An output of the cluster: a folder of parts, and a manifest once all are there. */

import { mkdir, realpath, rmdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { z } from "zod";
import { quote, quotePath } from "../base/text.js";
import { cannotWrite, writing } from "../io/errors.js";
import { isFolder } from "../io/files/folder.js";
import { bytesAt, type Identity, namesIn, type Task, tryReadJson } from "./layout.js";
import { writeAtomically } from "./serialized-task.js";
import { findWorkspaces, matchesRequest, removeAll, removeWorkspace, Workspace } from "./workspace.js";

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
const text = z.string().optional();
/** A worker's warnings. A receipt from an older release holds only their texts. */
export const warningsShape = z.object({
  warnings: z.array(z.string()),
  warningDetails: z
    .array(z.object({ code: z.string(), message: z.string(), table: text, column: text, constraint: text }))
    .optional(),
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

/** `number` counts from 0. The names sort in the order of the rows. */
export function partTask(number: number, parts: number, extension: string): Task {
  const file = `part-${String(number + 1).padStart(5, "0")}${extension}`;
  return { name: `part ${number + 1} of ${parts}`, file, isPublic: true };
}

interface PartsWanted {
  readonly fingerprint: string;
  /** If undefined, the seed of an earlier run of the same request is used, or else `freshSeed`. */
  readonly seed: number | undefined;
  readonly freshSeed: number;
  readonly tasks: readonly Task[];
  /** Allows removing the parts of another request. */
  readonly replace?: boolean;
  readonly inputs: readonly string[];
}

export class PartsFolder {
  private constructor(
    private readonly path: string,
    /** Its real path. */
    readonly home: string,
    private readonly existed: boolean,
  ) {}

  static async open(path: string): Promise<PartsFolder> {
    const existed = await isFolder(path);
    if (!existed && (await bytesAt(path)) !== undefined) {
      throw cannotWrite(
        quotePath(path),
        "with --queue the output is a folder of parts, and this is a file; choose another name",
      );
    }
    return writing(quotePath(path), async () => {
      if (!existed) await mkdir(path);
      return new PartsFolder(path, await realpath(path), existed);
    });
  }

  /** Removes the folder if it is new and has stayed empty. */
  async abort(): Promise<void> {
    if (!this.existed) await rmdir(this.home).catch(() => undefined);
  }

  async #clear(others: readonly Identity[], { replace, inputs }: PartsWanted): Promise<void> {
    const isOurs = (name: string): boolean => name === MANIFEST_FILE || PART.test(name);
    if (others.length === 0 && !(await namesIn(this.home)).some(isOurs)) return;
    const refuse = (reason: string): Error => cannotWrite(quotePath(this.path), reason);
    if (!replace) {
      throw refuse(
        "it holds parts from another model, seed or set of options; add --replace to remove them, or choose another folder",
      );
    }
    for (const input of inputs) {
      const [name] = relative(this.home, await realpath(input).catch(() => this.home)).split(sep);
      if (isOurs(name)) throw refuse(`its ${quote(name)} is an input; choose another folder`);
    }
    await removeAll(join(this.home, MANIFEST_FILE));
    // Workers may deliver parts until their workspace is gone.
    for (const other of others) await removeWorkspace(this.home, other);
    for (const name of (await namesIn(this.home)).filter(isOurs)) await removeAll(join(this.home, name));
  }

  /** Opens the workspace, keeping the parts that earlier runs of the same request have finished. */
  async resume(wanted: PartsWanted): Promise<{ identity: Identity; workspace: Workspace<PartNotes> }> {
    const { fingerprint, tasks } = wanted;
    const manifest = await tryReadJson(join(this.home, MANIFEST_FILE), manifestShape);
    const unfinished = await findWorkspaces(this.home, LABEL);
    const all = [...(manifest ? [{ fingerprint: manifest.request, seed: manifest.seed }] : []), ...unfinished];
    const isOwn = all.length > 0 && all.every((each) => matchesRequest(each, fingerprint, wanted.seed ?? all[0].seed));
    if (!isOwn) await this.#clear(unfinished, wanted);
    const identity = { label: LABEL, fingerprint, seed: isOwn ? all[0].seed : (wanted.seed ?? wanted.freshSeed) };
    const workspace = new Workspace(this.home, identity, tasks, notesShape);
    if (!isOwn || !manifest) return { identity, workspace };

    const { conditions, rules } = manifest;
    for (const [number, { bytes, rows, tables }] of manifest.parts.slice(0, tasks.length).entries()) {
      await workspace.adopt(number, { bytes, notes: { rows, tables, conditions, rules, warnings: [] } });
    }
    await workspace.gather();
    if (workspace.missing.length > 0) await removeAll(join(this.home, MANIFEST_FILE));
    return { identity, workspace };
  }

  /** Writes the manifest and removes the workspace. Every task must be done. */
  async commit({ fingerprint, seed }: Identity, workspace: Workspace<PartNotes>): Promise<Manifest> {
    const receipts = [...workspace.receipts].sort(([a], [b]) => a - b).map(([, receipt]) => receipt);
    const parts = receipts.map(({ bytes, notes: { rows, tables } }, number) => ({
      ...{ file: workspace.tasks[number].file, bytes, rows },
      ...(tables && { tables }),
    }));
    const rows = parts.reduce((total, part) => total + part.rows, 0);
    const { conditions, rules } = receipts[0].notes;
    const text = JSON.stringify({ version: 1, request: fingerprint, seed, rows, conditions, rules, parts }, null, 2);
    await writeAtomically(join(this.home, MANIFEST_FILE), `${text}\n`);
    await workspace.remove();
    return JSON.parse(text);
  }
}
