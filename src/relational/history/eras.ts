/** Values that occur only in a part of the observed period, as a price or a team does. A denoiser blurs those edges. */

import { firstAbove, getOrInsert } from "../../base/arrays.js";
import { type Meaning, type Meanings, numberIn } from "../../constraints/history/facts.js";
import type { HistorySpec } from "./spec.js";

/** A value needs so many entities, and chance must have put so many of them outside its era. */
const FEWEST_ENTITIES = 10;
const LEAST_EXPECTED = 10;
const MOST_VALUES = 200;

/** `isShown` says whether the model may hold a column's value. */
export function findEras(
  histories: readonly (readonly Meanings[])[],
  time: number,
  columns: readonly number[],
  isShown: (column: number, value: Meaning) => boolean,
): HistorySpec["eras"] {
  const times = Float64Array.from(histories.flat(), (row) => numberIn(row[time]))
    .filter(Number.isFinite)
    .sort();
  const shareUpTo = (value: number): number => firstAbove(times, value) / times.length;
  return columns.flatMap((column) => {
    const seen = new Map<Meaning, { from: number; to: number; entities: number; entity: number }>();
    for (const [entity, rows] of histories.entries()) {
      for (const row of rows.filter((each) => typeof each[time] === "number")) {
        const at = numberIn(row[time]);
        const own = getOrInsert(seen, row[column], () => ({ from: at, to: at, entities: 0, entity: -1 }));
        [own.from, own.to] = [Math.min(own.from, at), Math.max(own.to, at)];
        [own.entities, own.entity] = [own.entities + Number(own.entity !== entity), entity];
      }
    }
    const spans = [...seen]
      .filter(([value, { from, to, entities }]) => {
        const outside = 1 - shareUpTo(to) + shareUpTo(from - Math.abs(from) * 1e-15 - 1e-12);
        return entities >= FEWEST_ENTITIES && entities * outside >= LEAST_EXPECTED && isShown(column, value);
      })
      .sort((a, b) => b[1].entities - a[1].entities)
      .slice(0, MOST_VALUES)
      .map(([value, { from, to }]): [Meaning, number, number] => [value, from, to]);
    return spans.length > 0 ? { column, spans } : [];
  });
}

/** Whether each of a row's values occurs at its time. */
export function eraTest({ eras, timing }: HistorySpec): (row: Meanings) => boolean {
  const spans = eras.map((era) => new Map(era.spans.map(([value, ...span]) => [value, span])));
  return (row) =>
    eras.every(({ column }, i) => {
      const [span, time] = [spans[i].get(row[column]), numberIn(row[timing?.column ?? -1])];
      return !span || !(time < span[0] || time > span[1]);
    });
}
