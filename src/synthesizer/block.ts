/** Filling one block of rows: draw candidates, keep those that pass, and draw again for the rest, within a budget. */

import { indices, pushTo } from "../base/arrays.js";
import type { RelddpmError } from "../base/error.js";
import { unsatisfiable } from "../base/error.js";
import { overlapped } from "../base/overlap.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Rule } from "../constraints/kinds/rule.js";
import { RuleSet } from "../constraints/rules/rule-set.js";
import { waive } from "../constraints/verify.js";
import { repeatCell } from "../table/column.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import { binParts, logChances } from "./discriminator.js";
import { type Candidates, type Conditioning, RowSampler } from "./row-sampler.js";
import type { TableModel } from "./table-model.js";

/** Which rows are wanted, and which candidates will do. */
export interface SamplingPlan extends Conditioning {
  readonly count: number;
  readonly key: RandomKey;
  /** Rows of one case have the same known cells and conditions. Default: all rows are case 0. */
  caseOf?(row: number): number;
  /** 1 for each candidate that will do, as far as the caller is concerned. */
  accept?(candidates: Pick<Candidates, "rows" | "cases" | "logWeights">, random: Random): Promise<Uint8Array>;
  /** The same for a test that gives way where no candidate passes it. */
  prefer?(candidates: Candidates): Uint8Array;
  /** What a message calls `accept`, for a case. */
  demand?(which: number): string;
  /** What a message calls a case, if users know it by a name. */
  nameOf?(which: number): string;
  /** Whether `reveal` gives a cell that must stay as it is. Any other may move to keep a key unique. */
  isGiven?(which: number, position: number): boolean;
  /** The draws that a row may take on average. */
  readonly drawsPerRow?: number;
  /** After so many candidates a row takes the next, whatever it violates. The caller then has to check it. */
  readonly mostTries?: number;
  /** Whether given cells are real ones, so that a rule which they break by themselves is not held against a row. */
  readonly excusesGiven?: boolean;
}

const SMALLEST_DRAW = 16;
export const DRAWS_PER_ROW = 300;
/** The budget starts at that of so many rows, and never saves up more. */
const ROWS_OF_CREDIT = 50;
/** After this many tries a row is excused from whatever was only found in the real rows. */
const TRIES_FOR_FOUND = 200;
const TRIES_FOR_HOLD = 400;
/** After so many, a row takes any that will do. */
const MOST_SIFTED = 20;

/** A row that has yet to be filled. */
interface Place {
  readonly row: number;
  readonly which: number;
  /** The parts that were present in a candidate that broke a rule. Null passes a rule, so they are held present. */
  held?: readonly number[];
  tries: number;
  /** The candidates that would have done, but that the model's sieve or `prefer` held back. */
  sifted: number;
  isFilled?: boolean;
}

export class BlockFiller {
  readonly #places: Place[];
  readonly #wanted: number;
  readonly #kept: Table[];
  /** Where each row stands among the kept. */
  readonly #sources: Uint32Array;
  #filled = 0;
  #drawn = 0;
  #lastFault: Rule | "invalid" | "unwanted" = "invalid";

