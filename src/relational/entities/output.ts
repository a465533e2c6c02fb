/** One output of a table of histories, in parts that can be made in any order and apart from each other. */

import { countCodes, indices, pushTo } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { type Shard, spanOf } from "../../base/shard.js";
import type { Constraint } from "../../constraints/constraint.js";
import { readFormula } from "../../constraints/kinds/rule.js";
import type { Formula } from "../../expression/bind.js";
import { allocateCases, type Division } from "../../synthesizer/shares.js";
import type { ConditionSummary } from "../../synthesizer/where.js";
import type { Table } from "../../table/table.js";
import { measureOutput, Synthesis, type SynthesisOptions } from "../synthesis/synthesis.js";
import type { HistoryCase } from "./cases.js";
import { concatHistories, countHistories, type Histories, joinTables, takeHistories } from "./join.js";
import { countSelected, drawChunk, fillQuotas, type Selection, type SizeUnit } from "./quotas.js";
import { concerning, type HistoryModel } from "./split.js";

/** Rows that are listed by time are sorted together, up to this many. */
const SORTED_ROWS = 1_000_000;
/**
 * A condition's rate is estimated on the first of these numbers of rows that has enough hits, and on so many entities if
 * the real table has them. With too few hits in the last, it is too rare.
 */
const PILOT = { rows: [250, 2000], entities: 30, enoughHits: 20, leastHits: 5 };
/** Rows are selected from whole histories if that takes so many draws for each, or so many in all. */
const MOST_DRAWS = { each: 20, all: 50_000 };
/** A chunk from which rows are selected is this much larger than its rate calls for, up to so many rows. */
const SPARE = { factor: 1.1, mostRows: 250_000 };

export interface OutputSize {
  readonly count: number;
  readonly unit: SizeUnit;
  readonly parts: number;
  /** The real rows or entities that were learned from. */
  readonly real: number;
  readonly rowsPerUnit: number;
}

export function sizeOutput(model: HistoryModel, count: number, unit: SizeUnit, chunkRows?: number): OutputSize {
  const specs = model.tables.map(({ spec }) => spec);
  const [entities, rows] = specs.map(({ rowCount }) => rowCount);
  const real = unit === "rows" ? rows : entities;
  const most = chunkRows ?? (model.split.byTime ? SORTED_ROWS : undefined);
  // The rows of a database's chunk include its entities.
  const { chunks } = measureOutput(specs, { scale: count / real, chunkRows: most && most * (1 + entities / rows) + 1 });
  return { count, unit, real, rowsPerUnit: rows / real, parts: Math.max(1, Math.min(chunks, count)) };
}

export interface HistoryRequest {
  readonly size: OutputSize;
  readonly divisions: readonly Division[];
  readonly cases: readonly HistoryCase[];
  /** Whether each row is drawn to meet the one case, so that none is left out of its history. */
  readonly steersRows: boolean;
  /** Entities with all their own cells, each of which gets a history. */
  readonly given?: Table;
  /** Rules beside the model's own. */
  readonly rules: readonly string[];
  /** The unique keys that no fake value keeps unique. */
  readonly unique: readonly Constraint[];
  readonly guidance?: number;
  readonly key: RandomKey;
}

/** The cases whose entities are drawn alike, by their numbers. */
interface Group {
  readonly where?: string;
  readonly cases: readonly number[];
  readonly selections: readonly Selection[];
}

function synthesisOf(model: HistoryModel, request: HistoryRequest, more: Partial<SynthesisOptions>, run: Run) {
  const { size, rules, guidance, key, steersRows } = request;
  const checks: SynthesisOptions["checks"] = async (name, columns) =>
    name === model.tables[0].spec.name ? concerning(columns, rules) : [...rules];
  const usual = { scale: 1, subject: Number(steersRows), chunks: size.parts, checks, guidance, key };
  return Synthesis.of(model, { ...usual, ...more }, run);
}

/** The rows or entities of a pilot: all of them, and those that meet each of some conditions. */
async function countInPilot(
  model: HistoryModel,
  request: HistoryRequest,
  where: string | undefined,
  formulas: readonly Formula[],
  run: Run,
) {
  const [entities, rows] = model.tables.map(({ spec }) => spec.rowCount);
  const scales = PILOT.rows.map((wanted) => Math.max(wanted / rows, Math.min(1, PILOT.entities / entities)));
  let counts: number[] = [];
  for (const scale of new Set(scales)) {
    const synthesis = await synthesisOf(
      model,
      request,
      { scale, where, chunks: 1, key: [...request.key, "pilot"] },
      run,
    );
    const pilot = await drawChunk({ synthesis, split: model.split }, 0, run);
    counts = [];
    for (const formula of [undefined, ...formulas]) counts.push(await countSelected(pilot, request.size.unit, formula));
    if (counts.every((count) => count >= PILOT.enoughHits)) break;
  }
  return counts;
}

/** Undefined if some case is too rare to be selected from whole histories. */
async function planGroups(model: HistoryModel, request: HistoryRequest, run: Run): Promise<Group[] | undefined> {
  const { cases, size, steersRows } = request;
  if (steersRows) return [{ where: cases[0].sql, cases: [0], selections: [{ rate: 1 }] }];
  const { columns, shown, name } = model.tables[1].spec;
  const mostDraws = Math.max(MOST_DRAWS.each * size.count, MOST_DRAWS.all / size.rowsPerUnit);
  const byEntity = new Map<string | undefined, number[]>();
  for (const [which, { onEntity }] of cases.entries()) pushTo(byEntity, onEntity, which);
  const groups: Group[] = [];
  for (const [where, own] of byEntity) {
    if (cases[own[0]].onRow === undefined) {
      groups.push({ where, cases: own, selections: [{ rate: 1 }] });
      continue;
    }
    const formulas: Formula[] = [];
    for (const { onRow = "" } of own.map((which) => cases[which]))
      formulas.push(await readFormula(onRow, "the condition", columns.slice(0, shown), name));
    const [all, ...hits] = await countInPilot(model, request, where, formulas, run);
    const isCommon = (which: number, i: number): boolean =>
      hits[i] >= Math.min(PILOT.leastHits, all) && (cases[which].share * size.count * all) / hits[i] <= mostDraws;
    if (!own.every(isCommon)) return undefined;
    const selections = formulas.map((formula, i) => ({ formula, rate: hits[i] / all / SPARE.factor }));
    groups.push({ where, cases: own, selections });
  }
  return groups;
}

