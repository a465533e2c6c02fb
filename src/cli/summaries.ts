/** What the commands that train or generate print at their end. */

import { type Comparison, describeGain } from "../api/comparison.js";
import type { CompleteSummary } from "../api/complete.js";
import type { FitSummary } from "../api/fit.js";
import type { ImputeSummary } from "../api/impute.js";
import type { OversampleSummary } from "../api/oversample.js";
import type { Sampled } from "../api/pipeline/sample.js";
import type { ModelReport, TableReport } from "../api/pipeline/train.js";
import type { ReportSummary } from "../api/report.js";
import type { SampleSummary } from "../api/sample.js";
import type { SynthesizeSummary } from "../api/synthesize.js";
import { sum } from "../base/arrays.js";
import { counted, printable, quote, quoteAll } from "../base/text.js";
import { describeStatement } from "../privacy/describe.js";
import type { TrainingSummary, UnmodelledColumn } from "../synthesizer/fit.js";
import type { ConditionSummary } from "../synthesizer/where.js";
import { FAKES } from "../table/column-schema.js";
import { alignColumns, present } from "./columns.js";

function treatmentOf({ type, fake, minCount, content }: UnmodelledColumn): string {
  if (type === "ignore") return "is ignored, and left empty";
  if (type === "id") return "gets new identifiers";
  if (content === "prose") return "gets new text from the words and phrases that many people wrote";
  if (content === "json" && minCount === undefined)
    return "keeps the structure of its JSON, and gets fake values in it";
  if (content === "json")
    return "has the fields of its JSON modelled, without rare values, and with fake ids and personal ones";
  const values = fake ? `fake ${FAKES[fake]}` : "fake text";
  if (minCount === 1) return `gets ${values} in place of ids, secrets and personal values`;
  return minCount === undefined
    ? `gets ${values}`
    : `gets ${values} for values of fewer than ${counted(minCount, "person", "people")}, and for personal ones`;
}

/** A line for each column that gets fake values or is ignored. */
function describeUnmodelled(training: TrainingSummary | undefined, table?: string): string[] {
  const owner = table === undefined ? "" : ` of table ${quote(table)}`;
  return (training?.unmodelled ?? []).map((column) => `Column ${quote(column.name)}${owner} ${treatmentOf(column)}.`);
}

/** A table of histories has several trainings, so no one number of steps repeats its run. */
function describeTraining(training: TrainingSummary | undefined, isAlone = true): string[] {
  if (!training) return [];
  const { steps, stoppedBy, rules = [], excerptRows, shortSteps, sieveKeeps } = training;
  const found = rules.filter((rule) => rule.found).map(({ sql }) => `  ${printable(sql)}`);
  const checked = excerptRows ? "the sampled rows" : "all real rows";
  const repeat = isAlone ? ` (--steps ${steps} repeats the run)` : "";
  const reasons = {
    steps: "",
    validation: `, and stopped before memorising${repeat}`,
    time: `, as --max-time allowed${repeat}`,
  };
  const rejection =
    !!sieveKeeps &&
    `A discriminator keeps ${Math.round(100 * sieveKeeps)}% of the drawn rows, and prefers those that look real.`;
  return present(
    !!excerptRows && `The table is large, so training and rules saw a sample of ${counted(excerptRows, "row")}.`,
    !!shortSteps && `Rows come from a distilled sampler of ${shortSteps} steps; --sampler long takes the full one.`,
    found.length > 0 && [`These rules hold in ${checked}, and are kept (--no-find-rules drops them):`, ...found],
    steps > 0 && present(`Trained for ${counted(steps, "step")}${reasons[stoppedBy]}.`, rejection),
  );
}

function percent(share: number): string {
  return `${Number((100 * share).toPrecision(2)).toLocaleString("en-US", { maximumSignificantDigits: 2 })}%`;
}

function describeCondition({ sql, share, knownColumns, controllers, acceptance }: ConditionSummary): string {
  const isRejecting = acceptance < 1 || knownColumns.length + controllers === 0;
  const ways = present(
    knownColumns.length > 0 && `known cells (${quoteAll(knownColumns)})`,
    controllers > 0 && counted(controllers, "trained controller"),
    isRejecting && `rejection, keeping ${percent(acceptance)} of the draws`,
  );
  return `${quote(sql, 200)} matches about ${percent(share)} of the data, and was met by ${ways.join(" and ")}.`;
}

