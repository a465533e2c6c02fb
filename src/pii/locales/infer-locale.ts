/** Infers the locale of real values: of names from word lists, and of other text from its script and its telling words. */

import { countBy, subsample, sum } from "../../base/arrays.js";
import { anyWord } from "../../table/inference/column-name.js";
import { searchKey, wordIndex } from "./words.js";

/** The first script that a text has decides. */
const SCRIPTS: readonly (readonly [RegExp, locales: string])[] = [
  [/[\p{sc=Hiragana}\p{sc=Katakana}]/u, "ja"],
  [/\p{sc=Hangul}/u, "ko"],
  [/\p{sc=Han}/u, "zh-CN zh-TW ja"],
  [/\p{sc=Cyrillic}/u, "ru uk mk"],
  [/\p{sc=Greek}/u, "el"],
  [/\p{sc=Arabic}/u, "ar fa"],
  [/\p{sc=Hebrew}/u, "he"],
  [/\p{sc=Thai}/u, "th"],
  [/\p{sc=Armenian}/u, "hy"],
  [/\p{sc=Georgian}/u, "ka"],
  [/(?:)/, "en de fr es pt-BR it nl pl sv da nb fi cs hu ro hr tr id vi en-IN"],
];
const localesOfScript = (text: string): string => SCRIPTS.find(([script]) => script.test(text))?.[1] as string;

/** Words that tell a language in the names of columns, in streets, companies and files. They are matched without accents. */
const TELLING_WORDS: readonly (readonly [locale: string, RegExp])[] = Object.entries({
  de: `vorname nachname geschlecht anrede \\p{L}*(?:stra(?:ß|ss)e|str|gasse|platz|datum|nummer|betrag|preis) plz ort kunden?\\p{L}* firma
    gmbh benutzername produkt\\p{L}* bezeichnung datei\\p{L}* rechnung\\p{L}* bericht vertrag`,
  fr: "prenom nom sexe civilite rue impasse chemin quai ville pays courriel societe entreprise sarl sas produit fichier facture prix",
  es: "nombre apellidos? calle paseo plaza carrera ciudad correo direccion usuario fecha producto archivo precio s_l informe factura",
  "pt-BR":
    "sobrenome apelido rua travessa praca alameda cidade endereco senha ltda lda produto arquivo preco cpf cep nascimento",
  it: "cognome sesso via viale piazza corso citta indirizzo azienda s_r_l s_p_a prodotto prezzo",
  nl: "voornaam achternaam naam geslacht \\p{L}*(?:straat|laan|gracht|plein) woonplaats bedrijf b_v",
  pl: "imie nazwisko ul ulica miasto",
  sv: "fornamn efternamn \\p{L}+(?:gatan|vagen)",
  en: "street st road rd avenue ave lane drive inc llc ltd first last customer company product price amount city country created updated",
}).map(([locale, words]) => [locale, anyWord(words)]);

/** The locale that a text shows by its script or by a word, if it shows one. */
function localeShownBy(text: string): string | undefined {
  const [first] = localesOfScript(text).split(" ");
  if (first !== "en") return first === "zh-CN" && /丁目|会社/.test(text) ? "ja" : first;
  const words = searchKey(text.slice(0, 200)).replace(/\P{L}+/gu, " ");
  return TELLING_WORDS.find(([, telling]) => telling.test(words))?.[0];
}

const EXAMINED_VALUES = 400;

/** The locale that most of some texts show, if at least the share `least` do, and its share of those that show any. */
export function commonestLocale(all: readonly string[], least = 0.25): { locale: string; share: number } | undefined {
  const texts = subsample(all, EXAMINED_VALUES);
  const shown = texts.flatMap((text) => localeShownBy(text) ?? []);
  const [best] = [...countBy(shown, (locale) => [locale, 1])].sort((a, b) => b[1] - a[1]);
  return best?.[1] >= least * texts.length ? { locale: best[0], share: best[1] / shown.length } : undefined;
}

/** The number of names that there are, roughly. A name in a list of `n` is `NAMES / n` times likelier in its locale than by chance. */
const NAMES = 30_000;
/** The log odds in favour of the expected locale. */
const PRIOR = 6;
/** The log odds that a script alone gives its first locale, for each person. */
const SCRIPT = 2;
/** A further locale must know more of the names of this share of the people, and of this many, than those before it. */
const FURTHER = { share: 0.1, people: 4 };
const MOST_LOCALES = 5;

/** A real person's first and last name, either of which may be empty. */
export interface NameParts {
  readonly first: string;
  readonly last: string;
}

/** The log likelihood ratio of each of a person's names that a locale knows. */
function ratiosOf(locale: string, parts: NameParts): number[] {
  return (["first", "last"] as const).flatMap((kind) => {
    const index = wordIndex(locale, kind);
    const isKnown = searchKey(parts[kind])
      .split(/[ -]/)
      .some((word) => index.has(word));
    return isKnown ? Math.log(NAMES / index.size) : [];
  });
}

export const evidenceFor = (locale: string, parts: NameParts): number => sum(ratiosOf(locale, parts));

export interface LocaleShare {
  readonly locale: string;
  readonly count: number;
}

/** The locales of some people's names, the commonest first, chosen greedily. `expected` wins where the names say little. */
export function localesOfNames(all: readonly NameParts[], expected = "en"): LocaleShare[] {
  const people = subsample(
    [...new Map(all.map((parts) => [`${parts.first} ${parts.last}`, parts])).values()],
    EXAMINED_VALUES,
  );
  const scripts = people.map(({ first, last }) => localesOfScript(first + last).split(" "));
  const scored = [...new Set(scripts.flat())].map((locale) => {
    const ratios = people.map((parts, i) => {
      if (!scripts[i].includes(locale)) return [];
      // A script alone speaks for its first locale.
      return [...ratiosOf(locale, parts), ...(locale === scripts[i][0] && locale !== "en" ? [SCRIPT] : [])];
    });
    // A name counts once, or a few first names that many languages share would outweigh all else.
    const ofNames = (["first", "last"] as const).flatMap((kind) =>
      [...new Set(people.flatMap((parts, i) => (scripts[i].includes(locale) ? parts[kind] : [])))].flatMap((name) =>
        ratiosOf(locale, { first: "", last: "", [kind]: name }),
      ),
    );
    const ofScript = locale === "en" ? 0 : SCRIPT * scripts.filter(([first]) => first === locale).length;
    return {
      locale,
      known: ratios.map(({ length }) => length),
      total: sum(ofNames) + ofScript + (locale === expected ? PRIOR : 0),
    };
  });
  const [first] = scored.sort((a, b) => b.total - a.total);
  if (!first) return [{ locale: expected, count: 1 }];
  const shares = [{ locale: first.locale, count: people.length }];
  let { known } = first;
  while (shares.length < MOST_LOCALES) {
    // Most languages share some first names, so one known name is too little where a person has two.
    const gains = scored.map(
      (other) =>
        other.known.filter(
          (count, i) =>
            count > known[i] && (count > 1 || !people[i].first || !people[i].last || scripts[i][0] !== "en"),
        ).length,
    );
    const count = Math.max(...gains);
    if (count < Math.max(FURTHER.people, FURTHER.share * people.length)) break;
    const next = scored[gains.indexOf(count)];
    shares.push({ locale: next.locale, count });
    shares[0].count = Math.max(1, shares[0].count - count);
    known = known.map((own, i) => Math.max(own, next.known[i]));
  }
  return shares.sort((a, b) => b.count - a.count);
}