export class HistoryOutput {
  readonly #caseOf: (row: number) => number;

  private constructor(
    private readonly model: HistoryModel,
    private readonly request: HistoryRequest,
    private readonly groups: readonly (Group & { readonly synthesis: Synthesis })[],
    /** The rows or entities of one chunk of a group. */
    private readonly chunkSize: number,
  ) {
    const { divisions, size, key } = request;
    this.#caseOf = allocateCases(divisions, divisions.length > 0 ? size.count : 0, key);
  }

  /** Undefined if some case is too rare to be selected from whole histories. */
  static async of(model: HistoryModel, request: HistoryRequest, run: Run): Promise<HistoryOutput | undefined> {
    const { size, cases, given } = request;
    const planned = await planGroups(model, request, run);
    if (!planned) return undefined;
    const needs = planned.flatMap((group) => group.selections.map(({ rate }, i) => cases[group.cases[i]].share / rate));
    const most = Math.max(size.count, (size.parts * SPARE.mostRows) / size.rowsPerUnit);
    const drawn = Math.max(1, Math.min(Math.ceil(Math.max(...needs) * size.count), most));
    const fixed = given && { given: new Map([[model.tables[0].spec.name, given]]) };
    const groups = [];
    for (const group of planned) {
      const own = fixed ?? { scale: drawn / size.real, where: group.where };
      groups.push({ ...group, synthesis: await synthesisOf(model, request, own, run) });
    }
    return new HistoryOutput(model, request, groups, drawn / size.parts);
  }

  /** How each case is met. */
  get conditions(): ConditionSummary[] {
    const plain = { method: "rejection" as const, share: 1, knownColumns: [], controllers: 0, acceptance: 1 };
    const conditions: ConditionSummary[] = [];
    for (const { cases, selections, synthesis } of this.groups) {
      const steered = synthesis.condition ?? plain;
      for (const [i, { formula, rate }] of selections.entries()) {
        const kept = (whole: number): number => Number((whole * (formula ? SPARE.factor * rate : 1)).toPrecision(2));
        const { sql } = this.request.cases[cases[i]];
        conditions[cases[i]] = { ...steered, sql, share: kept(steered.share), acceptance: kept(steered.acceptance) };
      }
    }
    return conditions.filter(({ sql }) => sql !== "");
  }

  /** The rows or entities that come before a part. They are rounded as the sizes of chunks are. */
  #startOf(part: number): number {
    const { count, parts } = this.request.size;
    return Math.round((count * part) / parts);
  }

  #none(): Histories {
    const [parents, children] = this.groups[0].synthesis.emptyChunk().tables.values();
    return joinTables(this.model.split, parents, children);
  }

  async #make(part: number, run: Run): Promise<{ made: Histories; isCut: boolean }> {
    const { groups, chunkSize } = this;
    const { split } = this.model;
    const { size, cases, given, unique, key } = this.request;
    if (given) return { made: await drawChunk({ ...groups[0], split }, 0, run), isCut: false };
    const start = this.#startOf(part);
    const own = indices(this.#startOf(part + 1) - start).map((i) => this.#caseOf(start + i));
    const all = countCodes(own, cases.length);
    const filled = [];
    for (const [i, group] of groups.entries()) {
      const chunkAt = (attempt: number): number => (attempt * groups.length + i) * size.parts + part;
      const quotas = { counts: group.cases.map((which) => all[which]), chunkSize, chunkAt, unique };
      filled.push(await fillQuotas({ ...group, split, unit: size.unit }, quotas, run));
    }
    const made = concatHistories([this.#none(), ...filled.flatMap(({ pieces }) => pieces)]);
    const isCut = filled.some((each) => each.isCut);
    if (groups.length === 1) return { made, isCut };
    const mixed = new Random(...key, "cases", part).shuffle(indices(countHistories(made)));
    return { made: takeHistories(made, () => true, mixed), isCut };
  }

  /**
   * Yields a shard's histories, in at least one batch: those that start in its range of the output. Where rows are listed
   * by time, a range would cut through histories, so a shard takes whole parts. `isCut` says that rows had no room.
   */
  async *histories(shard: Shard, run: Run): AsyncGenerator<{ made: Histories; isCut: boolean }> {
    const { count, parts, unit } = this.request.size;
    const { byTime } = this.model.split;
    const span = spanOf(shard, byTime ? parts : count);
    const [start, end] = [span.start, span.end].map((edge) => (byTime ? this.#startOf(edge) : edge));
    if (start === end) return yield { made: this.#none(), isCut: false };
    for (let part = Math.max(0, Math.floor((start * parts) / count) - 1); this.#startOf(part) < end; part++) {
      if (this.#startOf(part + 1) <= start) continue;
      const { made, isCut } = await this.#make(part, run);
      const placeOf = (history: number): number =>
        this.#startOf(part) + (unit === "rows" ? made.starts[history] : history);
      yield { made: takeHistories(made, (_, history) => placeOf(history) >= start && placeOf(history) < end), isCut };
    }
  }
}
