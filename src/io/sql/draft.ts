/** A database file is changed in a copy, which then takes its place. */
import { chmod, copyFile, open, rename, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findDestination } from "../destination.js";
import { cannotWrite, writing } from "../faults.js";
import { createTemporaryFolder } from "../temporary.js";
import type { EngineName } from "./catalogue.js";
import { engineOfFile } from "./locations.js";

export interface Draft {
  readonly path: string;
  /** Takes a draft that is closed. */
  commit(): Promise<void>;
  discard(): Promise<void>;
}

/** The logs that engines keep beside a database that is open. */
const LOGS = ["-wal", "-journal", ".wal"];

export const sizeOf = async (path: string): Promise<number> => (await stat(path).catch(() => undefined))?.size ?? 0;

export function openDraft(
  location: string,
  description: string,
  engine: EngineName,
  inputs: readonly string[],
): Promise<Draft> {
  return writing(description, async () => {
    const destination = await findDestination(location, inputs);
    if (destination.kind !== "file") throw cannotWrite(description, "a database needs a regular file; name one");
    const exists = (await sizeOf(destination.path)) > 0;
    if (exists && (await engineOfFile(destination.path)) !== engine) {
      throw cannotWrite(description, `it is not a ${engine} database; remove it, or choose another name`);
    }
    for (const log of LOGS) {
      if ((await sizeOf(destination.path + log)) === 0) continue;
      throw cannotWrite(
        description,
        `its ${log} file shows that it is in use, or was not closed; close the program that uses it, or choose another name`,
      );
    }
    const folder = await createTemporaryFolder(dirname(destination.path));
    const path = join(folder.path, "relddpm_draft");
    if (exists) {
      await copyFile(destination.path, path).catch(async (error: unknown) => {
        await folder.discard();
        throw error;
      });
    }
    const commit = async (): Promise<void> => {
      if (destination.mode !== undefined) await chmod(path, destination.mode).catch(() => undefined);
      const handle = await open(path, "r+");
      await handle.sync().finally(() => handle.close());
      await rename(path, destination.path);
    };
    return { path, commit: () => writing(description, commit), discard: folder.discard };
  });
}
