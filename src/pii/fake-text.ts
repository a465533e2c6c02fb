/** Fits and generates fake text. A column is summarised as its commonest forms, templates such as `{A2}-{d4}`. */

import { z } from "zod";
import { addCount, subsample } from "../base/arrays.js";
import { localeShape } from "../base/locales.js";
import { Random, type RandomKey, WeightedChoice } from "../base/random.js";
import { countShape } from "../base/validate.js";
import { type Cell, commonestFirst, type Tally, totalCount } from "../table/column.js";
import { type ColumnSchema, type Fake, isPersonalFake } from "../table/column-schema.js";
import { anyWord } from "../table/inference/column-name.js";
import { IBAN, passesLuhn, withIbanCheck, withLuhn } from "./check-digits.js";
import { describeTexts } from "./describe-text.js";
import { hasFixedShape, LONGEST_FORM, slotsOf } from "./forms.js";
import type { IdOptions } from "./identifier.js";
import { withinIntegerType } from "./integer-limits.js";
import { type Localised, localise, withLocale } from "./locales/localise.js";
import { alphabetShape } from "./locales/words.js";
import { SOCIAL_SECURITY, shareMatching } from "./personal.js";
import { DIGITS, drawText, lengthOf, type TextSlot } from "./slots.js";
import { describeThings } from "./things.js";
import { type TextSource, uniqueTexts, type WeightedForm } from "./unique-text.js";

const MOST_FORMS = 100;
const DESCRIBED_VALUES = 2000;
/** After this many draws that hit a real value, a form is made longer. */
const ATTEMPTS = 30;
const LONGEST_FALLBACK = 24;
const ISSUED_SOCIAL_SECURITY = "{001-665}-{01-99}-{0001-9999}";

type TextSchema = Pick<ColumnSchema, "fake" | "locale" | "maxLength" | "unique">;

const formShape = z.strictObject({ form: z.string().min(1).max(LONGEST_FORM), count: countShape });
export const textPatternShape = z.strictObject({
  forms: z.array(formShape).min(1).max(MOST_FORMS),
  /** Whether no value repeats. */
  unique: z.boolean(),
  /** How many different values there are, if most rows repeat one. */
  distinct: countShape.optional(),
  /** Whether the last digit is a check digit. */
  luhn: z.boolean(),
  /** Whether cells are strings rather than JavaScript numbers. */
  text: z.boolean(),
  /** Of its names and other words. Without it they are English. */
  locale: localeShape.optional(),
  alphabet: alphabetShape.optional(),
  /** Present if the values are streets, which another locale writes in its own forms: with house numbers, or without. */
  street: z.enum(["numbered", "bare"]).optional(),
});
export type TextPattern = z.infer<typeof textPatternShape>;

/** Many people share these, so they are never held to be unique or new. */
export function isPartOfName(fake: Fake | undefined): boolean {
  return fake === "firstName" || fake === "lastName";
}

const COMMON_TITLE = anyWord("mr mrs ms miss master");

/** The title in a name or its form, or "". It goes with sex and age, and so is modelled. */
export function titleOf(text: string, fake: Fake | undefined): string {
  return (fake === "name" && COMMON_TITLE.exec(text)?.[0].toLowerCase()) || "";
}

/** The commonest of the forms of some values, which `counts` may weigh. */
export function commonestForms(
  forms: readonly string[],
  counts: readonly (number | undefined)[] = [],
): TextPattern["forms"] {
  const totals = new Map<Cell, number>(forms.length === 0 ? [["{a8}", 1]] : []);
  for (const [i, form] of forms.entries()) addCount(totals, form, counts[i]);
  return commonestFirst(totals)
    .slice(0, MOST_FORMS)
    .map(([form, count]) => ({ form: String(form), count }));
}

