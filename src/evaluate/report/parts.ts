/** The pieces that sections are built from. */

import { clamp, mean } from "../../base/arrays.js";
import type { CheckName, Evaluation, Figure, Status, TableEvaluation } from "../evaluation.js";
import type { EvaluationSubject } from "../subject.js";
import { type Formatter, percent, shorten } from "./format.js";
import { type Content, type Html, html } from "./html.js";
import type { ValueShare } from "./levels.js";

export interface Report {
  evaluation: Evaluation;
  /** The rows, in the order of the evaluation's tables. */
  subjects: readonly EvaluationSubject[];
}

export interface Section {
  id: string;
  title: string;
  /** How to read the section. */
  guide: Content;
  /** A section with nothing in it is left out. */
  body: readonly Content[];
}

const BADGES: Record<Status, [sign: string, word: string]> = {
  pass: ["✓", "Pass"],
  warn: ["!", "Warning"],
  fail: ["✕", "Fail"],
};

export function badge(status: Status): Html {
  const [sign, word] = BADGES[status];
  return html`<span class="badge ${status}"><span aria-hidden="true">${sign}</span> ${word}</span>`;
}

/** A table or column name, isolated from the writing direction of the text around it. */
export function named(name: string): Html {
  return html`<bdi>${shorten(name)}</bdi>`;
}

interface TileOptions {
  status?: Status;
  /** Further figures to compare with, by name. */
  beside?: Record<string, number | undefined>;
}

/** A metric of the synthetic rows in large type, above its baselines. */
export function tile(title: string, figure: Figure | undefined, format: Formatter, options: TileOptions = {}): Content {
  if (figure === undefined) return undefined;
  const others = Object.entries({ holdout: figure.holdout, ...options.beside }).map(
    ([name, value]) => value !== undefined && html`<span>${name} <b>${format(value)}</b></span> `,
  );
  return html`<div class="tile"><div class="title">${title}</div>
    <div class="value">${format(figure.synthetic)} ${options.status && badge(options.status)}</div>
    <div class="beside">${others}</div></div>`;
}

/** The mean error of some columns or pairs. Without a holdout, its baseline is their expected sampling noise. */
export function errorTile(
  title: string,
  error: Figure | undefined,
  parts: readonly { noise?: number; shapeError?: Figure; trendError?: Figure }[],
  status?: Status,
  others?: TileOptions["beside"],
): Content {
  const noises = parts.flatMap(({ noise }) => noise ?? []);
  const chance = error?.holdout === undefined && noises.length > 0 ? mean(noises) : undefined;
  // One bad column or pair fails a check, however good the mean is.
  const errors = parts.flatMap((part) => (part.shapeError ?? part.trendError)?.synthetic ?? []);
  const worst = errors.length > 1 ? errors.reduce((a, b) => Math.max(a, b)) : undefined;
  return tile(title, error, percent, { status, beside: { chance, ...others, "worst synthetic": worst } });
}

export function tiles(...contents: Content[]): Html {
  return html`<div class="tiles">${contents}</div>`;
}

/** The first cell of a row names it, and the others are figures. */
export function table(head: readonly Content[], rows: readonly (readonly Content[])[], caption?: Content): Content {
  if (rows.length === 0) return undefined;
  const body = rows.map(
    ([name, ...cells]) => html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  return html`<table class="figures">${caption !== undefined && html`<caption>${caption}</caption>`}
    <thead><tr>${head.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead><tbody>${body}</tbody></table>`;
}

const width = (value: number, most: number): string => `${clamp((100 * value) / (most || 1), 0, 100).toFixed(1)}%`;

/** A figure with a bar in front of it, which is full at `most`. */
export function meter(value: number, most: number, format: Formatter): Html {
  return html`<span class="meter"><svg aria-hidden="true"><rect width="${width(value, most)}" height="100%"/></svg>
    <b>${format(value)}</b></span>`;
}

export const LEGEND = html`<p class="legend"><span><i class="key real"></i> Real (filled)</span>
  <span><i class="key synthetic"></i> Synthetic (outlined)</span></p>`;

/** A bar chart that is also a table, so that long labels stay readable and every share is written out. */
export function levelBars(levels: readonly ValueShare[]): Html {
  const most = Math.max(...levels.flatMap(({ real = 0, synthetic }) => [real, synthetic]));
  const rows = levels.map(
    ({ label, pooled, real, synthetic }) => html`<tr>
      <th scope="row">${pooled ? html`<i>(${label})</i>` : html`<bdi>${shorten(label, 36)}</bdi>`}</th>
      <td><svg aria-hidden="true"><rect class="real" width="${width(real ?? 0, most)}" height="16"/><rect class="synthetic" y="4" width="${width(synthetic, most)}" height="8"/></svg></td>
      <td>${real === undefined ? "few" : percent(real)}</td><td>${percent(synthetic)}</td></tr>`,
  );
  const short = levels.every(({ label }) => label.length <= 7);
  return html`<table class="levels${short && " short"}">
    <thead><tr><td></td><td></td><th scope="col">real</th><th scope="col">synth.</th></tr></thead>
    <tbody>${rows}</tbody></table>`;
}

export function folded(summary: Content, body: Content): Html {
  return html`<details><summary>${summary}</summary>${body}</details>`;
}

export function aside(text: Content): Html {
  return html`<p class="aside">${text}</p>`;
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
