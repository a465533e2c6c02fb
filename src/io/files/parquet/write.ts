import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { RowGroup } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { RELEASE } from "../../../base/release.js";
import { quote } from "../../../base/text.js";
import type { Column } from "../../../table/column.js";
import { kindOfSqlType, type ParquetField } from "../../../table/origin.js";
import { cannotWrite, writing as whileWriting } from "../../errors.js";
import { Spool } from "../../spool.js";
import { createScratchFolder, type ScratchFolder } from "../../temporary.js";
import { type WriteContext, type Writer, warnAbout } from "../format.js";
import type { TypeStatistics } from "../type-statistics.js";
import { arrowTests, frameMetadata } from "./arrow.js";
import { writeChunks } from "./chunk.js";
import { writeFooter } from "./footer.js";
import { elementsOfField, fieldOfSqlType } from "./types.js";
import { cellParser } from "./values.js";

const MAGIC = Buffer.from("PAR1");
/** A row group is held in memory while it is encoded, and ends at the first of these. */
const GROUP = { rows: 2 ** 17, cells: 2 ** 19, characters: 2 ** 25 };
/** Values are parsed once per row group, as long as a column has no more than this many. */
const MOST_CACHED = 2 ** 12;

type Texts = (string | null)[];

/** A column with the types that may still hold its values, best first. The last one holds any. */
interface Draft {
  readonly name: string;
  /** Its type in its source. */
  readonly own: ParquetField | undefined;
  readonly candidates: ParquetField[];
  /** If it is categorical: the categories so far. */
  categories: string[] | undefined;
  /** Set once a value fits its Parquet type, but not the narrower one that Arrow gave it. */
  breaksArrowType?: boolean;
}

function draftOf({ name, origin }: Column, values: TypeStatistics): Draft {
  const declared = origin?.sqlType && kindOfSqlType(origin.sqlType) ? [origin.sqlType] : [];
  const others = [...declared, ...values.candidates(), "VARCHAR"].map((type) => fieldOfSqlType(name, type));
  const candidates = origin?.parquet ? [{ ...origin.parquet, name }, ...others] : others;
  const own = origin?.parquet || declared.length > 0 ? candidates[0] : undefined;
  return { name, own, candidates, categories: origin?.categories && [...new Set(origin.categories)] };
}

/** Yields the spooled rows group by group, as a list of texts for each column. */
async function* rowGroups(spool: Spool): AsyncGenerator<Texts[]> {
  const width = spool.head.columns.length;
  const fresh = (): Texts[] => Array.from({ length: width }, () => []);
  let [columns, rows, characters] = [fresh(), 0, 0];
  for await (const batch of spool.rows()) {
    for (const row of batch) {
      for (let i = 0; i < width; i++) {
        columns[i].push(row[i]?.text ?? null);
        characters += row[i]?.text.length ?? 0;
      }
      if (++rows < GROUP.rows && rows * width < GROUP.cells && characters < GROUP.characters) continue;
      yield columns;
      [columns, rows, characters] = [fresh(), 0, 0];
    }
  }
  if (rows > 0) yield columns;
}

/** Undefined if a cell does not fit the type. */
function valuesOf(texts: Texts, field: ParquetField): unknown[] | undefined {
  if (field.required && texts.includes(null)) return undefined;
  if (field.type === "VARCHAR") return texts;
  const parse = cellParser(field);
  const known = new Map<string | null, unknown>([[null, null]]);
  const values: unknown[] = [];
  for (const text of texts) {
    let value = known.get(text);
    if (value === undefined) {
      value = parse(text as string);
      if (value === undefined) return undefined;
      if (known.size < MOST_CACHED) known.set(text, value);
    }
    values.push(value);
  }
  return values;
}

