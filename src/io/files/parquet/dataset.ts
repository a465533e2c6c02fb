/** Joins the files of a Parquet table into one FROM clause for DuckDB. Usually there is one file. */
import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { pushTo, sum } from "../../../base/arrays.js";
import { quoteAll, quotePath } from "../../../base/text.js";
import type { ParquetField } from "../../../table/origin.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { isAddressable, sqlPath } from "../../duckdb.js";
import { checkSize, expandsTooFar, mostExpanded } from "../../limits.js";
import type { Temporary } from "../../temporary.js";
import { type PartFile, type ReadContext, warnAbout } from "../format.js";
import { checkSignature, PARQUET, readHead } from "../signature.js";
import { type FrameTypes, readFrameTypes } from "./arrow.js";
import { copyWithRawColumns, type Footer, readFooter } from "./footer.js";
import { readCategories } from "./pages.js";
import { fieldOfNode } from "./types.js";
import { cellParser } from "./values.js";

/** A streamed file may exceed the limit on cells, if that many are plausible for its size. */
const MOST_CELLS_PER_BYTE = 1000;

export interface DatasetColumn {
  /** The file's own name: DuckDB changes those that are blank or differ in case. */
  readonly name: string;
  /** Undefined if its type is not written back, or differs between the parts. */
  readonly field?: ParquetField;
  readonly categories?: string[];
}

export interface ParquetDataset {
  readonly footers: readonly Footer[];
  readonly columns: readonly DatasetColumn[];
  readonly frame: FrameTypes;
  readonly rowCount: number;
  /** Its bytes, and those that it may expand to. */
  readonly size: number;
  readonly limit: number;
  /** The FROM clause, which calls the columns c0, c1 and so on. */
  readonly from: string;
}

