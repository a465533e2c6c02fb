/** Validates the foreign keys of a schema. It stands apart from their types so that the page can load those without it. */
import { z } from "zod";
import { byName, namesShape } from "../base/validate.js";
import type { DeclaredKey } from "./foreign-keys.js";

const writtenShape = z
  .strictObject({
    columns: namesShape,
    typeColumn: z.string().optional(),
    references: z.union([z.string(), byName(z.string())], "expected a table, or a table for each type"),
    parentColumns: namesShape.optional(),
    expectedCount: z.union([z.number(), z.string()], "expected a number or the name of a column").optional(),
  })
  .refine(
    ({ typeColumn, references }) => typeColumn === undefined || (typeof references !== "string" && references.size > 0),
    'a key with a "typeColumn" needs a table for each type, as in "references": { "Post": "posts" }',
  )
  .refine(
    ({ typeColumn, references }) => typeColumn !== undefined || typeof references === "string",
    'a key that refers to several tables needs a "typeColumn" that chooses among them',
  )
  .refine(
    ({ typeColumn, parentColumns }) => typeColumn === undefined || parentColumns === undefined,
    'a key with a "typeColumn" refers to primary keys, and takes no "parentColumns"',
  )
  .refine(
    ({ typeColumn, columns }) => typeColumn === undefined || !columns.includes(typeColumn),
    'the "typeColumn" must not be among the key\'s "columns"',
  );

export const foreignKeysShape = z.array(writtenShape).transform((keys) =>
  keys.flatMap(({ typeColumn, references, columns, ...rest }): DeclaredKey[] =>
    typeof references === "string"
      ? [{ columns, references, ...rest }]
      : [...references].map(([type, table]) => ({
          columns: [...columns, String(typeColumn)],
          references: table,
          type,
          ...rest,
        })),
  ),
);
