/** Splits free text into words and signs, in any script. A token starts with the space or line break before it, if any. */

/** Of a longer text only the start is learned. */
export const LONGEST_TEXT = 4000;
/** A text of fewer words is no sentence. */
export const FEWEST_WORDS = 3;

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** An elided word before a name, as in "d'Anne", is a token of its own. */
const TOKEN =
  /(\s*)(\p{Ll}{1,6}['’](?=\p{Lu})|[\p{L}\p{M}\p{N}]+(?:['’_-][\p{L}\p{M}\p{N}]+)*|(\S)(?:\3|[\p{M}\p{Emoji_Modifier}]|\u200d\S)*)/gu;

/** Whether a text is in a script that puts no spaces between words. */
export const isUnspaced = (text: string): boolean => UNSPACED.test(text);

export const gapOf = (token: string): string => (/^[ \n]/.test(token) ? token[0] : "");

let segmenter: Intl.Segmenter | undefined;

/** The first word of a whole text gets a space too, so that it is the same token as elsewhere. */
export function splitTokens(text: string, isStart = true): string[] {
  const tokens: string[] = [];
  for (const [, space, body] of text.slice(0, LONGEST_TEXT).matchAll(TOKEN)) {
    const isFirst = isStart && tokens.length === 0;
    const gap = space.includes("\n") && !isFirst ? "\n" : space || isFirst ? " " : "";
    if (!isUnspaced(body)) {
      tokens.push(gap + body);
      continue;
    }
    segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
    for (const { segment, index } of segmenter.segment(body))
      tokens.push(index === 0 && !isFirst ? gap + segment : segment);
  }
  return tokens;
}

export function countWords(text: string): number {
  if (!isUnspaced(text)) return text.split(/\s+/).length;
  return splitTokens(text).filter((token) => /[\p{L}\p{N}]/u.test(token)).length;
}
