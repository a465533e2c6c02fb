import { negate } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { gradients } from "../tensor/gradient.js";
import type { Named, Shape, Tensor } from "../tensor/graph.js";
import { add, div, expand, mul, square, sub, sum, total } from "../tensor/ops.js";
import { type Arrays, compile, type Program } from "../tensor/program.js";
import { countWorkers } from "../tensor/session.js";
import type { NoisyRows } from "./diffusion.js";
import { knownShapes } from "./known.js";
import type { Layout } from "./layout.js";
import type { Schedule } from "./schedule.js";

/** A trained network that says how well noisy rows meet their conditions. */
export interface Controller {
  /** The numbers that describe one row's condition. */
  readonly conditionWidth: number;
  /** Scores that are summed over rows: a log-probability of the condition, up to a constant. */
  score(rows: NoisyRows, condition: Tensor): Tensor;
}

export interface Guide {
  readonly controller: Controller;
  readonly weight: number;
  /** An aid only makes the wanted rows come sooner. Its effect is measured, so that it can be undone. */
  readonly isAid?: boolean;
}

export interface Sampled {
  readonly rows: Float32Array;
  /** For each row, the log of how much likelier its path would have been without the aids. */
  readonly logWeights: Float32Array;
}

export interface SamplerSetup {
  readonly layout: Layout;
  readonly schedule: Schedule;
  denoise(rows: NoisyRows): Tensor;
  readonly guides: readonly Guide[];
}

const COEFFICIENTS = ["sigma", "pull", "keep", "gain", "recall", "noise"] as const;

function traceStep({ denoise, guides }: SamplerSetup, inputs: Named<Tensor>): Named<Tensor> {
  const { x, known, mask, allowed } = inputs;
  const rows = { x, sigma: expand(inputs.sigma, [x.shape[0], 1]), known, mask, allowed };
  const pullOf = (aids: boolean): Tensor | undefined => {
    const scores = guides.flatMap(({ controller, weight, isAid = false }, i) =>
      isAid === aids ? [mul(total(controller.score(rows, inputs[`condition${i}`])), weight)] : [],
    );
    if (scores.length === 0) return undefined;
    // Networks see a known cell in place of its noisy value, so the gradient moves unknown cells only.
    const slope = gradients(
      scores.reduce((a, b) => add(a, b)),
      { x },
    ).x;
    return mul(slope, inputs.pull);
  };
  const [pull, aid] = [pullOf(false), pullOf(true)];
  const guided = [pull, aid].reduce<Tensor>((sofar, shift) => (shift ? add(sofar, shift) : sofar), denoise(rows));
  const driftOf = (now: Tensor, before: Tensor): Tensor => add(mul(now, inputs.gain), mul(before, inputs.recall));
  const noise = mul(inputs.epsilon, inputs.noise);
  const next = { x: add(add(mul(x, inputs.keep), driftOf(guided, inputs.previous)), noise), previous: guided };
  if (!aid) return next;
  // The ratio of two normal densities whose means differ by the aids' shift.
  const shift = driftOf(aid, inputs.aid);
  const gained = div(sum(mul(shift, add(mul(shift, 0.5), noise)), [-1]), add(square(inputs.noise), 1e-12));
  return { ...next, aid, logWeights: sub(inputs.logWeights, gained) };
}

export interface DrawOptions {
  /** Hears the share of steps done. */
  onStep?(share: number): void;
  /** Gives the second half of the rows the first half's noise, negated. Their statistics then vary less. */
  readonly isMirrored?: boolean;
}

/** Smaller draws are over too soon to be sent to another thread. */
const WORTH_A_LANE = 64;

/** Runs a schedule from noise to clean rows, with one graph per step. Its owner calls `release`. */
export class Sampler {
  readonly #setup: SamplerSetup;
  readonly #run: Run;
  readonly #programs = new Map<number, Promise<Program>>();
  readonly #lanes: number;
  #isReleased = false;

  /** `draws` is how many draws there are that do not wait for each other. */
  constructor(setup: SamplerSetup, run: Run, draws = 1) {
    this.#setup = setup;
    this.#run = run;
    this.#lanes = countWorkers(run, draws);
  }

  /** How many draws at a time keep the engine busy: each lane has one to run and one waiting. */
  get breadth(): number {
    return Math.max(1, 2 * this.#lanes);
  }

  #program(size: number): Promise<Program> {
    if (this.#isReleased) throw new Error("the sampler has been released");
    const { layout, guides } = this.#setup;
    const block = [size, layout.width];
    const shapes: Named<Shape> = {
      ...{ x: block, previous: block, epsilon: block, aid: block, logWeights: [size, 1] },
      ...knownShapes(layout, size),
      ...Object.fromEntries(COEFFICIENTS.map((name) => [name, []])),
      ...Object.fromEntries(guides.map(({ controller }, i) => [`condition${i}`, [size, controller.conditionWidth]])),
    };
    const { device, threads } = this.#run;
    const isAside = this.#lanes > 0 && size < WORTH_A_LANE;
    const options = isAside ? { device, threads: 1 } : { device, threads, lanes: this.#lanes };
    const program = this.#programs.get(size) ?? compile(shapes, (inputs) => traceStep(this.#setup, inputs), options);
    this.#programs.set(size, program);
    return program;
  }

  /** `size` clean rows. `conditions` has an array for each guide. */
  async draw(
    size: number,
    given: { known: Arrays; conditions: readonly Float32Array[] },
    random: Random,
    { onStep, isMirrored }: DrawOptions = {},
  ): Promise<Sampled> {
    const { layout, schedule } = this.#setup;
    const program = await this.#program(size);
    const fixed = {
      ...given.known,
      ...Object.fromEntries(given.conditions.map((values, i) => [`condition${i}`, values])),
    };
    const centre = layout.centre();
    const spread = Math.hypot(1, schedule[0].sigma);
    const epsilon = new Float32Array(size * layout.width);
    const fresh = isMirrored ? Math.ceil(size / 2) * layout.width : epsilon.length;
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
      state = await program.run({
        ...fixed,
        ...state,
        ...coefficients,
        epsilon: step.noise > 0 ? drawNoise() : epsilon,
      });
      onStep?.((i + 1) / schedule.length);
    }
    return { rows: state.x, logWeights: state.logWeights ?? new Float32Array(size) };
  }

  /** Draws that are under way fail at their next step. */
  async release(): Promise<void> {
    this.#isReleased = true;
    for (const opening of await Promise.allSettled(this.#programs.values())) {
      if (opening.status === "fulfilled") await opening.value.release();
    }
    this.#programs.clear();
  }
}
