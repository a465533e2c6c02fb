/** The forms of dates that no one pattern reads, such as those in several languages. Their fakes are still real days. */

import { findDateFormats } from "../table/inference/dates.js";
import { maskRuns } from "./forms.js";

const LONGEST_DATE = 30;
const YEAR = /(?<!\d)(?:1[89]|20)\d\d(?!\d)/;
const CONNECTIVE = /^(?:de|del|of|st|nd|rd|th|er|г|р|r|年|月|日)$/i;
/** The share of years at either end that fakes leave out, so that no one person's shows. */
const TAIL = 0.05;

export const isMonthName = (word: string): boolean =>
  word.length > 2 && findDateFormats([`15 ${word} 2020`], 0).length > 0;

/** Whether a text is a year, a month and a day, and nothing else. */
export function isPlainDate(text: string): boolean {
  if (text.length > LONGEST_DATE || !YEAR.test(text) || /\d{5}|(?<!\d)\d{3}(?!\d)|:/.test(text)) return false;
  const words = (text.match(/[\p{L}\p{M}]+/gu) ?? []).filter((word) => !CONNECTIVE.test(word));
  if ((text.match(/\d+/g) ?? []).length + words.length !== 3) return false;
  return words.length === 0 ? findDateFormats([text], 0).length > 0 : words.length === 1 && isMonthName(words[0]);
}

/** Takes plain dates. A number of up to 12 may be a day or a month, and its fakes are valid as either. */
export function dateForms(values: readonly string[]): string[] {
  const years = values.map((value) => YEAR.exec(value)?.[0] as string).sort();
  const skipped = Math.floor(TAIL * years.length);
  const digits = (run: string): string => {
    if (run.length === 4) return `{${years[skipped]}-${years[years.length - 1 - skipped]}}`;
    return Number(run) > 12 ? "{13-28}" : run.length === 2 ? `{${run[0] === "0" ? "01-09" : "10-12"}}` : "{1-9}";
  };
  return values.map((value) => maskRuns(value.replace(/(?<=\d)(?:st|nd|rd|th|er)\b/, ""), (word) => word, digits));
}
