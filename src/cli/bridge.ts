/**
 * `relddpm bridge`, the process that the Python package keeps. It takes one call of the library per line of standard
 * input, answers in lines of JSON, and ends when that input does. Tables and models travel as files in a private folder.
 */

import { subscribe } from "node:diagnostics_channel";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { complete } from "../api/complete.js";
import type { Database } from "../api/data.js";
import { evaluate } from "../api/evaluate.js";
import { fit } from "../api/fit.js";
import { impute } from "../api/impute.js";
import { inspect } from "../api/inspect.js";
import { loadModel, type Model, sample } from "../api/model.js";
import { type CommandName, flagOf, OPTIONS, optionsOf } from "../api/options/definitions.js";
import { oversample } from "../api/oversample.js";
import { writeBlocks } from "../api/pipeline/write.js";
import { synthesize } from "../api/synthesize.js";
import { invalidOption, RelddpmError } from "../base/error.js";
import { allowInterrupts } from "../base/interrupt.js";
import { RELEASE } from "../base/release.js";
import { type Progress, Run, type RunOptions, WARNING_CHANNEL, type Warning } from "../base/run.js";
import { nearestNames, printable, quote, quotePath } from "../base/text.js";
import type { Evaluation } from "../evaluate/evaluation.js";
import { createScratchFolder } from "../io/temporary.js";
import { Table } from "../table/table.js";
import { describeEvaluation } from "./evaluate.js";

const COMMANDS = { synthesize, fit, sample, oversample, impute, complete, evaluate, inspect };

interface Call {
  readonly command: keyof typeof COMMANDS | "load_model";
  /** The arguments before the options. */
  readonly inputs: unknown[];
  /** Their names are in snake case. */
  readonly options: Record<string, unknown>;
  /** Where the results go. The caller makes and removes it. */
  readonly folder: string;
  /** The files that stand for data frames. */
  readonly frames: string[];
  readonly cwd: string;
}

/** A model that the caller holds: a file of it, and a digest of its bytes. */
interface HeldModel {
  readonly $model: string;
  readonly path: string;
}

const PROGRESS_MS = 100;
/** How long an aborted job gets to write its checkpoint and remove its drafts. */
const GRACE_MS = 1000;
const KEPT_MODELS = 4;

const send = (message: object): unknown => process.stdout.write(`${JSON.stringify(message)}\n`);

/** An option's name in Python, where `continue` is a reserved word. */
const keywordOf = (name: string): string =>
  name === "continue" ? "continue_" : flagOf(name).slice(2).replaceAll("-", "_");
const KEYWORDS = new Map(Object.keys(OPTIONS).map((name) => [flagOf(name), keywordOf(name)]));

/** A message with keywords in place of flags, and no temporary paths. What it quotes is the user's, and stays. */
function reworded(message: string, { frames }: Call): string {
  const named = frames.reduce((text, path) => text.replaceAll(quotePath(path), "the frame"), message);
  return named.replace(/"(?:[^"\\]|\\.)*"|--(no-)?([a-z][a-z-]*)/g, (text, no, name) => {
    const keyword = KEYWORDS.get(`--${name}`);
    return keyword ? `\`${keyword}${no ? "=False" : ""}\`` : text;
  });
}

/** The models that were used last, by digest, with the latest at the end. */
const models = new Map<string, Model>();

async function withModel(value: unknown): Promise<unknown> {
  const { $model: digest, path } = (value ?? {}) as HeldModel;
  if (typeof digest !== "string") return value;
  const model = models.get(digest) ?? (await loadModel(path));
  models.delete(digest);
  models.set(digest, model);
  for (const old of [...models.keys()].slice(0, -KEPT_MODELS)) models.delete(old);
  return model;
}

async function optionsFor(command: CommandName, { options }: Call): Promise<Record<string, unknown>> {
  const names = new Map([...optionsOf(command).keys()].map((name) => [keywordOf(name), name]));
  const named: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(options)) {
    const name = names.get(keyword);
    if (!name) throw invalidOption(`there is no option ${quote(keyword)}; ${nearestNames(keyword, [...names.keys()])}`);
    named[name] = await withModel(value);
  }
  return named;
}

