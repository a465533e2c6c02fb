/** Checks that the parts of a database's model fit each other, as those of a file may not. */

import { sum } from "../../base/arrays.js";
import { buildCodec } from "../../codec/codecs.js";
import { idsOf } from "../../constraints/polymorphic.js";
import { historyFits } from "../history/spec.js";
import { contextOf } from "./context.js";
import { TableRows, type Tables } from "./rows.js";
import { type LearnedTable, type LinkSpec, parentKeyOf, type RelationSpec, type SourceSpec } from "./spec.js";

const within = ({ columns }: RelationSpec, ...positions: readonly number[]): boolean =>
  positions.every((position) => position < columns.length);

function linkFits(specs: readonly RelationSpec[], index: number, link: LinkSpec, at: number): boolean {
  const [spec, parent] = [specs[index], specs[link.parent]];
  const { columns, histogram, rivals, contrasts, agreements, tree, counter } = link;
  const compared = [...contrasts, ...agreements].flatMap(({ link: other }) => other ?? []);
  const earlier = [...(rivals?.links ?? []), ...compared];
  return (
    parent !== undefined &&
    (link.parent >= index || at === 0 || spec.links[at - 1].parent < index) &&
    (!spec.kept || parent.kept !== undefined) &&
    idsOf(link).length === parentKeyOf(link, parent).length &&
    parentKeyOf(link, parent).length > 0 &&
    parentKeyOf(link, parent).every((position) => position < parent.shown) &&
    columns.length === link.spellings.length &&
    within(spec, ...columns, tree?.depth ?? 0, counter?.column ?? 0) &&
    within(parent, link.count, ...link.summaries, ...agreements.map(({ partner }) => partner)) &&
    (tree !== undefined) === (link.parent === index) &&
    earlier.every((other) => other < at) &&
    contrasts.every(({ link: other }) => spec.links[other].parent === link.parent) &&
    agreements.every(({ link: other, own }) =>
      within(other === undefined ? spec : specs[spec.links[other].parent], own),
    ) &&
    sum(histogram.map(([, parents]) => parents)) === parent.rowCount &&
    histogram.every(([count], i) => i === 0 || count > histogram[i - 1][0]) &&
    link.nulls + sum(histogram.map(([count, parents]) => count * parents)) <= spec.rowCount &&
    (parent.rowCount > 0 || link.nulls === spec.rowCount)
  );
}

function sourceFits(specs: readonly RelationSpec[], index: number, { path, column }: SourceSpec): boolean {
  let at = index;
  for (const link of path) {
    if (!(specs[at].links[link]?.parent < at)) return false;
    at = specs[at].links[link].parent;
  }
  return within(specs[at], column);
}

function tableFits({ spec, model, guide }: LearnedTable): boolean {
  const { columns, kept, rowCount } = spec;
  const featured = spec.traits.flatMap((codec) => buildCodec(codec).columns);
  return (
    spec.shown <= columns.length &&
    within(spec, ...spec.primaryKey, ...spec.unique.flat(), ...spec.filled, ...featured) &&
    (spec.partialKeys ?? []).every((key) => within(spec, ...key.columns)) &&
    (kept?.cells.length ?? columns.length) === columns.length &&
    (kept?.cells ?? []).every((cells) => cells.length === rowCount) &&
    (model === undefined) === (kept !== undefined || rowCount === 0) &&
    (model?.spec.columns.length ?? columns.length) === columns.length &&
    (model?.spec.rowCount ?? rowCount) === rowCount &&
    (guide === undefined || (model?.isConstant === false && spec.links.length > 0))
  );
}

function factsFit(specs: readonly RelationSpec[], index: number): boolean {
  const spec = specs[index];
  const sources = [
    ...spec.copies.map(({ source }) => source),
    ...spec.gaps.flatMap(({ sources, uppers = [] }) => [...sources, ...uppers]),
  ];
  return (
    [...spec.copies, ...spec.gaps, ...spec.totals].every(({ column }) => within(spec, column)) &&
    (!spec.history ||
      (spec.links[0]?.parent < index &&
        historyFits(spec.history, spec.columns.length, specs[spec.links[0].parent].columns.length))) &&
    spec.gaps.every(({ gap }) => within(spec, gap)) &&
    sources.every((source) => sourceFits(specs, index, source)) &&
    (spec.serials ?? []).every(({ column, order, link }) => within(spec, column, order) && link < spec.links.length) &&
    spec.totals.every(
      ({ child, link, factors, extreme }) =>
        specs[child]?.links[link]?.parent === index &&
        within(specs[child], ...factors) &&
        (!extreme || factors.length === 1),
    )
  );
}

function guideFits(tables: Tables, rows: TableRows, { model, guide }: LearnedTable): boolean {
  if (!model || !guide) return model?.spec.context === undefined || model.isConstant;
  if (rows.earlyLinks.length === 0) return false;
  const { conditions, groupings } = contextOf(tables, rows);
  const levelCounts = model.diffusion.layout.slots.map((slot) => (slot.kind === "code" ? slot.prior.length : 0));
  if (conditions.width !== (guide.spec.match?.conditionWidth ?? model.spec.context?.means.length)) return false;
  return guide.spec.exclusions.every(
    ({ part, grouping, possible }) =>
      grouping < groupings.length && possible.every(([, flags]) => flags.length === levelCounts[part]),
  );
}

/** Returns what is wrong with tables whose fields each have the right form, if anything. */
export function findDatabaseFault(learned: readonly LearnedTable[]): string | undefined {
  const specs = learned.map(({ spec }) => spec);
  if (new Set(specs.map(({ name }) => name)).size < specs.length) return "two of its tables have one name";
  if (!learned.every(tableFits)) return "the parts of a table do not match its columns";
  const keysFit = specs.every(({ links }, index) => links.every((link, at) => linkFits(specs, index, link, at)));
  if (!keysFit) return "its keys do not match its tables";
  if (!specs.every((_, index) => factsFit(specs, index))) return "its facts do not match its tables";
  const tables = specs.map((spec, index) => TableRows.blank(spec, index, 0));
  for (const rows of tables) rows.parents = rows.spec.links.map(() => new Int32Array());
  const isKnown = ({ parent, fertility, hubShares = [] }: LinkSpec): boolean =>
    [...fertility.map(([by]) => by), ...hubShares.map(({ grouping }) => grouping)].every(
      (by) => by < tables[parent].features.groupings.length,
    );
  const fits = tables.every((rows) => rows.spec.links.every(isKnown) && guideFits(tables, rows, learned[rows.index]));
  return fits ? undefined : "its controllers do not match its tables";
}
