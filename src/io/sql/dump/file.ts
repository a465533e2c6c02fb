/** The text of a dump, and what can be told of it before it is loaded. */
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { invalidData, type RelddpmError } from "../../../base/error.js";
import type { Run } from "../../../base/run.js";
import { printable, quote, quotePath } from "../../../base/text.js";
import { cannotRead, reading, readingEach, systemCode } from "../../errors.js";
import { gunzipped } from "../../files/gzip.js";
import { checkSignature, GZIP, kindOfFile, POSTGRES_DUMP } from "../../files/signature.js";
import { type DumpPiece, piecesOf } from "./statements.js";

const CHUNK_BYTES = 2 ** 18;
/** The embedded database is in memory. */
const MOST_BYTES = 2 ** 30;

/** By the names that PostgreSQL gives them. Any other is read as UTF-8, and refused unless it is valid as that. */
const ENCODINGS: readonly (readonly [RegExp, string])[] = [
  [/^WIN(125\d|874)$/i, "windows-$1"],
  [/^LATIN([1-4])$/i, "iso-8859-$1"],
  [/^LATIN9$/i, "iso-8859-15"],
  [/^(?:ISO_8859_[5-8]|EUC_(?:JP|KR)|SJIS|GBK|GB18030|BIG5)$/i, "$&"],
  [/^KOI8([RU])$/i, "koi8-$1"],
];

/** How other dumps begin, what they are, and the remedy. FILE stands for the file, and TEXT for a command that prints it. */
const OTHER_DUMPS: readonly (readonly [RegExp, string, string])[] = [
  [
    /^PGDMP|^toc\.dat\0/,
    "an archive of pg_dump",
    "make it plain with `TEXT | pg_restore -f plain.sql`, and give that file",
  ],
  [
    /^(?:-- (?:MySQL|MariaDB) dump|-- phpMyAdmin|-- Load with: mysql|\/\*M?!\d{5}|\) ENGINE=)/m,
    "a dump of MySQL or MariaDB",
    "restore it with `TEXT | mysql NAME` into an empty database, and give mysql://user@host/NAME",
  ],
  [
    /^(?:PRAGMA foreign_keys|-- Load with: sqlite3)/im,
    "a dump of SQLite",
    "restore it with `TEXT | sqlite3 data.sqlite`, and give that file",
  ],
  [
    /^SET ANSI_NULLS|^GO\r?$/m,
    "a script of SQL Server",
    "restore it with `sqlcmd -i FILE`, and export its tables as CSV",
  ],
];

/** Meta-commands that change neither tables nor rows. */
const HARMLESS = /^\\(?:restrict|unrestrict|encoding|set|unset|q?echo|warn|timing|pset|c|connect)(?:\s|$)/;
const NAME = String.raw`("(?:[^"]|"")+"|\w+)`;
const EXTENSION = new RegExp(
  String.raw`^CREATE\s+EXTENSION\s+(?:IF\s+NOT\s+EXISTS\s+)?${NAME}(?:\s+WITH)?(?:\s+SCHEMA\s+${NAME})?`,
  "i",
);

/** The extension that a statement creates. `schema` is SQL. */
export function extensionIn(sql: string): { name: string; schema: string } | undefined {
  const [, name, schema = "public"] = EXTENSION.exec(sql) ?? [];
  return name === undefined ? undefined : { name: name.replaceAll('"', "").toLowerCase(), schema };
}

export class DumpFile {
  readonly description: string;
  /** Unpacked. Known once the file has been read. */
  bytes = 0;
  #isGzipped = false;

  constructor(
    private readonly path: string,
    private readonly run: Run,
  ) {
    this.description = quotePath(path);
  }

