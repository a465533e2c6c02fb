/** Files from the page: they stream into the temporary folder, and move to their source once it is opened. */

import { createWriteStream } from "node:fs";
import { mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { invalidOption } from "../../base/error.js";
import { printable, quote } from "../../base/text.js";
import { withCleanup, writing } from "../../io/errors.js";
import { UiError } from "../problem.js";
import { freshId, removeTree } from "./workspace.js";

const LONGEST_NAME = 200;
const UNFIT = process.platform === "win32" ? /[\\/:*?"<>|]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/i : /[\\/]/;

/** A file's name is its table's, so one that cannot be stored is refused and not changed. */
export function checkFileName(name: string): string {
  const isFit = !UNFIT.test(name) && !name.startsWith(".") && printable(name) === name;
  if (isFit && name !== "" && Buffer.byteLength(name) <= LONGEST_NAME) return name;
  throw invalidOption(
    `a file cannot be called ${quote(name)} here; rename it, with no dot at the start, no slash and at most ${LONGEST_NAME} bytes`,
  );
}

export class Uploads {
  constructor(
    private readonly folder: string,
    private readonly limit: number,
  ) {}

  #folderOf(id: string): string {
    return join(this.folder, `upload-${id}`);
  }

  /** `size` is what the request says that it holds. */
  async receive(name: string, bytes: AsyncIterable<Uint8Array>, size = 0): Promise<string> {
    checkFileName(name);
    const refuseOver = (count: number): void => {
      if (count <= this.limit) return;
      const remedy = 'name it on the command line, as in "relddpm ui FILE", which copies nothing';
      throw new UiError("too_large", `${quote(name)} is larger than ${this.limit / 1e9} GB; ${remedy}`);
    };
    async function* limited(): AsyncGenerator<Uint8Array> {
      let count = 0;
      for await (const chunk of bytes) {
        count += chunk.length;
        refuseOver(count);
        yield chunk;
      }
    }
    refuseOver(size);
    const id = freshId();
    const folder = this.#folderOf(id);
    const store = async (): Promise<void> => {
      await mkdir(folder);
      await pipeline(limited(), createWriteStream(join(folder, name), { flags: "wx" }));
    };
    await writing(`the copy of ${quote(name)}`, () => withCleanup(() => removeTree(folder), store));
    return id;
  }

  /** Moves uploads into a folder, and gives their names. */
  async moveInto(folder: string, ids: readonly string[]): Promise<string[]> {
    const names: string[] = [];
    for (const id of ids) {
      const [name] = await readdir(this.#folderOf(id)).catch(() => []);
      if (name === undefined) throw new UiError("not_found", "an uploaded file is no longer there; choose it again");
      // Some file systems take names that differ only in case for one.
      if (names.some((other) => other.toLowerCase() === name.toLowerCase()))
        throw invalidOption(`two of the files are called ${quote(name)}; rename one, or leave it out`);
      names.push(name);
    }
    await mkdir(folder, { recursive: true });
    for (const [i, id] of ids.entries()) {
      await rename(join(this.#folderOf(id), names[i]), join(folder, names[i]));
      await removeTree(this.#folderOf(id));
    }
    return names;
  }
}
