/** Where a task's files are, why it failed, and its warnings. All of these are validated as untrusted input. */

import { z } from "zod";
import { invalidData, RelddpmError } from "../base/error.js";
import { RELEASE } from "../base/release.js";
import type { Run } from "../base/run.js";
import { printable, quote } from "../base/text.js";
import { explainIssue } from "../base/validate.js";

export const QUEUE_NAME = "relddpm";
const MESSAGE_VERSION = 1;

const messageShape = z.strictObject({
  version: z.literal(MESSAGE_VERSION),
  /** Releases may sample different rows, so all parts of one output must come from the same release. */
  release: z.string(),
  /** The submission's folder: absolute, or relative to the shared folder. */
  folder: z.string().min(1).max(4096),
  task: z.int().min(0),
});
export type Message = z.infer<typeof messageShape>;

export function writeMessage(folder: string, task: number): Message {
  return { version: MESSAGE_VERSION, release: RELEASE, folder, task };
}

export function readMessage(data: unknown): Message {
  const { data: head } = z.object({ version: z.int(), release: z.string() }).safeParse(data);
  if (head && (head.version !== MESSAGE_VERSION || head.release !== RELEASE)) {
    throw new RelddpmError(
      "queue_failed",
      `the job is a message of version ${head.version} from relddpm ${quote(head.release)}, and the worker takes ` +
        `version ${MESSAGE_VERSION} from ${quote(RELEASE)}; install the same release on every machine`,
    );
  }
  const message = messageShape.safeParse(data);
  if (message.success) return message.data;
  throw foreignMessage(`is malformed (${explainIssue(message.error)})`);
}

export function foreignMessage(fault: string): RelddpmError {
  return invalidData(`the job's message ${fault}; submit jobs with relddpm's --queue only`);
}

/** Failures that another attempt, perhaps on another machine, may not have. */
const TRANSIENT = ["cannot_read", "cannot_write", "queue_failed"] as const;
const PERMANENT = [
  "invalid_option",
  "invalid_data",
  "invalid_schema",
  "invalid_model",
  "diverged",
  "unsatisfiable",
] as const;
const DEFECT = "defect";

export function isPermanent(error: unknown): boolean {
  return error instanceof RelddpmError && PERMANENT.some((code) => code === error.code);
}

export function writeFailure(error: unknown): string {
  return error instanceof RelddpmError ? `${error.code}: ${error.message}` : `${DEFECT}: ${error}`;
}

/** `subject` names the task. A reason without a code is BullMQ's own, for a job that lost its worker too often. */
export function readFailure(reason: string, subject: string): Error {
  const [, head, text = reason] = /^(\w+): (.*)$/s.exec(reason) ?? [];
  const message = `${subject} failed on a worker: ${printable(text.slice(0, 2000))}`;
  if (head === DEFECT) return new Error(message);
  const code = [...TRANSIENT, ...PERMANENT].find((each) => each === head);
  if (code) return new RelddpmError(code, message);
  const remedy = "see whether workers run out of memory, or raise their --stall-time";
  return new RelddpmError("queue_failed", `${message}; ${remedy}`);
}

const text = z.string().optional();
/** A worker's warnings. A receipt from an older release holds only their texts. */
export const warningsShape = z.object({
  warnings: z.array(z.string()),
  warningDetails: z
    .array(z.object({ code: z.string(), message: z.string(), table: text, column: text, constraint: text }))
    .optional(),
});
export type Warnings = z.infer<typeof warningsShape>;

/** Gives a worker's warnings as the submitter's own. */
export function repeatWarnings({ warnings, warningDetails }: Warnings, run: Run): void {
  for (const warning of warningDetails ?? warnings.map((message) => ({ code: "from_worker", message })))
    run.warn({ ...warning, message: printable(warning.message) });
}
