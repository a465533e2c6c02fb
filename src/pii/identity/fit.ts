/** Groups the personal columns of a table by the person whom they name, and learns how each is spelt from that person's names. */

import { indices, subsample, sum } from "../../base/arrays.js";
import { cellAt } from "../../table/column.js";
import type { Fake } from "../../table/column-schema.js";
import { namingOf } from "../../table/inference/id-names.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import { describeTexts, sanitised } from "../describe-text.js";
import { commonestForms, type TextPattern } from "../fake-text.js";
import { localeOfRegion } from "../locales/countries.js";
import { evidenceFor, localesOfNames, type NameParts } from "../locales/infer-locale.js";
import { fitsAlphabet } from "../locales/localise.js";
import { type Sex, searchKey, wordIndex } from "../locales/words.js";
import { EMAIL, shareMatching } from "../personal.js";
import { sexOfTitle } from "../vocabulary.js";
import { findCountry, findSexes, ownerOf, roundedShare } from "./cues.js";
import { fullNameForm, handleForm, holdsNameOf, holdsWhole, splitName } from "./name-parts.js";
import { type FakeIdentity, IDENTITY_FAKES, MOST_MEMBERS } from "./spec.js";

const EXAMINED_ROWS = 1500;
const FEW_PEOPLE = 50;
const LONGEST_VALUE = 130;
/** A column is a person's if this share of its values holds their first or last name. */
const LEAST_MATCHING = 0.3;
/** Two people of a row may have the same names by chance in a smaller share of rows. */
const LEAST_SAME = 0.05;
/** Columns with less room than this get fakes on their own. */
const SHORTEST: Readonly<Partial<Record<Fake, number>>> = {
  firstName: 8,
  lastName: 8,
  name: 16,
  email: 24,
  username: 8,
};
/** An address so named belongs to the row's main person. */
const GENERAL_OWNER =
  /^(?:|work|business|personal|private|home|primary|secondary|alternate|alt|contact|account|normali[sz]ed|canonical|unconfirmed|twitter|github)$/;

/** A faked column that may be a person's. */
export interface PersonalColumn {
  readonly position: number;
  readonly pattern: TextPattern;
  /** The id that it repeats with. */
  readonly repeatsWith?: number;
  readonly kept: ReadonlySet<unknown>;
}

interface Member extends PersonalColumn {
  readonly fake: Fake;
  readonly owner: string;
  readonly isUnique: boolean;
  /** Whether it is named as a further name of a person, such as a middle one. */
  readonly isFurther: boolean;
  /** Its value in each examined row, or "" where that is null or kept. */
  readonly values: readonly string[];
}

const isName = ({ fake }: Member): boolean => fake !== "email" && fake !== "username";

/** The real names in each examined row, from the first columns that have them. */
function partsOf(members: readonly Member[]): NameParts[] {
  const named = members.filter(isName);
  return members[0].values.map((_, i) => {
    const all = named.map(({ values, fake }) => splitName(values[i], fake));
    return { first: all.find(({ first }) => first)?.first ?? "", last: all.find(({ last }) => last)?.last ?? "" };
  });
}

interface Group {
  readonly members: Member[];
  parts: NameParts[];
}

function matchingShare({ values }: Member, { parts }: Group): number {
  const rows = subsample(
    [...values.keys()].filter((i) => values[i] && (parts[i].first || parts[i].last)),
    200,
  );
  return rows.filter((i) => holdsNameOf(values[i], parts[i])).length / Math.max(1, rows.length);
}

/** The group that a column belongs to: by its name, else by its values, else as the address of the row's main person. */
function groupFor(member: Member, groups: readonly Group[]): Group | undefined {
  const open = groups.filter(
    ({ members }) => members[0].repeatsWith === member.repeatsWith && members.length < MOST_MEMBERS,
  );
  const lacks = ({ members }: Group): boolean => !members.some(({ fake }) => fake === member.fake);
  const scored = open
    .map((group) => ({ group, share: matchingShare(member, group) }))
    .sort((a, b) => b.share - a.share);
  const matching = scored.filter(({ share }) => share >= LEAST_MATCHING).map(({ group }) => group);
  // Numbered columns, such as `email_1` and `email_2`, have the same owner by their names and may be different people's.
  const mayJoin = (group: Group): boolean =>
    lacks(group) || matching.includes(group) || (isName(member) && member.fake !== "name" && member.isFurther);
  const owned = [...matching, ...open].find(
    (group) => group.members.some(({ owner }) => owner === member.owner) && mayJoin(group),
  );
  if (owned) return owned;
  const found = matching.find(
    (group) => !isName(member) || (member.fake === "name" && lacks(group) && scored[0].share >= 0.9),
  );
  if (found || !GENERAL_OWNER.test(member.owner)) return found;
  return open.find(
    (group) =>
      lacks(group) &&
      (!isName(member) || member.fake === "firstName") &&
      namingOf(group.members[0].owner).subject !== "staff",
  );
}

