/** The variables of a private table, and the fit of some of them given others, of the same row or of related ones. */

import { clamp } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { DeclaredColumn } from "../../schema/schema.js";
import { buildCells, type Column, mapCells, takeCells } from "../../table/column.js";
import { Table } from "../../table/table.js";
import { type Domain, isOrderedDomain } from "../domains/domain.js";
import { type DomainBudget, measureDomains } from "../domains/measure.js";
import { fitMarginals, type MarginalSettings } from "../marginals.js";

/** A code for each real row, and for each drawn one. */
export interface CodedVariable {
  readonly size: number;
  readonly isOrdered: boolean;
  readonly real: Int32Array;
  drawn: Int32Array;
}

export interface MeasuredColumn extends CodedVariable {
  readonly domain: Domain;
}

/** Rows of which a person has no more than `meter` allows for, with their noisy number. */
export interface RowSample extends Pick<DomainBudget, "meter" | "rows" | "table"> {
  readonly sample: Uint32Array;
}

/** Measures the domains of some columns on a sample of their rows, which `budget` describes, and encodes all rows. */
export async function measureColumns(
  columns: readonly Column[],
  declared: ReadonlyMap<string, DeclaredColumn>,
  sample: Uint32Array,
  budget: DomainBudget,
  run: Run,
): Promise<MeasuredColumn[]> {
  if (columns.length === 0) return [];
  const table = new Table(columns.map((column) => ({ ...column, ...takeCells(column, sample) })));
  const domains = await measureDomains(table, { columns: new Map(declared) }, budget, run);
  return domains.map((domain, i) => ({
    domain,
    size: domain.size,
    isOrdered: isOrderedDomain(domain),
    real: domain.encode(columns[i]),
    drawn: new Int32Array(),
  }));
}

/** Up to so many names or amounts are listed as a column's values. That costs no budget, but cuts off no empty tail. */
const LISTED = { names: 64, amounts: 4 };

/** Whole numbers that are measured in place of keys and times. NaN is null. */
export interface HiddenNumbers {
  /** For warnings. */
  readonly name: string;
  readonly values: ArrayLike<number>;
  readonly range: readonly [number, number];
  readonly isOptional?: boolean;
  /** Whether they only name things, so that neighbours are not alike. */
  readonly areNames?: boolean;
}

export interface HiddenColumn extends CodedVariable {
  numbersOf(codes: Int32Array, random: Random): Float64Array;
}

export async function measureHidden(
  { name, values, range: [low, high], isOptional, areNames }: HiddenNumbers,
  sample: Uint32Array,
  budget: DomainBudget,
  run: Run,
): Promise<HiddenColumn> {
  const missing = isOptional ? null : low;
  const cells = buildCells(values.length, (row) =>
    Number.isNaN(values[row]) ? missing : clamp(values[row], low, high),
  );
  const isListed = high - low < (areNames ? LISTED.names : LISTED.amounts);
  const declared: DeclaredColumn = isListed
    ? { type: "integer", values: Array.from({ length: high - low + 1 }, (_, i) => low + i) }
    : { type: "integer", range: [low, high] };
  const column = { name, storage: "value", ...cells } as const;
  const [{ domain, ...variable }] = await measureColumns([column], new Map([[name, declared]]), sample, budget, run);
  return {
    ...variable,
    isOrdered: !areNames,
    numbersOf: (codes, random) =>
      mapCells(domain.decode(codes, random), (cell) =>
        cell === null ? (missing ?? Number.NaN) : clamp(Number(cell), low, high),
      ),
  };
}

/** A variable that is known when a row is drawn, at the row itself, at its parent, or at the row before it. */
export interface ContextVariable {
  readonly variable: CodedVariable;
  readonly at: "row" | "parent" | "previous";
}

/** For the real or the drawn rows: where each row finds its context. */
export type Relatives = Readonly<Record<"parent" | "previous", ArrayLike<number>>>;

function gather(columns: readonly ContextVariable[], side: "real" | "drawn", rows: Uint32Array, relatives: Relatives) {
  return columns.map(({ variable, at }) =>
    Int32Array.from(rows, (row) => variable[side][at === "row" ? row : relatives[at][row]]),
  );
}

/** Fills in the `drawn` codes of some rows, whose context must be filled in. */
export type RowDrawer = (rows: Uint32Array, relatives: Relatives, random: Random) => void;

/**
 * Fits the `own` variables with their context on a sample of the real rows. A row's context comes from rows of the same
 * person, so a person still changes only their own rows of the sample.
 */
export async function fitInContext(
  own: readonly CodedVariable[],
  context: readonly ContextVariable[],
  real: { readonly sample: Uint32Array; readonly relatives: Relatives },
  { label, ...settings }: Omit<MarginalSettings, "label" | "given"> & { readonly label?: CodedVariable },
): Promise<RowDrawer> {
  const unknown = own.filter(({ size }) => size > 1);
  if (unknown.length === 0) return () => {};
  const columns = [
    ...unknown.map((variable): ContextVariable => ({ variable, at: "row" })),
    ...context.filter(({ variable }) => variable.size > 1),
  ];
  const given = new Set([...columns.keys()].slice(unknown.length));
  const coded = {
    sizes: columns.map(({ variable }) => variable.size),
    ordered: columns.map(({ variable }) => variable.isOrdered),
    codes: gather(columns, "real", real.sample, real.relatives),
  };
  const labelAt = columns.findIndex(({ variable }) => variable === label);
  const field = await fitMarginals(coded, { ...settings, given, label: labelAt < 0 ? undefined : labelAt });
  const fill = field.given(given);
  return (rows, relatives, random) => {
    const codes = fill(gather(columns, "drawn", rows, relatives), random);
    for (const [i, { drawn }] of unknown.entries()) for (let j = 0; j < rows.length; j++) drawn[rows[j]] = codes[i][j];
  };
}
