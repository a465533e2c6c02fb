import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { invalidData } from "../../base/error.js";
import { systemCode } from "../errors.js";
import type { PendingFile } from "../files.js";
import { expandsTooFar, mostExpanded } from "../limits.js";
import type { ReadContext } from "./format.js";

export async function* gunzipped(
  { path, description, mostHeld }: ReadContext,
  chunkSize: number,
): AsyncGenerator<Buffer> {
  const limit = mostExpanded((await stat(path)).size, { ceiling: mostHeld && Infinity });
  let total = 0;
  try {
    // The iteration reports the errors of both streams.
    for await (const chunk of pipeline(createReadStream(path), createGunzip({ chunkSize }), () => undefined)) {
      total += chunk.length;
      if (total > limit) throw expandsTooFar(description, limit);
      yield chunk;
    }
  } catch (error) {
    if (!systemCode(error)?.startsWith("Z_")) throw error;
    throw invalidData(`${description} is cut short or damaged, and cannot be unpacked; copy or export it again`, error);
  }
}

/** Compresses what is written to a file. */
export function gzipping(file: PendingFile): PendingFile {
  const gzip = createGzip();
  const ready: Buffer[] = [];
  gzip.on("data", (chunk: Buffer) => ready.push(chunk));
  const drain = (): Promise<void> => file.write(Buffer.concat(ready.splice(0)));
  return {
    async write(data) {
      await new Promise((resolve) => gzip.write(data, resolve));
      await drain();
    },
    async commit() {
      await new Promise((resolve) => gzip.once("end", resolve).end());
      await drain();
      await file.commit();
    },
    async abort() {
      gzip.destroy();
      await file.abort();
    },
  };
}
