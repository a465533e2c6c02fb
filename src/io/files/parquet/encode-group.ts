/** Encodes one row group, apart from all others, so that worker threads can share them. */
import type { ColumnChunk } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import type { Run } from "../../../base/run.js";
import type { Service } from "../../../base/workers.js";
import type { Dialect } from "../../../table/dialect.js";
import type { ParquetField } from "../../../table/origin.js";
import { arrowTests } from "./arrow.js";
import { writeChunks } from "./chunk.js";
import { type CodedTexts, unpackGroup } from "./row-groups.js";
import { cellParser } from "./values.js";

export interface GroupTask {
  /** As `RowGroups` reads it. */
  readonly group: Uint8Array;
  readonly dialect: Dialect | undefined;
  /** Each with the types that may hold its values, best first, and with all its values if it is categorical. */
  readonly columns: readonly { name: string; candidates: readonly ParquetField[]; categories?: string[] }[];
}

export interface EncodedGroup {
  readonly rows: number;
  /** For each column: how many of its first types do not hold its values. Unless all are 0, the group is incomplete. */
  readonly unfit: readonly number[];
  /** For each column: whether a value fits its Parquet type, but not the narrower one that Arrow gave it. */
  readonly breaksArrowType: readonly boolean[];
  readonly bytes: Uint8Array;
  /** Their offsets count from the group's start. */
  readonly chunks: readonly ColumnChunk[];
}

/** Undefined if a text does not fit the type. */
function valuesOf(texts: CodedTexts["texts"], field: ParquetField): unknown[] | undefined {
  const parse = cellParser(field);
  const values = texts.map((text) => (text !== null ? parse(text) : field.required ? undefined : null));
  return values.includes(undefined) ? undefined : values;
}

/** Runs here or on a worker. */
export function serveGroups(_: undefined, run: Run): Service<GroupTask, EncodedGroup> {
  return {
    async call({ group, dialect, columns }) {
      const coded = unpackGroup(group);
      const names = columns.map(({ name }) => name);
      const suitsArrow = arrowTests(dialect, names);
      const bytes = new ByteWriter();
      const chunks: ColumnChunk[] = [];
      const unfit = columns.map(() => 0);
      const breaksArrowType = columns.map(() => false);
      for (const [i, { candidates, categories }] of columns.entries()) {
        const { texts, codes } = coded[i];
        let values = valuesOf(texts, candidates[0]);
        while (!values) values = valuesOf(texts, candidates[++unfit[i]]);
        if (candidates[unfit[i]].children) breaksArrowType[i] = !values.every(suitsArrow[i]);
        if (!unfit.some(Boolean)) chunks.push(...writeChunks(bytes, candidates[0], { values, codes }, categories));
        await run.pause();
      }
      return { rows: coded[0].codes.length, unfit, breaksArrowType, bytes: bytes.getBytes().slice(), chunks };
    },
  };
}

export const GROUP_ENCODER = { module: import.meta.url, open: serveGroups };

/** The description of a chunk whose row group starts at `start`. */
export function placeChunk({ file_offset, meta_data }: ColumnChunk, start: bigint): ColumnChunk {
  const dictionary = meta_data?.dictionary_page_offset;
  return {
    file_offset: start + file_offset,
    meta_data: meta_data && {
      ...meta_data,
      dictionary_page_offset: dictionary === undefined ? undefined : start + dictionary,
      data_page_offset: start + meta_data.data_page_offset,
    },
  };
}
