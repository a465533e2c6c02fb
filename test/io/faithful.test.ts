/** Cells that a file stores in another way than it shows them, and doubts that must not pass in silence. */
import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inspect } from "../../src/api/inspect.js";
import { read, write } from "../../src/api/read-write.js";
import { Scanner } from "../../src/io/files/csv/scanner.js";
import { Parser } from "../../src/io/files/json/parser.js";
import { LONGEST_ROW } from "../../src/io/limits.js";
import { reserveTemporary } from "../../src/io/temporary.js";
import { Table } from "../../src/table/table.js";
import { grid, scratchFile, scratchFolder } from "../support.js";
import { built, runScript } from "./support.js";
import { bytesOf, load, saved } from "./tables.js";
import { STYLE, workbook } from "./workbook.js";

describe("a sheet", () => {
  test("has a merged value in each of its cells, except in a title or a total", async () => {
    const rows = [
      ["Sales"],
      ["region", "shop", "q1", "q2"],
      ["north", "a", 1, 2],
      [null, "b", 3],
      [null, "c", 5, 6],
      ["south", null, 7, 8],
      ["Total", null, 16, 19],
    ];
    const sheet = await load(workbook({ A: rows }, "", 6, ["A1:D1", "A3:A5", "C4:D4", "A7:B7"]), "a.xlsx");
    expect(sheet.rows.join(" ")).toBe("region,shop,q1,q2 north,a,1,2 north,b,3,3 north,c,5,6 south,,7,8");
  });

  test("shows the zeros of codes in CSV, and keeps them numbers in a workbook", async () => {
    const cells = (value: number): string[] =>
      [STYLE.zip, STYLE.masked].map((style) => ` s="${style}"><v>${value}</v>`);
    const path = scratchFile(workbook({ A: [["zip", "code"], cells(2139), cells(123456)] }), "a.xlsx");
    expect(String(await bytesOf(path, "out.csv"))).toBe("zip,code\n02139,021-39\n123456,1234-56\n");
    const [zip] = (await read(await saved(path, "out.xlsx"))).columns;
    expect(zip).toMatchObject({ origin: { kind: "number", numberFormat: "00000" } });
    expect(zip.cells).toContain("02139");
  });
});

