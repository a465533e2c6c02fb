/** What every section is drawn from. */

import type { TypedTable } from "../../table/typed.js";
import type { CheckName, Evaluation, Status, TableEvaluation } from "../evaluation.js";
import type { Charts } from "./charts.js";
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
  tables: readonly ReportTable[];
  charts: Charts;
}

/** The outcome of a check on a table or a foreign key, if it was made. */
export function statusOf({ evaluation }: Report, name: CheckName, subject?: string): Status | undefined {
  return evaluation.verdict.checks.find((check) => check.name === name && (check.subject ?? subject) === subject)
    ?.status;
}

/** What `draw` gives for each table that is not just kept, under the table's name if there are several. */
export function eachTable({ evaluation }: Report, draw: (table: TableEvaluation, index: number) => Content): Content[] {
  return evaluation.tables.flatMap((table, index) => {
    const body = !table.kept && draw(table, index);
    return body ? [html`${evaluation.tables.length > 1 && html`<h3>${named(table.name)}</h3>`}${body}`] : [];
  });
}
