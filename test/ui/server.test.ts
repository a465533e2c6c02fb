/** The server of `relddpm ui`, over HTTP and beside the real command line. */
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { unzipSync } from "fflate";
import { Hono } from "hono";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Random } from "../../src/base/random.js";
import { repeatCell, tally } from "../../src/table/column.js";
import { Table } from "../../src/table/table.js";
import { ChartSample } from "../../src/ui/child/views.js";
import { withLabels } from "../../src/ui/page/labels.js";
import { problemOf } from "../../src/ui/problem.js";
import type {
  JobDetails,
  JobState,
  OpenedSource,
  OptionValues,
  PreviewEvent,
  Recipe,
  SourceDetails,
  UiSetup,
  WorkspaceState,
} from "../../src/ui/protocol.js";
import { createGuard } from "../../src/ui/server/guard.js";
import { recipeOf } from "../../src/ui/server/recipe.js";
import { Uploads } from "../../src/ui/server/uploads.js";
import { failure, scratchFolder, sharedFolder } from "../support.js";
import { hasEnded, MAIN, startUi, type Ui } from "./support.js";

const QUICK = { steps: 5, preset: "fast", threads: 1, device: "cpu" };
const NAME = "-o'dd $name.csv";
const [own, workspaceFolder] = [sharedFolder(), join(sharedFolder(), "new")];

/** 120 rows, of which every tenth lacks its size and every fourth is of the kind "it's". */
const CSV = (() => {
  const random = new Random("ui");
  const row = (i: number): string =>
    [i % 4 ? "plain" : "it's", i % 10 ? random.uniform().toFixed(3) : "", Math.floor(3 * random.uniform())].join();
  return `kind,size,code\n${Array.from({ length: 120 }, (_, i) => row(i)).join("\n")}\n`;
})();

let ui: Ui;
let source: OpenedSource;
let model: JobState;
/** It waits some seconds for the folder, and so is started early. */
let second: Promise<unknown>;

beforeAll(async () => {
  writeFileSync(join(own, NAME), CSV);
  ui = await startUi([], { folder: workspaceFolder });
  second = startUi([], { folder: workspaceFolder }).then((other) => other.stop(), String);
  const { upload } = await (
    await fetch(`${ui.url}api/uploads?name=${encodeURIComponent(NAME)}`, { method: "POST", body: CSV })
  ).json();
  source = await ui.open({ uploads: [upload], options: { schema: { columns: { code: { type: "category" } } } } });
  model = await ui.run({ command: "fit", source: source.id, options: QUICK });
});
afterAll(() => ui.stop());

