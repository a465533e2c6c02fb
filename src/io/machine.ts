/** Detects GPUs, and caches the choice of a device in the user's cache folder. */
import { randomUUID } from "node:crypto";
import { access, constants, link, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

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
  let folder: string;
  try {
    folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "relddpm");
  } catch {
    return undefined;
  }
  const path = join(folder, name);
  const recall = (): Promise<string | undefined> => readFile(path, "utf8").catch(() => undefined);
  const known = await recall();
  if (known !== undefined) return known;

  const isWritable = await mkdir(folder, { recursive: true })
    .then(() => access(folder, constants.W_OK))
    .then(
      () => true,
      () => false,
    );
  const text = isWritable ? await decide() : undefined;
  if (text === undefined) return undefined;
  const draft = `${path}.${randomUUID()}`;
  // Unlike a rename, a link does not replace what another process has decided.
  await writeFile(draft, text)
    .then(() => link(draft, path))
    .catch(() => undefined);
  await rm(draft, { force: true });
  return recall();
}
