/**
 * What Arrow and pandas add to a Parquet footer. Only that tells durations from integers and categories from strings, and
 * names time zones, nullable types and the index.
 */
import * as arrow from "@uwdata/flechette";
import type { KeyValue } from "hyparquet";
import { z } from "zod";
import type { Dialect } from "../../../table/dialect.js";
import type { ParquetField } from "../../../table/origin.js";
import { elementOfType } from "./types.js";

const ARROW_KEY = "ARROW:schema";
const PANDAS_KEY = "pandas";

const pandasColumnShape = z.object({
  name: z.json(),
  field_name: z.string().nullish(),
  pandas_type: z.string(),
  numpy_type: z.string(),
  metadata: z.record(z.string(), z.json()).nullish(),
});

/** Other keys are dropped, since `attributes` holds whatever a user attached to the real frame. */
const pandasShape = z.object({
  index_columns: z.array(
    z.union([z.string(), z.object({ kind: z.string(), name: z.json(), start: z.int(), stop: z.int(), step: z.int() })]),
  ),
  column_indexes: z.array(pandasColumnShape).default([]),
  columns: z.array(pandasColumnShape),
  pandas_version: z.string().optional(),
});
type Pandas = z.infer<typeof pandasShape>;

/** This metadata is optional, so a column's Parquet type serves where it is damaged. */
function unlessDamaged<T>(text: string | undefined, parse: (text: string) => T): T | undefined {
  try {
    return text === undefined ? undefined : parse(text);
  } catch {
    return undefined;
  }
}

const parsePandas = (text?: string): Pandas | undefined =>
  unlessDamaged(text, (json) => pandasShape.parse(JSON.parse(json)));

const parseArrow = (text?: string): arrow.Schema | undefined =>
  unlessDamaged(text, (base64) => arrow.tableFromIPC(new Uint8Array(Buffer.from(base64, "base64"))).schema);

function formatArrow(fields: arrow.Field[], metadata?: Map<string, string>): string {
  const stream = arrow.tableToIPC(new arrow.Table({ fields, metadata }, []), { format: "stream" }) as Uint8Array;
  // Eight bytes end the stream, and are no part of its first message.
  return Buffer.from(stream.subarray(0, -8)).toString("base64");
}

/** Keeps the metadata that defines a type. Other entries may hold values, as Polars' lists of categories do. */
function typeOnly(field: arrow.Field): arrow.Field {
  const entries = [...(field.metadata ?? [])].filter(([key]) => key.startsWith("ARROW:extension:"));
  const type = "children" in field.type ? { ...field.type, children: field.type.children.map(typeOnly) } : field.type;
  return { ...field, type: type as arrow.DataType, metadata: new Map(entries) };
}

/** Sets the two things that pandas counts: the rows of a range index, and a column's categories. */
function withCounts(pandas: Pandas, rows: number, categoriesOf: (name: unknown) => number): Pandas {
  return {
    ...pandas,
    index_columns: pandas.index_columns.map((index) =>
      typeof index === "string" ? index : { ...index, stop: index.start + rows * index.step },
    ),
    columns: pandas.columns.map((column) => {
      const count = column.pandas_type === "categorical" && { num_categories: categoriesOf(column.field_name) };
      return count ? { ...column, metadata: { ...column.metadata, ...count } } : column;
    }),
  };
}

export interface FrameTypes extends Pick<Dialect, "arrow" | "pandas"> {
  /** The names of the columns that Arrow reads as categories. */
  readonly categorical: ReadonlySet<string>;
}

/** The types in a footer's metadata, without anything that depends on the rows. */
export function readFrameTypes(entries: readonly KeyValue[] = []): FrameTypes {
  const valueAt = (wanted: string): string | undefined => entries.find(({ key }) => key === wanted)?.value;
  const [schema, pandas] = [parseArrow(valueAt(ARROW_KEY)), parsePandas(valueAt(PANDAS_KEY))];
  const fields = schema?.fields ?? [];
  const encoded = schema && unlessDamaged("", () => formatArrow(fields.map(typeOnly)));
  return {
    ...(encoded && { arrow: { columns: fields.length, schema: encoded } }),
    ...(pandas && { pandas: JSON.stringify(withCounts(pandas, 0, () => 0)) }),
    categorical: new Set(fields.filter(({ type }) => type.typeId === arrow.Type.Dictionary).map(({ name }) => name)),
  };
}

const ARROW_UNITS = { MILLIS: 1, MICROS: 2, NANOS: 3 } as const;

