/** The interfaces that every architecture implements. Shapes are given for a block of B rows. */
import type { Named, Tensor } from "../tensor/graph.js";
import type { Parameter } from "../tensor/layers.js";
import type { Scaling } from "./context.js";
import type { Layout } from "./layout.js";
import type { Schedule } from "./schedule.js";

/** The input of a denoiser or a controller. */
export interface NoisyRows {
  /** `[B, width]`: clean rows plus `sigma` times standard normal noise. */
  readonly x: Tensor;
  /** `[B, 1]`, or `[1, 1]` for the default architecture if all rows have the same. */
  readonly sigma: Tensor;
  /** `[B, scores]`: the clean scores where `mask` is 1, and 0 elsewhere. */
  readonly known: Tensor;
  readonly mask: Tensor;
  /** `[B, levels]`: 0 for the levels that a row is known not to have, else 1. */
  readonly allowed: Tensor;
  /** `[B, contextWidth]`, for a denoiser that takes one. Without it, the denoiser is unconditional. */
  readonly context?: Tensor;
  /** The weight of the context. Default: 1. */
  readonly guidance?: number;
}

/** The targets for noisy training rows. */
export interface CleanRows {
  /** `[B, width]` */
  readonly clean: Tensor;
  readonly noise: Tensor;
  /** `[B, levels]`: 1 at each code's level. */
  readonly target: Tensor;
}

export interface Network<Input = NoisyRows> {
  readonly parameters: Named<Parameter>;
  apply(weights: Named<Tensor>, input: Input): Tensor;
}

/** Its output is the estimate of the clean rows, `[B, width]`. */
export interface Denoiser extends Network {
  /** The parameter whose entries from `start` on are added to the levels' logits, if it has any. */
  readonly logitBias?: { readonly name: string; readonly start: number };
  /** The output, with the probabilities of the levels that its bits follow from. Only with this can it be distilled. */
  estimate?(weights: Named<Tensor>, rows: NoisyRows): { clean: Tensor; shares?: Tensor };
  /** A mean over the rows. `scoreWeight` weighs the scores against the codes. Default: 1. */
  loss(weights: Named<Tensor>, rows: NoisyRows, truth: CleanRows, scoreWeight?: number): Tensor;
}

export interface NetworkSize {
  /** The widths of the hidden layers. */
  readonly widths: readonly number[];
  readonly outputs: number;
}

export type NetworkRole = "denoiser" | "class" | "match";

/** An architecture, sized for the encoded columns of one table. It holds no weights. */
export interface Diffusion {
  readonly layout: Layout;
  readonly denoiser: Denoiser;
  /** Present if the denoiser takes a context. */
  readonly context?: Scaling;
  readonly schedule: Schedule;
  /** Whether networks train with known cells, and so can be given them. */
  readonly takesKnownCells: boolean;
  /** Set if the denoiser trains to fill the nulls of real rows, and cannot generate whole ones. */
  readonly onlyImputes?: boolean;
  /** The share of a denoiser's batch that is antithetic: copies of other rows with their noise negated. */
  readonly antitheticShare: number;
  /** The number of rows that are sampled together. */
  readonly blockSize: number;
  /** The quantile function of the noise levels that a network is trained at. */
  noiseLevel(quantile: number, role: NetworkRole): number;
  /** A network of this architecture for a controller, which cannot see the parts in `hidden`. */
  encoder(name: string, size: NetworkSize, hidden?: readonly number[]): Network;
  /** A network of this architecture for vectors that carry no noise. */
  perceptron(name: string, inputs: number, size: NetworkSize): Network<Tensor>;
}
