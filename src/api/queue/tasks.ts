/** What a worker does for each kind of request. */

import { dirname } from "node:path";
import { serialize } from "node:v8";
import { sum } from "../../base/arrays.js";
import type { Device } from "../../base/device.js";
import { type Progress, Run, type RunOptions } from "../../base/run.js";
import { writeAtomically } from "../../cluster/files.js";
import { foreignMessage, type Warnings } from "../../cluster/message.js";
import type { PartNotes } from "../../cluster/parts.js";
import { type Assignment, deliver, readRequest } from "../../cluster/workspace.js";
import { decodeModel } from "../../io/model-file.js";
import { Job } from "../job.js";
import { parseOptions, refuseForKind, settingsFor } from "../options/parse.js";
import { profileDatabase } from "../pipeline/profile.js";
import { trainRelation } from "../pipeline/train.js";
import { type SampleSummary, sampleModel } from "../sample.js";
import { type FitRequest, mapTables, requestShape, type SampleRequest, tasksOf, unpackTable } from "./requests.js";

interface Setting extends Pick<RunOptions, "signal" | "threads"> {
  device: Device;
  onShare(share: number): void;
}

/** A task as its job sees it. `output` is in a temporary folder of its own. */
type Work = Setting & { number: number; seed: number; output: string };

/** Adds up the rows of the phases that generate: one for a table, and one for each table and chunk of a database. */
function rowCounter(rows: number, onShare: Setting["onShare"]): (progress: Progress) => void {
  const made = new Map<string, number>();
  return ({ phase, done }) => {
    if (!/^(?:sampling|generating)/.test(phase)) return;
    made.set(phase, Math.max(done, made.get(phase) ?? 0));
    onShare(sum([...made.values()]) / Math.max(1, rows));
  };
}

async function samplePart(request: SampleRequest, { number, onShare, ...work }: Work): Promise<unknown> {
  const { parts, given } = request;
  const model = decodeModel(request.model, "the job's model");
  const options = parseOptions("sample", {
    ...{ ...request.options, seed: work.seed, shard: `${number + 1}/${parts}` },
    given: given instanceof Map ? Object.fromEntries(mapTables(given, unpackTable)) : given && unpackTable(given),
  });
  refuseForKind("sample", options, model.database ? "database" : "table");
  let notes: PartNotes | undefined;
  const onSummary = ({ rows, tables, conditions, rules, warnings }: SampleSummary): void => {
    notes = { rows, tables: tables?.map(({ name, rows = 0 }) => ({ name, rows })), conditions, rules, warnings };
  };
  const job = new Job<SampleSummary>({
    ...work,
    locale: options.locale,
    sampler: options.sampler,
    onProgress: rowCounter(request.rows / parts, onShare),
    onSummary,
  });
  job.device = work.device;
  job.temporaryFolder = dirname(work.output);
  await sampleModel(model, [], settingsFor("sample", options), job, "written");
  return { ...notes, warningDetails: job.warningDetails };
}

async function trainTable(request: FitRequest, { number, onShare, output, ...work }: Work): Promise<Warnings> {
  const name = request.names[number];
  const database = {
    tables: mapTables(request.tables, unpackTable),
    declarations: request.declarations,
    definition: { catalogue: request.catalogue },
    whole: request.whole,
  };
  const options = parseOptions("fit", request.options);
  // The submitter has made the same plan, and has given its warnings.
  const plan = await profileDatabase(database, settingsFor("profile", options), new Run(work));
  const onProgress = ({ phase, done, total }: Progress): void => {
    if (phase === `learning ${name}`) onShare(done / total);
  };
  const job = new Job({ ...work, locale: options.locale, sampler: options.sampler, onProgress });
  job.device = work.device;
  const { model, ...rest } = await trainRelation(plan, name, settingsFor("train", options), job);
  await writeAtomically(output, serialize({ ...rest, model: { spec: model?.spec, weights: model?.weights } }));
  return { warnings: job.warnings, warningDetails: job.warningDetails };
}

/** Returns what to call the task. */
export async function performTask(assignment: Assignment, setting: Setting): Promise<string> {
  const { number, identity } = assignment;
  const request = await readRequest(assignment, requestShape);
  const tasks = tasksOf(request);
  if (number >= tasks.length) throw foreignMessage(`names task ${number + 1} of ${tasks.length}`);
  await deliver(assignment, tasks[number], (output) => {
    const work = { ...setting, number, seed: identity.seed, output };
    return request.kind === "sample" ? samplePart(request, work) : trainTable(request, work);
  });
  return tasks[number].name;
}
