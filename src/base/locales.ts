/** The locales that fake values can have. This file loads none of their words. */

import { z } from "zod";
import { nearestNames, quote } from "./text.js";

/** Each tag, with Faker's name for it where that differs. The first tag of a language stands for its other regions. */
const SOURCES = new Map(
  `en en-AU en-GB en-GH en-IN en-NG en-ZA af:af_ZA ar az cs:cs_CZ da de de-AT de-CH el es es-MX fa fi fr fr-CH fr-SN he hr hu
  hy id:id_ID it ja ka:ka_GE ko lv mk nb:nb_NO nl nl-BE pl pt-BR pt-PT ro ru sk sl:sl_SI sr:sr_RS_latin sv th tr uk vi zh-CN zh-TW`
    .split(/\s+/)
    .map((entry): [string, string] => [entry.split(":")[0], entry.split(":")[1] ?? entry.replace("-", "_")]),
);

export const LOCALES: readonly string[] = [...SOURCES.keys()];
export const localeShape = z.enum(LOCALES);

export const fakerLocaleOf = (locale: string): string => SOURCES.get(locale) as string;
export const languageOfLocale = (locale: string): string => locale.split("-")[0];

/** Whether the family name comes first, and words stand without spaces between them. */
export const isEastAsian = (locale: string): boolean => /^(?:zh|ja|ko)/.test(locale);

/** The locale for a language tag in any case: "de-DE" and "DE" give "de". Undefined if there is none. */
export function matchLocale(tag: string): string | undefined {
  const [, language, script, region] =
    /^([a-z]{2})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?$/.exec(tag.toLowerCase()) ?? [];
  if (!language) return undefined;
  const isTraditional = language === "zh" && (script ? script === "hant" : /^(?:hk|mo)$/.test(region));
  const exact = isTraditional ? "zh-TW" : `${language}-${region?.toUpperCase()}`;
  if (SOURCES.has(exact)) return exact;
  if (region && !new Intl.DisplayNames("en", { type: "region", fallback: "none" }).of(region.toUpperCase()))
    return undefined;
  return LOCALES.find((locale) => languageOfLocale(locale) === (language === "no" ? "nb" : language));
}

/** Says that a tag is unknown, and which were likely meant: those of its language, by code or by name, or else the most alike. */
export function unknownLocale(tag: string): string {
  const start = tag.toLowerCase().split(/[^\p{L}]/u)[0];
  const namesOf = (language: string): unknown[] =>
    ["en", language].map((own) => new Intl.DisplayNames(own, { type: "language" }).of(language)?.toLowerCase());
  const meant = LOCALES.filter((locale) => {
    const language = languageOfLocale(locale);
    return language === start || namesOf(language).includes(start);
  });
  return `there is no locale ${quote(tag)}; ${meant.length > 0 ? nearestNames(languageOfLocale(meant[0]), meant) : nearestNames(tag, LOCALES)}`;
}

/** A tag as a user writes it, which gives its locale. */
export const chosenLocaleShape = z.string().transform((tag, context) => {
  const locale = matchLocale(tag);
  if (!locale) context.addIssue({ code: "custom", message: unknownLocale(tag) });
  return locale ?? z.NEVER;
});