/** DuckDB would read a decimal of more than 38 digits as a double, so it is given its bytes instead. */
export const isWideDecimal = (field?: ParquetField): boolean =>
  Number(/^DECIMAL\((\d+)/.exec(field?.type ?? "")?.[1]) > 38;

interface OpenPart extends PartFile {
  readonly footer: Footer;
  /** By a key that tells columns of the same name apart. */
  readonly columns: ReadonlyMap<string, DatasetColumn>;
}

async function openPart(part: PartFile, { path, description, parts }: ReadContext): Promise<OpenPart> {
  const own = parts ? `the part ${quotePath(relative(path, part.path))} of ${description}` : description;
  if (parts) checkSignature(await readHead(part.path), own, PARQUET);
  const footer = await readFooter(part.path, own);
  checkSize(own, footer.columns.length, 0);
  const columns = new Map<string, DatasetColumn>();
  for (const node of footer.columns) {
    let key = node.element.name;
    while (columns.has(key)) key += "\0";
    columns.set(key, { name: node.element.name, field: fieldOfNode(node) });
  }
  return { ...part, footer, columns };
}

/** The columns of all parts. One that a part lacks is null there, and a part without values in one does not set its type. */
function uniteColumns(parts: readonly OpenPart[], reading: ReadContext): Map<string, DatasetColumn> {
  const versions = new Map<string, DatasetColumn[]>();
  for (const { columns } of parts) for (const [key, column] of columns) pushTo(versions, key, column);
  const differing: string[] = [];
  const united = [...versions].map(([key, all]): [string, DatasetColumn] => {
    const typed = all.filter(({ field }) => field?.type !== "NULL");
    const { name, field } = typed[0] ?? all[0];
    const optional = (own?: ParquetField): ParquetField | undefined => {
      const { required: _, ...rest } = own ?? {};
      return own && (rest as ParquetField);
    };
    const isAlike = typed.every((other) => isDeepStrictEqual(optional(other.field), optional(field)));
    if (!isAlike || all.length < parts.length) differing.push(name);
    const isRequired = all.length === parts.length && all.every((other) => other.field?.required);
    return [key, { name, field: isAlike ? (isRequired ? field : optional(field)) : undefined }];
  });
  if (differing.length > 0) {
    const outcome = "it is null where a part lacks it, and has a type that holds them all";
    const message = `the parts of ${reading.description} differ in ${quoteAll(differing)}: ${outcome}`;
    warnAbout(reading, "parts_differ", message);
  }
  return new Map(united);
}

/** The columns that only the folders' names hold, each with the narrowest type that spells its values as they are. */
function partitionColumns(parts: readonly OpenPart[], stored: ReadonlyMap<string, unknown>): Map<string, string> {
  const values = new Map<string, (string | null)[]>();
  for (const { partition } of parts)
    for (const [key, value] of partition) if (!stored.has(key)) pushTo(values, key, value);
  const forms = {
    INTEGER: /^(?:0|-?[1-9]\d*)$/,
    BIGINT: /^(?:0|-?[1-9]\d*)$/,
    DATE: /^\d{4}-\d\d-\d\d$/,
    BOOLEAN: /^/,
  };
  const typeOf = (texts: (string | null)[]): string =>
    Object.entries(forms).find(([type, form]) => {
      const parse = cellParser({ name: "", type });
      return texts.every((text) => text === null || (form.test(text) && parse(text) !== undefined));
    })?.[0] ?? "VARCHAR";
  return new Map([...values].map(([name, texts]) => [name, typeOf(texts)]));
}

/** Selects from parts that have the same columns, whose files lie at `paths`. */
function selectSql(
  parts: readonly OpenPart[],
  paths: readonly string[],
  stored: ReadonlyMap<string, DatasetColumn>,
  partitions: ReadonlyMap<string, string>,
): string {
  const positions = new Map([...parts[0].columns.keys()].map((key, position) => [key, position]));
  const values = [...stored.keys()].map((key) => (positions.has(key) ? `p${positions.get(key)}` : "NULL"));
  for (const [name, type] of partitions) {
    const texts = parts.map(({ partition }) => partition.find(([key]) => key === name)?.[1] ?? null);
    values.push(
      `([${texts.map((text) => (text === null ? "NULL" : sqlString(text)))}]::${type}[])[file_index::BIGINT + 1]`,
    );
  }
  return `SELECT ${values.map((value, i) => `${value} AS c${i}`)}
    FROM read_parquet([${paths.map(sqlPath)}], hive_partitioning=false) AS source(${[...positions.values()].map((i) => `p${i}`)})`;
}

async function categorised(column: DatasetColumn, parts: readonly OpenPart[], frame: FrameTypes) {
  if (!frame.categorical.has(column.name) || column.field?.type !== "VARCHAR") return column;
  const categories = new Set<string>();
  for (const { footer } of parts) for (const each of await readCategories(footer, column.name)) categories.add(each);
  return { ...column, categories: [...categories] };
}

/** Checks the limits. Any temporary files that the FROM clause reads are added to `copies`, for the caller to discard. */
export async function openDataset(reading: ReadContext, copies: Temporary[]): Promise<ParquetDataset> {
  const { path, description, mostHeld, run } = reading;
  const parts: OpenPart[] = [];
  for (const part of reading.parts ?? [{ path, partition: [] }]) {
    parts.push(await openPart(part, reading));
    await run.pause();
  }
  const footers = parts.map(({ footer }) => footer);
  const stored = uniteColumns(parts, reading);
  const partitions = partitionColumns(parts, stored);
  const width = stored.size + partitions.size;
  const size = sum(footers.map((footer) => footer.size));
  const rowCount = sum(footers.flatMap(({ metadata }) => metadata.row_groups.map(({ num_rows }) => Number(num_rows))));
  checkSize(description, width, rowCount, width * rowCount <= MOST_CELLS_PER_BYTE * size ? mostHeld : undefined);
  const limit = mostExpanded(size, { floor: 256, ceiling: mostHeld && Infinity });
  const expanded = sum(footers.flatMap(({ chunks }) => chunks.map((chunk) => Number(chunk.total_uncompressed_size))));
  if (expanded > limit) throw expandsTooFar(description, limit);

  const alike = new Map<string, { part: OpenPart; path: string }[]>();
  for (const part of parts) {
    const wide = [...part.columns.keys()].flatMap((key, position) => {
      return isWideDecimal(stored.get(key)?.field) && isWideDecimal(part.columns.get(key)?.field) ? position : [];
    });
    const copy = wide.length > 0 || !isAddressable(part.path) ? await copyWithRawColumns(part.footer, wide) : undefined;
    if (copy) copies.push(copy);
    pushTo(alike, JSON.stringify(part.footer.metadata.schema.slice(1)), { part, path: copy?.path ?? part.path });
  }
  const selects = [...alike.values()].map((group) =>
    selectSql(
      group.map(({ part }) => part),
      group.map((each) => each.path),
      stored,
      partitions,
    ),
  );
  const frame = readFrameTypes(footers[0].metadata.key_value_metadata);
  const columns: DatasetColumn[] = [];
  for (const column of stored.values()) columns.push(await categorised(column, parts, frame));
  for (const name of partitions.keys()) columns.push({ name });
  return { footers, columns, frame, rowCount, size, limit, from: `(${selects.join(" UNION ALL ")})` };
}
