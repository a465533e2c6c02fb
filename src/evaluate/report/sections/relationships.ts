/** Keys, children per parent, and trends across each foreign key. */

import { sum } from "../../../base/arrays.js";
import type { RelationshipEvaluation } from "../../evaluation.js";
import { mergeSmallBins } from "../disclosure.js";
import { decimals, optional, percent, score, whole } from "../format.js";
import { type Content, html } from "../html.js";
import type { ValueShare } from "../levels.js";
import { pairMaps } from "../pair-maps.js";
import type { Report } from "../parts.js";
import { badge, errorTile, LEGEND, levelBars, named, type Section, statusOf, table, tile, tiles } from "../parts.js";

/** Bands with few real parents are merged, so that no single parent with many children can be seen. */
function childBands({ childrenPerParent: { bands } }: RelationshipEvaluation, parents: number): ValueShare[] {
  const counts = bands.map((band) => Math.round((band.real * parents) / 100));
  return mergeSmallBins(counts)
    .map(({ start, end }) => {
      const joined = bands.slice(start, end);
      const [{ from }, { to }] = [bands[start], bands[end - 1]];
      return {
        label: to === undefined ? `${whole(from)} or more` : to === from ? whole(from) : `${whole(from)}–${whole(to)}`,
        real: sum(joined.map((band) => band.real)),
        synthetic: sum(joined.map((band) => band.synthetic)),
      };
    })
    .filter((level) => level.real + level.synthetic > 0);
}

function foreignKey(report: Report, relationship: RelationshipEvaluation): Content {
  const { key, parent, orphans, childrenPerParent, wrongCounts, trendError, pairs, detector } = relationship;
  const { mean, shapeError } = childrenPerParent;
  const parents = report.evaluation.tables.find(({ name }) => name === parent)?.rows.real ?? 0;
  const bands = childBands(relationship, parents);
  return [
    html`<h3>${named(key)} <span class="faint">→</span> ${named(parent)}</h3>`,
    tiles(
      tile("Orphan rows", orphans, whole, { status: statusOf(report, "orphans", key), beside: { real: orphans.real } }),
      tile("Mean children", mean, decimals(2), { beside: { real: mean.real } }),
      errorTile("Error in child counts", shapeError, [childrenPerParent], statusOf(report, "childCounts", key)),
      wrongCounts !== undefined && tile("Parents off their expected count", { synthetic: wrongCounts }, whole),
      errorTile("Trend error across the key", trendError, pairs, statusOf(report, "crossTrends", key), {
        "keys shuffled": relationship.shuffledTrendError,
      }),
      tile("Detector of joined rows", detector?.auc, score, {
        status: statusOf(report, "joinedDetector", key),
        beside: { "either table alone": detector?.apart, ideal: 0.5 },
      }),
    ),
    bands.length > 1 &&
      html`<figure class="card narrow"><figcaption><b>Parents by their number of children</b></figcaption>
        ${levelBars(bands)}${LEGEND}</figure>`,
    pairMaps(pairs, true),
  ];
}

export function relationshipsSection(report: Report): Section {
  const { tables, relationships } = report.evaluation;
  const keys = tables.flatMap(({ name, rows, kept, shapeError, primaryKeyFaults }) => {
    if (primaryKeyFaults === undefined && tables.length === 1) return [];
    const status = statusOf(report, "primaryKey", name);
    const faults = [optional(primaryKeyFaults, whole), " ", status && badge(status)];
    const shape = kept ? "kept as it is" : optional(shapeError?.synthetic, percent);
    return [[named(name), whole(rows.real), whole(rows.synthetic), shape, faults]];
  });
  return {
    id: "relationships",
    title: relationships.length > 0 ? "Relationships" : "Keys",
    guide: [
      "A primary key should never be missing or repeated.",
      relationships.length > 0 &&
        html` An orphan is a row whose foreign key names no parent. Parents should have as many children as real ones
          do, and the parent's columns (along the bottom of each map) should go with the child's (down the side) as in
          the real data. “Keys shuffled” is the error left if the children are assigned to random parents.`,
    ],
    body: [
      table(["Table", "Real rows", "Synthetic rows", "Shape error", "Missing or repeated primary keys"], keys),
      ...relationships.map((relationship) => foreignKey(report, relationship)),
    ].filter(Boolean),
  };
}
