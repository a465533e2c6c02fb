import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support.js";
import { outcomeOf, relddpm, start } from "./support.js";

const OWNERS = "id;pets;age\r\n1;2;30\r\n2;1;41\r\n3;3;52\r\n";
const PETS = "id\towner\tkind\nP1\t1\tcat\nP2\t3\tdog\nP3\t4\tcat\n";
const BRIEF = "--steps 2 --preset fast --seed 1";

function schema(key: object = {}, owners: object = { primaryKey: "id" }): string {
  const foreignKeys = [{ columns: "owner", references: "owners", expectedCount: "pets", ...key }];
  return JSON.stringify({ tables: { owners, pets: { primaryKey: "id", foreignKeys } } });
}

function folderWith(files: Record<string, string> = {}): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, "db"));
  const all = { "owners.csv": OWNERS, "pets.tsv": PETS, "schema.json": schema(), ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, "db", name), text);
  return folder;
}

const textOf = (...path: string[]): string => readFileSync(join(...path), "utf8");

test("complete says what is missing, then writes files like the input's with the real rows first", async () => {
  const folder = folderWith();
  const { status, stderr, stdout } = await relddpm(folder, `complete db -o out ${BRIEF} --json`);
  expect(status).toBe(0);
  expect(stderr).toMatch(/^Found:\n {2}pets\.owner → owners: 1 row of owners missing; 4 rows of pets missing\n/);
  expect(readdirSync(join(folder, "out")).sort()).toEqual(["owners.csv", "pets.tsv", "schema.json"]);
  expect(textOf(folder, "out/owners.csv").replace(OWNERS, "")).toMatch(/^4;\d;\d\d\r\n$/);
  expect(textOf(folder, "out/pets.tsv").replace(PETS, "")).toMatch(/^P4\t1\t(cat|dog)\n(P\d\t\d\t(cat|dog)\n){3,5}$/);
  expect(JSON.parse(stdout).tables[0]).toMatchObject({ name: "owners", realRows: 3, newRows: 1 });
  expect((await relddpm(folder, "complete out --dry-run")).stdout).toContain("nothing missing");
});

test("--only, --only-new and --mark", async () => {
  const folder = folderWith();
  await relddpm(folder, `complete db -o out ${BRIEF} --only pets --only-new --mark made`);
  expect(textOf(folder, "out/owners.csv")).toBe("id;pets;age;made\r\n");
  expect(textOf(folder, "out/pets.tsv")).toMatch(/^id\towner\tkind\tmade\n(P\d\t\d\t\w+\ttrue\n){4}$/);
});

test("without counts, a dry run prints a call that fills the gaps, and writes nothing", async () => {
  const folder = folderWith({
    "schema.json": schema({ expectedCount: undefined }),
    "pets.tsv": `${PETS}P7\t3\tdog\n`.replace("\t4", "\t3"),
  });
  const { stdout } = await relddpm(folder, "complete db -o out --dry-run");
  expect(stdout).toContain("1 childless parent; likely count: pets");
  expect(existsSync(join(folder, "out"))).toBe(false);
  const call = /relddpm (.*)/.exec(stdout)?.[1];
  expect(JSON.parse((await relddpm(folder, `${call} ${BRIEF} --json`)).stdout).newRows).toBe(2);
});

test.each<[string, Record<string, string>, string, RegExp]>([
  ["an unknown table", { "schema.json": schema({ references: "owner" }) }, "", /unknown table "owner".*"owners"/],
  ["an unknown column", { "schema.json": schema({ columns: "ownr" }) }, "", /table "pets".*unknown column "ownr"/],
  ["an unknown count", { "schema.json": schema({ expectedCount: "pet" }) }, "", /"owners".*unknown column "pet"/],
  ["a parent without a key", { "schema.json": schema({}, {}) }, "", /"owners", which has no "primaryKey"/],
  ["a repeated key", { "owners.csv": `${OWNERS}2;1;9\r\n` }, "", /"owners", column "id", rows 2 and 4 .*"2"/],
  ["a missing key", { "owners.csv": `${OWNERS};1;9\r\n` }, "", /"owners", column "id", row 4 has no/],
  [
    "keys of two kinds",
    { "pets.tsv": `${PETS}P4\tO1\tcat\n` },
    "",
    /"pets", column "owner", row 4 .*cannot be compared/,
  ],
  ["a negative count", { "owners.csv": `${OWNERS}5;-1;9\r\n` }, "", /"owners", column "pets", row 4 expects "-1"/],
  ["an absurd count", { "owners.csv": `${OWNERS}5;900000000;9\r\n` }, "", /column "pets", row 4 .*far too many/],
  ["an absurd --expect", {}, " --expect pets.owner=1e9", /"pets", column "owner" expects 1000000000/],
  ["an empty table", { "pets.tsv": "id\towner\tkind\n" }, "", /table "pets" has no rows to learn from/],
  ["no keys", { "schema.json": '{"tables":{"owners":{"primaryKey":"id"}}}' }, "", /no foreign key is declared/],
  ["an unknown --expect", {}, " --expect pet.owner=2", /unknown foreign key "pet.owner".*"pets.owner"/],
  ["an unknown --only", {}, " --only pet", /unknown table "pet"/],
  ["the input as output", {}, " -o db", /same file as the input/],
  ["a file as output", {}, " -o out.csv", /written to a folder/],
])("%s is refused with one message", async (_, files, flags, message) => {
  const folder = folderWith(files);
  const { status, stderr } = await relddpm(folder, `complete db -o out${flags}`);
  expect(stderr).toMatch(message);
  expect([status, stderr.trimEnd().split("\n").length, readdirSync(folder)]).toEqual([2, 1, ["db"]]);
  expect(readdirSync(join(folder, "db"))).toHaveLength(3);
});

test("Ctrl-C leaves no folder", async () => {
  const folder = folderWith();
  const child = start(folder, "complete db -o out --steps 1000000000");
  child.stderr?.on("data", (text) => String(text).includes("learning") && child.kill("SIGINT"));
  expect((await outcomeOf(child)).status).toBe(130);
  expect(readdirSync(folder)).toEqual(["db"]);
});

test("the output's schema has the counts of --expect, and tables from before are warned of", async () => {
  const folder = folderWith();
  mkdirSync(join(folder, "out"));
  writeFileSync(join(folder, "out/old.csv"), "a\n1\n");
  const { stderr } = await relddpm(folder, `complete db -o out ${BRIEF} --expect pets.owner=2`);
  expect(stderr).toContain('also holds "old.csv"');
  expect(JSON.parse(textOf(folder, "out/schema.json")).tables.pets.foreignKeys[0].expectedCount).toBe(2);
});
