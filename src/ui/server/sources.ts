/** Opens data and models, and has them inspected. */

import { mkdirSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { parseOptions } from "../../api/options/parse.js";
import { invalidOption } from "../../base/error.js";
import { quotePath, withoutPassword } from "../../base/text.js";
import { reading } from "../../io/errors.js";
import { isUrl } from "../../io/sql/engines.js";
import { isMysqlUrl } from "../../io/sql/mysql/url.js";
import { isServer } from "../../io/sql/postgres/url.js";
import { UiError } from "../problem.js";
import type { OpenRequest, OptionValues } from "../protocol.js";
import { TaskQueue } from "./processes.js";
import { checkOffered, examplePath, UPLOAD_LIMIT } from "./setup.js";
import { checkFileName, Uploads } from "./uploads.js";
import { freshId, removeTree, type StoredSource, type UiWorkspace } from "./workspace.js";

/** An inspection writes nothing that would have to be undone. */
const GRACE_MS = 200;

/** Any other text would be taken for a path. What is refused is not quoted, since it may hold a password in any form. */
export function checkServerUrl(text: string): string {
  const url = text.trim();
  if (isServer(url) || isMysqlUrl(url)) return url;
  throw invalidOption("this is not the URL of a database server; start it with postgres://, mysql:// or mariadb://");
}

/** Where some data or a model is. */
export interface Located {
  /** For a process that runs anywhere. A URL has its password. */
  path: string;
  /** For the user's own command line. A URL has "***" for its password. */
  shown: string;
  /** For an upload: the folder in which `shown` leads to it. */
  cwd?: string;
}

/** A name that starts with a hyphen would be taken for a flag. */
export const asArgument = (name: string): string => (name.startsWith("-") ? `./${name}` : name);

export class Sources {
  readonly uploads: Uploads;
  readonly #queue: TaskQueue;

  constructor(private readonly workspace: UiWorkspace) {
    this.uploads = new Uploads(workspace.temporaryFolder, UPLOAD_LIMIT);
    this.#queue = new TaskQueue(workspace);
    for (const source of workspace.sources) {
      source.needsPassword = source.origin === "url" && source.location.includes("***");
      if (source.status === "done" || source.status === "failed") continue;
      if (source.needsPassword) source.status = "cancelled";
      else this.#inspect(source);
    }
  }

  locate({ id, origin, location, needsPassword }: StoredSource): Located {
    if (needsPassword) {
      const cause = `the password for ${quotePath(location)} was forgotten when relddpm ui stopped`;
      throw new UiError("password_needed", `${cause}; enter the URL again`);
    }
    if (origin === "upload") {
      const { files } = this.workspace.placeOf("sources", id);
      return { path: join(files, location), shown: asArgument(location), cwd: files };
    }
    const shown = origin === "example" ? examplePath(location) : location;
    return { path: this.workspace.urls.get(id) ?? shown, shown };
  }

  #inspect(source: StoredSource): void {
    const { path, shown, cwd } = this.locate(source);
    const { details, baseline } = this.workspace.placeOf("sources", source.id);
    this.#queue.add(source, {
      type: "inspect",
      given: { data: cwd ? shown : path, options: source.options, details, baseline },
      cwd,
      temporaryFolder: this.workspace.temporaryFolder,
      graceMs: GRACE_MS,
      settle(result) {
        if (result) Object.assign(source, result, { revision: source.revision + 1 });
      },
    });
  }

  #add(own: Pick<StoredSource, "id" | "name" | "origin" | "location" | "options" | "isFolder">): StoredSource {
    const source: StoredSource = { ...own, status: "waiting", phases: [], revision: 0, drafts: {} };
    mkdirSync(this.workspace.placeOf("sources", source.id).folder, { recursive: true });
    this.workspace.sources.push(source);
    return source;
  }

  /** What was opened before keeps its corrections and jobs. */
  #openInPlace(origin: "path" | "url" | "example", given: string, options?: OptionValues): StoredSource {
    const location = origin === "url" ? withoutPassword(given) : given;
    const name = origin === "path" ? basename(location) || location : location;
    const source =
      this.workspace.sources.find((each) => each.origin === origin && each.location === location) ??
      this.#add({ id: freshId(), name, origin, location, options: {} });
    return this.update(source, { options, url: origin === "url" ? given : undefined });
  }

  async open(request: OpenRequest): Promise<StoredSource> {
    const options = request.options && this.#checked(request.options);
    if ("url" in request) return this.#openInPlace("url", checkServerUrl(request.url), options);
    if ("example" in request) return this.#openInPlace("example", basename(examplePath(request.example)), options);
    const id = freshId();
    const { files } = this.workspace.placeOf("sources", id);
    const folder = request.uploads.length > 1 ? checkFileName(request.name ?? "tables") : undefined;
    const [first] = await this.uploads.moveInto(join(files, folder ?? ""), request.uploads);
    const name = folder ?? first;
    const isFolder = folder !== undefined;
    return this.update(this.#add({ id, name, origin: "upload", isFolder, location: name, options: {} }), { options });
  }

  /** Opens what the command line names. Only this takes a path. */
  async openArgument(data: string): Promise<StoredSource> {
    if (isUrl(data)) return this.#openInPlace("url", checkServerUrl(data));
    await reading(quotePath(data), () => stat(data));
    return this.#openInPlace("path", resolve(data));
  }

  #checked(given: OptionValues): OptionValues {
    const options = checkOffered("inspect", given);
    parseOptions("inspect", options);
    return options;
  }

  update(source: StoredSource, change: { options?: OptionValues; url?: string }): StoredSource {
    const options = change.options ? this.#checked(change.options) : source.options;
    if (change.url !== undefined) {
      const url = checkServerUrl(change.url);
      if (source.origin !== "url") throw invalidOption("this source is no database server; open the URL as a new one");
      const location = withoutPassword(url);
      Object.assign(source, { location, name: location, needsPassword: false });
      this.workspace.urls.set(source.id, url);
    }
    this.locate(source);
    source.options = options;
    this.#inspect(source);
    return source;
  }

  async remove(source: StoredSource): Promise<void> {
    const { workspace } = this;
    workspace.sources = workspace.sources.filter((each) => each !== source);
    workspace.urls.delete(source.id);
    workspace.changed();
    await this.#queue.cancel(source);
    await removeTree(workspace.placeOf("sources", source.id).folder);
  }

  stop(): Promise<void> {
    return this.#queue.cancelAll();
  }
}
