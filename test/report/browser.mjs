/** The machine's own Chromium, which `CHROMIUM` names if it is not on the PATH. */
import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { chromium } from "playwright-core";

const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ["chromium", "chromium-browser"];

/** Undefined if there is none. */
export const chromiumPath = names
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(folder, name)))
  .find((path) => existsSync(path));

export function launchChromium() {
  if (chromiumPath === undefined) throw new Error("Chromium was not found; install it, or set CHROMIUM to its path");
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
