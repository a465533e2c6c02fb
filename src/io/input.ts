import { constants, createReadStream } from "node:fs";
import { access, realpath, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Run } from "../base/run.js";
import { quotePath } from "../base/text.js";
import { cannotRead, reading } from "./errors.js";
import { checkSignature, readHead } from "./files/signature.js";
import { createCopy } from "./temporary.js";

/** A file or pipe that can be read any number of times. */
export interface Input {
  /** What messages call it. */
  readonly description: string;
  /** The absolute path of a regular file with the bytes. Refuses a file of the wrong kind, and copies a pipe. */
  locate(run: Run): Promise<string>;
}

const ABORT_CHECK_MILLISECONDS = 50;

async function copyPipe(stream: Readable, description: string, run: Run): Promise<string> {
  // The iteration reports errors, but one that comes before it starts would otherwise end the process.
  stream.on("error", () => undefined);
  const copying = createCopy(stream, description);
  try {
    // A pipe may stay silent for ever, and the job must be abortable meanwhile.
    while (!(await Promise.race([copying, setTimeout(ABORT_CHECK_MILLISECONDS)]))) await run.pause();
    return (await copying).path;
  } finally {
    stream.destroy();
  }
}

function checkedInput(description: string, kind: string | undefined, find: Input["locate"]): Input {
  let found: Promise<string> | undefined;
  return {
    description,
    async locate(run) {
      found ??= find(run);
      const path = await found;
      checkSignature(await reading(description, () => readHead(path)), description, kind);
      return path;
    },
  };
}

/** Checks that `path` can be read. "-" is standard input. `kind` is one of those in signature.ts, by default text. */
export async function openInput(path: string, kind?: string): Promise<Input> {
  const description = path === "-" ? "standard input" : quotePath(path);
  const isStandard = path === "-" || path === "/dev/stdin";
  const piped = checkedInput(description, kind, (run) =>
    copyPipe(isStandard ? process.stdin : createReadStream(path), description, run),
  );
  if (path === "-") return piped;
  return reading(description, async () => {
    const found = await stat(path);
    if (found.isDirectory()) throw cannotRead(description, "it is a folder; name a file");
    await access(path, constants.R_OK);
    if (!found.isFile()) return piped;
    const location = await realpath(path);
    return checkedInput(description, kind, async () => location);
  });
}
