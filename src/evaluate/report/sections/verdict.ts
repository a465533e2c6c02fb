/** The top of the page: the verdict, its checks and the worst columns. */

import { counted } from "../../../base/text.js";
import type { Check, Status } from "../../evaluation.js";
import { STATUSES } from "../../grading.js";
import { optional, percent } from "../format.js";
import { type Content, type Html, html } from "../html.js";
import { aside, badge, folded, meter, named, type Report, table } from "../parts.js";
import { cardId, plottedColumns } from "./columns.js";

const WORST_COLUMNS = 5;
/** The number of checks that are shown before the rest are folded away. */
const MOST_CHECKS = 8;
/** A bar is full at this shape error, or at the worst if that is larger, so that small errors look small. */
const FULL_BAR = 20;

const HEADLINES: Record<Status, string> = {
  pass: "No problem found",
  warn: "Take a closer look before you use this data",
  fail: "This data has problems",
};

function checkList(checks: readonly Check[]): Html {
  const items = checks.map(
    ({ status, subject, message }) =>
      html`<li>${badge(status)}<span>${subject !== undefined && html`<b>${named(subject)}</b>: `}${message}</span></li>`,
  );
  return html`<ul class="checks">${items}</ul>`;
}

function worstColumns(report: Report): Content {
  const { tables } = report.evaluation;
  const worst = tables
    .flatMap((owner, index) => plottedColumns(report, owner).map((entry) => ({ ...entry, owner, index })))
    .filter(({ owner, column }) => !owner.kept && !column.constant)
    .sort((a, b) => b.error.synthetic - a.error.synthetic)
    .slice(0, WORST_COLUMNS);
  if (worst.length === 0) return undefined;
  const held = tables.some(({ rows }) => rows.holdout !== undefined);
  const most = Math.max(FULL_BAR, worst[0].error.synthetic);
  const rows = worst.map(({ owner, index, position, column, error }) => [
    html`<a href="#${cardId(index, position)}">${tables.length > 1 && [named(owner.name), "."]}${named(column.name)}</a>`,
    meter(error.synthetic, most, percent),
    optional(held ? error.holdout : column.noise, percent),
  ]);
  return html`<div class="card"><h2>Worst columns</h2>${table(["Column", "Shape error", held ? "Holdout" : "By chance"], rows)}
    ${aside("Shape error is how far a column's values are from the real ones: 0% is the same spread, 100% no overlap.")}
    ${aside(
      held
        ? "The holdout is real rows that the model never saw, scored as if they were synthetic. It shows what good is."
        : "With no holdout of unseen real rows, errors stand beside what chance alone gives samples of this size.",
    )}</div>`;
}

export function verdictSection(report: Report): Html {
  const { status, summary, checks } = report.evaluation.verdict;
  const sorted = checks.toSorted((a, b) => STATUSES.indexOf(b.status) - STATUSES.indexOf(a.status));
  const rest = sorted.slice(MOST_CHECKS);
  const restPass = rest.every((check) => check.status === "pass");
  return html`<section id="verdict">
    <div class="verdict ${status}"><h2>${badge(status)} ${HEADLINES[status]}</h2><p>${summary}</p></div>
    <div class="lead">${worstColumns(report)}
    <div class="card"><h2>Checks</h2>${checkList(sorted.slice(0, MOST_CHECKS))}
    ${rest.length > 0 && folded(`${counted(rest.length, "more check")}${restPass ? ", all passed" : ""}`, checkList(rest))}
    </div></div></section>`;
}
