/**
 * Gives each row its made-up person, who depends on the key, the row's number and the row's sex, title and country.
 *
 * Unique values must not depend on other rows' cells, which a shard never sees. So each number claims its texts for all
 * traits that its row could have, in order, and is drawn again where an earlier number has claimed one. That goes on
 * for a bounded count of numbers. Later ones have their number in their unique texts.
 */

import { getOrInsert } from "../../base/arrays.js";
import { Random, type RandomKey, WeightedChoice } from "../../base/random.js";
import { hashInto } from "../../table/coded-batch.js";
import { foldText } from "../../table/collation.js";
import type { Cell } from "../../table/column.js";
import { isPlaceholder, nullTest, PLACEHOLDER } from "../../table/spelling.js";
import { isPartOfName } from "../fake-text.js";
import { isHandle } from "../locales/localise.js";
import type { Sex } from "../locales/words.js";
import { sexOfTitle } from "../vocabulary.js";
import { splitName } from "./name-parts.js";
import type { FakeIdentity } from "./spec.js";
import { type Growth, type IdentityColumn, type Names, Speller, type Traits } from "./spell.js";

/** The most people, over all traits, whose texts are claimed. Claims are bits of a Bloom filter, so memory is bounded. */
const MOST_CLAIMS = 2 ** 18;
const FILTER_BITS = 2 ** 25;
/** A text grows after it has failed `grown` times. From the next attempts on it gets four digits; and the person's number, or may repeat. */
const ATTEMPTS = { grown: 3, longer: 6, last: 10, most: 64 };
const KEPT_CLAIMS = 2;

/** Traits, in which the locale is left open if it is one of the column's own, drawn at random. */
type Variant = Omit<Traits, "locale"> & { readonly locale: string | undefined };

/** The claims so far. For each number and variant, `attempts` has the attempt that succeeded, and above it a bit for each column that grew. */
interface Claims {
  readonly filter: Uint8Array;
  readonly attempts: number[];
}

/** A database is filled chunk by chunk, and each would otherwise make all earlier claims again. */
const claimsSoFar = new WeakMap<FakeIdentity, Map<string, Claims>>();

export interface MemberColumn extends IdentityColumn {
  /** Whether a text is one that fakes must avoid. */
  isTaken(text: string): boolean;
  usedUp(): Error;
}

export interface Person {
  /** By the column's place in the identity. */
  readonly texts: readonly string[];
  readonly names: Names;
  readonly traits: Traits;
}

export interface PersonOptions {
  readonly key: RandomKey;
  /** Tells apart the sets of texts that are taken. */
  readonly takenKey: string;
  /** Whether the unique columns go unused, so that nothing need be claimed. */
  readonly mayRepeat?: boolean;
  /** The number of a row's person, if that is an id's. */
  readonly numberOf?: (row: number) => number;
}

