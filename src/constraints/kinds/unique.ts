/** Columns whose values no two rows share: a primary key, a unique index, or a partial one. */

import { z } from "zod";
import { indices, rowsWhere } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import type { Formula, Heading } from "../../expression/bind.js";
import { positionsIn } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import type { Declaration } from "../../schema/schema.js";
import { foldText } from "../../table/collation.js";
import type { Cell } from "../../table/column.js";
import { cellAt } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isQuantity } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { plainName } from "../../table/sql-quoting.js";
import type { TypedTable } from "../../table/typed.js";
import type { Block, Constraint, Draft, Proposal } from "../constraint.js";
import { isGeneratedIn, tableIn } from "../constraint.js";
import { searchFreeValues } from "../free-values.js";
import { comparableOf } from "../keys.js";
import { readFormula } from "./rule.js";

export const uniqueShape = z.strictObject({
  columns: z.array(positionShape).min(1),
  /** Only the rows that meet this SQL condition must differ. */
  where: z.string().optional(),
});
export type UniqueSpec = z.infer<typeof uniqueShape>;

/** Whether a column's fake values never repeat, in any block, so that no key with that column needs enforcing. */
export function neverRepeats({ type, unique, value }: ColumnSchema): boolean {
  return value === undefined && (unique ?? type === "id");
}

/** A row's key as text, with one cell replaced if need be. A row has none if it has a null or is outside a partial index. */
type KeyReader = (row: number, position?: number, cell?: Cell) => string | undefined;

export class Unique implements Constraint {
  readonly kind = "unique";
  readonly found = false;
  readonly isPerRow = false;
  readonly text: string;
  readonly columns: readonly number[];
  /** The number or date that moves first, if the key has one. */
  readonly target: number | undefined;
  /** The keys of earlier blocks. */
  readonly #remembered = new Set<string>();

  private constructor(
    readonly table: string,
    private readonly key: readonly number[],
    private readonly where: Formula | undefined,
    headings: readonly Heading[],
    fixed: readonly number[],
  ) {
    this.text = `UNIQUE (${key.map((at) => plainName(headings[at].name)).join(", ")})${where ? ` WHERE ${where.sql}` : ""}`;
    this.columns = [...new Set([...key, ...(where ? positionsIn(where.term) : [])])];
    this.target = key.findLast((at) => isQuantity(headings[at].schema.type) && !fixed.includes(at));
  }

  /** `fixed` are the columns that cannot move, such as foreign keys. */
  static async of(
    table: string,
    { columns, where }: UniqueSpec,
    headings: readonly Heading[],
    fixed: readonly number[] = [],
  ): Promise<Unique> {
    const formula = where === undefined ? undefined : await readFormula(where, "the unique index", headings, table);
    return new Unique(table, columns, formula, headings, fixed);
  }