const KEPT = { lookup: "kept: a lookup table", asked: "kept", given: "given" };

function describeTable({ name, realRows, rows = realRows, kept, training }: TableReport, width: number): string {
  const notes = present(
    counted(rows, "row"),
    rows !== realRows && kept !== "given" && `from ${realRows.toLocaleString("en-US")}`,
    kept && KEPT[kept],
    !!training?.steps && `trained for ${counted(training.steps, "step")}`,
  );
  return `  ${printable(name).padEnd(width)}  ${notes.join(", ")}`;
}

function describeDatabase({ tables = [], facts = [] }: Partial<ModelReport>): string[] {
  const width = Math.max(0, ...tables.map(({ name }) => printable(name).length));
  const lookups = tables.filter(({ kept }) => kept === "lookup").map(({ name }) => name);
  const rules = tables.flatMap(({ name, training }) => (training?.rules ?? []).map(({ sql }) => `${name}: ${sql}`));
  const across = tables.flatMap(({ rulesAcross = [] }) => rulesAcross);
  const held = [...across, ...facts.map(({ text }) => text), ...rules].map((text) => `  ${printable(text)}`);
  return present(
    tables.map((table) => describeTable(table, width)),
    lookups.length > 0 && `The rows of ${quoteAll(lookups, 20)} are the real ones; --no-keep generates them too.`,
    held.length > 0 && ["These hold in generated rows:", ...held],
    tables.flatMap(({ name, training }) => describeUnmodelled(training, name)),
  );
}

function describeHistory({ history, entities }: Partial<ModelReport & Sampled>): string[] {
  if (!history)
    return entities === undefined ? [] : [`They are the rows of ${counted(entities, "entity", "entities")}.`];
  const { entity, order, constant = [] } = history;
  const count = entities ?? history.entities;
  const kind = order === undefined ? counted(count, "group") : counted(count, "history", "histories");
  return present(
    `${entities === undefined ? "The real rows" : "They"} form ${kind} by ${quoteAll(entity)}` +
      `${order === undefined ? "" : `, in the order of ${quote(order)}`} (--no-histories draws rows independently).`,
    constant.length > 0 && `Constant for each: ${quoteAll(constant, 20)}.`,
  );
}

/** What follows the first line of a summary: the tables of a database, how conditions were met, and the training. */
function details(summary: Partial<ModelReport & Sampled>): string[] {
  const { conditions = [], rules = [], training } = summary;
  // Rules that were found in this run are listed with the training.
  const others = rules.filter((sql) => !training?.rules?.some((rule) => rule.found && rule.sql === sql));
  return [
    ...describeHistory(summary),
    ...describeDatabase(summary),
    ...conditions.map(describeCondition),
    ...others.map((sql) => `The rule ${quote(sql, 200)} was applied.`),
    ...describeUnmodelled(training),
    ...describeTraining(training, !summary.history),
    ...(summary.privacy ? describeStatement(summary.privacy) : []),
  ];
}

export function describeFit(summary: FitSummary): string[] {
  return [`Learned ${summary.privacy ? "about " : ""}${counted(summary.realRows, "row")}.`, ...details(summary)];
}

export function describeSample(summary: SampleSummary): string[] {
  const { rows, shard, parts, reusedParts } = summary;
  const reused = reusedParts ? `, ${reusedParts} of them from an earlier run` : "";
  const division = parts === undefined ? shard && `, as shard ${shard}` : ` in ${counted(parts, "part")}${reused}`;
  const draws = summary.drawColumn && `, in draws that are numbered in ${quote(summary.drawColumn)}`;
  return [`Generated ${counted(rows, "row")}${division ?? draws ?? ""}.`, ...details(summary)];
}

function describeReport({ heldOutPeople, evaluation: { verdict } }: ReportSummary): string[] {
  const faults = verdict.checks.filter(({ status, topic }) => status !== "pass" && topic === "privacy");
  return [
    `The report is against ${counted(heldOutPeople, "person", "people")} who were set aside. ${verdict.summary}`,
    ...faults.map(({ status, subject, message }) =>
      printable(`  ${status}: ${subject ? `${subject}: ` : ""}${message}`),
    ),
  ];
}

