/** Why a call failed. Codes are stable: new ones may be added, and none is renamed. */
export type ErrorCode =
  | "invalid_option"
  | "invalid_data"
  | "invalid_schema"
  | "invalid_model"
  | "invalid_checkpoint"
  | "cannot_read"
  | "cannot_write"
  | "diverged"
  | "unsatisfiable"
  | "queue_failed"
  | "device_failed"
  | "aborted";

/** An expected failure. Its message gives the cause and the remedy; any other error is a defect of relddpm. */
export class RelddpmError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    // Node's own APIs mark a cancelled call by this name.
    this.name = code === "aborted" ? "AbortError" : "RelddpmError";
    this.code = code;
  }
}

const errorOf =
  (code: ErrorCode) =>
  (message: string, cause?: unknown): RelddpmError =>
    new RelddpmError(code, message, cause === undefined ? undefined : { cause });

export const invalidOption = errorOf("invalid_option");
export const invalidData = errorOf("invalid_data");
export const invalidSchema = errorOf("invalid_schema");
export const unsatisfiable = errorOf("unsatisfiable");
