/** Decodes and encodes text files. The libraries for this load slowly, and plain UTF-8 needs none of them. */
import { isAscii, isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { indices } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { type Dialect, ENCODINGS, type Encoding } from "../../table/dialect.js";
import { cannotWrite, systemCode } from "../errors.js";
import { type ReadContext, type WriteContext, warnAbout } from "./format.js";
import { gunzipped } from "./gzip.js";
import { checkSignature } from "./signature.js";

const CHUNK_BYTES = 2 ** 18;
const CHARACTERS_PER_WRITE = 2 ** 18;
const SAMPLE_CHUNKS = 8;
/** Windows-1252, and the usual encodings of other scripts. */
const CANDIDATES = "cp1252 cp1251 koi8-r cp1253 cp1255 cp1256 cp874 shift_jis euc-jp gb18030 big5 euc-kr".split(" ");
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

/** The length without a last UTF-8 character that the next chunk may continue. */
function endOfWhole(bytes: Buffer): number {
  for (let i = bytes.length - 1; i >= Math.max(0, bytes.length - 3) && bytes[i] >= 0x80; i--) {
    if (bytes[i] >= 0xc0) return i;
  }
  return bytes.length;
}

/** Undefined for valid UTF-8. Else a sample of the cells that are not ASCII, with a character per byte. */
async function sampleUnlessUtf8(reading: ReadContext): Promise<string[] | undefined> {
  const sample: Buffer[] = [];
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of readBytes(reading)) {
    const bytes = Buffer.concat([held, chunk]);
    held = bytes.subarray(endOfWhole(bytes));
    const whole = bytes.subarray(0, bytes.length - held.length);
    const isSampled = sample.length === 0 ? !isAscii(whole) : !isUtf8(whole);
    if (isSampled && sample.push(whole) === SAMPLE_CHUNKS) break;
  }
  const bytes = Buffer.concat([...sample, held]);
  if (isUtf8(bytes)) return undefined;
  const cells = bytes.toString("latin1").split(/[\t\n\r,;|"]/);
  return cells.filter((cell) => /\P{ASCII}/u.test(cell));
}

/** Whether the detector takes the cells for Windows-1252. It can tell scripts apart, but not reliably their encodings. */
async function isWestern(cells: readonly string[]): Promise<boolean> {
  // Its language models score words in capitals poorly.
  const text = `${[...new Set(cells)].join("\n")}\n`.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const ranked = (await import("jschardet")).detectAll(text, { detectEncodings: CANDIDATES, minimumThreshold: 0 });
  const western = ranked.find(({ encoding }) => encoding === "Windows-1252")?.confidence ?? 0;
  // With few accents all scores are close to 0, so another encoding must lead by far.
  return ranked.every(({ confidence }) => confidence < 6 * western + 0.01);
}

async function detectEncoding(head: Buffer, reading: ReadContext): Promise<Encoding> {
  const { description } = reading;
  if (head.includes(0)) {
    // Detectors miss UTF-16 without a mark if it is mostly digits, so the zero bytes of its ASCII characters decide.
    const [even, odd] = [0, 1].map((side) => head.filter((byte, i) => byte === 0 && i % 2 === side).length);
    const isUtf16 = head.length % 2 === 0 && Math.max(even, odd) > Math.max(head.length / 4, 8 * Math.min(even, odd));
    if (isUtf16) return odd > even ? "utf-16le" : "utf-16be";
    const unpadded = head.filter((byte) => byte !== 0);
    if (unpadded.length === 0 || (await import("jschardet")).detect(unpadded).encoding === null) {
      throw invalidData(`${description} is a binary file; save the table as CSV, JSON, Parquet or .xlsx`);
    }
  }
  const cells = await sampleUnlessUtf8(reading);
  if (cells === undefined) return "utf-8";
  // A detector names one encoding even for a file that is partly UTF-8, and that part would be garbled.
  const others = cells.filter((cell) => !isUtf8(Buffer.from(cell, "latin1")));
  if (others.length < 0.9 * cells.length || !(await isWestern(others))) {
    throw invalidData(`${description} is neither UTF-8 nor Windows-1252 throughout; ${NAME_ENCODING}`);
  }
  const message = `${description} is not UTF-8, and is read as Windows-1252; --encoding names another`;
  warnAbout(reading, "encoding_guessed", message);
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
  const marked = ENCODINGS.find((name) => new TextDecoder(name, { ignoreBOM: true }).decode(head)[0] === "\ufeff");
  const name =
    marked ?? (options.encoding ? new TextDecoder(options.encoding).encoding : await detectEncoding(head, reading));
  const encoding = ENCODINGS.find((writable) => writable === name);
  if (encoding === undefined)
    warnAbout(reading, "encoding_changed", `${description} is read as ${name}, and text is written as UTF-8`);
  return {
    spelling: { byteOrderMark: marked !== undefined, ...(encoding && encoding !== "utf-8" && { encoding }) },
    chunks: () => decode(reading, name),
  };
}

async function encode(text: string, encoding: Encoding, description: string): Promise<Uint8Array | string> {
  if (encoding === "utf-8") return text;
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  const { windows1252fromString, windows1252toString } = await import("@exodus/bytes/single-byte.js");
  try {
    return windows1252fromString(text);
  } catch {
    const known = windows1252toString(Uint8Array.from(indices(256)));
    const unknown = [...text].find((character) => !known.includes(character));
    throw cannotWrite(description, `Windows-1252 has no ${quote(unknown)}; save the input in UTF-8`);
  }
}

/** Buffers text, and encodes it in large writes. */
export class TextOutput {
  readonly #encoding: Encoding;
  #text: string;

  constructor(
    private readonly writing: WriteContext,
    { encoding = "utf-8", byteOrderMark }: Partial<Dialect> = {},
  ) {
    this.#encoding = encoding;
    this.#text = byteOrderMark && encoding !== "windows-1252" ? "\ufeff" : "";
  }

  /** Returns whether it is time to `flush`. */
  add(text: string): boolean {
    this.#text += text;
    return this.#text.length >= CHARACTERS_PER_WRITE;
  }

  async flush(): Promise<void> {
    const { file, description, run } = this.writing;
    const text = this.#text;
    this.#text = "";
    await file.write(await encode(text, this.#encoding, description));
    await run.pause();
  }
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Yields the lines that each piece of a UTF-8 stream completes. */
export async function* linesOf(stream: Readable): AsyncGenerator<string[]> {
  let pending = "";
  for await (const piece of stream.setEncoding("utf8")) {
    const lines = (piece as string).split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    yield lines;
  }
}
