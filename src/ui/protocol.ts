/**
 * What the server of `relddpm ui` and its page say to each other. It holds types only, so that the page can import it.
 *
 * The page is served at `http://127.0.0.1:PORT/TOKEN/`, and every path here is relative to that. Bodies are JSON, unless
 * a route says otherwise. A refused request has a status of 400 or more, and a `Problem` as its body.
 */

import type { CompleteSummary } from "../api/complete.js";
import type { EvaluateSummary } from "../api/evaluate.js";
import type { FitSummary } from "../api/fit.js";
import type { ImputeSummary } from "../api/impute.js";
import type { Inspection } from "../api/inspection.js";
import type { OptionName } from "../api/options/definitions.js";
import type { OversampleSummary } from "../api/oversample.js";
import type { SampleSummary } from "../api/sample.js";
import type { SynthesizeSummary } from "../api/synthesize.js";
import type { ErrorCode } from "../base/error.js";
import type { Progress } from "../base/run.js";
import type { ColumnType, Fake } from "../table/column-schema.js";
import type { ColumnChart } from "./column-chart.js";

export interface Routes {
  "GET api/setup": { reply: UiSetup };
  "GET api/workspace": { reply: WorkspaceState };
  /** Server-sent events without a name. Each holds the whole state: at once, and then at every change. */
  "GET api/events": { reply: WorkspaceState };
  /** Stops all jobs, and deletes all that the folder holds. */
  "DELETE api/workspace": { reply: WorkspaceState };

  /** The body is the bytes of one file. */
  "POST api/uploads?name=": { reply: { upload: string } };
  /** Replies at once. The source is then inspected, which its `status` follows. */
  "POST api/sources": { body: OpenRequest; reply: OpenedSource };
  /** Replaces the source's options, or gives its URL again with the password, and inspects it anew. */
  "PUT api/sources/:id": { body: { options?: OptionValues; url?: string }; reply: OpenedSource };
  /** Keeps any JSON of the page's own in the source's `drafts`, under this name. */
  "PUT api/sources/:id/drafts/:name": { body: unknown; reply: OpenedSource };
  /** The last inspection that succeeded. */
  "GET api/sources/:id": { reply: SourceDetails };
  /** Deletes its jobs too. */
  "DELETE api/sources/:id": { reply: WorkspaceState };

  /** Replies at once. Jobs run one after another. */
  "POST api/jobs": { body: JobRequest; reply: JobState };
  /** For a job that is done. */
  "GET api/jobs/:id": { reply: JobDetails };
  "POST api/jobs/:id/cancel": { reply: JobState };
  /** Takes several ids with commas between them, so that no page sees a result half deleted. */
  "DELETE api/jobs/:id": { reply: WorkspaceState };
  /** One of the job's `files`, as an attachment. A folder of tables comes as a ZIP archive. */
  "GET api/jobs/:id/files/:role": { reply: never };
  /** The report, for an `<iframe sandbox>`. */
  "GET api/jobs/:id/report": { reply: never };

  /** One event a line, up to one that is no progress. A newer request, or closing this one, cancels it. */
  "POST api/preview": { body: PreviewRequest; reply: PreviewEvent };
}

export interface Problem {
  code: ErrorCode | "forbidden" | "not_found" | "too_large" | "password_needed" | "crashed";
  /** The whole message. `cause` and `remedy` are its two parts, as sentences. */
  message: string;
  cause: string;
  remedy?: string;
  /** The option that it is about, if one can be told. */
  option?: OptionName;
}

// What never changes

export type JobCommand = "fit" | "sample" | "synthesize" | "oversample" | "impute" | "complete" | "evaluate";

/** An option as a command has it. Those that the server sets, such as `output`, are not listed. */
export interface OptionField {
  name: OptionName;
  flag: string;
  help: string;
  /** `texts` takes a list, `names` a list of columns or tables, `reference` an `ItemReference`, and `schema` a `Schema`. */
  input: "boolean" | "number" | "choice" | "text" | "texts" | "names" | "reference" | "schema";
  choices?: string[];
  /** What the flag takes, as in "<n>". */
  placeholder?: string;
  /** Completes "It must be …". */
  expected: string;
  default?: string | number | boolean;
  /** What happens without it, if no fixed value says so. */
  otherwise?: string;
  required?: boolean;
  only?: "table" | "database";
}

export interface OutputFormat {
  /** The value for a request's `format`. */
  id: string;
  label: string;
}

export interface UiSetup {
  version: string;
  /** Where the work is kept. */
  folder: string;
  /** The most bytes of one file. */
  uploadLimit: number;
  examples: { id: string; title: string; description: string }[];
  /** Those of `inspect` are the options of a source. */
  options: Record<JobCommand | "inspect", OptionField[]>;
  /** The first of each is the default. */
  formats: Record<"table" | "database", OutputFormat[]>;
  columnTypes: ColumnType[];
  fakes: { id: Fake; label: string; isPersonal: boolean }[];
}

// The workspace

/** Data or a model in the workspace: a source, or the rows or the model that a job gave. */
export type ItemReference = { source: string } | { job: string };

/** Options by their names in the library, with an `ItemReference` in place of a path. `report` is true or false. */
export type OptionValues = { [Name in OptionName]?: unknown };

export interface Activity {
  status: "waiting" | "running" | "done" | "failed" | "cancelled";
  /** The phases so far, of which the last is the current one. */
  phases: (Progress & { secondsLeft?: number })[];
  /** Of a whole fit, once its training has shown its pace. */
  secondsLeft?: number;
  /** In milliseconds since 1970. */
  startedAt?: number;
  endedAt?: number;
  problem?: Problem;
}

