/** Reduces real text to forms: templates such as `{A2}-{d4}` that describe it without holding it (see `forms.ts`). */

import { countBy } from "../base/arrays.js";
import { holdsMarkedSecret, holdsSecret } from "../base/secrets.js";
import { type Fake, isPersonalFake, type PersonalFake } from "../table/column-schema.js";
import { MONTHS } from "../table/date-pattern.js";
import { anyWord } from "../table/inference/column-name.js";
import { IBAN } from "./check-digits.js";
import { dateForms, isMonthName, isPlainDate } from "./date-forms.js";
import { capacityOf, digitsForm, inCaseOf, LONGEST_PROSE, lettersForm, maskRuns, syllablesForm } from "./forms.js";
import { DURATION, IPV4 } from "./identifier.js";
import { EAST_ASIAN_NAME, handleForm } from "./identity/name-parts.js";
import { findMentions, mentionIn } from "./mentions.js";
import { EMAIL, shareMatching } from "./personal.js";
import { secretForms } from "./secret-forms.js";
import { ADDRESS_PART, PARTICLE, STREET, STREET_ENDING, TITLE } from "./vocabulary.js";

/** Longer text is described by its length alone, since the lengths of its words could give it away. */
const LONGEST_CODE = 130;
/** A word belongs to a column's pattern if it is in this many of its different values, and in this share of them. */
const COMMON_WORD = { values: 5, share: 0.05 };
/** Common words are kept only if the form can still generate this many texts for each real one. */
const ROOM_PER_VALUE = 1000;

function proseForm(text: string): string {
  const ending = /[.!?]$/.exec(text)?.[0] ?? "";
  // Two significant digits are enough, and keep the number of forms small.
  const length = Math.min(LONGEST_PROSE, Number((text.length - ending.length).toPrecision(2)));
  return `{${inCaseOf(/\p{L}+/u.exec(text)?.[0].replace(/^\p{Lu}$/u, "Aa") ?? "", "words")}${length}}${ending}`;
}

const wordForm = (word: string, symbol: string): string =>
  word.length === 1 && /\p{LC}/u.test(word) ? lettersForm(word) : `{${inCaseOf(word, symbol)}}`;

const isFixed = (word: string): boolean => TITLE.test(word) || PARTICLE.test(word);

