/** Finding the codes that spell out other cells of their row, such as `NE-2024-0017` for a region and a year. */

import { getOrInsert } from "../../../base/arrays.js";
import { type Cell, cellAt } from "../../../table/column.js";
import { quantityReader } from "../../../table/quantity.js";
import { nullTest } from "../../../table/spelling.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { isFaked } from "../../../table/typed.js";
import { formattedAs } from "./date-parts.js";
import type { Finder, NamedColumn, Search } from "./search.js";

const PROBES = 40;
const MOST_SOURCES = 40;
const DATE_FORMATS = ["%Y%m%d", "%Y-%m-%d", "%y%m%d", "%Y%m", "%Y-%m", "%y%m", "%Y", "%y", "%m", "%d"];

/** Text that a code may hold: something that a cell of `source` gives, or else fixed text. */
interface Segment {
  readonly source?: NamedColumn;
  readonly sql: string;
  of(cell: Cell): string;
}

function segmentsOf(source: NamedColumn): Segment[] {
  const { name, column } = source;
  const { schema } = column;
  // A row without one of the cells could have no code.
  if (isFaked(schema) || column.cells.some(nullTest(schema))) return [];
  const segment = (sql: string, of: (text: string) => string): Segment => ({
    source,
    sql,
    of: (cell) => of(String(cell)),
  });
  if (schema.type === "date" || schema.type === "datetime") {
    const read = quantityReader(schema);
    return DATE_FORMATS.map(formattedAs).map(({ sql, of }) => ({
      source,
      sql: sql(name),
      of: (cell) => of(read(cell) || 0),
    }));
  }
  const whole = segment(name, (text) => text);
  if (schema.type === "integer")
    return [whole, ...[2, 3, 4].map((n) => segment(`right('000' || ${name}, ${n})`, (text) => `000${text}`.slice(-n)))];
  if (schema.type !== "category") return [];
  const starts = [3, 2, 1].map((n) => segment(`upper(left(${name}, ${n}))`, (text) => text.slice(0, n).toUpperCase()));
  const cased = [
    segment(`upper(${name})`, (text) => text.toUpperCase()),
    segment(`lower(${name})`, (text) => text.toLowerCase()),
  ];
  return [whole, ...cased, ...starts];
}

/** Takes segments off the start or the end of some codes while all have them, and gives what is left of those. */
function peel(codes: readonly string[], segments: ReadonlyMap<Segment, readonly string[]>, atEnd: boolean) {
  const taken: (Segment | string)[] = [];
  let rests = codes;
  let kept = { count: 0, rests };
  for (;;) {
    const fits = (texts: readonly string[]): boolean =>
      rests.every((rest, i) => texts[i] !== "" && (atEnd ? rest.endsWith(texts[i]) : rest.startsWith(texts[i])));
    const longest = [...segments]
      .filter(([, texts]) => fits(texts))
      .sort((a, b) => b[1].join("").length - a[1].join("").length)[0];
    const character = rests[0].at(atEnd ? -1 : 0) ?? "";
    const texts = longest?.[1] ?? rests.map(() => character);
    if (!longest && (character === "%" || !fits(texts))) break;
    taken.push(longest?.[0] ?? character);
    rests = rests.map((rest, i) => (atEnd ? rest.slice(0, -texts[i].length) : rest.slice(texts[i].length)));
    // Digits that all codes share, such as leading zeros, belong to the serial part.
    if (longest || !/\d/.test(character)) kept = { count: taken.length, rests };
  }
  const own = taken.slice(0, kept.count);
  return { taken: atEnd ? own.reverse() : own, rests: kept.rests };
}

/** Joins neighbouring characters into literals. */
function patternSql(pieces: readonly (Segment | string)[]): string {
  const joined: (Segment | string)[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (typeof piece === "string" && typeof last === "string") joined[joined.length - 1] = last + piece;
    else joined.push(piece);
  }
  return joined.map((piece) => (typeof piece === "string" ? sqlString(piece) : piece.sql)).join(" || ");
}

/**
 * The `possible` codes that spell out some `subjects`. An id has a serial part, which `%` stands for. A category is
 * made of other cells alone.
 */
export function* findCodes(search: Search, subjects: readonly NamedColumn[], possible: readonly NamedColumn[]): Finder {
  const segmentsBySource = new Map<NamedColumn, Segment[]>();
  const targets = possible.filter(({ column }) => column.schema.type === "id" || column.schema.type === "category");
  for (const target of targets) {
    yield undefined;
    const { column } = target;
    const [isNull, isId] = [nullTest(column.schema), column.schema.type === "id"];
    const probes = [...search.rows.subarray(0, 10 * PROBES)]
      .filter((row) => !isNull(cellAt(column, row)))
      .slice(0, PROBES);
    const codes = probes.map((row) => String(cellAt(column, row)));
    if (new Set(codes).size < 4) continue;
    const segments = new Map<Segment, string[]>();
    for (const source of search.around(subjects, target, Math.min(MOST_SOURCES, search.reach(targets.length)))) {
      for (const segment of getOrInsert(segmentsBySource, source, () => segmentsOf(source))) {
        if (!codes[0].includes(segment.of(cellAt(source.column, probes[0])))) continue;
        const texts = probes.map((row) => segment.of(cellAt(source.column, row)));
        if (new Set(texts).size > 1) segments.set(segment, texts);
      }
    }
    if (segments.size === 0) continue;
    const start = peel(codes, segments, false);
    const end = peel(start.rests, segments, true);
    const used = [
      ...new Set(
        [...start.taken, ...end.taken].flatMap((piece) => (typeof piece === "string" ? [] : (piece.source ?? []))),
      ),
    ];
    const hasSerial = isId ? end.rests.every((rest) => rest !== "") : end.rests.some((rest) => rest !== "");
    if (hasSerial !== isId || used.length < (isId ? 1 : 2) || !search.canDefine(target, used)) continue;

    const spell = (pieces: typeof start.taken, codesOfCells: Float64Array): string =>
      pieces
        .map((piece) => {
          if (typeof piece === "string") return piece;
          const place = used.indexOf(piece.source as NamedColumn);
          return piece.of(used[place].column.cells[codesOfCells[place]]);
        })
        .join("");
    const holds = (values: Float64Array): boolean => {
      const [code, before, after] = [
        String(column.cells[values[used.length]]),
        spell(start.taken, values),
        spell(end.taken, values),
      ];
      return isId ? code.startsWith(before) && code.slice(before.length).endsWith(after) : code === before + after;
    };
    const own = Float64Array.from(column.codes, (code) => (isNull(column.cells[code]) ? Number.NaN : code));
    const columns = [...used.map((source) => Float64Array.from(source.column.codes)), own];
    const evidence = search.weigh(
      columns,
      holds,
      targets.length * (DATE_FORMATS.length * subjects.length) ** used.length,
    );
    const sql = `${target.name} ${isId ? "LIKE" : "="} ${patternSql([...start.taken, ...(isId ? ["%"] : []), ...end.taken])}`;
    if (evidence) yield search.define({ candidate: { ...evidence, spellings: [sql] }, target, sources: used });
  }
}
