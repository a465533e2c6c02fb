import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { Database } from "../../src/api/data.js";
import { fit } from "../../src/api/fit.js";
import { loadModel } from "../../src/api/model.js";
import { read, write } from "../../src/api/read-write.js";
import { originShape } from "../../src/table/origin.js";
import { Table } from "../../src/table/table.js";
import { failure, grid, scratchFile, scratchFolder, writeTable } from "../support.js";
import { bytesOf, load, QUICK, query, saved } from "./tables.js";

const typesOf = async (path: string): Promise<unknown[]> =>
  (await query(`SELECT column_type FROM (DESCRIBE FROM '${path}')`)).flat();

describe.each(["csv", "tsv.gz", "json", "jsonl", "parquet", "xlsx"])("%s", (extension) => {
  test("odd names and cells survive", async () => {
    const names = ["a.b", "select", "__proto__", "価格", "A", "a", "", 'it\'s "x"', "7", "n".repeat(200)];
    const cells = ['x\r\n#y, "z"', " <&> ", "_x0041_", "\ufeff😀\u0001", "=1+1", "0042"];
    const table = Table.fromObjects(cells.map((cell) => Object.fromEntries(names.map((name) => [name, cell]))));
    const back = await read(await saved(table, `table.${extension}`), { header: true });
    expect(grid(back)).toEqual(grid(table));
  });

  test("batches are joined", async () => {
    const path = join(scratchFolder(), `table.${extension}`);
    const [first, second] = [[{ n: 1, s: null }], [{ n: 2.5, s: "x" }]];
    await writeTable(path, Table.fromObjects(first), Table.fromObjects(second));
    expect((await read(path)).toObjects()).toEqual([...first, ...second]);
  });
});

describe("a CSV's columns get the types of their schema", () => {
  const content =
    "n;big;exact;price;zip;day;at;ok\n" +
    "1;9007199254740993;0,123456789012345678;1.234,50 €;02139;25.04.2024;2024-01-31T10:00:00+02:00;TRUE\n" +
    "?;1;1,5;2,00 €;10001;03.04.2024;2024-02-01T11:30:00+02:00;FALSE\n";

  test("in JSON", async () => {
    expect(String(await bytesOf(scratchFile(content), "out.jsonl")).split("\n")).toEqual([
      '{"n":1,"big":9007199254740993,"exact":0.123456789012345678,"price":1234.50,"zip":"02139","day":"2024-04-25",' +
        '"at":"2024-01-31T10:00:00+02:00","ok":true}',
      '{"n":null,"big":1,"exact":1.5,"price":2.00,"zip":"10001","day":"2024-04-03","at":"2024-02-01T11:30:00+02:00","ok":false}',
      "",
    ]);
  });

  test("in Parquet", async () => {
    const path = await saved(scratchFile(content), "out.parquet");
    expect((await typesOf(path)).join()).toBe(
      "BIGINT,BIGINT,DECIMAL(38,18),DOUBLE,VARCHAR,DATE,TIMESTAMP WITH TIME ZONE,BOOLEAN",
    );
    expect(grid(await read(path))[1].join()).toBe(
      "1,9007199254740993,0.123456789012345678,1234.5,02139,2024-04-25,2024-01-31 08:00:00+00:00,true",
    );
  });

  test("in Excel, where what a double would change is text", async () => {
    const table = await read(await saved(scratchFile(content), "out.xlsx"));
    expect(table.columns.map(({ origin }) => origin?.kind).join()).toBe(
      "number,mixed,mixed,number,text,date,text,boolean",
    );
    expect(grid(table)[1].slice(0, 6).join()).toBe("1,9007199254740993,0.123456789012345678,1234.5,02139,2024-04-25");
  });
});

describe("JSON", () => {
  test.each([
    ["rows.json", '[{"a": 1}, {"b": "x", "a": null}]'],
    ["rows.json", '{"a": 1}\n{"b": "x"}\n'],
    ["rows.json", '\ufeff{"data": [{"a": 1}, {"b": "x"}]}'],
    ["rows.ndjson", '{"a": 1}\r\n\r\n{"b": "x"}'],
  ])("%s with %j has the union of the keys", async (name, content) => {
    expect((await load(content, name)).table.toObjects()).toEqual([
      { a: 1, b: null },
      { a: null, b: "x" },
    ]);
  });

  test("values keep their digits and types, and rows their key", async () => {
    const content =
      '{"rows":[\n{"big":18446744073709551617,"text":"12","mixed":1,"list":[1.10,{"a":"\\n"}]},\n' +
      '{"big":1.50,"text":"true","mixed":"1","list":null}\n]}\n';
    expect(String(await bytesOf(scratchFile(content, "in.json"), "out.json"))).toBe(content);
  });

  test.each([
    ['[{"a": 1},\n{"a": ', /line 2 .*cut short/],
    ['[{"a": 1},\n]', /line 2 .*comma after a last item/],
    ['[{"a": 1, "a": 2}]', /the key "a" twice/],
    ["[[1, 2]]", /needs a row such as/],
    ['{"a": {"0": 1}}', /orient="records"/],
    ['{"a": [{"x": 1}], "b": [{"x": 1}]}', /second table, "b"/],
  ])("%j is explained", async (content, message) => {
    await expect(load(content, "rows.json")).rejects.toMatchObject(failure("invalid_data", message));
  });
});