  #spell(remedy: string): string {
    const name = printable(basename(this.path));
    const file = /^\w[\w.-]*$/.test(name) ? name : "FILE";
    return remedy.replace(/TEXT|FILE/, (word) =>
      word === "FILE" ? file : `${this.#isGzipped ? "gunzip -c" : "cat"} ${file}`,
    );
  }

  /** The error for a dump that a real server may well load. */
  refuse(cause: string): RelddpmError {
    const remedy = "restore it with `TEXT | psql NAME` into an empty database, and give postgres://user@host/NAME";
    return cannotRead(this.description, `${cause}; ${this.#spell(remedy)}`);
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    const { path, description, run } = this;
    const chunks = this.#isGzipped
      ? gunzipped({ path, description, run, extension: ".sql", gzipped: true, options: {} }, CHUNK_BYTES)
      : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    let bytes = 0;
    for await (const chunk of readingEach<Buffer>(description, chunks)) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) throw this.refuse("it holds more than 1 GB, and a dump is loaded in memory");
      yield chunk;
      await run.pause();
    }
    this.bytes = bytes;
  }

  /** Refuses what is no plain dump of PostgreSQL, by its first bytes. */
  #decoderFor(head: Buffer): InstanceType<typeof TextDecoder> {
    // PowerShell's `>` writes UTF-16.
    const isWide = head[0] === 0xff && head[1] === 0xfe;
    const text = head.toString(isWide ? "utf16le" : "latin1", 0, 8192);
    const isOurs = /^(?:--\s*)?-- (?:PostgreSQL database|Load with: psql)/.test(text);
    const [, kind, remedy] = (!isOurs && OTHER_DUMPS.find(([sign]) => sign.test(text))) || [];
    if (remedy) throw invalidData(`${this.description} is ${kind}, which is not read directly; ${this.#spell(remedy)}`);
    checkSignature(
      head,
      this.description,
      /^--\n-- PostgreSQL database/.test(text) && !isWide ? POSTGRES_DUMP : undefined,
    );
    const name = /^SET client_encoding = '(\w+)'/m.exec(text)?.[1] ?? "";
    const [pattern, label] = ENCODINGS.find(([each]) => each.test(name)) ?? [/.*/, "utf-8"];
    return new TextDecoder(isWide ? "utf-16le" : name.replace(pattern, label).replaceAll("_", "-"), { fatal: true });
  }

  async *#lines(): AsyncGenerator<string[]> {
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    let pending = "";
    try {
      for await (const chunk of this.#chunks()) {
        decoder ??= this.#decoderFor(chunk);
        const lines = decoder.decode(chunk, { stream: true }).split("\n");
        lines[0] = pending + lines[0];
        pending = lines.pop() ?? "";
        yield lines;
      }
      yield [pending + (decoder?.decode() ?? "")];
    } catch (error) {
      if (systemCode(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
      throw invalidData(`${this.description} is not ${decoder?.encoding} text; make the dump with \`pg_dump -E UTF8\``);
    }
  }

  pieces(): AsyncGenerator<DumpPiece[]> {
    return piecesOf(this.#lines());
  }

  /** Reads the file once. Refuses one that is cut short or cannot be loaded whole, and returns its CREATE EXTENSION statements. */
  async survey(): Promise<string[]> {
    const { path, description } = this;
    if (!(await reading(description, () => stat(path))).isFile())
      throw cannotRead(description, "a dump must be a regular file; save it as one");
    this.#isGzipped = (await kindOfFile(path)) === GZIP;
    const cutShort = (sign: string): RelddpmError =>
      invalidData(`${description} is cut short: ${sign}; copy it or make the dump again`);
    const extensions: string[] = [];
    const databases = new Set<string>();
    let [database, unclosed] = ["", 0];
    for await (const pieces of this.pieces()) {
      for (const { kind, text, line } of pieces) {
        if (kind === "unfinished") throw cutShort(`what begins in line ${line} has no end`);
        if (kind === "comment" && /^-- PostgreSQL database dump/.test(text)) unclosed += /complete/.test(text) ? -1 : 1;
        if (kind === "command" && !HARMLESS.test(text))
          throw this.refuse(`line ${line} has psql's command ${quote(text.split(/\s/)[0])}, which is never run here`);
        if (kind === "command" && /^\\c(?:onnect)?\s/.test(text)) database = text;
        if (kind !== "statement") continue;
        if (/^CREATE\s+(?:UNLOGGED\s+)?TABLE\b/i.test(text)) databases.add(database);
        if (extensionIn(text)) extensions.push(text);
      }
    }
    if (unclosed > 0) throw cutShort('it lacks the last comment, "PostgreSQL database dump complete"');
    if (databases.size > 1) throw invalidData(`${description} holds several databases; dump one of them with pg_dump`);
    if (databases.size === 0)
      throw invalidData(`${description} creates no table; give a dump that pg_dump made without --data-only`);
    return extensions;
  }
}
