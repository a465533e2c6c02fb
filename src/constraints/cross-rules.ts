/** Reads rules that name several tables: which table each is about, and by which keys it reaches the others. */

import { getOrInsert } from "../base/arrays.js";
import { nearestNames, printable, quote, quoteAll } from "../base/text.js";
import { bind, type Formula, type Heading, type Term } from "../expression/bind.js";
import { checkTypes } from "../expression/evaluate.js";
import type { ColumnName, Expression, SyntaxTree } from "../expression/expression.js";
import { call, nodesOf, refusal } from "../expression/expression.js";
import { type AggregateName, isAggregateName } from "../expression/functions.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isNumeric, isQuantity } from "../table/quantity.js";
import { plainName } from "../table/sql-quoting.js";
import type { ForeignKey } from "./kinds/foreign-key.js";
import { itemNamed, type KeyPaths, type LinkedTable } from "./paths.js";
import { type Aggregate, isAggregate, type RelatedColumn, type Scope } from "./related.js";

/** A rule that is bound to its table, widened with the columns of others that it names. */
export interface CrossRule extends Formula {
  readonly scope: Scope;
  readonly found: boolean;
}

type Tree = SyntaxTree<ColumnName>;
type AggregateCall = Extract<Tree, { kind: "call" }> & { readonly name: AggregateName };

/** A table that a name starts with, and the keys that it then follows. */
interface Place {
  readonly table: LinkedTable;
  readonly path: readonly ForeignKey[];
}

const isAggregateCall = (node: Tree): node is AggregateCall => node.kind === "call" && isAggregateName(node.name);
const isFilter = (node: Tree): boolean => node.kind === "call" && node.name === "filter";

/** A tree's columns and aggregates, without what is inside those. */
function leavesOf(node: Tree): Tree[] {
  if (node.kind === "literal") return [];
  return node.kind === "column" || isAggregateCall(node) ? [node] : node.args.flatMap(leavesOf);
}

const columnsOf = (trees: readonly Tree[]): ColumnName[] =>
  trees.flatMap(leavesOf).filter((node) => node.kind === "column");

const fullName = ({ table, name }: ColumnName): string => (table === undefined ? name : `${table}.${name}`);

/** What a qualifier such as `flights` or `flights.origin` stands for. A table's name may have dots of its own. */
function placeOf(paths: KeyPaths, qualifier: string | undefined): Place | undefined {
  const parts = qualifier?.split(".") ?? [];
  for (let length = parts.length; length > 0; length--) {
    const table = itemNamed(paths.tables, parts.slice(0, length).join("."));
    const path = table && paths.follow(table, parts.slice(length));
    if (table && path) return { table, path };
  }
  return undefined;
}

/** Whether an expression reaches beyond one table. `home` is the table under which a schema declares it. */
export function isAcrossTables(paths: KeyPaths, { root, columns }: Expression, home?: LinkedTable): boolean {
  const places = columns.flatMap(({ table }) => placeOf(paths, table) ?? []);
  const tables = new Set([...(home ? [home] : []), ...places.map(({ table }) => table)]);
  return tables.size > 1 || places.some(({ path }) => path.length > 0) || nodesOf(root).some(isAggregateCall);
}

class RuleReader {
  constructor(
    private readonly paths: KeyPaths,
    private readonly expression: Expression,
  ) {}

