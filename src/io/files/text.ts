/**
 * Decodes and encodes text files. chardet and iconv-lite are not used because they lose data: chardet misreads one in
 * eight Windows-1252 tables with few accents and misses UTF-16 without a mark, and iconv-lite replaces invalid bytes.
 */
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { invalidData } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { type Dialect, ENCODINGS, type Encoding } from "../../table/dialect.js";
import { cannotWrite, systemCode } from "../errors.js";
import { type ReadContext, type WriteContext, warnAbout } from "./format.js";
import { gunzipped } from "./gzip.js";
import { checkSignature } from "./signature.js";

const CHUNK_BYTES = 2 ** 18;
const CHARACTERS_PER_WRITE = 2 ** 18;
const MARKS: Readonly<Record<string, RegExp>> = { "utf-8": /^efbbbf/, "utf-16le": /^fffe/, "utf-16be": /^feff/ };
const NAME_ENCODING = "name its encoding with --encoding, or save it in UTF-8";

async function* readBytes(reading: ReadContext): AsyncGenerator<Buffer> {
  const { path, gzipped, end = Infinity, run } = reading;
  const chunks = gzipped
    ? gunzipped(reading, CHUNK_BYTES)
    : createReadStream(path, { highWaterMark: CHUNK_BYTES, end: end - 1 });
  for await (const chunk of chunks) {
    yield chunk;
    await run.pause();
  }
}

/** Without a byte order mark, UTF-16 is recognised by the zero bytes of its ASCII characters. */
function guessUtf16(head: Buffer): Encoding | undefined {
  const zeros = [0, 0];
  for (let i = 0; i < head.length; i++) if (head[i] === 0) zeros[i % 2]++;
  if (head.length % 2 !== 0 || Math.max(...zeros) <= Math.max(head.length / 4, 8 * Math.min(...zeros))) return;
  return zeros[1] > zeros[0] ? "utf-16le" : "utf-16be";
}

/** Whether the bytes have a NUL, and too many control characters for text. */
function isBinary(head: Buffer): boolean {
  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length;
  return controls > head.length / 16 && head.includes(0);
}

/** The length without a last UTF-8 character that the next chunk may continue. */
function endOfWhole(bytes: Buffer): number {
  for (let i = bytes.length - 1; i >= Math.max(0, bytes.length - 3) && bytes[i] >= 0x80; i--) {
    if (bytes[i] >= 0xc0) return i;
  }
  return bytes.length;
}

/** UTF-8 if the whole file is valid. Otherwise Windows-1252 if non-ASCII bytes are isolated, as accents are. */
async function guessEightBit(reading: ReadContext): Promise<Encoding> {
  let [wellFormed, stray, inRuns] = [0, 0, 0];
  const judge = (bytes: Buffer): void => {
    const valid = isUtf8(bytes);
    if (valid && wellFormed > 0) return;
    for (const [run] of bytes.toString("latin1").matchAll(/[\x80-\xff]+/g)) {
      if (valid || isUtf8(Buffer.from(run, "latin1"))) wellFormed += run.length;
      else stray += run.length;
      if (!valid && run.length > 3) inRuns += run.length;
    }
  };
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of readBytes(reading)) {
    const bytes = Buffer.concat([held, chunk]);
    held = bytes.subarray(endOfWhole(bytes));
    judge(bytes.subarray(0, bytes.length - held.length));
    if (stray > 10_000) break;
  }
  judge(held);
  if (stray === 0) return "utf-8";
  if (inRuns > stray / 2 || wellFormed > stray / 10) {
    throw invalidData(`${reading.description} is neither UTF-8 nor Windows-1252 throughout; ${NAME_ENCODING}`);
  }
  warnAbout(
    reading,
    "encoding_guessed",
    `${reading.description} is not UTF-8, and is read as Windows-1252; --encoding names another`,
  );
  return "windows-1252";
}

async function* decode(reading: ReadContext, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    // Node 20 takes Windows-1252 for Latin-1 unless it streams.
    for await (const bytes of readBytes(reading)) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if (systemCode(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    throw invalidData(`${reading.description} is cut short or is not ${encoding}; ${NAME_ENCODING}`, error);
  }
}

export interface TextFile {
  readonly spelling: Pick<Dialect, "encoding" | "byteOrderMark">;
  /** The text from its start, without the byte order mark. */
  chunks(): AsyncGenerator<string>;
}

/** A byte order mark outranks the option. */
export async function openText(reading: ReadContext): Promise<TextFile> {
  const { description, options } = reading;
  let head: Buffer = Buffer.alloc(0);
  for await (const chunk of readBytes(reading)) {
    head = chunk.subarray(0, 4096);
    break;
  }
  checkSignature(head, description);
  const marked = Object.keys(MARKS).find((name) => MARKS[name].test(head.toString("hex", 0, 3)));
  const known = marked ?? (options.encoding ? new TextDecoder(options.encoding).encoding : guessUtf16(head));
  if (known === undefined && isBinary(head)) {
    throw invalidData(`${description} is a binary file; save the table as CSV, JSON, Parquet or .xlsx`);
  }
  const name = known ?? (await guessEightBit(reading));
  const encoding = ENCODINGS.find((writable) => writable === name);
  if (encoding === undefined)
    warnAbout(reading, "encoding_changed", `${description} is read as ${name}, and text is written as UTF-8`);
  return {
    spelling: { byteOrderMark: marked !== undefined, ...(encoding && encoding !== "utf-8" && { encoding }) },
    chunks: () => decode(reading, name),
  };
}

function encodeWindows1252(text: string, description: string): Buffer {
  const upperHalf = Uint8Array.from({ length: 128 }, (_, i) => 128 + i);
  const characters = new TextDecoder("windows-1252").decode(upperHalf, { stream: true });
  const narrow = text.replace(/\P{ASCII}/gu, (character) => {
    if (characters.includes(character)) return String.fromCharCode(128 + characters.indexOf(character));
    throw cannotWrite(description, `Windows-1252 has no ${quote(character)}; save the input in UTF-8`);
  });
  return Buffer.from(narrow, "latin1");
}

/** Buffers text, and encodes it in large writes. */
export class TextOutput {
  readonly #writing: WriteContext;
  readonly #encoding: Encoding;
  #text: string;

  constructor(writing: WriteContext, { encoding = "utf-8", byteOrderMark }: Partial<Dialect> = {}) {
    this.#writing = writing;
    this.#encoding = encoding;
    this.#text = byteOrderMark && encoding !== "windows-1252" ? "\ufeff" : "";
  }

  /** Returns whether it is time to `flush`. */
  add(text: string): boolean {
    this.#text += text;
    return this.#text.length >= CHARACTERS_PER_WRITE;
  }

  async flush(): Promise<void> {
    const { file, description, run } = this.#writing;
    const text = this.#text;
    this.#text = "";
    if (this.#encoding === "utf-8") await file.write(text);
    else if (this.#encoding === "windows-1252") await file.write(encodeWindows1252(text, description));
    else if (this.#encoding === "utf-16le") await file.write(Buffer.from(text, "utf16le"));
    else await file.write(Buffer.from(text, "utf16le").swap16());
    await run.pause();
  }
}
