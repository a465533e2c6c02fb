/** Makes one self-contained part of a database: parents first, then the keys that had to wait, then the totals. */
import { clamp, indices, sum } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import type { Term } from "../../expression/bind.js";
import type { WherePlan } from "../../synthesizer/where.js";
import type { Table } from "../../table/table.js";
import { placesOf } from "../counts.js";
import { keepCopies, keepGaps, keepTotals } from "../facts/keep.js";
import { UNPAIRED } from "../pairing.js";
import { NO_KEY } from "../relation.js";
import { countsFor, countsOf, settleCounts } from "./allocation.js";
import { calibrate } from "./calibrate.js";
import { type Drawing, drawRows, redrawAround } from "./draw.js";
import { exchangeRows } from "./exchange.js";
import { givenRows, imitateKept, keptRows, resolveKey, settleKept } from "./fixed.js";
import { pairLink, writeKey } from "./linking.js";
import { placesAmong, TableRows } from "./rows.js";
import { checkRules } from "./rules.js";
import type { LearnedTable } from "./spec.js";
import { dropRepeats, separateRepeats, separateWithin } from "./unique.js";

/** A learned table, with what is asked of it. */
export interface WantedTable extends LearnedTable {
  readonly given?: Table;
  /** A condition: as a test for a kept table, and as a request for another. */
  readonly filter?: Term;
  readonly where?: WherePlan["request"];
  /** Whether its rows were asked for, or descend from such rows. Their children then follow from them, in any number. */
  readonly isAsked: boolean;
}

export interface Blueprint {
  readonly tables: readonly WantedTable[];
  readonly scale: number;
  readonly chunks: number;
  readonly guidance?: number;
  readonly key: RandomKey;
}

/** In an output of several chunks, a table below a condition has room for so many times its usual rows in each. */
const ROOM = 16;
/** A copy of a total of copies settles within so many rounds. */
const MOST_ROUNDS = 3;

export const isFixed = ({ spec, given }: Pick<WantedTable, "spec" | "given">): boolean => Boolean(spec.kept ?? given);

class ChunkMaker {
  readonly tables: TableRows[] = [];

  constructor(
    private readonly blueprint: Blueprint,
    private readonly chunk: number,
    private readonly run: Run,
  ) {}

