/** Turns the page's requests into calls of the library's commands, and runs them one after another. */

import { mkdirSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { flagOf, type OptionName, optionsOf } from "../../api/options/definitions.js";
import { parseOptions } from "../../api/options/parse.js";
import { sum } from "../../base/arrays.js";
import { invalidOption } from "../../base/error.js";
import { freshSeed } from "../../base/random.js";
import { nearestNames, quote, withoutPassword } from "../../base/text.js";
import { problemOf, UiError } from "../problem.js";
import type { FileRole, ItemReference, JobCommand, JobRequest, OptionValues } from "../protocol.js";
import { cannotTellApart, mayBeSame } from "../real-servers.js";
import type { ChildTasks } from "../tasks.js";
import { TaskQueue } from "./processes.js";
import { asFlagValues, type RecipeStep, recipeOf, stemOf } from "./recipe.js";
import { checkOffered, OUTPUT_FORMATS, offeredOptions } from "./setup.js";
import { checkServerUrl, type Located, type Sources } from "./sources.js";
import { freshId, removeTree, type StoredJob, type StoredSource, type UiWorkspace } from "./workspace.js";

export const itemReferenceShape = z.union([
  z.strictObject({ source: z.string() }),
  z.strictObject({ job: z.string() }),
]);

/** How long a cancelled job has to stop. One that writes to a server may have tables to drop there. */
const [GRACE_MS, TARGET_GRACE_MS] = [1500, 15_000];

const SUFFIXES: Readonly<Record<JobCommand, string>> = {
  fit: "",
  sample: "-synthetic",
  synthesize: "-synthetic",
  oversample: "-balanced",
  impute: "-filled",
  complete: "-completed",
  evaluate: "-report",
};

/** The options of a source that a fitted model has taken in already. */
const SETTLED_BY_MODEL: readonly string[] = ["schema", "minCount", "hideRare", "strict", "entity", "order"];

const NOISE = "The privacy noise is drawn anew by every fit. To get the same rows again, sample the downloaded model.";
const DUCKDB = "A DuckDB file has the same rows each time that it is written, but not the same bytes.";
const CUT_SHORT = "The time limit ended the training, and may end it at another step when it is run again.";

/** Data or a model that a job reads, with the commands that make it. */
interface Input extends Located {
  steps: RecipeStep[];
  /** The source that it is, or was made from. */
  source: StoredSource;
}

async function sizeOf(path: string): Promise<number> {
  const file = await stat(path);
  if (!file.isDirectory()) return file.size;
  return sum(await Promise.all((await readdir(path)).map((name) => sizeOf(join(path, name)))));
}

export class Jobs {
  readonly #queue: TaskQueue;

  constructor(
    private readonly workspace: UiWorkspace,
    private readonly sources: Sources,
  ) {
    this.#queue = new TaskQueue(workspace);
    const problem = problemOf("aborted", "relddpm ui stopped before this job was done; run it again");
    for (const job of workspace.jobs)
      if (job.status === "waiting" || job.status === "running") Object.assign(job, { status: "failed", problem });
  }

  inputOf(reference: ItemReference, role: "rows" | "model"): Input {
    const { workspace } = this;
    if ("source" in reference) {
      const source = workspace.source(reference.source);
      if (source.revision === 0)
        throw invalidOption(`${quote(source.name)} has not been read; wait for that, or correct what failed`);
      if (source.isModel === (role === "model")) return { ...this.sources.locate(source), steps: [], source };
      const remedy = source.isModel ? "a model and not data; open the data" : "data and not a model; train one";
      throw invalidOption(`${quote(source.name)} is ${remedy}`);
    }
    const { id, files, steps, request } = workspace.job(reference.job);
    const name = files.find((file) => file.role === role)?.name;
    if (name === undefined) throw new UiError("not_found", `that job has given no ${role}; choose one that has`);
    const path = join(workspace.placeOf("jobs", id).files, name);
    return { path, shown: name, steps, source: workspace.source(request.source) };
  }

  /** The options that refer to data or a model, each with what it refers to. */
  referencesIn(command: JobCommand, options: OptionValues): [OptionName, Input][] {
    return offeredOptions(command).flatMap(({ name, input }): [OptionName, Input][] => {
      if (input !== "reference" || options[name] === undefined) return [];
      const { data } = itemReferenceShape.safeParse(options[name]);
      if (!data) throw invalidOption(`${flagOf(name)} must be something in the workspace; choose it there`);
      return [[name, this.inputOf(data, name === "model" ? "model" : "rows")]];
    });
  }

  /** A request's options, with those of its source and with a seed. */
  #optionsFor({ command, options, isRepeat }: JobRequest, source: StoredSource): OptionValues {
    const given = checkOffered(command, options);
    const isFitted = given.model !== undefined && command !== "evaluate";
    const applies = (name: string): boolean =>
      optionsOf(command).has(name as OptionName) &&
      !(isFitted && SETTLED_BY_MODEL.includes(name)) &&
      !(given.epsilon !== undefined && ["minCount", "hideRare", "readRows"].includes(name));
    const inherited =
      isRepeat || command === "sample" ? [] : Object.entries(source.options).filter(([name]) => applies(name));
    // No seed repeats the noise of a private fit, and giving one draws a warning.
    const seed = given.epsilon === undefined && { seed: freshSeed() };
    return { ...seed, ...Object.fromEntries(inherited), ...given };
  }

  /** A model knows nothing of later corrections, so it would give the real values of a column that is now to be faked. */
  #refuseOutdated(model: unknown): void {
    const { data } = itemReferenceShape.safeParse(model);
    if (!data || !("job" in data) || !this.workspace.isOutdated(this.workspace.job(data.job))) return;
    const cause = "the model was trained before your latest changes to the data, and would not follow them";
    throw invalidOption(`${cause}; train again, or take the changes back`);
  }

  #targetOf({ command, target }: JobRequest): string | undefined {
    if (!target) return undefined;
    if (command === "fit" || command === "evaluate")
      throw invalidOption(`${command} gives no rows; leave the database out`);
    const url = checkServerUrl(target.url);
    if (!target.confirmed) throw new UiError("forbidden", "writing to a database has not been confirmed; confirm it");
    return url;
  }

  /** The URLs of real data, which a job compares its target with. */
  #realServers(target: string): string[] {
    return this.workspace.sources.flatMap((source) => {
      if (source.origin !== "url") return [];
      if (!source.needsPassword) return this.sources.locate(source).path;
      if (mayBeSame(source.location, target)) throw cannotTellApart(source.location);
      return [];
    });
  }

  /** The files that a job writes, each with the option that names it. */
  #outputsOf({ command, format, target }: JobRequest, options: OptionValues, source: StoredSource, stem: string) {
    const outputs: { option: OptionName; role: FileRole; name: string }[] = [];
    if (command === "fit") outputs.push({ option: "output", role: "model", name: `${stem}.relddpm` });
    else if (command === "evaluate") outputs.push({ option: "html", role: "report", name: `${stem}.html` });
    else if (!target && !options.dryRun) {
      const ids = OUTPUT_FORMATS[source.kind ?? "table"].map(({ id }) => id);
      const id = format ?? ids[0];
      if (!ids.includes(id)) throw invalidOption(`there is no format ${quote(id)} here; ${nearestNames(id, ids)}`);
      outputs.push({ option: "output", role: "rows", name: id === "folder" ? stem : `${stem}.${id}` });
    }
    if (options.report) outputs.push({ option: "report", role: "report", name: `${stem}-report.html` });
    return outputs;
  }

  submit(request: JobRequest): StoredJob {
    const { workspace } = this;
    const { command, input, isTested } = request;
    const source = workspace.source(request.source);
    const own = { source: source.id };
    const inputs = [command === "sample" ? this.inputOf(input ?? own, "model") : this.inputOf(own, "rows")];
    if (command === "evaluate") {
      if (!input) throw invalidOption("evaluate needs synthetic data; generate some, or open it");
      inputs.push(this.inputOf(input, "rows"));
    }
    const options = this.#optionsFor(request, source);
    const references = this.referencesIn(command, options);
    if (command !== "evaluate") this.#refuseOutdated(command === "sample" ? input : options.model);
    if (isTested && (!["impute", "complete"].includes(command) || options.model !== undefined))
      throw invalidOption("only filling and completing are tested, and not with a trained model; leave the test out");
    const target = this.#targetOf(request);
    const realServers = target === undefined ? undefined : this.#realServers(target);

    const read = [...inputs, ...references.map(([, each]) => each)];
    const earlier = [
      ...new Map(read.flatMap(({ steps }) => steps).map((step) => [JSON.stringify(step), step])).values(),
    ];
    const taken = [...earlier.map((step) => step.stem), ...read.map(({ shown }) => shown)];
    const base = stemOf(source.name) + SUFFIXES[command];
    const outputsAt = (stem: string) => this.#outputsOf(request, options, inputs[0].source, stem);
    let stem = base;
    for (let n = 2; [stem, ...outputsAt(stem).map(({ name }) => name)].some((name) => taken.includes(name)); n++)
      stem = `${base}-${n}`;
    const outputs = outputsAt(stem);

    const id = freshId();
    const { files, details } = workspace.placeOf("jobs", id);
    const { report, ...values } = asFlagValues(command, options);
    const withPaths = (side: "path" | "shown"): OptionValues => ({
      ...values,
      ...Object.fromEntries(references.map(([name, each]) => [name, each[side]])),
      ...Object.fromEntries(outputs.map(({ option, name }) => [option, side === "path" ? join(files, name) : name])),
      ...(target && { output: side === "path" ? target : withoutPassword(target) }),
    });
    parseOptions(command, withPaths("path"));

    const step: RecipeStep = { command, inputs: inputs.map(({ shown }) => shown), options: withPaths("shown"), stem };
    if (outputs.some(({ name }) => name.endsWith(".duckdb"))) step.caveat = DUCKDB;
    if (options.epsilon !== undefined && options.model === undefined) step.caveat = NOISE;
    const job: StoredJob = {
      id,
      request: {
        ...request,
        options,
        isRepeat: true,
        isTested: undefined,
        target: target ? { url: withoutPassword(target), confirmed: false } : undefined,
      },
      sourceOptions: source.options,
      status: "waiting",
      phases: [],
      files: [],
      steps: [...earlier, step],
    };
    const settle = async (result: ChildTasks["job"]["result"] | undefined): Promise<void> => {
      if (!result) return removeTree(workspace.placeOf("jobs", id).folder);
      if (result.device && result.device !== "cpu") step.options.device = options.device = result.device;
      if (result.isCutShort && step.caveat !== NOISE) step.caveat = CUT_SHORT;
      const written = outputs.map(async ({ role, name }) => ({ role, name, bytes: await sizeOf(join(files, name)) }));
      const { name, text } = recipeOf(job.steps).config;
      job.files = [...(await Promise.all(written)), { role: "config", name, bytes: Buffer.byteLength(text) }];
    };
    mkdirSync(files, { recursive: true });
    workspace.jobs.push(job);
    const [{ cwd }, { baseline }] = [inputs[0], workspace.placeOf("sources", source.id)];
    const paths = inputs.map((each) => (cwd && each.cwd === cwd ? each.shown : each.path));
    this.#queue.add(job, {
      type: "job",
      given: { command, inputs: paths, options: withPaths("path"), details, baseline, isTested, realServers },
      cwd,
      temporaryFolder: workspace.temporaryFolder,
      graceMs: target ? TARGET_GRACE_MS : GRACE_MS,
      settle,
    });
    return job;
  }

  cancel(job: StoredJob): Promise<void> {
    return this.#queue.cancel(job);
  }

  async remove(jobs: readonly StoredJob[]): Promise<void> {
    const { workspace } = this;
    workspace.jobs = workspace.jobs.filter((job) => !jobs.includes(job));
    workspace.changed();
    await Promise.all(jobs.map((job) => this.cancel(job)));
    for (const { id } of jobs) await removeTree(workspace.placeOf("jobs", id).folder);
  }

  stop(): Promise<void> {
    return this.#queue.cancelAll();
  }
}