  #refuse(fault: string): Error {
    return refusal(this.expression, printable(fault));
  }

  #place(qualifier: string): Place {
    const place = placeOf(this.paths, qualifier);
    if (place) return place;
    const [first, ...steps] = qualifier.split(".");
    if (itemNamed(this.paths.tables, first))
      throw this.#refuse(
        `follows ${quote(steps.join("."))}, which is no path of keys from ${quote(first)}; correct it`,
      );
    const names = this.paths.tables.map(({ name }) => name);
    throw this.#refuse(`names the unknown table ${quote(qualifier)}; ${nearestNames(qualifier, names)}`);
  }

  #tablesIn(trees: readonly Tree[]): LinkedTable[] {
    return [...new Set(columnsOf(trees).flatMap(({ table }) => (table === undefined ? [] : this.#place(table).table)))];
  }

  /** The first of some tables from which keys lead to all the others. */
  #lowest(tables: readonly LinkedTable[]): LinkedTable {
    const lowest = tables.find((own) => tables.every((to) => to === own || this.paths.between(own, to).length > 0));
    if (lowest) return lowest;
    throw this.#refuse(
      `names the tables ${quoteAll(tables.map(({ name }) => name))}, but no keys lead from one of them to the others; ` +
        "a rule may compare a row with its ancestors, or with a count, sum, min or max of its children",
    );
  }

  /** The table that an aggregate runs over, what it takes of each row, and the keys that the rule chooses for it. */
  #partsOf(node: AggregateCall): Place & { value?: Tree; filter?: Tree } {
    const [first, second, ...rest] = node.args.filter((arg) => !isFilter(arg));
    const filter = node.args.flatMap((arg) => (isFilter(arg) && arg.kind === "call" ? arg.args : []))[0];
    const keysOf = (arg?: Tree) => (arg?.kind === "column" ? placeOf(this.paths, fullName(arg)) : undefined);
    const counted = node.name === "count" && keysOf(first);
    if (counted && !second) return { ...counted, filter };
    const chosen = keysOf(second);
    const tables = [...(chosen ? [chosen.table] : []), ...this.#tablesIn(first ? [first] : [])];
    if (tables.length === 0 || rest.length > 0 || (second && !chosen)) {
      const forms = "count(table), or sum(table.column), min(…) or max(…)";
      throw this.#refuse(`does not say over which table ${quote(node.name)} runs; write ${forms}`);
    }
    const place = { table: this.#lowest([...new Set(tables)]), path: chosen?.path ?? [] };
    if (node.name !== "count") return { ...place, value: first, filter };
    return { ...place, filter: filter ? call("and", call("is not null", first), filter) : call("is not null", first) };
  }

  #keyChoices(node: AggregateCall, paths: readonly (readonly ForeignKey[])[]): string {
    const example = (path: readonly ForeignKey[]): string =>
      `${node.name}(${node.name === "count" ? "" : "…, "}${this.paths.spell(path)})`;
    return `choose one by its keys, as in ${paths.map(example).join(" or ")}`;
  }

  /** The table that the rule is about. Bare column names belong to `home`, or else to this one. */
  subject(home?: LinkedTable): LinkedTable {
    const { root } = this.expression;
    const named = [...new Set([...this.#tablesIn([root]), ...(home ? [home] : [])])];
    if (named.length > 0) return this.#lowest(named);
    const [node] = leavesOf(root).filter(isAggregateCall);
    const { table, path } = this.#partsOf(node);
    if (path.length > 0) return this.paths.endOf(table, path);
    const hasColumns = (key: ForeignKey): boolean =>
      columnsOf([root]).every(({ name }) => itemNamed(this.paths.endOf(table, [key]).columns, name));
    const keys = table.keys.some(hasColumns) ? table.keys.filter(hasColumns) : table.keys;
    if (keys.length === 1) return this.paths.endOf(table, keys);
    if (keys.length === 0)
      throw this.#refuse(`runs over table ${quote(table.name)}, which has no foreign key; declare one in a schema`);
    const choices = keys.map((key) => [key]);
    throw this.#refuse(
      `runs over table ${quote(table.name)}, which has several parents; ${this.#keyChoices(node, choices)}`,
    );
  }

  #aggregate(node: AggregateCall, subject: LinkedTable): [Aggregate, ColumnSchema] {
    const { name } = node;
    const { table, path: chosen, value, filter } = this.#partsOf(node);
    const paths = chosen.length > 0 ? [chosen] : this.paths.between(table, subject);
    const between = `from table ${quote(table.name)} to table ${quote(subject.name)}`;
    if (paths.length > 1) throw this.#refuse(`has several paths of keys ${between}; ${this.#keyChoices(node, paths)}`);
    if (paths.length === 0 || this.paths.endOf(table, paths[0]) !== subject)
      throw this.#refuse(`has no path of keys ${between}; ${name} must run over the children of the rule's table`);
    const none: Tree = { kind: "literal", type: "null", text: "" };
    // Both are bound at once, as the arguments of a call. AND reads the filter as a truth value.
    const { scope, term } = this.bindTo(table, call("ifnull", value ?? none, call("and", filter ?? none)), table);
    const argsOf = (node: Term): readonly Term[] => (node.kind === "call" ? node.args : []);
    const [own, test] = [argsOf(term)[0], argsOf(argsOf(term)[1])[0]];
    const schema = own.kind === "column" ? scope.headings[own.position].schema : undefined;
    if (schema && !(name === "sum" ? isNumeric(schema.type) || schema.type === "boolean" : isQuantity(schema.type)))
      throw this.#refuse(`takes the ${name} of a column of type ${quote(schema.type)}; name one of numbers instead`);
    const aggregate = { name, path: paths[0], scope, value: value && own, filter: filter && test };
    const type = name === "count" ? "integer" : "number";
    return [aggregate, schema && name !== "sum" ? schema : { type, nulls: [] }];
  }

  /** The keys from a table to the one that a column is named in. */
  #pathTo({ table, path }: Place, subject: LinkedTable, column: string): readonly ForeignKey[] {
    if (table === subject) return path;
    const paths = this.paths.between(subject, table);
    const between = `from table ${quote(subject.name)} to table ${quote(table.name)}`;
    if (paths.length === 0) throw this.#refuse(`has no path of keys ${between}; name only ancestors there`);
    if (paths.length === 1) return [...paths[0], ...path];
    const choices = paths.map((each) => `${this.paths.spell([...each, ...path])}.${plainName(column)}`);
    throw this.#refuse(`has several paths of keys ${between}; choose one by its keys, as in ${choices.join(" or ")}`);
  }

  bindTo(subject: LinkedTable, root: Tree, home: LinkedTable): { scope: Scope; term: Term } {
    const headings: Heading[] = [...subject.columns];
    const related: RelatedColumn[] = [];
    const names = new Map<string, string>();
    const add = (node: Tree, label: string, make: () => [RelatedColumn, ColumnSchema]): Tree => {
      const identity = JSON.stringify(node);
      if (!names.has(identity)) {
        const [column, schema] = make();
        let name = label;
        while (itemNamed(headings, name)) name += "'";
        names.set(identity, name);
        related.push(column);
        headings.push({ name, schema });
      }
      return { kind: "column", name: names.get(identity) as string };
    };
    const visit = (node: Tree): Tree => {
      if (node.kind === "literal") return node;
      if (isAggregateCall(node)) return add(node, `${node.name}(…)`, () => this.#aggregate(node, subject));
      if (node.kind === "call") return { ...node, args: node.args.map(visit) };
      // `bind` knows names such as current_date, and refuses the others.
      if (node.table === undefined && !itemNamed(home.columns, node.name)) return node;
      const place = node.table === undefined ? { table: home, path: [] } : this.#place(node.table);
      const path = this.#pathTo(place, subject, node.name);
      if (path.length === 0) return { kind: "column", name: node.name };
      const { columns } = this.paths.endOf(subject, path);
      const heading = itemNamed(columns, node.name);
      const known = columns.map(({ name }) => name);
      if (!heading)
        throw this.#refuse(`names the unknown column ${quote(fullName(node))}; ${nearestNames(node.name, known)}`);
      return add(node, fullName(node), () => [{ path, column: columns.indexOf(heading) }, heading.schema]);
    };
    const widened = visit(root);
    const { term } = bind({ ...this.expression, root: widened }, headings, subject.name);
    return { scope: { table: subject.name, width: subject.columns.length, headings, related }, term };
  }
}

async function checkAggregates(formula: Formula, { related }: Scope): Promise<void> {
  const zero: Term = { kind: "literal", type: "number", text: "0" };
  for (const { scope, value, filter } of related.filter(isAggregate)) {
    const isComputed = value !== undefined && value.kind !== "column";
    for (const term of [...(filter ? [filter] : []), ...(isComputed ? [call(">", call("abs", value), zero)] : [])])
      await checkTypes({ ...formula, term }, scope.headings);
    await checkAggregates(formula, scope);
  }
}

/** `home` is the table under which a schema or a model holds the rule. */
export async function readCrossRule(
  paths: KeyPaths,
  expression: Expression,
  { home, found = false }: { home?: LinkedTable; found?: boolean } = {},
): Promise<CrossRule> {
  const reader = new RuleReader(paths, expression);
  const subject = reader.subject(home);
  const rule = { sql: expression.sql, what: expression.what, found };
  const bound = { ...rule, ...reader.bindTo(subject, expression.root, home ?? subject) };
  await checkAggregates(bound, bound.scope);
  await checkTypes(bound, bound.scope.headings);
  return bound;
}

/** Some rules of one table, bound anew to one scope in which each related column stands once. */
export function inOneScope(rules: readonly CrossRule[]): { scope: Scope; rules: Formula[] } {
  const { table, width } = rules[0].scope;
  const [headings, related] = [rules[0].scope.headings.slice(0, width), [] as RelatedColumn[]];
  const positions = new Map<string, number>();
  const identityOf = (column: RelatedColumn): string =>
    JSON.stringify(column, (name, value) => (name === "headings" ? undefined : value));
  const rebind = (term: Term, scope: Scope): Term => {
    if (term.kind === "call") return { ...term, args: term.args.map((arg) => rebind(arg, scope)) };
    if (term.kind === "literal" || term.position < width) return term;
    const column = scope.related[term.position - width];
    const add = (): number => {
      related.push(column);
      return headings.push(scope.headings[term.position]) - 1;
    };
    return { ...term, position: getOrInsert(positions, identityOf(column), add) };
  };
  const rebound = rules.map(({ sql, what, term, scope }) => ({ sql, what, term: rebind(term, scope) }));
  return { scope: { table, width, headings, related }, rules: rebound };
}
