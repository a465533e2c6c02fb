/** Reads the metadata JSON of the Synthetic Data Vault (SDV), version 1, as a schema. */

import { z } from "zod";
import { invalidSchema } from "../base/error.js";
import type { Warning } from "../base/run.js";
import { nearestNames, quote } from "../base/text.js";
import { byName, namesShape, validate } from "../base/validate.js";
import type { ColumnSchema, ColumnType, Fake } from "../table/column-schema.js";
import { parseDatePattern } from "../table/date-pattern.js";
import type { Declaration } from "./schema.js";

const columnShape = z.object({
  sdtype: z.string(),
  pii: z.boolean().nullish(),
  datetime_format: z.string().max(100).nullish(),
  computer_representation: z.string().nullish(),
});

const tableShape = z.object({
  columns: byName(columnShape).optional(),
  primary_key: namesShape.nullish(),
  alternate_keys: z.array(namesShape).nullish(),
  sequence_key: namesShape.nullish(),
  sequence_index: z.string().nullish(),
  column_relationships: z.unknown().optional(),
  constraints: z.unknown().optional(),
});

const relationshipShape = z.object({
  parent_table_name: z.string(),
  parent_primary_key: namesShape,
  child_table_name: z.string(),
  child_foreign_key: namesShape,
});

const databaseShape = z.object({ tables: byName(tableShape), relationships: z.array(relationshipShape).nullish() });

const TYPES: ReadonlyMap<string, ColumnType> = new Map([
  ["categorical", "category"],
  ["ordinal", "category"],
  ["boolean", "boolean"],
  ["id", "id"],
  ["text", "text"],
  ["unknown", "text"],
]);

const FAKES: ReadonlyMap<string, Fake> = new Map([
  ["name", "name"],
  ["user_name", "username"],
  ["company", "company"],
  ["url", "url"],
  ["file_name", "file"],
  ["first_name", "firstName"],
  ["last_name", "lastName"],
  ["email", "email"],
  ["phone_number", "phone"],
  ["address", "address"],
  ["street_address", "address"],
  ["credit_card_number", "card"],
  ["iban", "iban"],
  ["bban", "account"],
  ["ssn", "nationalId"],
  ["passport_number", "nationalId"],
  ["date_of_birth", "birthDate"],
]);

/** Python's `strftime` directives. */
const DIRECTIVES: ReadonlyMap<string, string> = new Map(
  "Y=YYYY y=YY m=MM -m=M b=MMM B=MMMM d=DD -d=D a=ddd A=dddd H=HH -H=H I=hh -I=h M=mm S=ss f=SSSSSS p=A z=Z Z=Z"
    .split(" ")
    .map((pair) => pair.split("=") as [string, string]),
);

function toDatePattern(format: string): string | undefined {
  const pattern = format.replace(/%(-?.)|[A-Za-z]+/g, (text, directive?: string) => {
    if (directive !== undefined) return DIRECTIVES.get(directive) ?? "q";
    return text === "T" ? text : `[${text}]`;
  });
  const whole = format.includes("%y") ? `${pattern} from 1969` : pattern;
  return parseDatePattern(whole) && whole;
}

type Warn = (warning: Warning) => void;
type WarnOfColumn = (code: string, message: string) => void;
type SdvTable = z.output<typeof tableShape>;

function toColumn(column: z.output<typeof columnShape>, subject: string, warn: WarnOfColumn): Partial<ColumnSchema> {
  const { sdtype, pii, datetime_format: format, computer_representation: representation } = column;
  if (sdtype === "numerical") return { type: /^U?Int/.test(representation ?? "") ? "integer" : "number" };
  if (sdtype === "datetime") {
    const pattern = format ? toDatePattern(format) : undefined;
    const message = `the datetime_format ${quote(format)} of ${subject} is not understood, so it is inferred`;
    if (format && !pattern) warn("sdv_unknown_format", message);
    return pattern ? { format: pattern } : { type: "datetime" };
  }
  const [type, fake] = [TYPES.get(sdtype), FAKES.get(sdtype)];
  if (type && (type !== "text" || pii !== false)) return { type };
  const isCoordinate = sdtype === "latitude" || sdtype === "longitude";
  if (pii === false) return { type: isCoordinate ? "number" : "category" };
  if (fake) return { type: "text", fake };
  const outcome = isCoordinate
    ? "it is modelled as a number"
    : 'its values are made up in their pattern; set "pii" to false to keep the real ones';
  warn("sdv_unknown_type", `the sdtype ${quote(sdtype)} of ${subject} has no counterpart, so ${outcome}`);
  return { type: isCoordinate ? "number" : "text" };
}

