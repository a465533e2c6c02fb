import { negate, sum } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { gradients } from "../tensor/gradient.js";
import type { Named, Shape, Tensor } from "../tensor/graph.js";
import { reusedProgram } from "../tensor/idle-programs.js";
import { add, div, expand, mul, reduceSum, square, sub, total } from "../tensor/ops.js";
import { type Arrays, compile, countWorkers, type EngineOptions, type Program, releaseAll } from "../tensor/program.js";
import type { NoisyRows } from "./diffusion.js";
import { knownShapes } from "./known.js";
import type { Layout } from "./layout.js";
import type { Schedule } from "./schedule.js";

/** A trained network that scores how well noisy rows meet their conditions. Its gradient guides the sampler. */
export interface GuidanceNetwork {
  /** The length of one row's condition vector. */
  readonly conditionWidth: number;
  /** Terms whose sum over a row is the log-probability of its condition, up to a constant. */
  score(rows: NoisyRows, condition: Tensor): Tensor;
}

export interface Guide {
  readonly controller: GuidanceNetwork;
  readonly weight: number;
  /** Makes the guide a proposal for importance sampling: its effect is tracked in `logWeights`, to be undone. */
  readonly isProposal?: boolean;
}

export interface SampledBlock {
  readonly rows: Float32Array;
  /** Each row's log importance weight: how much likelier its path would be without the `isProposal` guides. */
  readonly logWeights: Float32Array;
}

export interface SamplerSetup {
  readonly layout: Layout;
  readonly schedule: Schedule;
  denoise(rows: NoisyRows): Tensor;
  readonly guides: readonly Guide[];
  /** The weights of `denoise`, if they never change and decide it alone. Its small graphs are then reused. */
  readonly weights?: Arrays;
  /** Present if the denoiser is given a context: its width, and its weight. */
  readonly context?: { readonly width: number; readonly guidance?: number };
}

const COEFFICIENTS = ["sigma", "pull", "keep", "gain", "recall", "noise"] as const;

function traceStep({ denoise, guides, context }: SamplerSetup, inputs: Named<Tensor>): Named<Tensor> {
  const { x, known, mask, allowed } = inputs;
  const rows = {
    x,
    sigma: expand(inputs.sigma, [x.shape[0], 1]),
    known,
    mask,
    allowed,
    context: inputs.context,
    guidance: context?.guidance,
  };
  const pullOf = (aids: boolean): Tensor | undefined => {
    const scores = guides.flatMap(({ controller, weight, isProposal = false }, i) =>
      isProposal === aids ? [mul(total(controller.score(rows, inputs[`condition${i}`])), weight)] : [],
    );
    if (scores.length === 0) return undefined;
    // Networks see a known cell in place of its noisy value, so the gradient moves unknown cells only.
    return mul(gradients(scores.reduce(add), { x }).x, inputs.pull);
  };
  const [pull, aid] = [pullOf(false), pullOf(true)];
  const guided = [denoise(rows), pull, aid].filter((term) => term !== undefined).reduce(add);
  const driftOf = (now: Tensor, before: Tensor): Tensor => add(mul(now, inputs.gain), mul(before, inputs.recall));
  const noise = mul(inputs.epsilon, inputs.noise);
  const next = { x: add(add(mul(x, inputs.keep), driftOf(guided, inputs.previous)), noise), previous: guided };
  if (!aid) return next;
  // The log-ratio of two normal densities whose means differ by the proposal's shift.
  const shift = driftOf(aid, inputs.aid);
  const gained = div(reduceSum(mul(shift, add(mul(shift, 0.5), noise)), [-1]), add(square(inputs.noise), 1e-12));
  return { ...next, aid, logWeights: sub(inputs.logWeights, gained) };
}

interface DrawOptions {
  /** Called with the share of the steps that are done. */
  onStep?(share: number): void;
  /** Antithetic sampling: the second half of the rows gets the first half's noise negated, which reduces variance. */
  readonly isAntithetic?: boolean;
}

/** Fewer rows than this take less time to sample than to send to a worker thread. */
const WORTH_A_WORKER = 64;
/** A graph is kept for reuse if it has at most so many rows and weights. It then runs on one thread, and so keeps none. */
const REUSED = { rows: 128, weights: 1_000_000 };

