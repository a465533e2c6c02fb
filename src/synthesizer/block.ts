/** Rejection sampling of blocks: sample candidates, keep those that pass, and sample again for the rest. */

import { indices, pushTo } from "../base/arrays.js";
import { type RelddpmError, unsatisfiable } from "../base/error.js";
import { overlapped } from "../base/overlap.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Rule } from "../constraints/kinds/rule.js";
import { waive } from "../constraints/verify.js";
import { repeatCell } from "../table/column.js";
import { concatTables, Table, takeRows } from "../table/table.js";
import { binParts, logChances } from "./discriminator.js";
import { type Hold, holdsFor, type Masks, masksOf } from "./masks.js";
import { type Candidates, type Conditioning, RowSampler } from "./row-sampler.js";
import type { TableModel } from "./table-model.js";

/** Which rows are wanted, what is known of each, and which candidates are acceptable. */
export interface SamplingPlan extends Conditioning {
  readonly count: number;
  readonly key: RandomKey;
  /** A row's case. Rows of one case have the same known cells and guidance. Default: all rows are case 0. */
  caseOf?(row: number): number;
  /** 1 for each candidate that passes the caller's own test. */
  accept?(candidates: Pick<Candidates, "rows" | "cases" | "logWeights">, random: Random): Promise<Uint8Array>;
  /** A soft test, which is dropped for a row after `MOST_REJECTIONS` candidates have failed it. */
  prefer?(candidates: Candidates): Uint8Array;
  /** Describes `accept` for a case, in an error message. */
  demand?(which: number): string;
  /** Names a case in an error message, as in "row 7". */
  nameOf?(which: number): string;
  /** Whether `reveal` gives a cell that must stay as it is. Any other may move to keep a key unique. */
  isGiven?(which: number, position: number): boolean;
  /** The draws that a row may take on average. */
  readonly drawsPerRow?: number;
  /** After so many candidates a row takes the next, whatever it violates. The caller then has to check it. */
  readonly mostTries?: number;
  /** Whether the caller reports the found rules that rows break, as when it keeps only some of the rows. */
  readonly isCheckedLater?: boolean;
  /** Whether given cells are real ones, so that a rule which they break by themselves is not held against a row. */
  readonly excusesGiven?: boolean;
  /** A sampler that the caller keeps for many small plans, so that its graphs are compiled once. */
  readonly sampler?: RowSampler;
}

const SMALLEST_DRAW = 16;
export const DRAWS_PER_ROW = 300;
/** The budget of draws starts at that of so many rows, and never grows beyond it. */
const ROWS_OF_CREDIT = 50;
/** After this many tries, a row need only meet the declared rules, and not the found ones. */
const TRIES_FOR_FOUND = 200;
/** Found rules about a fixed value give way after this share of a row's tries or of the budget, so that the others can still be met. */
const SHARE_FOR_FIXED = 0.5;
const TRIES_ON_LOW_BUDGET = 10;
const TRIES_FOR_HOLD = 400;
/** A row starts afresh after so many tries, since no row with its nulls may meet the rules. */
const TRIES_FOR_NULLS = 100;
/** After so many rejections by the discriminator or `prefer`, a row takes any acceptable candidate. */
const MOST_REJECTIONS = 20;

/** A row that has yet to be filled. */
interface OpenRow {
  readonly row: number;
  readonly which: number;
  /** The levels that later candidates must keep to: see `#hold`. */
  held?: readonly Hold[];
  tries: number;
  /** How many acceptable candidates the discriminator or `prefer` has rejected. */
  rejections: number;
  isFilled?: boolean;
}

/** Why a candidate is refused: it violates a rule, the sampler failed, `accept` refused it, or an equation has no solution. */
type Fault = Rule | "invalid" | "unwanted" | "unsolved";

