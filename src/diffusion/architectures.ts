import { z } from "zod";
import type { Part } from "../codec/codec.js";
import type { Scaling } from "./context.js";
import type { Diffusion } from "./diffusion.js";
import { paperDiffusion, paperShape } from "./paper.js";
import { type PosteriorSpec, posteriorDiffusion, posteriorShape } from "./posterior.js";

export const architectureShape = z.discriminatedUnion("kind", [posteriorShape, paperShape]);
export type Architecture = PosteriorSpec | z.infer<typeof paperShape>;

/**
 * Builds an architecture for a table. `parts` lists, for each column's codec, the ranks and codes that it encodes to.
 */
export function buildDiffusion(
  architecture: Architecture,
  parts: readonly (readonly Part[])[],
  context?: Scaling,
): Diffusion {
  return architecture.kind === "paper"
    ? paperDiffusion(architecture, parts, context)
    : posteriorDiffusion(architecture, parts, context);
}
