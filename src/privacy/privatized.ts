/** The result of the private stage. It is plain data, so it holds no reference to a real row, and a checkpoint stores it. */

import { z } from "zod";
import { STORAGES } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { dialectShape } from "../table/dialect.js";
import { originShape } from "../table/origin.js";
import { statementShape } from "./statement.js";

const columnShape = z
  .strictObject({
    name: z.string(),
    storage: z.enum(STORAGES),
    origin: originShape.optional(),
    cells: z.array(cellShape),
    // A shape for each of millions of codes would be slow.
    codes: z.custom<number[]>(Array.isArray),
  })
  .refine(
    ({ cells, codes }) => codes.every((code) => Number.isInteger(code) && code >= 0 && code < cells.length),
    "expected codes of its cells",
  );

const tableShape = z
  .strictObject({
    name: z.string(),
    /** The noisy number of real rows, which need not be that of the drawn ones. */
    rowCount: z.int().min(0),
    dialect: dialectShape.optional(),
    columns: z.array(columnShape).min(1),
  })
  .refine(
    ({ columns }) => columns.every(({ codes }) => codes.length === columns[0].codes.length),
    "expected whole rows",
  );

export const privatizedShape = z
  .strictObject({
    statement: statementShape,
    /** Rows that were drawn from the private fit. */
    tables: z.array(tableShape).min(1),
    /** The text of a schema file that settles their types and keys. */
    schema: z.string(),
  })
  .brand<"privatized">();

/** Only `privatize` and the reader of a checkpoint give a value of this type. */
export type Privatized = z.infer<typeof privatizedShape>;
