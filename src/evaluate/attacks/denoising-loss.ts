/** The white-box membership attack. A denoiser restores the rows that it was trained on better than other rows. */

import { indices } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Encoded } from "../../codec/codec.js";
import { Batcher, readBatch } from "../../diffusion/batch.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { Table } from "../../table/table.js";
import { type Named, prefixed, type Tensor, under } from "../../tensor/graph.js";
import { shapesOf } from "../../tensor/layers.js";
import { withProgram } from "../../tensor/program.js";

/** Memorisation shows at low noise. At higher levels the loss says how usual a row is, member or not. */
const NOISE_LEVELS = [0.08, 0.11, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5];
const BATCH_ROWS = 500;

/** A part that the table lacks, such as a hidden column, is drawn from its marginal distribution. */
function unknownPart(kind: Encoded["kind"], count: number): Encoded {
  return kind === "code"
    ? { kind, codes: new Int32Array(count).fill(-1) }
    : { kind, low: new Float32Array(count), high: new Float32Array(count).fill(1) };
}

/** The logarithm of each row's squared error, summed over the noise levels. Columns are matched by name. */
export async function denoisingLosses(
  model: TableModel,
  table: Table,
  key: RandomKey,
  run: Run,
): Promise<Float64Array> {
  const { diffusion, weights, spec } = model;
  const { slots, width } = diffusion.layout;
  const count = table.rowCount;
  const encoded = model.encode(spec.columns.map(({ name }) => table.columns.find((column) => column.name === name)));
  const parts = encoded.map((part, i) => part ?? unknownPart(slots[i].kind, count));
  const scored = slots.flatMap((slot, i) =>
    encoded[i] ? [...indices(slot.kind === "code" ? slot.bits : 1)].map((bit) => slot.start + bit) : [],
  );
  const batcher = new Batcher(diffusion, { count, parts, shown: [] }, BATCH_ROWS, "denoiser");
  const shapes = {
    ...prefixed("weights", shapesOf(diffusion.denoiser.parameters)),
    ...prefixed("batch", batcher.shapes),
  };
  const trace = (inputs: Named<Tensor>): Named<Tensor> => ({
    estimate: diffusion.denoiser.apply(under("weights", inputs), readBatch(under("batch", inputs)).rows),
  });
  const losses = new Float64Array(count);
  await withProgram(shapes, trace, run, async (program) => {
    const random = new Random(...key);
    for (const sigma of NOISE_LEVELS) {
      // The rows of every call get the same noise, so that it does not decide which of them look better.
      const noise = new Float32Array(width);
      new Random(...key, "noise", String(sigma)).fillNormal(noise);
      for (const sign of [1, -1]) {
        const signed = noise.map((value) => sign * value);
        for (let first = 0; first < count; first += BATCH_ROWS) {
          const rows = indices(BATCH_ROWS).map((i) => Math.min(first + i, count - 1));
          const batch = batcher.fill(rows, random);
          batch.sigma.fill(sigma);
          for (let i = 0; i < BATCH_ROWS; i++) batch.noise.set(signed, i * width);
          const { estimate } = await program.run({ ...prefixed("weights", weights), ...prefixed("batch", batch) });
          for (let i = 0; i < Math.min(BATCH_ROWS, count - first); i++) {
            let error = 1e-6;
            for (const at of scored) error += (estimate[i * width + at] - batch.clean[i * width + at]) ** 2;
            losses[first + i] += Math.log(error);
          }
          await run.pause();
        }
      }
    }
  });
  return losses;
}
