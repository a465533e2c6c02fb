import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { RowGroup } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { RELEASE } from "../../../base/release.js";
import { quote } from "../../../base/text.js";
import type { Column } from "../../../table/column.js";
import type { ColumnType } from "../../../table/column-schema.js";
import { kindOfSqlType, type ParquetField } from "../../../table/origin.js";
import { cannotWrite, writing as whileWriting } from "../../errors.js";
import { createScratchFolder, type ScratchFolder } from "../../temporary.js";
import { type WriteContext, type Writer, warnAbout } from "../format.js";
import { DOUBLE_DIGITS, type TypeStatistics } from "../type-statistics.js";
import { arrowTests, frameMetadata } from "./arrow.js";
import { writeChunks } from "./chunk.js";
import { writeFooter } from "./footer.js";
import { type CodedTexts, RowGroups } from "./row-groups.js";
import { elementsOfField, fieldOfSqlType } from "./types.js";
import { cellParser } from "./values.js";

const MAGIC = Buffer.from("PAR1");
/** Fake values may add categories without end, so no more than these are carried from one row group to the next. */
const MOST_CATEGORIES = 2 ** 16;

type Texts = CodedTexts["texts"];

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

const TYPES_OF_SCHEMA: Partial<Record<ColumnType, string>> = {
  integer: "BIGINT",
  number: "DOUBLE",
  boolean: "BOOLEAN",
};

/** The type that the values of a column from a text file do not show, as those of a small shard may not. */
function typeOfSchema({ origin, storage, schema }: Column, values: TypeStatistics): string[] {
  const type = !origin && storage === "text" && schema && TYPES_OF_SCHEMA[schema.type];
  const areWhole = values.candidates()[0] === "BIGINT" && values.wholeDigits <= DOUBLE_DIGITS;
  return type && (values.isEmpty || areWhole) ? [type] : [];
}

function draftOf(column: Column, values: TypeStatistics): Draft {
  const { name, origin } = column;
  const declared = origin?.sqlType && kindOfSqlType(origin.sqlType) ? [origin.sqlType] : [];
  const others = [...declared, ...typeOfSchema(column, values), ...values.candidates(), "VARCHAR"].map((type) =>
    fieldOfSqlType(name, type),
  );
  const candidates = origin?.parquet ? [{ ...origin.parquet, name }, ...others] : others;
  const own = origin?.parquet || declared.length > 0 ? candidates[0] : undefined;
  return { name, own, candidates, categories: origin?.categories && [...new Set(origin.categories)] };
}

/** Undefined if a text does not fit the type. */
function valuesOf(texts: Texts, field: ParquetField): unknown[] | undefined {
  const parse = cellParser(field);
  const values = texts.map((text) => (text !== null ? parse(text) : field.required ? undefined : null));
  return values.includes(undefined) ? undefined : values;
}

/** Adds the values that are no category yet. They are sorted, as pandas does it. */
function extendCategories(draft: Draft, texts: Texts): string[] | undefined {
  if (!draft.categories || draft.candidates[0].type !== "VARCHAR") return undefined;
  const known = new Set<string | null>([null, ...draft.categories]);
  const added = texts.filter((text) => !known.has(text)) as string[];
  const areNumbers = added.every((text) => Number.isFinite(Number(text)));
  const categories = draft.categories.concat(added.sort(areNumbers ? (a, b) => Number(a) - Number(b) : undefined));
  if (categories.length <= MOST_CATEGORIES) draft.categories = categories;
  return categories;
}

/** Writes a whole file to `path`. Returns false, having dropped the types at fault, if a later row does not fit one. */
async function writeDraft(path: string, spool: RowGroups, drafts: Draft[], { run }: WriteContext): Promise<boolean> {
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
    for await (const columns of spool.read()) {
      const chunks: RowGroup["columns"] = [];
      for (const [i, draft] of drafts.entries()) {
        const { texts, codes } = columns[i];
        let values = valuesOf(texts, draft.candidates[0]);
        for (; !values; values = valuesOf(texts, draft.candidates[0])) {
          draft.candidates.shift();
          isValid &&= rowCount === 0;
        }
        if (draft.candidates[0].children) draft.breaksArrowType ||= !values.every(suitsArrow[i]);
        // The pass goes on without writing, so that one more pass is enough for all columns.
        if (isValid)
          chunks.push(...writeChunks(bytes, draft.candidates[0], { values, codes }, extendCategories(draft, texts)));
        await flush();
      }
      const size = chunks.reduce((total, { meta_data }) => total + (meta_data?.total_uncompressed_size ?? 0n), 0n);
      groups.push({ columns: chunks, total_byte_size: size, num_rows: BigInt(columns[0].codes.length) });
      rowCount += columns[0].codes.length;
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

async function convert(spool: RowGroups, folder: ScratchFolder, writing: WriteContext): Promise<void> {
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
  let spool: RowGroups | undefined;
  return {
    async write(batch) {
      if (batch.columns.length === 0) throw cannotWrite(description, "the table has no columns; add some");
      folder ??= await createScratchFolder(`a draft of ${description}`, run.temporaryFolder);
      spool ??= new RowGroups(folder, batch);
      await spool.add(batch, run);
    },
    finish: async () => folder && spool && convert(spool, folder, writing),
    release: async () => folder?.discard(),
  };
}
