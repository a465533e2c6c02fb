/** What every section is drawn from. */

import type { TypedTable } from "../../table/typed.js";
import type { CheckName, Evaluation, Status, TableEvaluation } from "../evaluation.js";
import { type Content, html } from "./html.js";
import { named } from "./parts.js";

/** Real and synthetic rows whose columns have the same order and the same schemas. */
export interface ReportTable {
  name: string;
  real: TypedTable;
  synthetic: TypedTable;
}

export interface Report {
  evaluation: Evaluation;
  /** In the order of the evaluation's tables. */
  tables: readonly ReportTable[];
}

/** The outcome of a check on a table or a foreign key, if it was made. */
export function statusOf({ evaluation }: Report, name: CheckName, subject?: string): Status | undefined {
  return evaluation.verdict.checks.find((check) => check.name === name && (check.subject ?? subject) === subject)
    ?.status;
}

/** Calls `draw` for each table that is not `kept`, and puts the table's name above the result if there are several. */
export function eachTable({ evaluation }: Report, draw: (table: TableEvaluation, index: number) => Content): Content[] {
  return evaluation.tables.flatMap((table, index) => {
    const body = !table.kept && draw(table, index);
    return body ? [html`${evaluation.tables.length > 1 && html`<h3>${named(table.name)}</h3>`}${body}`] : [];
  });
}
