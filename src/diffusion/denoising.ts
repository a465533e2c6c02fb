import { indices, pushTo } from "../base/arrays.js";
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
/** Entities are held out up to this many, or more if they have fewer than `MOST_HELD` rows. */
const HELD_ENTITIES = 256;
/** Fewer entities say too little about new ones, so single rows are held out instead. */
const FEWEST_ENTITIES = 3;

/** The rows of some entities, at most `room` in all. Undefined if too few entities fit. */
function wholeEntities(rows: Uint32Array, entities: Int32Array, room: number, random: Random): Uint32Array | undefined {
  const members = new Map<number, number[]>();
  for (const row of rows) pushTo(members, entities[row] < 0 ? -1 - row : entities[row], row);
  const held: number[][] = [];
  let count = 0;
  for (const own of random.shuffle([...members.values()])) {
    if (held.length >= HELD_ENTITIES && count >= MOST_HELD) break;
    if (count + own.length > room) continue;
    held.push(own);
    count += own.length;
  }
  return held.length >= FEWEST_ENTITIES ? random.shuffle(Uint32Array.from(held.flat())) : undefined;
}

function holdOut({ layout }: Diffusion, data: TrainingRows, random: Random): Uint32Array {
  const isCommon = (row: number): boolean =>
    layout.slots.every((slot, part) => {
      const encoded = data.parts[part];
      return (
        slot.kind === "rank" || encoded.kind === "rank" || slot.prior[encoded.codes[row]] * data.count >= RARE_ROWS
      );
    });
  const [rows, room] = [indices(data.count).filter(isCommon), HELD_SHARE * data.count];
  const held = data.entities && wholeEntities(rows, data.entities, room, random);
  return held ?? random.shuffle(rows).slice(0, Math.min(MOST_HELD, room));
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