/** Runs a schedule from noise to clean rows, with one run of a graph per step. Its owner calls `release`. */
export class Sampler {
  readonly #setup: SamplerSetup;
  readonly #run: Run;
  readonly #programs = new Map<number, Promise<Program>>();
  readonly #workers: number;
  #isReleased = false;

  /** `draws` is the number of independent calls to `draw` that could run at once. */
  constructor(setup: SamplerSetup, run: Run, draws = 1) {
    this.#setup = setup;
    this.#run = run;
    this.#workers = countWorkers(run, draws);
  }

  /** How many concurrent draws keep the workers busy: each has one running and one queued. */
  get concurrency(): number {
    return Math.max(1, 2 * this.#workers);
  }

  #program(size: number): Promise<Program> {
    if (this.#isReleased) throw new Error("the sampler has been released");
    const { layout, guides, context, weights } = this.#setup;
    const block = [size, layout.width];
    const shapes: Named<Shape> = {
      ...{ x: block, previous: block, epsilon: block, aid: block, logWeights: [size, 1] },
      ...knownShapes(layout, size),
      ...(context && { context: [size, context.width] }),
      ...Object.fromEntries(COEFFICIENTS.map((name) => [name, []])),
      ...Object.fromEntries(guides.map(({ controller }, i) => [`condition${i}`, [size, controller.conditionWidth]])),
    };
    const { device, threads } = this.#run;
    const isSmall = this.#workers > 0 && size < WORTH_A_WORKER;
    const options = isSmall ? { device, threads: 1 } : { device, threads, workers: this.#workers };
    const compileWith = (own: EngineOptions) => compile(shapes, (inputs) => traceStep(this.#setup, inputs), own);
    const isReused =
      weights !== undefined &&
      device === "cpu" &&
      guides.length === 0 &&
      (this.#workers === 0 || isSmall) &&
      size <= REUSED.rows &&
      sum(Object.values(weights).map(({ length }) => length)) <= REUSED.weights;
    const program =
      this.#programs.get(size) ??
      (isReused
        ? reusedProgram(weights, JSON.stringify([size, context]), () => compileWith({ threads: 1 }))
        : compileWith(options));
    this.#programs.set(size, program);
    return program;
  }

  /** Samples `size` clean rows. `conditions` has an array for each guide. */
  async draw(
    size: number,
    given: { known: Arrays; conditions: readonly Float32Array[]; context?: Float32Array },
    random: Random,
    { onStep, isAntithetic }: DrawOptions = {},
  ): Promise<SampledBlock> {
    const { layout, schedule } = this.#setup;
    const program = await this.#program(size);
    const conditions = Object.fromEntries(given.conditions.map((values, i) => [`condition${i}`, values]));
    if (given.context) conditions.context = given.context;
    const centre = layout.centre();
    const spread = Math.hypot(1, schedule[0].sigma);
    const epsilon = new Float32Array(size * layout.width);
    const fresh = isAntithetic ? Math.ceil(size / 2) * layout.width : epsilon.length;
    const drawNoise = (): Float32Array => {
      random.fillNormal(epsilon.subarray(0, fresh));
      negate(epsilon.copyWithin(fresh, 0).subarray(fresh));
      return epsilon;
    };
    const x = drawNoise().slice();
    for (let i = 0; i < x.length; i++) x[i] = centre[i % layout.width] + spread * x[i];
    const nothing = new Float32Array(x.length);
    let state: Arrays = { x, previous: nothing, aid: nothing, logWeights: new Float32Array(size) };
    for (const [i, step] of schedule.entries()) {
      await this.#run.pause();
      if (this.#isReleased) throw new Error("the sampler has been released");
      const coefficients = Object.fromEntries(COEFFICIENTS.map((name) => [name, Float32Array.of(step[name])]));
      if (step.noise > 0) drawNoise();
      state = await program.run({ ...given.known, ...conditions, ...state, ...coefficients, epsilon });
      onStep?.((i + 1) / schedule.length);
    }
    return { rows: state.x, logWeights: state.logWeights ?? new Float32Array(size) };
  }

  /** Draws that are under way fail at their next step. */
  async release(): Promise<void> {
    this.#isReleased = true;
    await releaseAll(this.#programs.values());
    this.#programs.clear();
  }
}
