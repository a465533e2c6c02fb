/** Draws the histories of a table. Many advance together, each by one row in a batch. */

import { clamp, indices } from "../../base/arrays.js";
import { unsatisfiable } from "../../base/error.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted } from "../../base/text.js";
import type { Block, Constraint } from "../../constraints/constraint.js";
import { historiesByPlace } from "../../constraints/history/order.js";
import { fakeFiller, type Request } from "../../synthesizer/generate.js";
import { revealAll } from "../../synthesizer/given.js";
import { type Conditioning, type DrawnCells, RowSampler } from "../../synthesizer/row-sampler.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { cellAt } from "../../table/column.js";
import type { Table } from "../../table/table.js";
import type { TableRows, Tables } from "../synthesis/rows.js";
import { HistoryContext } from "./context.js";
import { FinishedRows } from "./finished.js";
import { FLAWS, Judge, type Slot } from "./judge.js";
import { NextLevels } from "./levels.js";
import type { Past } from "./memory.js";
import type { NextRow } from "./resolve.js";

export interface WalkRequest extends Omit<Request, "count"> {
  readonly constraints: readonly Constraint[];
  readonly block: Block;
  /** The rows below this number are real. The others carry their histories on, with no end in view. */
  readonly realRows?: number;
}

/** For each of the `FLAWS`, the candidates after which a row settles for its best one, if that has no worse flaw. */
const PATIENCE = [0, 6, 48, 240, 1000];
/** After so many candidates, every other one keeps its cells as they are drawn. */
const LOOSE_AFTER = 80;
const MOST_CANDIDATES = 32;
/** A history of at most so many rows starts again, so often, if it comes to a row with no acceptable candidate. */
const RESTARTS = { longest: 1000, most: 2 };
/** Once so many rows and this share of all have failed, the others get a fraction of the patience. */
const HOPELESS = { rows: 30, share: 0.02, divisor: 8 };
/** Histories are dealt to lanes of at least so many, whose batches are sampled side by side. */
const LANES = { histories: 256, most: 4 };
/** If a lane has so few histories left, each of at least so many rows is drawn a window at a time. */
const WINDOW = { histories: 3, longest: 3000, rows: 32, sweeps: 3, tolerance: 0.75, sure: 12 };

/** A history that is being drawn. */
interface Walk {
  /** Its rows in the table. */
  readonly rows: Uint32Array;
  readonly past: Past;
  readonly restarts: number;
  /** The candidates for its next row so far, and the best of them. */
  tries: number;
  best?: { readonly candidate: NextRow; readonly flaw: number };
}

interface Drawing {
  readonly rows: TableRows;
  readonly request: WalkRequest;
  readonly context: HistoryContext;
  readonly levels: NextLevels;
  readonly judge: Judge;
  readonly sampler: RowSampler;
  readonly finished: FinishedRows;
  readonly blockSize: number;
}

const invalidRows = (draws: number): Error =>
  unsatisfiable(
    `the model still draws invalid rows after ${counted(draws, "draw")}; train it with more --steps, or lower --guidance`,
  );

/** Draws some histories. One that ends makes room for the next. */
class Lane {
  #walks: Walk[] = [];
  #made = 0;
  #failures = 0;
  /** The rows to draw singly before the next window, after one that gained little. */
  #rest = 0;

  constructor(
    private readonly drawing: Drawing,
    private readonly key: RandomKey,
  ) {}

