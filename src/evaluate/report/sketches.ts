/**
 * A few real and synthetic histories side by side. A sketch of a real history must not lead to its person, so it has no
 * id, no date and no exact length, a number appears only as its band, and a category only if many entities have it.
 */

import { firstAbove, indices } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { countLevels, type Field, numberField } from "../../ml/frame.js";
import { sortedPresent } from "../../ml/statistics.js";
import { mentionIn } from "../../pii/mentions.js";
import { cellAt } from "../../table/column.js";
import { eachStep } from "../../table/histories/rows.js";
import { lengthsOf } from "../histories/wholes.js";
import { mapSides, type Sides } from "../sides.js";
import type { EvaluationSubject, SideHistories, SubjectColumn } from "../subject.js";
import { FEWEST_ROWS, isCommon } from "./disclosure.js";
import { shorten } from "./format.js";
import { type Content, type Html, html } from "./html.js";
import { isWidespread } from "./levels.js";
import { aside, named } from "./parts.js";

const HISTORIES = 5;
const MOST_STEPS = 30;
const MOST_COLUMNS = 6;
/** A number is drawn as one of so many bands, each with an equal share of the real values. */
const BANDS = 5;
/** The style sheet has a colour for so many levels. */
const NAMED_LEVELS = 5;
/** With fewer real entities than this, a sketch might be recognised. */
const FEWEST_ENTITIES = 3 * FEWEST_ROWS;

/** Draws the values of one history's first rows, out of `steps`. */
type Pen = (values: Float64Array, steps: number) => Content;

/** The first rows of a few histories, drawn at random among those that reach `steps` rows, or else the longest. */
function chooseHistories({ sequences }: SideHistories, steps: number, random: Random): Uint32Array[] {
  const lengths = lengthsOf(sequences).map((length) => Math.min(length, steps));
  const chosen = random
    .shuffle(indices(lengths.length))
    .sort((a, b) => lengths[b] - lengths[a])
    .subarray(0, HISTORIES);
  return Array.from(chosen, (entity) => sequences.rows.subarray(sequences.starts[entity]).subarray(0, lengths[entity]));
}

const across = (step: number, steps: number): string => ((100 * step) / steps).toFixed(1);

function bandPen(real: Field): Pen {
  const sorted = sortedPresent(real.values);
  const edges = Float64Array.from(
    indices(BANDS),
    (i) => sorted[Math.floor(((i + 1) * sorted.length) / BANDS)] ?? Infinity,
  );
  return (values, steps) => {
    const path = Array.from(values, (value, step) => {
      if (Number.isNaN(value)) return "";
      const height = 22 - (20 * firstAbove(edges, value)) / (BANDS - 1);
      const isJoined = step > 0 && !Number.isNaN(values[step - 1]);
      return `${isJoined ? "V" : `M${across(step, steps)} `}${height}H${across(step + 1, steps)}`;
    });
    return html`<path d="${path.join("")}"/>`;
  };
}

/** The labels of the commonest levels, as far as the page may name them. Levels are numbered by their frequency. */
function nameLevels({ versions, fields }: SubjectColumn, { entities }: SideHistories): string[] {
  const { values } = (fields as Sides<Field>).real;
  const labels: string[] = [];
  for (const [level, count] of countLevels((fields as Sides<Field>).real)
    .subarray(0, -1)
    .subarray(0, NAMED_LEVELS)
    .entries()) {
    const cell = cellAt(versions.real, values.indexOf(level));
    const isShared = isCommon(count, values.length) && isWidespread((row) => values[row] === level, entities);
    if (!isShared || mentionIn(cell)) break;
    labels.push(String(cell));
  }
  return labels;
}

/** Each of `count` levels has a lane of its own, in the order of the legend. The last lane is for all others. */
function levelPen(count: number): Pen {
  const lane = 22 / (count + 1);
  return (values, steps) =>
    Array.from(values, (level, step) => {
      if (Number.isNaN(level)) return undefined;
      const tone = level < count ? level : "other";
      return html`<rect class="level-${tone}" x="${across(step, steps)}" y="${(1 + lane * Math.min(level, count)).toFixed(1)}" width="${across(1, steps)}" height="${lane.toFixed(1)}"/>`;
    });
}

