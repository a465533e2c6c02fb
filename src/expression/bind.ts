/** Resolves an expression's column names against a table, and reads its literals in those columns' formats. */
import { nearestNames, quote } from "../base/text.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isNumeric, isTemporal, quantityReader } from "../table/quantity.js";
import { parseBoolean, parseNumber } from "../table/spelling.js";
import { type ColumnName, type Expression, type Literal, nodesOf, refusal, type SyntaxTree } from "./expression.js";
import { COMPARISONS, isAggregateName, LOGIC, NUMERIC, ORDERINGS, TEXTUAL } from "./functions.js";

/**
 * The SQL type that a column is loaded as. Any column can be loaded as text, exactly as it is written, and a timestamp
 * as the date that it is written with.
 */
export type View = "text" | "number" | "boolean" | "date" | "datetime" | "time";

/** An expression tree whose columns are positions in a table. */
export type Term = SyntaxTree<{ readonly position: number; readonly view: View }>;

export interface Heading {
  readonly name: string;
  readonly schema: ColumnSchema;
}

/** An expression that is bound to a table. */
export interface Formula extends Pick<Expression, "sql" | "what"> {
  readonly term: Term;
}

/** The positions of the columns that a term uses. */
export function positionsIn(term: Term): number[] {
  return [...new Set(nodesOf(term).flatMap((node) => (node.kind === "column" ? [node.position] : [])))];
}

function ownView({ type }: ColumnSchema): View {
  if (isNumeric(type)) return "number";
  return isTemporal(type) || type === "boolean" ? type : "text";
}

const literal = (type: Literal["type"], value: unknown): Literal => ({ kind: "literal", type, text: String(value) });

/** `current_date`, `now()` and the like, as constants: they are fixed when an expression is bound. */
function clock(name: string): Term | undefined {
  const now = literal("datetime", Date.now());
  if (["current_date", "today"].includes(name)) return { kind: "call", name: "cast", type: "date", args: [now] };
  return ["current_timestamp", "localtimestamp", "now"].includes(name) ? now : undefined;
}

function kindOf(term: Term): string | undefined {
  if (term.kind === "call") return NUMERIC.has(term.name) ? "number" : undefined;
  return term.kind === "column" ? term.view : term.type;
}

const DATE_FUNCTIONS = new Set(["last_day", "make_date"]);
const WHOLE_DAYS = new Set(["to_days", "to_weeks", "to_months", "to_quarters", "to_years"]);

/** Whether a term is a day that comes from columns: a date, or one that is some whole days from it. */
function isDay(term: Term): boolean {
  if (term.kind !== "call") return term.kind === "column" && term.view === "date";
  if (positionsIn(term).length === 0) return false;
  if (term.name === "+" || term.name === "-") {
    const isShift = (arg: Term): boolean =>
      arg.kind === "call" && WHOLE_DAYS.has(arg.name) ? true : nodesOf(arg).every((node) => kindOf(node) === "number");
    return term.args.filter(isDay).length === 1 && term.args.every((arg) => isDay(arg) || isShift(arg));
  }
  if (["least", "greatest", "coalesce"].includes(term.name)) return term.args.every(isDay);
  return term.type === "date" || DATE_FUNCTIONS.has(term.name);
}

/** Compared with a timestamp, a date stands for its whole day. A cast of the timestamp keeps SQL's midnight. */
function byWholeDays(args: Term[]): Term[] {
  if (!args.some(isDay)) return args;
  return args.map((arg) => (arg.kind === "column" && arg.view === "datetime" ? { ...arg, view: "date" } : arg));
}

/** Reads a literal in the type and format of a column. Undefined if it is no value of that type. */
function readAs(value: Literal, schema: ColumnSchema): Literal | undefined {
  const view = ownView(schema);
  if (view === "text" || value.type === "null" || value.type === view) return value;
  if (view === "boolean") {
    const truth = parseBoolean(value.text);
    return truth === undefined ? undefined : literal("boolean", truth);
  }
  if (value.type !== "text" && value.type !== "number") return value;
  const own = quantityReader({ ...schema, nulls: [] })(value.text);
  const quantity = Number.isNaN(own) && view === "number" ? parseNumber(value.text) : own;
  return Number.isNaN(quantity) ? undefined : literal(view === "date" ? "datetime" : view, quantity);
}

/** The name under which a table holds the cells that a column has in the row before. */
export const previousName = (name: string): string => `previous(${name})`;

