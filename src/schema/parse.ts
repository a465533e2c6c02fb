import { z } from "zod";
import { invalidSchema } from "../base/error.js";
import type { Warning } from "../base/run.js";
import { byName, validate } from "../base/validate.js";
import { type Declaration, declarationShape, SCHEMA_VERSION } from "./schema.js";
import { isSdvMetadata, parseSdvMetadata } from "./sdv-metadata.js";

const versionShape = { version: z.int().min(1).optional() };

/**
 * Validates a schema, or SDV's metadata, into a declaration for each table. A schema that is just one table's object
 * yields that table under the name "".
 */
export function parseDeclarations(
  schema: unknown,
  warn: (warning: Warning) => void = () => {},
): Map<string, Declaration> {
  if (isSdvMetadata(schema)) return parseSdvMetadata(schema, warn);
  const { version, tables } = Object(schema) as { version?: unknown; tables?: unknown };
  if (typeof version === "number" && version > SCHEMA_VERSION) {
    throw invalidSchema(
      `the schema has version ${version}, and this release reads up to ${SCHEMA_VERSION}; upgrade relddpm`,
    );
  }
  const shape =
    tables === undefined
      ? declarationShape.extend(versionShape).transform((table) => new Map([["", table]]))
      : z.strictObject({ tables: byName(declarationShape), ...versionShape }).transform((whole) => whole.tables);
  return validate(shape, schema, "invalid_schema", "the schema");
}
