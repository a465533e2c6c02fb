/** Describes each history as one row, for a detector and for the search for copies. */

import { type Field, type Frame, numberField } from "../../ml/frame.js";
import { momentsOf } from "../../ml/statistics.js";
import type { Sequences } from "../../table/histories/rows.js";
import { hashRows } from "../copies.js";
import type { SideHistories } from "../subject.js";

export function lengthsOf({ starts }: Sequences): Float64Array {
  return Float64Array.from(starts.subarray(1), (end, entity) => end - starts[entity]);
}

/** One summary of each history's values in a column. */
type Summary = (values: Float64Array) => number;

const differences = (values: Float64Array): Float64Array => values.subarray(1).map((value, i) => value - values[i]);
const average: Summary = (values) => (values.every(Number.isNaN) ? Number.NaN : momentsOf(values).centre);
const shareOf = (values: Float64Array, test: (value: number, i: number) => boolean): number =>
  values.filter(test).length / values.length;

const ENDS: Record<string, Summary> = { first: (values) => values[0], last: (values) => values[values.length - 1] };

/** By a column's kind: the summaries of any group, and those that need an order. */
const SUMMARIES: Record<Field["kind"], Record<"any" | "ordered", Record<string, Summary>>> = {
  number: {
    any: {
      mean: average,
      spread: (values) => momentsOf(values).spread,
      "share of nulls": (values) => shareOf(values, Number.isNaN),
    },
    ordered: {
      "mean change": (values) => average(differences(values).map(Math.abs)),
      "change from first to last": (values) => values[values.length - 1] - values[0],
      "share of falls": (values) => shareOf(differences(values), (change) => change < 0),
    },
  },
  category: {
    any: {
      "different values": (values) => new Set(values).size,
      "share of the commonest value": (values) => shareOf(values, (level) => level === 0),
    },
    ordered: {
      "share of changes": (values) => shareOf(values.subarray(1), (level, i) => !Object.is(level, values[i])),
    },
  },
};

/** Sums of the same values differ in their last digits by their order, and trees must not split on that. */
const rounded = (value: number): number => Number(value.toPrecision(9));

export function historyFrame({ fields }: Frame, { sequences, times }: SideHistories): Frame {
  const { rows, starts } = sequences;
  const lengths = lengthsOf(sequences);
  const summaries = fields.flatMap((field) => {
    const ordered = Float64Array.from(rows, (row) => field.values[row]);
    const summarise = (summary: Summary): Float64Array =>
      lengths.map((_, entity) => summary(ordered.subarray(starts[entity], starts[entity + 1])));
    const { any, ordered: inOrder } = SUMMARIES[field.kind];
    return [
      ...Object.entries(times ? ENDS : {}).map(([name, end]) => ({
        ...field,
        name: `${field.name}: ${name}`,
        values: summarise(end),
      })),
      ...Object.entries({ ...any, ...(times && inOrder) }).map(([name, summary]) =>
        numberField(`${field.name}: ${name}`, summarise(summary).map(rounded)),
      ),
    ];
  });
  return { fields: [numberField("length", lengths), ...summaries], rows: lengths.length };
}

/** A frame in which two rows are equal if their histories have the same rows, in whatever order the table lists them. */
export function fingerprintFrame(frame: Frame, { entities }: SideHistories): Frame {
  const sums = new Float64Array(entities.size);
  for (const [row, hash] of hashRows(frame).entries())
    sums[entities.groupOf[row]] = (sums[entities.groupOf[row]] + hash) % 2 ** 52;
  return { fields: [numberField("rows", sums)], rows: entities.size };
}
