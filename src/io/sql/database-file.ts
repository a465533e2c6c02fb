/** Opens a SQLite or DuckDB file for writing, so that neither our rows nor those of another program are lost. */
import { access, chmod, constants, copyFile, type FileHandle, link, open, rename, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Run } from "../../base/run.js";
import { quotePath } from "../../base/text.js";
import { findDestination } from "../destination.js";
import { cannotWrite, withCleanup, writing } from "../errors.js";
import { kindOfFile } from "../files/signature.js";
import { createTemporaryFolder, type Temporary } from "../temporary.js";
import { type ByteRange, isStillAt, lockFile } from "./file-lock.js";

/** How an engine keeps a database in a file. */
export interface FileDriver<Database> {
  /** What `kindOfFile` calls its files. */
  readonly kind: string;
  /** Bytes whose lock conflicts with every lock of the engine's. Windows blocks reading them, so they hold no data. */
  readonly lockRange: ByteRange;
  /** Whether one transaction can make all changes. If not, they are made in a copy that then replaces the file. */
  readonly writesInPlace: boolean;
  /** Cause and remedy, if a file beside the database shows that it is open or was not closed. */
  findUnfinished(path: string): Promise<string | undefined>;
  open(path: string): Promise<Database>;
  /** Discards what was not committed. May be called twice. */
  close(database: Database): void;
}

interface DatabaseFile<Database> {
  readonly database: Database;
  /** `finish` commits the engine's own work. */
  commit(finish: () => unknown): Promise<void>;
  close(): Promise<void>;
}

const IN_USE = "it is in use by another program; close that program, or choose another name";
const REPLACED = "another program created, replaced or removed it meanwhile; try again, or choose another name";

/** A file that exists stays locked until `close`. A new one is built as a draft, and appears at `commit`. */
export async function openDatabaseFile<Database>(
  driver: FileDriver<Database>,
  location: string,
  inputs: readonly string[],
  run: Run,
): Promise<DatabaseFile<Database>> {
  const description = quotePath(location);
  const refuse = (reason: string): Error => cannotWrite(description, reason);
  const destination = await writing(description, () => findDestination(location, inputs));
  if (destination.kind !== "file") throw refuse("a database needs a regular file; name one");
  const { path, mode } = destination;
  let lock: FileHandle | undefined;
  let draft: Temporary | undefined;
  const release = async (): Promise<void> => {
    await draft?.discard();
    await lock?.close().catch(() => undefined);
  };

  const prepare = async (): Promise<string> => {
    await access(dirname(path), constants.W_OK);
    lock = mode === undefined ? undefined : await lockFile(path, driver.lockRange, run);
    if (mode !== undefined && !lock) throw refuse(IN_USE);
    const { size = 0, nlink = 1 } = (await lock?.stat()) ?? {};
    if (size > 0 && (await kindOfFile(path)) !== driver.kind) {
      throw refuse(`it is not ${driver.kind}; remove it, or choose another name`);
    }
    // An engine keeps its log beside the name that it opened, so a log beside another name would be missed.
    if (nlink > 1) throw refuse("it has other names (hard links), which is unsafe for a database; write to a copy");
    const unfinished = await driver.findUnfinished(path);
    if (unfinished !== undefined) throw refuse(unfinished);
    if (lock && driver.writesInPlace) return path;
    const folder = await createTemporaryFolder(dirname(path));
    draft = { ...folder, path: join(folder.path, "relddpm_draft") };
    if (size > 0) await copyFile(path, draft.path);
    return draft.path;
  };

  const publish = async (from: string): Promise<void> => {
    if (mode !== undefined) await chmod(from, mode).catch(() => undefined);
    const handle = await open(from, "r+");
    await handle.sync().finally(() => handle.close());
    // Windows cannot replace a file that is open, which there also protects other programs.
    if (process.platform === "win32") await lock?.close();
    if (lock) return rename(from, path);
    // Unlike a rename, a link does not replace a file that has appeared meanwhile. Some file systems have no links.
    await link(from, path).catch(async () => {
      if (await stat(path).catch(() => undefined)) throw refuse(REPLACED);
      await rename(from, path);
    });
  };

  const database = await withCleanup(release, () => writing(description, prepare).then(driver.open));
  // A process that exits in the middle of a transaction still rolls it back.
  const closeDatabase = (): void => driver.close(database);
  process.prependListener("exit", closeDatabase);
  return {
    database,
    async commit(finish) {
      if (lock && !(await isStillAt(path, lock))) throw refuse(REPLACED);
      await finish();
      closeDatabase();
      await writing(description, async () => draft && publish(draft.path));
    },
    async close() {
      process.off("exit", closeDatabase);
      closeDatabase();
      await release();
    },
  };
}
