import { createReadStream } from "node:fs";

const CHUNK_BYTES = 2 ** 19;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** The length of the byte order mark that the bytes begin with, or 0. */
export function markLength(bytes: Buffer): number {
  return BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length)) ? BYTE_ORDER_MARK.length : 0;
}

function lastCharacterStart(bytes: Buffer): number {
  let start = bytes.length - 1;
  while (start > bytes.length - 4 && (bytes[start] & 0xc0) === 0x80) start--;
  return start;
}

/** A file's bytes in chunks that split no UTF-8 character. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0);
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    const bytes = Buffer.concat([held, chunk]);
    const end = bytes.length < CHUNK_BYTES ? bytes.length : lastCharacterStart(bytes);
    held = bytes.subarray(end);
    yield bytes.subarray(0, end);
  }
  if (held.length > 0) yield held;
}
