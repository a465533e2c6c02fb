/** Infers whether one table holds histories: which column names the entity, and which orders its rows. */

import { sum } from "../../base/arrays.js";
import { quoteAll } from "../../base/text.js";
import { isPersonalFake } from "../column-schema.js";
import { anyWord, wordsOf } from "../inference/column-name.js";
import { namingOf } from "../inference/id-names.js";
import { presentCounts, type TypedColumn, type TypedTable } from "../typed.js";
import { areAdjacent, belongsToEntity, serialEvidence, type Timeline, timingEvidence } from "./evidence.js";
import { chooseOrder, namesTime, timelineOf, timelinesOf } from "./order.js";
import { groupByEntity, type History } from "./rows.js";

/** What is often followed over time or has several rows, beside people. */
const TRACKED =
  "entity case session order invoice basket ticket trip loan policy contract store shop sensor device machine meter " +
  "station vehicle engine unit host ticker symbol firm company series";
const TRACKED_NAME = new RegExp(`^${anyWord(TRACKED).source}(?: ?(?:id|uuid|key|no|nr|ref|num|number|code))?$`, "iu");
const KEY_NAME = /\b(?:id|uuid|guid|uid|key)$|^id\b/;
/** What rows are classified by, and not what they are about. */
const CLASS_NAME = anyWord(
  "category type kind class status state stage level grade group segment channel method reason region country city " +
    "zip postal postcode area zone currency language age hour minute rank position size",
);
/** Numbers that measure something. They repeat and may decide other cells, as ids do. */
const MEASURE_NAME = anyWord(
  "amount price cost total sum count quantity qty value score rate rating balance fee salary income weight height " +
    "length duration distance temperature",
);

/** With fewer different values a column is a mere category, unless the times or cells of its rows show otherwise. */
const MANY_ENTITIES = 20;
/** Ids that repeat less than this are duplicates in a table of entities. */
const LEAST_MEAN_LENGTH = 1.2;
/** Groups without an order are small, as the lines of an order are. Larger ones are categories. */
const MOST_GROUP_SIZE = 100;
/** An id of unknown things that repeats more often than this is a category, unless its rows show otherwise. */
const MOST_UNNAMED_LENGTH = 20;
/** A column whose name says nothing is an entity only at the front of its table. */
const FRONT = 3;
const MOST_SERIAL_LOSS = 0.85;

export function namesKey(name: string): boolean {
  return namingOf(name).mark === "id" || KEY_NAME.test(wordsOf(name));
}

/**
 * How far a column's type, name and values say that it names entities: surely, as a number does, or not against it. A
 * code of things is a category unless its rows show otherwise, which takes less for things that are often tracked.
 */
type Form = "id" | "numbered" | "plain" | "tracked" | "thing";

function formOf(column: TypedColumn, position: number): Form | undefined {
  const { type, fake } = column.schema;
  const words = wordsOf(column.name);
  const { subject, mark } = namingOf(column.name);
  const isTracked = TRACKED_NAME.test(words);
  const isThing = subject === "thing" || subject === "staff";
  if (type === "id") return isThing ? (isTracked ? "tracked" : "thing") : "id";
  if (type !== "integer" && type !== "category" && type !== "text") return undefined;
  const isQuantity = type === "integer" && (namesTime(column.name) || MEASURE_NAME.test(words));
  if (CLASS_NAME.test(words) || (isQuantity && !namesKey(column.name))) return undefined;
  const hasForm = (form: RegExp): boolean => column.cells.every((cell) => cell === null || form.test(String(cell)));
  const isCoded = type === "integer" || hasForm(/^\S*\d\S*$/);
  // New ids cannot stand for names such as those of towns.
  if (isThing && isTracked) return isCoded || hasForm(/^[\p{Lu}.-]+$/u) ? "tracked" : undefined;
  if (isThing) return isCoded && (mark || position < FRONT) ? "thing" : undefined;
  if (namesKey(column.name)) return "id";
  const isPersonal = isPersonalFake(fake) && !/Name$|birth/.test(fake);
  if (isPersonal || subject === "person" || isTracked || mark) return "numbered";
  return position < FRONT && isCoded ? "plain" : undefined;
}

export interface HistoryHints {
  /** The column of the order, if that is declared. */
  readonly order?: number;
  /** Columns that are not to be taken for an entity. */
  readonly skipped?: readonly number[];
  /** If the table is a random sample of the rows of a larger one: its share of those. */
  readonly share?: number;
}

interface Candidate extends History {
  readonly score: number;
  /** The columns that are constant for each of its entities. */
  readonly constants: readonly number[];
  readonly meanLength: number;
  /** Its different values. */
  readonly count: number;
}

