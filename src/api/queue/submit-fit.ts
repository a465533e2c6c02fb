/** A database's `fit` on a cluster: each table that needs a model is a task. */

import { realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { fingerprintOf } from "../../base/fingerprint.js";
import { RELEASE } from "../../base/release.js";
import { quotePath } from "../../base/text.js";
import { readSerialized, removeShared } from "../../cluster/files.js";
import { warningsShape } from "../../cluster/message.js";
import { withSubmitter } from "../../cluster/submit.js";
import { findWorkspaces, Workspace, workspacePath } from "../../cluster/workspace.js";
import { findDestination } from "../../io/destination.js";
import { writing } from "../../io/errors.js";
import { checkOutput } from "../../io/files.js";
import { encodeModel } from "../../io/model-file.js";
import { TableModel } from "../../synthesizer/table-model.js";
import type { Job } from "../job.js";
import type { Settings } from "../options/parse.js";
import { withFitOptions } from "../pipeline/fitted-with.js";
import { profileDatabase } from "../pipeline/profile.js";
import type { Dataset } from "../pipeline/read.js";
import { type TrainedModel, type TrainedTable, trainModel } from "../pipeline/train.js";
import { writeResult } from "../pipeline/write.js";
import { type FitRequest, mapTables, packTable, tasksOf, trainedShape } from "./requests.js";

/** Learns a database and writes its model to the output. Until then, trained tables stay in the shared folder for a rerun. */
export async function submitFit(
  dataset: Dataset,
  settings: Settings<"profile"> & Settings<"train">,
  queue: Settings<"queue">,
  job: Job,
): Promise<TrainedModel> {
  const { tables, declarations, inputs } = dataset;
  if (job.output !== undefined) await checkOutput(job.output, inputs);
  const plan = await profileDatabase(dataset, settings, job);
  // The largest start first, so that the workers finish at about the same time.
  const names = plan.tables
    .filter(({ spec }) => !spec.kept && spec.rowCount > 0)
    .sort((a, b) => b.count - a.count)
    .map(({ spec }) => spec.name);
  const request: FitRequest = {
    ...{ kind: "fit", release: RELEASE, tables: mapTables(tables, packTable), declarations, names },
    options: settings,
    ...(dataset.whole && { whole: dataset.whole }),
    ...(settings.hideRare !== undefined && { catalogue: dataset.definition.catalogue }),
  };
  const fingerprint = fingerprintOf(request);

  return withSubmitter(queue, job, async ({ root, complete }) => {
    const destination = job.output === undefined ? undefined : await findDestination(job.output, []);
    const file = destination?.kind === "file" ? destination.path : undefined;
    // The work lies in the shared folder if that is named, and else beside the model's file.
    const beside = dirname(file ?? ".");
    const home = root || (await writing(quotePath(beside), () => realpath(beside)));
    const label = fingerprintOf(file ?? [fingerprint, queue.seed]).slice(0, 8);
    const unfinished = await findWorkspaces(home, label);
    const own = unfinished.find((each) => each.fingerprint === fingerprint && each.seed === (queue.seed ?? each.seed));
    for (const other of unfinished) if (other !== own) await removeShared(workspacePath(home, other));
    job.seed = own?.seed ?? job.seed;
    const workspace = new Workspace(home, { label, fingerprint, seed: job.seed }, tasksOf(request), warningsShape);
    await complete(workspace, request, (share) => job.report("learning", share * names.length, names.length));

    const done = new Map<string, TrainedTable>();
    for (const [number, name] of names.entries()) {
      const { model, ...rest } = await readSerialized(workspace.resultOf(number), trainedShape).catch(async (error) => {
        await workspace.remove();
        throw error;
      });
      done.set(name, { ...rest, model: new TableModel(model.spec, model.weights) });
    }
    const assemble = async (): Promise<TrainedModel> =>
      withFitOptions(await trainModel({ dataset, plan }, settings, job, { done }), settings);
    const trained = await writeResult(job.output, inputs, assemble, encodeModel);
    await workspace.remove();
    return trained;
  });
}
