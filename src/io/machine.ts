/** Detects GPUs, and caches the choice of a device in the user's cache folder. */
import { randomUUID } from "node:crypto";
import { access, constants, link, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** Names for the GPUs that may be there, found without loading a driver. Only Linux can tell that there is none. */
export async function listGpus(): Promise<string[]> {
  if (process.platform !== "linux") return [process.platform];
  const names = await Promise.all(["/dev", "/dev/dri"].map((folder) => readdir(folder).catch(() => [])));
  return names
    .flat()
    .filter((name) => /^(?:nvidia|renderD)\d+$/.test(name))
    .sort();
}

/**
 * The text kept under a name in the user's cache folder, which `decide` gives if there is none yet. Of processes that
 * decide at the same time, all get the text of the first. Returns undefined, and keeps nothing, if `decide` does so or
 * if the folder cannot be written.
 */
export async function cached(name: string, decide: () => Promise<string | undefined>): Promise<string | undefined> {
  const read = (path: string): Promise<string | undefined> => readFile(path, "utf8").catch(() => undefined);
  let path: string;
  try {
    path = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "relddpm", name);
    const known = await read(path);
    if (known !== undefined) return known;
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch {
    return undefined;
  }
  const text = await decide();
  if (text === undefined) return undefined;
  const draft = `${path}.${randomUUID()}`;
  // Unlike a rename, a link does not replace what another process has decided.
  await writeFile(draft, text)
    .then(() => link(draft, path))
    .catch(() => undefined);
  await rm(draft, { force: true });
  return read(path);
}
