/** A column's name as lower-case words: `customerID`, `Customer ID` and `customer_id2` all give "customer id". */
export function wordsOf(name: string): string {
  const spaced = name
    .slice(0, 200)
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2")
    .replaceAll("#", " number ");
  return (spaced.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ");
}

/** Finds any of some words, given with spaces between them, as a whole word. `_` is a space that may be left out. */
export function anyWord(words: string): RegExp {
  const choices = words.trim().split(/\s+/).join("|").replaceAll("_", " ?");
  return new RegExp(`(?<!\\p{L})(?:${choices})(?!\\p{L})`, "iu");
}

const BIRTH =
  /birth|\b(?:born|dob|d o b|b ?day|bdate|geb)\b|geb(?:urt|oren|oorte)|naissance|nacimiento|nascita|nascimento|narozen|urodz|生年月日|出生/;

export function namesBirth(columnName: string): boolean {
  return BIRTH.test(wordsOf(columnName));
}