function toDeclaration(
  name: string,
  table: SdvTable,
  foreignKeys: Declaration["foreignKeys"],
  warn: Warn,
  isAlone = true,
) {
  const owner = name === "" ? "" : ` of table ${quote(name)}`;
  const place = name === "" ? {} : { table: name };
  const { sequence_key: entity, sequence_index: order } = table;
  const isKey = ({ columns }: { columns: readonly string[] }): boolean => String(columns) === String(entity);
  // The entity of a related table has to be one of its foreign keys.
  const history = entity && (isAlone || foreignKeys?.some(isKey)) && { entity, ...(order && { order }) };
  const sequence = history ? [] : (["sequence_key", "sequence_index"] as const);
  for (const field of [...sequence, "column_relationships", "constraints"] as const) {
    if ([table[field] ?? []].flat().length === 0) continue;
    warn({ code: "sdv_unused_field", message: `the SDV metadata's ${quote(field)}${owner} is not used`, ...place });
  }
  const keys = [...(table.primary_key ?? []), ...(foreignKeys ?? []).flatMap((key) => key.columns)];
  const columns = [...(table.columns ?? [])]
    .filter(([column]) => !keys.includes(column))
    .map(([column, about]) => {
      const warnOfColumn = (code: string, message: string): void => warn({ code, message, ...place, column });
      return [column, toColumn(about, `column ${quote(column)}${owner}`, warnOfColumn)] as const;
    });
  return {
    ...(table.primary_key && { primaryKey: table.primary_key }),
    ...(foreignKeys && { foreignKeys }),
    ...(table.alternate_keys?.length && { unique: table.alternate_keys }),
    ...(history && { history }),
    columns: new Map(columns),
  };
}

export function isSdvMetadata(schema: unknown): boolean {
  const fields = (value: unknown): Record<string, unknown> => Object(value);
  const hasSdtype = (table: unknown): boolean =>
    Object.values(fields(fields(table).columns)).some((column) => "sdtype" in fields(column));
  const tables = [schema, ...Object.values(fields(fields(schema).tables))];
  return "METADATA_SPEC_VERSION" in fields(schema) || tables.some(hasSdtype);
}

const check = <Shape extends z.ZodType>(shape: Shape, metadata: unknown): z.output<Shape> =>
  validate(shape, metadata, "invalid_schema", "the SDV metadata");

/** The metadata of a single table yields it under the name "". */
export function parseSdvMetadata(metadata: unknown, warn: Warn): Map<string, Declaration> {
  if (!("tables" in Object(metadata)))
    return new Map([["", toDeclaration("", check(tableShape, metadata), undefined, warn)]]);
  const { tables, relationships } = check(databaseShape, metadata);
  const tableNamed = (name: string): SdvTable => {
    const table = tables.get(name);
    if (table) return table;
    throw invalidSchema(
      `a relationship in the SDV metadata names the unknown table ${quote(name)}; ${nearestNames(name, [...tables.keys()])}`,
    );
  };
  for (const { parent_table_name: name, parent_primary_key: key, child_table_name: child } of relationships ?? []) {
    const [parent] = [name, child].map(tableNamed);
    parent.primary_key ??= key;
    if (JSON.stringify(parent.primary_key) === JSON.stringify(key)) continue;
    throw invalidSchema(
      `in the SDV metadata, table ${quote(child)} refers to ${quote(key.join())} of table ${quote(name)}, which is not ` +
        'its primary key; make it the "primary_key", or remove the relationship',
    );
  }
  const keysOf = (name: string): Declaration["foreignKeys"] =>
    relationships
      ?.filter((each) => each.child_table_name === name)
      .map((each) => ({ columns: each.child_foreign_key, references: each.parent_table_name }));
  return new Map(
    [...tables].map(([name, table]) => [name, toDeclaration(name, table, keysOf(name), warn, tables.size === 1)]),
  );
}
