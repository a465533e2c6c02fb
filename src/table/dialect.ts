import { z } from "zod";

export const SEPARATORS = [",", ";", "\t", "|"] as const;
export type Separator = (typeof SEPARATORS)[number];

/** How a delimited text file is spelt. A table and its model carry this along, so that output is spelt like input. */
export const dialectShape = z.strictObject({
  separator: z.enum(SEPARATORS),
  lineEnd: z.enum(["\n", "\r\n", "\r"]),
  byteOrderMark: z.boolean(),
});

export type Dialect = z.infer<typeof dialectShape>;

/** The spelling of a table that did not come from a text file. */
export const DEFAULT_DIALECT: Dialect = { separator: ",", lineEnd: "\n", byteOrderMark: false };
