/** Comparing text as the collations of SQL engines do. */

/** The letters that Unicode's collation takes for others, though they have no decomposition. */
const EXPANSIONS: Readonly<Record<string, string>> = { æ: "ae", œ: "oe", ø: "o", đ: "d", ð: "d", ł: "l", ħ: "h" };

/**
 * A text without case, accents or trailing spaces. Texts that differ after this also differ under MySQL's `_ci`
 * collations, SQLite's NOCASE, PostgreSQL's citext and `lower`.
 */
export function foldText(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase().trimEnd();
  // The detour through capitals turns ß into ss.
  const plain = text
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toUpperCase()
    .toLowerCase();
  return plain.replace(/[æœøđðłħ]/g, (letter) => EXPANSIONS[letter]).trimEnd();
}
