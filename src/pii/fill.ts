/** Replaces the placeholders of sampled rows by fake values that agree with each other and with the rest of their row. */

import type { Run } from "../base/run.js";
import { foldText } from "../table/collation.js";
import { buildCells, type Cell, cellAt } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isPlaceholder, PLACEHOLDER } from "../table/spelling.js";
import { Table } from "../table/table.js";
import { type MemberColumn, type Person, personMaker } from "./identity/make.js";
import {
  avoidedBy,
  type FakeColumn,
  type FakeSpec,
  type FillOptions,
  fakeMakers,
  type RowFaker,
  usedUpError,
} from "./placeholders.js";
import { numberingOf } from "./repeats.js";

type Warner = Pick<Run, "warn">;

/** The fakers of the columns that have a pattern for each country. Each pattern's is built when a row first needs it. */
function countryFakers(spec: FakeSpec, options: FillOptions, run: Warner, usual: ReadonlyMap<number, RowFaker>) {
  return spec.standIns.flatMap((fake): [number, RowFaker][] => {
    const { name, schema } = spec.columns[fake.column];
    // A street goes with its country even where a locale is chosen, and a company's name does not.
    if (fake.kind !== "text" || !fake.byCountry || (schema.locale && schema.fake === "company")) return [];
    const { column, groups } = fake.byCountry;
    const columns = spec.columns.with(fake.column, { name, schema: { ...schema, locale: undefined } });
    const groupOf = new Map(groups.flatMap(({ cells }, group) => cells.map((cell) => [cell, group])));
    const fakers: (RowFaker | undefined)[] = [];
    const fakerOf = (group: number): RowFaker | undefined => {
      const standIns = [{ ...fake, pattern: groups[group].pattern, repeats: undefined }];
      fakers[group] ??= fakeMakers(
        { ...spec, columns, standIns },
        { ...options, key: [...options.key, "country", group] },
        run,
      ).get(fake.column);
      return fakers[group];
    };
    const faker: RowFaker = (row, hint, cellOf) => {
      const group = groupOf.get(String(cellOf(column)));
      return ((group === undefined ? usual.get(fake.column) : fakerOf(group)) as RowFaker)(row, hint, cellOf);
    };
    return [[fake.column, faker]];
  });
}

/** The fakers of the columns of made-up people. A person is drawn once for each `cellOf`. */
function identityFakers(spec: FakeSpec, { key, real, reserved, mayRepeat }: FillOptions) {
  const fakeAt = (position: number) =>
    spec.standIns.find(({ column }) => column === position) as FakeColumn & { kind: "text" };
  const memberAt = (position: number): MemberColumn => {
    const { name, schema } = spec.columns[position];
    const fold = schema.ignoreCase ? foldText : String;
    const taken = new Set(
      Array.from(avoidedBy(fakeAt(position), schema, real?.[position].cells), (text) => fold(text)),
    );
    const isTaken = (text: string): boolean => taken.has(fold(text)) || Boolean(reserved?.mayBeReal(position, text));
    return { schema, pattern: fakeAt(position).pattern, isTaken, usedUp: () => usedUpError(name, schema) };
  };
  const people = new Map<number | undefined, (row: number, cellOf: (position: number) => Cell) => Person>();
  return spec.standIns.flatMap((fake): [number, RowFaker][] => {
    if (fake.kind !== "text" || !fake.identity) return [];
    const { columns, same } = fake.identity;
    const id = fake.repeats?.of;
    const make = personMaker(fake.identity, columns.map(memberAt), {
      key: [...key, "person", fake.column],
      takenKey: String([Boolean(reserved), ...columns.map((position) => real?.[position].cells.length)]),
      numberOf: id === undefined ? undefined : numberingOf(spec.standIns, id, key),
      mayRepeat,
    });
    let latest: { cellOf: unknown; person: Person } | undefined;
    const personIn = (row: number, cellOf: (position: number) => Cell): Person => {
      if (latest?.cellOf !== cellOf)
        latest = { cellOf, person: make(row, cellOf, people.get(same?.column)?.(row, cellOf)) };
      return latest.person;
    };
    people.set(columns[0], personIn);
    return columns.map((position, at) => [position, (row, _, cellOf) => personIn(row, cellOf).texts[at]]);
  });
}

/** The fake values of each faked column, by its position. A row's columns must be asked for in turn, with one `cellOf`. */
export function rowFakers(spec: FakeSpec, options: FillOptions, run: Warner): Map<number, RowFaker> {
  const usual = fakeMakers(spec, options, run);
  return new Map([...usual, ...countryFakers(spec, options, run, usual), ...identityFakers(spec, options)]);
}

/** Columns with the locale that a job or an enclosing column has chosen, if it has. */
export function inChosenLocale<Column extends { schema: ColumnSchema }>(
  columns: readonly Column[],
  { locale }: { locale?: string },
): Column[] {
  return columns.map((column) =>
    locale && column.schema.type === "text" ? { ...column, schema: { ...column.schema, locale } } : column,
  );
}

/** Fills in the placeholders of a batch, given the number of its first row in the output. Batches may come in any order. */
export function placeholderFiller(
  spec: FakeSpec,
  options: FillOptions,
  run: Run,
): (batch: Table, firstRow: number) => Table {
  const fakers = [...rowFakers({ ...spec, columns: inChosenLocale(spec.columns, run) }, options, run)];
  return (batch, firstRow) => {
    const faked = fakers.map(([position, make]) => {
      const { cells, codes } = batch.columns[position];
      const hints = cells.map((cell) => (isPlaceholder(cell) ? cell.slice(PLACEHOLDER.length) : undefined));
      return { position, make, codes, hints, values: [] as Cell[] };
    });
    for (let row = 0; row < (faked.length > 0 ? batch.rowCount : 0); row++) {
      const cellOf = (position: number): Cell => cellAt(batch.columns[position], row);
      for (const { position, make, codes, hints, values } of faked) {
        const hint = hints[codes[row]];
        values.push(hint === undefined ? cellOf(position) : make(firstRow + row, hint, cellOf));
      }
    }
    const columns = [...batch.columns];
    for (const { position, values } of faked)
      columns[position] = { ...columns[position], ...buildCells(batch.rowCount, (row) => values[row]) };
    return new Table(columns, batch.dialect, batch.rowCount);
  };
}
