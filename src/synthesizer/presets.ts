import { clamp, sum } from "../base/arrays.js";
import type { Part } from "../codec/codec.js";
import type { Architecture } from "../diffusion/architectures.js";
import type { ClassSettings } from "../diffusion/class-controller.js";
import type { MatchSettings } from "../diffusion/match-controller.js";
import type { TrainingSettings } from "../diffusion/train.js";
import type { DiscriminatorSettings } from "./discriminator.js";

export const PRESET_NAMES = ["fast", "default", "best", "paper"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

/** Every size and budget that a fit and its controllers use. */
export interface Preset {
  readonly name: PresetName;
  readonly architecture: Architecture;
  /** A smaller denoiser and weight decay, for a table of so few rows that the usual recipe would memorise them. */
  regularised?(rowCount: number, parts: readonly Part[]): Recipe;
  readonly training: TrainingSettings;
  /** The denoiser's budget for a table of so many rows. */
  steps(rowCount: number): number;
  /** The rows that are drawn to calibrate a denoiser that was trained for so many steps. */
  calibrationRows(steps: number): number;
  readonly distillation?: {
    /** The budget beside a denoiser that was trained for so many steps. */
    steps(denoiserSteps: number): number;
    /** A denoiser that was trained for fewer steps is distilled only on request. */
    readonly from: number;
  };
  readonly discriminator?: DiscriminatorSettings;
  /** The class controller's budget beside a denoiser that was trained for so many steps. */
  controllerSteps(denoiserSteps: number): number;
  readonly classController: ClassSettings;
  /** The guidance for oversampling, unless it is to be chosen from the real rows. */
  readonly classGuidance?: number;
  /** Whether the denoiser of a related table takes its context as input. If not, a match controller guides it. */
  readonly takesContext: boolean;
  matchSteps(denoiserSteps: number): number;
  readonly matchController: MatchSettings;
  /** The guidance for completion. */
  readonly matchGuidance: number;
}

type Recipe = Pick<Preset, "architecture" | "training">;

const ADAM: TrainingSettings = {
  batchSize: 512,
  rate: 3e-3,
  warmupSteps: 50,
  hold: 0.5,
  beta1: 0.9,
  beta2: 0.99,
  weightDecay: 0,
};

/** Half the denoiser's steps. A controller is cheap, so beside a short run it gets more. */
function controllerShare(denoiserSteps: number): number {
  return Math.ceil(Math.max(denoiserSteps / 2, Math.min(400, 4 * denoiserSteps)));
}

/** 8% of the denoiser's steps, and more beside a short run. */
function distillationShare(denoiserSteps: number): number {
  return Math.ceil(Math.max(0.08 * denoiserSteps, Math.min(200, 0.15 * denoiserSteps)));
}

/** Beside a shorter training, distilling would take too large a share of the time. */
const DISTILLED_FROM = 2500;

interface Size {
  readonly width: number;
  readonly depth: number;
  readonly samplerSteps: number;
  readonly rate: number;
  readonly stepsPerRow: number;
  /** The cap on the steps for a table of so many rows. */
  mostSteps(rowCount: number): number;
}

function gatedPreset(name: PresetName, { rate, stepsPerRow, mostSteps, ...network }: Size): Preset {
  const longest = mostSteps(Number.POSITIVE_INFINITY);
  return {
    name,
    architecture: { kind: "gated", ...network },
    training: { ...ADAM, rate },
    // Long training memorises a small table, and a very small one sooner still.
    steps: (rowCount) =>
      Math.round(clamp(stepsPerRow * rowCount * Math.min(1, rowCount / 400), 55, mostSteps(rowCount))),
    calibrationRows: (steps) => Math.min(10 * steps, 8 * longest, 80_000),
    distillation: { steps: distillationShare, from: DISTILLED_FROM },
    controllerSteps: (denoiserSteps) => Math.min(1500, controllerShare(denoiserSteps)),
    takesContext: true,
    matchSteps: (denoiserSteps) => Math.min(Math.max(600, longest / 4), controllerShare(denoiserSteps)),
    classController: { widths: [128, 128], training: ADAM, climbs: "log-probability" },
    matchController: { widths: [128, 128, 128], embedding: 64, group: 128, training: ADAM, climbs: "logit" },
    matchGuidance: 1,
  };
}

const FAST: Size = { width: 96, depth: 3, samplerSteps: 14, rate: 6e-3, stepsPerRow: 0.4, mostSteps: () => 1200 };
/** The cap grows slowly with the rows, which leaves a table of middling size time for its discriminator. */
const mostSteps = (rowCount: number): number => Math.min(10_000, 4200 + 0.13 * rowCount);
const DEFAULT: Size = { width: 128, depth: 3, samplerSteps: 20, rate: 4e-3, stepsPerRow: 0.4, mostSteps };
const BEST: Size = { width: 160, depth: 4, samplerSteps: 32, rate: 3e-3, stepsPerRow: 0.8, mostSteps: () => 24_000 };

/** Categories with more effective levels than this, beyond one each, tell the rows of a small table apart. */
const TELLING_LEVELS = 40;

/**
 * The weights grow in proportion to the rows, and many numbers need more of them. Under categories that tell rows apart,
 * the network would store each row's numbers, so it gets no more weights, and they decay. The decay falls with the rows,
 * so that the network forgets over a similar number of epochs, and ends at 35,000 rows.
 */
function regularised(rowCount: number, parts: readonly Part[]): Recipe {
  const effective = (counts: readonly number[]): number => sum(counts) ** 2 / sum(counts.map((count) => count ** 2));
  const isTelling = sum(parts.map((part) => (part.kind === "code" ? effective(part.counts) - 1 : 0))) > TELLING_LEVELS;
  const numbers = isTelling ? 0 : parts.filter(({ kind }) => kind === "rank").length;
  const wanted = Math.max(40, 6 * numbers - 20) * Math.sqrt(rowCount / 1000);
  const width = clamp(8 * Math.ceil(wanted / 8), 32, DEFAULT.width);
  const { architecture, training } = gatedPreset("default", { ...DEFAULT, width });
  return { architecture, training: { ...training, weightDecay: isTelling ? clamp(7000 / rowCount - 0.2, 0, 5) : 0 } };
}

/** What the paper leaves open is set as in its authors' code. */
const PAPER_ADAM = { warmupSteps: 0, hold: 0, beta1: 0.9, beta2: 0.999, weightDecay: 0 };

/** 10,000 steps beside the paper's 30,000. They are far cheaper, so a shortened run keeps more of them. */
const paperControllerSteps = (denoiserSteps: number): number => Math.min(10_000, 3 * denoiserSteps);

export const PRESETS: Readonly<Record<PresetName, Preset>> = {
  fast: gatedPreset("fast", FAST),
  default: {
    ...gatedPreset("default", DEFAULT),
    regularised,
    discriminator: {
      rows: (steps) => (steps < 5000 ? 0 : 60_000),
      // Where the trees find little, rejecting more rows would only slow sampling.
      kept: (gain) => (gain < 0.05 ? 0.75 : 0.4),
      rounds: 250,
      rate: 0.15,
      leastGain: 0.002,
      timeShare: 0.3,
    },
  },
  best: {
    ...gatedPreset("best", BEST),
    // It gives up no fidelity for speed, unless it is asked to.
    distillation: { steps: distillationShare, from: Number.POSITIVE_INFINITY },
    discriminator: {
      rows: (steps) => Math.min(7 * steps, 100_000),
      kept: () => 0.25,
      rounds: 400,
      rate: 0.15,
      leastGain: 0.001,
      timeShare: 0.4,
    },
  },
  paper: {
    name: "paper",
    architecture: { kind: "paper", embedding: 128, widths: [512, 1024, 1024, 512], samplerSteps: 1000 },
    training: { ...PAPER_ADAM, batchSize: 4096, rate: 0.0018 },
    steps: () => 30_000,
    calibrationRows: () => 0,
    controllerSteps: paperControllerSteps,
    takesContext: false,
    matchSteps: (denoiserSteps) => Math.min(2000, denoiserSteps),
    classController: {
      widths: [512, 512],
      training: { ...PAPER_ADAM, batchSize: 512, rate: 0.001, weightDecay: 1e-5 },
      climbs: "probability",
    },
    classGuidance: 8,
    matchController: {
      widths: [128, 128],
      embedding: 128,
      group: 512,
      training: { ...PAPER_ADAM, batchSize: 4096, rate: 0.0015 },
      climbs: "cosine",
    },
    // The paper uses 20 to 35, by data set.
    matchGuidance: 25,
  },
};

/** A preset as checkpoints of version 1 were trained with it, so that they resume. */
export function presetOfVersion1(name: PresetName): Preset {
  const preset = { ...PRESETS[name], regularised: undefined, distillation: undefined, takesContext: false };
  if (name !== "paper") return preset;
  const training = { ...preset.classController.training, weightDecay: 1e-4 };
  return {
    ...preset,
    training: { ...preset.training, weightDecay: 1e-4 },
    classController: { ...preset.classController, training },
    matchController: { ...preset.matchController, widths: [512, 512], training },
    matchSteps: paperControllerSteps,
  };
}

/**
 * A preset for best guesses alone. Its model is never saved, so only the validation loss limits what it may memorise: a
 * small table trains for longer, under weight decay. Nothing that serves whole generated rows is fitted.
 */
export function imputingPreset(preset: Preset, rowCount: number): Preset {
  const {
    architecture: { kind },
    regularised,
  } = preset;
  if (kind === "paper") return preset;
  const adapt = ({ architecture, training }: Recipe): Recipe => ({
    architecture: architecture.kind === kind ? { ...architecture, onlyImputes: true } : architecture,
    training: { ...training, weightDecay: Math.min(1, 2000 / rowCount) },
  });
  return {
    ...preset,
    ...adapt(preset),
    regularised: regularised && ((rows, parts) => adapt(regularised(rows, parts))),
    steps: (rows) => preset.steps(2 * rows),
    calibrationRows: () => 0,
    distillation: undefined,
    discriminator: undefined,
  };
}
