/** Reduces real text to its form, as `forms.ts` spells it. */
import { IBAN } from "../table/check-digits.js";
import { EMAIL, type Fake, shareOf } from "../table/personal.js";
import { ADDRESS_PART, STREET, STREET_ENDING, TITLE } from "../table/vocabulary.js";
import { capacityOf, digitsForm, inCaseOf, LONGEST_PROSE, lettersForm, maskRuns } from "./forms.js";

/** Longer text is described by its length alone, since the lengths of its words could give it away. */
const LONGEST_CODE = 130;
/** A word belongs to a column's pattern if it is in this many of its different values, and in this share of them. */
const COMMON_WORD = { values: 5, share: 0.05 };
/** Such words are kept only where a form still stands for this many texts for each real one. */
const ROOM_PER_VALUE = 1000;

function proseForm(text: string): string {
  const ending = /[.!?]$/.exec(text)?.[0] ?? "";
  // Two significant digits are enough, and keep the number of forms small.
  const length = Math.min(LONGEST_PROSE, Number((text.length - ending.length).toPrecision(2)));
  return `{${inCaseOf(/\p{L}+/u.exec(text)?.[0].replace(/^\p{Lu}$/u, "Aa") ?? "", "words")}${length}}${ending}`;
}

const wordForm = (word: string, symbol: string): string =>
  word.length === 1 && /\p{LC}/u.test(word) ? lettersForm(word) : `{${inCaseOf(word, symbol)}}`;

