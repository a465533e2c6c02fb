/**
 * The folder that holds the user's work, and the list of what is in it.
 *
 *     workspace.json   the sources and jobs
 *     sources/ID/      an inspection, some rows for charts, and in files/ what was uploaded
 *     jobs/ID/         a summary, and in files/ what the job wrote
 *     temporary/       uploads that are not opened yet, and the temporary files of jobs
 */

import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { chmod, type FileHandle, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Run } from "../../base/run.js";
import { quotePath } from "../../base/text.js";
import { cannotRead, cannotWrite, systemCode, writing } from "../../io/errors.js";
import { lockFile } from "../../io/sql/file-lock.js";
import { UiError } from "../problem.js";
import type { JobState, OpenedSource, OptionValues, WorkspaceState } from "../protocol.js";
import type { RecipeStep } from "./recipe.js";

export interface StoredSource extends OpenedSource {
  /** An upload's name in the source's files, an absolute path, a URL without its password, or an example's id. */
  location: string;
}

export interface StoredJob extends Omit<JobState, "isOutdated"> {
  /** The source's options when the job was asked for. */
  sourceOptions: OptionValues;
  /** The commands that repeat it: those of the jobs that it builds on, which may be deleted, and last its own. */
  steps: RecipeStep[];
}

const [STATE_FILE, LOCK_FILE] = ["workspace.json", "workspace.lock"];
const VERSION = 1;

const itemShape = z.looseObject({
  id: z.string().regex(/^[\da-f]+$/),
  status: z.string(),
  phases: z.array(z.unknown()),
});
const stateShape = z.object({
  version: z.literal(VERSION),
  sources: z.array(itemShape.extend({ location: z.string(), options: z.looseObject({}) })),
  jobs: z.array(
    itemShape.extend({ request: z.looseObject({}), files: z.array(z.unknown()), steps: z.array(z.unknown()) }),
  ),
});

export const freshId = (): string => randomBytes(6).toString("hex");

export const removeTree = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

/** Makes the folder private, and takes it for this process. */
async function takeFolder(folder: string, description: string): Promise<FileHandle> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const names = await readdir(folder);
  // Clearing a workspace deletes what it holds, so no folder with other things becomes one.
  if (names.length > 0 && !names.includes(LOCK_FILE))
    throw cannotWrite(description, "it holds other files; name a new or empty folder with --folder");
  await chmod(folder, 0o700);
  if (names.length === 0) await writeFile(join(folder, LOCK_FILE), "");
  const lock = await lockFile(join(folder, LOCK_FILE), [0, 0], new Run());
  if (lock) return lock;
  throw cannotWrite(
    description,
    "another relddpm ui is using it; use that one's page, stop it, or name another --folder",
  );
}

/** Emits "change" whenever its state has changed. */
export class UiWorkspace extends EventEmitter {
  sources: StoredSource[] = [];
  jobs: StoredJob[] = [];
  opened: string | undefined;
  /** The URLs of sources with their passwords, by id. They are never written. */
  readonly urls = new Map<string, string>();
  readonly temporaryFolder: string;

  private constructor(
    readonly folder: string,
    private readonly lock: FileHandle,
  ) {
    super();
    this.setMaxListeners(0);
    this.temporaryFolder = join(folder, "temporary");
  }

  static open(folder: string): Promise<UiWorkspace> {
    const description = `the workspace ${quotePath(folder)}`;
    return writing(description, async () => {
      const workspace = new UiWorkspace(folder, await takeFolder(folder, description));
      if ((await readdir(folder)).includes(STATE_FILE)) {
        const text = await readFile(join(folder, STATE_FILE), "utf8");
        try {
          const { sources, jobs } = stateShape.parse(JSON.parse(text));
          Object.assign(workspace, { sources, jobs });
        } catch (cause) {
          const remedy = "delete the folder, or name another with --folder";
          throw cannotRead(description, `it is damaged, or from a newer release; ${remedy}`, cause);
        }
      }
      await workspace.sweep();
      return workspace;
    });
  }

  /** Deletes the temporary files, and the folders of whatever is not listed. */
  async sweep(): Promise<void> {
    await removeTree(this.temporaryFolder);
    await mkdir(this.temporaryFolder, { recursive: true });
    for (const kind of ["sources", "jobs"] as const) {
      await mkdir(join(this.folder, kind), { recursive: true });
      for (const name of await readdir(join(this.folder, kind)))
        if (!this[kind].some(({ id }) => id === name)) await removeTree(join(this.folder, kind, name));
    }
  }

  /** The paths of what a source or job keeps. */
  placeOf(kind: "sources" | "jobs", id: string): Record<"folder" | "files" | "details" | "baseline", string> {
    const folder = join(this.folder, kind, id);
    const [files, details, baseline] = ["files", "details.json", "baseline.bin"].map((name) => join(folder, name));
    return { folder, files, details, baseline };
  }

  source(id: string): StoredSource {
    const source = this.sources.find((each) => each.id === id);
    if (source) return source;
    throw new UiError("not_found", "this data is no longer in the workspace; open it again");
  }

  job(id: string): StoredJob {
    const job = this.jobs.find((each) => each.id === id);
    if (job) return job;
    throw new UiError("not_found", "this result is no longer in the workspace; run its job again");
  }

  /** A change counts before it has been inspected, and no longer once it is taken back. */
  isOutdated({ request, sourceOptions }: StoredJob): boolean {
    return !isDeepStrictEqual(sourceOptions, this.sources.find(({ id }) => id === request.source)?.options);
  }

  get state(): WorkspaceState {
    return {
      sources: this.sources.map(({ location, ...source }) => source),
      jobs: this.jobs.map((job) => {
        const { steps, sourceOptions, ...shown } = job;
        return { ...shown, isOutdated: this.isOutdated(job) };
      }),
      opened: this.sources.find(({ id }) => id === this.opened)?.id,
    };
  }

  /** Tells of a change that need not outlast the server. */
  progressed(): void {
    this.emit("change");
  }

  /** Saves the state, and tells of it. If it cannot be saved, as on a full disk, the work goes on. */
  changed(): void {
    const path = join(this.folder, STATE_FILE);
    try {
      writeFileSync(`${path}.new`, JSON.stringify({ version: VERSION, sources: this.sources, jobs: this.jobs }));
      renameSync(`${path}.new`, path);
    } catch (error) {
      console.error(
        `warning: cannot write ${quotePath(path)} (${systemCode(error)}), so a restart loses the latest work`,
      );
    }
    this.emit("change");
  }

  close(): Promise<void> {
    return this.lock.close();
  }
}