/** Takes the counts of the cells that are to be faked, none of them null, and those of them whose forms are to be used. */
export function fitTextPattern(counts: Tally, fake: Fake | undefined, described = [...counts.keys()]): TextPattern {
  const cells = subsample(described, DESCRIBED_VALUES);
  const values = cells.map(String);
  const weight = counts.size / cells.length;
  const forms =
    !fake || isPersonalFake(fake) ? describeTexts(values, fake, weight) : describeThings(values, fake, weight);
  const own: Localised = {
    forms: commonestForms(
      withinIntegerType(forms, counts.keys()),
      cells.map((cell) => counts.get(cell)),
    ),
  };
  const rows = totalCount(counts);
  const isChecked = (fake === "account" || fake === "nationalId") && cells.length >= 3;
  return {
    ...localise(own, values, fake),
    unique: rows === counts.size && !isPartOfName(fake) && fake !== "birthDate",
    ...(fake && counts.size > 0 && counts.size <= rows / 2 && { distinct: counts.size }),
    luhn: fake === "card" || (isChecked && shareMatching(values, passesLuhn) >= 0.9),
    text: cells.some((cell) => typeof cell !== "number"),
  };
}

/** Longer variants of a form, for when its texts run out. They are still names, e-mail addresses and so on. */
function wider(form: string, fake: Fake | undefined): string[] {
  if (fake === "file")
    return [form.replace(/(?:\.[a-z\d]+)*$/i, "_{n2}$&"), form.replace(/(?:\.[a-z\d]+)*$/i, "{d1}$&")];
  if (hasFixedShape(form)) return [];
  if (/:\/\/[^/]*\.\{domain\}/.test(form)) return [form.replace(".{domain}", "{d1}$&")];
  if (fake === "address" && /\{n[1-4]\}/.test(form))
    return [form.replace(/\{n([1-4])\}/, (_, digits) => `{n${Number(digits) + 1}}`), `${form}{a1}`];
  if (fake === "product") return [`${form} {A1}{n2}`, `${form}{d1}`];
  if (/@(?:\{domain\}|\{a1\}\.test)$/i.test(form))
    return ["{d2}@", "{d1}@"].map((end) => form.replace(/@(?=[^@]*$)/, end));
  const added = (symbol: string): string => form.replace(/(?:\.0+)?$/, `${symbol}$&`);
  if (fake === "name" || fake === "company" || isPartOfName(fake)) {
    const doubled = /\{last\}/i.test(form)
      ? form.replace(/\{last\}/i, "$&-$&")
      : `${form} {${isPartOfName(fake) ? "First" : "Last"}}`;
    return [doubled, added("{d1}")];
  }
  return /\{[dnt]\d+\}/.test(form) ? [added("{d1}")] : [added("{a1}"), added("{d1}")];
}

