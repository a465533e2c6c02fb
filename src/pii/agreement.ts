/** Makes the fake values of a row agree: those of one person with each other, and all with the row's sex, country and language. */

import { z } from "zod";
import { addCount, getOrInsert, pushTo, subsample } from "../base/arrays.js";
import { positionShape } from "../base/validate.js";
import { type Cell, cellAt } from "../table/column.js";
import { wordsOf } from "../table/inference/column-name.js";
import { placeNaming } from "../table/inference/place-names.js";
import { nullTest } from "../table/spelling.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { fitTextPattern, type TextPattern, textPatternShape } from "./fake-text.js";
import { findCountry, ownerOf } from "./identity/cues.js";
import { fitIdentities } from "./identity/fit.js";
import { IDENTITY_FAKES, identityShape, MOST_COUNTRIES } from "./identity/spec.js";
import { localeOfRegion } from "./locales/countries.js";
import { commonestLocale } from "./locales/infer-locale.js";
import { fitsAlphabet, inLocale } from "./locales/localise.js";

/** The fields that this adds to a column of fake text. */
export const agreementShapes = {
  /** On the first column of a made-up person. */
  identity: identityShape.optional(),
  /** The patterns for rows with some cells in a column of countries. */
  byCountry: z
    .strictObject({
      column: positionShape,
      groups: z
        .array(z.strictObject({ cells: z.array(z.string()).max(MOST_COUNTRIES), pattern: textPatternShape }))
        .max(MOST_COUNTRIES),
    })
    .optional(),
};

export type TextFake = z.infer<z.ZodObject<typeof agreementShapes>> & {
  column: number;
  pattern: TextPattern;
  kept: Cell[];
  repeats?: { of?: number };
};

const EXAMINED_VALUES = 200;
/** Their forms differ by country in ways that the real values show. */
const NATIONAL_FAKES = ["phone", "iban", "nationalId"];

const isPostalCode = ({ name, schema }: TypedColumn): boolean =>
  !schema.fake && placeNaming(name)?.role === "postalCode";

/** The real forms of each country's rows. */
function realPatterns(
  { column, kept }: TextFake,
  columns: readonly TypedColumn[],
  country: number,
  regions: ReadonlyMap<Cell, string>,
) {
  const own = columns[column];
  const [isNull, isKept] = [nullTest(own.schema), new Set(kept)];
  const counts = new Map<string, Map<Cell, number>>();
  for (let row = 0; row < own.codes.length; row++) {
    const [cell, region] = [cellAt(own, row), regions.get(cellAt(columns[country], row))];
    if (region === undefined || isNull(cell) || isKept.has(cell)) continue;
    const seen = getOrInsert(counts, region, () => new Map());
    if (seen.size < EXAMINED_VALUES) addCount(seen, cell);
  }
  return new Map([...counts].map(([region, seen]) => [region, fitTextPattern(seen, own.schema.fake).forms]));
}

/** A column that must be unique has one pattern, since those of two countries could give the same text. */
function fitByCountry(fake: TextFake, columns: readonly TypedColumn[]): TextFake["byCountry"] {
  const { name, schema } = columns[fake.column];
  const { pattern } = fake;
  const isNational = NATIONAL_FAKES.includes(schema.fake ?? "") || isPostalCode(columns[fake.column]);
  if (schema.unique || fake.repeats || !(isNational || pattern.street || schema.fake === "company")) return undefined;
  const country = findCountry(columns, schema.fake === "company" ? "" : ownerOf(name), false);
  if (!country || country.regions.size < (isNational ? 2 : 1)) return undefined;
  const real = isNational ? realPatterns(fake, columns, country.column, country.regions) : undefined;
  const cellsBy = new Map<string, string[]>();
  for (const [cell, region] of country.regions) {
    const locale = real ? undefined : (localeOfRegion(region) ?? "en");
    const forms = real?.get(region);
    const own = locale
      ? inLocale(pattern, schema.fake, fitsAlphabet(locale, pattern.alphabet) ? locale : "en")
      : forms && { ...pattern, forms };
    // The real forms of a table of one country are that country's already.
    const isUsual =
      locale !== undefined && country.regions.size === 1 && locale.slice(0, 2) === pattern.locale?.slice(0, 2);
    if (own && !isUsual) pushTo(cellsBy, JSON.stringify(own), String(cell));
  }
  const groups = [...cellsBy].map(([own, cells]) => {
    const distinct = pattern.distinct && Math.ceil(pattern.distinct / cellsBy.size);
    return { cells, pattern: { ...(JSON.parse(own) as TextPattern), ...(distinct && { distinct }) } };
  });
  return groups.length > 0 ? { column: country.column, groups } : undefined;
}

type Changes = Partial<Pick<TextFake, "pattern" | "identity" | "byCountry">>;

/** What changes in each of a table's columns of fake text, by position. */
export function fitAgreement(columns: readonly TypedColumn[], all: readonly TextFake[]): Map<number, Changes> {
  const fakes = all.filter(({ column }) => columns[column].schema.fake !== undefined || isPostalCode(columns[column]));
  if (fakes.length === 0) return new Map();
  const named = commonestLocale(
    columns.map(({ name }) => wordsOf(name)),
    0,
  )?.locale;
  const personal = fakes.filter(({ column }) => IDENTITY_FAKES.includes(columns[column].schema.fake));
  const candidates = personal.map(({ column, pattern, repeats, kept }) => ({
    position: column,
    pattern,
    repeatsWith: repeats?.of,
    kept: new Set(kept),
  }));
  const { identities, forms } = fitIdentities(columns, candidates, named);
  const tableLocale = identities[0]?.locales[0].locale ?? named;
  return new Map(
    fakes.map((fake): [number, Changes] => {
      const column = columns[fake.column];
      const identity = identities.find(({ columns }) => columns[0] === fake.column);
      const own = forms.get(fake.column);
      if (own) return [fake.column, { pattern: { ...fake.pattern, forms: own }, ...(identity && { identity }) }];
      // Words whose own values show no language take that of the table.
      const { locale, alphabet } = fake.pattern;
      const isOpen =
        tableLocale &&
        locale === "en" &&
        !personal.includes(fake) &&
        fitsAlphabet(tableLocale, alphabet) &&
        !commonestLocale(subsample(presentCells(column), EXAMINED_VALUES).map(String));
      const pattern =
        isOpen && tableLocale !== "en" ? inLocale(fake.pattern, column.schema.fake, tableLocale) : fake.pattern;
      const byCountry = fitByCountry({ ...fake, pattern }, columns);
      return [fake.column, { pattern, ...(byCountry && { byCountry }) }];
    }),
  );
}

/** Whether the columns that fakes refer to exist and are of the right kinds, as those of a model file must be. */
export function isSoundAgreement(fakes: readonly TextFake[], columns: readonly Pick<TypedColumn, "schema">[]): boolean {
  const identities = fakes.flatMap(({ identity }) => identity ?? []);
  const members = identities.flatMap((identity) => identity.columns);
  const cues = [
    ...identities.flatMap(({ sexes = [], country }) => [...sexes, country]),
    ...fakes.map(({ byCountry }) => byCountry),
  ];
  const isMember = (at: number): boolean =>
    fakes.some(({ column }) => column === at) && IDENTITY_FAKES.includes(columns[at].schema.fake);
  const isTwin = (at: number): boolean => identities.some(({ columns, same }) => columns[0] === at && !same);
  return (
    new Set(members).size === members.length &&
    members.every(isMember) &&
    cues.every((cue) => !cue || cue.column < columns.length) &&
    identities.every(({ same }) => !same || isTwin(same.column))
  );
}
