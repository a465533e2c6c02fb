/** The loop that every job generates with: draw a block, check it, redraw what failed, decode. */
import { indices } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Encoded } from "../codec/codec.js";
import { KnownCells } from "../diffusion/known.js";
import { type Guide, Sampler } from "../diffusion/sampler.js";
import type { Cells } from "../table/column.js";
import type { Table } from "../table/table.js";
import { frozen } from "../tensor/layers.js";
import { standInFiller } from "./stand-ins.js";
import type { TableModel } from "./table-model.js";

/** A guide, with what it is to steer each case towards. */
export interface Steering extends Guide {
  /** Writes a case's condition into an array of zeros. */
  describe(which: number, condition: Float32Array): void;
}

export interface Request {
  readonly count: number;
  readonly key: RandomKey;
  /** Rows of one case have the same known cells and conditions. Default: all rows are case 0. */
  caseOf?(row: number): number;
  /** Notes in a row of `known` what is known about a case. */
  reveal?(which: number, known: KnownCells, row: number, random: Random): void;
  readonly steering?: readonly Steering[];
  /** Real columns, by their position in the model, whose identifiers new rows must not repeat. */
  readonly beside?: readonly Cells[];
  /** What progress calls it. */
  readonly phase?: string;
}

/** Reveals each case's row of some encoded columns. The parts that are undefined are to be generated. */
export function revealParts(parts: readonly (Encoded | undefined)[]): Request["reveal"] {
  return (which, known, row, random) => {
    for (const [part, from] of parts.entries()) if (from) known.copy(row, part, from, which, random);
  };
}

const MOST_ATTEMPTS = 20;
const SMALLEST_DRAW = 16;

/** The sampler's inputs for some cases. */
function describeCases(
  model: TableModel,
  request: Request,
  cases: Uint32Array,
  random: Random,
): Parameters<Sampler["draw"]>[1] {
  const known = new KnownCells(model.diffusion.layout, cases.length);
  for (let row = 0; row < cases.length; row++) request.reveal?.(cases[row], known, row, random);
  const conditions = (request.steering ?? []).map(({ controller: { conditionWidth: width }, describe }) => {
    const values = new Float32Array(cases.length * width);
    for (let row = 0; row < cases.length; row++) describe(cases[row], values.subarray(row * width, (row + 1) * width));
    return values;
  });
  return { known: known.arrays, conditions };
}

/**
 * Without cases, a whole block is drawn however few of its rows are wanted, and each attempt has its own stream.
 * A row therefore depends on the key and its own position, and not on how many rows follow it.
 */
async function drawBlock(
  model: TableModel,
  sampler: Sampler,
  request: Request,
  first: number,
  run: Run,
): Promise<Float32Array[]> {
  const { layout, blockSize } = model.diffusion;
  const { count, caseOf = () => 0, phase = "sampling" } = request;
  const wanted = Math.min(blockSize, count - first);
  const kept = layout.slots.map(() => new Float32Array(blockSize));
  let open = [...indices(model.isConstant ? 0 : request.caseOf ? wanted : blockSize)];
  for (let attempt = 0; open.some((row) => row < wanted); attempt++) {
    if (attempt === MOST_ATTEMPTS) {
      throw new RelddpmError(
        "unsatisfiable",
        `the model still draws invalid rows after ${attempt} attempts; train it with more --steps, or lower --guidance`,
      );
    }
    const random = new Random(...request.key, first / blockSize, attempt);
    // A retry is rounded up to a power of two, and spare places try the same rows again.
    const size = Math.min(
      blockSize,
      Math.max(SMALLEST_DRAW, 2 ** Math.ceil(Math.log2((attempt > 0 ? 2 : 1) * open.length))),
    );
    const rows = indices(size).map((i) => open[i % open.length]);
    const cases = rows.map((row) => caseOf(first + Math.min(row, wanted - 1)));
    const onStep = (share: number): void => run.report(phase, first + Math.floor(share * (wanted - 1)), count);
    const given = describeCases(model, request, cases, random);
    const draws = layout.read(await sampler.draw(size, given, random, attempt === 0 ? onStep : undefined), size);
    const missing = new Set(open);
    for (const [i, row] of rows.entries()) {
      if (draws.some((values) => Number.isNaN(values[i])) || !missing.delete(row)) continue;
      for (let part = 0; part < draws.length; part++) kept[part][row] = draws[part][i];
    }
    open = [...missing];
  }
  run.report(phase, first + wanted, count);
  return kept;
}

/** Yields the requested rows block by block, and at least one batch. */
export async function* generate(model: TableModel, request: Request, run: Run): AsyncGenerator<Table> {
  const { layout, schedule, denoiser, blockSize } = model.diffusion;
  const sampler = new Sampler(
    {
      layout,
      schedule,
      guides: request.steering ?? [],
      denoise: (rows) => denoiser.apply(frozen(denoiser.parameters, model.weights), rows),
    },
    run,
  );
  const fillStandIns = standInFiller(model.spec, { real: request.beside, key: request.key }, run);
  try {
    let first = 0;
    do {
      await run.pause();
      const draws = await drawBlock(model, sampler, request, first, run);
      yield fillStandIns(model.decode(draws, Math.min(blockSize, request.count - first)), first);
      first += blockSize;
    } while (first < request.count);
  } finally {
    await sampler.release();
  }
}
