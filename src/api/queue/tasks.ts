/** What a worker does for each kind of request. */

import { join } from "node:path";
import { sum } from "../../base/arrays.js";
import type { Device } from "../../base/device.js";
import { invalidData } from "../../base/error.js";
import { type Progress, Run, type RunOptions } from "../../base/run.js";
import type { Assignment } from "../../cluster/assignment.js";
import { type PartNotes, partTask } from "../../cluster/parts.js";
import { writeSerializedTask } from "../../cluster/serialized-task.js";
import { decodeModel } from "../../io/model-file.js";
import { Job } from "../job.js";
import { parseOptions, refuseForKind, settingsFor } from "../options/parse.js";
import { profileDatabase } from "../pipeline/profile.js";
import { trainRelation } from "../pipeline/train.js";
import { type SampleSummary, sampleModel } from "../sample.js";
import { type FitRequest, mapTables, requestShape, type SampleRequest, tableTask, unpackTable } from "./requests.js";

interface Setting extends Pick<RunOptions, "signal" | "threads"> {
  device: Device;
  onShare(share: number): void;
}

function checkNumber({ number }: Assignment, tasks: number): void {
  if (number < tasks) return;
  throw invalidData(`the job's message names task ${number + 1} of ${tasks}; submit jobs with relddpm's --queue only`);
}

/** Adds up the rows of the phases that generate: one for a table, and one for each table and chunk of a database. */
function rowCounter(rows: number, onShare: Setting["onShare"]): (progress: Progress) => void {
  const made = new Map<string, number>();
  return ({ phase, done }) => {
    if (!/^(?:sampling|generating)/.test(phase)) return;
    made.set(phase, Math.max(done, made.get(phase) ?? 0));
    onShare(sum([...made.values()]) / Math.max(1, rows));
  };
}

async function samplePart(
  assignment: Assignment,
  request: SampleRequest,
  { onShare, device, ...run }: Setting,
): Promise<string> {
  const { number, seed } = assignment;
  const { parts, given } = request;
  checkNumber(assignment, parts);
  const model = decodeModel(request.model, "the job's model");
  const options = parseOptions("sample", {
    ...{ ...request.options, seed, shard: `${number + 1}/${parts}` },
    given: given instanceof Map ? Object.fromEntries(mapTables(given, unpackTable)) : given && unpackTable(given),
  });
  refuseForKind("sample", options, model.database ? "database" : "table");
  const task = partTask(number, parts, request.extension);
  await assignment.deliver(task, async (draft) => {
    let notes: PartNotes | undefined;
    const job = new Job<SampleSummary>({
      ...{ ...run, seed, output: join(draft, task.file) },
      onProgress: rowCounter(request.rows / parts, onShare),
      onSummary({ rows, tables: reports, conditions, rules, warnings }: SampleSummary) {
        notes = { rows, tables: reports?.map(({ name, rows = 0 }) => ({ name, rows })), conditions, rules, warnings };
      },
    });
    job.device = device;
    job.temporaryFolder = draft;
    await sampleModel(model, [], settingsFor("sample", options), job, "written");
    return { ...notes, warningDetails: job.warningDetails };
  });
  return task.name;
}

async function trainTable(
  assignment: Assignment,
  request: FitRequest,
  { onShare, device, ...run }: Setting,
): Promise<string> {
  checkNumber(assignment, request.names.length);
  const name = request.names[assignment.number];
  const task = tableTask(name);
  await assignment.deliver(task, async (draft) => {
    const database = { tables: mapTables(request.tables, unpackTable), declarations: request.declarations };
    const options = parseOptions("fit", request.options);
    // The submitter has made the same plan, and has given its warnings.
    const plan = await profileDatabase(database, settingsFor("profile", options), new Run({ ...run, device }));
    const onProgress = ({ phase, done, total }: Progress): void => {
      if (phase === `learning ${name}`) onShare(done / total);
    };
    const job = new Job({ ...run, onProgress, seed: assignment.seed });
    job.device = device;
    const { model, ...rest } = await trainRelation(plan, name, settingsFor("train", options), job);
    await writeSerializedTask(join(draft, task.file), {
      ...rest,
      model: { spec: model?.spec, weights: model?.weights },
    });
    return { warnings: job.warnings, warningDetails: job.warningDetails };
  });
  return task.name;
}

/** Returns what to call the task. */
export async function performTask(assignment: Assignment, setting: Setting): Promise<string> {
  const request = await assignment.readRequest(requestShape);
  return request.kind === "sample"
    ? samplePart(assignment, request, setting)
    : trainTable(assignment, request, setting);
}
