/** Reads countries from their codes and names, and gives each its locale. */

import { getOrInsert } from "../../base/arrays.js";
import { LOCALES, languageOfLocale, matchLocale } from "../../base/locales.js";
import type { Cell } from "../../table/column.js";
import { definitionsOf, searchKey } from "./words.js";

/** The languages in which the names of countries are understood. */
const LANGUAGES = "en de fr es pt it nl zh ja ru pl".split(" ");
/** Common names that `Intl` lacks. */
const OTHER_NAMES = `GB:uk GB:england GB:scotland GB:wales GB:greatbritain GB:grossbritannien GB:großbritannien US:unitedstatesofamerica
  US:america US:eeuu US:eua CZ:czechrepublic TR:turkey NL:holland NL:thenetherlands KR:korea KR:republicofkorea
  RU:russianfederation CN:prc CN:peoplesrepublicofchina HK:hongkong IE:eire AE:uae DE:brd`;

const keyOf = (text: string): string => searchKey(text).replace(/\P{L}/gu, "");
const regions = new Map<string, ReadonlyMap<string, string>>();

/** The two-letter codes of countries, by their names in a language, or else by their codes and other names. */
function regionsIn(language?: string): ReadonlyMap<string, string> {
  return getOrInsert(regions, language ?? "", () => {
    const codes = definitionsOf("en").location.country_code;
    const names = language && new Intl.DisplayNames(language, { type: "region" });
    const pairs = names
      ? codes.map(({ alpha2 }) => [alpha2, names.of(alpha2) ?? ""])
      : [
          ...codes.flatMap(({ alpha2, alpha3 }) => [alpha2, alpha3].map((code) => [alpha2, code])),
          ...OTHER_NAMES.split(/\s+/).map((pair) => pair.split(":")),
        ];
    return new Map(pairs.map(([region, name]) => [keyOf(name), region]));
  });
}

/** The two-letter code of the country that a cell names: "DE" for "Germany", "Alemania" and "DEU". */
export function regionOf(cell: Cell): string | undefined {
  const key = typeof cell === "string" && cell.length < 60 ? keyOf(cell) : "";
  for (const language of key ? [undefined, ...LANGUAGES] : []) {
    const region = regionsIn(language).get(key);
    if (region) return region;
  }
  return undefined;
}

/** Countries that are nearer to another region of their language than to its first. */
const NEAREST: Readonly<Record<string, string>> = {
  IE: "en-GB",
  NZ: "en-AU",
  AO: "pt-PT",
  MZ: "pt-PT",
  NO: "nb",
  SG: "en",
};

/** The locale of a country's main language, or else of another one that is spoken there. */
export function localeOfRegion(region: string): string | undefined {
  const { language } = new Intl.Locale(`und-${region}`).maximize();
  const spoken = LOCALES.filter((locale) => locale.endsWith(`-${region}`));
  const own = spoken.find((locale) => languageOfLocale(locale) === language) ?? spoken[0];
  return NEAREST[region] ?? own ?? matchLocale(`${language}-${region}`);
}
