import { clamp, negate, sum } from "../base/arrays.js";
import { GroupQueue } from "../base/group-queue.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { gradients } from "../tensor/gradient.js";
import { mapNamed, type Named, type Shape, sizeOf, type Tensor } from "../tensor/graph.js";
import { reusedProgram } from "../tensor/idle-programs.js";
import { add, div, expand, mul, reduceSum, sqrt, square, sub, total } from "../tensor/ops.js";
import {
  type Arrays,
  compile,
  compiledAll,
  countWorkers,
  type EngineOptions,
  free,
  hasBuffers,
  type Program,
  releaseAll,
  type TensorData,
} from "../tensor/program.js";
import type { NoisyRows } from "./diffusion.js";
import type { FlowConditions } from "./flow.js";
import { knownShapes } from "./known.js";
import type { Layout } from "./layout.js";
import type { Schedule } from "./schedule.js";

/** A trained network that scores how well noisy rows meet their conditions. Its gradient guides the sampler. */
export interface GuidanceNetwork {
  /** The length of one row's condition vector. */
  readonly conditionWidth: number;
  /** Terms whose sum over a row is the log-probability of its condition, up to a constant. `estimate` is the denoiser's. */
  score(rows: NoisyRows, condition: Tensor, estimate?: Tensor): Tensor;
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
  /** A short sampler from standard normal noise to clean rows, which replaces `schedule` and `denoise`. It takes no guides. */
  student?(noise: Tensor, conditions: FlowConditions): Tensor;
  /** The weights of `denoise`, if they never change and decide it alone. Its small graphs are then reused. */
  readonly weights?: Arrays;
  /** Present if the denoiser is given a context: its width, and its weight. */
  readonly context?: { readonly width: number; readonly guidance?: number };
}

const COEFFICIENTS = ["sigma", "pull", "keep", "gain", "recall", "noise"] as const;

/**
 * A step that is shifted by much more than its noise spoils the importance weights. So all steps together may be shifted by
 * this many variances of their noise for each proposal, which is twice what a condition that keeps 15% of the rows needs.
 */
const SHIFT_BUDGET = 7.5;

function traceStep(
  { schedule, denoise, guides, context, student }: SamplerSetup,
  inputs: Named<Tensor>,
): Named<Tensor> {
  const { x, known, mask, allowed } = inputs;
  if (student) return { x: student(inputs.epsilon, { known, mask, allowed, context: inputs.context }) };
  const rows = {
    x,
    sigma: expand(inputs.sigma, [x.shape[0], 1]),
    known,
    mask,
    allowed,
    context: inputs.context,
    guidance: context?.guidance,
  };
  const estimate = denoise(rows);
  const pullOf = (aids: boolean): Tensor | undefined => {
    const scores = guides.flatMap(({ controller, weight, isProposal = false }, i) =>
      isProposal === aids ? [mul(total(controller.score(rows, inputs[`condition${i}`], estimate)), weight)] : [],
    );
    if (scores.length === 0) return undefined;
    // Networks see a known cell in place of its noisy value, so the gradient moves unknown cells only.
    return mul(gradients(scores.reduce(add), { x }).x, inputs.pull);
  };
  const [pull, aid] = [pullOf(false), pullOf(true)];
  const guided = pull ? add(estimate, pull) : estimate;
  const drift = add(mul(guided, inputs.gain), mul(inputs.previous, inputs.recall));
  const noise = mul(inputs.epsilon, inputs.noise);
  const next = { x: add(add(mul(x, inputs.keep), drift), noise), previous: guided };
  if (!aid) return next;
  // A proposal is not extrapolated from the step before, which would double its noise. Its length is capped softly.
  const wanted = mul(aid, add(inputs.gain, inputs.recall));
  const variance = add(square(inputs.noise), 1e-12);
  const most = (SHIFT_BUDGET * guides.filter(({ isProposal }) => isProposal).length) / schedule.length;
  const excess = div(reduceSum(square(wanted), [-1]), mul(variance, most));
  const shift = div(wanted, sqrt(sqrt(add(square(excess), 1))));
  // The log-ratio of two normal densities whose means differ by that shift.
  const gained = div(reduceSum(mul(shift, add(mul(shift, 0.5), noise)), [-1]), variance);
  return { ...next, x: add(next.x, shift), logWeights: sub(inputs.logWeights, gained) };
}

