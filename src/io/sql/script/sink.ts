/** A `.sql` file as an output: a script that creates the tables in an empty database, and fills them. */
import type { Run } from "../../../base/run.js";
import { quotePath } from "../../../base/text.js";
import { cannotWrite, withCleanup } from "../../errors.js";
import { gzipping } from "../../files/gzip.js";
import { openPendingFile, type PendingFile } from "../../files.js";
import type { DatabaseSink, OutputPlan } from "../../store.js";
import { catalogueIn, type EngineName } from "../catalogue.js";
import { openSqlSink } from "../write.js";
import type { ScriptDialect } from "./dialect.js";
import { DIALECT_ENGINES, namesScript } from "./names.js";
import { ScriptTarget } from "./target.js";

async function loadDialect(engine: EngineName | undefined): Promise<ScriptDialect> {
  if (engine === "MySQL") return (await import("../mysql/script.js")).MYSQL_SCRIPT;
  if (engine === "SQLite") return (await import("../sqlite/script.js")).SQLITE_SCRIPT;
  return (await import("../postgres/script.js")).POSTGRES_SCRIPT;
}

/** `source` is the engine that the tables' definitions come from. */
async function openInDialect(
  location: string,
  file: PendingFile,
  plan: OutputPlan,
  source: EngineName | undefined,
  run: Run,
): Promise<DatabaseSink> {
  const dialect = await loadDialect(plan.dialect ? DIALECT_ENGINES[plan.dialect] : source);
  const { engine, command, start } = dialect;
  const description = quotePath(location);
  // The checks before any training only ask which tables there are, and so need no rehearsal.
  let target = new ScriptTarget(dialect, file, source === engine.name);
  const sink = await openSqlSink(location, plan, run, { ...engine, openTarget: async () => target });
  return {
    ...sink,
    async commit() {
      if (!plan.dialect && source !== engine.name) {
        const message = `${description} is a script for ${engine.name}, since its source has no dialect of its own; --dialect names another`;
        run.warn({ code: "dialect_assumed", message });
      }
      await file.write([`-- Load with: ${command}\n`, ...start.map((sql) => `${sql};\n`)].join(""));
      target = new ScriptTarget(dialect, file, source === engine.name, await dialect.rehearse?.(description, run));
      await sink.commit();
      await target.flush();
      await file.commit();
    },
  };
}

export async function openScriptSink(location: string, plan: OutputPlan, run: Run): Promise<DatabaseSink> {
  if (!namesScript(location))
    throw cannotWrite(quotePath(location), "a dump is written as a plain script; end its name in .sql");
  const plain = await openPendingFile(location, plan.inputs);
  const file = /\.gz$/i.test(location) ? gzipping(plain) : plain;
  let source = plan.definition.catalogue?.engine;
  let sink = await withCleanup(file.abort, () => openInDialect(location, file, plan, source, run));
  let isFirst = true;
  return {
    async write(name, batch) {
      // A single table brings its definition with its rows.
      const own = isFirst && source === undefined && plan.names.length === 1 ? catalogueIn(batch, name) : undefined;
      isFirst = false;
      if (own) {
        await sink.abort();
        source = own.engine;
        sink = await openInDialect(location, file, plan, source, run);
      }
      await sink.write(name, batch);
    },
    commit: () => sink.commit(),
    abort: () => sink.abort().then(file.abort),
  };
}
