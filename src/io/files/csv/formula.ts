const STARTS_FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
/** Signs alone, and signed numbers, amounts and phone numbers, with a unit or an extension. None can call anything. */
const HARMLESS =
  /^\s*(?:[=@]|[-+/]+|[-+]inf(?:inity)?|[-+] ?(?:[A-Z]{0,3}\p{Sc} ?)?[.,(]?\d[\d\s.,'’():-]{0,60}(?:e[-+]?\d{1,4}| ?(?:x|ext\.? ?)\d{1,6}|[%°\p{Sc}\p{L}]{0,5}))\s*$/iu;

/** Puts an apostrophe before text that a spreadsheet would run as a formula. */
export function escapeFormula(text: string): string {
  return STARTS_FORMULA.test(text) && !HARMLESS.test(text) ? `'${text}` : text;
}