const SCORES = { id: 2, numbered: 1, tracked: 1, plain: 0, thing: -1 };

function weigh(table: TypedTable, position: number, timelines: () => Timeline[], hints: HistoryHints) {
  const column = table.columns[position];
  const form = hints.skipped?.includes(position) ? undefined : formOf(column, position);
  if (!form) return undefined;
  const counts = presentCounts(column).map(([, count]) => count);
  const named = sum(counts);
  const meanLength = 1 + (named / counts.length - 1) / (hints.share ?? 1);
  if (counts.length < 2 || meanLength < LEAST_MEAN_LENGTH || 2 * named < table.rowCount) return undefined;
  const isMany = counts.length >= MANY_ENTITIES;
  const others = timelines().filter((each) => each.column !== column);
  if ((form === "tracked" || form === "thing") && others.length === 0) return undefined;
  if (form === "plain" && (others.length === 0 || meanLength < 3 || 2 * counts.length < MANY_ENTITIES))
    return undefined;

  const entities = groupByEntity(table, [position]);
  const timeline = hints.order === undefined ? chooseOrder(entities, others) : others[0];
  const rest = table.columns.filter((each) => each !== column && each !== timeline?.column);
  const constants = rest.filter((each) => belongsToEntity(entities, each));
  const isAdjacent = areAdjacent(entities);
  const timing = timeline ? timingEvidence(entities, timeline) : [];
  const serial = timeline ? serialEvidence(entities, timeline, rest, MOST_SERIAL_LOSS) : [];
  const isPerson = namingOf(column.name).subject === "person";

  const [isGrouped, isTimed] = [isAdjacent || constants.length > 0, timing.length + serial.length > 0];
  const isKnown = TRACKED_NAME.test(wordsOf(column.name)) || meanLength <= MOST_UNNAMED_LENGTH;
  const isNamedEnough = isMany && (isPerson || (meanLength >= 2 && isKnown));
  const holds = {
    id: timeline
      ? isTimed || isNamedEnough || (isMany && isGrouped)
      : isMany &&
        (column.schema.type === "id" ? isGrouped || isNamedEnough : isGrouped && meanLength <= MOST_GROUP_SIZE),
    numbered: timeline
      ? timing.length > 0 || (isMany && (isTimed || isAdjacent || (isPerson && constants.length > 0)))
      : isMany && meanLength <= MOST_GROUP_SIZE && (isAdjacent || (constants.length > 1 && meanLength >= 2)),
    plain: timing.length > 0 && (isGrouped || serial.length > 0 || timing.length > 1),
    tracked: isTimed,
    thing: isTimed && timing.length + serial.length + Number(isAdjacent) >= 2,
  }[form];
  if (!holds) return undefined;

  const names = constants.map(({ name }) => name);
  const evidence = [
    ...(form === "id" ? ["an id repeats"] : ["its values repeat"]),
    ...(isAdjacent ? ["an entity's rows stand together"] : []),
    ...(names.length > 0
      ? [`${quoteAll(names, 3)} never ${names.length > 1 ? "change" : "changes"} for an entity`]
      : []),
    ...timing,
    ...serial,
  ];
  const score = evidence.length + 2 * Number(isAdjacent) + 2 * Number(isPerson) + SCORES[form];
  const order = timeline && table.columns.indexOf(timeline.column);
  const positions = constants.map((each) => table.columns.indexOf(each));
  return {
    entity: [position],
    order,
    evidence,
    score,
    constants: positions,
    meanLength,
    count: counts.length,
  } satisfies Candidate;
}

/**
 * The histories or groups that a table's rows form, if any. Where one id lies within another, as an order within its
 * customer, the inner one is the entity and the outer one is one of its cells.
 */
export function findHistory(table: TypedTable, hints: HistoryHints = {}): History | undefined {
  let found: Timeline[] | undefined;
  const timelines = (): Timeline[] =>
    (found ??= hints.order === undefined ? timelinesOf(table) : [timelineOf(table.columns[hints.order])]);
  const candidates: Candidate[] = table.columns.flatMap((_, position) =>
    position === hints.order ? [] : (weigh(table, position, timelines, hints) ?? []),
  );
  const liesWithin = (inner: Candidate, outer: Candidate): boolean =>
    inner.constants.includes(outer.entity[0]) && inner.meanLength >= 1.5 && inner.count > outer.count;
  const [best] = candidates
    .filter((outer) => !candidates.some((inner) => liesWithin(inner, outer)))
    .sort((a, b) => b.score - a.score);
  return best && { entity: best.entity, order: best.order, evidence: best.evidence };
}
