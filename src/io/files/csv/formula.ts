const STARTS_FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
/** Signs alone, and signed numbers, amounts and phone numbers, with a unit or an extension. None can call anything. */
const HARMLESS =
  /^\s*(?:[=@]|[-+/]+|[-+]inf(?:inity)?|[-+] ?(?:[A-Z]{0,3}\p{Sc} ?)?[.,(]?\d[\d\s.,'’():-]{0,60}(?:e[-+]?\d{1,4}| ?(?:x|ext\.? ?)\d{1,6}|[%°\p{Sc}\p{L}]{0,5}))\s*$/iu;

const APOSTROPHE = 0x27;

/** Whether text would run as a formula, but for any apostrophes before it. */
function isFormula(text: string): boolean {
  const bare = text.charCodeAt(0) === APOSTROPHE ? text.replace(/^'+/, "") : text;
  return STARTS_FORMULA.test(bare) && !HARMLESS.test(bare);
}

/** Puts an apostrophe before text that a spreadsheet would run as a formula, or that would be taken for such an escape. */
export function escapeFormula(text: string): string {
  return isFormula(text) ? `'${text}` : text;
}

/** Names such as `@timestamp` and `@id` are common, and can call nothing. A program that looks for one is to find it. */
export function escapeName(name: string): string {
  return /^@[\p{L}_][\p{L}\p{N}_.]*$/u.test(name) ? name : escapeFormula(name);
}

export function isEscapedFormula(text: string): boolean {
  return text.charCodeAt(0) === APOSTROPHE && isFormula(text);
}

/** The inverse of `escapeFormula`. */
export function unescapeFormula<Text extends string | null>(text: Text): Text | string {
  return text !== null && isEscapedFormula(text) ? text.slice(1) : text;
}
