/** Draws one made-up person's names, and spells each of their columns from those. */

import { getOrInsert, sum } from "../../base/arrays.js";
import { isEastAsian, languageOfLocale } from "../../base/locales.js";
import { type Random, WeightedChoice } from "../../base/random.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isPartOfName, type TextPattern, titleOf } from "../fake-text.js";
import { slotsOf } from "../forms.js";
import type { NameParts } from "../locales/infer-locale.js";
import { inNameOrder, isHandle } from "../locales/localise.js";
import { type Alphabet, inAlphabet, type Sex, wordList } from "../locales/words.js";
import { drawText, type TextSlot } from "../slots.js";
import { sexOfTitle, TITLE } from "../vocabulary.js";
import type { FakeIdentity } from "./spec.js";

export interface IdentityColumn {
  readonly schema: ColumnSchema;
  readonly pattern: TextPattern;
}

/** What the rest of a row says about its person. */
export interface Traits {
  readonly sex: Sex;
  readonly title: string;
  readonly locale: string;
}

/** How the texts of a person depart from their forms, so as to be new. */
export interface Growth {
  /** Whether the person has two last names, or in Chinese a given name of other characters. */
  readonly isDoubled: boolean;
  /** The digits that replace those of a column's form, if any. */
  digitsFor(column: number, random: Random): string | undefined;
}

type Kind = keyof NameParts;
/** A person's first names and last names, in their own script. */
export type Names = Record<Kind, string[]> & { readonly locale?: string };

/** A part of a form: the `place`th first or last name, or anything else. */
type Piece = { kind: Kind; place: number; isInitial: boolean; symbol: string } | { slots: readonly TextSlot[] };

function compile(form: string): Piece[] {
  const seen = new Map<string, number>();
  return form.split(/(\{(?:first|last)1?\})/i).map((part, i): Piece => {
    if (i % 2 === 0) return { slots: slotsOf(part) ?? [] };
    const kind = /first/i.test(part) ? "first" : "last";
    // In "Ann Lee <ann.lee@…>" each case counts for itself.
    const counter = `${kind} ${form.includes("<") && part === part.toLowerCase()}`;
    const place = seen.get(counter) ?? 0;
    seen.set(counter, place + 1);
    return { kind, place, isInitial: part.includes("1"), symbol: part.replace(/[^a-z]/gi, "") };
  });
}

const inCase = (symbol: string, name: string): string =>
  symbol === symbol.toUpperCase() ? name.toUpperCase() : symbol === symbol.toLowerCase() ? name.toLowerCase() : name;

/** Puts digits in place of a text's own, before any "@", and cuts its letters to fit. It is too long if even the digits do not fit. */
function withDigits(text: string, digits: string | undefined, { fake, maxLength = Infinity }: ColumnSchema): string {
  if (digits === undefined && text.length <= maxLength) return text;
  const at = text.includes("@") ? text.lastIndexOf("@") : text.length;
  const tail = (digits && !isHandle(fake) ? " " : "") + (digits ?? "") + text.slice(at);
  const stem = digits === undefined ? text.slice(0, at) : text.slice(0, at).replace(/\d/g, "");
  return stem.slice(0, Math.max(1, maxLength - tail.length)).replace(/(?<=.)[ ._-]+$/, "") + tail;
}

const ALPHABETS: readonly (Alphabet | undefined)[] = ["ascii", "latin1", "latin", undefined];

export class Speller {
  /** The titles that are modelled, or just "". */
  readonly titles: readonly string[];
  /** The most digits that any form gives. */
  readonly mostDigits: number;
  readonly #alphabet: Alphabet | undefined;
  readonly #longest: number;
  readonly #lists = new Map<string, readonly string[]>();
  readonly #choices = new Map<string, { forms: { form: string; pieces: Piece[] }[]; weights: WeightedChoice }[]>();
  readonly #spellings = new Map<string, string>();

  /** Names keep their own script if their locale `isChosen`. */
  constructor(
    private readonly columns: readonly IdentityColumn[],
    private readonly identity: FakeIdentity,
    isChosen: boolean,
  ) {
    const named = columns.filter(({ schema }) => !isHandle(schema.fake));
    const widest = Math.max(0, ...named.map(({ pattern }) => ALPHABETS.indexOf(pattern.alphabet)));
    this.#alphabet = isChosen ? undefined : ALPHABETS[widest];
    const room = named.map(({ schema: { fake, maxLength = Infinity } }) =>
      fake === "name" ? (maxLength - 1) / 2 : maxLength,
    );
    this.#longest = Math.min(...room);
    const full = columns.find(({ schema }) => schema.fake === "name");
    this.titles = [...new Set(full?.pattern.forms.map(({ form }) => titleOf(form, "name")) ?? [""])];
    const digitsOf = (form: string): number =>
      sum(
        (slotsOf(form) ?? [])
          .flatMap(({ shape }) => shape)
          .map(({ characters, most }) => (/\d/.test(characters) ? most : 0)),
      );
    this.mostDigits = Math.max(...columns.flatMap(({ pattern }) => pattern.forms.map(({ form }) => digitsOf(form))));
  }

