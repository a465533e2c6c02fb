/** Looks for the real ids and secrets in the synthetic data, whatever type their columns have. */

import { getOrInsert, pushTo, subsample } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { wholeSpelling } from "../constraints/keys.js";
import { identifyingCells } from "../pii/identifying.js";
import { findMentions } from "../pii/mentions.js";
import { resolveColumns } from "../pii/profile.js";
import { type Cell, tally } from "../table/column.js";
import { Table } from "../table/table.js";
import type { TypedColumn } from "../table/typed.js";
import type { LeakedColumn, TableEvaluation } from "./evaluation.js";
import type { CheckResult } from "./grading.js";
import { compareIds } from "./same-ids.js";
import type { EvaluationSubject } from "./subject.js";

/** A value of this length is sought in every column and within text, and a single match is a leak. */
const LONG = 16;
/** Fake addresses are at these domains too, and one may match by chance. */
const AT_FAKE_DOMAIN = /@example\.(?:com|org|net)$/i;
/** Ids that fill more of their range than this, as serial numbers do, match by chance. */
const DENSE = 0.05;
const PROBES = 1000;
/** Of a longer cell only the start is searched for secrets. */
const LONGEST = 5000;

const textOf = (cell: Cell): string => wholeSpelling(cell) ?? String(cell);
/** Names and addresses are left to the check of reused text, which knows how often they match by chance. */
const isCode = (text: string): boolean => !/\s/.test(text) && (text.length >= LONG || /\d/.test(text));

/** How often a real value, given the last characters of another, is a real value again. */
function densityOf(values: ReadonlySet<string>): number {
  const some = subsample([...values], PROBES);
  const densities = [1, 2].map((length) => {
    const changed = some
      .map((value, i) => value.slice(0, -length) + some[(i * 7919 + 1) % some.length].slice(-length))
      .filter((value, i) => value !== some[i]);
    return changed.filter((value) => values.has(value)).length / Math.max(1, changed.length);
  });
  return Math.max(...densities);
}

interface Source {
  readonly subject: EvaluationSubject;
  readonly position: number;
  readonly values: ReadonlySet<string>;
  readonly isDense: boolean;
  readonly density: number;
  /** The values that appear, and the columns that hold them. */
  readonly found: Set<string>;
  readonly places: Set<string>;
}

