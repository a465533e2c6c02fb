import type { ColumnSchema } from "../table/column-schema.js";

/**
 * What a foreign key to a table that is not read is declared as, so that every value still has a parent. It is this one
 * object, by which it is told from a user's own declaration.
 */
export const UNREAD_KEY: Partial<ColumnSchema> = Object.freeze({ type: "category" });