  #start(own: Uint32Array, restarts = 0): Walk {
    const { rows, context, request } = this.drawing;
    const past = context.pastFor(own[0]);
    for (const row of own.filter((each) => each < (request.realRows ?? 0)))
      past.push(context.memory.rowOf(rows.columns.map((column) => cellAt(column, row))));
    return { rows: own, past, restarts, tries: 0 };
  }

  #slotAt({ rows, past }: Walk, place = past.length, isLoose = false): Slot {
    const left = this.drawing.request.realRows === undefined ? rows.length - place - 1 : undefined;
    return { row: rows[place], past, left, limits: this.drawing.context.limitsOf(rows[place]), isLoose };
  }

  #sample(slots: readonly Slot[], random: Random): Promise<DrawnCells> {
    const { context, levels, request, sampler } = this.drawing;
    const byRow = new Map(slots.map((slot) => [slot.row, slot]));
    const describe = (row: number, into: Float32Array): void => {
      const { past, left } = byRow.get(row) as Slot;
      context.describe(row, past, left, into);
    };
    const restrict: Conditioning["reveal"] = (_, known, i) => {
      if (!slots[i].isLoose) levels.restrict(slots[i].past, slots[i].left, known, i);
    };
    const reveal = revealAll([request.reveal, restrict]);
    const cases = Uint32Array.from(slots, ({ row }) => row);
    const conditioning = { ...request, context: { width: context.width, describe }, reveal };
    return sampler.sampleCells(cases, random, undefined, undefined, conditioning);
  }

  #add(walk: Walk, { cells, meanings }: NextRow): void {
    this.drawing.finished.add(walk.rows[walk.past.length], walk.past.push({ cells, meanings }));
    this.#made++;
    Object.assign(walk, { tries: 0, best: undefined });
  }

  /** Takes a history's best candidate, unless a better one is worth waiting for. Returns the history as it then is. */
  #decide(walk: Walk): Walk {
    const { finished, request } = this.drawing;
    if (!walk.best) return walk;
    const { candidate, flaw } = walk.best;
    // Another history may have taken a key since the candidate was drawn.
    if (flaw < FLAWS.declared && finished.repeatsKey(candidate)) return { ...walk, best: undefined };
    const isHopeless = this.#failures > Math.max(HOPELESS.rows, HOPELESS.share * this.#made);
    const isLost = isHopeless && flaw === FLAWS.declared && this.#failures > this.#made / 4;
    if (walk.tries < PATIENCE[flaw] / (isLost || (isHopeless && flaw === FLAWS.found) ? HOPELESS.divisor : 1))
      return walk;
    if (flaw === FLAWS.invalid) throw invalidRows(walk.tries);
    if (flaw >= FLAWS.found) this.#failures++;
    if (flaw >= FLAWS.found && !isHopeless && walk.restarts < RESTARTS.most && walk.rows.length <= RESTARTS.longest) {
      for (let place = 0; place < walk.past.length; place++)
        if (walk.rows[place] >= (request.realRows ?? 0)) finished.remove(walk.past.entries[place]);
      return this.#start(walk.rows, walk.restarts + 1);
    }
    this.#add(walk, candidate);
    return walk;
  }

  /** One row for each history. One that has been refused gets more candidates, and all share what a power of two leaves. */
  async #step(random: Random): Promise<void> {
    const { judge, finished, blockSize } = this.drawing;
    const walks = this.#walks;
    const spare = walks.flatMap((walk) => new Array<Walk>(clamp(walk.tries, 1, MOST_CANDIDATES) - 1).fill(walk));
    const wanted = [...walks, ...spare];
    const size = Math.min(blockSize, 2 ** Math.ceil(Math.log2(wanted.length)));
    const owners = Array.from(indices(size), (i) => wanted[i % wanted.length]);
    const slots = owners.map((walk, i) => this.#slotAt(walk, undefined, walk.tries >= LOOSE_AFTER && i % 2 === 0));
    const drawn = await this.#sample(slots, random);
    const candidates = judge.resolve(slots, drawn, random);
    const flaws = await judge.assess(slots, candidates, drawn, random);
    for (const [i, walk] of owners.entries()) {
      const flaw = Math.max(flaws[i], finished.repeatsKey(candidates[i]) ? FLAWS.declared : FLAWS.none);
      if (!walk.best || flaw < walk.best.flaw) walk.best = { candidate: candidates[i], flaw };
      walk.tries++;
    }
    this.#walks = walks.map((walk) => this.#decide(walk));
  }

  /**
   * Several rows of one history in a batch, by fixed-point (Jacobi) iteration: each sweep draws them all with the same
   * noise, each given the rows before it as the last sweep left them. Errors in a number that is drawn as its
   * change add up, so rows are kept only as far as those numbers have settled.
   */
  async #leap(walk: Walk, key: RandomKey): Promise<void> {
    const { judge, finished, context } = this.drawing;
    const { memory } = context;
    const start = walk.past.length;
    let slots = Array.from(indices(WINDOW.rows), (i) => this.#slotAt(walk, start + i));
    for (let sweep = 1; ; sweep++) {
      const guesses = slots.map(({ past }) => past.last);
      const drawn = await this.#sample(slots, new Random(...key));
      const random = new Random(...key, "resolve");
      const candidates = judge.resolve(slots, drawn, random, walk.past);
      slots = slots.map((slot, i) => ({ ...slot, past: candidates[i].past }));
      if (sweep < WINDOW.sweeps) continue;

      const hasMoved = ({ past }: Slot, i: number): boolean => memory.driftOf(past.last, guesses[i]) > WINDOW.tolerance;
      const unsettled = slots.findIndex((slot, i) => i >= WINDOW.sure && hasMoved(slot, i));
      const flaws = await judge.assess(slots, candidates, drawn, random);
      for (const [i, candidate] of candidates.slice(0, unsettled < 0 ? undefined : unsettled).entries()) {
        // Rules may have changed the rows before it since it was resolved.
        const fits = judge.fitsAfter(walk.past, candidate) && !finished.repeatsKey(candidate);
        if (flaws[i] >= FLAWS.found || !fits) break;
        this.#add(walk, candidate);
      }
      if (walk.past.length - start < WINDOW.sweeps) this.#rest = WINDOW.sure;
      return;
    }
  }

  async draw(histories: readonly Uint32Array[], run: Run): Promise<void> {
    const { blockSize, finished, request, rows } = this.drawing;
    const isLong = ({ rows: own, past, tries }: Walk): boolean =>
      own.length >= WINDOW.longest && past.length > 0 && past.length + WINDOW.rows < own.length && tries === 0;
    for (let [round, next] = [0, 0]; next < histories.length || this.#walks.length > 0; round++) {
      while (next < histories.length && this.#walks.length < blockSize)
        this.#walks.push(this.#start(histories[next++]));
      if (this.#walks.length <= WINDOW.histories && this.#walks.every(isLong) && this.#rest-- <= 0)
        for (const [i, walk] of this.#walks.entries()) await this.#leap(walk, [...this.key, round, i]);
      else await this.#step(new Random(...this.key, round));
      this.#walks = this.#walks.filter((walk) => walk.past.length < walk.rows.length);
      run.report(request.phase ?? "sampling", finished.count, rows.count - (request.realRows ?? 0));
      await run.pause();
    }
  }
}

/** The cells of the rows of a table whose parents and places are chosen. The request's cases are the table's rows. */
export async function walkHistories(
  tables: Tables,
  rows: TableRows,
  model: TableModel,
  request: WalkRequest,
  run: Run,
): Promise<Table> {
  const { accept, constraints, block, realRows = 0 } = request;
  const context = new HistoryContext(tables, rows);
  const { memory, width } = context;
  const [levels, finished] = [new NextLevels(memory, model), new FinishedRows(rows, model, memory, realRows)];
  const judge = await Judge.of({ rows, model, memory, levels, accept, constraints, block });
  const { rows: ordered, starts } = historiesByPlace(rows.parents[0], rows.places);
  // The longest come first, so that short ones fill the batches beside them.
  const histories = Array.from(starts.subarray(1), (end, entity) => ordered.subarray(starts[entity], end))
    .filter((own) => own.some((row) => row >= realRows))
    .sort((a, b) => b.length - a.length);
  // Lanes that shared a key would depend on each other's timing.
  const lanes = finished.hasSharedKeys ? 1 : clamp(Math.floor(histories.length / LANES.histories), 1, LANES.most);
  const sampler = new RowSampler(model, { ...request, context: { width, describe() {} } }, run, lanes);
  const drawing = { rows, request, context, levels, judge, sampler, finished, blockSize: model.diffusion.blockSize };
  const drawLane = (lane: number): Promise<void> =>
    new Lane(drawing, [...request.key, "histories", lane]).draw(
      histories.filter((_, i) => i % lanes === lane),
      run,
    );
  try {
    await Promise.all(Array.from(indices(lanes), drawLane));
  } finally {
    await sampler.release();
  }
  const fill = await fakeFiller(model, await model.ruleSet, { ...request, count: rows.count }, run);
  return finished.table((table) => fill(table, request.first ?? 0));
}
