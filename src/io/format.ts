import type { Sink, Source } from "../table/stream.js";
import type { PendingFile } from "./files.js";
import type { Input } from "./input.js";

/** A kind of file that holds a table. `extension` is that of the file's name, in lower case and with its dot. */
export interface Format {
  readonly extensions: readonly string[];
  source(input: Input, extension: string): Source;
  sink(file: PendingFile, extension: string): Sink;
}
