/** Infers whether one table holds histories: which column names the entity, and which orders its rows. */

import { quoteAll } from "../../base/text.js";
import { anyWord, wordsOf } from "../inference/column-name.js";
import { presentCounts, type TypedColumn, type TypedTable } from "../typed.js";
import { areAdjacent, belongsToEntity, serialEvidence, type Timeline, timingEvidence } from "./evidence.js";
import { chooseOrder, namesTime, timelineOf, timelinesOf } from "./order.js";
import { groupByEntity, type History } from "./rows.js";

const PEOPLE =
  "user customer cust client patient member person subject participant student employee player driver household " +
  "account visitor donor subscriber respondent";
const THINGS =
  "entity case session order invoice basket ticket trip loan policy contract store shop sensor device machine meter " +
  "station vehicle engine unit host ticker symbol firm company series";
const PERSON_NAME = anyWord(PEOPLE);
const ENTITY_NAME = new RegExp(`^${anyWord(`${PEOPLE} ${THINGS}`).source}(?: (?:name|e ?mail))?$`, "iu");
const KEY_NAME = new RegExp(
  `\\b(?:id|uuid|guid|uid|key)$|^id\\b|^(?:${`${PEOPLE} ${THINGS}`.replaceAll(" ", "|")})id$`,
);
const NUMBER_NAME = /.(?:\b(?:no|nr|ref)|num|number|code)$/;
/** What rows are classified by, and not what they are about. */
const CLASS_NAME = anyWord(
  "category type kind class status state stage level grade group segment channel method reason region country city " +
    "zip postal postcode area zone currency language age hour minute rank position size",
);

/** With fewer different values a column is a mere category, unless the times or cells of its rows show otherwise. */
const MANY_ENTITIES = 20;
/** Ids that repeat less than this are duplicates in a table of entities. */
const LEAST_MEAN_LENGTH = 1.2;
/** Groups without an order are small, as the lines of an order are. Larger ones are categories. */
const MOST_GROUP_SIZE = 100;
/** A column whose name says nothing is an entity only at the front of its table. */
const FRONT = 3;
const MOST_SERIAL_LOSS = 0.85;

export function namesKey(name: string): boolean {
  return KEY_NAME.test(wordsOf(name));
}

/** How far a column's type, name and values say that it names things: surely, as a number does, or not against it. */
type Form = "id" | "numbered" | "plain";

function formOf(column: TypedColumn, position: number): Form | undefined {
  const { type, fake } = column.schema;
  const words = wordsOf(column.name);
  if (type === "id") return "id";
  if (type !== "integer" && type !== "category" && type !== "text") return undefined;
  if (CLASS_NAME.test(words) || (type === "integer" && namesTime(column.name) && !KEY_NAME.test(words)))
    return undefined;
  if (KEY_NAME.test(words)) return "id";
  const isPersonal = fake !== undefined && !/Name$|birth/.test(fake);
  if (isPersonal || ENTITY_NAME.test(words) || NUMBER_NAME.test(words)) return "numbered";
  const isCoded = type === "integer" || column.cells.every((cell) => cell === null || /^\S*\d\S*$/.test(String(cell)));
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
}

function weigh(table: TypedTable, position: number, timelines: () => Timeline[], hints: HistoryHints) {
  const column = table.columns[position];
  const form = hints.skipped?.includes(position) ? undefined : formOf(column, position);
  if (!form) return undefined;
  const counts = presentCounts(column).map(([, count]) => count);
  const named = counts.reduce((total, count) => total + count, 0);
  const meanLength = 1 + (named / counts.length - 1) / (hints.share ?? 1);
  if (counts.length < 2 || meanLength < LEAST_MEAN_LENGTH || 2 * named < table.rowCount) return undefined;
  const isMany = counts.length >= MANY_ENTITIES;
  const others = timelines().filter((each) => each.column !== column);
  if (form === "plain" && (others.length === 0 || meanLength < 3 || 2 * counts.length < MANY_ENTITIES))
    return undefined;

  const entities = groupByEntity(table, [position]);
  const timeline = hints.order === undefined ? chooseOrder(entities, others) : others[0];
  const rest = table.columns.filter((each) => each !== column && each !== timeline?.column);
  const constants = rest.filter((each) => belongsToEntity(entities, each));
  const isAdjacent = areAdjacent(entities);
  const timing = timeline ? timingEvidence(entities, timeline) : [];
  const serial = timeline ? serialEvidence(entities, timeline, rest, MOST_SERIAL_LOSS) : [];
  const isPerson = PERSON_NAME.test(wordsOf(column.name));

  const [isGrouped, isTimed] = [isAdjacent || constants.length > 0, timing.length + serial.length > 0];
  const isNamedEnough = isMany && (isPerson || meanLength >= 2);
  const holds = {
    id: timeline
      ? isTimed || isNamedEnough || (isMany && isGrouped)
      : isMany &&
        (column.schema.type === "id" ? isGrouped || isNamedEnough : isGrouped && meanLength <= MOST_GROUP_SIZE),
    numbered: timeline
      ? timing.length > 0 || (isMany && (isTimed || isAdjacent || (isPerson && constants.length > 0)))
      : isMany && meanLength <= MOST_GROUP_SIZE && (isAdjacent || (constants.length > 1 && meanLength >= 2)),
    plain: timing.length > 0 && (isGrouped || serial.length > 0 || timing.length > 1),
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
  const score =
    evidence.length + 2 * Number(isAdjacent) + 2 * Number(isPerson) + { id: 2, numbered: 1, plain: 0 }[form];
  const order = timeline && table.columns.indexOf(timeline.column);
  const positions = constants.map((each) => table.columns.indexOf(each));
  return { entity: [position], order, evidence, score, constants: positions, meanLength } satisfies Candidate;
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
    inner.constants.includes(outer.entity[0]) && inner.meanLength >= 1.5 && inner.meanLength < outer.meanLength;
  const [best] = candidates
    .filter((outer) => !candidates.some((inner) => liesWithin(inner, outer)))
    .sort((a, b) => b.score - a.score);
  return best && { entity: best.entity, order: best.order, evidence: best.evidence };
}