/** The last name stands before a comma, or else last in its part of the text. */
function nameForm(text: string, only?: "First" | "Last"): string {
  const joined = text.replace(/(?<=\p{L})['’](?=\p{L})/gu, "");
  const isInverted = /^[^,(]+, *(?!jr|sr|ii|phd|md)\p{L}/iu.test(joined);
  const forms = joined.split(/(?=[,(])/).map((part, place) => {
    const count = (part.match(/[\p{L}\p{M}]+/gu) ?? []).filter((word) => !TITLE.test(word)).length;
    let seen = 0;
    return maskRuns(part, (word) => {
      if (TITLE.test(word) && (count > 0 || place > 0)) return word;
      const isLast = isInverted && place < 2 ? place === 0 : ++seen === count && count > 1;
      return wordForm(word, only ?? (isLast ? "Last" : "First"));
    });
  });
  return forms.join("");
}

function emailForm(text: string): string {
  let words = 0;
  const local = maskRuns(text.slice(0, text.lastIndexOf("@")), (word) => wordForm(word, words++ ? "last" : "first"));
  return `${local}@{${/\p{Ll}/u.test(text) ? "domain" : "DOMAIN"}}`;
}

/** Keeps a country's code and the zeros that lead a number. */
function phoneForm(text: string): string {
  const [prefix] = /^(?:\+\d{1,3}(?=\D)|\+[17]|\+\d\d|1(?=\D|\d{10}$))?/.exec(text) ?? [""];
  const digits = (run: string): string => {
    if (run.length === 1) return run === "0" ? run : "{n1}";
    return run.startsWith("0") ? `0{n${run.length - 1}}` : `{t${run.length}}`;
  };
  const letters = (word: string): string => (/^(?:x|ext)$/i.test(word) ? word : lettersForm(word));
  // Only a first group says anything by starting with a zero.
  const rest = text.slice(prefix.length).replace(/(?<=[1-9]\D+)0/g, "2");
  return prefix + maskRuns(rest, letters, digits);
}

function addressForm(text: string): string {
  return maskRuns(text, (word) => {
    if (STREET.test(word) || ADDRESS_PART.test(word)) return word;
    const ending = STREET_ENDING.exec(word)?.[0] ?? "";
    return word.length <= 2 ? lettersForm(word) : wordForm(word, "Last") + ending;
  });
}

/** Keeps the ".0" of a whole number, and the crosses over hidden digits. */
function numberForm(text: string, prefix = ""): string {
  const ending = /^\d+(\.0+)$/.exec(text)?.[1] ?? "";
  const body = text.slice(prefix.length, text.length - ending.length);
  let runs = prefix.length;
  const digits = (run: string): string => (runs++ > 0 ? `{d${run.length}}` : digitsForm(run));
  return prefix + maskRuns(body, (word) => (/^x{2,}$/i.test(word) ? word : lettersForm(word)), digits) + ending;
}

const PERSONAL_FORMS: Readonly<Record<Fake, (text: string) => string>> = {
  name: (text) => nameForm(text),
  firstName: (text) => nameForm(text, "First"),
  lastName: (text) => nameForm(text, "Last"),
  email: (text) => (text.includes("@") ? emailForm(text) : maskRuns(text)),
  phone: (text) => (/^\d+\.0+$/.test(text) ? numberForm(text) : phoneForm(text)),
  address: addressForm,
  // The first two digits name the card's network.
  card: (text) => numberForm(text, /^\d\d(?=.{10})/.exec(text)?.[0]),
  iban: (text) => numberForm(text, IBAN.test(text) ? text.slice(0, 2) : ""),
  account: (text) => numberForm(text),
  nationalId: (text) => numberForm(text),
};

/** What a declared kind is made like where the real values are of no such form. */
const USUAL: Readonly<Record<Fake, readonly [fits: RegExp, form: string]>> = {
  name: [/^\D+$/, "{First} {Last}"],
  firstName: [/^\D+$/, "{First}"],
  lastName: [/^\D+$/, "{Last}"],
  email: [/@/, "{first}.{last}@{domain}"],
  phone: [/(?:\d\D{0,3}){6}/, "{t3}-{t3}-{d4}"],
  address: [/\S \S/, "{n3} {Last} Street"],
  card: [/(?:[\d*x•][ -]?){12}/i, "4{d15}"],
  iban: [IBAN, "DE{d20}"],
  account: [/\d/, "{n10}"],
  nationalId: [/\d/, "{n3}-{d2}-{d4}"],
};

function countOf(texts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}

function codeForms(values: readonly string[]): string[] {
  const heads = values.map((value) => value.slice(0, LONGEST_CODE));
  const uses = countOf(heads.flatMap((value) => [...new Set(value.match(/[\p{L}\p{M}]+/gu))]));
  const least = Math.max(COMMON_WORD.values, COMMON_WORD.share * values.length);
  const isProse = shareOf(heads, /\p{L}{2} +\p{L}{2}\S* +\S/u) >= 0.5;
  return values.map((value) => {
    if (isProse || value.length > LONGEST_CODE) return proseForm(value);
    if (EMAIL.test(value)) return emailForm(value);
    if (/^(?=.*\d)(?=.*[a-f])[\da-f-]{16,}$/i.test(value)) {
      return value.replace(/[^-]+/g, (run) => `{${/[A-F]/.test(value) ? "X" : "x"}${run.length}}`);
    }
    return maskRuns(value, (word) => ((uses.get(word) ?? 0) >= least ? word : lettersForm(word)));
  });
}

/** Neither a form that would give a real value back, nor one that a spreadsheet would run. */
function madeSafe(form: string, value: string): string {
  const varied = /\{\w+\}/.test(form) ? form : `{a${Math.min(value.length, LONGEST_CODE) || 1}}`;
  return varied.replace(/^\s*(?:[=@]|[+-](?!(?:[\d ().x-]|ext|\{[dnt]\d+\})*$))/, "{A1}");
}

/** The form of each of some distinct values, of which each stands for `weight` values of their column. */
export function describeTexts(values: readonly string[], fake: Fake | undefined, weight = 1): string[] {
  if (fake) {
    const [fits, usual] = USUAL[fake];
    const trimmed = values.map((value) => value.trim().slice(0, LONGEST_CODE));
    if (shareOf(trimmed, fits) < 0.2) return values.map(() => usual);
    return trimmed.map((value) => madeSafe(EMAIL.test(value) ? emailForm(value) : PERSONAL_FORMS[fake](value), value));
  }
  const forms = codeForms(values);
  const counts = countOf(forms);
  return forms.map((form, i) => {
    const isTight =
      !/\{(?:words|domain)/i.test(form) && capacityOf(form) < ROOM_PER_VALUE * weight * (counts.get(form) ?? 0);
    return madeSafe(isTight ? maskRuns(values[i]) : form, values[i]);
  });
}