class BlockFiller {
  readonly #targets: OpenRow[];
  readonly #wanted: number;
  readonly #kept: Table[];
  /** Each output row's index among the kept candidates. */
  readonly #sources: Uint32Array;
  #filled = 0;
  #drawn = 0;
  #isBudgetLow = false;
  #masks: Masks = new Map();
  #rules: readonly Rule[] = [];
  #lastFault: Exclude<Fault, "unsolved"> = "invalid";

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
    this.#targets = Array.from(indices(caseOf ? this.#wanted : blockSize), (row) => ({
      row,
      which: caseOf?.(first + row) ?? 0,
      tries: 0,
      rejections: 0,
    }));
    const columns = model.spec.columns.map((column) => ({ ...column, ...repeatCell(null, 0) }));
    this.#kept = [new Table(columns, model.spec.dialect)];
    this.#sources = new Uint32Array(this.#targets.length);
  }

  /** `onProgress` is told how many rows are done. */
  async fill(sampler: RowSampler, onProgress: (rows: number) => void): Promise<Table> {
    const { key, accept, prefer, drawsPerRow = DRAWS_PER_ROW } = this.plan;
    const { blockSize } = this.model.diffusion;
    const isSelective = Boolean(accept ?? prefer ?? this.model.spec.sieve);
    this.#rules = (await this.model.ruleSet).rules;
    let [open, credit, drawsPerPass] = [this.#targets, ROWS_OF_CREDIT * drawsPerRow, 1];
    for (let attempt = 0; open.some(({ row }) => row < this.#wanted); attempt++) {
      if (credit <= 0 && (this.plan.mostTries === undefined || this.#lastFault === "invalid"))
        throw this.#budgetError(open);
      const random = new Random(...key, this.first / blockSize, attempt);
      // A retry is rounded up to a power of two, and spare candidates try the same rows again.
      const size = Math.min(blockSize, Math.max(SMALLEST_DRAW, 2 ** Math.ceil(Math.log2(drawsPerPass * open.length))));
      const targets = Array.from(indices(size), (i) => open[i % open.length]);
      const holds = targets.map(({ held }) => held);
      const onStep =
        attempt === 0 && !isSelective ? (share: number) => onProgress(share * (this.#wanted - 1)) : undefined;
      const cases = Uint32Array.from(targets, ({ which }) => which);
      const candidates = await sampler.sampleRows(cases, random, holds, onStep, this.plan);
      if (candidates.broken.some(Boolean) || candidates.unsolved.some((at) => at >= 0))
        this.#masks = await masksOf(this.model);
      const accepted = await accept?.(candidates, random);
      const preferences = [this.#discriminate(candidates, random), prefer?.(candidates)];
      const { passes, rejections } = this.#assign(candidates, accepted, preferences, targets, open);
      const before = open.length;
      open = open.filter(({ isFilled }) => !isFilled);
      this.#drawn += size;
      const earned = (before - open.length + rejections) * drawsPerRow;
      credit = Math.min(ROWS_OF_CREDIT * drawsPerRow, credit - size + earned);
      this.#isBudgetLow ||= credit <= (1 - SHARE_FOR_FIXED) * ROWS_OF_CREDIT * drawsPerRow;
      drawsPerPass = Math.max(1.5, (1.2 * size) / Math.max(1, passes), passes > 0 ? 0 : 2 * drawsPerPass);
      if (isSelective) onProgress(Math.min(this.#filled, this.#wanted - 1));
    }
    return takeRows(concatTables(this.#kept), this.#sources.subarray(0, this.#wanted));
  }

  /** 1 for each candidate that the discriminator keeps. It does not apply to rows of another noise schedule. */
  #discriminate({ rows }: Candidates, random: Random): Uint8Array | undefined {
    const { spec, diffusion } = this.model;
    if (!spec.sieve || this.plan.schedule) return undefined;
    const columns = binParts(diffusion.layout, this.model.encode(rows.columns), indices(rows.rowCount));
    return Uint8Array.from(logChances(spec.sieve, columns), (chance) => Number(Math.log(random.uniform()) < chance));
  }

  /** Assigns each candidate to the row that it was drawn for if that holds parts, else to any open row of its case. */
  #assign(
    candidates: Candidates,
    accepted: Uint8Array | undefined,
    preferences: readonly (Uint8Array | undefined)[],
    targets: readonly OpenRow[],
    open: readonly OpenRow[],
  ): { passes: number; rejections: number } {
    const drawnUnder = targets.map(({ held }) => held);
    const free = new Map<number, OpenRow[]>();
    for (const target of open.toReversed()) {
      if (!target.held) pushTo(free, target.which, target);
    }
    const taken: number[] = [];
    let [passes, rejections] = [0, 0];
    for (const [i, own] of targets.entries()) {
      const queue = drawnUnder[i] ? [own] : (free.get(own.which) ?? []);
      const target = queue.at(-1);
      const isStale = !target || target.isFilled || target.held !== drawnUnder[i];
      const fault = this.#faultOf(candidates, i, (target ?? own).tries, accepted);
      const isRejected =
        !fault && preferences.some((each) => each?.[i] === 0) && (target ?? own).rejections < MOST_REJECTIONS;
      if (!fault && !isRejected) passes++;
      if (isStale) continue;
      if (isRejected) {
        // The row starts afresh. Parts that stayed held could never be null again, and nulls would grow rare.
        Object.assign(target, { rejections: target.rejections + 1, held: undefined, tries: 0 });
        rejections++;
      } else if (!fault) {
        this.#sources[target.row] = this.#filled++;
        target.isFilled = true;
        this.#waive(candidates, i);
        taken.push(i);
      } else if (fault === "unwanted") {
        this.#lastFault = fault;
        if (this.plan.mostTries !== undefined) target.tries++;
        // A level that is held might never be wanted.
        if (target.held?.some(({ allowed }) => allowed)) target.held = undefined;
      } else {
        if (fault !== "unsolved") this.#lastFault = fault;
        target.tries++;
        this.#hold(target, candidates, i);
      }
      if (target.isFilled || target.held) queue.pop();
    }
    this.#kept.push(takeRows(candidates.rows, taken));
    return { passes, rejections };
  }

  /** The name of a rule's first column that has a fixed value. */
  #fixedColumnOf({ positions }: Rule): string | undefined {
    return positions.map((at) => this.model.spec.columns[at]).find((column) => column?.schema.value !== undefined)
      ?.name;
  }

  #faultOf(
    { valid, broken, unsolved, given }: Candidates,
    i: number,
    tries: number,
    accepted?: Uint8Array,
  ): Fault | undefined {
    if (!valid[i]) return "invalid";
    if (tries >= (this.plan.mostTries ?? Number.POSITIVE_INFINITY)) return undefined;
    if (accepted && !accepted[i]) return "unwanted";
    const isExcused = ({ positions, found }: Rule): boolean =>
      Boolean(found || this.plan.excusesGiven) && positions.every((position) => given[i]?.(position) !== undefined);
    const isLate =
      this.#isBudgetLow || tries >= SHARE_FOR_FIXED * Math.min(TRIES_FOR_FOUND, this.plan.mostTries ?? TRIES_FOR_FOUND);
    const givesWay = (rule: Rule): boolean => Boolean(isLate && rule.found) && this.#fixedColumnOf(rule) !== undefined;
    const faults = broken[i]?.filter((rule) => !isExcused(rule) && !givesWay(rule)) ?? [];
    // Real cells may leave no value that meets a found rule. Many such rows would use up the budget before their tries.
    const isHopeless = this.#isBudgetLow && this.plan.excusesGiven && tries >= TRIES_ON_LOW_BUDGET;
    if (tries < TRIES_FOR_FOUND && !isHopeless) return faults[0] ?? (unsolved[i] >= 0 ? "unsolved" : undefined);
    return faults.find(({ found }) => !found);
  }

  /** Reports the found rules that a kept row breaks, unless the caller checks rows itself or gave all those cells. */
  #waive({ broken, given }: Candidates, i: number): void {
    const { mostTries, excusesGiven, isCheckedLater = mostTries !== undefined } = this.plan;
    for (const { sql, positions } of isCheckedLater ? [] : (broken[i] ?? [])) {
      if (excusesGiven && positions.every((position) => given[i]?.(position) !== undefined)) continue;
      waive({ table: this.model.spec.name, text: sql }, this.run);
    }
  }

  /**
   * Null passes most rules, so redrawing would favour nulls. Keeps a refused candidate's nulls as they are in the
   * columns of such rules, and masks the combinations that its broken rules forbid.
   */
  #hold(target: OpenRow, { broken, draws, given }: Candidates, i: number): void {
    const { model } = this;
    const { layout, takesKnownCells } = model.diffusion;
    const { held = [] } = target;
    const masked = holdsFor(this.#masks, broken[i] ?? [], {
      held,
      levelOf: (part) => draws[part][i],
      isGiven: (position) => given[i]?.(position) !== undefined,
    });
    if (!takesKnownCells || !masked || target.tries >= TRIES_FOR_HOLD || target.tries % TRIES_FOR_NULLS === 0) {
      target.held = undefined;
      return;
    }
    const isAboutNulls = (rule: Rule): boolean => rule.seesNulls || this.#masks.has(rule);
    const unsettled = (broken[i] ?? []).filter(isAboutNulls).flatMap(({ positions }) => positions);
    const positions = this.#rules.flatMap((rule) => (isAboutNulls(rule) ? [] : rule.positions));
    const parts = new Set(
      positions.flatMap((position) => (unsettled.includes(position) ? [] : model.partsOf(position))),
    );
    const added = [...parts].flatMap((part): Hold[] => {
      const slot = layout.slots[part];
      if (slot.kind !== "code" || slot.nulls.length === 0 || held.some((hold) => hold.part === part)) return [];
      return [{ part, isNull: slot.nulls.includes(draws[part][i]) }];
    });
    if (added.length + masked.length > 0) target.held = [...held, ...masked, ...added];
  }

  #budgetError([{ which }]: readonly OpenRow[]): RelddpmError {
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
    const cause = fault === "unwanted" ? (demand?.(which) ?? "what was asked") : `the rule ${quote(fault.sql, 200)}`;
    const fixed = fault === "unwanted" ? undefined : this.#fixedColumnOf(fault);
    if (fixed !== undefined) {
      return unsatisfiable(
        `${cause} stays out of reach while ${quote(fixed)} is set to one value, since the rule's other columns keep to ` +
          "their real range, and no row was written; choose a value nearer to the real ones, or set those columns too",
      );
    }
    const remedy = fault === "unwanted" ? "loosen it" : "loosen it, or ask for rare rows with --where";
    return unsatisfiable(`${cause} stays out of reach${subject}: ${achieved}; ${remedy}`);
  }
}

/** Yields the blocks from row `origin` to row `end`, with placeholders for fake values. Blocks overlap in time. */
export async function* fillBlocks(
  model: TableModel,
  plan: SamplingPlan,
  run: Run,
  { origin = 0, end = plan.count, onProgress }: { origin?: number; end?: number; onProgress?(row: number): void } = {},
): AsyncGenerator<Table> {
  const { blockSize } = model.diffusion;
  const blocks = Math.max(1, Math.ceil((end - origin) / blockSize));
  const sampler = plan.sampler ?? new RowSampler(model, plan, run, blocks);
  let next = origin;
  const sample = async (block: number): Promise<Table> => {
    const first = origin + block * blockSize;
    await run.pause();
    const filler = new BlockFiller(model, plan, first, run);
    return filler.fill(sampler, (rows) => first === next && onProgress?.(first + rows));
  };
  try {
    for await (const block of overlapped(blocks, sampler.concurrency, sample)) {
      onProgress?.(next + block.rowCount);
      yield block;
      next += blockSize;
    }
  } finally {
    if (!plan.sampler) await sampler.release();
  }
}
