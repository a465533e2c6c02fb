/** Generates one chunk, a self-contained part of a database: parents first, then the late keys, then the totals. */

import { clamp, indices, rowsWhere, sum } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import type { Violation } from "../../constraints/constraint.js";
import { NO_KEY } from "../../constraints/keys.js";
import { areAlternatives } from "../../constraints/polymorphic.js";
import { settle } from "../../constraints/settle.js";
import { isFaked } from "../../table/typed.js";
import { placesOf } from "../counts.js";
import { lengthLimit } from "../history/limits.js";
import { UNPAIRED } from "../pairing.js";
import { allocateCounts, type ChildCounts, countsFor, countsOf, reassign } from "./allocation.js";
import { blockOfTables } from "./constraints.js";
import { countLimitsOf, limitCounts } from "./count-limits.js";
import { enforceOn, isKeyExhausted, rowsToKeep, sampleCells, type TableSampling, type WantedTable } from "./draw.js";
import { eligibleParents } from "./eligible-parents.js";
import { exchangeRows } from "./exchange.js";
import { givenRows, imitateKept, keptRows, linkKept, resolveKey } from "./fixed.js";
import { pairLink, writeKey } from "./linking.js";
import { restoreRanks } from "./restore-ranks.js";
import { placesAmong, TableRows, type Tables } from "./rows.js";
import type { TableScale } from "./scales.js";
import type { LinkSpec } from "./spec.js";

export interface ChunkPlan {
  readonly tables: readonly WantedTable[];
  /** By table. */
  readonly scales: readonly TableScale[];
  readonly chunks: number;
  readonly guidance?: number;
  readonly key: RandomKey;
}

/** In an output of several chunks, a table below a condition has room for so many times its usual rows in each. */
const ROOM = 16;
/** Up to this share of the rows may be dropped if, under their parents, they cannot meet a constraint. */
const MOST_LEFT_OUT = 0.1;

const isFixed = ({ spec, given }: Pick<WantedTable, "spec" | "given">): boolean => Boolean(spec.kept ?? given);

/** A chunk is a pure function of the plan and its number. Kept tables are part of every chunk. */
export class ChunkMaker {
  private readonly tables: TableRows[] = [];

  constructor(
    private readonly plan: ChunkPlan,
    private readonly chunk: number,
    private readonly run: Run,
    /** Only this part of the chunk's rows is made. */
    private readonly portion = 1,
  ) {}

  async make(): Promise<Tables> {
    for (const index of this.plan.tables.keys()) {
      await this.run.pause();
      await this.#addTable(index);
    }
    await this.#finish();
    return this.tables;
  }

