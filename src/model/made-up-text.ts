/** Text that is made up from a bounded summary of real text. */
import { z } from "zod";
import { spread, sum } from "../base/arrays.js";
import { Lottery, Random, type RandomKey } from "../base/random.js";
import { commonestFirst, countShape } from "../codec/codec.js";
import { passesLuhn, withIbanCheck, withLuhn } from "../table/check-digits.js";
import type { Cell, Tally } from "../table/column.js";
import { anyWord } from "../table/column-name.js";
import type { IdOptions } from "../table/identifier.js";
import { type Fake, SOCIAL_SECURITY, shareOf } from "../table/personal.js";
import { describeTexts } from "./describe-text.js";
import { fillForm, isRigid, LONGEST_FORM } from "./forms.js";

const MOST_FORMS = 100;
const DESCRIBED_VALUES = 2000;
/** Draws that may fail before a form is made longer. */
const ATTEMPTS = 30;

export const textPatternShape = z.strictObject({
  forms: z
    .array(z.strictObject({ form: z.string().min(1).max(LONGEST_FORM), count: countShape }))
    .min(1)
    .max(MOST_FORMS),
  /** Whether no value repeats. */
  unique: z.boolean(),
  /** How many different values there are, if most rows repeat one. */
  distinct: countShape.optional(),
  /** Whether the last digit is a check digit. */
  luhn: z.boolean(),
  /** Whether cells are strings rather than JavaScript numbers. */
  text: z.boolean(),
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

/** Takes the cells that are to be replaced, none of them null. */
export function fitTextPattern(counts: Tally, fake: Fake | undefined): TextPattern {
  const cells = spread([...counts.keys()], DESCRIBED_VALUES);
  const values = cells.map(String);
  const forms = new Map<Cell, number>(cells.length === 0 ? [["{a8}", 1]] : []);
  for (const [i, form] of describeTexts(values, fake, counts.size / cells.length).entries()) {
    forms.set(form, (forms.get(form) ?? 0) + (counts.get(cells[i]) ?? 1));
  }
  const rows = sum([...counts.values()]);
  const isChecked = (fake === "account" || fake === "nationalId") && cells.length >= 3;
  return {
    forms: commonestFirst(forms)
      .slice(0, MOST_FORMS)
      .map(([form, count]) => ({ form: String(form), count })),
    unique: rows === counts.size && !isPartOfName(fake) && fake !== "birthDate",
    ...(fake && counts.size > 0 && counts.size <= rows / 2 && { distinct: counts.size }),
    luhn: fake === "card" || (isChecked && shareOf(values, passesLuhn) >= 0.9),
    text: cells.some((cell) => typeof cell !== "number"),
  };
}

/** A form that stands for more texts, and is still of its kind. */
function widen(form: string, fake: Fake | undefined): string {
  if (/@\{domain\}$/i.test(form)) return form.replace(/@(?=[^@]*$)/, "{d2}@");
  if (fake === "name") return /\{last\}/i.test(form) ? form.replace(/\{last\}/i, "$&-$&") : `${form} {Last}`;
  return form.replace(/(?:\.0+)?$/, /\{[dnt]\d+\}/.test(form) ? "{d1}$&" : "{a1}$&");
}

/** Makes one text after another, with the title that is asked for if a form has it. It avoids those that are `taken`. */
export function textMaker(
  pattern: TextPattern,
  fake: Fake | undefined,
  key: RandomKey,
  { taken, onWiden }: IdOptions = {},
): (title?: string) => Cell {
  const random = new Random(...key);
  const forms = pattern.forms.map(({ form }) => form);
  const titles = forms.map((form) => titleOf(form, fake));
  const weightsFor = (title?: string): number[] =>
    pattern.forms.map(({ count }, i) => (title === undefined || titles[i] === title ? count : 0));
  const anyForm = new Lottery(weightsFor());
  const byTitle = new Map<string | undefined, Lottery>(titles.map((title) => [title, new Lottery(weightsFor(title))]));
  const made = new Set<string>();
  const finish = (text: string): string => {
    if (fake === "iban") return withIbanCheck(text);
    return pattern.luhn && /^[\d -]{8,}$/.test(text) ? withLuhn(text) : text;
  };
  const isNeverIssued = (text: string): boolean =>
    fake === "nationalId" && SOCIAL_SECURITY.test(text) && /^(?:000|666|9)|-00-|-0000/.test(text);

  function draw(title?: string): Cell {
    const lottery = byTitle.get(title) ?? anyForm;
    let which = lottery.draw(random);
    for (let attempt = 1; ; attempt++) {
      const text = finish(fillForm(forms[which], random));
      // Dates, JSON and codes that may repeat keep their form, even where it has no new ones left.
      const isExcused =
        attempt === ATTEMPTS && (fake ? fake === "birthDate" : !pattern.unique || isRigid(forms[which]));
      if (isExcused || !(made.has(text) || taken?.has(text) || isNeverIssued(text))) {
        if (pattern.unique) made.add(text);
        return pattern.text || !Number.isFinite(Number(text)) || Math.abs(Number(text)) >= 2 ** 53
          ? text
          : Number(text);
      }
      // Other forms get their turn before this one grows.
      if (attempt % ATTEMPTS === 0) {
        forms[which] = widen(forms[which], fake);
        if (fake !== "email" && fake !== "name") onWiden?.();
      } else if (attempt % 5 === 0) which = lottery.draw(random);
    }
  }
  const { distinct } = pattern;
  if (distinct === undefined) return draw;
  const pool = new Map<string, Cell>();
  return (title) => {
    const place = `${title} ${random.below(Math.ceil(distinct / byTitle.size))}`;
    if (!pool.has(place)) pool.set(place, draw(title));
    return pool.get(place) ?? null;
  };
}
