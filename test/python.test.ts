/** Runs the tests, the linter and the type checker of the package in `python/`. */
import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { test } from "vitest";

const PYTHON = process.env.PYTHON ?? "python3";
const cwd = fileURLToPath(new URL("../python", import.meta.url));

const MODULES = ["pandas", "pyarrow", "sklearn", "imblearn", "pytest", "ruff", "mypy", "hatchling", "pip"];
const probe = `from importlib.util import find_spec; exit(not all(map(find_spec, ${JSON.stringify(MODULES)})))`;
/** Under CI the tests run regardless, and fail. */
const skips = spawnSync(PYTHON, ["-c", probe]).status !== 0 && !process.env.CI;
if (skips) console.warn(`no ${PYTHON} with ${MODULES.join(", ")} was found, so the Python package's tests are skipped`);

test
  .skipIf(skips)
  .concurrent.for([
    { words: "pytest -q tests/test_checks.py tests/test_docs.py" },
    { words: "pytest -q --ignore tests/test_checks.py --ignore tests/test_docs.py" },
    { words: "ruff check" },
    { words: "ruff format --check" },
    { words: "mypy" },
  ])("$words", { timeout: 400_000 }, async ({ words }, { expect, signal }) => {
  const failure = await new Promise((resolve) => {
    execFile(PYTHON, ["-m", ...words.split(" ")], { cwd, signal }, (error, printed) =>
      resolve(error && `${error.message}\n${printed}`),
    );
  });
  expect(failure, String(failure)).toBeNull();
});
