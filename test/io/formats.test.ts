import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openSink, openSource } from "../../src/io/files/formats.js";
import { failure, grid, readTable, scratchFile, scratchFolder, writeTable } from "../support.js";
import { runScript } from "./support.js";

test.each(["table.txt", "TABLE.CSV", "table.data", "table"])("%s is read as CSV", async (name) => {
  expect(grid(await readTable(scratchFile("a,b\n1,2\n", name)))).toEqual([
    ["a", "b"],
    ["1", "2"],
  ]);
});

test("a missing file, a folder and another format's name are refused on opening", async () => {
  const folder = scratchFolder();
  await expect(openSource(join(folder, "x.csv"))).rejects.toMatchObject(
    failure("cannot_read", /x\.csv": there is no such file/),
  );
  await expect(openSource(folder)).rejects.toMatchObject(failure("cannot_read", /is a folder/));
  await expect(openSource(scratchFile("", "x.xls"))).rejects.toMatchObject(failure("cannot_read", /".xls" files/));
});

test.each([
  ["gzip", gzipSync("a,b\n")],
  ["JSON", Buffer.from('[{"a": 1}]')],
  ["HTML", Buffer.from("<!DOCTYPE html>\n<html>")],
  ["workbook", Buffer.from("PK\x03\x04")],
  ["binary", Uint8Array.of(97, 1, 0, 7, 2)],
])("%s content is refused whatever the file is called", async (kind, bytes) => {
  await expect(readTable(scratchFile(bytes))).rejects.toMatchObject(
    failure("invalid_data", new RegExp(`${kind}.*; \\w+`)),
  );
});

test.each(["x.XLS", "x.sqlite", "x.parquet.gz", "x"])("the output %s is refused", async (name) => {
  const folder = scratchFolder();
  await expect(openSink(join(folder, name), [])).rejects.toMatchObject(
    failure("cannot_write", /end the name in \.csv/),
  );
  expect(readdirSync(folder)).toEqual([]);
});

test.each([
  [";", "x.tsv", "\t"],
  ["\t", "x.csv", ","],
  [";", "x.csv", ";"],
  ["\t", "x.txt", "\t"],
])("input separated by %j is written to %s with %j", async (from, name, to) => {
  const path = join(scratchFolder(), name);
  await writeTable(path, await readTable(scratchFile(`a${from}b\r\n1${from}2\r\n`)));
  expect(readFileSync(path, "utf8")).toBe(`a${to}b\r\n1${to}2\r\n`);
});

test.each([
  "printf 'a;b\\n1;2\\n' | program -- - -",
  "printf 'a;b\\n1;2\\n' | program /dev/stdin /dev/stdout",
  "program <(printf 'a;b\\n1;2\\n') >(cat)",
])("a pipe can be read twice and leaves nothing behind: %s", async (line) => {
  const folder = scratchFolder();
  const script = `
    const source = await openSource(process.argv[1]);
    const sink = await openSink(process.argv[2], [process.argv[1]]);
    for (const pass of [1, 2]) for await (const batch of source.batches(new Run())) await sink.write(batch);
    await sink.commit();`;
  expect(await runScript(folder, script, line)).toEqual({ status: 0, stdout: "a;b\n1;2\n1;2\n", stderr: "" });
  expect(readdirSync(folder)).toEqual([]);
});

test("waiting for silent standard input can be aborted", async () => {
  const folder = scratchFolder();
  const script = `
    const batches = (await openSource("-")).batches(new Run({ signal: AbortSignal.timeout(100) }));
    await batches.next().catch((error) => console.log(error.code));`;
  expect(await runScript(folder, script)).toEqual({ status: 0, stdout: "aborted\n", stderr: "" });
  expect(readdirSync(folder)).toEqual([]);
});
