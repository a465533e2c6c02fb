import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { tableFromIPC } from "@uwdata/flechette";
import { parquetMetadata } from "hyparquet";
import { PageTypes } from "hyparquet/src/constants.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { ByteWriter } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import type { Database } from "../../src/api/data.js";
import { fit } from "../../src/api/fit.js";
import { loadModel } from "../../src/api/model.js";
import { read, write } from "../../src/api/read-write.js";
import { Run } from "../../src/base/run.js";
import { openSink, openSource } from "../../src/io/files/formats.js";
import { writeFooter } from "../../src/io/files/parquet/footer.js";
import { buildCells, type Cell, type Column } from "../../src/table/column.js";
import { type Origin, originShape } from "../../src/table/origin.js";
import { Table } from "../../src/table/table.js";
import { failure, grid, scratchFolder } from "../support.js";
import { load, QUICK, query, saved } from "./tables.js";

/** Written by scripts/make-parquet-fixtures.py. */
const fixture = (name: string): string =>
  fileURLToPath(new URL(`../fixtures/parquet/${name}.parquet`, import.meta.url));
const footerOf = (path: string) => parquetMetadata(new Uint8Array(readFileSync(path)).buffer);
const entryOf = (path: string, wanted: string): string =>
  footerOf(path).key_value_metadata?.find(({ key }) => key === wanted)?.value ?? "";
const arrowFields = (path: string) =>
  tableFromIPC(new Uint8Array(Buffer.from(entryOf(path, "ARROW:schema"), "base64"))).schema.fields.map(
    ({ name, type, nullable }) =>
      JSON.stringify({ name, type, nullable }, (key, value) => (key === "metadata" ? 0 : value)),
  );
const origins = (table: Table): unknown[] => table.columns.map(({ origin }) => origin);
const columnOf = (name: string, origin: Origin, cells: Cell[]): Column => ({
  name,
  storage: "text",
  origin,
  ...buildCells(cells.length, (row) => cells[row]),
});

async function written(table: Table): Promise<{ path: string; warnings: string[] }> {
  const [path, warnings] = [join(scratchFolder(), "out.parquet"), [] as string[]];
  await write(table, path, { onWarning: (text) => warnings.push(text) });
  return { path, warnings };
}