  #random(rows: Pick<TableRows, "spec">, ...purpose: RandomKey): Random {
    return new Random(...this.blueprint.key, rows.spec.name, this.chunk, ...purpose);
  }

  /** This chunk's part of so many real rows at scale. Every chunk has one row at least, unless there are none. */
  #partOf(realRows: number): { first: number; size: number } {
    const { scale, chunks } = this.blueprint;
    const total = realRows > 0 ? Math.max(chunks, Math.round(realRows * scale)) : 0;
    const [first, end] = [this.chunk, this.chunk + 1].map((chunk) => Math.round((total * chunk) / chunks));
    return { first, size: end - first };
  }

  /** The key along which a table descends from rows that were asked for, or -1. */
  #askingLink(index: number): number {
    const { tables } = this.blueprint;
    return tables[index].spec.links.findIndex(({ parent }) => parent < index && tables[parent].isAsked);
  }

  #roomOf(index: number): number {
    return this.#askingLink(index) >= 0 ? ROOM : 1;
  }

  /** How many rows a table gets: its part of the whole, as far as its parents allow. */
  #sizeOf(index: number): number {
    const { tables: wanted, chunks } = this.blueprint;
    const { links, rowCount, name } = wanted[index].spec;
    const asking = this.#askingLink(index);
    const usual = this.#partOf(rowCount).size;
    let size = usual;
    if (asking >= 0) {
      const { parent } = links[asking];
      const children = sum(countsOf(this.tables[parent], links[asking]));
      size = rowCount === 0 ? 0 : isFixed(wanted[parent]) ? this.#partOf(children).size : children;
    } else if (links[0]?.parent < index && !isFixed(wanted[links[0].parent]) && links[0].nulls === 0 && size > 0) {
      const [{ histogram, parent }] = links;
      const [least, most] = [histogram[0][0], histogram[histogram.length - 1][0]];
      size = clamp(size, least * this.tables[parent].count, most * this.tables[parent].count);
    }
    if (chunks > 1) size = Math.min(size, this.#roomOf(index) * usual);
    for (const { parent, single, nulls } of links.filter((link) => link.parent < index)) {
      const { count, spec } = this.tables[parent];
      if (nulls > 0 || size <= count || (!single && count > 0)) continue;
      if (isFixed(wanted[parent]) && count > 0) {
        this.run.warn(
          `table ${quote(name)} has at most one row for each row of table ${quote(spec.name)}, which does not grow, ` +
            `so it gets ${counted(count, "row")} only`,
        );
      }
      size = count;
    }
    return size;
  }

  /** How many children each parent is to get, and how many rows none. */
  #supply(rows: TableRows, link: number, random: Random): { counts: Uint32Array; nulls: number } {
    const spec = rows.spec.links[link];
    const parent = this.tables[spec.parent];
    const share = link === this.#askingLink(rows.index) ? 0 : spec.nulls / rows.spec.rowCount;
    const wanted = rows.count - Math.max(Math.round(share * rows.count), spec.tree ? 1 : 0);
    const counts = countsFor(parent, spec, Math.max(0, wanted), isFixed(this.blueprint.tables[spec.parent]), random);
    return { counts, nulls: rows.count - sum(counts) };
  }

  async #link(rows: TableRows, link: number): Promise<void> {
    const { columns, parent } = rows.spec.links[link];
    if (rows.given.size > 0 && columns.every((position) => rows.given.has(position))) {
      rows.parents[link] = resolveKey(this.tables, rows, link);
    } else {
      const random = this.#random(rows, "link", link);
      const supply = this.#supply(rows, link, random);
      if (link > 0 || parent >= rows.index) {
        rows.parents[link] = await pairLink(this.tables, rows, link, supply, random, this.run);
      } else {
        const parents = new Int32Array(rows.count).fill(NO_KEY);
        parents.set(placesOf(supply.counts));
        // Siblings stand together, unless there is too little to their parent for that to be natural.
        rows.parents[link] = this.tables[parent].spec.kept ? random.shuffle(parents) : parents;
      }
    }
    const parentOf = rows.parents[link];
    const isEarly = parent < rows.index;
    if (parentOf.includes(UNPAIRED) && isEarly && rows.given.size === 0) {
      rows.keep(indices(rows.count).filter((row) => parentOf[row] !== UNPAIRED));
    } else if (parentOf.includes(UNPAIRED)) {
      rows.parents[link] = parentOf.map((chosen) => (chosen === UNPAIRED ? NO_KEY : chosen));
      this.run.warn(
        `some rows of table ${quote(rows.spec.name)} find no parent that their keys allow in table ` +
          `${quote(this.tables[parent].spec.name)}, and get a null key`,
      );
    }
    if (isEarly) rows.places = placesAmong(rows.parents[0]);
  }

  #drawing({ spec, index }: TableRows): Drawing | undefined {
    const { tables, key, guidance, chunks } = this.blueprint;
    const { model, guide, where } = tables[index];
    return (
      model && {
        ...{ model, guide, guidance, where },
        key: [...key, spec.name, this.chunk, "rows"],
        fakeKey: [...key, spec.name],
        first: this.#roomOf(index) * this.#partOf(spec.rowCount).first,
        phase: `generating ${spec.name}${chunks > 1 ? `, chunk ${this.chunk + 1} of ${chunks}` : ""}`,
      }
    );
  }

  async #generate(rows: TableRows, drawing: Drawing): Promise<void> {
    const { tables, run } = this;
    const wanted = rows.count;
    for (const link of rows.earlyLinks) await this.#link(rows, link);
    await drawRows(tables, rows, drawing, run);
    if (!this.blueprint.tables[rows.index].isAsked) {
      await calibrate(rows, drawing.model, this.#random(rows, "ranks"));
      await exchangeRows(tables, rows, drawing, this.#random(rows, "ties"), run);
    }
    for (const link of rows.earlyLinks) writeKey(tables, rows, link);
    await redrawAround(tables, rows, keepGaps(tables, rows, "tight"), drawing, run);
    await redrawAround(tables, rows, separateRepeats(rows, this.#random(rows, "repeats")), drawing, run);
    keepGaps(tables, rows, "early");
    keepCopies(tables, rows);
    if (rows.given.size === 0) dropRepeats(rows);
    if (rows.count < wanted) {
      // A counter must have no gaps where rows were left out.
      for (const link of rows.earlyLinks) writeKey(tables, rows, link);
      if (rows.count < 0.99 * wanted) {
        run.warn(`table ${quote(rows.spec.name)} gets fewer rows than its share, since its keys allow no more`);
      }
    }
  }

  async addTable(index: number): Promise<void> {
    const { tables: wanted } = this.blueprint;
    const { spec, given, filter, isAsked } = wanted[index];
    const rows = given
      ? givenRows(spec, index, given)
      : spec.kept
        ? keptRows(spec, index)
        : TableRows.blank(spec, index, this.#sizeOf(index));
    this.tables[index] = rows;
    const drawing = this.#drawing(rows);
    if (drawing && rows.count > 0) await this.#generate(rows, drawing);
    else if (rows.count === 0) rows.parents = rows.earlyLinks.map(() => new Int32Array());
    else await settleKept(this.tables, rows, filter, (table) => wanted[table].isAsked);
    if (spec.kept && given) imitateKept(rows);
    if (spec.kept) return;

    const below = wanted.flatMap((child) => child.spec.links.filter(({ parent }) => parent === index));
    settleCounts(rows, below, isAsked, this.#random(rows, "counts"));
    for (const { column, child, link, factors } of spec.totals) {
      // A count that is given, or that a condition names, is the number of children to make.
      if (factors.length === 0 && isAsked) rows.setCells(wanted[child].spec.links[link].count, rows.columns[column]);
    }
  }

  async finish(): Promise<void> {
    const { tables, run } = this;
    const drawn = tables.filter((rows) => this.#drawing(rows));
    for (const rows of tables) {
      for (let link = rows.parents.length; link < rows.spec.links.length; link++) {
        if (rows.count > 0 && drawn.includes(rows)) await this.#link(rows, link);
        else rows.parents[link] = resolveKey(tables, rows, link);
        if (drawn.includes(rows)) writeKey(tables, rows, link);
      }
    }
    for (const rows of drawn) await separateWithin(rows, this.#random(rows, "partial keys"), run);
    for (let round = 0, changes = 1; round < MOST_ROUNDS && changes > 0; round++) {
      changes = 0;
      const settle = async (rows: TableRows, moved: readonly number[]): Promise<void> => {
        changes += moved.length;
        await redrawAround(tables, rows, moved, this.#drawing(rows) as Drawing, run);
      };
      for (const rows of drawn.toReversed()) await settle(rows, keepTotals(tables, rows));
      for (const rows of drawn) await settle(rows, [...keepCopies(tables, rows), ...keepGaps(tables, rows, "early")]);
    }
    for (const rows of tables) await checkRules(rows, rows.spec.checks, run);
  }
}

/** A pure function of the blueprint and the chunk's number. Kept tables are part of every chunk. */
export async function makeChunk(blueprint: Blueprint, chunk: number, run: Run): Promise<TableRows[]> {
  const maker = new ChunkMaker(blueprint, chunk, run);
  for (const index of blueprint.tables.keys()) {
    await run.pause();
    await maker.addTable(index);
  }
  await maker.finish();
  return maker.tables;
}