/** Several uploads are the tables of one database, whose folder is called `name`. */
export type OpenRequest = ({ uploads: string[]; name?: string } | { url: string } | { example: string }) & {
  options?: OptionValues;
};

/** Its activity is its latest inspection. */
export interface OpenedSource extends Activity {
  id: string;
  /** The name of the file or folder, or the URL without its password. */
  name: string;
  origin: "upload" | "path" | "url" | "example";
  /** Whether it is several uploads. */
  isFolder?: boolean;
  /** Known once it has been inspected. */
  kind?: "table" | "database";
  isModel?: boolean;
  /** How it is read, and `schema` with the corrections. Each job on it gets those that its command takes. */
  options: OptionValues;
  /** Counts the inspections that succeeded. `SourceDetails` change with it, and exist from 1. */
  revision: number;
  /** What the user has entered and not yet run, such as a condition. */
  drafts: Record<string, unknown>;
  /** A password is forgotten when the server stops. */
  needsPassword?: boolean;
}

export interface JobRequest {
  command: JobCommand;
  /** The data or, for `evaluate`, the real data. The job is listed under it. */
  source: string;
  /** For `sample`, the model, unless the source is one. For `evaluate`, the synthetic data. */
  input?: ItemReference;
  options: OptionValues;
  /** Whether the options are complete, as in a job's own `request`, so that the source's are not added. */
  isRepeat?: boolean;
  /** For the same rows in another format, send a job's `request` again with this changed. */
  format?: string;
  /** For `complete`, and `impute` without a model: whether its details are to have `scores`, which takes a training of its own. */
  isTested?: boolean;
  /** A database server that gets the rows in place of a file. The user must have confirmed it. */
  target?: { url: string; confirmed: boolean };
}

export type FileRole = "rows" | "model" | "report" | "config";

export interface JobState extends Activity {
  id: string;
  /** With the seed that was chosen and the source's options, and without any password. */
  request: JobRequest;
  /** Whether the source's options have changed since the job was asked for. No rows are made with such a job's model. */
  isOutdated: boolean;
  /** Once it is done. The size of a folder is that before it is packed. */
  files: { role: FileRole; name: string; bytes: number }[];
}

export interface WorkspaceState {
  /** Both with the oldest first. */
  sources: OpenedSource[];
  jobs: JobState[];
  /** The source that the command line named. */
  opened?: string;
}

// Rows and charts

/** Cells as they would be written. */
export type ShownCell = string | number | boolean | null;

export interface ColumnView {
  name: string;
  type: ColumnType;
  /** That of generated rows has them beside the source's. */
  chart: ColumnChart;
}

export interface TableView {
  name: string;
  rowCount: number;
  columns: ColumnView[];
  /** The first rows. */
  rows: ShownCell[][];
  /** For `impute`: the positions of the filled cells in each of `rows`. */
  filled?: number[][];
}

export interface SourceDetails {
  inspection: Inspection;
  /** The real rows or, for a model, some that it generates without a condition. Charts of large data count a sample. */
  tables: TableView[];
}

export interface JobSummaries {
  fit: FitSummary;
  sample: SampleSummary;
  synthesize: SynthesizeSummary;
  oversample: OversampleSummary;
  impute: ImputeSummary;
  complete: CompleteSummary;
  evaluate: EvaluateSummary;
}

/** What repeats a job with the same bytes, in a folder that holds the files that were opened. */
export interface Recipe {
  /** Shell commands, from those of the jobs that it builds on to its own. */
  commands: string[];
  /** Files that the commands read and the user does not have yet, such as the corrections. */
  files: { name: string; text: string }[];
  /** The job's own command with its options in a file, which is also the download "config". */
  config: { name: string; text: string; command: string };
  /** Why the bytes may differ after all, as they do after a private fit. */
  caveat?: string;
}

/** How close a model came to the cells of a column that were hidden from it. */
export interface ColumnScore {
  name: string;
  type: ColumnType;
  cells: number;
  /** For numbers, and for dates and times in milliseconds, the root mean squared error. Otherwise the share that is wrong. */
  error: number;
  /** The same, had the cells been filled from their column alone. */
  plainError: number;
  /** `none` if the 95% interval of the difference holds 0. */
  verdict: "gain" | "none" | "loss";
}

export type JobDetails = {
  [Command in JobCommand]: {
    command: Command;
    summary: JobSummaries[Command];
    /** The generated rows only. For `impute`, the rows with a filled cell, and charts of the filled cells. */
    tables: TableView[];
    /** If the job `isTested`: one for each column that has new cells and can be scored. */
    scores?: ColumnScore[];
    recipe: Recipe;
  };
}[JobCommand];

// The preview

export interface PreviewRequest {
  model: ItemReference;
  /** Those of `sample`, such as `where` and `share`. Without a size, the preview has a few hundred rows. */
  options: OptionValues;
}

export interface PreviewResult {
  tables: TableView[];
  /** Its `conditions` have the estimated share of each condition. */
  summary: SampleSummary;
  /** What the charts show beside the preview: the real rows or, without them, the model's own without a condition. */
  baseline: "real" | "model";
  /** The time that the library took for the rows. */
  milliseconds: number;
}

export type PreviewEvent =
  | ({ type: "progress" } & Progress)
  | ({ type: "result" } & PreviewResult)
  | { type: "problem"; problem: Problem }
  | { type: "cancelled" };
