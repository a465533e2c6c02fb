/** Lets Ctrl-C end a long computation. Node runs a signal's listeners only once the event loop turns. */
import { Script } from "node:vm";
import { RelddpmError } from "./error.js";

/** Only a script can be interrupted, and it finds the work under this global symbol. */
const SLOT = "relddpm.work";

/** Unset in a library's caller, whose signals are its own, and while a computation is being watched. */
let onInterrupt: (() => void) | undefined;

/** From now on, SIGINT during `interruptible` work calls `listener` in place of the process's listeners. */
export function allowInterrupts(listener: () => void): void {
  onInterrupt = listener;
}

/** Runs work that may be cut off anywhere, without its `finally` blocks, and so must hold nothing that needs release. */
export function interruptible<Result>(work: () => Result): Result {
  const listener = onInterrupt;
  if (!listener) return work();
  onInterrupt = undefined;
  try {
    Reflect.set(globalThis, Symbol.for(SLOT), work);
    const script = new Script(`globalThis[Symbol.for("${SLOT}")]()`);
    return script.runInThisContext({ breakOnSigint: true, displayErrors: false });
  } catch (error) {
    if ((error as { code?: unknown }).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    listener();
    throw new RelddpmError("aborted", "the job was aborted");
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(SLOT));
    onInterrupt = listener;
  }
}
