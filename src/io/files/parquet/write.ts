import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { printable, quote } from "../../../base/text.js";
import { sqlString } from "../../../table/duckdb.js";
import { kindOfSqlType } from "../../../table/origin.js";
import { openInUtc, selectRows, sqlPath } from "../../duckdb.js";
import { cannotWrite } from "../../errors.js";
import { Spool } from "../../spool.js";
import { createScratchFolder, type ScratchFolder } from "../../temporary.js";
import { type WriteContext, type Writer, warnAbout } from "../format.js";
import { copyRenamed, placeholders } from "./footer.js";

/** `type` is one of ours, or has passed `kindOfSqlType`. */
function castTo(type: string, position: number): string {
  return `TRY_CAST(${type.endsWith("]") ? `TRY_CAST(c${position} AS JSON)` : `c${position}`} AS ${type})`;
}

/** SQL for the spooled rows, as the text columns c0, c1 and so on. */
function spoolSql({ path, head, longestLine }: Spool): string {
  return `(SELECT ${head.columns.map((_, i) => `substring(cells[${i + 1}], 2) AS c${i}`)}
    FROM read_json(${sqlPath(path)}, format='newline_delimited', records=false, columns={cells: 'VARCHAR[]'},
    hive_partitioning=false, compression='uncompressed', maximum_object_size=${Math.max(2 ** 22, 4 * longestLine + 8)}))`;
}

/** Each column's type in its source or, if a value does not fit that, the best type that holds all its values. */
async function chooseTypes(connection: DuckDBConnection, spool: Spool, writing: WriteContext): Promise<string[]> {
  const { columns } = spool.head;
  const own = columns.map(({ origin }) => (kindOfSqlType(origin?.sqlType ?? "") ? origin?.sqlType : undefined));
  const candidates = spool.statistics.map((values, i) => [own[i] ?? [], values.candidates(), "VARCHAR"].flat());
  const types: string[] = [];
  for (let open = [...candidates.keys()], round = 0; open.length > 0; round++) {
    const tests = open.map((i) => `count(c${i}) = count(${castTo(candidates[i][round], i)})`);
    const [fits] = await selectRows(connection, `SELECT ${tests} FROM ${spoolSql(spool)}`);
    for (const i of open) types[i] = candidates[i][round];
    open = open.filter((_, test) => !fits[test]);
    await writing.run.pause();
  }
  for (const [i, { name }] of columns.entries()) {
    if (!own[i] || own[i] === types[i]) continue;
    const message = `column ${quote(name)} has values that do not fit ${own[i]}, and is written as ${types[i]}`;
    warnAbout(writing, "column_type_changed", message, name);
  }
  return types;
}

async function convert(spool: Spool, draft: string, writing: WriteContext): Promise<void> {
  const { file, description } = writing;
  const { columns, columnNames, dialect } = spool.head;
  const aliases = placeholders(columns.length);
  // With more threads, DuckDB piles up rows to keep them in order, and its memory grows with the output.
  const { connection, close } = await openInUtc(1);
  try {
    const types = await chooseTypes(connection, spool, writing);
    const arrow = dialect?.arrow;
    const isAsRead = types.length === arrow?.columns && types.every((type, i) => type === columns[i].origin?.sqlType);
    const metadata = isAsRead ? `, KV_METADATA {'ARROW:schema': ${sqlString(arrow.schema)}}` : "";
    const values = types.map((type, i) => `${castTo(type, i)} AS ${aliases[i]}`);
    await connection.run(`COPY (SELECT ${values} FROM ${spoolSql(spool)})
      TO ${sqlString(draft)} (FORMAT parquet, USE_TMP_FILE false${metadata})`);
  } catch (error) {
    const [cause] = (error as Error).message.split("\n");
    if (!/^(?:IO|Out of Memory) Error/.test(cause)) throw error;
    throw cannotWrite(description, `${printable(cause)}; free some space, or write CSV`, error);
  } finally {
    close();
  }
  await copyRenamed(draft, file, aliases, columnNames);
}

/** Spools the rows first, since a column's type is known only once its last value is. */
export function parquetWriter(writing: WriteContext): Writer {
  const { description, run } = writing;
  let folder: ScratchFolder | undefined;
  let spool: Spool | undefined;
  return {
    async write(batch) {
      if (batch.columns.length === 0) throw cannotWrite(description, "the table has no columns; add some");
      folder ??= await createScratchFolder(`a draft of ${description}`, run.temporaryFolder);
      spool ??= new Spool(folder, 0, batch);
      await spool.write(batch, run);
    },
    finish: async () => folder && spool && convert(spool, join(folder.path, "draft.parquet"), writing),
    release: async () => folder?.discard(),
  };
}
