/** A plain dump of PostgreSQL as a source. It is loaded into an embedded database, and read as a server is. */
import { stat } from "node:fs/promises";
import { RelddpmError } from "../../../base/error.js";
import type { Run, Warning } from "../../../base/run.js";
import { quotePath } from "../../../base/text.js";
import { reading } from "../../errors.js";
import type { Engine, SqlSource } from "../engine.js";
import { sqlErrorReason } from "../errors.js";
import { begin, disconnect } from "../postgres/connect.js";
import { EMBEDDED_EXTENSIONS, EmbeddedPostgres } from "../postgres/embedded.js";
import { POSTGRES } from "../postgres/engine.js";
import { postgresSource, SNAPSHOT } from "../postgres/source.js";
import { DumpFile, extensionIn } from "./file.js";
import { restoreDump } from "./restore.js";

const MEGABYTE = 2 ** 20;
/** Many times what a sound dump takes, so that only one whose SQL never ends is stopped. */
const TIME_LIMIT = { seconds: 60, perMegabyte: 5 };
/** The same for SQL that makes far more rows than the dump holds. */
const ANSWER_LIMIT = { bytes: 64 * MEGABYTE, perByte: 4 };
/** A job opens its source several times, so a loaded dump waits this long for the next reader. */
const IDLE_MILLISECONDS = 5000;

interface Loaded {
  readonly database: EmbeddedPostgres;
  readonly warnings: readonly Warning[];
}

/** By the identity of their files. */
const idle = new Map<string, Loaded & { readonly timer: NodeJS.Timeout }>();

function takeIdle(identity: string): Loaded | undefined {
  const found = idle.get(identity);
  idle.delete(identity);
  clearTimeout(found?.timer);
  return found?.database.isRunning ? found : undefined;
}

async function load(path: string, run: Run): Promise<Loaded> {
  const file = new DumpFile(path, run);
  run.report("loading the dump", 0, 1);
  const extensions = await file.survey();
  const names = extensions.map((sql) => extensionIn(sql)?.name);
  const database = new EmbeddedPostgres({
    extensions: EMBEDDED_EXTENSIONS.filter((name) => names.includes(name)),
    seconds: TIME_LIMIT.seconds + (TIME_LIMIT.perMegabyte * file.bytes) / MEGABYTE,
    bytes: ANSWER_LIMIT.bytes + ANSWER_LIMIT.perByte * file.bytes,
    isBrief: file.bytes < 10 * MEGABYTE,
  });
  try {
    const client = await database.connect(run);
    const warnings = await restoreDump(client, file, extensions, run);
    await disconnect(client);
    return { database, warnings };
  } catch (error) {
    database.stop();
    throw error instanceof RelddpmError || error instanceof TypeError ? error : file.refuse(sqlErrorReason(error));
  }
}

async function openDump(path: string, run: Run): Promise<SqlSource> {
  const { dev, ino, size, ctimeNs } = await reading(quotePath(path), () => stat(path, { bigint: true }));
  const identity = [path, dev, ino, size, ctimeNs].join();
  const { database, warnings } = takeIdle(identity) ?? (await load(path, run));
  for (const warning of warnings) run.warn(warning);
  const source = postgresSource(await begin(await database.connect(run), SNAPSHOT), run);
  return {
    ...source,
    async close() {
      await source.close();
      takeIdle(identity)?.database.stop();
      const timer = setTimeout(() => takeIdle(identity)?.database.stop(), IDLE_MILLISECONDS).unref();
      idle.set(identity, { database, warnings, timer });
    },
  };
}

export const DUMP: Engine = { ...POSTGRES, openSource: openDump };