  #draw(kind: Kind, { locale, sex }: Traits, random: Random): string {
    const list = getOrInsert(this.#lists, locale + kind + sex, () => {
      const all = wordList(locale, kind === "first" ? sex : `${sex}Last`).filter((name) => !TITLE.test(name));
      const fitting = all.filter((name) => this.#spell(name, locale, this.#alphabet).length <= this.#longest);
      return fitting.length > 0 ? fitting : all;
    });
    return list[random.below(list.length)];
  }

  #spell(name: string, locale: string, alphabet: Alphabet | undefined): string {
    if (!alphabet || /^[\0-\x7f]*$/.test(name)) return name;
    const spell = (word: string): string =>
      getOrInsert(this.#spellings, word + locale + alphabet, () => inAlphabet(word, alphabet, locale));
    return name.replace(/[\p{L}\p{M}]+/gu, spell);
  }

  #inHandle(name: string, locale: string): string {
    const word = (this.identity.oneWord && /\p{Lu}\S+/u.exec(name)?.[0]) || name;
    return this.#spell(word, locale, "ascii").replace(/[^A-Za-z-]/g, "") || "x";
  }

  /** For each column, the forms that suit a person. */
  #formsFor({ locale, sex, title }: Traits) {
    return getOrInsert(this.#choices, locale + sex + title, () =>
      this.columns.map(({ schema: { fake }, pattern }) => {
        const narrow = (forms: TextPattern["forms"], fits: (form: string) => boolean): TextPattern["forms"] =>
          forms.some(({ form }) => fits(form)) ? forms.filter(({ form }) => fits(form)) : forms;
        const titled = narrow(pattern.forms, (form) => fake !== "name" || titleOf(form, fake) === title);
        const sexed = narrow(titled, (form) => (sexOfTitle(form) ?? sex) === sex);
        // Double names and particles such as "van" belong to the language of the real names.
        const isPlain = (form: string): boolean =>
          !/\}.*\{(?:first|last)\}.*\{(?:first|last)\}|[ ]\p{Ll}+ /iu.test(form) &&
          (fake === "name" || /^\{\w+\}$/.test(form));
        const isForeign =
          languageOfLocale(locale) !== languageOfLocale(this.identity.locales[0].locale) && !isHandle(fake);
        const own = isForeign ? narrow(sexed, isPlain) : sexed;
        const forms = own.map(({ form }) => (fake === "name" ? inNameOrder(form, locale, this.#alphabet) : form));
        return {
          forms: forms.map((form) => ({ form, pieces: compile(form) })),
          weights: new WeightedChoice(own.map(({ count }) => count)),
        };
      }),
    );
  }

  /** The text of each column, and the names in them. Those that are `given` are used as they are. */
  spell(own: Traits, random: Random, growth: Growth, given?: Names): { texts: string[]; names: Names } {
    const traits = given?.locale ? { ...own, locale: given.locale } : own;
    const { locale } = traits;
    const names: Names = { first: [...(given?.first ?? [])], last: [...(given?.last ?? [])], locale };
    const fits = (name: string): boolean => this.#spell(name, locale, this.#alphabet).length <= this.#longest;
    const grown = (kind: Kind, name: string): string => {
      if (!growth.isDoubled || (kind === "first") !== isEastAsian(locale) || locale === "ja") return name;
      const other = this.#draw(kind, traits, random);
      const doubled = `${name}${/^(?:es|pt)/.test(locale) ? " " : "-"}${other}`;
      return kind === "first" ? name[0] + other.slice(-1) : fits(doubled) ? doubled : name;
    };
    const nameAt = (kind: Kind, place: number): string => {
      names[kind][place] ??=
        place === 0 ? grown(kind, this.#draw(kind, traits, random)) : this.#draw(kind, traits, random);
      return names[kind][place];
    };
    const places = { first: 0, last: 0 };
    const texts = this.#formsFor(traits).map(({ forms, weights }, at) => {
      const { schema } = this.columns[at];
      const { form, pieces } = forms[weights.draw(random)];
      let text = "";
      if (isPartOfName(schema.fake)) {
        // Such a column's whole text is one of the person's names, as "Ana Maria" and "van Dijk" are.
        const kind = schema.fake === "firstName" ? "first" : "last";
        const place = places[kind]++;
        for (const piece of pieces)
          text += "slots" in piece ? drawText(piece.slots, random) : this.#draw(kind, traits, random);
        if (!fits(text)) text = this.#draw(kind, traits, random);
        names[kind][place] ??= place === 0 && pieces.length === 3 ? grown(kind, text) : text;
        const symbol = /\{(first|last)\}/i.exec(form)?.[1] ?? "First";
        return withDigits(inCase(symbol, this.#spell(names[kind][place], locale, this.#alphabet)), undefined, schema);
      }
      for (const piece of pieces) {
        if ("slots" in piece) {
          text += drawText(piece.slots, random);
          continue;
        }
        const name = nameAt(piece.kind, piece.place);
        const spelt =
          isHandle(schema.fake) || form.includes("@")
            ? this.#inHandle(name, locale)
            : this.#spell(name, locale, this.#alphabet);
        text += inCase(piece.symbol, piece.isInitial ? spelt.slice(0, 1) : spelt);
      }
      return withDigits(text, growth.digitsFor(at, random), schema);
    });
    return { texts, names };
  }
}
