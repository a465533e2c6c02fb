/** `sample` on a cluster: each part is a shard. */

import { extname } from "node:path";
import { clamp, sum } from "../../base/arrays.js";
import { fingerprintOf } from "../../base/fingerprint.js";
import { RELEASE } from "../../base/release.js";
import { quotePath } from "../../base/text.js";
import { fillParts, type Manifest } from "../../cluster/parts.js";
import { withSubmitter } from "../../cluster/submit.js";
import { cannotWrite } from "../../io/errors.js";
import { namesTable, parseName } from "../../io/files/formats.js";
import { encodeModel, type ModelContents } from "../../io/model-file.js";
import { namesSqlDatabase } from "../../io/sql/engines.js";
import { namesDump } from "../../io/sql/script/names.js";
import { Table } from "../../table/table.js";
import type { Job } from "../job.js";
import type { Settings } from "../options/parse.js";
import { reportTables, type Sampled, samplerOf } from "../pipeline/sample.js";
import { mapTables, packTable, type SampleRequest, tasksOf } from "./requests.js";

/** A small table is divided into a few small parts, which keeps several workers busy, and a large one into larger parts. */
const SMALL_PARTS = { rows: 10_000, most: 16 };
const LARGE_PARTS = { rows: 250_000, most: 1000 };

function usualParts(rows: number): number {
  return Math.max(...[SMALL_PARTS, LARGE_PARTS].map((size) => Math.min(size.most, Math.ceil(rows / size.rows))));
}

/** The parts are named like the folder that they are in. A database's part without an extension is a folder itself. */
function extensionOf(output: string, isDatabase: boolean): string {
  const refuse = (reason: string): Error => cannotWrite(quotePath(output), reason);
  if (output === "-" || /^\w+:\/\//.test(output)) throw refuse("workers write parts to a shared folder; name one");
  if (namesDump(output)) throw refuse("each part would be a script that creates the same tables; leave out --queue");
  if (namesSqlDatabase(output)) return extname(output).toLowerCase();
  const { extension, gzipped, format } = parseName(output);
  if (format && !namesTable(output)) return isDatabase ? "" : gzipped ? ".csv.gz" : ".csv";
  if (format && (!isDatabase || extension === ".xlsx")) return extension + (gzipped ? ".gz" : "");
  const endings = isDatabase ? ".xlsx, .sqlite or .duckdb" : ".csv, .jsonl or .parquet";
  throw refuse(
    `its parts cannot be written in that format; give a name without an extension, or one that ends in ${endings}`,
  );
}

export async function submitSample(
  model: ModelContents,
  inputs: readonly string[],
  settings: Settings<"sample">,
  queue: Settings<"queue">,
  job: Job,
): Promise<Sampled & { manifest: Manifest; parts: number; reusedParts: number }> {
  const { output = "", replace } = job;
  const extension = extensionOf(output, model.database !== undefined);
  const sampler = await samplerOf(model, settings, job);
  const { rows, mostParts } = sampler.measure(queue.parts ?? 1);
  const parts = clamp(queue.parts ?? (model.database ? LARGE_PARTS.most : usualParts(rows)), 1, mostParts);
  const { given: _, ...options } = settings;
  const { given } = sampler;
  const request: SampleRequest = {
    ...{ kind: "sample", release: RELEASE, model: encodeModel(model), extension, rows, parts },
    given: given instanceof Table ? packTable(given) : given && mapTables(given, packTable),
    options: { ...options, rule: options.rule ?? [] },
  };

  let reusedParts = 0;
  const manifest = await withSubmitter(queue, job, ({ root, complete }) => {
    const identity = { fingerprint: fingerprintOf(request), seed: queue.seed, freshSeed: job.seed };
    return fillParts({ ...identity, path: output, root, tasks: tasksOf(request), replace, inputs }, (workspace) => {
      job.seed = workspace.identity.seed;
      reusedParts = parts - workspace.missing.length;
      return complete(workspace, request, (share) => job.report("sampling", Math.floor(share * rows), rows));
    });
  });
  const made = manifest.parts.flatMap((part) => part.tables ?? []);
  const rowsOf = (name: string): number => sum(made.map((each) => (each.name === name ? each.rows : 0)));
  const { conditions, rules } = manifest;
  return {
    manifest,
    rows: manifest.rows,
    parts,
    reusedParts,
    conditions,
    rules,
    ...reportTables(model, sampler, rowsOf),
  };
}
