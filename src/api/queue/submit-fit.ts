/** A database's `fit` on a cluster: each table that needs a model is a task. */
import { realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { fingerprintOf } from "../../base/fingerprint.js";
import { RELEASE } from "../../base/release.js";
import type { Run } from "../../base/run.js";
import { printable, quotePath } from "../../base/text.js";
import { readSerializedTask } from "../../cluster/serialized-task.js";
import { findWorkspaces, removeWorkspace, serves, Workspace } from "../../cluster/workspace.js";
import { findDestination } from "../../io/destination.js";
import { writing } from "../../io/faults.js";
import { checkOutput } from "../../io/files.js";
import { TableModel } from "../../synthesizer/table-model.js";
import { writeResult } from "../data.js";
import type { LoadedDatabase } from "../database.js";
import {
  type KeepOptions,
  type LearnedDatabase,
  learnDatabase,
  studyDatabase,
  type TrainedTable,
} from "../learn-database.js";
import { listOf, type TrainingOptions } from "../options.js";
import type { QueueOptions } from "./options.js";
import { type FitRequest, mapTables, packTable, tableTask, trainedShape } from "./requests.js";
import { withSubmitter } from "./submitter.js";

const notesShape = z.strictObject({ warnings: z.array(z.string()) });

/** The work lies in the shared folder if that is named, and else beside the model's file. */
async function findHome(
  output: string | undefined,
  folder: string | undefined,
): Promise<{ home: string; file?: string }> {
  const destination = output === undefined ? undefined : await findDestination(output, []);
  const file = destination?.kind === "file" ? destination.path : undefined;
  const home = folder ?? dirname(file ?? ".");
  return { home: await writing(quotePath(home), () => realpath(home)), file };
}

/** Learns a database and writes its encoding to the output. Until then, trained tables stay in the shared folder for a rerun. */
export async function submitFit(
  loaded: LoadedDatabase,
  options: TrainingOptions & KeepOptions & QueueOptions & { seed?: number },
  job: Run & { seed: number; output?: string },
  encode: (learned: LearnedDatabase) => Uint8Array,
): Promise<LearnedDatabase> {
  const { tables, declarations, inputs } = loaded;
  if (job.output !== undefined) await checkOutput(job.output, inputs);
  const plan = await studyDatabase(loaded, options, job);
  const { preset, steps, maxTime, minCount, findRules, keep } = options;
  // The largest start first, so that the workers finish at about the same time.
  const names = plan.tables
    .filter(({ spec }) => !spec.kept && spec.rowCount > 0)
    .sort((a, b) => b.count - a.count)
    .map(({ spec }) => spec.name);
  const request: FitRequest = {
    ...{ kind: "fit", release: RELEASE, tables: mapTables(tables, packTable), declarations, names },
    options: { preset, steps, maxTime, minCount, findRules, keep, rule: listOf(options.rule) },
  };
  const fingerprint = fingerprintOf(request);

  return withSubmitter(options, job, async (submitter) => {
    const { home, file } = await findHome(job.output, options.folder);
    const label = fingerprintOf(file ?? [fingerprint, options.seed]).slice(0, 8);
    const unfinished = await findWorkspaces(home, label);
    const own = unfinished.find((each) => serves(each, fingerprint, options.seed));
    for (const other of unfinished) if (other !== own) await removeWorkspace(home, other);
    job.seed = own?.seed ?? job.seed;
    const workspace = new Workspace(home, { label, fingerprint, seed: job.seed }, names.map(tableTask), notesShape);
    await submitter.complete(workspace, request, (share) => job.report("learning", share * names.length, names.length));

    const trained = new Map<string, TrainedTable>();
    for (const [number, name] of names.entries()) {
      for (const text of workspace.receipts.get(number)?.notes.warnings ?? []) job.warn(printable(text));
      const { model, ...rest } = await readSerializedTask(workspace.resultOf(number), trainedShape).catch(
        async (error: unknown) => {
          await workspace.remove();
          throw error;
        },
      );
      trained.set(name, { ...rest, model: new TableModel(model.spec, model.weights) });
    }
    const learned = await writeResult(
      job.output,
      inputs,
      () => learnDatabase(loaded, plan, options, job, trained),
      encode,
    );
    await workspace.remove();
    return learned;
  });
}
