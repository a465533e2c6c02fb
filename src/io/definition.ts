/** The layout of a database, without its rows. A model stores it, so that the output is laid out like the input. */
import { z } from "zod";
import { namesTable } from "./files/formats.js";
import { catalogueShape } from "./sql/catalogue.js";

const fileShape = z.strictObject({
  table: z.string(),
  file: z.string().refine((file) => namesTable(file) && !/^\.|[\p{Cc}/\\]/u.test(file), "expected a table's file name"),
});

export const definitionShape = z.strictObject({
  /** Each table's file, if the database is a folder. */
  files: z.array(fileShape).optional(),
  /** Its tables, types and views, if the database is a SQL one. */
  catalogue: catalogueShape.optional(),
  /** Whether a schema was found or given. */
  hasSchema: z.boolean().optional(),
});

export type Definition = z.infer<typeof definitionShape>;
