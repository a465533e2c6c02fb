/** A random workload like the RelDDPM paper's: counts, sums and means under a few predicates, some with GROUP BY. */

import { rowsWhere } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { SqlValue } from "../../expression/engine.js";
import type { Field } from "../../ml/frame.js";
import { momentsOf } from "../../ml/statistics.js";
import type { Link, Relation } from "../../relational/relation.js";
import { sqlName, sqlString } from "../../table/sql-quoting.js";
import { type QueryTable, sqlColumns } from "./sql-table.js";
import type { Query, Workload } from "./workload.js";

const QUERIES = 500;
const MOST_PREDICATES = 3;
const MOST_GROUPS = 30;

/** A compared column of a view. */
interface Attribute {
  readonly alias: string;
  /** The qualified column in the view's own SELECT. */
  readonly source: string;
  readonly field: Field;
  /** Whether it can be summed, unlike a date. */
  readonly isAmount: boolean;
  readonly largest: number;
  /** Its real value, given a row of the table that the view is built on. */
  valueAt(row: number): SqlValue;
}

/** A table joined with its parents. */
interface View {
  readonly name: string;
  readonly sql: string;
  readonly attributes: readonly Attribute[];
  /** The real rows that have all their parents. */
  readonly rows: Uint32Array;
}

/** The sets of keys along which a table is joined. A row has only one type, so a polymorphic key takes one set for each. */
function joinsOf({ toParents }: Relation): Link[][] {
  const count = Math.max(1, ...toParents.map(({ alternatives }) => alternatives.length));
  return Array.from({ length: count }, (_, i) =>
    toParents.filter((link) => link === link.alternatives[i % link.alternatives.length]),
  );
}

function buildView(table: QueryTable, links: readonly Link[], name: string, tables: readonly QueryTable[]): View {
  const { real } = table.subject.relation;
  const members = [
    table,
    ...links.flatMap(({ parent }) => tables.filter(({ subject }) => subject.relation === parent)),
  ];
  const column = (i: number, position: number): string => `t${i}.${sqlName(members[i].columns[position].name)}`;
  const attributes = members.flatMap((member, i) =>
    sqlColumns(member, "real").flatMap(({ type, values, codes }, position): Attribute | [] => {
      const field = member.subject.columns[position].fields?.real;
      if (!field) return [];
      return {
        alias: `c${i}_${position}`,
        source: column(i, position),
        field,
        isAmount: type === "DOUBLE",
        largest: field.values.reduce((largest, value) => Math.max(largest, Math.abs(value) || 0), 0),
        valueAt: (row) => values[codes[i === 0 ? row : links[i - 1].parentOf[row]]],
      };
    }),
  );
  const joins = links.map(({ columns, parentKey, type }, i) => {
    // The ids of a polymorphic key may be numbers for one table and text for another.
    const cast = type ? "::VARCHAR" : "";
    const theirs = [...parentKey.map((position) => column(i + 1, position) + cast), literal(String(type?.name))];
    const matches = columns.map((position, at) => `${column(0, position)}${cast} = ${theirs[at]}`);
    return ` JOIN ${sqlName(members[i + 1].name)} t${i + 1} ON ${matches.join(" AND ")}`;
  });
  const selected = attributes.map(({ source, alias }) => `${source} AS ${alias}`);
  return {
    name,
    sql: `SELECT ${selected.join(", ")} FROM ${sqlName(members[0].name)} t0${joins.join("")}`,
    attributes,
    rows: rowsWhere(real.rowCount, (row) => links.every(({ parentOf }) => parentOf[row] >= 0)),
  };
}

function literal(value: SqlValue): string {
  // DuckDB reads a statement only as far as a null character.
  if (typeof value === "string") return value.split("\0").map(sqlString).join(" || chr(0) || ");
  return typeof value === "number" ? `${sqlString(String(value))}::DOUBLE` : String(value);
}

/** The predicates hold for one real row, so that the true answer is seldom empty. */
function drawQuery({ name, attributes, rows }: View, random: Random): Query {
  const pick = <T>(choices: ArrayLike<T>): T | undefined => choices[random.below(choices.length)];
  const row = pick(rows) as number;
  const tested = random.shuffle([...attributes]).slice(0, 1 + random.below(MOST_PREDICATES));
  const predicates = tested.map(({ alias, field, valueAt }) => {
    if (valueAt(row) === null) return `${alias} IS NULL`;
    return `${alias} ${field.kind === "number" ? pick(["<=", ">="]) : "="} ${literal(valueAt(row))}`;
  });
  const groups = attributes.filter(
    (each) => each.field.kind === "category" && each.field.levels <= MOST_GROUPS && !tested.includes(each),
  );
  const group = random.uniform() < 0.5 ? pick(groups) : undefined;
  const measure = random.uniform() < 2 / 3 ? pick(attributes.filter(({ isAmount }) => isAmount)) : undefined;
  const aggregate = measure ? `${pick(["sum", "avg"])}(${measure.alias})` : "nullif(count(*), 0)";
  const body = `${aggregate} FROM ${sqlName(name)} WHERE ${predicates.join(" AND ")}`;
  return { sql: group ? `SELECT ${group.alias}, ${body} GROUP BY 1` : `SELECT ${body}`, floor: measure?.largest ?? 1 };
}

/** A query for each column's mean in standard deviations, so that biases compare. For a category, one level's share. */
function meansOf({ name, attributes, rows }: View, random: Random): Query[] {
  return attributes.flatMap(({ alias, field, isAmount, valueAt }) => {
    const row = rows[random.below(rows.length)];
    const [term, spread] =
      field.kind === "number"
        ? [isAmount ? alias : `epoch_ms(${alias})`, momentsOf(field.values).spread]
        : [`(${alias} IS NOT DISTINCT FROM ${literal(valueAt(row))})::INT`, 0.5];
    return spread > 0 ? [{ sql: `SELECT avg(${term} / ${literal(spread)}) FROM ${sqlName(name)}` }] : [];
  });
}

/** Queries the joins that include an incomplete table. `bias` lists every mean, for choosing the most biased. */
export function randomWorkload(tables: readonly QueryTable[], random: Random): Workload {
  const short = tables.flatMap(({ subject: { relation, tables: versions } }) =>
    (versions.incomplete?.rowCount ?? 0) < versions.real.rowCount ? [relation] : [],
  );
  const isShort = (relation: Relation): boolean =>
    short.includes(relation) || relation.toParents.some(({ parent }) => short.includes(parent));
  const prefix = "_".repeat(Math.max(...tables.map(({ name }) => name.length)));
  const views = tables
    .filter(({ subject: { relation } }) => relation.toParents.length > 0 || relation.fromChildren.length === 0)
    .filter(({ subject }) => short.length === 0 || isShort(subject.relation))
    .flatMap((table) => joinsOf(table.subject.relation).map((links) => ({ table, links })))
    .map(({ table, links }, i) => buildView(table, links, `${prefix}${i}`, tables))
    .filter(({ attributes, rows }) => attributes.length > 0 && rows.length > 0);
  return {
    views: views.map(({ name, sql }) => [name, sql]),
    bias: views.flatMap((view) => meansOf(view, random)),
    queries: Array.from({ length: views.length && QUERIES }, (_, i) => drawQuery(views[i % views.length], random)),
  };
}
