import { tmpdir } from "node:os";
import type { DuckDBConnection } from "@duckdb/node-api";
import { printable, quote, quotePath } from "../../../base/text.js";
import { openDuckDb, sqlString } from "../../../table/duckdb.js";
import { kindOfSqlType } from "../../../table/origin.js";
import type { Table } from "../../../table/table.js";
import { selectRows, sqlPath } from "../../duckdb.js";
import { cannotWrite, writing as explaining } from "../../faults.js";
import { createTemporaryFile, type TemporaryFile } from "../../temporary.js";
import type { Writer, Writing } from "../format.js";
import { TypeGauge } from "../type-gauge.js";
import { valueSpellers } from "../typed-value.js";
import { copyRenamed, placeholders } from "./footer.js";

const CHARACTERS_PER_WRITE = 2 ** 20;

/** `type` is one of ours, or has passed `kindOfSqlType`. */
function castTo(type: string, position: number): string {
  return `TRY_CAST(${type.endsWith("]") ? `TRY_CAST(c${position} AS JSON)` : `c${position}`} AS ${type})`;
}

/** Rows wait in a temporary file as text, since a column's type is known only once its last value is. */
class ParquetWriter implements Writer {
  readonly #writing: Writing;
  readonly #temporary: TemporaryFile[] = [];
  readonly #folder: string;
  readonly #spoolDescription: string;
  #started: { first: Table; gauges: TypeGauge[]; spool: TemporaryFile } | undefined;
  #longestRow = 0;

  constructor(writing: Writing) {
    this.#writing = writing;
    this.#folder = writing.run.temporaryFolder ?? tmpdir();
    this.#spoolDescription = `a draft of ${writing.description} in the temporary folder ${quotePath(this.#folder)}`;
  }

  async #createFile(): Promise<TemporaryFile> {
    const file = await explaining(this.#spoolDescription, () => createTemporaryFile(this.#folder, 0o600));
    this.#temporary.push(file);
    return file;
  }

  async write(batch: Table): Promise<void> {
    if (batch.columns.length === 0) throw cannotWrite(this.#writing.description, "the table has no columns; add some");
    this.#started ??= {
      first: batch,
      gauges: batch.columns.map(() => new TypeGauge()),
      spool: await this.#createFile(),
    };
    const { gauges, spool } = this.#started;
    const members = valueSpellers(batch, (value, position) => {
      if (value) gauges[position].add(value);
      // The round trip mends half a surrogate pair, which UTF-8 cannot hold.
      const text = value && (/\p{Cs}/u.test(value.text) ? Buffer.from(value.text).toString() : value.text);
      return `${position === 0 ? "{" : ","}"c${position}":${JSON.stringify(text)}`;
    });
    let text = "";
    for (let row = 0; row < batch.rowCount; row++) {
      const start = text.length;
      for (const member of members) text += member(row);
      text += "}\n";
      this.#longestRow = Math.max(this.#longestRow, text.length - start);
      if (text.length < CHARACTERS_PER_WRITE && row < batch.rowCount - 1) continue;
      await explaining(this.#spoolDescription, () => spool.handle.writeFile(text));
      await this.#writing.run.pause();
      text = "";
    }
  }

  /** Each column's type in its source, unless a value does not fit that. */
  async #chooseTypes(connection: DuckDBConnection, from: string, first: Table, gauges: TypeGauge[]): Promise<string[]> {
    const own = first.columns
      .map(({ origin }) => origin?.sqlType)
      .map((type) => (kindOfSqlType(type ?? "") ? type : ""));
    const candidates = gauges.map((gauge, i) => [...(own[i] ? [own[i]] : []), ...gauge.candidates(), "VARCHAR"]);
    const types: string[] = [];
    for (let open = [...candidates.keys()], round = 0; open.length > 0; round++) {
      const tests = open.map((i) => `count(c${i}) = count(${castTo(candidates[i][round], i)})`);
      const [fits] = await selectRows(connection, `SELECT ${tests} FROM ${from}`);
      for (const i of open) types[i] = candidates[i][round];
      open = open.filter((_, test) => !fits[test]);
      await this.#writing.run.pause();
    }
    for (const [i, { name }] of first.columns.entries()) {
      if (!own[i] || own[i] === types[i]) continue;
      this.#writing.run.warn(
        `column ${quote(name)} has values that do not fit ${own[i]}, and is written as ${types[i]}`,
      );
    }
    return types;
  }

  async finish(): Promise<void> {
    if (this.#started === undefined) return;
    const { first, gauges, spool } = this.#started;
    const { file, description } = this.#writing;
    const draft = await this.#createFile();
    await Promise.all([spool.handle.close(), draft.handle.close()]);
    const held = placeholders(gauges.length);
    const from = `read_json(${sqlPath(spool.path)}, format='newline_delimited', records=true, hive_partitioning=false,
      compression='uncompressed', maximum_object_size=${Math.max(2 ** 22, 4 * this.#longestRow)},
      columns={${gauges.map((_, i) => `c${i}: 'VARCHAR'`)}})`;
    // With more threads, DuckDB piles up rows to keep them in order, and its memory grows with the output.
    const { connection, close } = await openDuckDb(1);
    try {
      await connection.run("SET TimeZone = 'UTC'");
      const types = await this.#chooseTypes(connection, from, first, gauges);
      const arrow = first.dialect?.arrow;
      const isAsRead = types.length === arrow?.columns && types.every((t, i) => t === first.columns[i].origin?.sqlType);
      const metadata = isAsRead ? `, KV_METADATA {'ARROW:schema': ${sqlString(arrow.schema)}}` : "";
      await connection.run(`COPY (SELECT ${types.map((type, i) => `${castTo(type, i)} AS ${held[i]}`)} FROM ${from})
        TO ${sqlString(draft.path)} (FORMAT parquet, USE_TMP_FILE false${metadata})`);
    } catch (error) {
      const [cause] = (error as Error).message.split("\n");
      if (!/^(?:IO|Out of Memory) Error/.test(cause)) throw error;
      throw cannotWrite(description, `${printable(cause)}; free some space, or write CSV`, error);
    } finally {
      close();
    }
    await copyRenamed(draft.path, file, held, first.columnNames);
  }

  async release(): Promise<void> {
    for (const file of this.#temporary.splice(0)) await file.discard();
  }
}

export function parquetWriter(writing: Writing): Writer {
  return new ParquetWriter(writing);
}