  /**
   * Without cases, a whole block is drawn however few of its rows are wanted, and each attempt has its own stream.
   * A row therefore depends on the key and its own position, and not on how many rows follow it.
   */
  constructor(
    private readonly model: TableModel,
    private readonly plan: SamplingPlan,
    private readonly first: number,
    private readonly run: Run,
  ) {
    const { blockSize } = model.diffusion;
    const { count, caseOf } = plan;
    this.#wanted = Math.min(blockSize, count - first);
    this.#places = Array.from(indices(caseOf ? this.#wanted : blockSize), (row) => ({
      row,
      which: caseOf?.(first + row) ?? 0,
      tries: 0,
      sifted: 0,
    }));
    const columns = model.spec.columns.map((column) => ({ ...column, ...repeatCell(null, 0) }));
    this.#kept = [new Table(columns, model.spec.dialect)];
    this.#sources = new Uint32Array(this.#places.length);
  }

  /** `onProgress` hears how many of its rows are done. */
  async fill(sampler: RowSampler, onProgress: (rows: number) => void): Promise<Table> {
    const { key, accept, prefer, drawsPerRow = DRAWS_PER_ROW } = this.plan;
    const { blockSize } = this.model.diffusion;
    const isPicky = Boolean(accept ?? prefer ?? this.model.spec.sieve);
    let [open, credit, drawsPerPass] = [this.#places, ROWS_OF_CREDIT * drawsPerRow, 1];
    for (let attempt = 0; open.some(({ row }) => row < this.#wanted); attempt++) {
      if (credit <= 0 && (this.plan.mostTries === undefined || this.#lastFault === "invalid"))
        throw this.#givenUp(open);
      const random = new Random(...key, this.first / blockSize, attempt);
      // A retry is rounded up to a power of two, and spare places try the same rows again.
      const size = Math.min(blockSize, Math.max(SMALLEST_DRAW, 2 ** Math.ceil(Math.log2(drawsPerPass * open.length))));
      const places = Array.from(indices(size), (i) => open[i % open.length]);
      const present = places.map(({ held }) => held);
      const onStep = attempt === 0 && !isPicky ? (share: number) => onProgress(share * (this.#wanted - 1)) : undefined;
      const cases = Uint32Array.from(places, ({ which }) => which);
      const candidates = await sampler.draw(cases, random, { present, onStep });
      const accepted = await accept?.(candidates, random);
      const liked = [this.#sift(candidates, random), prefer?.(candidates)];
      const { passes, sifted } = this.#deal(candidates, { accepted, liked }, places, open);
      const before = open.length;
      open = open.filter(({ isFilled }) => !isFilled);
      this.#drawn += size;
      credit = Math.min(ROWS_OF_CREDIT * drawsPerRow, credit - size + (before - open.length + sifted) * drawsPerRow);
      drawsPerPass = Math.max(1.5, (1.2 * size) / Math.max(1, passes), passes > 0 ? 0 : 2 * drawsPerPass);
      if (isPicky) onProgress(Math.min(this.#filled, this.#wanted - 1));
    }
    return takeRows(concatTables(this.#kept), this.#sources.subarray(0, this.#wanted));
  }

  /** 1 for each candidate that the model's sieve lets through, if it has one and the rows are drawn as it knows them. */
  #sift({ rows }: Candidates, random: Random): Uint8Array | undefined {
    const { spec, diffusion } = this.model;
    if (!spec.sieve || this.plan.schedule) return undefined;
    const columns = binParts(diffusion.layout, this.model.encode(rows.columns), indices(rows.rowCount));
    return Uint8Array.from(logChances(spec.sieve, columns), (chance) => Number(Math.log(random.uniform()) < chance));
  }

  /** Gives each candidate to its own place if that holds parts present, or else to the first free one of its case. */
  #deal(
    candidates: Candidates,
    { accepted, liked }: { accepted?: Uint8Array; liked: readonly (Uint8Array | undefined)[] },
    places: readonly Place[],
    open: readonly Place[],
  ): { passes: number; sifted: number } {
    const drawnUnder = places.map(({ held }) => held);
    const free = new Map<number, Place[]>();
    for (const place of open.toReversed()) {
      if (!place.held) pushTo(free, place.which, place);
    }
    const taken: number[] = [];
    let [passes, sifted] = [0, 0];
    for (const [i, own] of places.entries()) {
      const queue = drawnUnder[i] ? [own] : (free.get(own.which) ?? []);
      const place = queue.at(-1);
      const isStale = !place || place.isFilled || place.held !== drawnUnder[i];
      const fault = this.#judge(candidates, i, accepted, (place ?? own).tries);
      const isSifted = !fault && liked.some((each) => each?.[i] === 0) && (place ?? own).sifted < MOST_SIFTED;
      if (!fault && !isSifted) passes++;
      if (isStale) continue;
      if (isSifted) {
        // The row starts afresh. Parts that stayed held could never be null again, and nulls would grow rare.
        Object.assign(place, { sifted: place.sifted + 1, held: undefined, tries: 0 });
        sifted++;
      } else if (!fault) {
        this.#sources[place.row] = this.#filled++;
        place.isFilled = true;
        this.#waive(candidates, i);
        taken.push(i);
      } else if (fault === "unwanted") {
        this.#lastFault = fault;
        if (this.plan.mostTries !== undefined) place.tries++;
      } else {
        if (fault !== "unsolved") this.#lastFault = fault;
        place.tries++;
        this.#hold(place, candidates, i);
      }
      if (place.isFilled || place.held) queue.pop();
    }
    this.#kept.push(takeRows(candidates.rows, taken));
    return { passes, sifted };
  }

  #judge(
    { valid, broken, unsolved, given }: Candidates,
    i: number,
    accepted: Uint8Array | undefined,
    tries: number,
  ): Rule | "invalid" | "unwanted" | "unsolved" | undefined {
    if (!valid[i]) return "invalid";
    if (tries >= (this.plan.mostTries ?? Number.POSITIVE_INFINITY)) return undefined;
    if (accepted && !accepted[i]) return "unwanted";
    const isExcused = ({ positions, found }: Rule): boolean =>
      Boolean(found || this.plan.excusesGiven) && positions.every((position) => given[i]?.(position) !== undefined);
    const faults = broken[i]?.filter((rule) => !isExcused(rule)) ?? [];
    if (tries < TRIES_FOR_FOUND) return faults[0] ?? (unsolved[i] >= 0 ? "unsolved" : undefined);
    return faults.find(({ found }) => !found);
  }

  /** Reports the found rules that a kept row breaks, unless the caller checks rows itself or gave all those cells. */
  #waive({ broken, given }: Candidates, i: number): void {
    const { mostTries, excusesGiven } = this.plan;
    for (const { sql, positions } of mostTries === undefined ? (broken[i] ?? []) : []) {
      if (excusesGiven && positions.every((position) => given[i]?.(position) !== undefined)) continue;
      waive({ table: this.model.spec.name, text: sql }, this.run);
    }
  }

  #hold(place: Place, { broken, unsolved, draws }: Candidates, i: number): void {
    const { model } = this;
    const { layout, takesKnownCells } = model.diffusion;
    if (!takesKnownCells || place.tries >= TRIES_FOR_HOLD) {
      place.held = undefined;
      return;
    }
    const gaps = (model.spec.gaps ?? []).filter(({ derived, base }) => [derived, base].includes(unsolved[i]));
    const positions = [
      ...(broken[i] ?? []).flatMap(({ seesNulls, positions }) => (seesNulls ? [] : positions)),
      ...gaps.flatMap(({ base, derived }) => [base, derived]),
    ];
    const added = [...new Set(positions.flatMap((position) => model.partsOf(position)))].filter((part) => {
      const slot = layout.slots[part];
      return (
        slot.kind === "code" &&
        slot.nulls.length > 0 &&
        !slot.nulls.includes(draws[part][i]) &&
        !place.held?.includes(part)
      );
    });
    if (added.length > 0) place.held = [...(place.held ?? []), ...added];
  }

  #givenUp([{ which }]: readonly Place[]): RelddpmError {
    const { count, demand, nameOf } = this.plan;
    const fault = this.#lastFault;
    const made = this.first + Math.min(this.#filled, this.#wanted - 1);
    const achieved = `${made.toLocaleString("en-US")} of ${counted(count, "row")} were made, the last ${this.#filled} in ${counted(this.#drawn, "draw")}, and none was written`;
    const subject = nameOf ? ` for ${nameOf(which)}` : "";
    if (fault === "invalid") {
      return unsatisfiable(
        `the model still draws invalid rows after ${counted(this.#drawn, "draw")}; train it with more --steps, or lower --guidance`,
      );
    }
    return unsatisfiable(
      fault === "unwanted"
        ? `${demand?.(which) ?? "what was asked"} stays out of reach${subject}: ${achieved}; loosen it`
        : `the rule ${quote(fault.sql, 200)} stays out of reach${subject}: ${achieved}; loosen it, or ask for rare rows with --where`,
    );
  }
}

/** Yields the blocks from row `origin` up to row `end`, with placeholders for fake values. Several are under way at a time. */
export async function* fillBlocks(
  model: TableModel,
  plan: SamplingPlan,
  run: Run,
  { origin = 0, end = plan.count, onProgress }: { origin?: number; end?: number; onProgress?(row: number): void } = {},
): AsyncGenerator<Table> {
  const { blockSize } = model.diffusion;
  const blocks = Math.max(1, Math.ceil((end - origin) / blockSize));
  const sampler = new RowSampler(model, await RuleSet.of(model), plan, run, blocks);
  let next = origin;
  const sample = async (block: number): Promise<Table> => {
    const first = origin + block * blockSize;
    await run.pause();
    return new BlockFiller(model, plan, first, run).fill(
      sampler,
      (rows) => first === next && onProgress?.(first + rows),
    );
  };
  try {
    for await (const block of overlapped(blocks, sampler.concurrency, sample)) {
      onProgress?.(next + block.rowCount);
      yield block;
      next += blockSize;
    }
  } finally {
    await sampler.release();
  }
}
