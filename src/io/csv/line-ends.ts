import type { Run } from "../../base/run.js";
import type { Separator } from "../../table/dialect.js";
import { markLength, readChunks } from "./chunks.js";
import { Scanner } from "./scanner.js";

const LINE_FEED = Buffer.from("\n");

/** A CSV file's bytes with every row ending in LF. Line breaks inside cells stay as they are. */
export async function* withLineFeeds(
  path: string,
  description: string,
  separator: Separator,
  run: Run,
): AsyncGenerator<Buffer> {
  const scanner = new Scanner(description, separator);
  let first = true;
  for await (const chunk of readChunks(path)) {
    const bytes = first ? chunk.subarray(markLength(chunk)) : chunk;
    first = false;
    const pieces: Buffer[] = [];
    let start = 0;
    scanner.push(bytes, (index, endsPair) => {
      if (!endsPair) pieces.push(bytes.subarray(start, index), LINE_FEED);
      start = index + 1;
    });
    yield Buffer.concat([...pieces, bytes.subarray(start)]);
    await run.pause();
  }
}
