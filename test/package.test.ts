import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import type { UiSetup } from "../src/ui/protocol.js";
import { scratchFolder } from "./support.js";
import { startUi } from "./ui/support.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path: string): string => readFileSync(join(root, path), "utf8");
const manifest = JSON.parse(read("package.json"));

/** What `npm pack` takes, from a copy without the bundled engine, which takes long to compress. */
function packedFiles(): string[] {
  const copy = mkdtempSync(join(tmpdir(), "relddpm-pack-"));
  onTestFinished(() => rmSync(copy, { recursive: true, force: true }));
  for (const name of readdirSync(root)) {
    if (name !== "node_modules" && name !== ".git") cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  // npm 10 runs `prepare` even under --ignore-scripts.
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const [{ files }] = JSON.parse(execFileSync("npm", ["pack", "--dry-run", "--json"], { cwd: copy, encoding: "utf8" }));
  return files.map((file: { path: string }) => file.path);
}

let packed: string[] | undefined;

test("the package holds its entry points, licence and example, and no sources or tests", () => {
  packed ??= packedFiles();
  const files = packed;
  const entries: string[] = [manifest.bin.relddpm, manifest.types, ...Object.values(manifest.exports["."])];
  expect(files).toEqual(expect.arrayContaining([...entries.map(posix.normalize), "LICENSE", "examples/customers.csv"]));
  expect(files.filter((path) => /^(?:src|test|bench|scripts)\//.test(path))).toEqual([]);
});

test("the packed files serve the page and open an example, with no package that is only for development", async () => {
  packed ??= packedFiles();
  const installed = scratchFolder();
  for (const path of packed) cpSync(join(root, path), join(installed, path));
  for (const path of Object.keys(manifest.dependencies).map((name) => join("node_modules", name))) {
    mkdirSync(dirname(join(installed, path)), { recursive: true });
    symlinkSync(join(root, path), join(installed, path));
  }
  const ui = await startUi([], { main: join(installed, manifest.bin.relddpm) });
  onTestFinished(async () => void (await ui.stop()));
  const page = await (await fetch(ui.url)).text();
  const assets = [...page.matchAll(/(?:src|href)="(\.\/[^"]+)"/g)].map(([, path]) => fetch(ui.url + path));
  const types = (await Promise.all(assets)).map(({ ok, headers }) => ok && headers.get("Content-Type")?.split(";")[0]);
  expect(types).toEqual(expect.arrayContaining(["text/javascript", "text/css"]));
  expect(types).not.toContain(false);
  const { examples } = await ui.api<UiSetup>("GET", "api/setup");
  expect(examples.filter(({ id }) => !existsSync(join(installed, "examples", id)))).toEqual([]);
  expect(await ui.open({ example: "visits.csv" })).toMatchObject({ status: "done", kind: "table" });
});

test("the command runs without naming an interpreter", () => {
  expect(read(manifest.bin.relddpm)).toMatch(/^#!\/usr\/bin\/env node\n/);
});

test("the public types compile without Node's", () => {
  const compiler = join(root, "node_modules/typescript/bin/tsc");
  const options = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--listFiles",
  ];
  const files = execFileSync(process.execPath, [compiler, ...options, manifest.types], { cwd: root, encoding: "utf8" });
  expect(files).toContain("dist/index.d.ts");
  expect(files).not.toContain("@types/node");
});

test("no install runs the engine's download of CUDA", () => {
  expect(manifest.bundleDependencies).toContain("onnxruntime-node");
  expect(JSON.parse(read("node_modules/onnxruntime-node/package.json")).scripts).not.toHaveProperty("postinstall");
  expect(JSON.parse(read("package-lock.json")).packages["node_modules/onnxruntime-node"]).not.toHaveProperty(
    "hasInstallScript",
  );
});

test("the lock file names no registry", () => {
  expect(read("package-lock.json")).not.toContain('"resolved"');
});