/** The people of an identity by their number and variant. */
function peopleByNumber(
  identity: FakeIdentity,
  columns: readonly MemberColumn[],
  speller: Speller,
  variants: readonly Variant[],
  options: PersonOptions,
) {
  const { key, takenKey, mayRepeat } = options;
  const randoms = variants.map((_, i) => new Random(...key, i));
  const mix = new WeightedChoice(identity.locales.map(({ count }) => count));
  const isUnique = columns.map(({ schema, pattern }) => !mayRepeat && (schema.unique === true || pattern.unique));
  const isClaimed = columns.map(({ schema }, at) => !mayRepeat && (isHandle(schema.fake) || isUnique[at]));
  /** Full names that merely happened to differ may repeat in the end, as real ones do. */
  const takesNumber = columns.map(
    ({ schema }, at) => isUnique[at] && (schema.unique === true || isHandle(schema.fake)),
  );
  /** The bit for the first and last name together. */
  const PAIR = 1 << columns.length;
  const nameBits = columns.reduce((bits, { schema }, at) => (isHandle(schema.fake) ? bits : bits | (1 << at)), PAIR);
  // Any other text has fewer digits than one with a number.
  const offset = 10n ** BigInt(Math.max(4, speller.mostDigits));

  const spell = (number: number, variant: number, state: number, isNumbered: boolean, given?: Names): Person => {
    const [attempt, grown] = [state % ATTEMPTS.most, Math.floor(state / ATTEMPTS.most)];
    const random = randoms[variant].seek(number * ATTEMPTS.most + attempt);
    const { sex, title, locale = identity.locales[mix.draw(random)].locale } = variants[variant];
    const growth: Growth = {
      isDoubled: (grown & nameBits) !== 0,
      digitsFor(at) {
        const hasGrown = (grown & (1 << at)) !== 0;
        if (takesNumber[at] && (isNumbered || (hasGrown && attempt >= ATTEMPTS.last)))
          return String(offset + BigInt(number));
        if (!hasGrown || !isHandle(columns[at].schema.fake)) return undefined;
        return String(1 + random.below(attempt < ATTEMPTS.longer ? 99 : 9999));
      },
    };
    const traits = { sex, title, locale };
    return { ...speller.spell(traits, random, growth, given), traits };
  };

  const hash = new Int32Array(2);
  const bitsOf = ({ texts, names }: Person): number[] =>
    [...texts, `${names.first[0]} ${names.last[0]}`].map((text, at) => {
      if (!(isClaimed[at] ?? identity.unique)) return -1;
      // A database may compare without case and accents.
      hashInto(hash, 0, at + (columns[at]?.schema.unique ? foldText(text) : text.toLowerCase()));
      return (hash[0] >>> 0) % FILTER_BITS;
    });

  /** The first attempt whose texts are neither real nor in `filter`, which then gets them. */
  const search = (number: number, variant: number, filter: Uint8Array | undefined, given?: Names) => {
    const faults = new Uint8Array(columns.length + 1);
    for (let attempt = 0, grown = 0; ; attempt++) {
      const state = grown * ATTEMPTS.most + attempt;
      const person = spell(number, variant, state, !filter, given);
      const bits = filter ? bitsOf(person) : [];
      const isLate = 2 * attempt >= ATTEMPTS.most;
      let isNew = true;
      for (let at = 0; at <= columns.length; at++) {
        const isFinal = takesNumber[at]
          ? attempt >= ATTEMPTS.last && (grown & (1 << at)) !== 0
          : isLate || faults[at] >= ATTEMPTS.last;
        const isRepeated = filter && bits[at] >= 0 && !isFinal && (filter[bits[at] >> 3] & (1 << (bits[at] & 7))) !== 0;
        const isFault = isRepeated || (attempt < ATTEMPTS.most - 1 && columns[at]?.isTaken(person.texts[at]));
        if ((isFault && ++faults[at] >= ATTEMPTS.grown) || (isLate && takesNumber[at])) grown |= 1 << at;
        isNew &&= !isFault;
      }
      if (!isNew) continue;
      for (const bit of bits) if (filter && bit >= 0) filter[bit >> 3] |= 1 << (bit & 7);
      return { state, person };
    }
  };

  const claimsOf = (): Claims => {
    const all = claimsSoFar.get(identity) ?? new Map<string, Claims>();
    const claims = getOrInsert(all, JSON.stringify([key, takenKey, variants]), () => ({
      filter: new Uint8Array(FILTER_BITS / 8),
      attempts: [],
    }));
    claimsSoFar.set(identity, new Map([...all].slice(-KEPT_CLAIMS)));
    return claims;
  };
  const claimed =
    !mayRepeat && (identity.unique || isClaimed.includes(true)) ? Math.floor(MOST_CLAIMS / variants.length) : 0;
  let claims: Claims | undefined;
  return (number: number, variant: number, given?: Names): Person => {
    // Given names are claimed by nobody, so a column that must be unique has the number.
    if (given && !columns.some(({ schema }) => schema.unique)) {
      const plain = spell(number, variant, 0, false, given);
      if (!columns.some(({ schema, isTaken }, at) => isHandle(schema.fake) && isTaken(plain.texts[at]))) return plain;
    }
    if (given || number >= claimed) return search(number, variant, undefined, given).person;
    claims ??= claimsOf();
    const { attempts, filter } = claims;
    const wanted = number * variants.length + variant;
    while (attempts.length < wanted)
      attempts.push(
        search(Math.floor(attempts.length / variants.length), attempts.length % variants.length, filter).state,
      );
    if (attempts.length > wanted) return spell(number, variant, attempts[wanted], false);
    const { state, person } = search(number, variant, filter);
    attempts.push(state);
    return person;
  };
}

