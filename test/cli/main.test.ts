import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder, sharedFolder } from "../support.js";
import { customers, toCsv } from "../tables.js";
import { MAIN, outcomeOf, relddpm, start } from "./support.js";

const CSV = toCsv(customers(100));
const HEADER = CSV.slice(0, CSV.indexOf("\n"));
const BRIEF = "--preset fast --steps 10 --seed 1";
const ENDLESS = "--steps 1000000000";

function folderWith(files: Record<string, string | Uint8Array> = {}): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries({ "in.csv": CSV, ...files })) writeFileSync(join(folder, name), content);
  return folder;
}

const textOf = (folder: string, name: string): string => readFileSync(join(folder, name), "utf8");
const linesOf = (text: string): string[] => text.trimEnd().split("\n");
const contentsOf = (folder: string): object =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, textOf(folder, name)]));

test("oversample writes the real rows byte for byte, then new ones, with sparse progress and a summary", async () => {
  const real = `${CSV}41,+7.5,02139,"a, ""b""\nc",9007199254740993,0.123456789012345678,TRUE,no\n`;
  const folder = folderWith({ "in.csv": real });
  const { status, stdout, stderr } = await relddpm(
    folder,
    `oversample in.csv --label churned -o out.csv --guidance 2 ${BRIEF}`,
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  const output = textOf(folder, "out.csv");
  expect(output.slice(0, real.length)).toBe(real);
  expect(output.slice(real.length).match(/,yes\n/g)).toHaveLength(61);
  expect(stderr).toMatch(
    /^training\n.*^sampling\n.*Generated 61 rows.*yes +20 +61 +0\.247\n.*Calibrate it.*Wrote "out.csv" in .*--seed 1\.\n$/ms,
  );
  expect(stderr).not.toContain("\r");
  const [warning, ...progressAndSummary] = linesOf(stderr);
  expect(warning).toMatch(/^warning: column "debt" has 1 value .* which the model leaves out/);
  const progressLines = progressAndSummary.findIndex((line) => line.startsWith("Generated"));
  expect(progressLines).toBeLessThan(8);
});

describe("with a saved model", () => {
  const folder = sharedFolder();
  let fitted: Outcome;
  beforeAll(async () => {
    writeFileSync(join(folder, "in.csv"), CSV);
    fitted = await relddpm(folder, `fit in.csv -o m.relddpm ${BRIEF} --threads 1 --json --quiet`);
  });

  test("fit --json --quiet prints the summary as JSON and nothing else", () => {
    expect(fitted).toMatchObject({ status: 0, stderr: "" });
    expect(JSON.parse(fitted.stdout)).toEqual({
      command: "fit",
      realRows: 100,
      training: {
        preset: "fast",
        steps: 10,
        stoppedBy: "steps",
        rules: [/^\(score IS NULL\) = \(rated IS NULL\)$/, /^NOT \(zip .* plan /].map((sql) => ({
          sql: expect.stringMatching(sql),
          found: true,
          brokenBy: 0,
        })),
      },
      rareValues: ["age", "spend", "score"].map((column) => ({ column, extremes: expect.any(Array) })),
      seed: 1,
      device: expect.stringMatching(/^(?:cpu|webgpu)$/),
      seconds: expect.any(Number),
      output: "m.relddpm",
      warnings: [],
      warningDetails: [],
    });
  });

  test("sample gives the bytes that synthesize gives from standard input to standard output", async () => {
    const sampled = await relddpm(folder, "sample m.relddpm -o sample.csv -n 30 --seed 1 --threads 1 --quiet");
    expect(sampled).toEqual({ status: 0, stdout: "", stderr: "" });
    const piped = await relddpm(folder, `synthesize - -o - --scale 0.3 ${BRIEF} --threads 1`, CSV);
    expect(piped).toMatchObject({ status: 0, stdout: textOf(folder, "sample.csv") });
    expect(linesOf(piped.stdout)).toHaveLength(31);
  });

  test("oversample --model trains only a controller, for any label, with --only-new and --mark", async () => {
    const line =
      "oversample in.csv --model m.relddpm --label plan --guidance 2 --only-new --mark fake -o new.csv --json";
    const { status, stdout, stderr } = await relddpm(folder, line);
    expect(status).toBe(0);
    expect(stderr).toMatch(/^training the controller\n/);
    const missing = CSV.split(",basic,").length - CSV.split(",plus,").length;
    expect(JSON.parse(stdout)).toMatchObject({ command: "oversample", newRows: missing, rows: missing, guidance: 2 });
    const [header, ...rows] = linesOf(textOf(folder, "new.csv"));
    expect(header).toBe(`${HEADER},fake`);
    expect(rows.map((row) => /,plus,.*,true$/.test(row))).toEqual(new Array(missing).fill(true));
  });

  test("inspect describes the model", async () => {
    const { status, stdout } = await relddpm(folder, "inspect m.relddpm");
    expect(status).toBe(0);
    expect(stdout).toMatch(/a model of 100 rows and 8 columns, trained for 10 steps.*zip +category/s);
  });

  test("a reader that stops early is no error", async () => {
    const child = start(folder, "sample m.relddpm -o - -n 8000 --quiet");
    child.stdout?.once("data", () => child.stdout?.destroy());
    expect(await outcomeOf(child)).toMatchObject({ status: 0, stderr: "" });
  });

  test.each([
    ["training", `fit in.csv -o out.relddpm ${ENDLESS}`],
    ["sampling", "sample m.relddpm -o out.csv -n 1000000000"],
  ])("Ctrl-C during %s gives 130 and leaves no output", async (phase, line) => {
    const before = readdirSync(folder);
    const child = start(folder, line);
    child.stderr?.once("data", () => child.kill("SIGINT"));
    const { status, stderr } = await outcomeOf(child);
    expect(status).toBe(130);
    expect(stderr).toMatch(new RegExp(`^${phase}\n`));
    rmSync(join(folder, "out.relddpm.checkpoint"), { force: true });
    expect(readdirSync(folder)).toEqual(before);
  });
});

test("inspect shows the types, and writes a schema that can be corrected and given back", async () => {
  const folder = folderWith();
  const shown = await relddpm(folder, "inspect in.csv -o schema.json");
  expect(shown.stdout).toMatch(/100 rows and 8 columns.*age +integer.*spend +number.*zip +category.*rated +boolean/s);
  const schema = JSON.parse(textOf(folder, "schema.json"));
  schema.tables.in.columns.spend.type = "ignore";
  writeFileSync(join(folder, "schema.json"), JSON.stringify(schema));
  const { stdout } = await relddpm(folder, `synthesize in.csv --schema schema.json -o - ${BRIEF}`);
  expect(linesOf(stdout).filter((line) => /^\d+,,\d{5},/.test(line))).toHaveLength(100);
});

test("--max-time reports the steps that it allowed", async () => {
  const { status, stderr } = await relddpm(folderWith(), `fit in.csv -o m.relddpm ${ENDLESS} --max-time 0.2s`);
  expect(status).toBe(0);
  expect(stderr).toMatch(/as --max-time allowed \(--steps \d+ repeats the run\)/);
});

test("warnings are shown in spite of --quiet", async () => {
  const balanced = "x,y\n1,a\n2,b\n";
  const outcome = await relddpm(scratchFolder(), "oversample - --label y -o - --quiet", balanced);
  expect(outcome).toEqual({
    status: 0,
    stdout: balanced,
    stderr: expect.stringMatching(/^warning: .*balanced already.*\n$/),
  });
});

// No progress may precede the message, so each is found out before training.
test.each<[string, string, RegExp]>([
  ["a missing file", "synthesize gone.csv -o out.csv", /cannot read "gone.csv": there is no such file/],
  ["an empty file", "fit empty.csv -o out.csv", /"empty.csv" is empty/],
  ["a header alone", "synthesize header.csv -o out.csv", /"header.csv" has no rows/],
  ["a ragged row", "synthesize ragged.csv -o out.csv", /"ragged.csv", line 3 /],
  ["an unknown label", "oversample in.csv --label chruned -o out.csv", /"chruned"; the nearest are "churned"/],
  ["a label with one class", "oversample single.csv --label y -o out.csv", /"y" has only the class "a"/],
  ["an output in a missing folder", "oversample in.csv --label churned -o gone/out.csv", /folder does not exist/],
  ["a model in a missing folder", "fit in.csv -o gone/m.relddpm", /folder does not exist/],
  ["the input as output", "synthesize in.csv -o ./in.csv", /same file as the input/],
  ["a damaged model", "sample cut.relddpm -o out.csv", /"cut.relddpm" is damaged/],
  ["a schema that is not JSON", "fit in.csv --schema single.csv -o out.csv", /"single.csv" is not JSON/],
  ["a word for a number", "fit in.csv --steps many -o out.csv", /--steps must be a whole number.*"many"/],
  ["--json with -o -", "synthesize in.csv -o - --json", /both need standard output/],
  ["--types - with -o -", "inspect in.csv -o - --types -", /two results need standard output/],
  ["a missing option", "oversample in.csv -o out.csv", /--label/],
  ["an unknown option", "fit in.csv -o out.csv --frobnicate", /unknown option/],
])("%s gives status 2 and one message, and changes no file", async (_, line, message) => {
  const folder = folderWith({
    "out.csv": "old",
    "empty.csv": "",
    "header.csv": "a,b\n",
    "ragged.csv": "a,b\n1,2\n3,4,5\n6,7\n",
    "single.csv": "x,y\n1,a\n2,a\n",
    "cut.relddpm": "RELDDPM\0\x01",
  });
  const before = contentsOf(folder);
  const outcome = await relddpm(folder, line);
  expect(outcome).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/^error: .*\n$/) });
  expect(outcome.stderr).toMatch(message);
  expect(contentsOf(folder)).toEqual(before);
});

