/** The rows that jobs have given, as the user thinks of them: the same rows in another format are no new result. */
import { computed } from "@preact/signals";
import type { JobCommand, JobState } from "../protocol.js";
import { amountOf } from "./format.js";
import { jobs } from "./store.js";

export interface RowsResult {
  /** The first job that wrote the rows to a file. */
  job: JobState;
  /** Every job that writes these rows, to any file or database. */
  copies: JobState[];
  /** Counted from 1, in the order in which they were made. */
  number: number;
}

/** With the newest first. */
export const results = computed((): RowsResult[] => {
  const groups = new Map<string, JobState[]>();
  for (const job of jobs.value) {
    const { command, input, options } = job.request;
    const own = Object.entries(options).filter(([name]) => name !== "replace" && name !== "dialect");
    const key = JSON.stringify([command, input, own.sort(([a], [b]) => a.localeCompare(b))]);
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

const TITLES: Partial<Record<JobCommand, string>> = {
  oversample: "Rebalanced rows",
  impute: "Filled-in rows",
  complete: "Completed tables",
};

export function resultTitle({ job, number }: RowsResult): string {
  const { command, options } = job.request;
  const size = typeof options.rows === "number" ? amountOf(options.rows, "generated row") : "Generated rows";
  const notes = [options.where ?? [], options.share ?? [], command === "synthesize" ? "from the full test" : []].flat();
  return [`${number}. ${TITLES[command] ?? size}`, ...notes].join(" · ");
}
