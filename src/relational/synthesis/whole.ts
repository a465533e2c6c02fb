/** What is known of a whole database of which only a sample was read, and how a model of the sample gets its sizes. */
import { z } from "zod";
import { sum } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { fitIdPattern } from "../../pii/identifier.js";
import type { FakeColumn } from "../../pii/placeholders.js";
import { TableModel } from "../../synthesizer/table-model.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import type { Link } from "../relation.js";
import type { TableRows } from "./rows.js";
import type { LearnedTable, LinkSpec } from "./spec.js";

const amount = z.int().min(0);

export const wholeShape = z.strictObject({
  /** The tables that were sampled. `greatest` has the greatest value of each column that may count up. */
  tables: z.array(z.strictObject({ name: z.string(), rows: amount, greatest: z.map(z.string(), z.string()) })),
  /** The foreign keys from or to such a table. */
  keys: z.array(
    z.strictObject({
      table: z.string(),
      columns: z.array(z.string()),
      references: z.string(),
      type: z.string().optional(),
      /** As in a `LinkSpec`. */
      histogram: z.array(z.tuple([amount, amount])),
      nulls: amount,
      /** Whether each parent in the sample has all its children there. */
      isComplete: z.boolean(),
    }),
  ),
});
export type WholeDatabase = z.infer<typeof wholeShape>;
export type WholeKey = WholeDatabase["keys"][number];

export const childrenIn = ({ histogram }: Pick<WholeKey, "histogram">): number =>
  sum(histogram.map(([count, parents]) => count * parents));

function findKey(
  { keys }: WholeDatabase,
  table: string,
  columns: readonly string[],
  type: LinkSpec["type"],
  parent: string,
) {
  return keys.find(
    (key) =>
      key.table === table &&
      key.references === parent &&
      String(key.columns) === String(columns) &&
      key.type === (type && String(type.name)),
  );
}

/** Undefined if both of the link's tables were read whole. */
export function wholeKeyOf(
  whole: WholeDatabase | undefined,
  { child, parent, columns, type }: Link,
): WholeKey | undefined {
  const names = columns.map((position) => child.real.columns[position].name);
  return whole && findKey(whole, child.name, names, type, parent.name);
}

/** Below this, the children that a sample lacks cannot be told from chance. */
const LEAST_FACTOR = 1.5;

/** Each parent's children in the whole database, estimated from its `counts` in the sample. */
export function estimateCounts(counts: Uint32Array, link: Link, whole: WholeDatabase | undefined): Uint32Array {
  const key = wholeKeyOf(whole, link);
  if (!key || childrenIn(key) === 0) return counts;
  // All such keys would be null in the output.
  if (sum(counts) === 0) {
    throw invalidData(
      `the sample of the database has no row of table ${quote(link.parent.name)} that the key ${quote(link.name)} ` +
        "refers to; raise --read-rows",
    );
  }
  const parents = sum(key.histogram.map(([, count]) => count));
  const factor = childrenIn(key) / parents / (sum(counts) / counts.length);
  return key.isComplete || factor < LEAST_FACTOR ? counts : counts.map((count) => Math.round(count * factor));
}

/** A counter goes on after the greatest id of the whole table, which the sample seldom has. */
function withIdsPast(fake: FakeColumn, column: TypedColumn, greatest: string | undefined, growth: number): FakeColumn {
  if (fake.kind !== "id" || fake.pattern.kind === "random" || greatest === undefined) return fake;
  const cells = presentCells(column);
  const last = typeof cells[0] === "number" && Number.isSafeInteger(Number(greatest)) ? Number(greatest) : greatest;
  const pattern = fitIdPattern([...cells, last], Math.round(growth * cells.length));
  // The model may hold only the serial part of a code.
  const isAlike =
    pattern.kind !== "random" && pattern.prefix === fake.pattern.prefix && pattern.suffix === fake.pattern.suffix;
  return isAlike ? { ...fake, pattern } : fake;
}

/** A table that was learned from `tables[index]`, with the size and the child counts of the whole. */
export function resizeToWhole<Learned extends LearnedTable>(
  learned: Learned,
  tables: readonly TableRows[],
  whole: WholeDatabase,
): Learned {
  const { spec, model } = learned;
  const links = spec.links.map((link): LinkSpec => {
    const names = link.columns.map((position) => spec.columns[position].name);
    const key = findKey(whole, spec.name, names, link.type, tables[link.parent].spec.name);
    if (!key) return link;
    const single = link.single && key.histogram.every(([count]) => count <= 1);
    // A model that has seen no null key cannot make the rest of such a row.
    return { ...link, histogram: key.histogram, nulls: link.nulls && key.nulls, single };
  });
  const own = whole.tables.find(({ name }) => name === spec.name);
  if (!own || !model) return { ...learned, spec: { ...spec, links } };
  const { columns } = (tables.find((rows) => rows.spec.name === spec.name) as TableRows).table;
  const standIns = model.spec.standIns.map((fake) => {
    const column = columns[fake.column];
    return withIdsPast(fake, column, own.greatest.get(column.name), own.rows / spec.rowCount);
  });
  return {
    ...learned,
    spec: { ...spec, links, rowCount: own.rows },
    model: new TableModel({ ...model.spec, standIns, rowCount: own.rows }, model.weights),
  };
}