/** The type that Arrow gives a field of a file that does not describe it. */
function arrowField({ name, type, required, children }: ParquetField): arrow.Field {
  const members = children?.map(arrowField) ?? [];
  const choose = (): arrow.DataType => {
    if (type === "STRUCT") return arrow.struct(members);
    if (type === "LIST") return arrow.list(members[0]);
    if (type === "MAP") return arrow.map({ ...members[0], nullable: false }, members[1]);
    const { logical_type: logical, type_length: length } = elementOfType(type);
    if (logical?.type === "INTEGER") return arrow.int(logical.bitWidth as 8, logical.isSigned);
    if (logical?.type === "DECIMAL")
      return arrow.decimal(logical.precision, logical.scale, logical.precision > 38 ? 256 : 128);
    if (logical?.type === "TIME") return arrow.time(ARROW_UNITS[logical.unit]);
    if (logical?.type === "TIMESTAMP")
      return arrow.timestamp(ARROW_UNITS[logical.unit], logical.isAdjustedToUTC ? "UTC" : null);
    const plain: Record<string, () => arrow.DataType> = {
      VARCHAR: arrow.utf8,
      JSON: arrow.utf8,
      BOOLEAN: arrow.bool,
      FLOAT16: arrow.float16,
      FLOAT: arrow.float32,
      DOUBLE: arrow.float64,
      DATE: arrow.dateDay,
      NULL: arrow.nullType,
      INT96: () => arrow.timestamp(ARROW_UNITS.NANOS),
    };
    return plain[type]?.() ?? (length ? arrow.fixedSizeBinary(length) : arrow.binary());
  };
  return arrow.field(name, choose(), !required);
}

function fieldAt(schema: arrow.Schema | undefined, name: string, position: number): arrow.Field | undefined {
  const own = schema?.fields[position];
  return own?.name === name ? own : schema?.fields.find((field) => field.name === name);
}

/** Whether a parsed value meets what Arrow and pandas demand beyond Parquet: a list's fixed size, or an interval's order. */
function meets({ type, metadata }: arrow.Field, value: unknown): boolean {
  if (typeof value !== "object" || value === null || !("children" in type)) return true;
  const members = type.children as arrow.Field[];
  if (Array.isArray(value)) {
    if (type.typeId === arrow.Type.FixedSizeList && value.length !== type.stride) return false;
    return type.typeId === arrow.Type.Map || value.every((item) => meets(members[0], item));
  }
  const record = value as Record<string, number | bigint | null>;
  if (metadata?.get("ARROW:extension:name") !== "pandas.interval")
    return members.every((member) => meets(member, record[member.name]));
  return record.left === null || record.right === null ? record.left === record.right : record.left <= record.right;
}

/** For each column, a test of whether a value may be read with the Arrow type that the column came with. */
export function arrowTests(dialect: Dialect | undefined, names: readonly string[]): ((value: unknown) => boolean)[] {
  const schema = parseArrow(dialect?.arrow?.schema);
  return names.map((name, position) => {
    const field = fieldAt(schema, name, position);
    return (value) => !field || meets(field, value);
  });
}

/** Fake values may be more than the codes of the real categories can number. */
function withRoomFor(categories: number, field: arrow.Field): arrow.Field {
  const { type } = field;
  if (type.typeId !== arrow.Type.Dictionary || categories < 2 ** (type.indices.bitWidth - 1)) return field;
  return { ...field, type: { ...type, indices: arrow.int32() } };
}

export interface WrittenColumn {
  readonly field: ParquetField;
  /** Whether it has the type that it was read with. */
  readonly isAsRead: boolean;
  readonly categories?: readonly string[];
}

/** The metadata of an output. It may lack some of the input's columns, or have others, or other types for some. */
export function frameMetadata(
  dialect: Dialect | undefined,
  columns: readonly WrittenColumn[],
  rows: number,
): KeyValue[] {
  const schema = parseArrow(dialect?.arrow?.schema);
  // Earlier models hold the metadata of pandas only within Arrow's.
  const pandas = parsePandas(dialect?.pandas ?? schema?.metadata?.get(PANDAS_KEY));
  const entries = new Map<string, string>();
  if (pandas) {
    const byName = new Map(columns.map((column) => [column.field.name, column]));
    const columnOf = (name: unknown): WrittenColumn | undefined => byName.get(String(name));
    const listed = new Set(pandas.columns.map(({ name, field_name }) => field_name ?? name));
    const kept: Pandas = {
      ...pandas,
      index_columns: pandas.index_columns.filter((index) => typeof index !== "string" || columnOf(index)?.isAsRead),
      // A new column's name is a string, which need not suit the others.
      column_indexes: columns.every(({ field }) => listed.has(field.name)) ? pandas.column_indexes : [],
      columns: pandas.columns.filter(({ name, field_name }) => columnOf(field_name ?? name)?.isAsRead),
    };
    entries.set(PANDAS_KEY, JSON.stringify(withCounts(kept, rows, (name) => columnOf(name)?.categories?.length ?? 0)));
  }
  if (schema) {
    const fields = columns.map(({ field, isAsRead, categories = [] }, i) => {
      const read = isAsRead && fieldAt(schema, field.name, i);
      return read ? withRoomFor(categories.length, typeOnly(read)) : arrowField(field);
    });
    const encoded = unlessDamaged("", () => formatArrow(fields, new Map(entries)));
    if (encoded) entries.set(ARROW_KEY, encoded);
  }
  return [...entries].map(([key, value]) => ({ key, value }));
}
