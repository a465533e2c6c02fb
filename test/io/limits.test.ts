import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { read } from "../../src/api/read-write.js";
import { RelddpmError } from "../../src/base/error.js";
import { Random } from "../../src/base/random.js";
import { Scanner } from "../../src/io/files/csv/scanner.js";
import { LONGEST_CELL, MOST_COLUMNS } from "../../src/io/limits.js";
import { failure, scratchFolder } from "../support.js";
import { bytesOf, load, query } from "./tables.js";
import { STYLE, workbook } from "./workbook.js";

const ROWS = Array.from({ length: 20 }, (_, i) => ({ n: i, text: `é "${i}"`, ok: i % 2 === 0 }));
const keys = (count: number): string[] => Array.from({ length: count }, (_, i) => `"k${i}":1`);

const noise = (count: number): string => {
  const random = new Random("noise");
  return Array.from({ length: count }, () => random.uniform()).join();
};

function withClaimedSize(zip: Uint8Array, size: number): Buffer {
  const bytes = Buffer.from(zip);
  bytes.writeUInt32LE(size, bytes.indexOf("PK\x01\x02") + 24);
  return bytes;
}

test.each<[string, RegExp, () => string | Uint8Array]>([
  ["a.csv", /more than 16,384 columns/, () => "a,".repeat(MOST_COLUMNS + 1)],
  ["a.csv", /line 2 has a cell of more than/, () => `a\n"${"x".repeat(LONGEST_CELL + 1)}`],
  ["a.json", /more than 16,384 columns/, () => `[{${keys(MOST_COLUMNS + 1)}}]`],
  ["a.jsonl", /more than 250,000,000 cells/, () => `{${keys(MOST_COLUMNS)}}\n${"{}\n".repeat(20_000)}`],
  ["a.json", /has a cell of more than/, () => `[{"a":"${"x".repeat(LONGEST_CELL + 1)}"}]`],
  ["a.json", /nests more than 64/, () => `[{"a":${"[".repeat(100_000)}`],
  ["a.csv.gz", /expands to more than 64 MB/, () => Buffer.concat(Array(80).fill(gzipSync("1,2\n".repeat(2 ** 18))))],
  [
    "a.xlsx",
    /expands to more than 64 MB/,
    () => withClaimedSize(workbook({ A: [[` ><v>${noise(10_000)}</v>`]] }), 65 * 2 ** 20),
  ],
  ["a.xlsx", /damaged/, () => withClaimedSize(workbook({ A: [["a"], [1]] }), 60)],
])("%s is refused: %s", async (name, message, make) => {
  await expect(load(make(), name)).rejects.toMatchObject(failure("invalid_data", message));
});

test("a small Parquet file that repeats a long string is refused", async () => {
  const path = join(scratchFolder(), "a.parquet");
  await query(`COPY (SELECT repeat('x', 10000) AS a FROM range(30000)) TO '${path}'`);
  await expect(read(path)).rejects.toMatchObject(failure("invalid_data", /expands to more than 256 MB/));
});

test.each(["csv.gz", "json", "parquet", "xlsx"])("a truncated %s file is refused", async (extension) => {
  const bytes = await bytesOf(ROWS, `a.${extension}`);
  await expect(load(bytes.subarray(0, -30), `a.${extension}`)).rejects.toMatchObject(
    failure("invalid_data", /cut short/),
  );
});

test.each([
  ["csv", "parquet", /is not a Parquet file/],
  ["csv", "xlsx", /is not a workbook/],
  ["csv", "csv.gz", /is not compressed with gzip/],
  ["csv", "json", /where JSON needs/],
  ["parquet", "json", /end its name in \.parquet/],
  ["xlsx", "parquet", /end its name in \.xlsx/],
])("%s called .%s is refused", async (real, claimed, message) => {
  await expect(load(await bytesOf(ROWS, `a.${real}`), `a.${claimed}`)).rejects.toMatchObject(
    failure("invalid_data", message),
  );
});

describe("fuzzing", () => {
  const cell = ` s="${STYLE.stamp}"><v>45322.5</v>`;
  const samples: [string, number, () => Promise<Uint8Array>][] = [
    ["csv", 200, () => bytesOf(ROWS, "a.csv")],
    ["json", 200, async () => Buffer.from('{"rows": [{"a": [1, {"b": "\\n"}], "c": -1.5e3}, {"a": null, "c": "x"}]}')],
    [
      "xlsx",
      300,
      async () =>
        workbook(
          {
            A: [
              ["a", "b"],
              [1, cell],
              ["x", cell],
            ],
          },
          "",
          0,
        ),
    ],
    ["parquet", 25, () => bytesOf(ROWS, "a.parquet")],
  ];

  test.each(samples)("a damaged %s file is read, or refused as invalid", async (extension, numRuns, make) => {
    const sample = await make();
    const path = join(scratchFolder(), `any.${extension}`);
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('",\n{}[]<>/\\09')));
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat(sample.length - 1)), byte), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const bytes = Uint8Array.from(sample);
      for (const [at, value] of changes) bytes[at] = value;
      writeFileSync(path, bytes);
      await read(path, { threads: 1 }).catch((error: unknown) => {
        if (!(error instanceof RelddpmError && error.code === "invalid_data")) throw error;
      });
    });
    await fc.assert(property, { seed: 1, numRuns });
  });

  test("JSON values are those of JSON.parse", async () => {
    const rows = fc.array(fc.record({ a: fc.array(fc.jsonValue({ maxDepth: 3 })), b: fc.string({ unit: "binary" }) }));
    const property = fc.asyncProperty(rows, async (objects) => {
      const text = JSON.stringify(objects, null, 1);
      const { table } = await load(text, "a.json");
      expect(table.toObjects().map(({ a, b }) => ({ a: JSON.parse(String(a)), b }))).toEqual(JSON.parse(text));
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("where CSV is cut into chunks makes no difference", () => {
    const scan = (chunks: string[]): unknown => {
      const scanner = new Scanner("", ",", 0);
      try {
        return [...chunks.flatMap((chunk) => [...scanner.push(chunk, false)]), ...scanner.push("", true)];
      } catch (error) {
        return (error as RelddpmError).message;
      }
    };
    const chunks = fc.array(fc.string({ unit: fc.constantFrom(...'a,"" \r\n'), maxLength: 4 }));
    const property = fc.property(chunks, (pieces) => void expect(scan(pieces)).toEqual(scan([pieces.join("")])));
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
