/** Finds the modelled columns that a made-up person or street must agree with: a sex, a title and a country. */

import { sum } from "../../base/arrays.js";
import { type Cell, cellAt } from "../../table/column.js";
import { anyWord, wordsOf } from "../../table/inference/column-name.js";
import { isFaked, presentCells, type TypedColumn } from "../../table/typed.js";
import { keptCells } from "../kept.js";
import { regionOf } from "../locales/countries.js";
import { type Sex, searchKey } from "../locales/words.js";
import { orEnding, shareMatching } from "../personal.js";
import { sexOfTitle } from "../vocabulary.js";
import { type FakeIdentity, MOST_COUNTRIES } from "./spec.js";

/** The words of a column's name that say what it holds, and not whose it is. */
const KIND_WORDS = `first given middle fore nick christian last family maiden sur full display legal name names fname lname firstname
  lastname fullname surname forename nickname e mail email address addr street line user username login handle screen phone mobile fax
  zip post postal postcode zipcode plz postleitzahl codigo cep tel telephone number no code iso sex gender title salutation country nation to of vorname nachname familienname voller benutzername
  nutzername adresse mailadresse emailadresse anschrift strasse straße telefon geschlecht anrede land prenom nom de du d famille complet
  courriel utilisateur sexe civilite pays rue nombre nombres apellido apellidos primer segundo paterno materno completo correo electronico usuario
  sexo genero pais direccion calle telefono del nome sobrenome apelido primeiro ultimo do endereco rua telefone cognome`;
const KIND_WORD = new RegExp(
  `${anyWord(KIND_WORDS).source}|(?:adresse|anschrift|stra(?:ss|ß)e|land|name)\\b|姓名|姓氏?|名字?|电子|邮箱|邮件|用户|性别|国家|地区|地址|电话|手机号?`,
  "giu",
);

/** Whose a column is, by its name: "billing" for `billing_first_name` and `BillingCountry`, and "" for `email`. */
export function ownerOf(columnName: string): string {
  const words = wordsOf(columnName).replace(KIND_WORD, " ").trim();
  return words.replace(/ +/g, " ").replace(/^(ship|bill)p?ing$/, "$1");
}

/** The cells of a column that the model draws as they are. */
const modelledCells = (column: TypedColumn): Cell[] =>
  isFaked(column.schema) ? keptCells(column) : presentCells(column);

const COUNTRY_NAME = orEnding(
  anyWord("country nation staat (?:liefer|rechnungs|wohn)?land pays pais paese nazione"),
  "(?:国家|國家).* 国别 国",
);
/** Such a country goes with a name, but not with a street. */
const ORIGIN_NAME = orEnding(
  anyWord("nationalit\\p{L}+ nacionalidade? citizenship birth origin naissance nacimiento"),
  "国籍",
);

/** The column of countries that goes with some personal column, and the two-letter code of each of its cells. */
export function findCountry(
  columns: readonly TypedColumn[],
  owner: string,
  forNames: boolean,
): { column: number; regions: Map<Cell, string> } | undefined {
  const found = columns.flatMap((column, position) => {
    const words = wordsOf(column.name);
    const isOrigin = ORIGIN_NAME.test(words);
    const isNamed = isOrigin ? forNames : COUNTRY_NAME.test(words);
    if (!isNamed || (column.schema.type !== "category" && column.schema.type !== "text")) return [];
    const cells = modelledCells(column).slice(0, MOST_COUNTRIES);
    const regions = new Map(
      cells.flatMap((cell): [Cell, string][] => (regionOf(cell) ? [[cell, regionOf(cell) as string]] : [])),
    );
    if (regions.size < Math.max(1, 0.6 * cells.length)) return [];
    const own = isOrigin ? "" : ownerOf(column.name);
    return { column: position, regions, rank: own === owner ? 0 : own === "" ? 1 : 2 };
  });
  const [best] = found.toSorted((a, b) => a.rank - b.rank);
  // A shipping country says nothing about a billing address.
  return best && (best.rank < 2 || (owner === "" && found.length === 1)) ? best : undefined;
}

