/**
 * Every option, declared once. The flags, the library's types and checks, the queue's requests and the table in
 * docs/commands.md all come from here. After a change, build and run `node scripts/generate-options.mjs`.
 */

import { z } from "zod";
import { DEVICES } from "../../base/device.js";
import { chosenLocaleShape } from "../../base/locales.js";
import { type Progress, SAMPLERS } from "../../base/run.js";
import { parseShard } from "../../base/shard.js";
import type { Queries } from "../../evaluate/queries/workload.js";
import type { Finding } from "../../relational/findings.js";
import type { Schema } from "../../schema/schema.js";
import { PRESET_NAMES } from "../../synthesizer/presets.js";
import { SEPARATOR } from "../../table/dialect.js";
import type { Data, DatabaseData } from "../data.js";
import { Controller, FittedModel } from "../handles.js";
import {
  assignments,
  BOOLEAN,
  callback,
  duration,
  enumOf,
  kind,
  libraryOnly,
  NAMES,
  pathOr,
  repeatable,
  SCALE,
  someText,
  type ValueKind,
  wholeNumber,
} from "./kinds.js";

const WRITE_ROWS = ["synthesize", "sample", "oversample", "impute", "complete"] as const;
const SAMPLE = ["synthesize", "sample", "stream"] as const;
const TRAIN = ["synthesize", "fit", "oversample", "impute", "complete"] as const;
const PROFILE = [...TRAIN, "evaluate", "inspect"] as const;
const PRIVATE = ["synthesize", "fit"] as const;
const HISTORIES = ["synthesize", "fit", "evaluate", "inspect"] as const;
const READ = [...PROFILE, "read", "write"] as const;
const JOBS = [...TRAIN, "sample", "stream"] as const;
const SEEDED = [...JOBS, "evaluate", "controller"] as const;
const ALL = [...SEEDED, "inspect", "read", "write", "worker"] as const;

/** The command line's commands, and the library's `read`, `write`, `model.stream` and `model.controller`. */
export type CommandName = (typeof ALL)[number];

export interface OptionDefinition extends ValueKind {
  readonly commands: readonly CommandName[];
  readonly help: string;
  readonly short?: string;
  /** The help for `--no-NAME`, which sets the option to false. */
  readonly negated?: string;
  /** The value that stands in when none is given. */
  readonly default?: unknown;
  /** What happens when none is given, if no fixed value says it. */
  readonly otherwise?: string;
  /** The commands whose command line cannot do without it. */
  readonly required?: readonly CommandName[];
  /** It is refused for the other kind of data, with this remedy. */
  readonly only?: { readonly kind: "table" | "database"; readonly remedy?: string };
  /** What differs in single commands. */
  readonly in?: { readonly [Name in CommandName]?: Partial<Omit<OptionDefinition, "commands" | "in">> };
}

export const MOST_PARTS = 10_000;
/** Timers overflow after 24 days. */
const INTERVAL = duration('a time up to a day, such as "30s" or "5m"', 86_400);
const WRITES_REAL_ROWS = { help: "is refused, since this command writes real rows" } as const;
const WEIGHS_LABEL = { help: "with --epsilon, spend more of the budget on how this column depends on others" } as const;
const CHOOSE_PARENTS = { kind: "table", remedy: "choose parents with --where or --given" } as const;

const separatorShape = z.union([z.enum(["tab", "\\t"]), z.string().regex(SEPARATOR)]);
const modelShape = z.union([z.string().min(1), z.custom<FittedModel>((it) => it instanceof FittedModel)]);

function isEncoding(name: string): boolean {
  try {
    return new TextDecoder(name).encoding !== "";
  } catch {
    return false;
  }
}

