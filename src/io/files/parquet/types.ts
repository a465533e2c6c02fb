/** Translates between Parquet's schema elements and the types that a column's origin records. */
import type { SchemaElement, SchemaTree } from "hyparquet";
import { isParquetLeaf, type ParquetField } from "../../../table/origin.js";

type Element = Omit<SchemaElement, "name">;

const INTEGERS = { 8: "TINYINT", 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT" } as const;
const UNITS = { MILLIS: "_MS", MICROS: "", NANOS: "_NS" } as const;

function integerElements(): [string, Element][] {
  return ([8, 16, 32, 64] as const).flatMap((bitWidth) =>
    [true, false].map((isSigned): [string, Element] => [
      (isSigned ? "" : "U") + INTEGERS[bitWidth],
      {
        type: bitWidth === 64 ? "INT64" : "INT32",
        converted_type: `${isSigned ? "" : "U"}INT_${bitWidth}`,
        logical_type: { type: "INTEGER", bitWidth, isSigned },
      },
    ]),
  );
}

function timeElements(type: "TIME" | "TIMESTAMP"): [string, Element][] {
  return (["MILLIS", "MICROS", "NANOS"] as const).flatMap((unit) =>
    [false, true].map((isAdjustedToUTC): [string, Element] => [
      type + (isAdjustedToUTC ? "TZ" : "") + UNITS[unit],
      {
        type: type === "TIME" && unit === "MILLIS" ? "INT32" : "INT64",
        converted_type: unit === "NANOS" ? undefined : `${type}_${unit}`,
        logical_type: { type, isAdjustedToUTC, unit },
      },
    ]),
  );
}

/** The types without parameters. */
const ELEMENTS = new Map<string, Element>([
  ...integerElements(),
  ...timeElements("TIME"),
  ...timeElements("TIMESTAMP"),
  ["BOOLEAN", { type: "BOOLEAN" }],
  ["FLOAT", { type: "FLOAT" }],
  ["DOUBLE", { type: "DOUBLE" }],
  ["INT96", { type: "INT96" }],
  ["BLOB", { type: "BYTE_ARRAY" }],
  ["VARCHAR", { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } }],
  ["ENUM", { type: "BYTE_ARRAY", converted_type: "ENUM", logical_type: { type: "ENUM" } }],
  ["JSON", { type: "BYTE_ARRAY", converted_type: "JSON", logical_type: { type: "JSON" } }],
  ["DATE", { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } }],
  ["NULL", { type: "INT32", logical_type: { type: "NULL" } }],
  ["FLOAT16", { type: "FIXED_LEN_BYTE_ARRAY", type_length: 2, logical_type: { type: "FLOAT16" } }],
  ["UUID", { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } }],
  ["INTERVAL", { type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, converted_type: "INTERVAL" }],
]);

