/** Sets the column names in a Parquet footer, since DuckDB refuses blank names and takes `A` and `a` for the same. */
import { randomBytes } from "node:crypto";
import { open } from "node:fs/promises";
import type { PendingFile } from "../../files.js";

const TAIL_BYTES = 8;

/** Names for DuckDB to write, which nothing else in a footer can equal. */
export function placeholders(count: number): string[] {
  const prefix = `c${randomBytes(12).toString("hex")}`;
  return Array.from({ length: count }, (_, position) => prefix + String(position).padStart(6, "0"));
}

/** A string in Thrift's compact protocol, a character per byte. No length encloses it, so it may be replaced freely. */
function thriftString(text: string): string {
  const bytes = Buffer.from(text);
  let [length, rest] = ["", bytes.length];
  for (; rest >= 128; rest >>>= 7) length += String.fromCharCode(128 | (rest & 127));
  return length + String.fromCharCode(rest) + bytes.toString("latin1");
}

/** Copies a Parquet file, and replaces the placeholder names `aliases` by `names`. */
export async function copyRenamed(
  path: string,
  file: PendingFile,
  aliases: readonly string[],
  names: readonly string[],
): Promise<void> {
  const handle = await open(path);
  try {
    const readAt = async (position: number, length: number): Promise<Buffer> =>
      (await handle.read(Buffer.alloc(length), 0, length, position)).buffer;
    const end = (await handle.stat()).size - TAIL_BYTES;
    const tail = await readAt(end, TAIL_BYTES);
    const start = end - tail.readUInt32LE();
    for (let at = 0; at < start; at += 2 ** 20) await file.write(await readAt(at, Math.min(2 ** 20, start - at)));
    const footer = (await readAt(start, end - start))
      .toString("latin1")
      .replace(new RegExp(`${thriftString(aliases[0]).slice(0, -6)}(\\d{6})`, "g"), (_, position) =>
        thriftString(names[Number(position)]),
      );
    tail.writeUInt32LE(footer.length);
    await file.write(Buffer.concat([Buffer.from(footer, "latin1"), tail]));
  } finally {
    await handle.close();
  }
}
