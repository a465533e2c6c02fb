/** The facts of the real rows, and how many synthetic rows break each. */

import { counted } from "../../../base/text.js";
import type { FactEvaluation } from "../../evaluation.js";
import { STATUSES } from "../../grading.js";
import { optional, percent, shorten, whole } from "../format.js";
import { type Content, html } from "../html.js";
import { badge, eachTable, folded, type Report, type Section, table } from "../parts.js";

/** Beyond so many facts, those that no row breaks are folded away. */
const MOST_OPEN = 4;

function factTable(facts: readonly FactEvaluation[]): Content {
  const held = facts.some(({ broken }) => broken.holdout !== undefined);
  return table(
    ["Fact", "Rows that break it", "Share", ...(held ? ["Holdout"] : []), "Result"],
    facts.map(({ text, rows, broken, status }) => [
      html`<code>${shorten(text, 200)}</code>`,
      whole(rows),
      html`<b>${percent(broken.synthetic)}</b>`,
      ...(held ? [optional(broken.holdout, percent)] : []),
      badge(status),
    ]),
  );
}

export function factsSection(report: Report): Section {
  return {
    id: "facts",
    title: "Facts",
    guide: html`Could the synthetic rows exist? Each fact holds in every real row, and chance would have broken it: within
      a row, across tables, or from one row of a history to the next. A fact fails if more rows break it than unseen real
      rows might. For a formula, one is enough.`,
    body: eachTable(report, ({ facts = [] }) => {
      const sorted = facts.toSorted(
        (a, b) => STATUSES.indexOf(b.status) - STATUSES.indexOf(a.status) || b.rows - a.rows,
      );
      const open = Math.max(MOST_OPEN, facts.filter(({ rows }) => rows > 0).length);
      const rest = sorted.slice(open);
      return (
        facts.length > 0 && [
          factTable(sorted.slice(0, open)),
          rest.length > 0 && folded(`${counted(rest.length, "more fact")}, which no row breaks`, factTable(rest)),
        ]
      );
    }),
  };
}
