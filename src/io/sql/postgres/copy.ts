/** Rows in the text format of PostgreSQL's COPY. */
import { pipeline } from "node:stream/promises";
import type { Client } from "pg";
import streams from "pg-copy-streams";
import { linesOf } from "../../files/text.js";
import type { TypedValue } from "../../files/typed-value.js";
import type { TableLoad } from "../engine.js";
import { isBytes, type SqlType } from "../types.js";
import { isJsonList, respellList } from "../values.js";

const UNESCAPED: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ESCAPED: Readonly<Record<string, string>> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function readField(field: string): string | null {
  if (!field.includes("\\")) return field;
  return field === "\\N" ? null : field.replace(/\\(.)/gs, (_, letter: string) => UNESCAPED[letter] ?? letter);
}

export async function* copyOut(client: Client, query: string): AsyncGenerator<(string | null)[][]> {
  for await (const lines of linesOf(client.query(streams.to(`COPY (${query}) TO STDOUT`)))) {
    yield lines.map((line) => line.split("\t").map(readField));
  }
}

function arrayLiteral(json: string, { base }: SqlType): string {
  const element = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
  if (base !== "json") return respellList(json, element, (rest) => rest.replaceAll("[", "{").replaceAll("]", "}"));
  return `{${(JSON.parse(json) as unknown[]).map((item) => (item === null ? "NULL" : element(JSON.stringify(item))))}}`;
}

export function spellField(value: TypedValue | null, type: SqlType): string {
  if (value === null) return "\\N";
  let { text } = value;
  if (type.list && isJsonList(text)) text = arrayLiteral(text, type);
  else if (isBytes(type)) text = `\\x${text}`;
  return text.replace(/[\\\n\r\t]/g, (character) => ESCAPED[character]);
}

export async function copyIn(client: Client, place: string, { names, types, rows }: TableLoad): Promise<void> {
  async function* lines(): AsyncGenerator<Buffer> {
    for await (const batch of rows()) {
      const texts = batch.map((row) => `${row.map((value, i) => spellField(value, types[i])).join("\t")}\n`);
      yield Buffer.from(texts.join(""));
    }
  }

  await pipeline(lines(), client.query(streams.from(`COPY ${place} (${names}) FROM STDIN`)));
}