/** Plain forms for when the real ones are too long or used up. `mark` keeps the texts of different titles distinct. */
function fallbackForms(pattern: TextPattern, { fake, maxLength }: TextSchema, mark: string): string[] {
  const length = Math.min(maxLength ?? LONGEST_FALLBACK, LONGEST_FALLBACK) - mark.length;
  if (!pattern.text || (isPersonalFake(fake) && !/name|email|address|secret/i.test(fake))) return [`{n${length}}`];
  const emails = [`{a${length - 12}}@{domain}`, `{a${length - 7}}@{a1}.test`].filter((form) => /^\{a[1-9]/.test(form));
  return [...(fake === "email" ? emails : []), `{a${length}}${mark}`, `{A${length}}${mark}`];
}

/** Adds the check digits of cards and IBANs. Their slots get one choice only, since `finish` overwrites them. */
function checkedSpelling(pattern: TextPattern, { fake, maxLength }: TextSchema, distinct: boolean) {
  const hasLuhn = (text: string): boolean => pattern.luhn && /^[\d -]{8,}$/.test(text) && !SOCIAL_SECURITY.test(text);
  const open: TextSlot = { size: 1, spell: () => "0", shape: [{ characters: DIGITS, least: 1, most: 1 }] };
  const random = new Random("example");
  return {
    finish: (text: string) => (fake === "iban" ? withIbanCheck(text) : hasLuhn(text) ? withLuhn(text) : text),
    slotsOf(form: string) {
      const slots = slotsOf(form, { maxLength, distinct, locale: pattern.locale, alphabet: pattern.alphabet });
      if (!slots || !(pattern.luhn || fake === "iban" || fake === "nationalId")) return slots;
      const example = drawText(slots, random.seek(0));
      if (fake === "nationalId" && SOCIAL_SECURITY.test(example)) return slotsOf(ISSUED_SOCIAL_SECURITY);
      const checks =
        fake === "iban" && IBAN.test(example) ? [2, 3] : hasLuhn(example) ? [example.search(/\d\D*$/)] : [];
      let position = 0;
      return slots.map((slot) => {
        const start = position;
        position += lengthOf([slot], "most");
        return position === start + 1 && checks.includes(start) ? open : slot;
      });
    },
  };
}

/**
 * Independent draws from some forms, which may repeat. They avoid the `taken` texts, unless `mayBeReal` allows one
 * rather than a longer form.
 */
function drawnTexts(forms: readonly WeightedForm[], source: TextSource, key: RandomKey, mayBeReal: boolean) {
  const spelt = (form: string, count: number) => {
    const slots = source.slotsOf(form);
    return slots ? [{ form, count, slots }] : [];
  };
  const fitting = forms.flatMap(({ form, count }) => spelt(form, count));
  const choices = fitting.length > 0 ? fitting : source.fallbackForms.flatMap((form) => spelt(form, 1)).slice(0, 1);
  const [weighted, random] = [new WeightedChoice(choices.map(({ count }) => count)), new Random(...key)];
  return (index: number): string => {
    let choice = choices[weighted.draw(random.seek(index))];
    for (let attempt = 1; ; attempt++) {
      const text = source.finish(drawText(choice.slots, random));
      if (!source.taken?.has(text)) return text;
      // Other forms get their turn before one grows.
      if (attempt < ATTEMPTS && attempt % 5 === 0) choice = choices[weighted.draw(random)];
      if (attempt % ATTEMPTS > 0) continue;
      const [grown] = mayBeReal ? [] : source.wider(choice.form).flatMap((form) => spelt(form, 1));
      if (!grown) return text;
      source.onWiden?.();
      choice = grown;
    }
  };
}

/**
 * Gives each row's fake text, with the title asked for if a form has it. It depends on the key and the row alone.
 * `usedUp` is the error for when a column that must be unique has no values left.
 */
export function textsByRow(
  fitted: TextPattern,
  schema: TextSchema,
  key: RandomKey,
  { taken, onWiden, usedUp }: IdOptions & { usedUp(): Error },
): (row: number, title?: string) => Cell {
  const { fake } = schema;
  const pattern = withLocale(fitted, fake, schema.locale);
  const isUnique = schema.unique || pattern.unique;
  const titles = [...new Set(pattern.forms.map(({ form }) => titleOf(form, fake)))];
  const spelling = checkedSpelling(pattern, schema, isUnique);
  const makers = titles.map((title, i) => {
    const forms = pattern.forms.filter(({ form }) => titleOf(form, fake) === title);
    const mayRepeat = !schema.unique && forms.every(({ form }) => hasFixedShape(form) && spelling.slotsOf(form));
    const source: TextSource = {
      ...spelling,
      taken,
      wider: (form) => wider(form, fake),
      fallbackForms: mayRepeat ? [] : fallbackForms(pattern, schema, titles.length > 1 ? String(i) : ""),
      // Longer names and addresses still look right, and need no warning.
      onWiden: /^(?:name|username|email|address|company|product|url|file)$/.test(fake ?? "") ? undefined : onWiden,
      afterAll() {
        if (schema.unique) throw usedUp();
        return { size: Infinity, at: drawn };
      },
    };
    // Dates and codes that may repeat keep their form, even where it has no new ones left.
    const drawn = drawnTexts(forms, source, [...key, title], fake === undefined || fake === "birthDate");
    return isUnique ? uniqueTexts(forms, source, [...key, title]) : drawn;
  });
  const pool = isUnique || pattern.distinct === undefined ? undefined : Math.ceil(pattern.distinct / titles.length);
  const random = new Random(...key, "pool");
  return (row, title = "") => {
    const text = makers[Math.max(0, titles.indexOf(title))](pool === undefined ? row : random.seek(row).below(pool));
    return !pattern.text && String(Number(text)) === text && Math.abs(Number(text)) < 2 ** 53 ? Number(text) : text;
  };
}
