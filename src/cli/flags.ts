/** The flags that several commands share. Their values are checked by the jobs. */
import type { Command } from "commander";

/** Text that is not a number is passed on as it is, for the job to quote in its message. */
export function numeric(text: string): number | string {
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

export function repeatable(text: string, before: readonly string[] = []): string[] {
  return [...before, text];
}

export const OUTPUT_TABLE = ["-o, --output <file>", 'where to write the rows; "-" is standard output'] as const;
export const SCHEMA = ["--schema <file>", "corrections to the inferred column types"] as const;
export const MIN_COUNT = [
  "--min-count <n>",
  "in text of many different values, make up those in fewer rows than this (default: 5)",
  numeric,
] as const;
export const MODEL = ["--model <file>", "reuse a fitted model, and train controllers only"] as const;
export const MARK = ["--mark <column>", "add a true/false column that marks generated rows"] as const;

export function trainingFlags(command: Command): void {
  command
    .option(...SCHEMA)
    .option(...MIN_COUNT)
    .option("--preset <name>", "fast, default, best, or paper for the paper's own configuration")
    .option("--steps <n>", "train for exactly this many steps", numeric)
    .option("--max-time <time>", "cap the training time, as in 90s or 5m");
}

export function sizeFlags(command: Command): void {
  command
    .option("-n, --rows <n>", "how many rows to generate (default: as many as the input)", numeric)
    .option("--scale <x>", "the number of rows as a multiple of the input's", numeric);
}

export function reportFlags(command: Command): void {
  command
    .option("--json", "print the summary as JSON on standard output")
    .option("--quiet", "show no progress or summary");
}

export function jobFlags(command: Command): void {
  command
    .option("--seed <n>", "the same seed gives the same output (default: a fresh one)", numeric)
    .option("--threads <n>", "threads of the engine (default: all cores)", numeric);
  reportFlags(command);
}