function listenersFor(call: Call, signal: AbortSignal): RunOptions {
  let [lastPhase, sentAt] = ["", 0];
  return {
    signal,
    onWarning: (message) => send({ warning: { ...warnings.get(message), message: reworded(message, call) } }),
    onProgress({ phase, done, total }: Progress) {
      if (phase === lastPhase && done < total && performance.now() - sentAt < PROGRESS_MS) return;
      [lastPhase, sentAt] = [phase, performance.now()];
      send({ progress: { phase: printable(phase), done, total } });
    },
  };
}

/** The current call's warnings by their text, which is all that `onWarning` is told. */
const warnings = new Map<string, Warning>();

async function saveModel(model: Model, folder: string): Promise<object> {
  const path = join(folder, "result.relddpm");
  await model.save(path);
  return { model: path };
}

/** Makes a call, and writes the tables or the model that it gives. */
async function perform(call: Call, signal: AbortSignal): Promise<object> {
  const { command, folder } = call;
  process.chdir(call.cwd);
  const { separator: _, ...others } = call.options;
  if ([...call.inputs, ...Object.values(others)].includes("-"))
    throw invalidOption('"-" means a standard stream, which a call from Python does not have; name a file');
  if (command === "load_model") return saveModel(await loadModel(call.inputs[0] as string), folder);
  const [options, listeners] = [await optionsFor(command, call), listenersFor(call, signal)];
  if (optionsOf(command).has("onSummary")) options.onSummary = (summary: object) => send({ summary });
  if (command === "evaluate") options.html ??= join(folder, "report.html");
  const inputs = await Promise.all(call.inputs.map(withModel));
  const result: unknown = await Reflect.apply(COMMANDS[command], undefined, [...inputs, { ...options, ...listeners }]);

  const save = async (table: Table, position: number): Promise<string> => {
    const path = join(folder, `result-${position}.parquet`);
    await writeBlocks(path, { inputs: [], fileName: async () => path }, new Run(listeners), [new Map([["", table]])]);
    return path;
  };
  if (command === "evaluate") {
    const text = reworded(describeEvaluation(result as Evaluation).join("\n"), call);
    return { value: result, text, page: options.html };
  }
  if (command === "fit") return saveModel(result as Model, folder);
  if (command === "inspect" || options.queue !== undefined) return { value: result };
  if (result instanceof Table) return { table: await save(result, 0) };
  const tables: [string, string][] = [];
  for (const [name, table] of Object.entries(result as Database)) tables.push([name, await save(table, tables.length)]);
  return { tables };
}

function describeFailure(error: unknown, call: Call): object {
  if (error instanceof RelddpmError) return { code: error.code, message: reworded(error.message, call) };
  const detail = error instanceof Error ? error.stack : error;
  return { code: "defect", message: `relddpm failed through a defect of its own. Please report this:\n${detail}` };
}

const lines = createInterface({ input: process.stdin });
const calls = lines[Symbol.asyncIterator]();
const controller = new AbortController();
function stop(): void {
  if (controller.signal.aborted) return;
  controller.abort();
  lines.close();
  setTimeout(() => process.exit(130), GRACE_MS);
}
lines.on("close", stop);
process.stdout.on("error", stop);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
allowInterrupts(stop);
subscribe(WARNING_CHANNEL, (warning) => warnings.set((warning as Warning).message, warning as Warning));

try {
  send({ version: RELEASE, folder: (await createScratchFolder("data frames")).path });
} catch (error) {
  send({ error: { code: "cannot_write", message: (error as Error).message } });
}
for await (const line of calls) {
  const call = JSON.parse(line) as Call;
  warnings.clear();
  send(
    await perform(call, controller.signal).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: describeFailure(error, call) }),
    ),
  );
}
process.exit();