/** The schema element of a type without children. */
export function elementOfType(type: string): Element {
  const [, first, second] = (/\((\d+)(?:,(\d+))?/.exec(type) ?? []).map(Number);
  if (type.startsWith("BLOB(")) return { type: "FIXED_LEN_BYTE_ARRAY", type_length: first };
  if (!type.startsWith("DECIMAL")) return ELEMENTS.get(type) as Element;
  const digits = { precision: first, scale: second };
  const stored: Element =
    first <= 18
      ? { type: first <= 9 ? "INT32" : "INT64" }
      : { type: "FIXED_LEN_BYTE_ARRAY", type_length: first <= 38 ? 16 : 32 };
  return { ...stored, ...digits, converted_type: "DECIMAL", logical_type: { type: "DECIMAL", ...digits } };
}

function typeOfElement(element: Element): string | undefined {
  const { type, converted_type: converted, logical_type: logical } = element;
  if (logical?.type === "DECIMAL") return `DECIMAL(${logical.precision},${logical.scale})`;
  if (converted === "DECIMAL") return `DECIMAL(${element.precision},${element.scale ?? 0})`;
  if (logical?.type === "TIME" || logical?.type === "TIMESTAMP")
    return logical.type + (logical.isAdjustedToUTC ? "TZ" : "") + UNITS[logical.unit];
  if (logical?.type === "INTEGER") return (logical.isSigned ? "" : "U") + INTEGERS[logical.bitWidth as 8];
  if (!logical && !converted) {
    if (type === "FIXED_LEN_BYTE_ARRAY") return `BLOB(${element.type_length})`;
    return type === "INT32" ? "INTEGER" : type === "INT64" ? "BIGINT" : type === "BYTE_ARRAY" ? "BLOB" : type;
  }
  const isSame = (other: Element): boolean =>
    logical ? other.logical_type?.type === logical.type : other.converted_type === converted;
  return [...ELEMENTS].find(([, other]) => isSame(other))?.[0];
}

function group(name: string, type: string, children: (ParquetField | undefined)[]): ParquetField | undefined {
  // DuckDB merges a JSON value into the JSON of its parent, where it cannot be told from other values.
  const known = children.filter((child) => child !== undefined && child.type !== "JSON") as ParquetField[];
  return known.length === children.length ? { name, type, children: known } : undefined;
}

/** A node's type, as if it were not repeated. */
function singleField({ element, children }: SchemaTree): ParquetField | undefined {
  const { name } = element;
  if (children.length === 0) {
    const type = typeOfElement(element);
    return type && isParquetLeaf(type) ? { name, type } : undefined;
  }
  const annotation = element.logical_type?.type ?? element.converted_type;
  if (annotation === undefined) return group(name, "STRUCT", children.map(fieldOfNode));
  const [repeated] = children;
  if (annotation.startsWith("MAP") && repeated.children.length === 2 && repeated.children[0].children.length === 0)
    return group(name, "MAP", repeated.children.map(fieldOfNode));
  if (annotation !== "LIST") return undefined;
  // Older writers repeat the element itself, with no group around it.
  const isWrapped = repeated.children.length === 1 && !/^array$|_tuple$/.test(repeated.element.name);
  return group(name, "LIST", [isWrapped ? fieldOfNode(repeated.children[0]) : singleField(repeated)]);
}

/** Undefined for a type that is not written back, such as a variant or a geometry. */
export function fieldOfNode(node: SchemaTree): ParquetField | undefined {
  const { name, repetition_type: repetition } = node.element;
  const field = singleField(node);
  if (repetition === "REPEATED") return group(name, "LIST", [field]);
  return field && repetition === "REQUIRED" ? { ...field, required: true } : field;
}

const SQL_ALIASES: Readonly<Record<string, string>> = {
  "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ",
  "TIME WITH TIME ZONE": "TIMETZ",
  TIMESTAMP_S: "TIMESTAMP",
};

/** Takes a type that has passed `kindOfSqlType`. */
export function fieldOfSqlType(name: string, type: string): ParquetField {
  if (!type.endsWith("[]")) return { name, type: SQL_ALIASES[type] ?? type };
  return { name, type: "LIST", children: [fieldOfSqlType("element", type.slice(0, -2))] };
}

/** A field's part of a file's schema, depth first. */
export function elementsOfField({ name, type, required, children }: ParquetField): SchemaElement[] {
  const own = { name, repetition_type: required ? "REQUIRED" : "OPTIONAL" } as const;
  if (!children) return [{ ...own, ...elementOfType(type) }];
  if (type === "STRUCT") return [{ ...own, num_children: children.length }, ...children.flatMap(elementsOfField)];
  const [first, second] = children;
  const kind = type === "LIST" ? type : "MAP";
  const members: ParquetField[] = second
    ? [
        { ...first, name: "key", required: true },
        { ...second, name: "value" },
      ]
    : [{ ...first, name: "element" }];
  return [
    { ...own, num_children: 1, converted_type: kind, logical_type: { type: kind } },
    { name: second ? "key_value" : "list", repetition_type: "REPEATED", num_children: members.length },
    ...members.flatMap(elementsOfField),
  ];
}
