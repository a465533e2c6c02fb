import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { openPendingFile, readWholeFile } from "../../src/io/files.js";
import { failure, scratchFile, scratchFolder } from "../support.js";
import { runScript } from "./support.js";

async function put(path: string, text: string): Promise<void> {
  const file = await openPendingFile(path, []);
  await file.write(text);
  await file.commit();
}

describe("readWholeFile", () => {
  test("gives the bytes", async () => {
    expect([...(await readWholeFile(scratchFile(Uint8Array.of(0, 255)), "model"))]).toEqual([0, 255]);
  });

  test("says what was wanted and why it cannot be had", async () => {
    const folder = scratchFolder();
    await expect(readWholeFile(join(folder, "x"), "model")).rejects.toMatchObject(
      failure("cannot_read", /the model ".*x": there is no such file/),
    );
    await expect(readWholeFile(folder, "schema")).rejects.toMatchObject(
      failure("cannot_read", /the schema .* is a folder/),
    );
  });

  test.skipIf(process.getuid?.() === 0)("explains missing permission", async () => {
    const path = scratchFile("x");
    chmodSync(path, 0);
    await expect(readWholeFile(path, "model")).rejects.toMatchObject(failure("cannot_read", /permission/));
  });
});

describe("openPendingFile", () => {
  test("replaces a file only on commit, and keeps its permissions", async () => {
    const path = scratchFile("old");
    chmodSync(path, 0o660);
    const file = await openPendingFile(path, []);
    await file.write("né");
    await file.write(Buffer.from("w"));
    expect(readFileSync(path, "utf8")).toBe("old");
    await file.commit();
    await file.abort();
    expect(readFileSync(path, "utf8")).toBe("néw");
    expect(statSync(path).mode & 0o777).toBe(0o660);
    expect(readdirSync(dirname(path))).toEqual(["table.csv"]);
  });

  test("leaves no trace on abort", async () => {
    const path = scratchFile("old");
    const listeners = process.listenerCount("exit");
    const file = await openPendingFile(path, []);
    await file.write("new");
    await file.abort();
    expect(readFileSync(path, "utf8")).toBe("old");
    expect(readdirSync(dirname(path))).toEqual(["table.csv"]);
    expect(process.listenerCount("exit")).toBe(listeners);
  });

  test.each([
    ["missing/out.csv", /folder does not exist/],
    [".", /is a folder/],
    ["new.csv/", /is a folder/],
    ["table.csv/out.csv", /is a file and not a folder/],
    [`${"x".repeat(300)}.csv`, /too long/],
    ["a\0.csv", /character/],
    ["table.csv", /read-only/],
    ["loop.csv", /loop/],
  ])("refuses an unwritable name at once (%#)", async (name, reason) => {
    const path = scratchFile("old");
    const folder = dirname(path);
    chmodSync(path, 0o444);
    symlinkSync("loop.csv", join(folder, "loop.csv"));
    await expect(openPendingFile(`${folder}/${name}`, [])).rejects.toMatchObject(failure("cannot_write", reason));
    expect(readdirSync(folder).sort()).toEqual(["loop.csv", "table.csv"]);
  });

  test.skipIf(process.getuid?.() === 0)("refuses a read-only folder", async () => {
    const folder = join(scratchFolder(), "locked");
    mkdirSync(folder, 0o555);
    await expect(openPendingFile(join(folder, "out.csv"), [])).rejects.toMatchObject(
      failure("cannot_write", /read-only/),
    );
  });

  test("takes the longest name that the file system does", async () => {
    const path = join(scratchFolder(), "x".repeat(255));
    await put(path, "new");
    expect(readFileSync(path, "utf8")).toBe("new");
  });

  test("refuses an input under any of its names", async () => {
    const input = scratchFile("real");
    symlinkSync(input, `${input}.soft`);
    linkSync(input, `${input}.hard`);
    for (const path of [input, `${input}.soft`, `${input}.hard`]) {
      await expect(openPendingFile(path, ["missing.csv", input])).rejects.toMatchObject(
        failure("cannot_write", /same file as the input/),
      );
    }
  });

  test("refuses an input that the shell has redirected", async () => {
    const folder = dirname(scratchFile("real"));
    const script =
      "await openPendingFile(process.argv[1], [process.argv[2]]).catch((error) => console.error(error.message));";
    expect((await runScript(folder, script, "program table.csv - < table.csv")).stderr).toMatch(
      /same file as standard input/,
    );
    expect((await runScript(folder, script, "program -- - table.csv >> table.csv")).stderr).toMatch(
      /same file as the input/,
    );
  });

  test.each(["table.csv", "absent.csv"])("writes through a link to %s", async (target) => {
    const folder = dirname(scratchFile("old"));
    symlinkSync(target, join(folder, "link.csv"));
    await put(join(folder, "link.csv"), "new");
    expect(lstatSync(join(folder, "link.csv")).isSymbolicLink()).toBe(true);
    expect(readFileSync(join(folder, target), "utf8")).toBe("new");
  });

  const greet =
    'const file = await openPendingFile(process.argv[1], []); await file.write("hello"); await file.commit();';

  test("writes to a named pipe and does not replace it", async () => {
    const folder = scratchFolder();
    const result = await runScript(folder, greet, "mkfifo pipe; cat pipe & program pipe; wait");
    expect(result).toEqual({ status: 0, stdout: "hello", stderr: "" });
    expect(statSync(join(folder, "pipe")).isFIFO()).toBe(true);
  });

  test("appends to the file that /dev/stdout is redirected to", async () => {
    const path = scratchFile("old ");
    await runScript(dirname(path), greet, "program /dev/stdout >> table.csv");
    expect(readFileSync(path, "utf8")).toBe("old hello");
  });

  test.skipIf(!existsSync("/dev/full"))("explains a full disk", async () => {
    const { stderr } = await runScript(scratchFolder(), greet, "program -- - > /dev/full");
    expect(stderr).toMatch(/RelddpmError: cannot write standard output: the disk is full/);
  });

  test("keeps the old file when a write fails half way", async () => {
    const path = scratchFile("old");
    const script = `
      const file = await openPendingFile("table.csv", []);
      await file.write("x".repeat(100000)).catch((error) => console.log(error.code));`;
    expect((await runScript(dirname(path), script, "ulimit -f 1; program")).stdout).toBe("cannot_write\n");
    expect(readFileSync(path, "utf8")).toBe("old");
    expect(readdirSync(dirname(path))).toEqual(["table.csv"]);
  });

  test("removes its temporary file when the process exits", async () => {
    const folder = scratchFolder();
    const script = 'await (await openPendingFile("out.csv", [])).write("half"); process.exit(130);';
    expect((await runScript(folder, script)).status).toBe(130);
    expect(readdirSync(folder)).toEqual([]);
  });

  test("ends quietly when the reader of standard output leaves", async () => {
    const script = `
      const file = await openPendingFile("-", []);
      for (let i = 0; i < 50; i++) await file.write("x".repeat(100000));
      await file.commit();`;
    expect(await runScript(scratchFolder(), script, "program | head -c 3")).toEqual({
      status: 0,
      stdout: "xxx",
      stderr: "",
    });
  });
});
