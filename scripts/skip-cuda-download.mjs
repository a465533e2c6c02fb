// The install script of onnxruntime-node downloads CUDA libraries on Linux x64, and fails without internet access.
// The CPU needs none of them, so the script is removed from the two places where npm looks for it:
//
// - the package's own manifest. The package is bundled, so whoever installs relddpm gets this edited copy;
// - the lock file, whose `hasInstallScript` decides whether an install in a fresh checkout runs it.
//
// The package's own switch, `onnxruntime-node-install=skip` in .npmrc, makes npm 11 warn on every command.
import { existsSync, readFileSync, writeFileSync } from "node:fs";

function edit(path, change) {
  const file = new URL(`../${path}`, import.meta.url);
  if (!existsSync(file)) return;
  const json = JSON.parse(readFileSync(file, "utf8"));
  const before = JSON.stringify(json);
  change(json);
  if (JSON.stringify(json) !== before) writeFileSync(file, `${JSON.stringify(json, null, 2)}\n`);
}

edit("node_modules/onnxruntime-node/package.json", (manifest) => delete manifest.scripts.postinstall);
edit("package-lock.json", (lock) => delete lock.packages["node_modules/onnxruntime-node"].hasInstallScript);