export function describeSynthesis(summary: SynthesizeSummary): string[] {
  const { rows, realRows, report } = summary;
  return present(
    `Generated ${counted(rows, "row")} from ${summary.privacy ? "about " : ""}${counted(realRows, "real row")}.`,
    details(summary),
    report && describeReport(report),
  );
}

const MOST_CLASSES_SHOWN = 12;

function describeComparison({ repeats, trainingRows, rareShare, tuned, summary }: Comparison): string[] {
  const rows = tuned.map(({ title, prAuc, f1, calibrationError, corrected, gains }) => [
    title,
    ...[prAuc, f1, calibrationError, corrected.calibrationError].map((score) => score.toFixed(3)),
    gains ? describeGain(gains.prAuc) : "",
  ]);
  const [trees] = tuned.filter(({ method }) => method === "relddpm");
  return [
    `Tuned classifiers on held-out rows, over ${repeats} folds of ${counted(trainingRows, "training row")}, with 95% intervals:`,
    ...alignColumns([["", "PR-AUC", "F1", "ECE", "corrected", "relddpm's gain in PR-AUC"], ...rows]),
    summary,
    `The smallest class is ${rareShare.toFixed(3)} of the rows. After oversampling, boosted trees give it a mean probability ` +
      `of ${trees.meanProbability.toFixed(3)}, or ${trees.corrected.meanProbability.toFixed(3)} when corrected by the factors. ECE is the expected calibration error.`,
  ];
}

function describeCorrection({ selective, guidance }: OversampleSummary): string {
  const remedy =
    selective || guidance !== 1
      ? "Calibrate it on real rows that were not oversampled: the factors correct it only with --guidance 1."
      : "Multiply each class's probability by its factor, and rescale them to add up to 1.";
  return `A classifier of the output overrates the classes that got new rows. ${remedy}`;
}

export function describeOversampling(summary: OversampleSummary): string[] {
  const { label, newRows, realRows, classes, training, comparison } = summary;
  const shown = classes
    .slice(0, MOST_CLASSES_SHOWN)
    .map((each) => [
      String(each.value),
      each.realRows,
      each.newRows,
      Number(each.probabilityFactor.toPrecision(3)).toString(),
    ]);
  return present(
    `Generated ${counted(newRows, "row")} to balance ${counted(realRows, "real row")}.`,
    alignColumns([[label, "real", "new", "factor"], ...shown]),
    classes.length > shown.length && `  and ${counted(classes.length - shown.length, "more class", "more classes")}`,
    details({ training }),
    classes.some(({ varied }) => varied) &&
      "The new rows of a small class are variations of its real rows, so they are as personal as those.",
    comparison && describeComparison(comparison),
    newRows > 0 && describeCorrection(summary),
  );
}

const MOST_COLUMNS_SHOWN = 20;

export function describeImputation({ realRows, rows, columns, drawColumn, training }: ImputeSummary): string[] {
  const shown = columns.slice(0, MOST_COLUMNS_SHOWN).map(({ name, filled }) => [name, filled]);
  return present(
    `Filled ${counted(sum(columns.map(({ filled }) => filled)), "null")} in a table of ${counted(realRows, "row")}.`,
    shown.length > 0 && alignColumns([["column", "filled"], ...shown]),
    columns.length > shown.length && `  and ${counted(columns.length - shown.length, "more column")}`,
    drawColumn && `The output holds ${counted(rows / realRows, "imputation")}, numbered in ${quote(drawColumn)}.`,
    describeTraining(training),
  );
}

export function describeCompletion({ dryRun, newRows, tables }: CompleteSummary): string[] {
  if (dryRun) return [];
  const trained = ({ training }: (typeof tables)[number]): string =>
    describeTraining(training && { ...training, rules: [] }).join(" ");
  const found = tables.flatMap(({ name, training }) =>
    (training?.rules ?? []).flatMap(({ sql, found }) => (found ? `  ${printable(`${name}: ${sql}`)}` : [])),
  );
  return [
    `Generated ${counted(newRows, "row")}.`,
    ...alignColumns([
      ["table", "real", "new", ""],
      ...tables.map((table) => [table.name, table.realRows, table.newRows, trained(table)]),
    ]),
    ...(found.length > 0
      ? ["These rules hold in all real rows, and are kept (--no-find-rules drops them):", ...found]
      : []),
    ...tables.flatMap(({ name, training }) => describeUnmodelled(training, name)),
  ];
}