describe("what pandas writes", () => {
  test.each(["numbers", "times", "text", "nested", "arrow_only"])("%s are copied with their types", async (name) => {
    const { table, warnings } = await load(readFileSync(fixture(name)), "in.parquet");
    const copy = await written(table);
    const back = await read(copy.path);
    expect([warnings, ...copy.warnings]).toEqual([""]);
    expect(origins(back)).toEqual(origins(table));
    expect(await query(`FROM '${copy.path}'`)).toEqual(await query(`FROM '${fixture(name)}'`));
    expect(arrowFields(copy.path)).toEqual(arrowFields(fixture(name)));
    const { attributes, creator, ...pandas } = JSON.parse(entryOf(fixture(name), "pandas"));
    expect(JSON.parse(entryOf(copy.path, "pandas")).index_columns).toEqual(pandas.index_columns);
  });

  test("nanoseconds in a zone, and decimals of 60 digits, keep every digit", async () => {
    const [times, numbers] = [await read(fixture("times")), await read(fixture("numbers"))];
    expect(times.toObjects()[0].utc_ns).toMatch(/^2024-\d\d-\d\d \d\d:\d\d:\d\d\.000000\d{3}\+00:00$/);
    const wide = numbers.columns.find(({ name }) => name === "decimal256")?.cells.filter((cell) => cell !== null);
    expect(wide).toContain(`-1${"1234567890".repeat(3)}.${"9".repeat(20)}`);
  });

  test("a model keeps the order of categories, but no fakes' real values and no attributes", async () => {
    const [model, output] = ["model.relddpm", "out.parquet"].map((name) => join(scratchFolder(), name));
    await fit(fixture("people"), { ...QUICK, output: model });
    await (await loadModel(model)).sample({ rows: 200, output, threads: 1, seed: 1 });
    expect((await read(output)).columns[0].origin?.categories).toEqual(["low", "medium", "high", "singular", "unused"]);
    expect(JSON.parse(entryOf(output, "pandas")).index_columns).toMatchObject([{ start: 0, stop: 200 }]);
    // Arrow's codes of eight bits would not number 200 addresses.
    expect(JSON.parse(arrowFields(output)[1]).type.indices.bitWidth).toBe(32);
    const schema = Buffer.from(entryOf(output, "ARROW:schema"), "base64");
    expect(`${readFileSync(model)}${readFileSync(output)}${schema}`).not.toMatch(/clinic\.test|confidential/);

    const set = { [(await read(output)).columnNames[0]]: "other" };
    await (await loadModel(model)).sample({ rows: 5, set, output, threads: 1 });
    expect((await read(output)).columns[0].origin?.categories).toEqual(["other"]);
    await (await fit(fixture("people"), { ...QUICK, set })).sample({ rows: 5, output, threads: 1 });
    expect((await read(output)).columns[0].origin?.categories).toEqual(["other"]);

    for (const protection of [{ hideRare: 5 }, { epsilon: 8 }]) {
      await fit(fixture("people"), { ...QUICK, ...protection, output: model });
      expect(String(readFileSync(model))).not.toMatch(/singular|unused/);
    }
  });

  test("the other columns keep their types when one is left out and one is added", async () => {
    const { columns, dialect } = await read(fixture("times"));
    const added = columnOf("new", { kind: "boolean" }, Array(12).fill(true));
    const { path } = await written(new Table([...columns.slice(1), added], dialect));
    expect(arrowFields(path).slice(0, -1)).toEqual(arrowFields(fixture("times")).slice(1));
    expect(JSON.parse(entryOf(path, "pandas")).columns).toHaveLength(columns.length - 1);
  });

  test.each([
    ["nested", "interval", '{"left":5,"right":4}', /do not fit its Arrow type/],
    ["arrow_only", "fixed_list", "[1,2,3]", /do not fit its Arrow type/],
    ["nested", "struct", '{"size":1,"other":2}', /do not fit STRUCT, and is written as JSON/],
    ["numbers", "decimal", "1.005", /do not fit DECIMAL\(4,2\)/],
  ])("in %s, a %s of %s changes the type, with a warning", async (file, name, cell, message) => {
    const { columns, dialect } = await read(fixture(file));
    const { origin } = columns.find((column) => column.name === name) as Required<Column>;
    const { path, warnings } = await written(new Table([columnOf(name, origin, [cell])], dialect));
    expect(warnings).toEqual([expect.stringMatching(message)]);
    expect(JSON.parse(String(grid(await read(path))[1][0]))).toEqual(JSON.parse(cell));
  });
});

test("extreme values, and types that pandas lacks, are copied", async () => {
  const path = join(scratchFolder(), "in.parquet");
  await query(`COPY (SELECT * FROM (VALUES
    (DATE 'infinity', TIMESTAMP '-infinity', INTERVAL '14 months 3 days 30:05:06.5', '{"a": 1}'::JSON, 'nan'::FLOAT, ['inf'::DOUBLE]),
    (DATE '0044-03-15 (BC)', TIMESTAMP '1969-12-31 23:59:59.999999', INTERVAL 0 DAY, '[]', 3.4028235e38, [NULL]),
    (DATE '12345-01-01', TIMESTAMP '0001-01-01 (BC) 10:00:00', INTERVAL 1 DAY, NULL, '-inf', [])
  ) t(a, b, c, d, e, f)) TO '${path}'`);
  const copy = await written(await read(path));
  expect(copy.warnings).toEqual([]);
  expect(await query(`SELECT COLUMNS(*)::VARCHAR FROM '${copy.path}'`)).toEqual(
    await query(`SELECT COLUMNS(*)::VARCHAR FROM '${path}'`),
  );
});

test("Spark's timestamps stay INT96", async () => {
  const path = await saved(fixture("spark"), "out.parquet");
  expect(footerOf(path).schema[2].type).toBe("INT96");
  expect(await query(`FROM '${path}'`)).toEqual(await query(`FROM '${fixture("spark")}'`));
});

test("a value in a later row group widens the whole column", async () => {
  const cells = [...Array(2 ** 17).fill("1"), "300"];
  const { path } = await written(new Table([columnOf("n", { kind: "number", sqlType: "TINYINT" }, cells)]));
  expect(await query(`SELECT sum(n)::INT, any_value(typeof(n)) FROM '${path}'`)).toEqual([[2 ** 17 + 300, "BIGINT"]]);
});

