// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a config names environment variables in this form
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { firstConfig } from "../../src/api/first-config.js";
import { withConfig } from "../../src/api/options/config.js";
import type { CommandName } from "../../src/api/options/definitions.js";
import { parseOptions } from "../../src/api/options/parse.js";
import { fit, inspect, loadModel } from "../../src/index.js";
import { relddpm } from "../cli/support.js";
import { times } from "../statistics.js";
import { failure, scratchFile, scratchFolder } from "../support.js";

const configOf = (config: unknown): string => scratchFile(JSON.stringify(config), "relddpm.json");
const optionsFrom = (command: CommandName, config: object, call: object = {}) =>
  parseOptions(command, { ...call, config: configOf(config) });

afterEach(() => vi.unstubAllEnvs());

test("a call wins over its config, and adds to its values, scales and rules", () => {
  const config = { seed: 1, steps: 9, scale: { "*": 2, a: 3 }, set: { "a.x": 1 }, rule: "x > 0" };
  expect(optionsFrom("synthesize", config, { seed: 2, scale: ["a=4"], set: ["a.y=2"], rule: "y > 0" })).toMatchObject({
    seed: 2,
    steps: 9,
    scale: { "*": 2, a: 4 },
    set: [{ "a.x": 1 }, "a.y=2"],
    rule: ["x > 0", "y > 0"],
  });
  expect(optionsFrom("synthesize", { scale: 2 }, { scale: 3 }).scale).toBe(3);
  expect(optionsFrom("synthesize", { scale: 2 }, { rows: 3 })).not.toHaveProperty("scale");
});

test("fit, sample and inspect share a config, and only rows go to its output", () => {
  const config = { output: "sqlite.db", steps: 9, scale: 2, tables: { a: {} } };
  const [fitting, sampling] = [optionsFrom("fit", config), optionsFrom("sample", config)];
  expect([fitting.steps, fitting.scale, fitting.output, fitting.schema]).toEqual([
    9,
    undefined,
    undefined,
    { tables: { a: {} } },
  ]);
  expect([sampling.steps, sampling.scale, sampling.output]).toEqual([
    undefined,
    2,
    expect.stringMatching(/.sqlite\.db$/),
  ]);
  expect(optionsFrom("inspect", config).output).toBeUndefined();
  expect(optionsFrom("fit", { output: "a.relddpm" }).output).toMatch(/a\.relddpm$/);
});

test("paths and URLs take environment variables, and values do not", () => {
  vi.stubEnv("PASS", "p@ss/$&");
  vi.stubEnv("TARGET", "postgres://u:a%40b@h/d");
  const config = configOf({ data: "postgres://u:${PASS}@h/d", output: "${TARGET}", set: { a: "${PASS}" } });
  const { options, data } = withConfig("synthesize", { config });
  expect(decodeURIComponent(new URL(String(data())).password)).toBe("p@ss/$&");
  expect(options).toEqual({ output: "postgres://u:a%40b@h/d", set: { a: "${PASS}" } });
  expect(optionsFrom("sample", { output: "${NOT_SET}" }, { output: "a.csv" }).output).toBe("a.csv");
});

test.each<[CommandName, unknown, RegExp]>([
  ["synthesize", { sead: 1 }, /unknown key "sead"; the nearest are "seed"/],
  ["synthesize", { "hide-rare": 5 }, /the nearest are "hideRare"/],
  ["synthesize", { seed: "x" }, /"seed" must be a whole number/],
  ["synthesize", { output: "${NOT_SET}" }, /variable NOT_SET, which is not set/],
  ["synthesize", [], /must hold an object/],
  ["oversample", { where: "a" }, /has "where", which oversample does not take/],
])("%s refuses the config %j", (command, config, message) => {
  expect(() => optionsFrom(command, config as object)).toThrow(message);
});

test("a misspelt key of the schema names the nearest, and broken JSON is not quoted", async () => {
  const config = configOf({ schema: { columns: { a: { vlaue: 1 } } } });
  await expect(inspect([{ a: 1 }], { config })).rejects.toMatchObject(failure("invalid_schema", /nearest are "value"/));
  const broken = scratchFile('{ "data": postgres://u:hunter2@h }', "broken.json");
  expect(() => parseOptions("fit", { config: broken })).toThrow(/is not JSON \(Unexpected token 'p'\)/);
});

test.each(["postgres://u:hun@ter2@h:1/d", "mysql://h/d?password=hunter2&a=1"])(
  "a first config has no password of %s",
  async (url) => {
    const text = firstConfig("relddpm.json", url, await inspect([{ a: 1 }]), parseOptions("inspect", {}));
    expect(JSON.parse(text).data).toBe(url.replace(/hun@?ter2/, "${DATABASE_PASSWORD}"));
  },
);

test("a sample refuses a model that protects less than its config asks, and takes the schema's values", async () => {
  const output = join(scratchFolder(), "a.relddpm");
  const rows = times(30, (i) => ({ team: `team ${i % 3}`, age: 20 + i }));
  await fit(rows, { steps: 2, preset: "fast", threads: 1, hideRare: 3, output });
  const model = await loadModel(output);
  const sample = (config: object) => model.sample({ rows: 2, config: configOf(config) });
  for (const [config, message] of [
    [{ epsilon: 1 }, /is not private/],
    [{ hideRare: 4 }, /has "hideRare": 4, and the model was not fitted so/],
    [{ minCount: 6 }, /has "minCount": 6/],
    [{ schema: { columns: { team: { fake: "company" } } } }, /replaces the values of "team"/],
    [{ schema: { columns: { team: { type: "ignore" } } } }, /replaces the values of "team"/],
  ] as const)
    await expect(sample(config)).rejects.toMatchObject(failure("invalid_option", message));
  await expect(model.stream({ config: configOf({ epsilon: 1 }) }).next()).rejects.toThrow(/is not private/);
  const made = await sample({ hideRare: 3, steps: 9, schema: { columns: { age: { value: 7 } } } });
  expect(made.toObjects().map(({ age }) => age)).toEqual([7, 7]);
  expect(await relddpm(".", `sample ${output} -o - --config ${configOf({ epsilon: 1 })}`)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("is not private"),
  });
});

test("the config that inspect writes is all that synthesize needs, from any folder", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "db"));
  writeFileSync(
    join(folder, "users.csv"),
    ["email,age", ...times(30, (i) => `user${i}@mail.test,${20 + i}`)].join("\n"),
  );
  const path = join(folder, "db/relddpm.json");
  await inspect(join(folder, "users.csv"), { writeConfig: path });
  await expect(inspect([{ a: 1 }], { writeConfig: path })).rejects.toThrow(/which exists/);
  const config = JSON.parse(readFileSync(path, "utf8"));
  expect(config.schema.tables.users.columns).toEqual({ email: { type: "text", fake: "email" } });
  const { properties } = JSON.parse(readFileSync(new URL("../../config.schema.json", import.meta.url), "utf8"));
  expect(Object.keys(properties)).toEqual(expect.arrayContaining(Object.keys(config)));

  writeFileSync(path, JSON.stringify({ ...config, steps: 2, preset: "fast", set: { age: 7 } }));
  expect(await relddpm(folder, "synthesize --config db/relddpm.json -n 2 --quiet")).toMatchObject({ status: 0 });
  expect(readFileSync(join(folder, "db/synthetic.csv"), "utf8")).toMatch(/^email,age\n.*,7\n.*,7\n?$/);
  expect(await relddpm(folder, "fit --config db/relddpm.json")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("fit needs --output"),
  });
  expect(existsSync(join(folder, "synthetic.csv"))).toBe(false);
});