/** In the order of `--help`. */
export const OPTIONS = {
  config: {
    ...someText("<file>"),
    commands: [...JOBS, "evaluate", "inspect"],
    help: "a JSON file of options, the data and its schema; flags win over it",
  },

  // Where the result goes
  output: {
    ...someText("<file>"),
    commands: [...WRITE_ROWS, "fit", "inspect"],
    short: "-o",
    help: 'where to write the result, whole or not at all, in the format of its extension; "-" is standard output',
    required: ["synthesize", "sample", "oversample", "impute", "fit"],
    in: {
      fit: { value: "<model>", help: "where to write the model" },
      complete: { value: "<database>", help: "where to write the completed tables" },
      inspect: { help: "write the full schema, as a start for corrections" },
    },
  },
  writeConfig: { ...someText("<file>"), commands: ["inspect"], help: "write a first file for --config" },
  types: { ...someText("<file>"), commands: ["inspect"], help: "write the TypeScript types of the generated tables" },
  replace: {
    ...BOOLEAN,
    commands: [...JOBS, "write"],
    help: "replace the rows of database tables that already hold some",
    in: { fit: { flag: "none" } },
  },
  dialect: {
    ...enumOf(["postgres", "mysql", "sqlite"]),
    commands: ["synthesize", "sample", "oversample", "impute", "complete", "write"],
    help: "the SQL of a .sql output: postgres, mysql or sqlite",
    otherwise: "the source's",
  },
  mark: {
    ...someText("<column>"),
    commands: [...WRITE_ROWS, "stream"],
    help: "add a true/false column that marks generated rows",
    in: { impute: { help: "add a true/false column that marks the rows in which something was filled" } },
  },
  onlyNew: { ...BOOLEAN, commands: ["oversample", "complete"], help: "leave out the real rows" },

  // Which rows to generate
  rows: {
    ...wholeNumber(0),
    commands: SAMPLE,
    short: "-n",
    help: "how many rows to generate",
    otherwise: "as many as the input",
    only: { kind: "table", remedy: "set the size of a database with --scale" },
  },
  entities: {
    ...wholeNumber(0),
    commands: SAMPLE,
    help: "how many histories to generate, in place of a number of rows",
    only: { kind: "table", remedy: "set the size of a database with --scale" },
  },
  scale: {
    ...SCALE,
    commands: SAMPLE,
    help: "the number of rows as a multiple of the input's; TABLE=X scales one table and its descendants",
  },
  set: {
    ...assignments("<column=value>"),
    commands: [...SAMPLE, "fit", "oversample", "complete"],
    help: "this value in every generated row, or null if it is empty or NULL; table.column in a database",
  },
  locale: {
    ...kind(chosenLocaleShape, "a language tag such as de or pt-BR", "<tag>"),
    commands: JOBS,
    help: "the language of fake values, such as de or pt-BR",
    otherwise: "inferred",
  },
  where: { ...someText("<sql>"), commands: SAMPLE, help: "generate only rows that meet this condition" },
  given: {
    ...pathOr<Data | DatabaseData>("a path, a table or rows", "<data>"),
    commands: SAMPLE,
    help: "rows with some cells filled, or parent tables of a database",
  },
  continue: {
    ...pathOr<Data | DatabaseData>("a path, a table or rows", "<data>"),
    commands: ["sample", "stream"],
    help: "real histories to carry on; the output holds their new rows",
  },
  ahead: {
    ...wholeNumber(1),
    commands: ["sample", "stream"],
    help: "with --continue, how many rows each history gets",
  },
  label: {
    ...someText("<column>"),
    commands: ["oversample", "evaluate", ...PRIVATE],
    help: "the column that holds the class",
    required: ["oversample"],
    in: {
      synthesize: WEIGHS_LABEL,
      fit: WEIGHS_LABEL,
      evaluate: { help: "with --holdout, train models to predict this column; table.column in a database" },
    },
  },
  share: {
    ...repeatable("<column=value=share>"),
    commands: [...SAMPLE, "oversample"],
    help: "the share of the rows that have a value",
    only: CHOOSE_PARENTS,
    in: {
      oversample: {
        value: "<value=share>",
        help: "the share of the output that a class is to have",
        otherwise: "every class is as large as the largest",
      },
    },
  },
  controllers: {
    ...libraryOnly(z.array(z.instanceof(Controller)).readonly(), "a list of what model.controller() gives"),
    commands: SAMPLE,
    help: "custom conditions from `model.controller`, all of which the rows meet",
    only: CHOOSE_PARENTS,
  },
  guidance: {
    ...kind(z.number().min(0).max(100), "a number from 0 to 100", "<w>", "number"),
    commands: [...SAMPLE, "oversample", "complete"],
    help: "0 ignores the condition, 1 is faithful to it, and above 1 rows are more typical of it",
    in: { oversample: { otherwise: "rows are chosen for a classifier" }, complete: { otherwise: "the preset's" } },
  },
  chunkRows: {
    ...wholeNumber(1),
    commands: SAMPLE,
    help: "generate a database or histories in self-contained chunks of about this many rows, one in memory at a time",
    otherwise: "once to twice the real rows, from 10,000 to a million",
  },
  compare: {
    ...BOOLEAN,
    commands: ["oversample"],
    help: "measure on held-out rows whether it helps, beside tuned classifiers without it",
  },
  columns: { ...NAMES, commands: ["impute"], help: "the columns to fill", otherwise: "all" },
  bestGuess: { ...BOOLEAN, commands: ["impute"], help: "give the mean or commonest of several draws" },
  draws: {
    ...wholeNumber(1, 1000),
    commands: ["impute", "sample", "stream"],
    help: "write this many imputations or continuations, one below the other and numbered in an added column",
    only: { kind: "table", remedy: "leave it out, and run again with another --seed" },
  },
  expect: {
    ...pathOr<readonly string[] | Readonly<Record<string, number | string>>>(
      "a list of TABLE.KEY=COUNT",
      "<table.key=count>",
    ),
    flag: "repeatable",
    commands: ["complete"],
    help: "the rows that each parent should have: a number, or a column of the parent",
  },
  only: {
    ...NAMES,
    expected: "a list of tables",
    commands: ["complete"],
    value: "<tables>",
    help: "the tables that may get new rows, separated by commas",
    otherwise: "all",
  },
  dryRun: { ...BOOLEAN, commands: ["complete"], help: "say what is missing, and generate and write nothing" },

  // What to evaluate
  holdout: {
    ...pathOr<Data | DatabaseData>("a table or database or the path of one", "<data>"),
    commands: ["evaluate"],
    help: "real rows that were not learned from; every figure then stands beside theirs",
  },
  incomplete: {
    ...pathOr<Data | DatabaseData>("a database or the path of one", "<database>"),
    commands: ["evaluate"],
    help: "what was completed, for the reduction of bias and of query errors",
  },
  queries: {
    ...pathOr<Queries>("a set of queries or the path of one", "<file>"),
    commands: ["evaluate"],
    help: "aggregate queries, as SQL or JSON",
    otherwise: "500 random ones with --incomplete",
  },
  html: { ...someText("<file>"), commands: ["evaluate"], help: "write a report, as one page that opens offline" },
  report: {
    ...someText("<file>"),
    commands: ["synthesize"],
    help: "set some people aside, evaluate and attack the output against them, and write the page",
  },

  // How data is read
  schema: {
    ...pathOr<Schema>("a schema or the path of one", "<file>"),
    commands: PROFILE,
    help: "corrections to the inferred column types and keys, or SDV's metadata",
  },
  table: { ...NAMES, commands: READ, help: "the tables of a database to read", otherwise: "all" },
  sheet: {
    ...someText("<name>"),
    commands: READ,
    help: "the sheet of a workbook",
    otherwise: "the only one with a table",
  },
  header: {
    ...BOOLEAN,
    commands: READ,
    help: "the first row holds the column names",
    negated: "the first row is data",
    otherwise: "detected",
  },
  separator: {
    ...kind(separatorShape, 'one character other than a quote, or "tab"', "<character>"),
    commands: READ,
    help: 'what stands between cells, or "tab"',
    otherwise: "detected",
  },
  encoding: {
    ...kind(z.string().refine(isEncoding), 'an encoding such as "utf-8", "utf-16le" or "windows-1252"', "<name>"),
    commands: READ,
    help: "the encoding of a text file, as in windows-1252",
    otherwise: "detected",
  },
  skipRows: { ...wholeNumber(0), commands: READ, help: "lines above the table", otherwise: "a title is detected" },
  skipFooter: {
    ...wholeNumber(0),
    commands: READ,
    help: "rows below the table",
    otherwise: "a row of totals is detected",
  },
  keepEmptyRows: {
    ...BOOLEAN,
    commands: READ,
    help: "read a row with no value at all as nulls, rather than leave it out",
  },

  // Histories
  entity: {
    ...NAMES,
    commands: HISTORIES,
    help: "rows that agree in these columns are one history; table.column in a database",
    otherwise: "inferred",
  },
  order: {
    ...NAMES,
    commands: HISTORIES,
    value: "<column>",
    help: "the number, date or time that orders a history; table.column in a database",
    otherwise: "inferred",
  },
  histories: {
    ...BOOLEAN,
    commands: [...HISTORIES, "sample", "stream", "impute"],
    help: "infer which tables hold histories, and draw them as such",
    negated: "infer no histories, and draw rows independently",
    default: true,
    in: {
      impute: { help: "fill an entity's constant cells alike", negated: "fill each row from its own cells alone" },
    },
  },

  // What is learned, and for how long
  minCount: {
    ...wholeNumber(1),
    commands: PROFILE,
    help: "in text of many different values, fake those that fewer people have; for categories and extremes see --hide-rare",
    otherwise: "5",
  },
  hideRare: {
    ...wholeNumber(2),
    commands: [...TRAIN, "inspect"],
    help: "before training, merge the categories and cap the extremes that fewer people have than this",
  },
  strict: {
    ...BOOLEAN,
    commands: [...TRAIN, "inspect"],
    help: "refuse a column that may be sensitive unless the schema gives its type",
  },
  epsilon: {
    ...kind(z.number().min(0.001).max(1000), "a number from 0.001 to 1000", "<e>", "number"),
    commands: TRAIN,
    help: "make the model differentially private; 1 is strong, and 10 is weak",
    in: { oversample: WRITES_REAL_ROWS, impute: WRITES_REAL_ROWS, complete: WRITES_REAL_ROWS },
  },
  delta: {
    ...kind(z.number().min(1e-30).lt(1), "a number from 1e-30 to below 1, such as 1e-6", "<d>", "number"),
    commands: PRIVATE,
    help: "with --epsilon, the chance that its bound does not hold; at most 1 / rows",
    otherwise: "1e-6, or less for a large table",
  },
  maxRowsPerEntity: {
    ...wholeNumber(1, 100_000),
    commands: PRIVATE,
    help: "with --epsilon, the most rows of one person that are learned from",
    otherwise: "chosen privately",
  },
  keep: {
    ...kind(z.union([NAMES.shape, z.literal(false)]), "a list of tables, or false", NAMES.value),
    commands: ["synthesize", "fit", "evaluate"],
    help: "tables of a database to copy as they are, beside its small lookup tables",
    negated: "generate the lookup tables too",
    only: { kind: "database" },
    in: {
      evaluate: {
        ...NAMES,
        help: "tables that were copied on purpose, beside small lookup tables",
        negated: undefined,
        only: undefined,
      },
    },
  },
  rule: {
    ...repeatable("<sql>"),
    commands: JOBS,
    help: "must hold in every generated row; as in a SQL CHECK, null passes",
  },
  findRules: {
    ...BOOLEAN,
    commands: TRAIN,
    help: "keep the rules that are found in the real rows",
    negated: "keep no rule that is merely found in the real rows",
    default: true,
  },
  trainRows: {
    ...wholeNumber(100),
    commands: TRAIN,
    help: "learn a table of over twice this many rows from about this many",
    otherwise: "100,000, or fewer if it is wide",
  },
  readRows: {
    ...wholeNumber(1000),
    commands: ["synthesize", "fit", "inspect"],
    help: "of a SQL database with over twice this many rows, read a sample of about this many",
    otherwise: "500,000 of over 2 million, or fewer if it is wide",
    only: { kind: "database", remedy: "leave it out, or for training use --train-rows" },
  },
  model: {
    ...kind(modelShape, "a Model or the path of one", "<file>"),
    commands: ["synthesize", "oversample", "impute", "evaluate"],
    help: "reuse a fitted model, and train controllers only",
    in: { evaluate: { help: "with --holdout, also attack the model that made the synthetic data" } },
  },
  preset: {
    ...enumOf(PRESET_NAMES),
    commands: TRAIN,
    help: "the training budget: fast, default, best, or paper for the paper's own configuration",
    default: "default",
  },
  sampler: {
    ...enumOf(SAMPLERS),
    commands: JOBS,
    help: "short for a few distilled steps, or long for the denoiser's own, which are slower and a little more faithful",
    otherwise: "auto, which is short where that pays",
  },
  steps: {
    ...wholeNumber(1),
    commands: TRAIN,
    help: "train for exactly this many steps, with no early stop",
    otherwise: "a budget that grows with the table",
  },
  maxTime: {
    ...duration('a time such as "90s", "5m" or "1h"'),
    commands: TRAIN,
    help: "cap the training time, in seconds or as in 90s, 5m or 1h",
  },
  resume: {
    ...BOOLEAN,
    commands: ["fit"],
    help: "go on from the checkpoint that an unfinished fit left beside the model",
  },

  // Dividing the work
  shard: {
    ...kind(z.string().refine(parseShard), 'I/N with I from 1 to N, as in "2/8"', "<I/N>"),
    commands: ["sample", "stream"],
    help: "generate only part I of N of the result, counted from 1; needs --seed",
  },
  queue: {
    ...someText("<url>"),
    commands: ["fit", "sample", "worker"],
    help: "hand the work to the workers on this Redis server, as in redis://host:6379",
    required: ["worker"],
    in: {
      fit: { only: { kind: "database", remedy: "leave it out, since a worker trains a whole table" } },
      worker: { help: "the Redis server to take work from, as in redis://host:6379" },
    },
  },
  folder: {
    ...someText("<path>"),
    commands: ["fit", "sample", "worker"],
    help: "the folder shared with the workers, if its path differs on their machines",
    in: { worker: { help: "the shared folder, outside which nothing is served", otherwise: "the current one" } },
  },
  queueTimeout: {
    ...INTERVAL,
    commands: ["fit", "sample"],
    help: "give up when Redis is out of reach for so long",
    default: "30s",
  },
  parts: {
    ...wholeNumber(1, MOST_PARTS),
    commands: ["sample"],
    help: "with --queue, how many parts to write",
    otherwise: "by the number of rows, or one for each chunk of a database",
  },
  stallTime: {
    ...INTERVAL,
    commands: ["worker"],
    help: "a job goes to another worker after this one is silent for so long",
    default: "30s",
  },

  // How it runs
  seed: {
    ...wholeNumber(0),
    commands: SEEDED,
    help: "the same seed, input, options and machine give the same result",
    otherwise: "a fresh one, which is reported",
  },
  device: {
    ...enumOf(["auto", ...DEVICES]),
    commands: [...SEEDED, "worker"],
    help: "where the engine runs: cpu, webgpu, cuda, or auto for the CPU unless the GPU is clearly faster",
    default: "auto",
  },
  threads: {
    ...wholeNumber(1, 1024),
    commands: ALL,
    help: "threads of the engine",
    otherwise: "all cores",
    in: { inspect: { flag: "none" } },
  },
  signal: {
    ...libraryOnly(z.instanceof(AbortSignal), "an AbortSignal"),
    commands: ALL,
    help: 'stops the job, which then rejects with the code "aborted"',
  },
  onProgress: {
    ...callback<(progress: Progress) => void>(),
    commands: [...SEEDED, "inspect", "read", "write"],
    help: "told at every step how far the current phase has come",
  },
  onWarning: {
    ...callback<(message: string) => void>(),
    commands: ALL,
    help: "told about input that is legal but suspicious",
  },
  onSummary: {
    ...callback<(summary: never) => void>(),
    commands: JOBS,
    help: "told at the end what was done: the object that the command line prints with --json",
  },
  onFindings: {
    ...callback<(findings: Finding[]) => void>(),
    commands: ["complete"],
    help: "told what is missing, before any training",
  },
  onStatus: {
    ...callback<(message: string) => void>(),
    commands: ["worker"],
    help: "told when the worker is ready, and of each job that it finishes; those that fail go to `onWarning`",
  },
} as const satisfies Record<string, OptionDefinition>;

export type OptionName = keyof typeof OPTIONS;

/** The options of a command, each as that command has it. */
export function optionsOf(command: CommandName): Map<OptionName, OptionDefinition> {
  const all = Object.entries(OPTIONS) as [OptionName, OptionDefinition][];
  const taken = all.filter(([, { commands }]) => commands.includes(command));
  return new Map(taken.map(([name, option]) => [name, { ...option, ...option.in?.[command] }]));
}

/** An option as the command line spells it, which is how messages name it. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