/** Adds the values that are no category yet. They are sorted, as pandas does it. */
function extendCategories(draft: Draft, texts: Texts): string[] | undefined {
  if (!draft.categories || draft.candidates[0].type !== "VARCHAR") return undefined;
  const known = new Set<string | null>([null, ...draft.categories]);
  const added = [...new Set(texts)].filter((text) => !known.has(text)) as string[];
  const areNumbers = added.every((text) => Number.isFinite(Number(text)));
  const categories = draft.categories.concat(added.sort(areNumbers ? (a, b) => Number(a) - Number(b) : undefined));
  if (categories.length <= GROUP.rows) draft.categories = categories;
  return categories;
}

/** Writes a whole file to `path`. Returns false, having dropped the types at fault, if a later row does not fit one. */
async function writeDraft(path: string, spool: Spool, drafts: Draft[], { run }: WriteContext): Promise<boolean> {
  const handle = await open(path, "w");
  const bytes = new ByteWriter();
  const suitsArrow = arrowTests(spool.head.dialect, spool.head.columnNames);
  const flush = async (): Promise<void> => {
    await handle.writeFile(bytes.getBytes());
    bytes.index = 0;
    await run.pause();
  };
  try {
    bytes.appendBytes(MAGIC);
    const groups: RowGroup[] = [];
    let [rowCount, isValid] = [0, true];
    for await (const columns of rowGroups(spool)) {
      const chunks: RowGroup["columns"] = [];
      for (const [i, draft] of drafts.entries()) {
        let values = valuesOf(columns[i], draft.candidates[0]);
        for (; !values; values = valuesOf(columns[i], draft.candidates[0])) {
          draft.candidates.shift();
          isValid &&= rowCount === 0;
        }
        if (draft.candidates[0].children) draft.breaksArrowType ||= !values.every(suitsArrow[i]);
        // The pass goes on without writing, so that one more pass is enough for all columns.
        if (isValid)
          chunks.push(...writeChunks(bytes, draft.candidates[0], values, extendCategories(draft, columns[i])));
        await flush();
      }
      const size = chunks.reduce((total, { meta_data }) => total + (meta_data?.total_uncompressed_size ?? 0n), 0n);
      groups.push({ columns: chunks, total_byte_size: size, num_rows: BigInt(columns[0].length) });
      rowCount += columns[0].length;
    }
    if (!isValid) return false;
    const written = drafts.map(({ own, candidates: [field], categories, breaksArrowType }) => {
      return { field, isAsRead: field === own && !breaksArrowType, categories };
    });
    writeFooter(bytes, {
      schema: [
        { name: "schema", num_children: drafts.length },
        ...written.flatMap(({ field }) => elementsOfField(field)),
      ],
      row_groups: groups,
      key_value_metadata: frameMetadata(spool.head.dialect, written, rowCount),
      num_rows: BigInt(rowCount),
      created_by: `relddpm version ${RELEASE}`,
    });
    await flush();
    return true;
  } finally {
    await handle.close();
  }
}

function warnOfChanges(drafts: readonly Draft[], writing: WriteContext): void {
  for (const { name, own, candidates, breaksArrowType } of drafts) {
    if (!own || (own === candidates[0] && !breaksArrowType)) continue;
    const after = candidates[0].type;
    const before = own === candidates[0] ? "its Arrow type" : own.type + (own.required ? " NOT NULL" : "");
    const message = `column ${quote(name)} has values that do not fit ${before}, and is written as ${after}`;
    warnAbout(writing, "column_type_changed", message, name);
  }
}

async function convert(spool: Spool, folder: ScratchFolder, writing: WriteContext): Promise<void> {
  const path = join(folder.path, "draft.parquet");
  const drafts = spool.head.columns.map((column, i) => draftOf(column, spool.statistics[i]));
  while (!(await whileWriting(folder.description, () => writeDraft(path, spool, drafts, writing))));
  warnOfChanges(drafts, writing);
  for await (const bytes of createReadStream(path, { highWaterMark: 2 ** 20 })) await writing.file.write(bytes);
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
    finish: async () => folder && spool && convert(spool, folder, writing),
    release: async () => folder?.discard(),
  };
}