test.each(["parquet", "csv"])("a large %s file has the same bytes when three workers encode it", async (format) => {
  const [batches, rows] = [11, 16_000];
  const batchAt = (index: number): Table => {
    const spread = (cells: Cell[]) => ({ cells, codes: new Uint32Array(rows).map((_, row) => row % cells.length) });
    const small = { ...columnOf("n", { kind: "number", sqlType: "TINYINT" }, []), ...spread(["1", null]) };
    const level = columnOf("level", { kind: "text", sqlType: "VARCHAR", categories: ["z"] }, []);
    const own = [
      { ...small, ...spread([index === batches - 1 ? "300" : "1"]) },
      { ...level, ...spread(["z", `=level, ${index}`]) },
    ];
    return new Table([...own, ...Array.from({ length: 22 }, (_, i) => ({ ...small, name: `c${i}` }))]);
  };
  const writtenOn = async (threads: number): Promise<string> => {
    const path = join(scratchFolder(), `${threads}.${format}`);
    const sink = await openSink(path, [], new Run({ threads }));
    for (let index = 0; index < batches; index++) await sink.write(batchAt(index));
    await sink.commit();
    return path;
  };
  const [here, shared] = [await writtenOn(1), await writtenOn(3)];
  expect(readFileSync(shared).equals(readFileSync(here))).toBe(true);
  const sql = `SELECT sum(n)::INT, count(DISTINCT level)::INT, count(c21)::INT FROM '${shared}'`;
  expect(await query(sql)).toEqual([[rows * (batches - 1 + 300), batches + 1, (rows * batches) / 2]]);
});

test("columns of one name and different types are written", async () => {
  const columns = [columnOf("a", { kind: "text" }, ["x"]), columnOf("a", { kind: "number" }, ["1"])];
  expect(grid(await read((await written(new Table(columns))).path)).join(";")).toBe("a,a;x,1");
});

test.each([{ type: "LIST" }, { type: "BIGINT", children: [] }, { type: "DECIMAL(77,0)" }, { type: "VARCHAR[]" }])(
  "a model cannot carry the Parquet type %j",
  (field) => expect(originShape.safeParse({ kind: "json", parquet: { name: "a", ...field } }).success).toBe(false),
);

describe("a file that cannot be read", () => {
  const bytes = readFileSync(fixture("spark"));
  const replaced = (from: string, to: string): Buffer =>
    Buffer.from(bytes.toString("latin1").replace(from, to), "latin1");
  function withChunks(change: (chunk: ReturnType<typeof footerOf>["row_groups"][0]["columns"][0]) => unknown): Buffer {
    const [metadata, footer] = [footerOf(fixture("spark")), new ByteWriter()];
    metadata.row_groups[0].columns.forEach(change);
    writeFooter(footer, metadata);
    return Buffer.concat([bytes, footer.getBytes()]);
  }

  test.each([
    [/a page of column "word" does not match its checksum/, () => replaced("word 7", "word 9")],
    [/cut short, or still being written/, () => bytes.subarray(0, -1)],
    [/is encrypted/, () => Buffer.concat([bytes.subarray(0, -1), Buffer.from("E")])],
    [/compressed with LZO/, () => withChunks(({ meta_data }) => Object.assign(meta_data ?? {}, { codec: "LZO" }))],
    [/only lists those of other files/, () => withChunks((chunk) => Object.assign(chunk, { file_path: "a.parquet" }))],
  ])("is explained: %s", async (message, make) => {
    await expect(load(make(), "a.parquet")).rejects.toMatchObject(failure("invalid_data", message));
  });
});