describe("the apostrophe before a formula", () => {
  test("also guards a column name", async () => {
    expect(String(await bytesOf([{ "=2+2": 1, "-": 2 }], "out.csv"))).toBe("'=2+2,-\n1,2\n");
    expect(String(await bytesOf([{ "@timestamp": 1, "@SUM(A2)": 2 }], "out.csv"))).toBe("@timestamp,'@SUM(A2)\n1,2\n");
  });

  test("is no part of the value, whether the rows are real or generated", async () => {
    const cell = fc.string({ unit: fc.constantFrom(..."'=@-a1, "), minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(cell, fc.array(cell, { minLength: 1 }), fc.nat(3), async (name, cells, real) => {
      const { columns } = Table.fromObjects(cells.map((text, n) => ({ n: `r${n}`, [`${name}x`]: text })));
      const table = new Table(columns, undefined, cells.length, real);
      expect(grid(await read(await saved(table, "out.csv"), { header: true, skipRows: 0 }))).toEqual(grid(table));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("stays in real rows that had it", async () => {
    const content = "n,'=a,b\n1,'@web,@web\n2,'tis,=1\n";
    expect(String(await bytesOf(scratchFile(content), "out.csv"))).toBe(content);
  });
});

test.each([
  [true, "apple pear plum fig kiwi lime"],
  [true, "Oslo,cold Rome,warm Cairo,hot Lima,mild Quito,wet Perth,dry"],
  [false, "fruit Pear Plum Fig Kiwi Lime"],
  [false, "name pear plum fig kiwi lime"],
  [false, "fruit pear plum pear plum pear plum"],
])("a header of plain words is doubted (%s) in %j", async (isDoubted, lines) => {
  const { warnings } = await load(lines.replaceAll(" ", "\n"));
  expect(warnings).toMatch(isDoubted ? /looks like the cells below it; if it is a row, pass --no-header/ : /^$/);
});

test("categories that look alike are all named", async () => {
  const states = ["closed", " closed ", "Closed", "caf\u00e9", "cafe\u0301", "open"];
  const { warningDetails } = await inspect(Array.from({ length: 60 }, (_, row) => ({ state: states[row % 6] })));
  expect(warningDetails.map(({ message }) => message)).toEqual([
    expect.stringContaining(
      '" closed ", which count as two, as do "closed" and "Closed", "caf\u00e9" and "cafe\u0301" (with decomposed accents);',
    ),
  ]);
});

test.each([
  ["n,due_date\n1,45325\n2,45587\n", /serial numbers of days/],
  ["n,salary\n1,45325\n2,45587\n", /^$/],
  ["n,a,b\n-,$,\n1,2,3\n2,3,4\n3,4,5\n4,5,6\n5,6,7\n", /line 2 is read as a row, but looks like units/],
  ["n,state\n1,\u001b[32mon\u001b[0m\n2,on\n3,on\u200b\n", /which count as two, as do/],
])("%j is told %s", async (content, message) => {
  const { warningDetails } = await inspect(scratchFile(content));
  expect(warningDetails.map((warning) => warning.message).join()).toMatch(message);
});

test("Ctrl-C ends a computation that never yields", async () => {
  const { stdout } = await runScript(
    scratchFolder(),
    `const { allowInterrupts, interruptible } = await import(${built("base/interrupt")});
    process.on("SIGINT", () => console.log("late"));
    allowInterrupts(() => console.log("told"));
    try {
      interruptible(() => interruptible(() => { process.kill(process.pid, "SIGINT"); for (;;); }));
    } catch (error) {
      console.log(error.code);
    }`,
  );
  expect(stdout).toBe("told\naborted\n");
});

test("a row may be as long as the limit, and no longer", async () => {
  const csv = (length: number): string => `${`"${"x".repeat(2 ** 23 - 3)}",`.repeat(8).slice(0, -1)} `.padEnd(length);
  const scan = (length: number): number => [...new Scanner("", ",", 0).push(`${csv(length)}\r\n`, true)].length;
  expect(scan(LONGEST_ROW)).toBe(1);
  expect(() => scan(LONGEST_ROW + 1)).toThrow(/line 1 has more than 67,108,864 characters/);

  async function* text(): AsyncGenerator<string> {
    yield `{${" ".repeat(LONGEST_ROW - 1)}}`;
  }
  const parser = new Parser("", text());
  await parser.refill();
  expect(() => parser.row(() => parser.open("{", "}"))).toThrow(/row of more than 67,108,864/);
});

describe("a temporary file", () => {
  test("of a killed run is removed by the next, and that of a running one is not", async () => {
    const folder = scratchFolder();
    await runScript(folder, 'await openPendingFile("out.csv", []); process.kill(process.pid, "SIGKILL");');
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^\.relddpm-/)]);
    const running = reserveTemporary(scratchFolder(), "out.csv");
    writeFileSync(running.path, "");
    for (const each of [folder, join(running.path, "..")]) await write([{ n: 1 }], join(each, "out.csv"));
    expect([readdirSync(folder), existsSync(running.path)]).toEqual([["out.csv"], true]);
    await running.discard();
  });

  test("from another machine goes only if it is old and for the same output", async () => {
    const folder = scratchFolder();
    const leave = (output: string, age: number): string => {
      const temporary = reserveTemporary(scratchFolder(), output);
      const path = join(folder, temporary.path.replace(/.*\.relddpm-\w+/, ".relddpm-00000000"));
      writeFileSync(path, "");
      utimesSync(path, 0, Date.now() / 1000 - age);
      void temporary.discard();
      return path;
    };
    const paths = [leave("out.csv", 3600), leave("out.csv", 0), leave("other.csv", 3600)];
    await write([{ n: 1 }], join(folder, "out.csv"));
    expect(paths.map(existsSync)).toEqual([false, true, true]);
  });
});

test("a machine that the runtime lacks is told the supported ones", async () => {
  const { stdout } = await runScript(
    scratchFolder(),
    `const { compile } = await import(${built("tensor/program")});
    Object.defineProperty(process, "arch", { value: "riscv64" });
    await compile({ x: [1] }, ({ x }) => ({ y: x })).catch((error) => console.log(error.code, error.message));`,
  );
  expect(stdout).toMatch(/^device_failed .*riscv64.*not Alpine.*not Intel/);
});
