import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { read as readFile } from "../../src/api/read-write.js";
import { RelddpmError } from "../../src/base/error.js";
import { Run } from "../../src/base/run.js";
import { openSource } from "../../src/io/files/formats.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import { type Dialect, SEPARATORS } from "../../src/table/dialect.js";
import { Table } from "../../src/table/table.js";
import { failure, grid, readTable, scratchFile, scratchFolder, writeTable } from "../support.js";

const read = async (content: string): Promise<Cell[][]> => grid(await readTable(scratchFile(content)));

async function written(...batches: Table[]): Promise<string> {
  const path = join(scratchFolder(), "out.txt");
  await writeTable(path, ...batches);
  return readFileSync(path, "utf8");
}

describe("reading", () => {
  test("cells come exactly as they are spelt", async () => {
    const cells = ["02", " 1.50 ", "9007199254740993", "NA", "Apt #4", '5" nail', "\\N", "\ufeffx", "価格"];
    expect((await read(`a,b\n${cells.map((cell) => `${cell},x\n`).join("")}`)).slice(1)).toEqual(
      cells.map((cell) => [cell, "x"]),
    );
  });

  test("an empty field is null, and a quoted one is the empty string", async () => {
    expect((await read('a,b,c\n,"",x'))[1]).toEqual([null, "", "x"]);
  });

  test("a quoted cell holds line breaks, separators and quotes", async () => {
    expect((await read('a,b\n"x\r\n#y, ""z""", "padded" \n'))[1]).toEqual(['x\r\n#y, "z"', "padded"]);
  });

  test("names may be blank or repeated", async () => {
    expect((await read(",a,a,A,__proto__\n1,2,3,4,5\n"))[0]).toEqual(["", "a", "a", "A", "__proto__"]);
  });

  test("a header alone is a table without rows", async () => {
    expect(await read("a,b")).toEqual([["a", "b"]]);
  });

  test("an empty line is a row only below a header of one column", async () => {
    expect(await read("\na,b\n\n1,2\n\n")).toEqual([
      ["a", "b"],
      ["1", "2"],
    ]);
    expect(await read("\na\n\n1\n\n")).toEqual([["a"], [null], ["1"], [null]]);
  });

  test("line ends may be mixed", async () => {
    const table = await readTable(scratchFile('\ufeff"a",b\r\n1,"x\r\ny"\n2,3\r#,5'));
    expect(grid(table)).toEqual([
      ["a", "b"],
      ["1", "x\r\ny"],
      ["2", "3"],
      ["#", "5"],
    ]);
    expect(table.dialect).toMatchObject({ separator: ",", lineEnd: "\r\n", byteOrderMark: true });
  });

  test.each([
    ["name;price, net\nx;1,5\n", ";"],
    ["a;b;c,d\n1,2\n", ","],
    ['"a;b;c",d\n', ","],
    ["a|b\n1,5|2,5\n", "|"],
    ["a\nx;y\n", ","],
  ])("the separator of %j is %j", async (content, separator) => {
    expect((await readTable(scratchFile(content))).dialect?.separator).toBe(separator);
  });

  test.each(["d[1].csv", "d?.csv", "*.csv", "it's.csv", "d\\[1].csv"])(
    "the name %s means just that file",
    async (name) => {
      const folder = join(scratchFolder(), "c0=x");
      mkdirSync(folder);
      writeFileSync(join(folder, "d1.csv"), "a\nwrong\n");
      writeFileSync(join(folder, name), "a\nright\n");
      expect(grid(await readTable(join(folder, name)))).toEqual([["a"], ["right"]]);
    },
  );

  test("a cell of several megabytes is kept", async () => {
    const cell = "é".repeat(2_000_000);
    expect((await read(`a,b\nx${cell},1\n`))[1][0] === `x${cell}`).toBe(true);
  });

  test("a large file comes in batches, in order, and can be aborted between them", async () => {
    const rows = Array.from({ length: 150_000 }, (_, row) => `${row},"価格 ""${row % 7}"",\r\nand a second line"\r\n`);
    const content = `a,b\r\n${rows.join("")}`;
    const source = await openSource(scratchFile(content));
    const batches: Table[] = [];
    for await (const batch of source.batches(new Run())) batches.push(batch);
    expect(batches.length).toBeGreaterThan(1);
    expect((await written(...batches)) === content).toBe(true);

    const controller = new AbortController();
    const again = source.batches(new Run({ signal: controller.signal }))[Symbol.asyncIterator]();
    await again.next();
    controller.abort();
    await expect(again.next()).rejects.toMatchObject({ code: "aborted" });
  });
});

