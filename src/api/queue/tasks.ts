/** What a worker does for each kind of request. */
import { join } from "node:path";
import { sum } from "../../base/arrays.js";
import type { Device } from "../../base/device.js";
import { RelddpmError } from "../../base/error.js";
import { type Progress, Run, type RunOptions } from "../../base/run.js";
import type { Assignment } from "../../cluster/assignment.js";
import { type PartNotes, partTask } from "../../cluster/parts.js";
import { writeSerializedTask } from "../../cluster/serialized-task.js";
import { decodeModel } from "../../io/model-file.js";
import { learnTable } from "../../relational/synthesis/learn.js";
import { Job } from "../job.js";
import { learnSettings, studyDatabase } from "../learn-database.js";
import { Model, sampleModel } from "../model.js";
import { checkSampleOptions, SAMPLE_RULES, type SampleOptions, type SampleSummary } from "../sampling.js";
import { type FitRequest, mapTables, requestShape, type SampleRequest, tableTask, unpackTable } from "./requests.js";

interface Setting extends Pick<RunOptions, "signal" | "threads"> {
  device?: Device;
  onShare(share: number): void;
}

function checkNumber({ number }: Assignment, tasks: number): void {
  if (number < tasks) return;
  throw new RelddpmError(
    "invalid_data",
    `the job's message names task ${number + 1} of ${tasks}; submit jobs with relddpm's --queue only`,
  );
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
  { onShare, ...run }: Setting,
): Promise<string> {
  const { number, seed } = assignment;
  const { parts, given } = request;
  checkNumber(assignment, parts);
  const { tables, database } = decodeModel(request.model, "the job's model");
  const options: SampleOptions = {
    ...request.options,
    given: given instanceof Map ? Object.fromEntries(mapTables(given, unpackTable)) : given && unpackTable(given),
  };
  checkSampleOptions(options, SAMPLE_RULES);
  const task = partTask(number, parts, request.extension);
  await assignment.deliver(task, async (draft) => {
    let notes: PartNotes | undefined;
    const job = new Job<SampleSummary>({
      ...{ ...run, seed, output: join(draft, task.file) },
      onProgress: rowCounter(request.rows / parts, onShare),
      onSummary({ rows, tables: reports, conditions, rules, warnings }) {
        notes = { rows, tables: reports?.map(({ name, rows = 0 }) => ({ name, rows })), conditions, rules, warnings };
      },
    });
    job.temporaryFolder = draft;
    await sampleModel(new Model(tables, database), [], { ...options, shard: `${number + 1}/${parts}` }, job, "written");
    return notes;
  });
  return task.name;
}

async function trainTable(
  assignment: Assignment,
  request: FitRequest,
  { onShare, ...options }: Setting,
): Promise<string> {
  checkNumber(assignment, request.names.length);
  const name = request.names[assignment.number];
  const task = tableTask(name);
  await assignment.deliver(task, async (draft) => {
    const database = { tables: mapTables(request.tables, unpackTable), declarations: request.declarations };
    // The submitter has made the same plan, and has given its warnings.
    const plan = await studyDatabase(database, request.options, new Run(options));
    const onProgress = ({ phase, done, total }: Progress): void => {
      if (phase === `learning ${name}`) onShare(done / total);
    };
    const run = new Run({ ...options, onProgress });
    const { model, ...rest } = await learnTable(plan, name, learnSettings(request.options, assignment.seed), run);
    await writeSerializedTask(join(draft, task.file), {
      ...rest,
      model: { spec: model?.spec, weights: model?.weights },
    });
    return { warnings: run.warnings };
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
