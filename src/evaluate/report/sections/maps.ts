/** Real and synthetic points side by side. A real point is never drawn where it is, but within a cell of many people. */

import { subsample } from "../../../base/arrays.js";
import { Random } from "../../../base/random.js";
import { findPointColumns, type PointColumns, pointsOf } from "../../../codec/places/fit-points.js";
import { type Box, coverPoints } from "../../../codec/places/quadtree.js";
import type { TypedColumn } from "../../../table/typed.js";
import type { EvaluationSubject } from "../../subject.js";
import { drawMap, type MapPoint } from "../charts.js";
import { FEWEST_ROWS } from "../disclosure.js";
import { percent, shorten } from "../format.js";
import { type Content, html } from "../html.js";
import { aside, named, type Report, type Section } from "../parts.js";

const MOST_DOTS = 1500;
const MOST_MAPS = 6;
const EVERYWHERE: Box = [-Infinity, Infinity, -Infinity, Infinity];

/** (0, 0) stands for "unknown". */
const isOnGlobe = ([longitude, latitude]: MapPoint): boolean =>
  Math.abs(latitude) <= 90 && Math.abs(longitude) <= 360 && (latitude !== 0 || longitude !== 0);

/** One dot for each point of a latitude and a longitude, at random within a cell of at least `least` people. */
function blurredPoints(columns: readonly TypedColumn[], least: number, random: Random): MapPoint[] {
  const { points } = pointsOf(columns, [0, 1]);
  const between = (low: number, high: number): number =>
    (low + random.uniform() * (high - low)) / points.unitsPerDegree;
  return coverPoints(points, EVERYWHERE, least).flatMap(({ box: [south, north, west, east], points: own }) =>
    own.map((): MapPoint => [between(west, east), between(south, north)]),
  );
}

function extentOf(points: readonly MapPoint[], axis: 0 | 1): [number, number] {
  const values = points.map((point) => point[axis]);
  return [Math.min(...values), Math.max(...values)];
}

const spanOf = ([low, high]: readonly number[]): number => high - low;
const pastDateLine = ([longitude, latitude]: MapPoint): MapPoint => [(longitude + 360) % 360, latitude];

function mapsOf({ columns }: EvaluationSubject, pair: PointColumns, random: Random): Content {
  const [latitude, longitude] = pair.map((position) => columns[position].versions);
  // Synthetic points are blurred a little too, since some may be copies.
  const all = [
    blurredPoints([latitude.real, longitude.real], FEWEST_ROWS, random),
    blurredPoints([latitude.synthetic, longitude.synthetic], 1, random),
  ].map((points) => points.filter(isOnGlobe));
  const dots = Math.min(MOST_DOTS, ...all.map(({ length }) => length));
  if (dots === 0) return undefined;
  const plain = all.map((points) => subsample(points, dots));
  const turned = plain.map((points) => points.map(pastDateLine));
  const [real, synthetic] = spanOf(extentOf(turned[0], 0)) < spanOf(extentOf(plain[0], 0)) - 1 ? turned : plain;
  const [x, y] = ([0, 1] as const).map((axis): [number, number] => {
    const [low, high] = extentOf(real, axis);
    const margin = 0.15 * (high - low) || 0.01;
    return [low - margin, high + margin];
  });
  const shown = synthetic.filter(([across, up]) => across >= x[0] && across <= x[1] && up >= y[0] && up <= y[1]);
  const names = [latitude, longitude].map(({ real: { name } }) => name);
  const card = (side: "real" | "synthetic", points: readonly MapPoint[]): Content =>
    html`<figure class="card"><figcaption><b>${named(names[0])}, ${named(names[1])}</b><span>${side}</span></figcaption>
      ${drawMap({ points, x, y, side }, `Map of the ${side} points of ${names.map((name) => shorten(name)).join(" and ")}`)}
      ${points.length < dots && aside(`${percent(100 - (100 * points.length) / dots)} of the points lie outside the map.`)}</figure>`;
  return html`<div class="cards">${card("real", real)}${card("synthetic", shown)}</div>`;
}

export function mapsSection({ subjects, evaluation }: Report): Section {
  const pairs = subjects.flatMap((subject) =>
    findPointColumns(subject.columns.map(({ versions }) => versions.real)).map((pair) => ({ subject, pair })),
  );
  const maps = pairs.slice(0, MOST_MAPS).map(({ subject, pair }, i) => {
    const drawn = mapsOf(subject, pair, new Random(evaluation.seed, "maps", i));
    return drawn && [subjects.length > 1 && html`<h3>${named(subject.relation.name)}</h3>`, drawn];
  });
  return {
    id: "maps",
    title: "Places",
    guide: `Do the synthetic points lie where the real ones do? Both maps have equally many. Each real point is drawn at random within a cell that at least ${FEWEST_ROWS} people share, so sparse areas look blurred or empty.`,
    body: maps.filter(Boolean),
  };
}