/** Foreign keys are left to their parents, and the keys of a table that is kept are meant to be real. */
function sourcesIn(subject: EvaluationSubject, isKept: boolean): Source[] {
  const { relation, tables } = subject;
  return tables.real.columns.flatMap((column, position) => {
    const isForeign = relation.toParents.some(({ columns }) => columns.includes(position));
    if (isForeign || (isKept && (relation.isKey(position) || column.schema.type === "id"))) return [];
    const texts = identifyingCells(column).map(textOf);
    // A token in JSON or in a sentence may come out in other surroundings.
    const parts = (text: string): string[] =>
      /[\s"]/.test(text) ? findMentions(text.slice(0, LONGEST), column.name).map((mention) => mention.text) : [text];
    const codes = texts
      .flatMap(parts)
      .filter((text) => isCode(text) || (column.schema.fake === "secret" && !/\s/.test(text)));
    const values = new Set(isKept ? codes.filter(({ length }) => length >= LONG) : codes);
    if (values.size === 0) return [];
    const density = densityOf(values);
    return { subject, position, values, density, isDense: density > DENSE, found: new Set(), places: new Set() };
  });
}

/** Finds long values anywhere in a text, in time that is linear in its length. */
class LongValues {
  readonly #sources = new Map<string, Source[]>();
  /** The lengths of the values that end in the same `LONG` characters. */
  readonly #lengths = new Map<string, Set<number>>();

  constructor(sources: readonly Source[]) {
    for (const source of sources.filter(({ isDense }) => !isDense)) {
      for (const value of source.values) {
        if (value.length < LONG || AT_FAKE_DOMAIN.test(value)) continue;
        pushTo(this.#sources, value, source);
        getOrInsert(this.#lengths, value.slice(-LONG), () => new Set()).add(value.length);
      }
    }
  }

  search(text: string, place: string): void {
    for (let end = LONG; end <= text.length && this.#lengths.size > 0; end++) {
      if (/\w/.test(text[end] ?? "")) continue;
      for (const length of this.#lengths.get(text.slice(end - LONG, end)) ?? []) {
        const value = text.slice(Math.max(0, end - length), end);
        for (const { found, places } of this.#sources.get(value) ?? []) {
          found.add(value);
          places.add(place);
        }
      }
    }
  }
}

/** Short or dense values count only in their own column, and only if chance does not explain them. */
function searchOwnColumn({ subject, position, values, density, isDense, found, places }: Source, place: string): void {
  const { tables, frames } = subject;
  const made = new Set([...tally(tables.synthetic.columns[position]).keys()].map(textOf));
  const matches = [...made].filter((value) => values.has(value));
  if (matches.length === 0) return;
  const [real, synthetic] = (["real", "synthetic"] as const).map((side) => {
    const { cells, codes }: TypedColumn = tables[side].columns[position];
    const ids = cells.map(textOf).map((value) => (values.has(value) ? value : undefined));
    // A column that is compared, such as an id that is typed as a category, would be alike under its own value.
    const fields = frames[side].fields.filter((field) => field !== subject.columns[position].fields?.[side]);
    return { ids: Array.from(codes, (code) => ids[code]), frame: { ...frames[side], fields } };
  });
  const byChance = 2 * (density + 1 / PROBES) * made.size;
  const isMany = !isDense && matches.length > byChance + 4 * Math.sqrt(byChance) + 1;
  if (!isMany && !compareIds(real, synthetic).areAlike) return;
  for (const value of matches) found.add(value);
  places.add(place);
}

/** Whether a column is declared a category, and may well hold codes of things. */
function isDoubtful(column: TypedColumn): boolean {
  return !!column.privacy?.isShown && resolveColumns(new Table([column]))[0].warning?.code === "repeated_ids";
}

/** Adds to each table's evaluation its columns of ids or secrets, and what was found of them. */
export async function addIdentifiers(
  evaluated: readonly TableEvaluation[],
  subjects: readonly EvaluationSubject[],
  run: Run,
): Promise<void> {
  const sources = subjects.map((subject, i) => sourcesIn(subject, evaluated[i].kept === true));
  const long = new LongValues(sources.flat());
  for (const [i, { relation, tables }] of subjects.entries()) {
    const placeOf = (name: string): string => (subjects.length > 1 ? `${relation.name}.${name}` : name);
    for (const source of sources[i]) searchOwnColumn(source, placeOf(tables.real.columnNames[source.position]));
    for (const column of tables.synthetic.columns) {
      for (const cell of tally(column).keys()) long.search(String(cell), placeOf(column.name));
      await run.pause();
    }
  }
  for (const [i, own] of sources.entries()) {
    if (own.length === 0) continue;
    evaluated[i].identifiers = own.map(
      ({ subject, position, values, found, places }): LeakedColumn => ({
        column: subject.tables.real.columnNames[position],
        values: values.size,
        found: found.size,
        foundIn: [...places],
        ...(found.size > 0 && isDoubtful(subject.tables.real.columns[position]) && { declared: true as const }),
      }),
    );
  }
}

export function checkIdentifiers({ identifiers = [] }: TableEvaluation): CheckResult | undefined {
  if (identifiers.length === 0) return undefined;
  const leaks = identifiers
    .filter(({ found }) => found > 0)
    .map(
      ({ column, found, values }) =>
        `${found.toLocaleString("en-US")} of ${counted(values, "value")} of ${quote(column)}`,
    );
  const status = identifiers.some(({ found, declared }) => found > 0 && !declared) ? "fail" : "warn";
  if (leaks.length > 0) return { status, message: `Real ids or secrets appear: ${leaks.join(", ")}.` };
  const names = quoteAll(identifiers.map(({ column }) => column));
  return { status: "pass", message: `No real id or secret of ${names} appears, other than by chance.` };
}
