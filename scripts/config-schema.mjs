// The JSON Schema of a config file, from the definitions of the options and of a schema.
import { z } from "zod";
import { CONFIG_OPTIONS } from "../dist/api/options/config.js";
import { OPTIONS } from "../dist/api/options/definitions.js";
import { declarationShape } from "../dist/schema/schema.js";

/** An object whose keys come from users is parsed into a Map, of which JSON Schema knows nothing. */
function describeMaps({ zodSchema: { def }, jsonSchema }) {
  if (def?.type !== "pipe" || def.out.def.type !== "map") return;
  Object.assign(jsonSchema, { type: "object", additionalProperties: convert(def.out.def.valueType) });
}

/** Leaves out the alternatives that only the library can give, such as a `Model`. */
function convert(shape) {
  const options = { io: "input", target: "draft-7", unrepresentable: "any", override: describeMaps };
  const { $schema: _, ...converted } = z.toJSONSchema(shape, options);
  const isJson = (each) => Object.keys(each).length > 0 && each.const !== null;
  const tidy = (key, value) => {
    // Not every validator knows zod's own formats, or patterns with Unicode properties.
    if (value === "includes" || (key === "pattern" && value.includes("\\p{"))) return undefined;
    if (key === "readOnly" || key === "propertyNames" || Math.abs(value) === Number.MAX_SAFE_INTEGER) return undefined;
    return key === "anyOf" ? value.filter(isJson) : value;
  };
  return JSON.parse(JSON.stringify(converted, tidy));
}

/** `describe` gives the description of an option. */
export function configSchema(describe) {
  const table = { $ref: "#/definitions/table" };
  const tables = { type: "object", additionalProperties: table };
  const version = { type: "integer" };
  const ofTables = { type: "object", properties: { version, tables }, required: ["tables"] };
  const own = {
    schema: { anyOf: [{ type: "string" }, ofTables, table] },
    expect: { type: ["string", "array", "object"] },
  };
  const options = CONFIG_OPTIONS.map((name) => {
    const option = OPTIONS[name];
    return [name, { description: describe(option), ...(own[name] ?? convert(option.shape)) }];
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "relddpm config",
    type: "object",
    properties: {
      $schema: { type: "string" },
      data: { description: "The path or URL of the data, for a command that is given none.", type: "string" },
      ...Object.fromEntries(options),
      tables: { description: "The tables of a schema, in place of `schema`.", ...tables },
      version,
    },
    additionalProperties: false,
    definitions: { table: convert(declarationShape.extend({ version: z.int().optional() })) },
  };
}