describe("a folder of parts", () => {
  /** A file without rows is empty. */
  async function folderOf(files: Record<string, object[]>): Promise<string> {
    const folder = join(scratchFolder(), "kind=x[1]", "sales");
    for (const [name, rows] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      if (rows.length > 0) await write(rows, join(folder, name));
      else writeFileSync(join(folder, name), "");
    }
    return folder;
  }

  test("is one table, in the order of their numbers, and gives one file", async () => {
    const folder = await folderOf({
      "part.10.parquet": [{ n: 3 }],
      "part.2.parquet": [{ n: 1 }, { n: 2 }],
      _SUCCESS: [],
    });
    expect(grid(await read(folder)).flat()).toEqual(["n", "1", "2", "3"]);
    const output = join(scratchFolder(), "out");
    await write(folder, output);
    expect(readdirSync(output)).toEqual(["sales.parquet"]);
    await expect(write(folder, join(folder, "part.2.parquet"))).rejects.toMatchObject(
      failure("cannot_write", /same file/),
    );
  });

  test("has the columns of its partitions, also in a fast scan", async () => {
    const folder = await folderOf({
      "year=2023/zip=01234/city=S%C3%A3o%2FP'/a.parquet": [{ n: 1 }, { n: 2 }],
      "year=2024/zip=99999/city=__HIVE_DEFAULT_PARTITION__/a.parquet": [{ n: 3 }],
    });
    expect((await read(folder)).toObjects()).toEqual([
      { n: 1, year: 2023, zip: "01234", city: "São/P'" },
      { n: 2, year: 2023, zip: "01234", city: "São/P'" },
      { n: 3, year: 2024, zip: "99999", city: null },
    ]);
    const scan = await (await openSource(folder)).fastScan?.(() => 1, new Run());
    const years: Cell[] = [];
    for await (const batch of scan?.batches([]) ?? [])
      for (let i = 0; i < batch.rowCount; i++) years.push(batch.cell(1, i));
    expect(years).toEqual(["2023", "2023", "2024"]);
  });

  test("matches columns by name, and warns where the parts differ", async () => {
    const folder = await folderOf({ "part-0.parquet": [{ a: 1, b: "x" }], "part-1.parquet": [{ c: true, a: 2.5 }] });
    const warnings: string[] = [];
    expect((await read(folder, { onWarning: (text) => warnings.push(text) })).toObjects()).toEqual([
      { a: 1, b: "x", c: null },
      { a: 2.5, b: null, c: true },
    ]);
    expect(warnings).toEqual([expect.stringContaining('differ in "a", "b", "c"')]);
  });

  test.each(["20240131_", "20240131_1200_", "1."])("is not one of tables whose names start with %s", async (start) => {
    const folder = await folderOf({ [`${start}orders.parquet`]: [{ n: 1 }], [`${start}users.parquet`]: [{ n: 2 }] });
    expect(Object.keys(await read<Database>(folder))).toEqual([`${start}orders`, `${start}users`]);
  });

  test("is a table within a database, whose own files stay tables", async () => {
    const folder = await folderOf({
      "orders/part-0.parquet": [{ n: 1 }],
      "a.parquet": [{ n: 2 }],
      "b.parquet": [{ n: 3 }],
    });
    expect(Object.keys(await read<Database>(folder))).toEqual(["a", "b", "orders"]);
    await write(folder, `${folder}-copy`);
    expect(readdirSync(`${folder}-copy`)).toEqual(["a.parquet", "b.parquet", "orders.parquet"]);
  });

  test.each([
    ["part-1.parquet", /the part "part-1.parquet" of .* is empty/],
    ["_delta_log/0.json", /Delta Lake table/],
  ])("is refused with an empty %s", async (name, message) => {
    const folder = await folderOf({ "part-0.parquet": [{ n: 1 }], [name]: [] });
    await expect(read(folder)).rejects.toMatchObject(failure("invalid_data", message));
  });
});

test("a shard whose few values do not show a column's type takes it from the schema, in data pages of version 1", async () => {
  const shard = (["number", "integer", "boolean"] as const).map((type) => ({
    name: type,
    storage: "text" as const,
    schema: { type, nulls: [""] },
    ...buildCells(1, () => (type === "number" ? "3" : "")),
  }));
  const { path } = await written(new Table(shard));
  const chunks = footerOf(path).row_groups[0].columns.map(({ meta_data }) => meta_data);
  expect(chunks.map(({ type }) => type)).toEqual(["DOUBLE", "INT64", "BOOLEAN"]);
  const view = new DataView(new Uint8Array(readFileSync(path)).buffer);
  const header = deserializeTCompactProtocol({ view, offset: Number(chunks[0].data_page_offset) });
  expect(PageTypes[header.field_1]).toBe("DATA_PAGE");
});