  async #keys(table: TypedTable): Promise<KeyReader> {
    const [covered] = await evaluateTerms(this.where ? [this.where.term] : [], table);
    const parts = this.key.map((position) => {
      const { cells, codes, schema } = table.columns[position];
      const [isNull, exact] = [nullTest(schema), comparableOf(schema)];
      const comparable = schema.ignoreCase ? (cell: Cell): string => foldText(exact(cell)) : exact;
      const texts = cells.map((cell) => (isNull(cell) ? undefined : comparable(cell)));
      return { position, codes, texts, comparable };
    });
    return (row, replaced, cell = null) => {
      if (covered && covered[row] !== true) return undefined;
      const tuple = parts.map(({ position, codes, texts, comparable }) =>
        position === replaced ? comparable(cell) : texts[codes[row]],
      );
      return tuple.length === 1 ? tuple[0] : tuple.includes(undefined) ? undefined : JSON.stringify(tuple);
    };
  }

  /** Of the rows that share a key, one is no violation: the first of those that can change it least. */
  async violations(block: Block): Promise<number[]> {
    const table = tableIn(block, this.table);
    const keyOf = await this.#keys(table);
    const seen = new Set<string>();
    const repeats: number[] = [];
    const freedom = Uint8Array.from(indices(table.rowCount), (row) => {
      const canMove = this.target !== undefined && !block.sourceOf?.(this.table, row, this.target);
      return Number(isGeneratedIn(block, this, row)) + Number(canMove);
    });
    for (const turn of [0, 1, 2]) {
      for (let row = 0; row < table.rowCount; row++) {
        const key = freedom[row] === turn ? keyOf(row) : undefined;
        if (key !== undefined && (this.#remembered.has(key) || seen.size === seen.add(key).size)) repeats.push(row);
      }
    }
    return repeats.sort((a, b) => a - b);
  }

  /** Ids and unique fakes are remembered only if the user gave them, so that a table streams in bounded memory. */
  async remember(block: Block): Promise<void> {
    const table = tableIn(block, this.table);
    const fresh = this.key.find((position) => neverRepeats(table.columns[position].schema));
    const rows = rowsWhere(
      table.rowCount,
      (row) => fresh === undefined || block.sourceOf?.(this.table, row, fresh) === "given",
    );
    if (rows.length === 0) return;
    const keyOf = await this.#keys(table);
    for (const key of Array.from(rows, (row) => keyOf(row))) if (key !== undefined) this.#remembered.add(key);
  }

  /** Offers a repeated row the nearest free values of one column of its key. */
  async #freeValues(draft: Draft, position: number): Promise<Proposal> {
    const table = tableIn(draft.block, this.table);
    const keyOf = await this.#keys(table);
    // A row whose number or date is fixed may take the key of one whose is not, which then moves in the next round.
    const isBound = (row: number): boolean => this.target === undefined || !draft.isFree(row, this.target);
    const holders = new Map<string | undefined, number>();
    for (const row of indices(table.rowCount))
      if (isBound(row) || !holders.has(keyOf(row))) holders.set(keyOf(row), row);
    const isTaken = (row: number, cell: Cell): boolean => {
      const key = keyOf(row, position, cell) as string;
      const holder = holders.get(key);
      return this.#remembered.has(key) || (holder !== undefined && (isBound(holder) || !isBound(row)));
    };
    const groupOf = (row: number): string => `${isBound(row)} ${keyOf(row, position)}`;
    const search = searchFreeValues(table.columns[position], { groupOf, isTaken }, draft.random, () =>
      draft.categoriesOf(position),
    );
    return (row) => {
      const cell = search(row);
      if (cell !== undefined) holders.set(keyOf(row, position, cell), row);
      return cell;
    };
  }

  /** Offers a repeated row the value that a row outside the partial index has in one column of its condition. */
  async #uncoveredValues({ block, random }: Draft, position: number): Promise<Proposal> {
    const table = tableIn(block, this.table);
    const [covered] = await evaluateTerms([(this.where as Formula).term], table);
    const donors = rowsWhere(table.rowCount, (row) => covered[row] !== true);
    return (_, attempt) =>
      attempt < donors.length ? cellAt(table.columns[position], donors[random.below(donors.length)]) : undefined;
  }

  /** Tries one column after another: the key's numbers and dates, its other columns, and those of its condition. */
  async transform(draft: Draft): Promise<void> {
    const { columns } = tableIn(draft.block, this.table);
    const turn = (at: number): number => (this.key.includes(at) ? Number(!isQuantity(columns[at].schema.type)) : 2);
    let repeats = await this.violations(draft.block);
    for (const position of this.columns.toReversed().sort((a, b) => turn(a) - turn(b))) {
      const rows = repeats.filter((row) => draft.isFree(row, position));
      if (rows.length === 0) continue;
      const values = turn(position) < 2 ? this.#freeValues(draft, position) : this.#uncoveredValues(draft, position);
      await draft.move(position, rows, await values);
      repeats = await this.violations(draft.block);
    }
  }
}

/** The unique keys that a table's schema declares, the primary key first. */
export function declaredKeys(names: readonly string[], declaration: Declaration = {}): UniqueSpec[] {
  const marked = names.filter((name) => declaration.columns?.get(name)?.unique).map((name) => [name]);
  return [declaration.primaryKey ?? [], ...(declaration.unique ?? []), ...marked]
    .filter((key) => key.length > 0)
    .map((key) => ({ columns: key.map((name) => names.indexOf(name)) }));
}
