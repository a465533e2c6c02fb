/** The contract that rules, keys, unique columns and facts across tables all follow. */
import { rowsWhere, sum } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import { quote } from "../base/text.js";
import type { Cell } from "../table/column.js";
import { cellAt } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import type { Table } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import type { Evidence } from "./evidence.js";
import { comparableOf } from "./keys.js";

/** Rows that are checked together. A foreign key in one of the tables must name a row of the same block. */
export interface Block {
  readonly tables: ReadonlyMap<string, TypedTable>;
  /** If the block holds only some rows of the table that is being enforced: their numbers among all. */
  readonly rowNumbers?: readonly number[];
  /** Where a cell comes from, unless it is generated: the real data, or the user's given rows. */
  sourceOf?(table: string, row: number, position: number): "real" | "given" | undefined;
}

/** The values that a row may take in place of its own. Undefined means that there are no more. */
export type Proposal = (row: number, attempt: number) => Cell | undefined;

export type ComputedCells = (row: number) => Cell | undefined;

/** Rows of a constraint's table, each with a row of another `table`. A pair with a negative number is none. */
export interface RowPairs {
  readonly table: string;
  readonly own: Int32Array;
  readonly theirs: Int32Array;
}

/** The rows of one table while constraints may still change them. */
export interface Draft {
  readonly block: Block;
  readonly random: Random;
  /** Whether the rows are just as the model sampled them, and no constraint has been enforced before this round. */
  readonly isFirstRound: boolean;
  /** Whether a cell may change. Keys, computed columns, unique fake values and given cells may not. */
  isFree(row: number, position: number): boolean;
  /** The categories that the model has for a column, if they are known. */
  categoriesOf(position: number): readonly Cell[];
  /**
   * Gives each of some rows the first proposed value that the other constraints allow, and then redraws the cells
   * that depend on it. A row for which no proposal is allowed keeps its value.
   */
  move(position: number, rows: readonly number[], propose: Proposal): Promise<void>;
}

/**
 * A constraint is enforced by `compute` or `transform` where it has one, and else by redrawing the rows that
 * violate it. `enforce.ts` runs those in dependency order, and `verify.ts` checks the result.
 */
export interface Constraint {
  readonly kind:
    | "rule"
    | "condition"
    | "unique"
    | "foreign key"
    | "copy"
    | "follows"
    | "total"
    | "serial"
    | "history"
    | "value"
    | "transform";
  readonly table: string;
  /** The constraint in one line, as summaries show it. */
  readonly text: string;
  /** Whether it was found in the real rows. Otherwise the user or a catalogue declared it. */
  readonly found: boolean;
  /** The positions of the columns of `table` that it concerns. */
  readonly columns: readonly number[];
  /** Whether each row meets it or not whatever the table's other rows hold. */
  readonly isPerRow: boolean;
  /** Whether it concerns rows that are generated after its table's, and so waits until all tables exist. */
  readonly isLate?: boolean;
  /** For a rule on how many children a row has by a key: 1 for each row that may have so many. */
  readonly childCount?: { readonly key: Constraint; allows(block: Block, counts: Uint32Array): Promise<Uint8Array> };
  /** Pairs of columns that it puts in order, the lower first. */
  readonly orderings?: readonly (readonly [number, number])[];
  /** The column that `compute` or `transform` sets. */
  readonly target?: number;
  /** The rows of `table` that violate it, in ascending order. */
  violations(block: Block): Promise<number[]>;
  /** The cell that `target` must have in each row, or undefined where any will do. */
  compute?(block: Block): ComputedCells | Promise<ComputedCells>;
  /** For a rule across tables: the rows of other tables that it reads, any of which could mend a violation. */
  inputs?(block: Block): RowPairs[];
  /** Moves cells until it holds, as far as the other constraints let it. */
  transform?(draft: Draft): Promise<void>;
  /** Takes note of finished rows, with which those of later blocks must not conflict. */
  remember?(block: Block): Promise<void>;
}

export function tableIn({ tables }: Block, name: string): TypedTable {
  const table = tables.get(name);
  if (!table) throw new Error(`the block has no table ${quote(name)}`);
  return table;
}

export function blockOf(name: string, table: Table): Block {
  return { tables: new Map([[name, table as TypedTable]]) };
}

/** Whether any of the cells that a constraint concerns in a row is generated. */
export function isGeneratedIn({ sourceOf }: Block, { table, columns }: Constraint, row: number): boolean {
  return !sourceOf || columns.length === 0 || columns.some((position) => !sourceOf(table, row, position));
}

/** Caches a function of some columns for as long as it is called with the same ones. Columns are never changed in place. */
export function cacheByColumns<Result>(
  compute: (columns: readonly TypedColumn[]) => Result,
): (columns: readonly TypedColumn[]) => Result {
  let last: { columns: readonly TypedColumn[]; result: Result } | undefined;
  return (columns) => {
    if (!last?.columns.every((column, i) => column === columns[i])) last = { columns, result: compute(columns) };
    return last.result;
  };
}

export const FACT_KINDS = [
  "copy",
  "follows",
  "bound",
  "total",
  "serial",
  "participation",
  "single child",
  "history",
] as const;

/** Something that holds across tables in all real rows, and is kept in generated ones. */
export interface Fact extends Partial<Evidence> {
  kind: (typeof FACT_KINDS)[number];
  table: string;
  /** A column of `table` or, for a single child, of its children. */
  column: string;
  /** The fact in a line, as in `invoice.total = sum(line.price * line.quantity)`. */
  text: string;
}

export interface FactEvidence extends Evidence {
  /** Minus the logarithm of the probability that no row would break the fact by chance. */
  readonly surprise: number;
}

/** The evidence of rows that would each meet a fact by chance with some probability. */
export function weighChances(chances: Float64Array, brokenBy = 0): FactEvidence {
  const [rows, surprise] = [chances.length, -sum(chances.map(Math.log))];
  return { rows, byChance: rows - sum(chances), surprise, ...(brokenBy > 0 && { brokenBy }) };
}

/** What the constraint of a fact is about: the column `target` of a table. */
export type FactSubject = Pick<Constraint, "table" | "text"> & { readonly target: number };

/** The constraint of a fact that says what a column is. A row violates it if its cell means something else. */
export function computedColumn(
  kind: "copy" | "total" | "serial",
  subject: FactSubject,
  compute: NonNullable<Constraint["compute"]>,
): Constraint {
  async function violations(block: Block): Promise<number[]> {
    const [column, computed] = [tableIn(block, subject.table).columns[subject.target], await compute(block)];
    const [isNull, comparable] = [nullTest(column.schema), comparableOf(column.schema)];
    const differs = (row: number): boolean => {
      const [cell, wanted] = [cellAt(column, row), computed(row)];
      if (wanted === undefined || cell === wanted) return false;
      return isNull(cell) || isNull(wanted) ? isNull(cell) !== isNull(wanted) : comparable(cell) !== comparable(wanted);
    };
    return [...rowsWhere(column.codes.length, differs)];
  }
  return { ...subject, kind, found: true, columns: [subject.target], isPerRow: kind === "copy", compute, violations };
}

/** What one table does towards a constraint of another, which counts the violations. */
export function transformOnly(
  subject: Pick<Constraint, "table" | "text" | "found" | "isLate"> & { readonly target: number },
  transform: NonNullable<Constraint["transform"]>,
): Constraint {
  return {
    ...subject,
    kind: "transform",
    columns: [subject.target],
    isPerRow: false,
    violations: async () => [],
    transform,
  };
}

export interface Violation {
  readonly constraint: Constraint;
  readonly rows: readonly number[];
}
