import { indices } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import { Batcher, readBatch, type TrainingRows } from "./batch.js";
import type { Diffusion } from "./diffusion.js";
import { Split } from "./split.js";
import type { Objective } from "./train.js";

const HELD_SHARE = 0.1;
const MOST_HELD = 512;
const VALIDATION_BATCHES = 4;
const VALIDATION_SLACK = 0.01;
/** A row with a level rarer than this is never held out: the model could not learn that level without it. */
const RARE_ROWS = 5;

function holdOut({ layout }: Diffusion, data: TrainingRows, random: Random): Uint32Array {
  const isCommon = (row: number): boolean =>
    layout.slots.every((slot, part) => {
      const encoded = data.parts[part];
      return (
        slot.kind === "rank" || encoded.kind === "rank" || slot.prior[encoded.codes[row]] * data.count >= RARE_ROWS
      );
    });
  return random.shuffle(indices(data.count).filter(isCommon)).slice(0, Math.min(MOST_HELD, HELD_SHARE * data.count));
}

/** The training objective of a table's denoiser, with a validation split for early stopping. */
export function denoisingObjective(
  diffusion: Diffusion,
  data: TrainingRows,
  batchSize: number,
  key: RandomKey,
): Objective {
  const random = new Random(...key, "validation");
  const split = new Split(data.count, holdOut(diffusion, data, random), data.weights);
  const batcher = new Batcher(diffusion, data, batchSize, "denoiser");
  const batches = split.validation(VALIDATION_BATCHES, batchSize, random, (rows) => batcher.fill(rows, random));
  const distinct = batchSize - Math.floor(diffusion.antitheticShare * batchSize);
  return {
    parameters: diffusion.denoiser.parameters,
    shapes: batcher.shapes,
    groupSize: 1,
    validation: { batches, slack: VALIDATION_SLACK, firstStep: 100 },
    batch: (stream, decaying) => batcher.fill(split.draw(distinct, stream, decaying), stream),
    loss(weights, batch) {
      const { rows, truth } = readBatch(batch);
      return diffusion.denoiser.loss(weights, rows, truth);
    },
  };
}
