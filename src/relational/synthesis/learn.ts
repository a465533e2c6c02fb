/** Learns one table of a planned database. The result depends on the real rows, the seed and the table's name alone. */

import { clamp, countCodes, indices, rowsWhere } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { byIdentity, crossCounts, follow, type Grouping } from "../../constraints/grouping.js";
import { NO_KEY } from "../../constraints/keys.js";
import { checkWhere } from "../../synthesizer/conditions/read.js";
import {
  type FitSettings,
  fitTable,
  type TrainingChoices,
  type TrainingSummary,
  trainingRowCount,
  untrainedModel,
} from "../../synthesizer/fit.js";
import type { TypedTable } from "../../table/typed.js";
import { findAffinities } from "../affinity.js";
import { ignoring } from "../features.js";
import { asInput, trainGuide } from "../guide.js";
import { codecChoices } from "../history/spec.js";
import { contextOf, ownGroupings, partnerGroupings } from "./context.js";
import { findMarginals } from "./cross-table-marginals.js";
import { findHubShares } from "./hubs.js";
import type { DatabasePlan } from "./plan.js";
import type { TableRows, Tables } from "./rows.js";
import { isDrawn, unsampledKeys } from "./rules.js";
import type { AffinitySpec, LearnedTable } from "./spec.js";
import { modeOf } from "./summaries.js";
import { readWhere } from "./synthesis.js";

const MOST_FAMILY_AFFINITIES = 3;
const MOST_OTHER_AFFINITIES = 6;
/** For forbidden levels. It is stricter than in completion, as siblings are not independent and all rows are new. */
const LEAST_EXPECTED = 10;
/** A table with so many modelled columns gets a preset's whole budget. */
const WIDE_TABLE = 16;

/** The cells of the contingency table of rows and their partners that hold any row. */
function countPairs(own: Grouping, partner: Grouping, partnerOf: Int32Array): AffinitySpec["pairs"] {
  const paired = rowsWhere(partnerOf.length, (row) => partnerOf[row] >= 0);
  return [...crossCounts(own, follow(partner, partnerOf), paired)].flatMap((count, cell): AffinitySpec["pairs"] =>
    count > 0 ? [[Math.floor(cell / partner.size), cell % partner.size, count]] : [],
  );
}

/** The share of sibling pairs whose partners agree beyond chance. */
function agreementOf(family: Grouping, partner: Grouping, partnerOf: Int32Array): number {
  const rows = indices(partnerOf.length).filter((row) => partnerOf[row] >= 0);
  const groups = Int32Array.from(rows, (row) => partner.groupOf[partnerOf[row]]);
  const parentOf = Int32Array.from(rows, (row) => family.groupOf[row]);
  return clamp(modeOf(groups, partner.size, parentOf, countCodes(parentOf, family.size)).resemblance, 0, 1) || 0;
}

/** What predicts a row's parent: its siblings' parents, and what is known of the row. The strongest come first. */
async function learnAffinities(tables: Tables, rows: TableRows, link: number, run: Run): Promise<AffinitySpec[]> {
  const { links } = rows.spec;
  const parent = tables[links[link].parent];
  const partnerOf = rows.parents[link].map((row) => (row === NO_KEY ? parent.count : row));
  const [owns, partners] = [ownGroupings(tables, rows, link), partnerGroupings(tables, parent)];
  const isEarly = rows.earlyLinks.includes(link);
  const families = isEarly ? [follow(byIdentity(tables[links[0].parent].count), rows.parents[0])] : [];
  const bySiblings = await findAffinities(families, [byIdentity(parent.count + 1), ...partners], partnerOf, run);
  const storable = partners.slice(0, partners.length - parent.earlyLinks.length);
  // The first grouping only decides how rows are thinned.
  const byFeatures = await findAffinities([byIdentity(rows.count), ...owns], storable, partnerOf, run);
  return [...bySiblings.slice(0, MOST_FAMILY_AFFINITIES), ...byFeatures.slice(0, MOST_OTHER_AFFINITIES)]
    .sort((a, b) => b.gain - a.gain)
    .map(({ own, partner, trust }) => ({
      own: owns.includes(own) ? owns.indexOf(own) : undefined,
      partner: partners.includes(partner) ? partners.indexOf(partner) : undefined,
      trust: owns.includes(own) ? trust : agreementOf(own, partner, partnerOf),
      pairs: owns.includes(own) ? countPairs(own, partner, partnerOf) : [],
    }));
}