export function bind(expression: Expression, columns: readonly Heading[], tableName?: string): Formula {
  const names = columns.map(({ name }) => name);

  const locate = ({ table, name, isPrevious }: ColumnName): Term => {
    if (isPrevious && names.at(-1) !== previousName(names[names.length / 2 - 1])) {
      throw refusal(
        expression,
        "calls previous, which only a rule on histories with an order may do, when they are synthesized; declare " +
          "those with --entity and --order, or leave it out",
      );
    }
    const isOwn = table === undefined || table.toLowerCase() === tableName?.toLowerCase();
    const wanted = [...(table === undefined ? [] : [`${table}.${name}`]), ...(isOwn ? [name] : [])].map((each) =>
      isPrevious ? previousName(each) : each,
    );
    for (const fold of [(text: string) => text, (text: string) => text.toLowerCase()]) {
      for (const spelling of wanted) {
        const found = [...names.keys()].filter((position) => fold(names[position]) === fold(spelling));
        if (found.length === 1) return { kind: "column", position: found[0], view: ownView(columns[found[0]].schema) };
        if (found.length > 1)
          throw refusal(expression, `names ${quote(spelling)}, which fits several columns; rename one of them`);
      }
    }
    const time = clock(wanted[0].toLowerCase());
    if (time) return time;
    throw refusal(
      expression,
      `names the unknown column ${quote(wanted[0])}; ${nearestNames(name, names)}. Text goes in single quotes, and a ` +
        "name with spaces or hyphens in double quotes",
    );
  };

  /** Loads a column as another type. Dates stay dates unless text is wanted. */
  const seenAs = (term: Term, view: View | undefined): Term => {
    if (!view || term.kind !== "column") return term;
    return view === "text" || !isTemporal(columns[term.position].schema.type) ? { ...term, view } : term;
  };

  /** Gives the arguments of a comparison one type, which is that of its first column if the literals fit it. */
  const compared = (name: string, args: readonly Term[]): Term[] => {
    const subject = args.find((arg) => arg.kind === "column");
    if (!subject) return [...args];
    const { name: column, schema } = columns[subject.position];
    const read = args.map((arg) => (arg.kind === "literal" ? readAs(arg, schema) : arg));
    const invalid = args[read.indexOf(undefined)];
    if (invalid?.kind === "literal") {
      if (schema.type === "boolean" && invalid.type === "number") return args.map((arg) => seenAs(arg, "number"));
      if (ORDERINGS.has(name)) {
        const remedy = isTemporal(schema.type) ? "write it as ISO 8601 or as the column does, in quotes" : "correct it";
        const fault = `compares ${quote(column)} with ${quote(invalid.text)}, which is no ${schema.type}`;
        throw refusal(expression, `${fault}; ${remedy}`);
      }
      // The literal may be a word among the numbers or dates, such as "trace", so the comparison is made on text.
      return args.map((arg) =>
        arg.kind === "literal" && arg.type !== "null" ? literal("text", arg.text) : seenAs(arg, "text"),
      );
    }
    const kinds = (read as Term[]).map(kindOf);
    const view = (["number", "boolean"] as const).find((each) => kinds.includes(each));
    return (read as Term[]).map((arg) => seenAs(arg, view));
  };

  const visit = (node: SyntaxTree<ColumnName>): Term => {
    if (node.kind === "literal") return node;
    if (node.kind === "column") return locate(node);
    const { name } = node;
    if (isAggregateName(name)) {
      const remedy = "of several values in one row, take least or greatest";
      throw refusal(
        expression,
        `calls ${quote(name)}, which only a rule of a database may take of a row's children; ${remedy}`,
      );
    }
    const args = node.args.map(visit);
    const viewOf = (i: number): View | undefined => {
      if (LOGIC.has(name) || (name === "case" && i % 2 === 0 && i < args.length - 1)) return "boolean";
      if (name === "cast" && node.type === "boolean") return "boolean";
      if (NUMERIC.has(name)) return "number";
      const isText = (TEXTUAL.has(name) && (i === 0 || name === "||" || name === "concat")) || name.endsWith(" null");
      return isText ? "text" : undefined;
    };
    const seen = args.map((arg, i) => seenAs(arg, viewOf(i)));
    return clock(name) ?? { ...node, args: COMPARISONS.has(name) ? byWholeDays(compared(name, args)) : seen };
  };
  return { sql: expression.sql, what: expression.what, term: seenAs(visit(expression.root), "boolean") };
}