/** The form of a person's name. The last name comes before a comma, or else last in its part of the text. */
function nameForm(text: string, only?: "First" | "Last"): string {
  const [, family, space] = EAST_ASIAN_NAME.exec(text) ?? [];
  if (family && !only) return `{Last}${space}{First}`;
  if (/^M\. \S+ \S/.test(text)) return `M. ${nameForm(text.slice(3), only)}`;
  const joined = text.replace(/(?<=\p{L})['’](?=\p{L})/gu, "");
  const isInverted = /^[^,(]+, *(?!jr|sr|ii|phd|md)\p{L}/iu.test(joined);
  const forms = joined.split(/(?=[,(])/).map((part, place) => {
    const count = (part.match(/[\p{L}\p{M}]+/gu) ?? []).filter((word) => !isFixed(word)).length;
    let seen = 0;
    return maskRuns(part, (word) => {
      if (isFixed(word) && (count > 0 || place > 0)) return word;
      const isLast = isInverted && place < 2 ? place === 0 : ++seen === count && count > 1;
      return wordForm(word, only ?? (isLast ? "Last" : "First"));
    });
  });
  return forms.join("");
}

function emailForm(text: string): string {
  if (!text.includes("@")) return maskRuns(text);
  let words = 0;
  const local = maskRuns(text.slice(0, text.lastIndexOf("@")), (word) => wordForm(word, words++ ? "last" : "first"));
  return `${local}@{${/\p{Ll}/u.test(text) ? "domain" : "DOMAIN"}}`;
}

/** Keeps a country's code and the zeros that lead a number. */
function phoneForm(text: string): string {
  if (/^\d+\.0+$/.test(text)) return numberForm(text);
  const [prefix] = /^(?:\+\d{1,3}(?=\D)|\+[17]|\+\d\d|1(?=\D|\d{10}$))?/.exec(text) ?? [""];
  const digits = (run: string): string => {
    if (run.length === 1) return run === "0" ? run : "{n1}";
    return run.startsWith("0") ? `0{n${run.length - 1}}` : `{t${run.length}}`;
  };
  const letters = (word: string): string => (/^(?:x|ext)$/i.test(word) ? word : lettersForm(word));
  // A leading zero means something only in the first group of digits.
  const rest = text.slice(prefix.length).replace(/(?<=[1-9]\D+)0/g, "2");
  return prefix + maskRuns(rest, letters, digits);
}

/** Keeps the first free digit of phone numbers if nearly all have the same, as mobile numbers do. */
function withSharedDigit(forms: readonly string[], values: readonly string[]): string[] {
  const digits = forms.map((form, i) => values[i][form.indexOf("{")] ?? "");
  const isShared = commonTest(digits, values.length, 0.9);
  const keep = (digit: string) => (_: string, length: string) =>
    digit + (length === "1" ? "" : `{d${Number(length) - 1}}`);
  return forms.map((form, i) =>
    /\d/.test(digits[i]) && isShared(digits[i]) ? form.replace(/(?<=^[^{]*)\{[nt](\d+)\}/, keep(digits[i])) : form,
  );
}

function addressForm(text: string): string {
  return maskRuns(text, (word) => {
    if (STREET.test(word) || ADDRESS_PART.test(word)) return word;
    const ending = STREET_ENDING.exec(word)?.[0] ?? "";
    if (ending === word) return word;
    return word.length <= 2 && /\p{LC}/u.test(word) ? lettersForm(word) : wordForm(word, "Last") + ending;
  });
}

/** Keeps the ".0" of a whole number, and the x's that mask digits. */
function numberForm(text: string, prefix = ""): string {
  const ending = /^\d+(\.0+)$/.exec(text)?.[1] ?? "";
  const body = text.slice(prefix.length, text.length - ending.length);
  let runs = prefix.length;
  const digits = (run: string): string => (runs++ > 0 ? `{d${run.length}}` : digitsForm(run));
  return prefix + maskRuns(body, (word) => (/^x{2,}$/i.test(word) ? word : lettersForm(word)), digits) + ending;
}

/** The first two digits name the card's network. */
const cardForm = (text: string): string => numberForm(text, /^\d\d(?=.{10})/.exec(text)?.[0]);

const YEAR = "{1950-2004}";
/** An area, a date of birth and a serial number. */
const CHINESE_ID = /^\d{6}(?:19|20)\d{9}[\dX]$/;
const ENGLISH_MONTH = anyWord(MONTHS.map((month) => `${month.slice(0, 3)}(?:${month.slice(3)})?`).join(" "));

/** A number of up to 12 may be a day or a month, and is valid as either. */
function datePartForm(run: string): string {
  const value = Number(run);
  if (run.length === 4) return YEAR;
  if (run.length > 2) return `{d${run.length}}`;
  if (value === 0) return run;
  if (value > 12) return value > 31 ? "{50-99}" : "{13-23}";
  return run.length === 2 ? "{01-12}" : "{1-9}";
}

function birthForm(text: string): string {
  const [, sign, digits, ending] = /^(-?)(\d+)((?:\.\d+)?)$/.exec(text) ?? [];
  if (digits === undefined) {
    const word = (run: string): string => {
      if (/^(?:t|z|st|nd|rd|th|am|pm|utc)$/i.test(run)) return run.replace(/^(?:st|nd|rd)$/i, "th");
      if (/^(?:de|[年月日])$/.test(run) || (isMonthName(run) && !ENGLISH_MONTH.test(run))) return run;
      return run.length < 3 ? lettersForm(run) : `{${inCaseOf(run, "month")}${run.length === 3 ? 3 : ""}}`;
    };
    return maskRuns(text, word, datePartForm);
  }
  const decimals = ending.replace(/\d/g, "0");
  if (!sign) {
    if (/^(?:19|20)\d\d[01]\d[0-3]\d$/.test(digits)) return `${YEAR}{01-12}{01-28}${decimals}`;
    if (/^[0-3]\d[0-3]\d(?:19|20)\d\d$/.test(digits)) return `{01-12}{01-12}${YEAR}${decimals}`;
    // A spreadsheet's days from 1950 to 2004.
    if (digits.length === 5) return `{18264-38352}${decimals}`;
  }
  // Seconds or milliseconds since 1970 have ten or thirteen digits from 2001 on.
  const isLate = digits.length === 10 || digits.length === 13;
  return sign + (isLate ? `10{d${digits.length - 2}}` : digitsForm(digits)) + decimals;
}

/** Keeps only the kind of address, and any port's or prefix's width. */
function ipForm(text: string): string {
  const [, address, suffix = ""] = /^(.*?)(\/\d{1,3})?$/s.exec(text) ?? [];
  const [, four, port = ""] = /^((?:\w{1,3}\.){3}\w{1,3})(:\d+)?$/.exec(address) ?? [];
  if (four)
    return `{1-223}.{0-255}.{0-255}.${suffix && suffix !== "/32" ? "0" : "{1-254}"}${port && ":{1024-65535}"}${suffix}`;
  if (/^\d+$/.test(address)) return "{1-3}{d9}";
  const hex = /[A-F]/.test(address) ? "X" : "x";
  if (/^(?:\w\w[:-]){5}\w\w$/.test(address)) return address.replace(/\w\w/g, `{${hex}2}`);
  return address.includes(":") ? `2001:db8${":{n1}{x3}".repeat(6)}${suffix}` : maskRuns(address);
}

/** For each kind: the form of a value, a test of real values, and the default form for a column in which too few pass it. */
const PERSONAL: Readonly<Record<PersonalFake, { formOf(text: string): string; fits: RegExp; usual: string }>> = {
  name: { formOf: nameForm, fits: /^\D+$/, usual: "{First} {Last}" },
  firstName: { formOf: (text) => nameForm(text, "First"), fits: /^\D+$/, usual: "{First}" },
  lastName: { formOf: (text) => nameForm(text, "Last"), fits: /^\D+$/, usual: "{Last}" },
  email: { formOf: emailForm, fits: /@/, usual: "{first}.{last}@{domain}" },
  username: {
    formOf: (text) => handleForm(text.replace(/\s+/g, "."), { first: "", last: "" }),
    fits: /\p{L}/u,
    usual: "{first}.{last}",
  },
  phone: { formOf: phoneForm, fits: /(?:\d\D{0,3}){6}/, usual: "{t3}-{t3}-{d4}" },
  address: { formOf: addressForm, fits: /\S \S|\p{L}{7}|\p{Lo}{2}/u, usual: "{n3} {Last} Street" },
  card: { formOf: cardForm, fits: /(?:[\d*x•][ -]?){12}/i, usual: "4{d15}" },
  iban: { formOf: (text) => numberForm(text, IBAN.test(text) ? text.slice(0, 2) : ""), fits: IBAN, usual: "DE{d20}" },
  account: { formOf: numberForm, fits: /\d/, usual: "{n10}" },
  nationalId: {
    formOf: (text) => (CHINESE_ID.test(text) ? `{11-15}0{n1}0{n1}${YEAR}{01-12}{01-28}{d4}` : numberForm(text)),
    fits: /\d/,
    usual: "{n3}-{d2}-{d4}",
  },
  birthDate: { formOf: birthForm, fits: /\d\d/, usual: `${YEAR}-{01-12}-{01-28}` },
  secret: { formOf: (text) => secretForms([text])[0], fits: /./, usual: "{m32}" },
  ip: { formOf: ipForm, fits: /\d[.:-]|\d{7}/, usual: ipForm("1.1.1.1") },
};

/** The form of a kind of personal data where no real value suggests one. */
export const usualForm = (fake: PersonalFake): string => PERSONAL[fake].usual;

const LABEL = anyWord("tel telephone telefon phone mobile cell fax mail mailto email iban sepa card ssn ext and or");

/** The form of a text that contains personal values. Capitalised words beside them are taken for names. */
function mentionsForm(text: string): string {
  const between = (part: string): string => {
    let names = 0;
    return maskRuns(part, (word) => {
      if (LABEL.test(word) || TITLE.test(word)) return word;
      return /^\p{Lu}\p{Ll}/u.test(word) ? wordForm(word, names++ ? "Last" : "First") : lettersForm(word);
    });
  };
  let [form, end] = ["", 0];
  for (const mention of findMentions(text)) {
    form += between(text.slice(end, mention.start)) + PERSONAL[mention.fake].formOf(mention.text);
    end = mention.start + mention.text.length;
  }
  return form + between(text.slice(end));
}

const countOf = (texts: readonly string[]): Map<string, number> => countBy(texts, (text) => [text, 1]);

/** Returns a test of whether a word is in enough of the values to count as part of their pattern. */
function commonTest(words: readonly string[], values: number, share = COMMON_WORD.share): (word: string) => boolean {
  const uses = countOf(words);
  return (word) => (uses.get(word) ?? 0) >= Math.max(COMMON_WORD.values, share * values);
}

const wordsIn = (text: string): string[] => [...new Set(text.match(/[\p{L}\p{M}]+/gu))];
const URL_PARTS = /^([a-z]{2,10}:\/\/)(?:[^\s/?#@]{0,200}@)?([\p{L}\d.:-]{1,200})((?:[/?#]\S*)?)$/iu;

/** The forms of URLs. Keeps the scheme, a host that many share, and the words that most share. */
function urlForms(values: readonly string[]): string[] {
  const parts = values.map((value) => (URL_PARTS.exec(value) ?? []).slice(1));
  const paths = parts.map(([, , path]) => path.slice(0, LONGEST_CODE).replace(/%[\da-f]{0,2}/gi, "x"));
  const hosts = parts.map(([, host]) => host);
  const isCommonHost = commonTest(hosts, values.length);
  const isCommon = commonTest(paths.flatMap(wordsIn), values.length, 0.9);
  return parts.map(([scheme, host], i) => {
    const isPlain = !mentionIn(paths[i]);
    const path = maskRuns(paths[i], (word) =>
      isPlain && isCommon(word) ? word : /^\p{Ll}{4,}$/u.test(word) ? "{noun}" : lettersForm(word),
    );
    return isCommonHost(host) && /\{\w+\}/.test(path)
      ? scheme + host + path
      : `${scheme}${host.startsWith("www.") ? "www." : ""}{last}-{trade}.{domain}${path}`;
  });
}

/** The forms of IP addresses. Keeps a first octet that many share. */
function ipForms(values: readonly string[]): string[] {
  const firsts = values.map((value) => value.split(".")[0]);
  const isCommon = commonTest(firsts, values.length);
  return values.map((value, i) =>
    sanitised(
      ipForm(value).replace("{1-223}", (any) => (isCommon(firsts[i]) ? firsts[i] : any)),
      value,
    ),
  );
}

/** The form of a duration such as "26:05:59". Keeps the tens of its first number. */
function durationForm(text: string): string {
  const [, first = "", rest = "", fraction] = DURATION.exec(text) ?? [];
  const tens = first.slice(0, -1);
  return `{${tens}0-${tens}9}${rest.replace(/\d\d/g, "{00-59}")}${fraction ? `.{d${fraction.length - 1}}` : ""}`;
}

/** `formOfWord` describes the uncommon words of a value without digits. */
function codeForms(values: readonly string[], formOfWord: typeof lettersForm): string[] {
  const heads = values.map((value) => value.slice(0, LONGEST_CODE));
  const isCommon = commonTest(heads.flatMap(wordsIn), values.length);
  const isProse = shareMatching(heads, /\p{L}{2} +\p{L}{2}\S* +\S/u) >= 0.5;
  return values.map((value) => {
    if (isProse || value.length > LONGEST_CODE) return proseForm(value);
    if (EMAIL.test(value)) return emailForm(value);
    if (/^(?=.*\d)(?=.*[a-f])[\da-f-]{16,}$/i.test(value)) {
      return value.replace(/[^-]+/g, (run) => `{${/[A-F]/.test(value) ? "X" : "x"}${run.length}}`);
    }
    const letters = /\d/.test(value) ? lettersForm : formOfWord;
    return maskRuns(value, (word) => (isCommon(word) ? word : letters(word)));
  });
}

/** Changes a form that has no symbol, and so would repeat the real value, or that would start a spreadsheet formula. */
export function sanitised(form: string, value: string): string {
  const varied = /\{[\w-]+\}/.test(form) ? form : `{a${Math.min(value.length, LONGEST_CODE) || 1}}`;
  return varied.replace(/^\s*(?:[=@]|[+-](?!(?:[\d ().x-]|ext|\{[dnt]\d+\})*$))/, "{A1}");
}

function personalForms(values: readonly string[], fake: PersonalFake): string[] {
  if (fake === "secret")
    return secretForms(values).map((form, i) => (form.startsWith("-----BEGIN") ? form : sanitised(form, values[i])));
  if (fake === "ip") return ipForms(values.map((value) => value.trim().slice(0, LONGEST_CODE)));
  const { formOf, fits, usual } = PERSONAL[fake];
  const trimmed = values.map((value) => value.trim().slice(0, LONGEST_CODE));
  // User names are single words, often with a number.
  if (fake === "name" && shareMatching(trimmed, /^[\p{Ll}._-]+\d+$/u) >= 0.8)
    return trimmed.map((value) => maskRuns(value, () => "{first}"));
  if (shareMatching(trimmed, fits) < 0.2) return values.map(() => usual);
  const forms = trimmed.map((value) => (mentionIn(value) === "email" ? mentionsForm(value) : formOf(value)));
  return (fake === "phone" ? withSharedDigit(forms, trimmed) : forms).map((form, i) => sanitised(form, trimmed[i]));
}

/** Each value gets the most natural form that leaves room: syllables, else any letters, else those without the common words. */
function otherForms(values: readonly string[], weight: number): string[] {
  const choices = [syllablesForm, lettersForm].map((letters) => {
    const forms = codeForms(values, letters);
    const counts = countOf(forms);
    const hasRoom = (form: string): boolean =>
      /\{(?:words|domain)/i.test(form) || capacityOf(form) >= ROOM_PER_VALUE * weight * (counts.get(form) ?? 0);
    return forms.map((form) => (hasRoom(form) ? form : undefined));
  });
  return values.map((value, i) => sanitised(choices[0][i] ?? choices[1][i] ?? maskRuns(value), value));
}

type Describe = (values: readonly string[], weight: number) => string[];

const isSentence = (text: string): boolean => /(?: \p{Ll}{2,20}[,.]?){3} /u.test(text);

/** Each value is of the first kind that it fits. The values of one kind are described together. */
const KINDS: readonly (readonly [fits: (value: string) => boolean, Describe])[] = [
  [
    (value) => holdsSecret(value) && (!/\s/.test(value) || (holdsMarkedSecret(value) && !isSentence(value))),
    (values) => personalForms(values, "secret"),
  ],
  [(value) => URL_PARTS.test(value), urlForms],
  [(value) => IPV4.test(value), ipForms],
  [isPlainDate, dateForms],
  [(value) => DURATION.test(value), (values) => values.map(durationForm)],
  [
    (value) => value.length <= 2 * LONGEST_CODE && mentionIn(value) !== undefined,
    (values) => values.map((value) => (isSentence(value) ? proseForm(value) : sanitised(mentionsForm(value), value))),
  ],
  [() => true, otherForms],
];

function describeByKind(values: readonly string[], kinds: typeof KINDS, weight: number): string[] {
  const found = values.map((value) => kinds.findIndex(([fits]) => fits(value)));
  const valuesOf = (kind: number): string[] => values.filter((_, i) => found[i] === kind);
  const forms = kinds.map(([, describe], kind) => describe(valuesOf(kind), weight).reverse());
  return found.map((kind) => forms[kind].pop() as string);
}

/** The form of each of some distinct values. In a sample, each stands for `weight` values of the column. */
export function describeTexts(values: readonly string[], fake: Fake | undefined, weight = 1): string[] {
  return isPersonalFake(fake) ? personalForms(values, fake) : describeByKind(values, KINDS, weight);
}
