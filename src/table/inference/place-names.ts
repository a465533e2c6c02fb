/** Recognises the columns of places by their names: coordinates, and the levels from a postal code to a country. */

import { anyWord, wordsOf } from "./column-name.js";

const NAMES = {
  latitude: "lat latitude lattitude latitud latitudine breitengrad geo_breite breedtegraad 纬度 緯度",
  longitude: "lon lng long longitude longitud longitudine langengrad laengengrad geo_lange lengtegraad 经度 経度",
  postalCode: `zip_code post_code postal_code zip postal plz postleitzahl cep code_postal codigo_postal
    邮编 邮政编码 郵便番号`,
  town: `city town village municipality locality suburb neighbou?rhood borough stadt ort wohnort gemeinde ville commune
    ciudad municipio localidad cidade bairro citta comune 城市 市`,
  region: `state province region county district prefecture canton bundesland landkreis kanton departement provincia
    estado regiao regione uf 省份 省 地区`,
  country: "country nation land staat pays pais paese 国家",
};
type PlaceRole = keyof typeof NAMES;

const PATTERNS = Object.entries(NAMES).map(([role, words]) => [role as PlaceRole, anyWord(words)] as const);
const LEVEL = anyWord([NAMES.postalCode, NAMES.town, NAMES.region, NAMES.country].join(" "));
/** Words that say how a place is spelt, and not which of a row's places it is. */
const FORM = new RegExp(anyWord("name code iso abbr alpha deg degrees dd decimal group prefix").source, "giu");

export const isCoordinate = (role: PlaceRole): boolean => role === "latitude" || role === "longitude";

/** Whether two names differ only in a latitude's word and a longitude's, even within a word: `RECLAT`, `RECLONG`. */
export function namesOnePoint(latitudeName: string, longitudeName: string): boolean {
  const [north, east] = [latitudeName, longitudeName].map(placeNaming);
  if (north?.role === "latitude" && east?.role === "longitude") return north.qualifier === east.qualifier;
  const [own, other] = [latitudeName.toLowerCase(), longitudeName.toLowerCase()];
  return [...own.matchAll(/lat(?:itude)?/g)].some(({ 0: word, index }) =>
    ["lon", "lng", "long", "longitude"].some(
      (each) => own.slice(0, index) + each + own.slice(index + word.length) === other,
    ),
  );
}

/** Whether a name may be that of a coordinate, for `namesOnePoint` to decide. */
export function mayNameCoordinate(name: string, role: "latitude" | "longitude"): boolean {
  return (role === "latitude" ? /lat/i : /lon|lng/i).test(name) || placeNaming(name)?.role === role;
}

/**
 * What a column's name says that it holds. Columns of the same place share the `qualifier`, which is the rest of the
 * name: "pickup" for `pickup_lat` and `PickupLongitude`, and "2" for `lat2`. `isNoun` is false where other words
 * follow, as in `city_population`, which may be about a place without being one.
 */
export function placeNaming(columnName: string): { role: PlaceRole; qualifier: string; isNoun: boolean } | undefined {
  const words = wordsOf(columnName);
  const found = PATTERNS.find(([, pattern]) => pattern.test(words));
  if (!found) return undefined;
  const [role, pattern] = found;
  // `city_lat` is another point than `lat`, but `Country/Region` is no other place than `City`.
  const rest = words
    .split(isCoordinate(role) ? pattern : LEVEL)
    .map((piece) => piece.replace(FORM, "").replaceAll(" ", ""));
  const digits = /^zip\W?5$|(?:iso|alpha)\W?[23]/i.test(columnName) ? "" : columnName.replace(/\D/g, "");
  return { role, qualifier: rest.join("") + digits, isNoun: rest.at(-1) === "" };
}