/** `fetch` would not send a false `Host`, nor a path with dots. */
async function raw(path: string, headers: Record<string, string> = {}, method = "GET") {
  const sent = request({ host: "127.0.0.1", port: new URL(ui.url).port, path, method, headers, agent: false }).end();
  const [response] = await once(sent, "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const downloaded = async ({ id }: JobState, role: string): Promise<Buffer> =>
  Buffer.from(await (await fetch(`${ui.url}api/jobs/${id}/files/${role}`)).arrayBuffer());

const detailsOf = ({ id }: JobState): Promise<JobDetails> => ui.api("GET", `api/jobs/${id}`);

/** Runs commands in a real shell, in which `npx relddpm` is this build. */
async function inShell(cwd: string, commands: readonly string[], files: Recipe["files"]): Promise<void> {
  for (const file of files) writeFileSync(join(cwd, file.name), file.text);
  const script = ['npx() { shift; "$NODE" "$MAIN" "$@"; }', ...commands].join("\n");
  await promisify(execFile)("sh", ["-ec", script], { cwd, env: { ...process.env, NODE: process.execPath, MAIN } });
}

const childrenOf = ({ pid }: Ui): number[] =>
  [...execFileSync("ps", ["-Ao", "ppid=,pid="], { encoding: "utf8" }).matchAll(/(\d+) +(\d+)/g)].flatMap(
    ([, parent, child]) => (Number(parent) === pid ? Number(child) : []),
  );

function isRunning(pid: number): boolean {
  return new RegExp(`^ *${pid} +[^Z ]`, "m").test(execFileSync("ps", ["-Ao", "pid=,state="], { encoding: "utf8" }));
}

const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => statSync(join(folder, path)).isFile());

describe("guards", () => {
  test("a request needs the token, this machine's name and no other origin", async () => {
    const { pathname, host, hostname } = new URL(ui.url);
    expect([hostname, pathname]).toEqual(["127.0.0.1", expect.stringMatching(/^\/[\da-f]{32}\/$/)]);
    const path = `${pathname}api/workspace`;
    for (const headers of [{}, { Origin: `http://${host}` }, { Host: "localhost:9" }] as Record<string, string>[])
      expect(await raw(path, headers)).toMatchObject({ status: 200, body: expect.stringContaining(source.id) });
    const refused = await Promise.all([
      raw("/"),
      raw("/api/workspace"),
      raw(`/${"0".repeat(32)}/api/workspace`),
      raw(path, { Host: "site.example" }),
      raw(path, { Host: "localhost.site.example" }),
      raw(path, { Origin: "http://site.example" }, "DELETE"),
      raw(path, { Origin: "http://127.0.0.1:9" }, "DELETE"),
      raw(path, { Origin: "null" }, "DELETE"),
    ]);
    for (const { status, body } of refused) expect([status, JSON.parse(body).code]).toEqual([403, "forbidden"]);
    expect((await raw("/", { Accept: "text/html" })).body).toMatch(/^This address lacks the token.*\nOpen the whole/);
    expect((await ui.api<WorkspaceState>("GET", "api/workspace")).sources).toHaveLength(1);
  });

  test("the address that a browser is started with leads to the token once", async () => {
    const { token, ticket, guard } = createGuard();
    const app = new Hono().use(guard).onError((_, context) => context.body(null, 403));
    const visit = async () => app.request(`/${ticket}`, { headers: { Host: "127.0.0.1" } });
    expect((await visit()).headers.get("Location")).toBe(`/${token}/`);
    expect((await visit()).status).toBe(403);
  });

  test("the page may load nothing from elsewhere, and no file beside it is served", async () => {
    const { pathname } = new URL(ui.url);
    for (const path of ["", "api/setup", `api/jobs/${model.id}/files/model`]) {
      expect(await raw(pathname + path)).toMatchObject({
        status: 200,
        headers: {
          "content-security-policy": expect.stringMatching(
            /^default-src 'none'; script-src 'self';.*ancestors 'none'$/,
          ),
          "x-content-type-options": "nosniff",
          "cache-control": "no-store",
        },
      });
    }
    for (const path of ["../problem.js", "..%2Fproblem.js", "%2e%2e/problem.js", "assets/..%5C..%5Cproblem.js"])
      expect((await raw(pathname + path)).status, path).toBeOneOf([400, 403, 404]);
    expect(statSync(workspaceFolder).mode & 0o777).toBe(0o700);
  });

  test("the page can name no path to read or write", async () => {
    const [path, ids] = [join(own, NAME), { source: source.id, input: { job: model.id } }];
    const job = (command: string, options: object) => ["api/jobs", { command, ...ids, options }] as const;
    for (const [route, body] of [
      ["api/sources", { url: path }],
      ["api/sources", { path }],
      ["api/sources", { example: "../package.json" }],
      ["api/sources", { example: "shop", options: { schema: path } }],
      ["api/sources", { example: "shop", options: { writeConfig: path } }],
      ["api/sources", { uploads: ["../.."] }],
      ...["output", "config", "schema", "model", "given", "report"].map((name) => job("synthesize", { [name]: path })),
      job("sample", { given: { orders: path } }),
      job("sample", { queue: path }),
      ["api/jobs", { command: "sample", ...ids, options: {}, format: "csv/../../x.csv" }],
      ["api/jobs", { command: "sample", ...ids, options: {}, target: { url: `${path}.db`, confirmed: true } }],
      ["api/preview", { model: ids.input, options: { output: path } }],
    ] as const) {
      await expect(ui.api("POST", route, body), JSON.stringify(body)).rejects.toMatchObject({ code: "invalid_option" });
    }
    const { options } = await ui.api<UiSetup>("GET", "api/setup");
    const texts = Object.values(options).flatMap((fields) => fields.filter(({ input }) => input === "text"));
    expect(texts.map(({ name }) => name)).toContain("where");
    expect(texts.filter(({ placeholder }) => /file|path|url|data|folder/.test(String(placeholder)))).toEqual([]);
  });

  test("an upload needs a plain name, and one over the limit leaves nothing", async () => {
    for (const name of ["", "..", "../x.csv", "a\\b.csv", ".hidden", "a\nb.csv", "x".repeat(201)]) {
      const upload = ui.api("POST", `api/uploads?name=${encodeURIComponent(name)}`, 1);
      await expect(upload, name).rejects.toMatchObject(failure("invalid_option", /rename it/));
    }
    const announced = await raw(
      `${new URL(ui.url).pathname}api/uploads?name=a`,
      { "Content-Length": `${2e10}` },
      "POST",
    );
    expect(announced).toMatchObject({ status: 413, body: expect.stringContaining("larger than 10 GB") });
    await expect(ui.api("POST", "api/jobs", "x".repeat(5e6))).rejects.toMatchObject({ status: 413 });

    const folder = scratchFolder();
    async function* endless(): AsyncGenerator<Uint8Array> {
      for (;;) yield new Uint8Array(400);
    }
    await expect(new Uploads(folder, 1000).receive("a.csv", endless())).rejects.toMatchObject({
      problem: { code: "too_large" },
    });
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a taken port, and a folder with other files, are refused", async () => {
    const folder = scratchFolder();
    await expect(startUi(["--port", new URL(ui.url).port], { folder })).rejects.toMatchObject({
      status: 2,
      message: expect.stringMatching(/^error: port \d+ is taken by another program; name another/),
    });
    await expect(startUi([], { folder: own })).rejects.toThrow(/it holds other files; name a new or empty folder/);
    expect(readdirSync(own)).toEqual([NAME]);
  });
});

test("a message is split into cause and remedy, whatever the user's text in it says", () => {
  expect(problemOf("invalid_option", 'the condition "a; --rows" is no SQL; correct it')).toMatchObject({
    cause: 'The condition "a; --rows" is no SQL.',
    remedy: "Correct it.",
    option: "where",
  });
  expect(problemOf("invalid_option", "--no-find-rules cannot be combined with --model").option).toBe("findRules");
});

test("a message names options by their fields, and leaves the user's text and other flags alone", () => {
  const fields = ["--max-time", "--histories", "--model"].map((flag) => ({ flag }));
  expect(withLabels('--max-time of "a --model" needs --no-histories, --model or --port', fields)).toBe(
    '“Max time” of "a --model" needs “Histories: no”, the trained model or --port',
  );
});

test("charts of many rows count an even sample of them", () => {
  const sample = new ChartSample();
  for (let batch = 0; batch < 10; batch++)
    sample.add(new Table([{ name: "a", storage: "value", ...repeatCell(batch, 30_000) }]));
  const { columns, rowCount } = sample.table;
  expect([rowCount > 20_000, rowCount < 51_000, tally(columns[0]).size]).toEqual([true, true, 10]);
  for (const count of tally(columns[0]).values()) expect(Math.abs(count / rowCount - 0.1)).toBeLessThan(0.01);
});

test("a shell passes on the words of a command as they are", async () => {
  const where = `"a b" = 'it''s $HOME \`x\` \\' OR c != '*'`;
  const options = { where, rule: ["x > 1", "\"y\" = '$z'"], histories: false, output: "postgres://me:***@host/a b" };
  const { commands } = recipeOf([{ command: "sample", inputs: ["~ m"], options, stem: "m" }]);
  const script = `npx() { printf '%s\\n' "$@"; }; TARGET_PASSWORD='p w'; ${commands[0]}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).trimEnd().split("\n")).toEqual([
    ...["relddpm", "sample", "~ m", "-o", "postgres://me:p w@host/a b", "--where", where, "--no-histories"],
    ...["--rule", "x > 1", "--rule", "\"y\" = '$z'"],
  ]);
});

describe("a table", () => {
  const folder = sharedFolder();
  let rows: JobState;
  beforeAll(async () => {
    const options = { rows: 40, where: `"kind" = 'it''s'`, set: { code: 2 }, mark: "new", threads: 1 };
    rows = await ui.run({ command: "sample", source: source.id, input: { job: model.id }, options });
  });

  test("is inspected with its corrections, and has a chart for each column", async () => {
    expect(source).toMatchObject({ name: NAME, status: "done", kind: "table", isModel: false, revision: 1 });
    const { tables } = await ui.api<SourceDetails>("GET", `api/sources/${source.id}`);
    expect(tables[0].rows[0]).toEqual(["it's", expect.toBeOneOf(["", null]), expect.any(String)]);
    expect(tables[0].columns).toMatchObject([
      {
        name: "kind",
        chart: {
          levels: [
            { value: "plain", real: 75 },
            { value: "it's", real: 25 },
          ],
        },
      },
      { name: "size", type: "number", chart: { kind: "histogram", missing: { real: 10 } } },
      { name: "code", type: "category" },
    ]);
  });

  test.concurrent("the commands and the config that are shown give the bytes of the downloads", async () => {
    const bytes = await downloaded(rows, "rows");
    expect(bytes.toString()).toMatch(/^kind,size,code,new\n(it's,[\d.]*,2,true\n){40}$/);
    const { recipe } = await detailsOf(rows);
    expect(recipe.caveat).toBeUndefined();
    writeFileSync(join(folder, NAME), CSV);
    const [parquet] = await Promise.all([
      ui.run({ ...rows.request, format: "parquet" }),
      inShell(folder, recipe.commands, recipe.files),
    ]);
    expect(readFileSync(join(folder, model.files[0].name))).toEqual(await downloaded(model, "model"));
    expect(readFileSync(join(folder, rows.files[0].name))).toEqual(bytes);

    expect(parquet.request.options.seed).toBe(rows.request.options.seed);
    const { config } = (await detailsOf(parquet)).recipe;
    await inShell(folder, [config.command], [{ name: config.name, text: String(await downloaded(parquet, "config")) }]);
    expect(readFileSync(join(folder, parquet.files[0].name))).toEqual(await downloaded(parquet, "rows"));
  });

  test.concurrent("the report is served in a sandbox", async () => {
    const job = await ui.run({
      command: "evaluate",
      source: source.id,
      input: { job: rows.id },
      options: { threads: 1 },
    });
    const response = await fetch(`${ui.url}api/jobs/${job.id}/report`);
    expect(response.headers.get("Content-Security-Policy")).toMatch(/^sandbox; default-src 'none'/);
    expect(await response.text()).toMatch(/^<!doctype html>/i);
    expect((await detailsOf(job)).recipe.commands.map((line) => line.split(" ")[2])).toEqual([
      "fit",
      "sample",
      "evaluate",
    ]);
  });

  test.concurrent("impute shows which cells it filled, and charts those alone", async () => {
    const options = { model: { job: model.id }, threads: 1 };
    const [view] = (await detailsOf(await ui.run({ command: "impute", source: source.id, options }))).tables;
    expect(view).toMatchObject({ rowCount: 12, filled: Array(12).fill([1]) });
    expect(view.rows.map(([kind]) => kind)).toEqual(Array(6).fill(["it's", "plain"]).flat());
    expect(view.columns[0].chart).toMatchObject({ levels: [{ synthetic: 0 }, { synthetic: 0 }] });
  });

  async function preview(options: OptionValues): Promise<() => Promise<PreviewEvent>> {
    const body = JSON.stringify({ model: { job: model.id }, options: { threads: 1, ...options } });
    const response = await fetch(`${ui.url}api/preview`, { method: "POST", body });
    return async () => JSON.parse((await response.text()).trimEnd().split("\n").at(-1) as string);
  }

  test("a newer preview cancels an older, and a bad condition costs no process", async () => {
    const [older, newer] = [await preview({ rows: 1e9 }), await preview({ where: "kind = 'plain'", rows: 60 })];
    expect(await older()).toEqual({ type: "cancelled" });
    const levels = [
      { real: 75, synthetic: 100 },
      { real: 25, synthetic: 0 },
    ];
    expect(await newer()).toMatchObject({
      baseline: "real",
      summary: { conditions: [{ share: expect.any(Number) }] },
      tables: [{ rowCount: 60, columns: [{ chart: { levels } }, {}, {}] }],
    });
    const before = childrenOf(ui);
    const problem = { option: "where", remedy: expect.stringContaining('"kind"') };
    expect(await (await preview({ where: "kimd = 1" }))()).toMatchObject({ problem });
    expect([before.length, childrenOf(ui)]).toEqual([1, before]);
  });

  test("a model makes no rows once a column is marked personal, until that is taken back", async () => {
    const correct = (options: OptionValues) => ui.api("PUT", `api/sources/${source.id}`, { options });
    const isOutdated = async () => (await ui.api<WorkspaceState>("GET", "api/workspace")).jobs[0].isOutdated;
    await correct({ schema: { columns: { kind: { type: "text", fake: "email" } } } });
    const reusing = { source: source.id, options: { model: { job: model.id } } };
    for (const job of [rows.request, { ...reusing, command: "synthesize" }, { ...reusing, command: "impute" }])
      await expect(ui.api("POST", "api/jobs", job)).rejects.toMatchObject(failure("invalid_option", /train again/));
    expect(await isOutdated()).toBe(true);
    await correct(source.options);
    expect(await isOutdated()).toBe(false);
    await ui.until(({ sources }) => hasEnded(sources[0]));
  });

  test("a bad option is refused at once, with its name", async () => {
    const job = ui.api("POST", "api/jobs", { command: "fit", source: source.id, options: { steps: -1 } });
    await expect(job).rejects.toMatchObject({ status: 400, code: "invalid_option", option: "steps" });
  });
});

test("several files are one database, which comes back as an archive", async () => {
  const folder = scratchFolder();
  const orders = Array.from({ length: 30 }, (_, i) => `${i + 1},${i + 1},${(i * 7) % 11}\n`).join("");
  writeFileSync(join(folder, "orders.csv"), `order_id,client_id,size\n${orders}`);
  writeFileSync(
    join(folder, "clients.csv"),
    `client_id,age\n${Array.from({ length: 40 }, (_, i) => `${i + 1},${20 + (i % 9)}\n`).join("")}`,
  );
  const { id, kind } = await ui.open(readdirSync(folder).map((name) => join(folder, name)));
  expect(kind).toBe("database");
  const job = await ui.run({
    command: "complete",
    source: id,
    options: { ...QUICK, expect: { "orders.client_id": 1 } },
  });
  const files = unzipSync(await downloaded(job, "rows"));
  const lines = Buffer.from(files["tables-completed/orders.csv"]).toString();
  expect([lines.includes(orders), lines.trimEnd().split("\n").length]).toEqual([true, 41]);
  const added = (await detailsOf(job)).tables.find(({ name }) => name === "orders");
  expect(added?.rows.map(([, client]) => Number(client)).sort()).toEqual([31, 32, 33, 34, 35, 36, 37, 38, 39, 40]);
  await ui.api("DELETE", `api/sources/${id}`);
  expect(filesUnder(workspaceFolder).filter((path) => path.includes(id) || path.includes(job.id))).toEqual([]);
});

test("a second server cannot have the same folder", async () => {
  expect(await second).toMatch(/another relddpm ui is using it/);
});

describe("when things end", () => {
  const isTraining = ({ phases }: JobState): boolean => phases.some(({ phase }) => phase === "training");

  async function endlessJob(isReady = isTraining): Promise<{ id: string; pid: number }> {
    const before = childrenOf(ui);
    const options = { ...QUICK, steps: 1e9 };
    const { id } = await ui.api<JobState>("POST", "api/jobs", { command: "fit", source: source.id, options });
    await ui.until(({ jobs }) => jobs.some((job) => job.id === id && isReady(job)));
    return { id, pid: childrenOf(ui).find((pid) => !before.includes(pid)) as number };
  }

  test("a crash costs one job, and cancelling ends the next, which every page is told", async () => {
    const pages = await Promise.all([1, 2].map(() => fetch(`${ui.url}api/events`)));
    const crashed = await endlessJob(({ status }) => status === "running");
    process.kill(crashed.pid, "SIGKILL");
    const ended = await ui.until(({ jobs }) => jobs.find((job) => job.id === crashed.id && hasEnded(job)));
    expect(ended).toMatchObject({ status: "failed", problem: { code: "crashed" }, files: [] });
    const { id, pid } = await endlessJob();
    expect(await ui.api("POST", `api/jobs/${id}/cancel`)).toMatchObject({ status: "cancelled" });
    expect([isRunning(pid), existsSync(join(workspaceFolder, "jobs", id))]).toEqual([false, false]);
    for (const page of pages) {
      let told = "";
      for await (const chunk of page.body as ReadableStream) {
        told += Buffer.from(chunk);
        if (told.includes('"cancelled"')) break;
      }
      expect(told).toMatch(/^data: {"sources".*"phase":"training".*"cancelled"/s);
    }
  });

  test("a killed server leaves no process and no password, and a restart has its work", async () => {
    const database = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    onTestFinished(() => void database.close());
    await once(database, "listening");
    const at = `127.0.0.1:${(database.address() as AddressInfo).port}`;
    const server = await ui.open({ url: `postgres://me:hunter22@${at}/real` });
    expect(server).toMatchObject({ name: `postgres://me:***@${at}/real`, problem: { code: "cannot_read" } });
    const write = (url: string, confirmed: boolean): Promise<unknown> =>
      ui.api("POST", "api/jobs", {
        command: "sample",
        source: source.id,
        input: { job: model.id },
        options: {},
        target: { url, confirmed },
      });
    await expect(write(`postgres://${at}/other`, false)).rejects.toMatchObject(failure("forbidden", /confirm/));
    const doubtful = (await write(`postgresql://you@${at}/real`, true)) as JobState;
    const refused = await ui.until(({ jobs }) => jobs.find((job) => job.id === doubtful.id && hasEnded(job)));
    expect(refused.problem).toMatchObject({ code: "cannot_write", message: expect.stringMatching(/real data/) });
    await ui.api("PUT", `api/sources/${source.id}/drafts/steering`, { where: "size > 1" });
    const { id } = await endlessJob();
    await write(`postgres://me:hunter22@${at}/other`, true);

    const [children, bytes, first] = [childrenOf(ui), await downloaded(model, "model"), ui];
    const said = JSON.stringify(await ui.api("GET", "api/workspace"));
    await ui.stop("SIGKILL");
    await vi.waitFor(() => expect(children.filter(isRunning)).toEqual([]), { timeout: 30_000 });
    const kept = filesUnder(workspaceFolder).map((path) => readFileSync(join(workspaceFolder, path), "latin1"));
    expect([said, first.log(), ...kept].join()).not.toContain("hunter22");

    ui = await startUi([], { folder: workspaceFolder });
    expect(new URL(ui.url).pathname).not.toBe(new URL(first.url).pathname);
    const { sources, jobs } = await ui.api<WorkspaceState>("GET", "api/workspace");
    expect(sources).toMatchObject([
      { options: source.options, drafts: { steering: { where: "size > 1" } } },
      { needsPassword: true },
    ]);
    expect(jobs.find((job) => job.id === id)).toMatchObject({ status: "failed", problem: { remedy: "Run it again." } });
    expect(await downloaded(model, "model")).toEqual(bytes);
    await expect(ui.api("PUT", `api/sources/${server.id}`, {})).rejects.toMatchObject({ code: "password_needed" });
    await expect(write(`postgres://you@${at}/real`, true)).rejects.toMatchObject(failure("cannot_write", /real data/));
  });

  test("clearing deletes the work, and nothing that the command line named", async () => {
    expect(await ui.stop()).toBe(0);
    const path = join(scratchFolder(), "kept.relddpm");
    writeFileSync(path, readFileSync(join(workspaceFolder, "jobs", model.id, "files", model.files[0].name)));
    mkdirSync(join(workspaceFolder, "temporary", "left"));
    ui = await startUi([path], { folder: workspaceFolder });
    const opened = await ui.until(({ sources, opened }) =>
      sources.find((each) => each.id === opened && hasEnded(each)),
    );
    expect(opened).toMatchObject({ name: "kept.relddpm", status: "done", kind: "table", isModel: true });
    expect(await ui.api("DELETE", "api/workspace")).toEqual({ sources: [], jobs: [] });
    expect(readdirSync(workspaceFolder, { recursive: true }).sort()).toEqual([
      "jobs",
      "sources",
      "temporary",
      "workspace.json",
      "workspace.lock",
    ]);
    expect(existsSync(path)).toBe(true);
  });
});
