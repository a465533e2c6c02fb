import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratchFolder } from "./support.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path: string): string => readFileSync(join(root, path), "utf8");
const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

/** Runs a page's fenced `sh` and `js` blocks in order, in a project that has the package. Returns what each printed. */
function runExamples(page: string, folder = scratchFolder()): string[] {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/relddpm"));
  symlinkSync(join(root, "examples"), join(folder, "examples"));
  const options = {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
    env: { ...process.env, NODE: process.execPath },
  } as const;
  return [...read(page).matchAll(/^```(sh|js)\n(.*?)^```/gms)].map(([, language, code]) => {
    if (language === "sh") {
      return execFileSync(
        "bash",
        ["-ec", code.replaceAll("npx relddpm", '"$NODE" node_modules/relddpm/dist/cli/main.js')],
        options,
      );
    }
    writeFileSync(join(folder, "example.mjs"), code);
    return execFileSync(process.execPath, ["example.mjs"], options);
  });
}

test("the README's examples run", () => {
  const folder = scratchFolder();
  const printed = runExamples("README.md", folder).join("");
  const [, ...visits] = readFileSync(join(folder, "smokers.csv"), "utf8").trim().split("\n");
  const patients = new Set(visits.map((line) => line.split(",", 3).join()));
  expect([...patients].filter((own) => own.endsWith(",true"))).toHaveLength(50);
  expect(patients.size).toBe(50);
  expect(printed).toContain("codes with leading zeros");
  expect(printed).toMatch(/churned: true,\s+generated: true/);
});

test("the guide to completion prints what it says, and repairs the average", () => {
  const [found, , averages] = runExamples("docs/completion.md");
  expect(read("docs/completion.md")).toContain(found);
  const [before, after] = averages
    .trim()
    .split("\n")
    .map((line) => Number(line.split(" ")[1]));
  expect(before).toBeCloseTo(76.05, 2);
  expect(Math.abs(after / 116.77 - 1)).toBeLessThan(0.05);
});

test.each(pages)("the links of %s lead somewhere", (page) => {
  for (const [, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = path === "" ? page : join(dirname(page), path);
    expect(existsSync(join(root, target)), target).toBe(true);
    if (anchor === undefined) continue;
    const headings = [...read(target).matchAll(/^#+ (.*)$/gm)].map(([, text]) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
    expect(headings).toContain(anchor);
  }
});

test("the guide to control runs", () => {
  expect(runExamples("docs/control.md").at(-1)).toBe("100\n");
});

test("the example of evaluate runs", () => {
  expect(runExamples("docs/evaluate.md").join("")).toMatch(/detector AUC.*pass/);
});

test("the warning codes in the docs are those of the source", () => {
  const listed = /^\| About .*?\n\n/ms.exec(read("docs/library.md"))[0].match(/(?<=`)[a-z]+(?:_[a-z]+)+(?=`)/g);
  const files = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".ts"),
  );
  const source = files.map((file) => read(`src/${file}`)).join("");
  expect(listed.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
  const used = source.match(/(?<=(?:warn\(\{|^)\s*code: ")[a-z_]+(?=",)/gm);
  expect(used.filter((code) => !listed.includes(code))).toEqual([]);
});
