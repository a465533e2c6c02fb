/** Runs users' queries on a copy of the tables, in a DuckDB that they cannot write to or read files from. */

import { setTimeout } from "node:timers/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { causeOf } from "../../expression/engine.js";
import { LOCKED, openDuckDb, sqlName } from "../../table/duckdb.js";
import type { TypedTable } from "../../table/typed.js";
import { loadQueryTable, type QueryTable } from "./sql-table.js";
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
function refuseEarlyAggregates(
  { select_list = [], children = [] }: SelectNode,
  aggregates: ReadonlySet<unknown>,
): void {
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

/** Runs `work` on a query, so that an abort interrupts it and an error quotes the query. */
async function guarded<T>(
  connection: DuckDBConnection,
  what: string,
  sql: string,
  work: () => Promise<T>,
  run: Run,
): Promise<T> {
  let isDone = false;
  const result = work();
  const settled = Promise.allSettled([result]).then(() => {
    isDone = true;
  });
  const tick = (): Promise<void> => Promise.race([settled, setTimeout(POLL_MS, undefined, { ref: false })]);
  try {
    for (; !isDone; await tick()) await run.pause();
  } finally {
    for (; !isDone; await tick()) connection.interrupt();
  }
  return result.catch((error: Error) => {
    const cause = causeOf(error);
    const fault = error instanceof Refusal ? cause : `failed (${cause})`;
    throw invalidOption(`${what} ${quote(sql, 120)} ${fault}; correct it or leave it out`, error);
  });
}

/** Refuses anything but single SELECTs on the tables. Must be called on a user's workload before `answerAll`. */
export async function checkWorkload({ views, bias, queries }: Workload, run: Run): Promise<void> {
  const { connection, close } = await openDuckDb(1, LOCKED);
  try {
    for (const [, sql] of views) await guarded(connection, "the view", sql, () => checkSelect(connection, sql), run);
    const listed = await connection.runAndReadAll(
      "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'",
    );
    const aggregates = new Set(listed.getRows().flat());
    for (const { sql } of [...bias, ...queries]) {
      const check = async (): Promise<void> => refuseEarlyAggregates(await checkSelect(connection, sql), aggregates);
      await guarded(connection, "the query", sql, check, run);
    }
  } finally {
    close();
  }
}

export interface Answers {
  readonly bias: readonly Answer[];
  readonly queries: readonly Answer[];
}

export async function answerAll(
  workload: Workload,
  tables: readonly (readonly [QueryTable, TypedTable])[],
  phase: string,
  run: Run,
): Promise<Answers> {
  const { connection, close } = await openDuckDb(run.threads, LOCKED);
  try {
    for (const [layout, table] of tables) await loadQueryTable(connection, layout, table, run);
    for (const [name, sql] of workload.views) {
      await guarded(connection, "the view", sql, () => connection.run(`CREATE TABLE ${sqlName(name)} AS ${sql}`), run);
    }
    const all = [...workload.bias, ...workload.queries];
    const answers: Answer[] = [];
    for (const { sql } of all) {
      run.report(phase, answers.length, all.length);
      answers.push(await guarded(connection, "the query", sql, () => readAnswer(connection, sql), run));
    }
    return { bias: answers.slice(0, workload.bias.length), queries: answers.slice(workload.bias.length) };
  } finally {
    close();
  }
}
