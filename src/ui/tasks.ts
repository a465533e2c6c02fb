/** What the server and its child processes say to each other. Paths are those on the server's machine. */

import type { Device } from "../base/device.js";
import type { Progress } from "../base/run.js";
import type { JobCommand, OptionValues, PreviewResult, Problem } from "./protocol.js";

interface TaskFiles {
  /** The rows that charts are compared with. An inspection writes them, and the other tasks read them. */
  baseline: string;
  /** Where the reply to the page is written, as JSON. */
  details: string;
}

export interface ChildTasks {
  inspect: {
    given: TaskFiles & { data: string; options: OptionValues };
    result: { kind: "table" | "database"; isModel: boolean };
  };
  job: {
    given: TaskFiles & {
      command: JobCommand;
      inputs: string[];
      options: OptionValues;
      isTested?: boolean;
      /** If the output is a server: the URLs of all that are open as real data. */
      realServers?: string[];
    };
    result: { device?: Device; isCutShort: boolean };
  };
  preview: {
    given: Pick<TaskFiles, "baseline"> & { model: string; options: OptionValues };
    result: PreviewResult;
  };
}

export type TaskName = keyof ChildTasks;

/** A child does one task at a time, so no message names its task. */
export type ToChild =
  { [Name in TaskName]: { type: Name; given: ChildTasks[Name]["given"] } }[TaskName] | { type: "abort" };

export type FromChild =
  | { type: "progress"; progress: Progress }
  | { type: "result"; result: unknown }
  | { type: "problem"; problem: Problem };