const SEX_NAME = orEnding(
  anyWord(
    "sex gender male female geschlecht sexe genre sexo genero sesso geslacht title salutation prefix honorific anrede civilite tratamiento tratamento",
  ),
  "性别 性別 称谓",
);
const FEMALE =
  /^(?:f|w|female|woman|women|girl|weiblich|femme|feminin[oe]?|femenino|mujer|mulher|donna|vrouw|女性?|女士|小姐)$/;
const MALE =
  /^(?:m|h|male|man|men|boy|mannlich|maennlich|mann|homme|masculin[oe]?|hombre|varon|homem|uomo|男性?|先生)$/;
const MOST_SEXES = 30;
/** With this many known first names, a share is taken from them. */
const MANY_KNOWN = 10;

/** The sex that each cell names, if it names one. Beside the "H" of hombre, "M" is mujer. */
function sexesIn(cells: readonly Cell[]): (Sex | undefined)[] {
  const words = cells.map((cell) => searchKey(String(cell)).trim());
  const isSpanish = words.includes("h") && !words.includes("f");
  return words.map((word, i) => {
    if (FEMALE.test(word) || (isSpanish && word === "m")) return "female";
    return MALE.test(word) ? "male" : word.length <= 10 ? sexOfTitle(String(cells[i])) : undefined;
  });
}

/** A share of some names. A few exceptions are more likely faults of the word lists than of the data. */
export function roundedShare(count: number, total: number): number {
  const slack = Math.max(0.02 * total, total >= MANY_KNOWN ? 1 : 0);
  return count <= slack ? 0 : total - count <= slack ? 1 : Number((count / total).toFixed(2));
}

/** The share of female first names by the cells of each column that tells. `sexes` are those of the real names in `rows`. */
export function findSexes(
  columns: readonly TypedColumn[],
  rows: readonly number[],
  sexes: readonly (Sex | undefined)[],
  isOwn: (columnName: string) => boolean,
): NonNullable<FakeIdentity["sexes"]> {
  const found = columns.flatMap((column, position) => {
    if (!["category", "boolean", "integer"].includes(column.schema.type)) return [];
    const cells = presentCells(column);
    if (cells.length === 0 || cells.length > MOST_SEXES) return [];
    const named = sexesIn(cells);
    const isNamed = SEX_NAME.test(wordsOf(column.name));
    if (
      !isNamed &&
      !(named.includes("female") && named.includes("male") && shareMatching(named.map(String), /male/) >= 0.5)
    )
      return [];
    const counts = cells.map((cell) => {
      const own = sexes.filter((sex, i) => sex && cellAt(column, rows[i]) === cell);
      return { known: own.length, female: own.filter((sex) => sex === "female").length };
    });
    const known = sum(counts.map((each, i) => (named[i] ? each.known : 0)));
    const agreeing = sum(
      counts.map((each, i) => (named[i] === "female" ? each.female : named[i] ? each.known - each.female : 0)),
    );
    const agreement = known >= MANY_KNOWN ? roundedShare(agreeing, known) : isNamed && isOwn(column.name) ? 1 : 0.5;
    const levels = cells.flatMap((cell, i): [string, number][] => {
      const { known, female } = counts[i];
      if (named[i] && known < 3 * MANY_KNOWN)
        return [[String(cell), named[i] === "female" ? agreement : 1 - agreement]];
      return known >= MANY_KNOWN || (known >= 4 && female % known === 0)
        ? [[String(cell), roundedShare(female, known)]]
        : [];
    });
    const shares = levels.map(([, share]) => share);
    const spread = Math.max(...shares) - Math.min(...shares);
    return spread >= 0.2 || (shares.length === 1 && named.some(Boolean) && agreement > 0.6)
      ? { column: position, levels }
      : [];
  });
  return found.slice(0, 4);
}
