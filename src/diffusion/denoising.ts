import { indices } from "../base/arrays.js";
import { Lottery, Random, type RandomKey } from "../base/random.js";
import { mapNamed } from "../tensor/graph.js";
import { Batcher, drawRows, readBatch, type TrainingRows } from "./batch.js";
import type { Diffusion } from "./diffusion.js";
import type { Objective } from "./train.js";

const HELD_SHARE = 0.1;
const FEWEST_HELD = 8;
const MOST_HELD = 512;
const VALIDATION_BATCHES = 4;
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
  const held = random
    .shuffle(indices(data.count).filter(isCommon))
    .slice(0, Math.min(MOST_HELD, HELD_SHARE * data.count));
  return held.length >= FEWEST_HELD ? held : new Uint32Array();
}

/** What a table's denoiser is trained to do. */
export function denoisingObjective(
  diffusion: Diffusion,
  data: TrainingRows,
  batchSize: number,
  key: RandomKey,
): Objective {
  const random = new Random(...key, "validation");
  const held = holdOut(diffusion, data, random);
  const weights = new Float32Array(data.count).fill(1);
  const everything = new Lottery(weights);
  for (const row of held) weights[row] = 0;
  const rest = new Lottery(weights);

  const batcher = new Batcher(diffusion, data, batchSize, "denoiser");
  const validation = Array.from({ length: held.length > 0 ? VALIDATION_BATCHES : 0 }, () => {
    const rows = random.shuffle(indices(batchSize).map((i) => held[i % held.length]));
    return mapNamed(batcher.fill(rows, random), (values) => values.slice());
  });
  return {
    parameters: diffusion.denoiser.parameters,
    shapes: batcher.shapes,
    validation,
    batch: (stream, decaying) => batcher.fill(drawRows(decaying ? everything : rest, batchSize, stream), stream),
    loss(weights, batch) {
      const { rows, truth } = readBatch(batch);
      return diffusion.denoiser.loss(weights, rows, truth);
    },
  };
}
