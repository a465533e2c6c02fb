/** Finds personal values and secrets inside a cell, whatever else it holds. Every repetition is bounded, so time is linear. */

import { findSecrets, holdsMarkedSecret } from "../base/secrets.js";
import type { Cell } from "../table/column.js";
import { type Fake, isPersonalFake, type PersonalFake } from "../table/column-schema.js";
import { isCodeOfThing } from "../table/inference/id-names.js";
import { isIban, passesLuhn } from "./check-digits.js";
import { digitsIn, isIpAddress, namesVersion } from "./personal.js";

interface Mention {
  readonly fake: PersonalFake;
  readonly start: number;
  readonly text: string;
}

const pattern = (source: string, flags = ""): RegExp => new RegExp(source, `gu${flags}`);
/** Matches only outside of words, codes and the decimals of a number. */
const standalone = (source: string, flags = ""): RegExp =>
  pattern(String.raw`(?<![\p{L}\d]|\d[.,/-]|\p{L}-)(?:${source})(?![\p{L}\d]|[.:/-]\d)`, flags);
/** Words as they are given, or in capitals. */
const capitalised = (words: string): string => `(?:${words} ${words.toUpperCase()})`.replaceAll(" ", "|");

const HOUSE = String.raw`\d{1,5}[a-zA-Z]?`;
const PROPER = String.raw`(?:(?:\p{Lu}[\p{L}\p{M}'’.-]{0,30}|\d{1,3}(?:st|nd|rd|th)) ){1,3}`;
const ROAD = capitalised("Street St Road Rd Avenue Ave Boulevard Blvd Parkway Pkwy Crescent");
/** These also end phrases such as "4 Wheel Drive", so they need a longer number or more of an address. */
const LANE = capitalised("Lane Ln Drive Dr Way Court Ct Place Pl Square Sq Terrace Close Highway Hwy Circle Trail");

const isPhone = (text: string): boolean => digitsIn(text) >= 9 && !/^\+\d+\.\d+$/.test(text);

/**
 * The pattern of each kind of personal value, and a further check. Where two matches overlap, the first listed wins.
 */
const SEARCHES: readonly (readonly [PersonalFake, RegExp, fits?: (text: string) => boolean])[] = [
  ["email", /[\p{L}\p{M}\d._%+'-]{1,64}@[\p{L}\p{M}\d.-]{1,200}\.\p{L}{2,20}/gu],
  [
    "iban",
    standalone(String.raw`[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4})(?: (?=[A-Z]{0,3}\d)[A-Z\d]{1,4}){2,7})`, "i"),
    (text) => isIban(text) || digitsIn(text) >= 16,
  ],
  ["card", standalone(String.raw`[2-6]\d{3}(?:[ -]?\d{4}){3}|3\d{3}[ -]?\d{6}[ -]?\d{4,5}`), passesLuhn],
  ["card", standalone(String.raw`[2-6]\d{3}(?:[ -]\d{4}){3}`), (text) => !/^20\d\d.20/.test(text)],
  ["ip", pattern(String.raw`(?<![\p{L}\d.]|\p{L}/)(?:\d{1,3}\.){3}\d{1,3}(?![\p{L}\d]|\.\d)`), isIpAddress],
  ["ip", pattern(String.raw`(?<![\p{L}\d:])(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}(?![\p{L}\d:])`, "i"), isIpAddress],
  ["nationalId", standalone(String.raw`\d{3}-\d\d-\d{4}`)],
  ["phone", standalone(String.raw`\+[1-9](?:[ ()./-]{0,2}\d){7,14}`), isPhone],
  ["phone", standalone(String.raw`(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}`)],
  ["phone", standalone(String.raw`(?:\(0\d{1,4}\) ?|0\d{1,4}(?: ?/ ?| ))\d{2,8}(?:[ -]\d{2,6}){0,3}`), isPhone],
  [
    "phone",
    pattern(
      String.raw`(?=[\d(])(?<=\b(?:tel|(?:tele)?phone|telefon|mobile?|cell|fax|call)[ .:="]{1,4})\(?\d(?:[ ()./-]{0,2}\d){6,14}`,
      "i",
    ),
    (text) => !/^(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})\b/.test(text),
  ],
  ["address", standalone(`${HOUSE},? ${PROPER}${ROAD}`), (text) => !/^\d (?:lane|way) /i.test(text)],
  ["address", standalone(String.raw`\d${HOUSE},? ${PROPER}${LANE}|${HOUSE},? ${PROPER}${LANE}(?=, )`)],
  [
    "address",
    standalone(
      [
        String.raw`${HOUSE},? (?:\p{L}{3,30} ){1,2}(?:street|avenue|boulevard)`,
        String.raw`\p{L}[\p{L}-]{2,40}(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vej|veien|katu) ${HOUSE}`,
        String.raw`\p{L}{3,30} (?:stra(?:ß|ss)e|str\.) ${HOUSE}`,
        String.raw`${HOUSE},? (?:rue|avenue de|avenue du|chemin)(?: [\p{L}'’-]{1,30}){1,3}`,
        String.raw`(?:calle|avenida|rua|viale|piazza)(?: \p{L}{1,30}){1,4},? ${HOUSE}`,
        String.raw`p\.? ?o\.? box \d{1,6}`,
      ].join("|"),
      "i",
    ),
  ],
];

/** The name of the text's column, if it is known, tells a product's UUID from a token, and a version from an address. */
function* search(text: string, columnName = ""): Generator<Mention> {
  for (const secret of findSecrets(text)) {
    if (isCodeOfThing(columnName) && !holdsMarkedSecret(text)) break;
    yield { fake: "secret", ...secret };
  }
  const [hasAt, hasDigit] = [text.includes("@"), /\d/.test(text)];
  for (const [fake, expression, fits] of SEARCHES) {
    if (!(fake === "email" ? hasAt : hasDigit)) continue;
    for (const match of text.matchAll(expression)) {
      if ((!fits || fits(match[0])) && !(fake === "ip" && namesVersion(columnName)))
        yield { fake, start: match.index, text: match[0] };
    }
  }
}

/** The personal values in a short text, in their order. None overlaps another. */
export function findMentions(text: string, columnName?: string): Mention[] {
  const found: Mention[] = [];
  const precedes = (a: Mention, b: Mention): boolean => a.start + a.text.length <= b.start;
  for (const next of search(text, columnName)) {
    if (found.every((other) => precedes(other, next) || precedes(next, other))) found.push(next);
  }
  return found.sort((a, b) => a.start - b.start);
}

/** The kind of a personal value that a cell holds, if it holds any. */
export function mentionIn(cell: Cell, columnName?: string): Fake | undefined {
  for (const { fake } of search(typeof cell === "string" ? cell : "", columnName)) return fake;
  return undefined;
}

/**
 * Whether a frequent value may be kept as it is. In a column of personal data (`fake`), an "@" or a few digits rule it
 * out.
 */
export function mayKeep(cell: Cell, fake?: Fake, columnName?: string): boolean {
  const text = String(cell);
  if (fake === "secret") return false;
  if (isPersonalFake(fake) && (text.includes("@") || digitsIn(text) >= (fake === "address" ? 1 : 4))) return false;
  return mentionIn(cell, columnName) === undefined;
}
