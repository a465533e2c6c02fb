import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratchFile } from "../support.js";
import { toCsv } from "../tables.js";
import { evaluated, people } from "./support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const relddpm = (...args: string[]) =>
  spawnSync(process.execPath, [MAIN, "evaluate", "--seed", "1", "--threads", "1", ...args], { encoding: "utf8" });

test("the command prints a table with users' text as text, or what the library returns", async () => {
  const [real, synthetic] = [0, 500].map((shift) =>
    scratchFile(toCsv(people(60, "cli").map(({ age, plan }) => ({ "\x1b[2Jage": Number(age) + shift, plan })))),
  );
  const { status, stdout } = relddpm(real, synthetic);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^The synthetic data differs clearly.*\n\ntable +synthetic\n {2}shape error, % +50\.00 {2}fail\n/,
  );
  expect(stdout).toContain("\\u001b[2Jage");
  expect(stdout).not.toContain("\x1b");
  expect(JSON.parse(relddpm(real, synthetic, "--json").stdout)).toEqual(await evaluated(real, synthetic));
});

test("the table has a row for reused text", () => {
  const file = scratchFile(
    toCsv(people(20, "cli").map(({ age }, row) => ({ age, email: `someone${row}@example.org` }))),
  );
  expect(relddpm(file, file).stdout).toMatch(/\n {2}reused text, % +100\.00 {2}fail\n/);
});
