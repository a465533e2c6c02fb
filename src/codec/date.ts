/**
 * Dates, timestamps and times: a state, as for numbers, then ranks for the day and the time of day, and codes for the
 * weekday, the month, a usual day of the month and the zone. The rank places a day, and the codes move it nearby.
 */
import { clamp, sum } from "../base/arrays.js";
import { buildCells, type Cell } from "../table/column.js";
import { type DatePattern, type Moment, parseDatePattern, readMoment, writeMoment } from "../table/date-pattern.js";
import { levelFinder } from "./category.js";
import { type Codec, choiceOf, type Encoded, type Level, type Part } from "./codec.js";
import { type Demand, phaseOf, settleDay } from "./cycles.js";
import { dateScale, momentAt } from "./date-scale.js";
import { type DateSpec, packTime, unpackTime } from "./date-summary.js";
import { quantiles } from "./quantiles.js";
import { surveyValues } from "./survey.js";

/** One side of an ordinary value, which has a part unless it is the same in all rows. */
interface Aspect {
  readonly parts: Part[];
  /** Takes the moment of each distinct cell: null for one that has a state, and undefined for an unknown one. */
  encode(moments: readonly (Moment | null | undefined)[], codes: Uint32Array): Encoded;
  /** Undefined where the draw says nothing. */
  decode(draw: number): Cell | undefined;
}

function rankAspect({ bins, step }: DateSpec["days"], valueIn: (moment: Moment) => number): Aspect {
  const { ranksOf, valueAt } = quantiles(bins, step);
  return {
    parts: bins.length > 1 || bins.some(([low, high]) => low < high) ? [{ kind: "rank" }] : [],
    encode(moments, codes) {
      const ranks = moments.map((moment) => (moment ? ranksOf(valueIn(moment)) : [0, 1]));
      const bound = (side: number): Float32Array => Float32Array.from(codes, (code) => ranks[code][side]);
      return { kind: "rank", low: bound(0), high: bound(1) };
    },
    decode: valueAt,
  };
}

/** Rows with a state have a level of their own, the last. */
function codeAspect(levels: readonly Level[], stateRows: number, cellIn: (moment: Moment) => Cell): Aspect {
  const find = levelFinder(levels);
  return {
    parts: levels.length > 1 ? choiceOf(stateRows > 0 ? [...levels, { count: stateRows }] : levels) : [],
    encode(moments, codes) {
      const found = moments.map((moment) => (moment ? find(cellIn(moment)) : moment === null ? levels.length : -1));
      return { kind: "code", codes: Int32Array.from(codes, (code) => found[code]) };
    },
    decode: (draw) => levels[draw]?.cell,
  };
}

export function dateCodec(spec: DateSpec): Codec {
  const { states, hours, zones } = spec;
  const [[firstDay, firstTime], [lastDay, lastTime]] = spec.range;
  const pattern = parseDatePattern(spec.format) as DatePattern;
  const stateRows = sum(states.map(({ count }) => count));
  const ordinary = zones.length > 0 ? [{ count: sum(zones.map(({ count }) => count)) }] : [];
  const choice = choiceOf([...states, ...ordinary]);
  const allowed: Demand = Object.fromEntries(
    spec.cycles.map(({ cycle, levels }) => [cycle, new Set(levels.map(({ cell }) => cell))]),
  );
  const usual = allowed.date ?? new Set();
  const drawn = spec.cycles.filter((cycle) => cycle.drawn);
  const aspects = [
    rankAspect(spec.days, ({ day }) => day),
    rankAspect(spec.times, ({ time }) => packTime(time, hours)),
    codeAspect(zones, stateRows, ({ zone }) => zone),
    ...drawn.map(({ cycle, levels }) => codeAspect(levels, stateRows, ({ day }) => phaseOf(cycle, day, usual))),
  ];
  const modelled = aspects.filter(({ parts }) => parts.length > 0);

  const keyOf = (moment: Moment | undefined): string | undefined => moment && `${moment.day} ${moment.time}`;
  const findState = levelFinder(states);
  const masses = new Map(states.map(({ cell }, state) => [keyOf(readMoment(cell, pattern)), state]));

  /** Takes what each aspect decodes to. */
  const compose = ([rawDay, packed, zone = zones[0].cell, ...phases]: (Cell | undefined)[]): Moment => {
    const time = unpackTime(Number(packed), hours);
    const limits = [firstDay + Number(time < firstTime), lastDay - Number(time > lastTime)] as const;
    if (limits[0] > limits[1]) return { day: lastDay, time: lastTime, zone: String(zone) };
    const target = clamp(Math.round(Number(rawDay)), ...limits);
    const wanted = { ...allowed };
    for (const [i, { cycle }] of drawn.entries()) if (phases[i] !== undefined) wanted[cycle] = new Set([phases[i]]);
    const settle = (demand: Demand): number | undefined => settleDay(target, limits, demand, usual);
    const day =
      settle(wanted) ?? settle(allowed) ?? settle({ ...allowed, month: undefined }) ?? settle({ date: allowed.date });
    return { day: day ?? target, time, zone: String(zone) };
  };

  const scale = dateScale(spec, pattern, (cell) => findState(cell) >= 0);
  const cutRanks = (cuts: readonly number[]): number[] => {
    const isByDay = modelled.includes(aspects[0]);
    const { ranksOf } = isByDay
      ? quantiles(spec.days.bins, spec.days.step)
      : quantiles(spec.times.bins, spec.times.step);
    return cuts
      .map((cut) => momentAt(cut, ""))
      .flatMap(({ day, time }) => ranksOf(isByDay ? day : packTime(time, hours)));
  };

  // A day's rank tells its month. One that is drawn apart from it would move the day by up to half a year.
  const month = aspects.slice(3).find((_, i) => drawn[i].cycle === "month");
  const owners = [...choice, ...modelled];
  const decodeByRank: Codec["decode"] = (draws, rowCount) =>
    codec.decode(
      draws.map((own, part) => (owners[part] === month ? own.map(() => -1) : own)),
      rowCount,
    );

  const codec: Codec = {
    scale,
    values: (cuts) =>
      surveyValues(
        { ...codec, decode: decodeByRank },
        states,
        ordinary[0]?.count ?? 0,
        scale.range ? cutRanks(cuts) : [],
      ),
    columns: [spec.column],
    parts: [...choice, ...modelled.flatMap(({ parts }) => parts)],
    encode([{ cells, codes }]) {
      const found = cells.map(findState);
      const moments = cells.map((cell, code) => {
        if (found[code] >= 0) return null;
        const moment = readMoment(cell, pattern);
        if (!moment) return undefined;
        found[code] = ordinary.length > 0 ? states.length : (masses.get(keyOf(moment)) ?? -1);
        return moment;
      });
      return [
        ...choice.map((): Encoded => ({ kind: "code", codes: Int32Array.from(codes, (code) => found[code]) })),
        ...modelled.map((aspect) => aspect.encode(moments, codes)),
      ];
    },
    decode(draws, rowCount) {
      const own = aspects.map((aspect) =>
        modelled.includes(aspect) ? draws[choice.length + modelled.indexOf(aspect)] : undefined,
      );
      const cells = buildCells(rowCount, (row) => {
        const state = choice.length > 0 ? draws[0][row] : 0;
        if (state < states.length) return states[state].cell;
        const text = writeMoment(compose(aspects.map((aspect, i) => aspect.decode(own[i]?.[row] ?? 0))), pattern);
        return spec.text ? text : Number(text);
      });
      return [cells];
    },
  };
  return codec;
}
