/** TypeScript declarations of the rows that a table or a database generates. */

import { indices, sum } from "../base/arrays.js";
import { Run } from "../base/run.js";
import { WHOLE } from "../base/shard.js";
import type { ModelContents } from "../io/model-file.js";
import { type Catalogue, catalogueIn, nameOf } from "../io/sql/catalogue.js";
import { resolveWithHistory } from "../pii/entity.js";
import { resolveTables, withInferences } from "../pii/profile.js";
import type { Cell } from "../table/column.js";
import { wordsOf } from "../table/inference/column-name.js";
import { distinctNames, valuesOf } from "../table/objects.js";
import { isNumeric } from "../table/quantity.js";
import { isPlaceholder } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import type { Dataset } from "./pipeline/read.js";
import { samplerOf } from "./pipeline/sample.js";

/** A table's columns, whose `cells` are examples of every kind of value that they hold. */
interface ExampleTable {
  readonly name: string;
  readonly columns: readonly TypedColumn[];
}

/** A column with one row for each cell that it uses, and for each of some `others`. */
function withCells(column: TypedColumn, others: readonly Cell[]): TypedColumn {
  const cells = [...new Set([...Array.from(column.codes, (code) => column.cells[code]), ...others])];
  return { ...column, cells, codes: indices(cells.length) };
}

/** The real tables, in which a column that is ignored or has a fixed value also has what generated rows get. */
function examplesOfData({ tables, declarations, single }: Dataset, minCount?: number): ExampleTable[] {
  const inferences = single
    ? new Map([
        [single.name, resolveWithHistory(single.table, declarations.get(single.name) ?? {}, { minCount }).inferences],
      ])
    : resolveTables(tables, declarations, { minCount });
  return [...tables].map(([name, table]) => ({
    name,
    columns: withInferences(table, inferences.get(name) ?? []).columns.map((column) => {
      const isNull = column.schema.value === null || column.schema.type === "ignore";
      return withCells(column, isNull ? [null] : []);
    }),
  }));
}

/** About so many rows are drawn from a model to see what its ids and fake values look like. */
const EXAMPLE_ROWS = 1000;

/** Some generated rows of each table, with all the values that its codecs list. */
async function examplesOfModel(model: ModelContents, run: Run): Promise<ExampleTable[]> {
  const specs = model.database?.tables.map(({ spec }) => spec);
  const scale = Math.min(1, EXAMPLE_ROWS / sum((specs ?? [model.tables[0].spec]).map(({ rowCount }) => rowCount)));
  // Warnings about these rows would be about no output of the user's.
  const quiet = Object.assign(new Run({ signal: run.signal, threads: 1 }), { seed: 0 });
  for await (const { tables } of (await samplerOf(model, { scale }, quiet)).blocks(WHOLE)) {
    return [...tables].map(([name, table]) => {
      const learned = model.database?.tables.find(({ spec }) => spec.name === name);
      const own = learned ? learned.model : model.tables[0];
      const columns = table.columns.map((column, position) => {
        const listed = column.schema.value === undefined && own?.codecOf(position) ? own.cellsOf(position) : [];
        const isOptional = learned?.spec.links.some(
          ({ columns, nulls, type }) => nulls > 0 && !type && columns.includes(position),
        );
        return withCells(column, [...listed.filter((cell) => !isPlaceholder(cell)), ...(isOptional ? [null] : [])]);
      });
      return { name, columns };
    });
  }
  return [];
}

const ORDER = ["string", "number", "bigint", "boolean", "Date", "Json", "null"];

/** The type of a column that has no value to tell it by. */
function declaredType({ origin, schema }: TypedColumn, parse: boolean): string {
  const kind = origin?.kind ?? (isNumeric(schema.type) ? "number" : "text");
  if (kind === "number" || kind === "boolean") return kind;
  if (parse && kind === "json") return "Json";
  return parse && (kind === "date" || kind.startsWith("timestamp")) ? "Date" : "string";
}

function typeOf(column: TypedColumn, isNullable: boolean, parse: boolean): string {
  const nameOfType = (value: unknown): string => {
    if (value === null) return "null";
    if (value instanceof Date) return "Date";
    return typeof value === "object" || (parse && column.origin?.kind === "json") ? "Json" : typeof value;
  };
  const types = new Set([...valuesOf(column, { parse }).map(nameOfType), ...(isNullable ? ["null"] : [])]);
  if (types.size === Number(types.has("null"))) types.add(declaredType(column, parse)).add("null");
  return ORDER.filter((type) => types.has(type)).join(" | ");
}

const keyOf = (name: string): string => (/^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name));

function typeNamesOf(tables: readonly ExampleTable[]): string[] {
  const capitalised = (name: string): string =>
    wordsOf(name)
      .replace(/[^a-z ]/g, "")
      .replace(/(?:^| +)(.?)/g, (_, first) => first.toUpperCase());
  return distinctNames(tables.map(({ name }) => `${capitalised(name) || "Table"}Row`));
}

/** The text of a `.d.ts` file. Its `Tables` or, for one table, `Data` is what the library's calls are told that they return. */
function declareTypes(tables: readonly ExampleTable[], isDatabase: boolean, catalogue?: Catalogue): string {
  const names = typeNamesOf(tables);
  const rows = tables.map(({ name, columns }, i) => {
    const declared = catalogue?.tables.find((table) => nameOf(table) === name);
    const isNullable = (column: TypedColumn): boolean =>
      !declared?.primaryKey?.columns.includes(column.name) &&
      (declared?.columns.some(({ name, notNull }) => name === column.name && !notNull) ?? false);
    const keys = distinctNames(columns.map((column) => column.name)).map(keyOf);
    const members = columns.map((column, at) => {
      const [plain, parsed] = [false, true].map((parse) => typeOf(column, isNullable(column), parse));
      return `  ${keys[at]}: ${plain === parsed ? plain : `Parsed extends true ? ${parsed} : ${plain}`};\n`;
    });
    return `export type ${names[i]}<Parsed extends boolean = false> = {\n${members.join("")}};\n`;
  });
  const tableOf = (i: number): string => `Table<${names[i]}, ${names[i]}<true>>`;
  const members = tables.map(({ name }, i) => `  ${keyOf(name)}: ${tableOf(i)};\n`);
  const imports = rows.some((text) => /\bJson\b/.test(text)) ? "Json, Table" : "Table";
  return [
    `// Written by "relddpm inspect --types". Parsed rows are those of toObjects({ parse: true }).\nimport type { ${imports} } from "relddpm";\n`,
    ...rows,
    isDatabase ? `export type Tables = {\n${members.join("")}};\n` : `export type Data = ${tableOf(0)};\n`,
  ].join("\n");
}

export function typesOfData(dataset: Dataset, minCount?: number): string {
  return declareTypes(examplesOfData(dataset, minCount), !dataset.single, dataset.definition.catalogue);
}

export async function typesOfModel(model: ModelContents, run: Run): Promise<string> {
  const { database, tables } = model;
  const catalogue = database ? database.definition.catalogue : catalogueIn(tables[0].spec, tables[0].spec.name);
  return declareTypes(await examplesOfModel(model, run), database !== undefined, catalogue);
}
