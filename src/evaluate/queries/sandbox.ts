/** Runs users' queries on a copy of the tables, in a DuckDB that they cannot write to or read files from. */

import type { DuckDBConnection } from "@duckdb/node-api";
import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { causeOf, loadColumns } from "../../expression/engine.js";
import { LOCKED, openDuckDb } from "../../table/duckdb.js";
import { sqlName } from "../../table/sql-quoting.js";
import type { Versions } from "../subject.js";
import { type QueryTable, sqlColumns } from "./sql-table.js";
import type { Workload } from "./workload.js";

/** Each group's number. Without groups the key is "", and a null number has no entry. */
export type Answer = ReadonlyMap<string, number>;

/** The other table functions read files, or change settings even in a locked database. */
const TABLE_FUNCTIONS = ["range", "generate_series", "unnest"];
const MOST_GROUPS = 100_000;
const POLL_MS = 100;

/** Why a query is refused. The message continues a sentence that starts with the query. */
class Refusal extends Error {}

function refuseTableFunctions(node: unknown): void {
  if (typeof node !== "object" || node === null) return;
  const { type, function: call } = node as { type?: unknown; function?: { function_name?: string } };
  if (type === "TABLE_FUNCTION" && !TABLE_FUNCTIONS.includes(call?.function_name ?? "")) {
    throw new Refusal(`calls ${quote(call?.function_name)}, but queries may read only the tables`);
  }
  Object.values(node).forEach(refuseTableFunctions);
}

function callsAny(node: unknown, names: ReadonlySet<unknown>): boolean {
  if (typeof node !== "object" || node === null) return false;
  const { class: kind, function_name: name } = node as { class?: unknown; function_name?: unknown };
  if (kind === "SUBQUERY") return false;
  return (kind === "FUNCTION" && names.has(name)) || Object.values(node).some((each) => callsAny(each, names));
}

/** A SELECT, or a union of several. */
interface SelectNode {
  select_list?: unknown[];
  children?: SelectNode[];
}

/** An aggregate before the last column would be taken for the name of a group. */
function refuseEarlyAggregates({ select_list = [], children = [] }: SelectNode, aggregates: Set<unknown>): void {
  if (callsAny(select_list.slice(0, -1), aggregates)) {
    throw new Refusal("has an aggregate before its last column, but a query may give only one, at its end");
  }
  for (const child of children) refuseEarlyAggregates(child, aggregates);
}

/** Parses a query with DuckDB, which gives a syntax tree only for SELECTs, and refuses anything else. */
async function checkSelect(connection: DuckDBConnection, sql: string): Promise<SelectNode> {
  const reader = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)::VARCHAR", [sql]);
  const tree = JSON.parse(String(reader.getRows()[0][0])) as {
    error_type?: string;
    error_message?: string;
    statements?: { node: SelectNode }[];
  };
  if (tree.error_type === "parser") throw new Error(tree.error_message);
  if (tree.statements?.length !== 1) throw new Refusal("is not a single SELECT, and queries are read-only");
  refuseTableFunctions(tree);
  return tree.statements[0].node;
}

async function readAnswer(connection: DuckDBConnection, sql: string): Promise<Answer> {
  const reader = await connection.streamAndReadUntil(sql, MOST_GROUPS + 1);
  const [rows, cells] = [reader.getRowsJS(), reader.getRows()];
  if (rows.length > MOST_GROUPS)
    throw new Refusal(`gives more than ${counted(MOST_GROUPS, "row")}, so is no aggregate`);
  const answer = new Map<string, number>();
  for (const [i, row] of rows.entries()) {
    const value = row.at(-1);
    if (value === null) continue;
    if (typeof value !== "number" && typeof value !== "bigint") throw new Refusal("must end with a column of numbers");
    const group = cells[i].slice(0, -1).map(String).join("|");
    if (answer.has(group)) throw new Refusal("gives several rows for one group, but must aggregate them");
    if (Number.isFinite(Number(value))) answer.set(group, Number(value));
  }
  return answer;
}

/** Rethrows a failure as the user's, with the query or view that caused it. */
const blame =
  (what: "query" | "view", sql: string) =>
  (error: Error): never => {
    const fault = error instanceof Refusal ? causeOf(error) : `failed (${causeOf(error)})`;
    throw invalidOption(`the ${what} ${quote(sql, 120)} ${fault}; correct it or leave it out`, error);
  };

/** Opens a locked database for the duration of `use`. An abort interrupts its queries. */
async function withSandbox<T>(
  threads: number | undefined,
  run: Run,
  use: (connection: DuckDBConnection) => Promise<T>,
) {
  const { connection, close } = await openDuckDb(threads, LOCKED);
  // An interrupt that comes before its query has started is lost, so it is repeated.
  const timer = setInterval(() => run.signal?.aborted && connection.interrupt(), POLL_MS);
  try {
    return await use(connection);
  } finally {
    clearInterval(timer);
    close();
    // The failure of an interrupted query gives way to the abort.
    await run.pause();
  }
}

/** Refuses anything but single SELECTs on the tables. Must be called on a user's workload before `answerAll`. */
export function checkWorkload({ views, bias, queries }: Workload, run: Run): Promise<void> {
  return withSandbox(1, run, async (connection) => {
    for (const [, sql] of views) await checkSelect(connection, sql).catch(blame("view", sql));
    const listed = await connection.runAndReadAll(
      "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'",
    );
    const aggregates = new Set(listed.getRows().flat());
    for (const { sql } of [...bias, ...queries]) {
      const check = checkSelect(connection, sql).then((node) => refuseEarlyAggregates(node, aggregates));
      await check.catch(blame("query", sql));
      await run.pause();
    }
  });
}

export type Answers = Record<"bias" | "queries", readonly Answer[]>;

export function answerAll(
  workload: Workload,
  tables: QueryTable[],
  version: keyof Versions,
  run: Run,
): Promise<Answers> {
  return withSandbox(run.threads, run, async (connection) => {
    for (const table of tables) await loadColumns(connection, table.name, sqlColumns(table, version), run);
    for (const [name, sql] of workload.views)
      await connection.run(`CREATE TABLE ${sqlName(name)} AS ${sql}`).catch(blame("view", sql));
    const all = [...workload.bias, ...workload.queries];
    const answers: Answer[] = [];
    for (const { sql } of all) {
      run.report(`querying the ${version} data`, answers.length, all.length);
      await run.pause();
      answers.push(await readAnswer(connection, sql).catch(blame("query", sql)));
    }
    return { bias: answers.slice(0, workload.bias.length), queries: answers.slice(workload.bias.length) };
  });
}
