/** What a submitter leaves in the shared folder for its workers: all that a task needs, and no path or URL. */

import { z } from "zod";
import { quote } from "../../base/text.js";
import { partTasks } from "../../cluster/parts.js";
import type { Task } from "../../cluster/workspace.js";
import { catalogueShape } from "../../io/sql/catalogue.js";
import { guideShape } from "../../relational/guide.js";
import { relationShape } from "../../relational/synthesis/spec.js";
import { wholeShape } from "../../relational/synthesis/whole.js";
import type { Declaration } from "../../schema/schema.js";
import type { TrainingSummary } from "../../synthesizer/fit.js";
import { tableSpecShape } from "../../synthesizer/table-model.js";
import { type Cell, STORAGES } from "../../table/column.js";
import { columnSchemaShape } from "../../table/column-schema.js";
import { dialectShape } from "../../table/dialect.js";
import { originShape } from "../../table/origin.js";
import { Table } from "../../table/table.js";
import { MOST_PARTS } from "../options/definitions.js";
import { optionShapes, STAGES } from "../options/parse.js";

const tableShape = z.strictObject({
  columns: z.array(
    z.strictObject({
      name: z.string(),
      storage: z.enum(STORAGES),
      cells: z.custom<readonly Cell[]>(Array.isArray),
      codes: z.custom<Uint32Array>((codes) => codes instanceof Uint32Array),
      origin: originShape.optional(),
      schema: columnSchemaShape.optional(),
    }),
  ),
  dialect: dialectShape.optional(),
  rowCount: z.int().min(0),
});
type PlainTable = z.infer<typeof tableShape>;

const tablesShape = z.map(z.string(), tableShape);

/** The settings of sampling that a request carries as they are. */
const SAMPLE_OPTIONS = STAGES.sample.filter(
  (name) => name !== "given" && name !== "continue" && name !== "controllers" && name !== "shard",
);

const sampleShape = z.strictObject({
  kind: z.literal("sample"),
  release: z.string(),
  /** The bytes of a model file. */
  model: z.custom<Uint8Array>((bytes) => bytes instanceof Uint8Array),
  given: z.union([tableShape, tablesShape]).optional(),
  options: z.strictObject(optionShapes(SAMPLE_OPTIONS)).partial(),
  parts: z.int().min(1).max(MOST_PARTS),
  /** About how many rows are generated in all. */
  rows: z.number(),
  extension: z.string().regex(/^(?:\.[a-z0-9]+){0,2}$/),
});
export type SampleRequest = z.infer<typeof sampleShape>;

const fitShape = z.strictObject({
  kind: z.literal("fit"),
  release: z.string(),
  tables: tablesShape,
  declarations: z.custom<ReadonlyMap<string, Declaration>>((declarations) => declarations instanceof Map),
  /** With `hideRare`, whose substitutes depend on the SQL types. */
  catalogue: catalogueShape.optional(),
  /** Present if the tables are a sample. */
  whole: wholeShape.optional(),
  options: z.strictObject(optionShapes([...STAGES.profile, ...STAGES.train])).partial(),
  /** The table of each task. */
  names: z.array(z.string()),
});
export type FitRequest = z.infer<typeof fitShape>;

export const requestShape = z.discriminatedUnion("kind", [sampleShape, fitShape]);

const floatsShape = z.custom<Float32Array>((values) => values instanceof Float32Array);
const weightsShape = z.record(z.string(), floatsShape);

/** What a worker makes of one of a database's tables. */
export const trainedShape = z.strictObject({
  spec: relationShape,
  model: z.strictObject({ spec: tableSpecShape, weights: weightsShape }),
  guide: z.strictObject({ spec: guideShape, weights: weightsShape }).optional(),
  training: z.custom<TrainingSummary>((summary) => summary instanceof Object),
});

export function tasksOf(request: SampleRequest | FitRequest): Task[] {
  return request.kind === "fit"
    ? request.names.map((name) => ({ name: `table ${quote(name)}`, file: "table", isPublic: false }))
    : partTasks(request.parts, request.extension);
}

export function packTable({ columns, dialect, rowCount }: Table): PlainTable {
  const plain = columns.map(({ name, storage, cells, codes, origin, schema }) => {
    return { name, storage, cells, codes, origin, schema };
  });
  return { columns: plain, dialect, rowCount };
}

export function unpackTable({ columns, dialect, rowCount }: PlainTable): Table {
  return new Table(columns, dialect, rowCount);
}

export function mapTables<From, To>(tables: ReadonlyMap<string, From>, convert: (table: From) => To): Map<string, To> {
  return new Map([...tables].map(([name, table]) => [name, convert(table)]));
}