describe("bad input", () => {
  test.each([
    ["", /is empty/],
    ["\ufeff\r\n\r\n", /is empty/],
    ["a,b\n1,2\n3\n", /line 3 has 1 cell, but the header has 2; add a comma/],
    ["a;b\n1;2;3", /line 2 has 3 cells, but the header has 2; .* semicolon/],
    ["a,b\n1,2\n3,4,\n", /line 3 has 3 cells/],
    ['a,b\r\n"x\r\ny",2\r\n\r\n"p\r\nq"\r\n', /line 5 has 1 cell/],
    [`a,b\n${"1,2\n".repeat(200_000)}3\n`, /line 200002 has 1 cell/],
    ['a,b\n1,2\n3,"x\n4,5\n', /line 3 opens a quoted cell that is not closed/],
    ['a,b\n3,"x\n4,"y"\n', /line 2 opens a quoted cell that is not closed/],
    ['a,b\n"x"y,2\n', /line 2 .* text after its closing quote/],
    [Buffer.from("a,b\ncaf\xc3\xa9,2\ncaf\xe9,3\n", "latin1"), /neither UTF-8 nor Windows-1252.*--encoding/],
    [Buffer.from("\xef\xbb\xbfa\n\xef\xbf", "latin1"), /is cut short or is not utf-8/],
  ])("is explained (%#)", async (content, message) => {
    await expect(readTable(scratchFile(content))).rejects.toMatchObject(failure("invalid_data", message));
  });

  test("any text is either read or explained as invalid", async () => {
    const path = join(scratchFolder(), "any.csv");
    const text = fc.string({ unit: fc.constantFrom(...'ab,,;"" \n\n\r#\ufeff'), maxLength: 14, size: "max" });
    await fc.assert(
      fc.asyncProperty(text, async (content) => {
        writeFileSync(path, content);
        const result: unknown = await readTable(path).catch((error: unknown) => error);
        expect(result instanceof Table || (result instanceof RelddpmError && result.code === "invalid_data")).toBe(
          true,
        );
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe("writing", () => {
  test.each(['\ufeff;a;a\r\n1,5;"";\r\n"x;y";"q""";#\r\n', "a\tb\r1\t2\r", "a\n\n1\n\n", "a|b\n"])(
    "%j comes back byte for byte",
    async (content) => {
      expect(await written(await readTable(scratchFile(content)))).toBe(content);
    },
  );

  test("values from objects are spelt plainly, under one header", async () => {
    const table = Table.fromObjects([
      { n: 1.5, yes: true, big: 2n ** 64n, text: "" },
      { n: 0, yes: false },
    ]);
    expect(await written(table, table)).toBe(
      `n,yes,big,text\n${'1.5,true,18446744073709551616,""\n0,false,,\n'.repeat(2)}`,
    );
  });

  test("any table survives a round trip", async () => {
    const path = join(scratchFolder(), "any.txt");
    const text = fc.string({ unit: fc.constantFrom(..."a0 ,;\t|\"'\\#\r\n\ufeffé価😀"), maxLength: 5 });
    const dialects: fc.Arbitrary<Dialect> = fc.record({
      separator: fc.constantFrom(...SEPARATORS),
      lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
      byteOrderMark: fc.boolean(),
    });
    const name = text.filter((name) => name.trim() !== "");
    const grids = fc.array(name, { minLength: 1, maxLength: 4 }).chain((names) => {
      const row = fc.array(fc.option(text), { minLength: names.length, maxLength: names.length });
      return fc.tuple(fc.constant(names), fc.array(row, { maxLength: 6 }));
    });
    await fc.assert(
      fc.asyncProperty(grids, dialects, async ([names, rows], dialect) => {
        const columns = names.map((name, position) => ({
          name,
          storage: "text" as const,
          ...buildCells(rows.length, (row) => rows[row][position]),
        }));
        await writeTable(path, new Table(columns, dialect));
        const settled = { header: true, skipRows: 0, keepEmptyRows: true, separator: dialect.separator };
        const table = await readFile(path, settled);
        expect(grid(table)).toEqual([names, ...rows]);
        expect(table.dialect).toMatchObject(dialect);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
