/**
 * Parsing one SQL expression. DuckDB's tree is rebuilt from the few kinds of node that are allowed, and only SQL that is
 * written from those nodes ever runs, so an expression from a schema or a model can do nothing but compute.
 */

import { invalidOption, type RelddpmError } from "../base/error.js";
import { nearestNames, printable, quote } from "../base/text.js";
import { withEngine } from "./engine.js";
import { FUNCTIONS, isAggregateName, TYPES } from "./functions.js";

export interface ColumnName {
  readonly table?: string;
  readonly name: string;
  /** Whether it is the cell of the row before, in a history. */
  readonly isPrevious?: true;
}

/** A `datetime` or `time` is in milliseconds. */
export interface Literal {
  readonly kind: "literal";
  readonly type: "text" | "number" | "boolean" | "null" | "datetime" | "time";
  readonly text: string;
}

/** Operators are calls too. A cast is a call of "cast" or "try_cast" with a `type`. */
interface Call<Leaf> {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly SyntaxTree<Leaf>[];
  readonly type?: string;
}

export type SyntaxTree<Leaf> = Literal | Call<Leaf> | (Leaf & { readonly kind: "column" });

export interface Expression {
  readonly sql: string;
  /** What messages call it: "the rule", "the condition". */
  readonly what: string;
  readonly root: SyntaxTree<ColumnName>;
  readonly columns: readonly ColumnName[];
}

export function call<Leaf>(name: string, ...args: SyntaxTree<Leaf>[]): Call<Leaf> {
  return { kind: "call", name, args };
}

/** A tree's nodes, each before its arguments. */
export function nodesOf<Leaf>(tree: SyntaxTree<Leaf>): SyntaxTree<Leaf>[] {
  return tree.kind === "call" ? [tree, ...tree.args.flatMap((arg) => nodesOf(arg))] : [tree];
}

/** The error for an expression that cannot be used. `fault` follows its text, and ends in a remedy. */
export function refusal({ what, sql }: Pick<Expression, "what" | "sql">, fault: string): RelddpmError {
  return invalidOption(`${what} ${quote(sql, 200)} ${fault}`);
}

type Operand = "left" | "right" | "input" | "lower" | "upper" | "child" | "else_expr" | "type_expr";

/** The fields of DuckDB's nodes that are read. */
interface Parsed extends Record<Operand, Parsed> {
  class: string;
  type: string;
  alias?: string;
  column_names: string[];
  literal?: { kind: string; text?: string };
  function_name: string;
  qualified_name?: { path: string[] };
  arguments?: { name?: string; expression: Parsed }[];
  children?: Parsed[];
  case_checks: { when_expr: Parsed; then_expr: Parsed }[];
  type_name: string;
  try_cast?: boolean;
  distinct?: boolean;
  filter?: Parsed | null;
}

interface Reply {
  error_type?: string;
  error_message?: string;
  position?: string;
  statements?: { node: { type: string; select_list?: Parsed[]; [clause: string]: unknown } }[];
}

const OPERATORS: Readonly<Record<string, string>> = {
  CONJUNCTION_AND: "and",
  CONJUNCTION_OR: "or",
  OPERATOR_NOT: "not",
  OPERATOR_IS_NULL: "is null",
  OPERATOR_IS_NOT_NULL: "is not null",
  OPERATOR_COALESCE: "coalesce",
  COMPARE_IN: "in",
  COMPARE_EQUAL: "=",
  COMPARE_NOTEQUAL: "<>",
  COMPARE_LESSTHAN: "<",
  COMPARE_LESSTHANOREQUALTO: "<=",
  COMPARE_GREATERTHAN: ">",
  COMPARE_GREATERTHANOREQUALTO: ">=",
  COMPARE_NOT_DISTINCT_FROM: "is",
  COMPARE_DISTINCT_FROM: "is not",
};
const LITERALS: Readonly<Record<string, Literal["type"]>> = {
  STRING: "text",
  INTEGER: "number",
  NUMERIC: "number",
  BOOLEAN: "boolean",
};
const PREFIX = "SELECT ";
const LONGEST = 50_000;
const DEEPEST = 200;

