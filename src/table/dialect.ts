import { z } from "zod";

/** How a delimited text file is spelt. A table and its model carry this along, so that output is spelt like input. */
export const dialectShape = z.strictObject({
  separator: z.string().length(1),
  lineEnd: z.enum(["\n", "\r\n", "\r"]),
  byteOrderMark: z.boolean(),
});

export type Dialect = z.infer<typeof dialectShape>;