/** The time since the row before, for each row. */
function gapsOf({ sequences, times = new Float64Array() }: SideHistories): Field {
  const gaps = times.map(() => Number.NaN);
  eachStep(sequences, (before, row) => {
    gaps[row] = times[row] - times[before];
  });
  return numberField("Time since the row before", gaps);
}

/** The share of the steps in which a column changes from one value to another. */
function changesOf({ values }: Field, { sequences }: SideHistories): number {
  let changes = 0;
  eachStep(sequences, (before, row) => {
    changes += Number(Math.abs(values[before] - values[row]) > 0);
  });
  return changes / values.length;
}

export function drawSketches({ histories, columns }: EvaluationSubject, seed: number): Content {
  if (histories?.order === undefined) return undefined;
  const { sides, order, entity } = histories;
  const lengths = lengthsOf(sides.real.sequences).sort().reverse();
  if (lengths.length < FEWEST_ENTITIES)
    return aside(`No history is drawn: with fewer than ${FEWEST_ENTITIES} real ones, a drawing might be recognised.`);
  // Many real histories are this long, and all that are drawn are cut to it.
  const steps = Math.min(MOST_STEPS, lengths[Math.max(FEWEST_ENTITIES - 1, Math.floor(lengths.length / 10))]);
  if (steps < 2) return undefined;
  const chosen = mapSides(sides, (own, side) => chooseHistories(own, steps, new Random(seed, "sketches", side)));

  const card = (fields: Sides<Field>, pen: Pen, legend?: Content): Html => {
    const sketches = (["real", "synthetic"] as const).map((side) => {
      const drawn = chosen[side].map((rows) =>
        pen(
          Float64Array.from(rows, (row) => fields[side].values[row]),
          steps,
        ),
      );
      return html`<div class="${side}"><span>${side}</span>${drawn.map(
        (marks) => html`<svg viewBox="0 0 100 24" preserveAspectRatio="none" aria-hidden="true">${marks}</svg>`,
      )}</div>`;
    });
    return html`<figure class="card"><figcaption><b>${named(fields.real.name)}</b></figcaption>
      <div class="sketches" role="img" aria-label="Real and synthetic histories of ${shorten(fields.real.name)}">${sketches}</div>${legend}</figure>`;
  };
  const cardOf = (column: SubjectColumn, fields: Sides<Field>): Content => {
    if (fields.real.kind === "number") return card(fields, bandPen(fields.real));
    const labels = nameLevels(column, sides.real);
    const key = (tone: number | string, label: Content): Html =>
      html`<span><i class="key level-${tone}"></i> ${label}</span>`;
    const legend = [
      labels.map((label, level) => key(level, html`<bdi>${shorten(label, 24)}</bdi>`)),
      fields.real.levels > labels.length && key("other", html`<i>other</i>`),
    ];
    return labels.length > 0 && card(fields, levelPen(labels.length), html`<p class="legend">${legend}</p>`);
  };

  const gaps = mapSides(sides, gapsOf);
  const isIrregular = new Set(sortedPresent(gaps.real.values)).size > 1;
  // A cell that stays the same would describe the person, and not the history.
  const cards = columns.flatMap((column, position) => {
    const { fields, versions } = column;
    const isShown = fields && position !== order && !entity.includes(position) && versions.real.schema.type !== "text";
    return isShown && changesOf(fields.real, sides.real) >= 0.02 ? [{ column, fields }] : [];
  });
  const drawn = [
    isIrregular && card(gaps, bandPen(gaps.real)),
    ...cards.slice(0, 2 * MOST_COLUMNS).map(({ column, fields }) => cardOf(column, fields)),
  ]
    .filter(Boolean)
    .slice(0, MOST_COLUMNS);
  return (
    drawn.length > 0 && [
      html`<div class="cards">${drawn}</div>`,
      aside(
        `The first ${steps} rows of ${HISTORIES} real and ${HISTORIES} unrelated synthetic histories, the same in every card. ` +
          "A line shows in which fifth of the real values a number lies, categories lie from top to bottom as their legend lists them, and a blank is a null.",
      ),
    ]
  );
}