/** Without a column of names, an address such as "anna.weber@…" still shows them. */
function partsInHandles({ members }: Group): NameParts[] {
  return members[0].values.map((value) => {
    const [first = "", last = ""] = value.split("@")[0].match(/\p{L}+/gu) ?? [];
    return { first, last };
  });
}

function sexOfName({ first }: NameParts, locales: readonly string[]): Sex | undefined {
  const key = searchKey(first).split(/[ -]/)[0];
  for (const locale of locales) {
    const [isFemale, isMale] = (["female", "male"] as const).map((sex) => wordIndex(locale, sex).has(key));
    if (isFemale !== isMale) return isFemale ? "female" : "male";
  }
  return undefined;
}

/** A column's forms in terms of the person's names. One value counts once. */
function formsOf({ fake, values, pattern }: Member, parts: readonly NameParts[]): TextPattern["forms"] {
  const rows = [...new Map(values.map((value, i) => [value, i]))].filter(([value]) => value);
  if (fake === "firstName" || fake === "lastName" || rows.length === 0) return pattern.forms;
  const texts = rows.map(([value]) => value);
  const plain = describeTexts(texts, fake);
  const isMostly = shareMatching(texts, fake === "email" ? EMAIL : fake === "name" ? /^[^\d@]+$/ : /^\S+$/) >= 0.2;
  const forms = rows.map(([text, row], i) => {
    if (!isMostly) return plain[i];
    if (fake === "name") return (/^[^\d@(]+$/.test(text) && fullNameForm(text, parts[row])) || plain[i];
    if (fake === "username") return handleForm(text.replace(/\s+/g, "."), parts[row]);
    const local = handleForm(text.split("@")[0], parts[row]);
    return EMAIL.test(text) && local.includes("{")
      ? `${local}@{${/\p{Ll}/u.test(text) ? "domain" : "DOMAIN"}}`
      : plain[i];
  });
  return commonestForms(forms.map((form, i) => sanitised(form, texts[i])));
}

function fitGroup(
  group: Group,
  columns: readonly TypedColumn[],
  rows: readonly number[],
  expected: string | undefined,
  isMain: boolean,
): FakeIdentity {
  const { members } = group;
  const [{ owner, repeatsWith }] = members;
  const hasNames = members.some(isName);
  const parts = hasNames ? group.parts : partsInHandles(group);
  const present = [...parts.keys()].filter((i) => members.some(({ values }) => values[i]));
  const locales = localesOfNames(
    present.map((i) => parts[i]),
    expected,
  );
  const identity: FakeIdentity = { columns: members.map(({ position }) => position), locales, female: 0.5 };

  const different = (keyOf: (i: number) => string): number => new Set(present.map(keyOf)).size;
  const distinct = Math.max(...members.map(({ pattern }) => pattern.distinct ?? Infinity));
  // People recur if every column repeats, and all of them together do. A first name alone repeats among any people.
  const together = different((i) => members.map(({ values }) => values[i]).join("\0"));
  const isWhole = members.length > 1 || !/Name$/.test(members[0].fake);
  const recurs =
    repeatsWith === undefined &&
    distinct < Infinity &&
    isWhole &&
    !members.some(({ isUnique }) => isUnique) &&
    (members.length === 1 || together <= 0.8 * present.length || together <= 1.1 * distinct);
  if (recurs) identity.distinct = Math.max(distinct, together);
  const hasBoth = ["firstName", "lastName"].every((kind) => members.some(({ fake }) => fake === kind));
  if (hasBoth && different((i) => `${parts[i].first} ${parts[i].last}`) === present.length) identity.unique = true;
  const handle = members.find((member) => !isName(member));
  const doubled = present.filter((i) => handle?.values[i] && /\p{Lu}.* \p{Lu}/u.test(parts[i].last));
  if (handle && doubled.filter((i) => holdsWhole(handle.values[i], parts[i].last)).length < doubled.length / 2)
    identity.oneWord = true;

  // Someone who has an id, or is one of a few, keeps their names whatever the row's country is.
  const country =
    (identity.distinct ?? Infinity) < FEW_PEOPLE || repeatsWith !== undefined
      ? undefined
      : findCountry(columns, owner, true);
  const alphabet = members[0].pattern.alphabet;
  const localeBy = new Map(
    [...(country?.regions ?? [])].flatMap(([cell, region]): [string, string][] => {
      const locale = localeOfRegion(region);
      return locale && fitsAlphabet(locale, alphabet) ? [[String(cell), locale]] : [];
    }),
  );
  const localeIn = (i: number): string | undefined =>
    country && localeBy.get(String(cellAt(columns[country.column], rows[i])));
  const abroad = present.filter((i) => localeIn(i) !== undefined && localeIn(i) !== locales[0].locale);
  const [byCountry, byColumn] = [localeIn, () => locales[0].locale].map((localeOf) =>
    sum(abroad.map((i) => evidenceFor(localeOf(i) as string, parts[i]))),
  );
  // Chinese customers who order to many countries keep Chinese names.
  const keepsScript = alphabet === undefined && byColumn > 2 * byCountry;
  if (country && localeBy.size > 0 && !keepsScript)
    identity.country = { column: country.column, levels: [...localeBy] };

  const full = members.find(({ fake }) => fake === "name");
  const known = [...locales.map(({ locale }) => locale), "en"];
  const sexes = parts.map(
    (own, i) => sexOfTitle(full?.values[i] ?? "") ?? sexOfName(own, [localeIn(i) ?? known[0], ...known]),
  );
  const [female, male] = ["female", "male"].map((sex) => sexes.filter((each) => each === sex).length);
  if (female + male >= 30) identity.female = roundedShare(female, female + male);
  const isOwn = (name: string): boolean => ownerOf(name) === owner || (isMain && ownerOf(name) === "");
  const cues = repeatsWith === undefined ? findSexes(columns, rows, sexes, isOwn) : [];
  return cues.length > 0 ? { ...identity, sexes: cues } : identity;
}

/** The share of rows in which two groups have the same names, such as the billed and the receiving person. */
function sameShare(a: Group, b: Group): number {
  const rows = [...a.parts.keys()].filter((i) => a.parts[i].last && b.parts[i].last);
  const same = rows.filter((i) => a.parts[i].last === b.parts[i].last && a.parts[i].first === b.parts[i].first);
  return same.length >= 5 ? Number((same.length / rows.length).toFixed(2)) : 0;
}

/** The people of a row, and the new forms of their columns by position. `expected` is the locale for names that show none. */
export function fitIdentities(
  columns: readonly TypedColumn[],
  candidates: readonly PersonalColumn[],
  expected: string | undefined,
): { identities: FakeIdentity[]; forms: Map<number, TextPattern["forms"]> } {
  const eligible = candidates.filter(({ position, pattern }) => {
    const { fake, maxLength = Infinity, unique } = columns[position].schema;
    return fake && maxLength >= (SHORTEST[fake] ?? Number.NaN) && pattern.text && !(unique && /Name$/.test(fake));
  });
  const rows = eligible.length > 0 ? subsample([...indices(columns[0].codes.length)], EXAMINED_ROWS) : [];
  const members = eligible.map((candidate): Member => {
    const column = columns[candidate.position];
    const isNull = nullTest(column.schema);
    const values = rows.map((row) => {
      const cell = cellAt(column, row);
      return isNull(cell) || candidate.kept.has(cell) ? "" : String(cell).trim().slice(0, LONGEST_VALUE);
    });
    const isFurther = /middle|nick|maiden|segundo|second|materno|zweit|geburts|naissance|apellido.?2/i.test(
      column.name,
    );
    const isUnique = column.schema.unique === true || candidate.pattern.unique;
    return { ...candidate, fake: column.schema.fake as Fake, owner: ownerOf(column.name), isUnique, isFurther, values };
  });
  const groups: Group[] = [];
  const turn = ({ fake, isFurther }: Member): number =>
    isFurther && /Name$/.test(fake) ? 1.5 : IDENTITY_FAKES.indexOf(fake);
  for (const member of members.toSorted((a, b) => turn(a) - turn(b))) {
    const group = groupFor(member, groups) ?? groups[groups.push({ members: [], parts: [] }) - 1];
    group.members.push(member);
    if (isName(member) || group.members.length === 1) group.parts = partsOf(group.members);
  }
  const start = ({ members }: Group): number => Math.min(...members.map(({ position }) => position));
  groups.sort((a, b) => start(a) - start(b));
  const main = groups.find(({ members }) => members[0].owner === "") ?? groups[0];
  const identities: FakeIdentity[] = [];
  for (const group of groups) {
    const { sexes, ...identity } = fitGroup(group, columns, rows, expected, group === main);
    const [same] = identities
      .flatMap((other, at) =>
        other.same || group.members[0].repeatsWith !== undefined
          ? []
          : { column: other.columns[0], share: sameShare(group, groups[at]) },
      )
      .filter(({ share }) => share >= LEAST_SAME)
      .sort((a, b) => b.share - a.share);
    // The other person's sex tells of this one's only in the rows in which they are one.
    const own = sexes?.filter(({ column }) => !same || ownerOf(columns[column].name) === group.members[0].owner) ?? [];
    identities.push({ ...identity, ...(own.length > 0 && { sexes: own }), ...(same && { same }) });
  }
  const forms = groups.flatMap(({ members, parts }) =>
    members.map((member) => [member.position, formsOf(member, parts)] as const),
  );
  return { identities, forms: new Map(forms) };
}