describe("Parquet", () => {
  async function typedFile(name = "typed.parquet"): Promise<string> {
    const path = join(scratchFolder(), name);
    await query(`COPY (SELECT (i * 37 % 100)::TINYINT tiny, 4611686018427387905 + i * i * 1000003 big,
      (i * 1234567890123.4567)::DECIMAL(20,4) exact, (i / 7)::FLOAT ratio, (10000 + i % 3)::VARCHAR code, i % 2 = 0 flag,
      DATE '1965-01-31' + (i * i)::INTEGER "day", TIME '10:00:00' + to_minutes(i * 7) clock, [i % 2] list,
      (TIMESTAMP '2024-01-31 10:00:00.12' + to_hours(i * i))::TIMESTAMP_MS stamp,
      TIMESTAMPTZ '2024-01-31 10:00:00+02' + to_hours(i * i) zoned FROM range(40) t(i)) TO '${path}'`);
    return path;
  }

  test("cells are digits and ISO text, and are written back unchanged", async () => {
    const path = await typedFile("d[1].parquet");
    const table = await read(path);
    expect(grid(table)[1].join()).toBe(
      "0,4611686018427387905,0.0000,0.0,10000,true,1965-01-31,10:00:00,[0],2024-01-31 10:00:00.120,2024-01-31 08:00:00+00:00",
    );
    expect(await query(`FROM '${await saved(table, "copy.parquet")}'`)).toEqual(
      await query(`FROM '${await typedFile()}'`),
    );
  });

  test("types last through a saved model", async () => {
    const path = await typedFile();
    const [model, output] = ["model.relddpm", "out.parquet"].map((name) => join(scratchFolder(), name));
    await fit(path, { ...QUICK, output: model });
    await (await loadModel(model)).sample({ output, threads: 1, seed: 1 });
    const origins = async (file: string): Promise<unknown> => (await read(file)).columns.map(({ origin }) => origin);
    expect(await origins(output)).toEqual(await origins(path));
    expect(await query(`SELECT count(*) FROM '${output}' WHERE COLUMNS(*) IS NOT NULL`)).toEqual([["40"]]);
  });

  test("a value that outgrows its type widens it", async () => {
    const [column] = (await load("n\n300\n")).table.columns;
    const table = new Table([{ ...column, origin: { kind: "number", sqlType: "TINYINT" } }]);
    expect(await query(`SELECT n, typeof(n) FROM '${await saved(table, "out.parquet")}'`)).toEqual([["300", "BIGINT"]]);
  });

  test.each(["INTEGER) FROM x; --", "DECIMAL(4,9)", "VARCHAR\n"])("a model cannot carry the type %j", (sqlType) => {
    expect(originShape.safeParse({ kind: "number", sqlType }).success).toBe(false);
  });
});

test("a folder may mix formats, and each table keeps its own", async () => {
  const [input, output] = ["in", "out"].map((name) => join(scratchFolder(), name));
  mkdirSync(input);
  const files = ["a.csv.gz", "b.json", "c.parquet", "d.xlsx", "schema.json"];
  writeFileSync(join(input, files[0]), gzipSync("n\n1\n"));
  for (const file of files.slice(1, 4)) await write([{ n: 1 }], join(input, file));
  writeFileSync(join(input, "schema.json"), '{"tables": {}}');
  await write(input, output);
  expect(readdirSync(output)).toEqual(files);
  const tables = Object.entries(await read<Database>(output)).map(([name, table]) => [name, table.toObjects()]);
  expect(tables).toEqual([..."abcd"].map((name) => [name, [{ n: 1 }]]));
  for (const file of files.slice(1, 4))
    expect(readFileSync(join(output, file))).toEqual(readFileSync(join(input, file)));
  expect(JSON.parse(readFileSync(join(output, "schema.json"), "utf8"))).toEqual({ version: 1, tables: {} });
});