function rebuild(node: Parsed, refuse: (fault: string) => RelddpmError, depth = 0): SyntaxTree<ColumnName> {
  if (depth > DEEPEST) throw refuse("is nested too deeply; split it up");
  const inner = (child: Parsed): SyntaxTree<ColumnName> => rebuild(child, refuse, depth + 1);
  const unsupported = (thing: string): RelddpmError =>
    refuse(`has ${thing}, but may use only the columns of one row, values, operators and simple functions`);
  if (Object.hasOwn(OPERATORS, node.type)) {
    return call(OPERATORS[node.type], ...(node.children ?? [node.left, node.right]).map(inner));
  }
  if (node.type === "COMPARE_NOT_IN") return call("not", inner({ ...node, type: "COMPARE_IN" }));
  switch (node.class) {
    case "COLUMN_REF": {
      const path = node.column_names;
      return { kind: "column", name: path[path.length - 1], table: path.slice(0, -1).join(".") || undefined };
    }
    case "CONSTANT": {
      const kind = node.literal?.kind ?? "NULL";
      const type = kind.includes("NULL") ? "null" : LITERALS[kind];
      if (!type) throw unsupported("a value of an unknown kind");
      return { kind: "literal", type, text: node.literal?.text ?? "" };
    }
    case "BETWEEN": {
      const subject = inner(node.input);
      if (nodesOf(subject).length > DEEPEST) throw refuse("is nested too deeply; split it up");
      return call("and", call(">=", subject, inner(node.lower)), call("<=", subject, inner(node.upper)));
    }
    case "CASE": {
      const branches = node.case_checks.flatMap(({ when_expr, then_expr }) => [when_expr, then_expr]);
      return call("case", ...[...branches, node.else_expr].map(inner));
    }
    case "CAST": {
      const name = String(node.type_expr.type_name).toLowerCase();
      if (!TYPES.has(name)) throw unsupported(`a cast to ${quote(name)}`);
      const isDecimal = name === "decimal" || name === "numeric";
      const sizes = (node.type_expr.children ?? []).map((size) => Number(size.literal?.text) || 0);
      const type = isDecimal ? `decimal(${sizes.length > 0 ? sizes.slice(0, 2) : "38, 9"})` : name;
      return { ...call(node.try_cast ? "try_cast" : "cast", inner(node.child)), type };
    }
    case "FUNCTION": {
      const name = node.function_name.toLowerCase();
      const path = node.qualified_name?.path ?? [];
      if (name === "previous") {
        const [column, other] = (node.arguments ?? []).map(({ expression }) => inner(expression));
        if (column?.kind === "column" && !column.isPrevious && !other) return { ...column, isPrevious: true };
        throw refuse("calls previous with something other than one column; write it as previous(column)");
      }
      const isAggregate = isAggregateName(name);
      if (!(isAggregate || FUNCTIONS.has(name)) || path.slice(0, -1).some((schema) => schema !== "main")) {
        const words = [...FUNCTIONS].filter((known) => /^\w/.test(known));
        throw refuse(`calls ${quote(name)}, which is not among the functions allowed; ${nearestNames(name, words)}`);
      }
      if (node.distinct || (node.filter && !isAggregate)) throw unsupported(node.distinct ? "DISTINCT" : "FILTER");
      const filter = node.filter ? [call("filter", inner(node.filter))] : [];
      return call(name, ...(node.arguments ?? []).map(({ expression }) => inner(expression)), ...filter);
    }
    default:
      throw unsupported({ SUBQUERY: "a subquery", STAR: "a star", WINDOW: "a window" }[node.class] ?? "other SQL");
  }
}

/** An extract of the expression, with a caret under the character at `place`. */
function pointAt(sql: string, place: number): string {
  const start = Math.max(0, place - 60);
  const show = (text: string): string => printable(text.replace(/\s/g, " "));
  const before = show(sql.slice(start, place));
  return `\n  ${before}${show(sql.slice(place, place + 30))}\n  ${" ".repeat(before.length)}^`;
}

function isEmpty(clause: unknown): boolean {
  return !clause || (typeof clause === "object" && Object.values(clause).every(isEmpty));
}

/** DuckDB's latest parse trees as JSON, since every sample of a model reads its rules anew. */
const parsed = new Map<string, string>();
const MOST_PARSED = 256;

async function parseTreeOf(sql: string): Promise<Reply> {
  const tree =
    parsed.get(sql) ??
    (await withEngine(async (connection) => {
      const reader = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)::VARCHAR", [PREFIX + sql]);
      return String(reader.getRows()[0][0]);
    }));
  if (parsed.set(sql, tree).size > MOST_PARSED) parsed.delete(parsed.keys().next().value as string);
  return JSON.parse(tree);
}

export async function parseExpression(sql: string, what: string): Promise<Expression> {
  const refuse = (fault: string): RelddpmError => refusal({ sql, what }, fault);
  if (sql.length > LONGEST || sql.includes("\0")) throw refuse("is too long, or is not text; shorten it");
  const reply = await parseTreeOf(sql);
  if (reply.error_type === "parser") {
    const place = Math.max(0, Math.min(sql.length, Number(reply.position ?? Number.POSITIVE_INFINITY) - PREFIX.length));
    throw refuse(
      `cannot be read at character ${place + 1} (${printable(String(reply.error_message).slice(0, 120))}); text goes ` +
        `in single quotes, and a name with spaces or a keyword in double quotes${pointAt(sql, place)}`,
    );
  }
  const statement = reply.statements?.[0]?.node ?? { type: "" };
  const { type, select_list: list, from_table: from, aggregate_handling, ...clauses } = statement;
  const others = Object.entries(clauses).filter(([name]) => !name.startsWith("query_location"));
  const isAlone = Object(from).type === "EMPTY" && others.every(([, clause]) => isEmpty(clause));
  if (reply.statements?.length !== 1 || list?.length !== 1 || !isAlone || list[0].alias) {
    throw refuse('is not a single expression; write what would follow WHERE, with names that have spaces in "quotes"');
  }
  const root = rebuild(list[0], refuse);
  return { sql, what, root, columns: nodesOf(root).filter((node) => node.kind === "column") };
}
