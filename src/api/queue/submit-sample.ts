/** `sample` on a cluster: each part is a shard. */
import { extname } from "node:path";
import { clamp, sum } from "../../base/arrays.js";
import { fingerprintOf } from "../../base/fingerprint.js";
import { RELEASE } from "../../base/release.js";
import { printable, quotePath } from "../../base/text.js";
import { type Manifest, PartsFolder, partTask } from "../../cluster/parts.js";
import { cannotWrite } from "../../io/faults.js";
import { namesTable, parseName } from "../../io/files/formats.js";
import { encodeModel, type ModelContents, type StoredDatabase } from "../../io/model-file.js";
import { namesSqlDatabase } from "../../io/sql/locations.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { checkRule } from "../../synthesizer/where.js";
import type { Data } from "../data.js";
import { DatabaseRun } from "../database-run.js";
import { readRowsFor } from "../given.js";
import { type Job, marker } from "../job.js";
import { listOf } from "../options.js";
import { checkSampling, countRows, type QueuedSampleOptions, type Sampled, type SampleSummary } from "../sampling.js";
import { mapTables, packTable, type SampleRequest } from "./requests.js";
import { withSubmitter } from "./submitter.js";

/** A small table is divided into a few small parts, which keeps several workers busy, and a large one into larger parts. */
const SMALL_PARTS = { rows: 10_000, most: 16 };
const LARGE_PARTS = { rows: 250_000, most: 1000 };

interface Division extends Pick<SampleRequest, "given" | "parts" | "rows"> {
  describe(manifest: Manifest): Partial<Sampled>;
}

/** The parts are named like the folder that they are in. A database's part without an extension is a folder itself. */
function extensionOf(output: string, isDatabase: boolean): string {
  const refuse = (reason: string): Error => cannotWrite(quotePath(output), reason);
  if (output === "-" || /^\w+:\/\//.test(output)) throw refuse("workers write parts to a shared folder; name one");
  if (namesSqlDatabase(output)) return extname(output).toLowerCase();
  const { extension, gzipped, format } = parseName(output);
  if (format && !namesTable(output)) return isDatabase ? "" : gzipped ? ".csv.gz" : ".csv";
  if (format && (!isDatabase || extension === ".xlsx")) return extension + (gzipped ? ".gz" : "");
  const endings = isDatabase ? ".xlsx, .sqlite or .duckdb" : ".csv, .jsonl or .parquet";
  throw refuse(
    `its parts cannot be written in that format; give a name without an extension, or one that ends in ${endings}`,
  );
}

async function divideTable(
  fitted: TableModel,
  options: QueuedSampleOptions,
  job: Job<SampleSummary>,
): Promise<Division> {
  const rules = listOf(options.rule);
  const model = fitted.withRules(rules);
  marker(
    options.mark,
    model.spec.columns.map(({ name }) => name),
  );
  for (const sql of rules) await checkRule(model, sql, job);
  const given = options.given === undefined ? undefined : await readRowsFor(model, options.given as Data, job);
  await checkSampling(model, { ...options, given }, job);
  const rows = given?.rowCount ?? countRows(model.spec.rowCount, options);
  const usual = Math.max(...[SMALL_PARTS, LARGE_PARTS].map((size) => Math.min(size.most, Math.ceil(rows / size.rows))));
  const parts = clamp(options.parts ?? usual, 1, Math.max(1, rows));
  return { given: given && packTable(given), rows, parts, describe: () => ({}) };
}

async function divideDatabase(
  database: StoredDatabase,
  options: QueuedSampleOptions,
  job: Job<SampleSummary>,
): Promise<Division> {
  const run = new DatabaseRun(options, job);
  await run.check(database.tables.map(({ spec }) => spec));
  const { chunks, rows } = run.measure(database, options.parts ?? 1);
  return {
    given: run.given?.size ? mapTables(run.given, packTable) : undefined,
    rows,
    parts: Math.min(chunks, options.parts ?? LARGE_PARTS.most),
    describe({ parts }) {
      const { tables, facts } = run.report(database);
      const made = parts.flatMap((part) => part.tables ?? []);
      const rowsOf = (name: string): number => sum(made.map((each) => (each.name === name ? each.rows : 0)));
      return { tables: tables.map((table) => ({ ...table, rows: rowsOf(table.name) })), facts };
    },
  };
}

export async function submitSample(
  model: ModelContents,
  inputs: readonly string[],
  options: QueuedSampleOptions,
  job: Job<SampleSummary>,
): Promise<Manifest> {
  const { database } = model;
  const { output, seed, replace, rows, scale, chunkRows, where, guidance, mark } = options;
  const extension = extensionOf(output, database !== undefined);
  const { describe, ...division } = await (database
    ? divideDatabase(database, options, job)
    : divideTable(model.tables[0], options, job));
  const request: SampleRequest = {
    ...{ kind: "sample", release: RELEASE, model: encodeModel(model), extension, ...division },
    options: {
      rows,
      scale,
      chunkRows,
      where,
      guidance,
      mark,
      share: options.share === undefined ? undefined : listOf(options.share),
      rule: listOf(options.rule),
    },
  };
  const tasks = Array.from({ length: request.parts }, (_, number) => partTask(number, request.parts, extension));

  return withSubmitter(options, job, async (submitter) => {
    const folder = await PartsFolder.open(output);
    try {
      submitter.checkHome(folder.home);
      const wanted = { fingerprint: fingerprintOf(request), seed, freshSeed: job.seed, tasks, replace, inputs };
      const { identity, workspace } = await folder.resume(wanted);
      job.seed = identity.seed;
      await workspace.gather();
      const reusedParts = workspace.receipts.size;
      await submitter.complete(workspace, request, (share) =>
        job.report("sampling", Math.floor(share * request.rows), request.rows),
      );
      for (const { notes } of workspace.receipts.values()) for (const text of notes.warnings) job.warn(printable(text));
      const manifest = await folder.commit(identity, workspace);
      const { conditions, rules } = manifest;
      job.finish({
        ...{ command: "sample", rows: manifest.rows, parts: tasks.length, reusedParts, conditions, rules },
        ...describe(manifest),
      });
      return manifest;
    } catch (error) {
      await folder.abort();
      throw error;
    }
  });
}