interface DrawOptions {
  /** Called with the share of the steps that are done. */
  onStep?(share: number): void;
  /** Antithetic sampling: the second half of the rows gets the first half's noise negated, which reduces variance. */
  readonly isAntithetic?: boolean;
}

interface Draw extends DrawOptions {
  /** The inputs that are the same in every step. */
  readonly given: Arrays;
  readonly random: Random;
}

/** The graph of a step. Where the device has buffers, two more copy the given inputs to it, and the results back. */
interface Programs {
  readonly step: Program<TensorData>;
  readonly upload?: Program<TensorData>;
  readonly download?: Program<TensorData>;
  release(): Promise<void>;
}

/** Fewer rows than this take less time to sample than to send to a worker thread. */
const WORTH_A_WORKER = 64;
/** A graph is kept for reuse if it has at most so many rows and weights. It then runs on one thread, and so keeps none. */
const REUSED = { rows: 128, weights: 2_000_000 };
/** A block is too small to fill a GPU, so up to this many draws share each run on WebGPU. */
const MOST_STACKED = 16;

/** The arrays of several draws, one below the other. Where there are fewer than `count`, the last is repeated. */
function stacked(draws: readonly Arrays[], count: number): Arrays {
  if (count === 1) return draws[0];
  return mapNamed(draws[0], ({ length }, name) => {
    const all = new Float32Array(count * length);
    for (let i = 0; i < count; i++) all.set(draws[Math.min(i, draws.length - 1)][name], i * length);
    return all;
  });
}

/** Samples from noise to clean rows, with one run of a graph per step, or one in all for a student. Its owner calls `release`. */
export class Sampler {
  readonly #setup: SamplerSetup;
  readonly #run: Run;
  readonly #programs = new Map<number, Promise<Programs>>();
  readonly #workers: number;
  /** How many draws share a run. Each has its own random numbers, so its rows do not depend on the others. */
  readonly #stack: number;
  /** By the size of their draws. */
  readonly #queues = new Map<number, GroupQueue<Draw, SampledBlock>>();
  #isReleased = false;

  /** `draws` is the number of independent calls to `draw` that could run at once. */
  constructor(setup: SamplerSetup, run: Run, draws = 1) {
    this.#setup = setup;
    this.#run = run;
    this.#workers = countWorkers(run, draws);
    this.#stack = hasBuffers(run) ? clamp(draws, 1, MOST_STACKED) : 1;
  }

  /** How many concurrent draws keep the workers or the GPU busy: each has one run under way and one queued. */
  get concurrency(): number {
    return this.#stack > 1 ? 2 * this.#stack : Math.max(1, 2 * this.#workers);
  }

