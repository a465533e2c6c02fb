import { constants, createReadStream } from "node:fs";
import { access, realpath, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Run } from "../base/run.js";
import { quotePath } from "../base/text.js";
import { cannotRead, reading } from "./faults.js";
import { createCopy } from "./temporary.js";

/** Bytes that can be read any number of times. */
export interface Input {
  /** What messages call it. */
  readonly description: string;
  /** The absolute path of a regular file with the bytes. A pipe is copied into one on the first call. */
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

function pipedInput(description: string, openStream: () => Readable): Input {
  let copy: Promise<string> | undefined;
  return { description, locate: (run) => (copy ??= copyPipe(openStream(), description, run)) };
}

/** Checks that `path` can be read. "-" is standard input. */
export async function openInput(path: string): Promise<Input> {
  if (path === "-") return pipedInput("standard input", () => process.stdin);
  const description = quotePath(path);
  return reading(description, async () => {
    const found = await stat(path);
    if (found.isDirectory()) throw cannotRead(description, "it is a folder; name a file");
    await access(path, constants.R_OK);
    if (!found.isFile()) {
      return pipedInput(description, () => (path === "/dev/stdin" ? process.stdin : createReadStream(path)));
    }
    const location = await realpath(path);
    return { description, locate: async () => location };
  });
}
