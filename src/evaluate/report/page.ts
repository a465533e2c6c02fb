/** An evaluation as one HTML page that needs no script, makes no request and shows no real row. */

import { createHash } from "node:crypto";
import { sum } from "../../base/arrays.js";
import { counted } from "../../base/text.js";
import { LeakCheck } from "../../pii/leaks.js";
import { isLookup } from "../../relational/synthesis/lookups.js";
import type { TableEvaluation } from "../evaluation.js";
import { FEWEST_ROWS, SMALLEST_SHARE } from "./disclosure.js";
import { shorten } from "./format.js";
import { Html, html } from "./html.js";
import { named, type Report, type Section } from "./parts.js";
import { attacksSection } from "./sections/attacks.js";
import { columnsSection } from "./sections/columns.js";
import { factsSection } from "./sections/facts.js";
import {
  detectorSection,
  privacySection,
  queriesSection,
  trendsSection,
  usefulnessSection,
} from "./sections/figures.js";
import { historiesSection } from "./sections/histories.js";
import { mapsSection } from "./sections/maps.js";
import { relationshipsSection } from "./sections/relationships.js";
import { verdictSection } from "./sections/verdict.js";
import { STYLE } from "./style.js";

function policy(): Html {
  const hash = createHash("sha256").update(STYLE).digest("base64");
  return new Html(`default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`);
}

function sizes(tables: readonly TableEvaluation[]): string {
  const rows = (["real", "synthetic", "holdout"] as const)
    .filter((side) => tables.some((table) => table.rows[side] !== undefined))
    .map((side) => counted(sum(tables.map((table) => table.rows[side] ?? 0)), `${side} row`));
  return [counted(sum(tables.map((table) => table.columns.length)), "column"), ...rows].join(" · ");
}

function notesSection({ evaluation: { tables, notes } }: Report): Section {
  const items = [
    ...notes.map((note) => html`<li>${note}</li>`),
    ...tables.flatMap((table) =>
      table.notes.map((note) => html`<li>${tables.length > 1 && html`<b>${named(table.name)}</b>: `}${note}</li>`),
    ),
  ];
  return {
    id: "notes",
    title: "Notes",
    guide: "What was not measured, and what the figures do not say.",
    body: items.length > 0 ? [html`<ul class="notes">${items}</ul>`] : [],
  };
}

export function renderReport(report: Report): string {
  const { evaluation } = report;
  const sections = [
    factsSection,
    columnsSection,
    trendsSection,
    mapsSection,
    historiesSection,
    detectorSection,
    privacySection,
    attacksSection,
    usefulnessSection,
    relationshipsSection,
    queriesSection,
    notesSection,
  ]
    .map((section) => section(report))
    .filter(({ body }) => body.length > 0);
  const subject =
    evaluation.tables.length === 1 ? evaluation.tables[0].name : counted(evaluation.tables.length, "table");
  const title = `Synthetic data report${subject === "" ? "" : `: ${shorten(subject)}`}`;
  const page = html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy()}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    <title>${title}</title>
    <style>${new Html(STYLE)}</style>
    </head>
    <body>
    <header><h1>${title}</h1><p>${sizes(evaluation.tables)}</p></header>
    <main>
    ${verdictSection(report)}
    <nav aria-label="Sections">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav>
    ${sections.map(
      ({ id, title, guide, body }) =>
        html`<section id="${id}"><h2>${title}</h2><p class="guide">${guide}</p>${body}</section>`,
    )}
    </main>
    <footer><p><b>What this page withholds.</b> It shows no real row, and no value of an id, a name or free text. A value
    is named only if at least ${FEWEST_ROWS} real rows, and ${100 * SMALLEST_SHARE}% of all, hold it; the rest are pooled
    as <i>other</i>. Axes end at round numbers that no extreme decides, and a bar of fewer than ${FEWEST_ROWS} real rows
    is joined to its neighbour or marked “few”. Names of tables and columns are shown.
    ${sections.some(({ id }) => id === "histories") && "A drawing of a real history is cut to a common length, and has no id, date or number: only bands and common categories."}</p>
    <p>Made by <code>relddpm evaluate</code> with seed ${evaluation.seed}.</p></footer>
    </body>
    </html>
    `.source;
  const tables = report.subjects.map(({ relation }) => relation);
  new LeakCheck(
    tables.map((table) => ({ name: table.name, columns: table.real.columns, isKept: isLookup(table) })),
  ).checkData(page, "the report");
  return page;
}
