/** Identifies a file by its first bytes, so that the error for a misnamed file can say what it is. */
import { open, stat } from "node:fs/promises";
import { join } from "node:path";
import { invalidData } from "../../base/error.js";
import { quotePath } from "../../base/text.js";

export const GZIP = "compressed with gzip";
export const WORKBOOK = "a workbook or ZIP archive";
export const PARQUET = "a Parquet file";
export const SQLITE_FILE = "a SQLite database";
export const DUCKDB_FILE = "a DuckDB database";
export const POSTGRES_DUMP = "a dump of PostgreSQL";
const DUMP_ARCHIVE = "an archive of pg_dump";
const TEXT = "text";

const MAKE_PLAIN = "make it plain with `pg_restore -f plain.sql ARCHIVE`, and give that file";
const EXPORT = "export the table as CSV";

/** How files begin, in hexadecimal; what they are; and the remedy. */
const SIGNATURES: readonly (readonly [RegExp, string, string])[] = [
  [/^1f8b/, GZIP, "add .gz to its name, or unpack it"],
  [/^504b0304/, WORKBOOK, "end its name in .xlsx, or unpack it"],
  [/^504152(?:3115|(?:31|45)(?:..)*?00)/, PARQUET, "end its name in .parquet"],
  [/^d0cf11e0/, "an old or password-protected workbook", "save it as .xlsx without a password"],
  [/^53514c69746520666f726d6174203300/, SQLITE_FILE, "end its name in .sqlite"],
  [/^.{16}4455434b.{8}00000000/, DUCKDB_FILE, "end its name in .duckdb"],
  [/^52454c4444504d00/, "a model", 'give it to "relddpm sample"'],
  [/^(?:5047444d50|746f632e64617400)/, DUMP_ARCHIVE, MAKE_PLAIN],
  [/^2d2d0a2d2d20506f737467726553514c206461746162617365/, POSTGRES_DUMP, "end its name in .sql"],
  [
    /^2d2d20(?:4d7953514c|4d617269614442)2064756d70|^2f2a(?:4d)?21/,
    "a dump of MySQL",
    "restore it with `mysql NAME < FILE`",
  ],
  [/^255044462d/, "a PDF document", EXPORT],
  [/^(?:28b52ffd|fd377a585a00|425a683.314159)/, "compressed, but not with gzip", "unpack it"],
  [/^(?:fffe0000|0000feff)/, "UTF-32 text", "save it in UTF-8"],
];

export async function readHead(path: string, length = 64): Promise<Buffer> {
  const handle = await open(path);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** Like `readHead`, but empty unless the path is a regular file that can be read. */
export async function peekHead(path: string): Promise<Buffer> {
  const isFile = (await stat(path).catch(() => undefined))?.isFile();
  return (isFile && (await readHead(path).catch(() => undefined))) || Buffer.alloc(0);
}

function identify(head: Buffer): { kind: string; remedy?: string } {
  const start = head.toString("hex", 0, 64);
  const [, kind = TEXT, remedy] = SIGNATURES.find(([signature]) => signature.test(start)) ?? [];
  return { kind, remedy };
}

export async function kindOfFile(path: string): Promise<string> {
  return identify(await peekHead(path)).kind;
}

/** Refuses what pg_dump writes as a folder or a tar file. Both begin with a table of contents, `toc.dat`. */
export async function refuseDumpArchive(path: string): Promise<void> {
  if ((await kindOfFile(/\.tar$/i.test(path) ? path : join(path, "toc.dat"))) === DUMP_ARCHIVE)
    throw invalidData(`${quotePath(path)} is ${DUMP_ARCHIVE}; ${MAKE_PLAIN}`);
}

/** Refuses bytes that do not begin as `expected` does: one of the kinds above, or by default text. */
export function checkSignature(head: Buffer, description: string, expected = TEXT): void {
  const { kind, remedy } = identify(head);
  if (kind === expected) return;
  if (head.length === 0) throw invalidData(`${description} is empty; export the table again`);
  if (remedy !== undefined) throw invalidData(`${description} is ${kind}; ${remedy}`);
  throw invalidData(`${description} is not ${expected}, as its name says; correct the name, or export it again`);
}
