/** The word lists by which personal data is recognised. Those of each language are in `locales/`. */
import { anyWord } from "../table/inference/column-name.js";
import { definitionsOf, type Sex, searchKey, wordIndex } from "./locales/words.js";

const MALE_TITLE = anyWord("mr master sir lord herrn? monsieur señor senhor sig dhr");
const FEMALE_TITLE = anyWord("mrs ms miss lady dame frau mme mlle madame señora senhora sra srta dra doña mevr");
/** These mean "Mr" before a name. After one they are "senior" and an initial. */
const LEADING_MALE_TITLE = /^(?:sr|m(?=\.)|don)\b/i;
/** What stands beside a name and is no part of it. */
export const TITLE = anyWord(
  `mr mrs ms miss mx master sir dame herrn? frau mme mlle monsieur madame señora? senhora? sra srta doña dhr mevr
  dr dra prof rev capt jr sr ii iii phd md`,
);
/** The small words within last names. */
export const PARTICLE = /^(?:von|van|der|den|zu|de|del|della|di|du|la|le|los|da|das|do|dos|y|e|ten|ter)$/;

/** The sex that a title shows, in a name, in its form or on its own. */
export function sexOfTitle(text: string): Sex | undefined {
  if (FEMALE_TITLE.test(text)) return "female";
  return MALE_TITLE.test(text) || LEADING_MALE_TITLE.test(text) ? "male" : undefined;
}

export const STREET = anyWord(`street st road rd avenue ave av boulevard blvd lane ln drive way court ct place pl
  square sq terrace close crescent highway hwy parkway pkwy circle trail alley box rue allée impasse chemin quai bd
  calle avenida avda paseo plaza carrera camino rua travessa alameda praça estrada via viale piazza corso ul ulica ул улица`);
/** Languages that join the kind of street to its name. */
export const STREET_ENDING = /(?:stra(?:ß|ss)e|str|weg|gasse|platz|allee|straat|laan|gatan|vägen|vej|veien|katu)$/iu;
/** A street and a house number in Chinese or Japanese. */
export const EAST_ASIAN_STREET = /[路街道巷弄段]\p{L}? ?\d{1,5} ?[号號]|\d丁目/u;
export const ADDRESS_PART = anyWord(
  "apt apartment suite ste unit flat floor po north south east west nw ne sw se th nd de la du des del da do dos am an im der piso apto bis",
);

/** Towns with the name of a person, beside the American ones that Faker lists. */
const MORE_TOWNS = `adelaide augusta bradford chelsea chester darwin florence geneva hamilton helena kingston leon lima milan
  nancy nelson olympia paris perth preston regina santiago sofia stirling sydney valencia vienna york`;

function loadVocabulary() {
  const { lorem, location } = definitionsOf("en");
  const towns = [...location.city_name, ...location.state, ...location.country, ...MORE_TOWNS.split(/\s+/)];
  const finder = (known: ReadonlySet<string>) => (word: string) => known.has(searchKey(word));
  return {
    filler: lorem.word.filter((word) => /^[a-z]{2,}$/i.test(word)),
    isFirstName: finder(wordIndex("en", "first")),
    isLastName: finder(wordIndex("en", "last")),
    isTown: finder(new Set(towns.map(searchKey))),
  };
}

let loaded: ReturnType<typeof loadVocabulary> | undefined;

/** Tests for English names, and lorem ipsum as `filler`. They are loaded on first use. */
export function vocabulary(): NonNullable<typeof loaded> {
  loaded ??= loadVocabulary();
  return loaded;
}

/** The locales whose names are known in a column that may hold names. */
const KNOWN_LOCALES = "en de de-CH fr es pt-PT it nl pl".split(" ");

/** Whether a word is a name in one of several languages. This loads their lists. */
export function isNameAnywhere(word: string, kind: "first" | "last"): boolean {
  const locales = /\p{sc=Han}/u.test(word) ? ["zh-CN", "zh-TW"] : KNOWN_LOCALES;
  return locales.some((locale) => wordIndex(locale, kind).has(searchKey(word)));
}