test("--help names the commands, and --version the release", async () => {
  const help = await relddpm(scratchFolder(), "--help");
  expect(help.status).toBe(0);
  for (const name of ["synthesize", "fit", "sample", "oversample", "inspect"])
    expect(help.stdout).toContain(`\n  ${name} `);
  expect(await relddpm(scratchFolder(), "help")).toEqual(help);
  expect((await relddpm(scratchFolder(), "fit --help")).stdout).toMatch(/^Usage: relddpm fit .*--device/s);
  expect(await relddpm(scratchFolder(), "--version")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+/),
  });
});

test("the engine leaves nothing in a fresh home or temporary folder", async () => {
  const folder = folderWith();
  const home = join(folder, "home");
  mkdirSync(home);
  // Nothing is inherited, since the engine's own switch and the marks of a CI service turn telemetry off too.
  const { status } = await outcomeOf(
    start(folder, `synthesize in.csv -o out.csv ${BRIEF} --device cpu`, { HOME: home, TMPDIR: home }),
  );
  expect(status).toBe(0);
  expect(readdirSync(home, { recursive: true })).toEqual([]);
});

const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");

test.runIf(hasScript)("a terminal shows a bar with the phase and the time left, and Ctrl-C clears it", async () => {
  const folder = folderWith();
  const child = spawn("script", ["-qec", `exec "$NODE" "$MAIN" fit in.csv -o m.relddpm ${ENDLESS}`, "/dev/null"], {
    cwd: folder,
    env: { ...process.env, NODE: process.execPath, MAIN, TERM: "xterm", SHELL: "/bin/sh" },
  });
  onTestFinished(() => void child.kill());
  const ended = outcomeOf(child);
  const pressControlC = (text: string): void => {
    if (!text.includes("left")) return;
    child.stdout.off("data", pressControlC);
    child.stdin.write("\x03");
  };
  child.stdout.on("data", pressControlC);
  const { status, stdout } = await ended;
  expect(status).toBe(130);
  expect(stdout).toMatch(/\rtraining [█░]+ \d+%, .* left/);
  expect(stdout.slice(stdout.lastIndexOf("left"))).toContain("\r\x1b[K");
  expect(readdirSync(folder)).toEqual(["in.csv", "m.relddpm.checkpoint"]);
});

test("a closed pipe ends an endless sample quietly", async () => {
  const folder = folderWith();
  await relddpm(folder, `fit in.csv -o m.relddpm ${BRIEF}`);
  const child = start(folder, "sample m.relddpm -n 1000000000 -o - --quiet");
  child.stdout?.once("data", () => child.stdout?.destroy());
  expect(await outcomeOf(child)).toMatchObject({ status: 0, stderr: "" });
});

test("an output without an extension is a folder with a file named like the input", async () => {
  const folder = folderWith({ "people.tsv": CSV.replaceAll(",", "\t") });
  expect((await relddpm(folder, `synthesize people.tsv -o made ${BRIEF}`)).status).toBe(0);
  expect(readdirSync(join(folder, "made"))).toEqual(["people.tsv"]);
  expect(linesOf(textOf(folder, "made/people.tsv"))).toHaveLength(101);
});
