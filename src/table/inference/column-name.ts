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

/** A regular expression for any of some space-separated words, as a whole word. `_` is an optional space. */
export function anyWord(words: string): RegExp {
  const choices = words.trim().split(/\s+/).join("|").replaceAll("_", " ?");
  return new RegExp(`(?<!\\p{L})(?:${choices})(?!\\p{L})`, "iu");
}

const BIRTH =
  /birth|\b(?:born|dob|d o b|b ?day|bdate|geb)\b|geb(?:urt|oren|oorte)|naissance|nacimiento|nascita|nascimento|narozen|urodz|生年月日|出生/;

/** Whether a column's name refers to birth, in any of several languages. */
export function namesBirth(columnName: string): boolean {
  return BIRTH.test(wordsOf(columnName));
}