type CellReader = (position: number) => Cell;

/** Gives the person of a row. `twin` is another person of that row, whom this one may be. */
export type PersonMaker = (row: number, cellOf: CellReader, twin?: Person) => Person;

export function personMaker(
  identity: FakeIdentity,
  columns: readonly MemberColumn[],
  options: PersonOptions,
): PersonMaker {
  const chosen = columns.find(({ schema }) => schema.locale)?.schema.locale;
  const speller = new Speller(columns, identity, chosen !== undefined);
  const localeBy = new Map(chosen ? [] : identity.country?.levels);
  const usual = chosen ?? (identity.locales.length === 1 ? identity.locales[0].locale : undefined);
  const locales = [...new Set([usual, ...localeBy.values()])];
  const variants = locales.flatMap((locale) =>
    speller.titles.flatMap((title) =>
      (["female", "male"] as const)
        .filter((sex) => (sexOfTitle(title) ?? sex) === sex)
        .map((sex): Variant => ({ locale, title, sex })),
    ),
  );
  const variantOf = new Map(variants.map(({ locale, title, sex }, i) => [locale + title + sex, i]));
  const personOf = peopleByNumber(identity, columns, speller, variants, options);
  const cues = (identity.sexes ?? []).map(({ column, levels }) => ({ column, shares: new Map(levels) }));
  const full = identity.columns[columns.findIndex(({ schema }) => schema.fake === "name")];
  // Each variant that the row decides has its share of the people who recur.
  const pool =
    identity.distinct &&
    Math.ceil(identity.distinct / locales.length / Math.max(speller.titles.length, cues.length > 0 ? 2 : 1));
  const [forPool, forSex, forTwin] = ["pool", "sex", "twin"].map((purpose) => new Random(...options.key, purpose));
  const isNull = columns.map(({ schema }) => nullTest(schema));
  const mayBeTwin = identity.same && !columns.some(({ schema }) => schema.unique);

  /** The names that a row has already, as one whose gaps are being filled does. */
  const givenIn = (cellOf: CellReader): Names | undefined => {
    let given: Names | undefined;
    for (const [at, { schema }] of columns.entries()) {
      const cell = cellOf(identity.columns[at]);
      if (isHandle(schema.fake) || isPlaceholder(cell) || isNull[at](cell)) continue;
      const parts = splitName(String(cell), schema.fake ?? "name");
      given ??= { first: [], last: [] };
      for (const kind of ["first", "last"] as const)
        if (parts[kind] && (isPartOfName(schema.fake) || given[kind].length === 0)) given[kind].push(parts[kind]);
    }
    return given;
  };

  return (row, cellOf, twin) => {
    const own = options.numberOf?.(row) ?? row;
    const number = pool ? forPool.seek(own).below(pool) : own;
    const name = full === undefined ? null : cellOf(full);
    const hint = isPlaceholder(name) ? name.slice(PLACEHOLDER.length) : "";
    const title = speller.titles.includes(hint) ? hint : speller.titles[0];
    let share: number | undefined;
    for (const { column, shares } of cues) {
      const other = shares.get(String(cellOf(column)));
      if (other !== undefined && Math.abs(other - 0.5) >= Math.abs((share ?? 0.5) - 0.5)) share = other;
    }
    const sex: Sex =
      sexOfTitle(title) ?? (forSex.seek(number).uniform() < (share ?? identity.female) ? "female" : "male");
    const locale = (identity.country && localeBy.get(String(cellOf(identity.country.column)))) ?? usual;
    const isTwin =
      mayBeTwin &&
      twin &&
      forTwin.seek(own).uniform() < (identity.same?.share ?? 0) &&
      (twin.traits.sex === sex || (cues.length === 0 && !title));
    const given = givenIn(cellOf) ?? (isTwin ? twin.names : undefined);
    const person = personOf(number, variantOf.get(locale + title + (isTwin ? twin.traits.sex : sex)) as number, given);
    for (const [at, { schema, usedUp }] of columns.entries())
      if (schema.maxLength !== undefined && person.texts[at].length > schema.maxLength) throw usedUp();
    return person;
  };
}
