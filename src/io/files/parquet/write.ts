import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { RowGroup } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { Conveyor } from "../../../base/conveyor.js";
import { RELEASE } from "../../../base/release.js";
import { quote } from "../../../base/text.js";
import { workersFor } from "../../../base/workers.js";
import type { Column } from "../../../table/column.js";
import type { ColumnType } from "../../../table/column-schema.js";
import { kindOfSqlType, type ParquetField } from "../../../table/origin.js";
import { cannotWrite, writing as whileWriting } from "../../errors.js";
import { createScratchFolder, type ScratchFolder } from "../../temporary.js";
import { type WriteContext, type Writer, warnAbout } from "../format.js";
import { DOUBLE_DIGITS, type TypeStatistics } from "../type-statistics.js";
import { frameMetadata } from "./arrow.js";
import { type EncodedGroup, GROUP_ENCODER, placeChunk } from "./encode-group.js";
import { writeFooter } from "./footer.js";
import { type CodedTexts, RowGroups, unpackGroup } from "./row-groups.js";
import { elementsOfField, fieldOfSqlType } from "./types.js";

const MAGIC = Buffer.from("PAR1");
/** Fake values may add categories without end, so no more than these are carried from one row group to the next. */
const MOST_CATEGORIES = 2 ** 16;
/** The row groups that a worker must have to encode to be worth starting, and the memory that it needs for them. */
const GROUPS_PER_WORKER = 2;
const GROUP_BYTES = 200e6;

type Texts = CodedTexts["texts"];

/** A column with the types that may still hold its values, best first. The last one holds any. */
interface Draft {
  readonly name: string;
  /** Its type in its source. */
  readonly own: ParquetField | undefined;
  readonly candidates: ParquetField[];
  /** If it is categorical: the categories so far. */
  categories: string[] | undefined;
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

/** Writes a whole file to `path`. Returns false, having dropped the types at fault, if a row does not fit one. */
async function writeDraft(path: string, spool: RowGroups, drafts: Draft[], { run }: WriteContext): Promise<boolean> {
  const handle = await open(path, "w");
  const groups: RowGroup[] = [];
  let unfit = drafts.map(() => 0);
  let [rowCount, offset] = [0, MAGIC.length];
  const append = async (group: EncodedGroup): Promise<void> => {
    for (const [i, draft] of drafts.entries()) draft.breaksArrowType ||= group.breaksArrowType[i];
    unfit = unfit.map((count, i) => Math.max(count, group.unfit[i]));
    if (unfit.some(Boolean)) return;
    const chunks = group.chunks.map((chunk) => placeChunk(chunk, BigInt(offset)));
    const size = chunks.reduce((total, { meta_data }) => total + (meta_data?.total_uncompressed_size ?? 0n), 0n);
    groups.push({ columns: chunks, total_byte_size: size, num_rows: BigInt(group.rows) });
    [rowCount, offset] = [rowCount + group.rows, offset + group.bytes.length];
    await handle.writeFile(group.bytes);
  };
  const encoding = new Conveyor(GROUP_ENCODER, append, run);
  const workers = workersFor(run, spool.count / GROUPS_PER_WORKER, GROUP_BYTES);
  try {
    await handle.writeFile(MAGIC);
    for (let index = 0; index < spool.count; index++) {
      const group = await spool.read(index);
      const coded = drafts.some(({ categories }) => categories) ? unpackGroup(group) : undefined;
      const columns = drafts.map((draft, i) => {
        const categories = coded && extendCategories(draft, coded[i].texts);
        return { name: draft.name, candidates: draft.candidates, categories };
      });
      await encoding.push({ group, dialect: spool.head.dialect, columns }, workers);
    }
    await encoding.finish();
    for (const [i, count] of unfit.entries()) drafts[i].candidates.splice(0, count);
    if (unfit.some(Boolean)) return false;
    const bytes = new ByteWriter();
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
    await handle.writeFile(bytes.getBytes());
    return true;
  } finally {
    await encoding.release();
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
  await spool.finish();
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
      spool ??= new RowGroups(folder, batch, run);
      await spool.add(batch);
    },
    finish: async () => folder && spool && convert(spool, folder, writing),
    async release() {
      await spool?.release();
      await folder?.discard();
    },
  };
}