/** A narrow table has less to learn than a wide one with as many rows. */
function stepsFor({ spec }: TableRows, settings: TrainingChoices): number {
  const { preset } = settings;
  if (spec.kept || spec.rowCount === 0) return 0;
  // A history has its past to learn from, however narrow it is.
  if (spec.history) return preset.steps(trainingRowCount(spec.rowCount, settings));
  const drawn = indices(spec.columns.length).filter((position) => isDrawn(spec, position)).length;
  const most = preset.steps(Number.POSITIVE_INFINITY) * clamp(drawn / WIDE_TABLE, 1 / WIDE_TABLE, 1);
  return Math.min(preset.steps(trainingRowCount(spec.rowCount, settings)), Math.round(most));
}

/** The table and the settings that a table's model is fitted with, before its share of the budget is known. */
function fitting(plan: DatabasePlan, rows: TableRows, choices: TrainingChoices): [TypedTable, FitSettings] {
  const { spec, index, table } = rows;
  const settings = {
    ...choices,
    name: spec.name,
    key: [...choices.key, spec.name],
    phase: `learning ${spec.name}`,
    keys: unsampledKeys(spec),
    hidden: [...indices(spec.columns.length).subarray(spec.shown)],
    codecs: spec.history && codecChoices(spec.history, spec.shown),
    // The numbers of a history are set from the rows before it.
    ...(spec.history && { skipsEqualities: true }),
    rules: plan.rules[index],
    ignoreFacts: plan.ignoreFacts[index],
    isAlone: !plan.isSplit,
  };
  return [ignoring(table, (position) => spec.filled.includes(position)), settings];
}

/** Refuses a condition that no row can meet, before any table is trained. */
export async function checkDatabaseWhere(
  plan: DatabasePlan,
  sql: string,
  settings: TrainingChoices,
  run: Run,
): Promise<void> {
  const specs = plan.tables.map(({ spec }) => spec);
  const rows = plan.tables[(await readWhere(specs, sql)).table];
  if (!rows.spec.kept)
    await checkWhere((await untrainedModel(...fitting(plan, rows, settings), run)).untrained, sql, run);
}

/** `settings.seconds` is shared among all tables. */
export async function learnTable(
  plan: DatabasePlan,
  name: string,
  settings: TrainingChoices,
  run: Run,
): Promise<LearnedTable & { training?: TrainingSummary }> {
  const { tables } = plan;
  const { preset, seconds } = settings;
  const rows = tables.find(({ spec }) => spec.name === name) as TableRows;
  if (rows.spec.kept || rows.count === 0) return { spec: rows.spec };
  const links = [];
  for (const [i, link] of rows.spec.links.entries()) {
    const affinities = rows.earlyLinks[0] === i ? [] : await learnAffinities(tables, rows, i, run);
    const hubShares = rows.earlyLinks.includes(i) && findHubShares(tables[link.parent], rows.parents[i]);
    links.push({ ...link, affinities, ...(hubShares && { hubShares }) });
  }
  const [table, fit] = fitting(plan, rows, settings);
  const { key } = fit;
  const ties = rows.spec.history ? [] : await findMarginals(tables, rows, new Random(...key, "ties"), run);
  const spec = { ...rows.spec, links, ties };

  const budget = stepsFor(rows, settings);
  const timeShare = budget / tables.reduce((total, other) => total + stepsFor(other, settings), 0);
  // No controller could steer a history, and a discriminator would judge rows that are yet to be fitted to theirs.
  const own = spec.history ? { ...preset, takesContext: true, discriminator: undefined } : preset;
  const stepsAfter = tables
    .slice(tables.indexOf(rows) + 1)
    .map((other) => stepsFor(other, settings))
    .reduce((total, steps) => total + (steps && (settings.steps ?? steps)), settings.stepsAfter ?? 0);
  const limits = { preset: { ...own, steps: () => budget }, seconds: seconds && seconds * timeShare, stepsAfter };
  const context = rows.earlyLinks.length > 0 ? contextOf(tables, rows) : undefined;
  const { model, training } = await fitTable(table, { ...fit, ...limits, ...(context && asInput(context, own)) }, run);
  if (!context || model.isConstant) return { spec, model, training };
  const guiding = { preset, key, leastExpected: LEAST_EXPECTED };
  return { spec, model, training, guide: await trainGuide(model, rows.table, context, guiding, run) };
}