  #random(rows: TableRows, ...purpose: RandomKey): Random {
    return new Random(...this.plan.key, rows.spec.name, this.chunk, ...purpose);
  }

  /** This chunk's range of a table, if that has so many real rows. It has at least one row, unless the table has none. */
  #partOf(index: number, realRows = this.plan.tables[index].spec.rowCount): { first: number; size: number } {
    const { scales, chunks } = this.plan;
    const total = realRows > 0 ? Math.max(chunks, Math.round(realRows * scales[index].factor)) : 0;
    const [first, end] = [this.chunk, this.chunk + 1].map((chunk) => Math.round((total * chunk) / chunks));
    return { first, size: Math.max(Math.min(1, end - first), Math.round((end - first) * this.portion)) };
  }

  /** The key along which a table descends from rows that were asked for, or -1. */
  #askingLink(index: number): number {
    const { tables } = this.plan;
    return tables[index].spec.links.findIndex(({ parent }) => parent < index && tables[parent].isAsked);
  }

  /** How much more a table is scaled than its parent along a key. */
  #growthOver(index: number, { parent }: LinkSpec): number {
    return this.plan.scales[index].factor / this.plan.scales[parent].factor;
  }

  /** How many children the parents along a key of a table ask for in this chunk. */
  #childrenAlong(index: number, link: LinkSpec): number {
    const children = sum(countsOf(this.tables[link.parent], link));
    if (isFixed(this.plan.tables[link.parent])) return this.#partOf(index, children).size;
    return Math.round(children * this.#growthOver(index, link));
  }

  #roomOf(index: number): number {
    const { tables } = this.plan;
    const isCounted = [...tables[index].spec.links.keys()].some(
      (link) => countLimitsOf(tables, index, link).length > 0,
    );
    return this.#askingLink(index) >= 0 || isCounted ? ROOM : 1;
  }

  /** How many rows a table gets: its part of the whole, as far as its parents allow. */
  #sizeOf(index: number): number {
    const { tables: wanted, chunks } = this.plan;
    const { links, rowCount, name } = wanted[index].spec;
    const asking = this.#askingLink(index);
    const usual = this.#partOf(index).size;
    let size = usual;
    if (asking >= 0) {
      const along = links.filter((link) => link.parent < index && areAlternatives(link, links[asking]));
      // A polymorphic key leaves room for its late types and its nulls.
      const share = links[asking].type ? sum(along.map(({ nulls }) => 1 - nulls / rowCount)) || 1 : 1;
      size = rowCount === 0 ? 0 : Math.round(sum(along.map((link) => this.#childrenAlong(index, link))) / share);
    } else if (links[0]?.parent < index && !isFixed(wanted[links[0].parent]) && links[0].nulls === 0 && size > 0) {
      const [{ histogram, parent }] = links;
      const [least, most] = [histogram[0][0], histogram[histogram.length - 1][0]];
      const parents = this.tables[parent].count * this.#growthOver(index, links[0]);
      size = clamp(size, Math.floor(least * parents), Math.ceil(most * parents));
    }
    if (chunks > 1) size = Math.min(size, this.#roomOf(index) * usual);
    for (const { parent, single, nulls } of links.filter((link) => link.parent < index)) {
      const { count, spec } = this.tables[parent];
      if (nulls > 0 || size <= count || (!single && count > 0)) continue;
      if (isFixed(wanted[parent]) && count > 0) {
        const message =
          `table ${quote(name)} has at most one row for each row of table ${quote(spec.name)}, which does not grow, ` +
          `so it gets ${counted(count, "row")} only`;
        this.run.warn({ code: "fewer_rows", table: name, message });
      }
      size = count;
    }
    return size;
  }

  /** How many children each parent is to get, and how many rows none. */
  async #supply(rows: TableRows, link: number, random: Random): Promise<ChildCounts> {
    const spec = rows.spec.links[link];
    const parent = this.tables[spec.parent];
    const asking = rows.spec.links[this.#askingLink(rows.index)];
    const isAsking = asking !== undefined && spec.parent < rows.index && areAlternatives(spec, asking);
    let share = spec.nulls / rows.spec.rowCount;
    if (isAsking && !spec.type) share = 0;
    else if (isAsking && rows.given.size === 0)
      share = Math.max(0, 1 - this.#childrenAlong(rows.index, spec) / this.#sizeOf(rows.index) || 0);
    const wanted = rows.count - Math.max(Math.round(share * rows.count), spec.tree ? 1 : 0);
    const outgrows = isFixed(this.plan.tables[spec.parent]) || this.#growthOver(rows.index, spec) > 1;
    const counts = countsFor(parent, spec, Math.max(0, wanted), outgrows, random);
    const eligible = await eligibleParents(this.tables, rows, link, this.plan.tables[rows.index]);
    const allowed = eligible ? reassign(counts, eligible, spec, random) : counts;
    const limits = countLimitsOf(this.plan.tables, rows.index, link);
    const allowsLengths = link === 0 && rows.spec.history && lengthLimit(this.tables, rows.spec);
    if (allowsLengths) limits.push({ allows: async (_, lengths) => allowsLengths(lengths) });
    const limited = await limitCounts(allowed, limits, blockOfTables(this.tables), spec.single, random);
    return { counts: limited, nulls: rows.count - sum(spec.nulls > 0 ? allowed : counts), eligible };
  }

  /** Adds blank rows, if a rule on their number asks for more than the table's share. */
  #makeRoom(rows: TableRows, wanted: number): void {
    const room = this.plan.chunks > 1 ? this.#roomOf(rows.index) * this.#partOf(rows.index).size : wanted;
    if (wanted > rows.count && rows.given.size === 0) rows.keep(new Uint32Array(Math.min(wanted, room)));
  }

  async #link(rows: TableRows, link: number): Promise<void> {
    const { columns, parent } = rows.spec.links[link];
    if (rows.given.size > 0 && columns.every((position) => rows.given.has(position))) {
      rows.parents[link] = resolveKey(this.tables, rows, link);
    } else {
      const random = this.#random(rows, "link", link);
      const supply = await this.#supply(rows, link, random);
      if (link > 0 || parent >= rows.index) {
        rows.parents[link] = await pairLink(this.tables, rows, link, supply, random, this.run);
      } else {
        this.#makeRoom(rows, sum(supply.counts) + supply.nulls);
        const parents = new Int32Array(rows.count).fill(UNPAIRED).fill(NO_KEY, rows.count - supply.nulls);
        parents.set(placesOf(supply.counts).subarray(0, rows.count - supply.nulls));
        // Siblings are adjacent, except under a kept table, whose few rows would sort the children.
        rows.parents[link] = this.tables[parent].spec.kept ? random.shuffle(parents) : parents;
      }
    }
    const parentOf = rows.parents[link];
    const isEarly = parent < rows.index;
    if (parentOf.includes(UNPAIRED) && isEarly && rows.given.size === 0) {
      rows.keep(indices(rows.count).filter((row) => parentOf[row] !== UNPAIRED));
    } else if (parentOf.includes(UNPAIRED)) {
      rows.parents[link] = parentOf.map((chosen) => (chosen === UNPAIRED ? NO_KEY : chosen));
      const message =
        `some rows of table ${quote(rows.spec.name)} find no parent that their keys allow in table ` +
        `${quote(this.tables[parent].spec.name)}, and get a null key`;
      this.run.warn({ code: "null_key", table: rows.spec.name, column: rows.spec.columns[columns[0]].name, message });
    }
    if (isEarly) rows.places = placesAmong(rows.parents[0]);
  }

  #sampling({ spec, index }: TableRows): TableSampling | undefined {
    const { tables, key, guidance, chunks } = this.plan;
    const { model } = tables[index];
    if (!model) return undefined;
    return {
      ...tables[index],
      model,
      guidance,
      key: [...key, spec.name, this.chunk, "rows"],
      fakeKey: [...key, spec.name],
      first: this.#roomOf(index) * this.#partOf(index).first,
      phase: `generating ${spec.name}${chunks > 1 ? `, chunk ${this.chunk + 1} of ${chunks}` : ""}`,
    };
  }

  async #generate(rows: TableRows, sampling: TableSampling): Promise<void> {
    const { tables, run } = this;
    const wanted = rows.count;
    for (const link of rows.earlyLinks) await this.#link(rows, link);
    const writeKeys = (): void => {
      for (const link of rows.earlyLinks) writeKey(tables, rows, link);
    };
    writeKeys();
    await sampleCells(tables, rows, sampling, run);
    // Rows that are drawn for a fixed value are no sample of the real ones.
    const isConditioned = rows.spec.columns.some(({ schema }) => schema.value !== undefined && !isFaked(schema));
    if (!sampling.isAsked && !isConditioned && !rows.spec.history) {
      await restoreRanks(rows, sampling.model, this.#random(rows, "ranks"));
      await exchangeRows(tables, rows, sampling, this.#random(rows, "ties"), run);
      writeKeys();
    }
    const mayDrop = (violation: Violation): boolean =>
      rows.given.size === 0 && (isKeyExhausted(violation) || violation.rows.length <= MOST_LEFT_OUT * rows.count);
    const unmet = await enforceOn(tables, rows, sampling, { pass: 0 }, run);
    const kept = rowsToKeep(rows.count, unmet, mayDrop, run);
    if (kept.length < rows.count) {
      rows.keep(kept);
      // A counter must have no gaps where rows were left out.
      writeKeys();
    }
    // The lengths that histories can have need not add up to every number of rows.
    const slack = rows.spec.history ? (rows.spec.links[0].histogram.at(-1)?.[0] ?? 0) : 0;
    if (rows.count + slack < 0.99 * wanted && unmet.every(isKeyExhausted)) {
      const message = `table ${quote(rows.spec.name)} gets fewer rows than its share, since its keys allow no more`;
      run.warn({ code: "fewer_rows", table: rows.spec.name, message });
    }
  }

  /** Says so if a table that the user scaled by name has another size. Below a condition, sizes follow from the parents. */
  #warnOfSize({ spec, index, count }: TableRows): void {
    const { size } = this.#partOf(index);
    if (this.plan.scales[index].source !== "named" || this.#askingLink(index) >= 0) return;
    if (Math.abs(count - size) <= 0.02 * size) return;
    const message =
      `table ${quote(spec.name)} gets ${count < size ? "fewer" : "more"} rows than --scale asks for, since its keys ` +
      "and the rules on its parents' children allow no other number; scale its parents instead";
    this.run.warn({ code: count < size ? "fewer_rows" : "more_rows", table: spec.name, message });
  }

  async #addTable(index: number): Promise<void> {
    const { tables: wanted } = this.plan;
    const { spec, given, filter, isAsked } = wanted[index];
    let rows: TableRows;
    if (given) rows = givenRows(spec, index, given);
    else rows = spec.kept ? keptRows(spec, index) : TableRows.blank(spec, index, this.#sizeOf(index));
    this.tables[index] = rows;
    const sampling = this.#sampling(rows);
    if (sampling && rows.count > 0) await this.#generate(rows, sampling);
    else if (rows.count === 0) rows.parents = rows.earlyLinks.map(() => new Int32Array());
    else await linkKept(this.tables, rows, filter, (table) => wanted[table].isAsked);
    if (spec.kept && given) imitateKept(rows);
    if (spec.kept) return;
    this.#warnOfSize(rows);

    const below = wanted.flatMap((child) => child.spec.links.filter(({ parent }) => parent === index));
    allocateCounts(rows, below, isAsked, this.#random(rows, "counts"));
    for (const { column, child, link, factors } of spec.totals) {
      // A count that is given, or that a condition names, is the number of children to make.
      if (factors.length === 0 && isAsked) rows.setCells(wanted[child].spec.links[link].count, rows.columns[column]);
    }
  }

  /** For a violation that involves sums of children, those children by their table. Redrawing them changes the sums. */
  #childrenBehind({ spec }: TableRows, { constraint, rows }: Violation): [string, number[]][] {
    // No children add up to a fixed value by chance.
    if (constraint.found && spec.columns[constraint.target ?? -1]?.schema.value !== undefined) return [];
    const parents = new Set(rows);
    return spec.totals
      .filter(({ column, factors }) => factors.length > 0 && constraint.columns.includes(column))
      .map(({ child, link }) => {
        const parentOf = this.tables[child].parents[link];
        return [this.tables[child].spec.name, [...rowsWhere(parentOf.length, (row) => parents.has(parentOf[row]))]];
      });
  }

  /** Fills in the late keys, and enforces all constraints. Children come first, since totals are computed from them. */
  async #finish(): Promise<void> {
    const { tables, run } = this;
    const drawn = tables.filter((rows) => this.#sampling(rows));
    for (const rows of tables) {
      for (let link = rows.parents.length; link < rows.spec.links.length; link++) {
        if (rows.count > 0 && drawn.includes(rows)) await this.#link(rows, link);
        else rows.parents[link] = resolveKey(tables, rows, link);
        if (drawn.includes(rows)) writeKey(tables, rows, link);
      }
    }
    const settling = tables.map((rows) => {
      const sampling = rows.count > 0 ? this.#sampling(rows) : undefined;
      return {
        table: rows.spec.name,
        constraints: this.plan.tables[rows.index].constraints,
        enforce:
          sampling &&
          ((pass: number, rejected?: readonly number[]) => enforceOn(tables, rows, sampling, { pass, rejected }, run)),
        causesOf: (violation: Violation) => this.#childrenBehind(rows, violation),
      };
    });
    await settle(settling, () => blockOfTables(tables), run);
  }
}
