/** The rows that jobs have given, as the user thinks of them: the same rows in another format are no new result. */
import { computed } from "@preact/signals";
import type { JobCommand, JobState } from "../protocol.js";
import { amountOf } from "./format.js";
import { jobs, training } from "./store.js";

export interface RowsResult {
  /** The first job that wrote the rows to a file. */
  job: JobState;
  /** Every job that writes these rows, to any file or database. */
  copies: JobState[];
  /** Counted from 1, in the order in which they were made. */
  number: number;
}

/** Whether running a job again gives the same rows. Private training draws secret noise, and a cap on time stops anywhere. */
export function isRepeatable({ request: { options } }: JobState): boolean {
  return options.epsilon === undefined && options.maxTime === undefined;
}

/** With the newest first. */
export const results = computed((): RowsResult[] => {
  const groups = new Map<string, JobState[]>();
  for (const job of jobs.value) {
    const { command, input, options } = job.request;
    const own = Object.entries(options).filter(([name]) => name !== "replace" && name !== "dialect");
    const key = isRepeatable(job)
      ? JSON.stringify([command, input, own.sort(([a], [b]) => a.localeCompare(b))])
      : job.id;
    groups.set(key, [...(groups.get(key) ?? []), job]);
  }
  return [...groups.values()]
    .flatMap((copies) => {
      const job = copies.find(({ files }) => files.some(({ role }) => role === "rows"));
      return job ? { job, copies } : [];
    })
    .map((result, i) => ({ ...result, number: i + 1 }))
    .reverse();
});

export function holdsRealRows({ request: { command, options } }: JobState): boolean {
  if (command === "sample" || command === "synthesize") return (options.given ?? options.continue) !== undefined;
  return !options.onlyNew;
}

/** The training whose model made the rows, unless they were made with a model of their own. */
export function trainingOf({ job: { request } }: RowsResult): JobState | undefined {
  const model = (request.input ?? request.options.model) as { job?: string } | undefined;
  return jobs.value.find(({ id }) => id === model?.job);
}

export const isLater = (job: JobState | undefined, than: JobState): boolean =>
  job !== undefined && jobs.value.indexOf(job) > jobs.value.indexOf(than);

/** Whether the rows lack a later correction or training, and so perhaps a protection that the user has since asked for. */
export function isSuperseded(result: RowsResult): boolean {
  const learning = trainingOf(result) ?? result.job;
  return isLater(training.value, learning) || learning.isOutdated;
}

const TITLES: Partial<Record<JobCommand, string>> = {
  oversample: "rebalanced rows",
  impute: "filled-in rows",
  complete: "completed tables",
};

export function resultTitle({ job, number }: RowsResult): string {
  const { command, options } = job.request;
  const size = typeof options.rows === "number" ? amountOf(options.rows, "generated row") : "generated rows";
  const notes = [options.where ?? [], options.share ?? [], command === "synthesize" ? "from the full test" : []].flat();
  return [`Result ${number}: ${TITLES[command] ?? size}`, ...notes].join(" · ");
}

/** The id of the job or the source whose rows a job's report is about. */
export function judgedBy({ id, request: { command, input } }: JobState): string {
  if (command !== "evaluate" || !input) return id;
  return "job" in input ? input.job : input.source;
}

/** The jobs that write or judge these rows. */
export const jobsAbout = ({ copies }: RowsResult): JobState[] =>
  jobs.value.filter((job) => copies.some(({ id }) => id === judgedBy(job)));

/** The latest job that made a report on these rows. */
export const reportOn = (result: RowsResult): JobState | undefined =>
  jobsAbout(result).findLast(({ files }) => files.some(({ role }) => role === "report"));
