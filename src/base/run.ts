import { channel } from "node:diagnostics_channel";
import { setImmediate } from "node:timers/promises";
import type { Device } from "./device.js";
import { RelddpmError } from "./error.js";

/** How far the current phase of a job has come. */
export interface Progress {
  /** What is being done, in words for people: "training", "sampling". */
  phase: string;
  done: number;
  /** May shrink while the phase runs, as when training stops early. */
  total: number;
  /** While a denoiser is trained: about how many times as long as this whole phase the rest of its fit takes. */
  later?: number;
}

/** Something legal but suspicious. */
export interface Warning {
  /** Stable, in snake case: new codes may be added, and none is renamed. */
  readonly code: string;
  readonly message: string;
  /** The table that it concerns, if it is about one table of a database. */
  readonly table?: string;
  /** The column that it concerns, if it is about one. */
  readonly column?: string;
  /** The text of a found rule or fact that does not hold in the output, and that the summary therefore leaves out. */
  readonly constraint?: string;
}

/** The diagnostics channel that gets each `Warning` just before `onWarning` gets its text. */
export const WARNING_CHANNEL = "relddpm:warning";

/** What every job takes beside its own options. */
export interface RunOptions {
  /** Stops the job, which then rejects with the code "aborted". */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Told about input that is legal but suspicious. */
  onWarning?: (message: string) => void;
  /** The threads to compute on. Default: all cores. */
  threads?: number;
}

/** The state of one network's training, as plain data. */
export interface Snapshot {
  readonly facts: Readonly<Record<string, number | string>>;
  readonly arrays: Readonly<Record<string, Float32Array>>;
}

/** Stores the state of each training of a job under a name, so that a later job can resume it. */
export interface Checkpoint {
  /** What an earlier job stored for a training with this digest. It comes from a file, so the caller must validate it. */
  recall(name: string, setup: string): Snapshot | undefined;
  /** Called at every training step. `snapshot` is called only when the state is to be saved, which may be later. */
  note(name: string, snapshot: () => Snapshot): Promise<void>;
  /** The error for a snapshot that cannot be used. */
  refuse(cause: string): RelddpmError;
}

/** `auto` takes a model's short sampler where that is as good as the long one. */
export const SAMPLERS = ["auto", "short", "long"] as const;

/** A running job's abort signal, progress, warnings and device, handed down through every layer. */
export class Run {
  readonly warningDetails: Warning[] = [];
  /** The codes of warnings that would mislead in this job. */
  readonly mutedWarnings = new Set<string>();
  readonly threads: number | undefined;
  readonly signal: AbortSignal | undefined;
  /** `auto` is the CPU until a job has chosen. */
  device: Device;
  /** Where rows are buffered for an output that must be written all at once. Default: the system's folder. */
  temporaryFolder: string | undefined;
  checkpoint: Checkpoint | undefined;
  /** The locale that is chosen for all fake values, in place of each column's own. */
  locale: string | undefined;
  sampler: (typeof SAMPLERS)[number] | undefined;

  constructor(private readonly options: RunOptions & { device?: Device | "auto" } = {}) {
    this.threads = options.threads;
    this.signal = options.signal;
    this.device = options.device === "auto" ? "cpu" : (options.device ?? "cpu");
  }

  /**
   * A run for a task that must not depend on those beside it. It starts with this one's warnings, and keeps its own
   * until they are passed to `join`.
   */
  fork(options: Pick<RunOptions, "threads" | "signal" | "onProgress"> = {}): Run {
    const { device, temporaryFolder, checkpoint, locale, sampler, mutedWarnings } = this;
    const fork = new Run({ ...this.options, onWarning: undefined, ...options });
    fork.warningDetails.push(...this.warningDetails);
    return Object.assign(fork, { device, temporaryFolder, checkpoint, locale, sampler, mutedWarnings });
  }

  join(fork: Run): void {
    for (const warning of fork.warningDetails) this.warn(warning);
  }

  get warnings(): string[] {
    return this.warningDetails.map(({ message }) => message);
  }

  warn(warning: Warning): void {
    if (this.mutedWarnings.has(warning.code)) return;
    if (this.warningDetails.some(({ message }) => message === warning.message)) return;
    this.warningDetails.push(warning);
    channel(WARNING_CHANNEL).publish(warning);
    this.options.onWarning?.(warning.message);
  }

  report(phase: string, done: number, total: number, later?: number): void {
    this.options.onProgress?.({ phase, done, total, ...(later !== undefined && { later }) });
  }

  /** Lets the event loop turn, and throws if the job was aborted. Long work calls this several times a second. */
  async pause(): Promise<void> {
    await setImmediate();
    const { signal } = this;
    if (signal?.aborted) throw new RelddpmError("aborted", "the job was aborted", { cause: signal.reason });
  }
}
