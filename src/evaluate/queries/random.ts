/** A random workload like the RelDDPM paper's: counts, sums and means under a few predicates, some with GROUP BY. */
import { rowsWhere } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { SqlValue } from "../../expression/engine.js";
import type { Field } from "../../ml/frame.js";
import { momentsOf } from "../../ml/statistics.js";
import { sqlName, sqlString } from "../../table/duckdb.js";
import type { EvaluationSubject } from "../subject.js";
import { type QueryTable, sqlValues } from "./sql-table.js";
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

function buildView(
  subject: EvaluationSubject,
  name: string,
  layouts: ReadonlyMap<EvaluationSubject, QueryTable>,
): View {
  const links = subject.relation.toParents;
  const parents = links.map(
    ({ parent }) => [...layouts.keys()].find(({ relation }) => relation === parent) as EvaluationSubject,
  );
  const members = [subject, ...parents].map((member) => ({ member, layout: layouts.get(member) as QueryTable }));
  const column = (i: number, position: number): string => `t${i}.${sqlName(members[i].layout.columns[position].name)}`;
  const attributes = members.flatMap(({ member, layout }, i) =>
    member.positions.map((position, at): Attribute => {
      const field = member.frames.real.fields[at];
      const values = sqlValues(member.tables.real, layout, position);
      const { codes } = member.tables.real.columns[position];
      return {
        alias: `c${i}_${position}`,
        source: column(i, position),
        field,
        isAmount: layout.columns[position].type === "DOUBLE",
        largest: field.values.reduce((largest, value) => Math.max(largest, Math.abs(value) || 0), 0),
        valueAt: (row) => values[codes[i === 0 ? row : links[i - 1].parentOf[row]]],
      };
    }),
  );
  const joins = links.map(({ columns, parent }, i) => {
    const matches = columns.map((position, at) => `${column(0, position)} = ${column(i + 1, parent.primaryKey[at])}`);
    return ` JOIN ${sqlName(members[i + 1].layout.name)} t${i + 1} ON ${matches.join(" AND ")}`;
  });
  const selected = attributes.map(({ source, alias }) => `${source} AS ${alias}`);
  return {
    name,
    sql: `SELECT ${selected.join(", ")} FROM ${sqlName(members[0].layout.name)} t0${joins.join("")}`,
    attributes,
    rows: rowsWhere(subject.tables.real.rowCount, (row) => links.every(({ parentOf }) => parentOf[row] >= 0)),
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

/**
 * Queries the joins that include an incomplete table. `bias` lists every mean, so that the most biased can be chosen.
 */
export function randomWorkload(layouts: ReadonlyMap<EvaluationSubject, QueryTable>, random: Random): Workload {
  const subjects = [...layouts.keys()];
  const short = subjects.filter(({ tables }) => (tables.incomplete?.rowCount ?? 0) < tables.real.rowCount);
  const isShort = ({ relation }: EvaluationSubject): boolean =>
    short.some(
      (each) => each.relation === relation || relation.toParents.some(({ parent }) => parent === each.relation),
    );
  const prefix = "_".repeat(Math.max(...[...layouts.values()].map(({ name }) => name.length)));
  const views = subjects
    .filter(({ relation }) => relation.toParents.length > 0 || relation.fromChildren.length === 0)
    .filter((subject) => short.length === 0 || isShort(subject))
    .map((subject, i) => buildView(subject, `${prefix}${i}`, layouts))
    .filter(({ attributes, rows }) => attributes.length > 0 && rows.length > 0);
  return {
    views: views.map(({ name, sql }) => [name, sql]),
    bias: views.flatMap((view) => meansOf(view, random)),
    queries: Array.from({ length: views.length > 0 ? QUERIES : 0 }, (_, i) =>
      drawQuery(views[i % views.length], random),
    ),
  };
}
