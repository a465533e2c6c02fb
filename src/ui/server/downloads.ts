/** A job's files as responses. */

import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { Readable } from "node:stream";
import { Zip, ZipPassThrough } from "fflate";
import { quote, quotePath } from "../../base/text.js";
import { reading } from "../../io/errors.js";
import { UiError } from "../problem.js";

/** ZIP's offsets have 32 bits. */
const LARGEST_ARCHIVE = 4_000_000_000;

export function attachment(name: string, body: string | ReadableStream, bytes?: number): Response {
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (each) => `%${each.charCodeAt(0).toString(16)}`);
  const headers = {
    "Content-Type": "application/octet-stream",
    "Content-Disposition": `attachment; filename*=UTF-8''${encoded}`,
    ...(bytes !== undefined && { "Content-Length": String(bytes) }),
  };
  return new Response(body, { headers });
}

/** The files are not compressed, which would keep the server busy and save no time on one machine. */
async function* archiveOf(folder: string): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    ready.push(chunk);
  });
  for (const name of (await readdir(folder)).sort()) {
    const entry = new ZipPassThrough(`${basename(folder)}/${name}`);
    zip.add(entry);
    for await (const chunk of createReadStream(join(folder, name))) {
      entry.push(chunk);
      yield* ready.splice(0);
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  yield* ready;
}

export const streamOf = (chunks: AsyncIterable<Uint8Array>): ReadableStream =>
  Readable.toWeb(Readable.from(chunks, { objectMode: false })) as ReadableStream;

/** A file, or a folder of so many bytes as a ZIP archive. */
export async function download(path: string, bytes: number): Promise<Response> {
  const name = basename(path);
  const file = await reading(quote(name), () => stat(path));
  if (!file.isDirectory()) return attachment(name, streamOf(createReadStream(path)), file.size);
  if (bytes > LARGEST_ARCHIVE)
    throw new UiError("too_large", `the tables are too large for a ZIP archive; copy the folder ${quotePath(path)}`);
  return attachment(`${name}.zip`, streamOf(archiveOf(path)));
}
