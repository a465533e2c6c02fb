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

/** The real path of a readable regular file. Undefined for a pipe or device. */
async function findRegularFile(path: string): Promise<string | undefined> {
  const found = await stat(path);
  if (found.isDirectory()) throw cannotRead(quotePath(path), "it is a folder; name a file");
  await access(path, constants.R_OK);
  return found.isFile() ? realpath(path) : undefined;
}

/** Checks that `path` can be read. "-" is standard input. `kind` is one of those in signature.ts, by default text. */
export async function openInput(path: string, kind?: string): Promise<Input> {
  const description = path === "-" ? "standard input" : quotePath(path);
  const isStandard = path === "-" || path === "/dev/stdin";
  let file: Promise<string> | string | undefined;
  if (path !== "-") file = await reading(description, () => findRegularFile(path));
  return {
    description,
    async locate(run) {
      file ??= copyPipe(isStandard ? process.stdin : createReadStream(path), description, run);
      const location = await file;
      checkSignature(await reading(description, () => readHead(location)), description, kind);
      return location;
    },
  };
}