  async #compile(size: number): Promise<Programs> {
    const { layout, guides, context, weights, student } = this.#setup;
    const block = [size, layout.width];
    const given: Named<Shape> = {
      ...knownShapes(layout, size),
      ...(context && { context: [size, context.width] }),
      ...Object.fromEntries(guides.map(({ controller }, i) => [`condition${i}`, [size, controller.conditionWidth]])),
    };
    const results = { x: block, logWeights: [size, 1] };
    const state = { ...results, previous: block };
    const shapes = {
      ...given,
      ...state,
      epsilon: block,
      ...Object.fromEntries(COEFFICIENTS.map((name) => [name, []])),
    };
    const { device, threads } = this.#run;
    const isSmall = this.#workers > 0 && size < WORTH_A_WORKER;
    const options = isSmall ? { device, threads: 1 } : { device, threads, workers: this.#workers };
    const compileWith = (own: EngineOptions, kept?: readonly string[]) =>
      compile<TensorData>(shapes, (inputs) => traceStep(this.#setup, inputs), own, kept);
    if (hasBuffers(options) && !student) {
      const filled = Object.fromEntries(Object.entries(given).filter(([, shape]) => sizeOf(shape) > 0));
      const compiling = [
        compileWith(options, Object.keys(state)),
        compile<TensorData>(filled, (tensors) => tensors, options, Object.keys(filled)),
        compile<TensorData>(results, (tensors) => tensors, options),
      ];
      const [step, upload, download] = await compiledAll(compiling);
      return { step, upload, download, release: () => releaseAll(compiling) };
    }
    const isReused =
      weights !== undefined &&
      device === "cpu" &&
      guides.length === 0 &&
      (this.#workers === 0 || isSmall) &&
      size <= REUSED.rows &&
      sum(Object.values(weights).map(({ length }) => length)) <= REUSED.weights;
    const step = await (isReused
      ? reusedProgram(weights, JSON.stringify([size, context, Boolean(student)]), () => compileWith({ threads: 1 }))
      : compileWith(options));
    return { step, release: () => step.release() };
  }

  /** Samples `size` clean rows. `conditions` has an array for each guide. */
  async draw(
    size: number,
    { known, conditions, context }: { known: Arrays; conditions: readonly Float32Array[]; context?: Float32Array },
    random: Random,
    options: DrawOptions = {},
  ): Promise<SampledBlock> {
    const named = Object.fromEntries(conditions.map((values, i) => [`condition${i}`, values]));
    const draw = { ...options, given: { ...known, ...named, ...(context && { context }) }, random };
    if (!hasBuffers(this.#run)) return (await this.#drawAll(size, [draw]))[0];
    const queue = this.#queues.get(size) ?? new GroupQueue(this.#stack, (draws: Draw[]) => this.#drawAll(size, draws));
    this.#queues.set(size, queue);
    return queue.add(draw);
  }

  #checkOpen(): void {
    if (this.#isReleased) throw new Error("the sampler has been released");
  }

  async #drawAll(size: number, draws: readonly Draw[]): Promise<SampledBlock[]> {
    this.#checkOpen();
    const { layout, schedule, student } = this.#setup;
    const rowCount = this.#stack * size;
    const programs = this.#programs.get(size) ?? this.#compile(rowCount);
    this.#programs.set(size, programs);
    const { step, upload, download } = await programs;
    const each = size * layout.width;
    const epsilon = new Float32Array(this.#stack * each);
    const drawNoise = (): Float32Array => {
      for (const [i, { random, isAntithetic }] of draws.entries()) {
        const own = epsilon.subarray(i * each, (i + 1) * each);
        const fresh = isAntithetic ? Math.ceil(size / 2) * layout.width : each;
        random.fillNormal(own.subarray(0, fresh));
        negate(own.copyWithin(fresh, 0).subarray(fresh));
      }
      return epsilon;
    };
    const runOn = async (program: Program<TensorData>, inputs: Named<TensorData>): Promise<Named<TensorData>> => {
      await this.#run.pause();
      this.#checkOpen();
      return program.run(inputs);
    };
    const report = (share: number): void => {
      for (const { onStep } of draws) onStep?.(share);
    };
    const logWeights = new Float32Array(rowCount);
    let given: Named<TensorData> = stacked(
      draws.map((draw) => draw.given),
      this.#stack,
    );
    let state: Named<TensorData> = {};
    try {
      if (student) {
        state = await runOn(step, { ...given, epsilon: drawNoise() });
        report(1);
      } else {
        if (upload) given = { ...given, ...(await runOn(upload, given)) };
        const [centre, spread] = [layout.centre(), Math.hypot(1, schedule[0].sigma)];
        const x = drawNoise().slice();
        for (let start = 0; start < x.length; start += centre.length)
          for (let i = 0; i < centre.length; i++) x[start + i] = centre[i] + spread * x[start + i];
        const nothing = new Float32Array(x.length);
        state = { x, previous: nothing, logWeights };
        for (const [i, own] of schedule.entries()) {
          const coefficients = Object.fromEntries(COEFFICIENTS.map((name) => [name, Float32Array.of(own[name])]));
          if (own.noise > 0) drawNoise();
          const next = await runOn(step, { ...given, ...state, ...coefficients, epsilon });
          free(state);
          state = next;
          report((i + 1) / schedule.length);
        }
      }
      const last = { logWeights, ...state };
      const results = (download ? await runOn(download, last) : last) as Arrays;
      return draws.map((_, i) => ({
        rows: results.x.subarray(i * each, (i + 1) * each),
        logWeights: results.logWeights.subarray(i * size, (i + 1) * size),
      }));
    } finally {
      free({ ...given, ...state });
    }
  }

  /** Draws that are under way fail at their next step. */
  async release(): Promise<void> {
    this.#isReleased = true;
    // A buffer must be freed before the graph that made it.
    await Promise.all([...this.#queues.values()].map((queue) => queue.idle()));
    await releaseAll(this.#programs.values());
    this.#programs.clear();
  }
}
