/** The word lists by which personal data is recognised and faked. */
import { createRequire } from "node:module";
import type { Faker } from "@faker-js/faker";
import { anyWord } from "../table/inference/column-name.js";

export const MALE_TITLE = anyWord("mr master sir lord herr monsieur");
export const FEMALE_TITLE = anyWord("mrs ms miss lady dame frau mme mlle");
/** What stands beside a name and is no part of it. */
export const TITLE = anyWord(
  "mr mrs ms miss mx master sir dame herr frau mme mlle dr prof rev capt jr sr ii iii phd md",
);

export const STREET = anyWord(`street st road rd avenue ave av boulevard blvd lane ln drive way court ct place pl
  square sq terrace close crescent highway hwy parkway pkwy circle trail alley rue rua via calle avenida box`);
/** Languages that join the kind of street to its name. */
export const STREET_ENDING = /(?:stra(?:ß|ss)e|str|weg|gasse|platz|allee|straat|laan|gatan|vej|veien|katu)$/iu;
export const ADDRESS_PART = anyWord("apt apartment suite ste unit flat floor po north south east west th nd de la du");

/** Towns with the name of a person, beside the American ones that Faker lists. */
const MORE_TOWNS = `adelaide augusta bradford chelsea chester darwin florence geneva hamilton helena kingston leon lima milan
  nancy nelson olympia paris perth preston regina santiago sofia stirling sydney valencia vienna york`;

function finder(names: readonly string[]): (word: string) => boolean {
  const known = new Set(names.map((name) => name.toLowerCase()));
  return (word) => known.has(word.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase());
}

/** Faker's English lists. Its own generators are not used, so that fakes follow the seed. */
function loadVocabulary() {
  const { faker } = createRequire(import.meta.url)("@faker-js/faker/locale/en") as { faker: Faker };
  const { person, lorem, location } = faker.definitions;
  const plain = (words: readonly string[] = []): string[] => words.filter((word) => /^[a-z]{2,}$/i.test(word));
  const [female, male] = [plain(person.first_name.female), plain(person.first_name.male)];
  const first = [...new Set([...female, ...male, ...plain(person.first_name.generic)])];
  const last = plain(person.last_name.generic);
  const filler = plain(lorem.word);
  const isTown = finder([...location.city_name, ...location.state, ...location.country, ...MORE_TOWNS.split(/\s+/)]);
  return { female, male, first, last, filler, isFirstName: finder(first), isLastName: finder(last), isTown };
}

let loaded: ReturnType<typeof loadVocabulary> | undefined;

/** Names, and lorem ipsum as `filler`. They are loaded on first use. */
export function vocabulary(): NonNullable<typeof loaded> {
  loaded ??= loadVocabulary();
  return loaded;
}
