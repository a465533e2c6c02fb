/** Numbers and the library's messages, as the page words them. */
import type { OpenedSource } from "../protocol.js";

export const withCommas = (value: number): string => value.toLocaleString("en-US");

/** "1 row", "2,000 rows". */
export const amountOf = (count: number, noun: string, plural = `${noun}s`): string =>
  `${withCommas(count)} ${count === 1 ? noun : plural}`;

export const upperFirst = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const asSentence = (text: string): string => upperFirst(text) + (/[.?!]$/.test(text) ? "" : ".");

/** Rounded coarsely, since it is mostly an estimate. */
export function roughTime(seconds: number): string {
  if (seconds < 55) return amountOf(seconds < 10 ? Math.ceil(seconds) : Math.round(seconds / 5) * 5, "second");
  if (seconds < 5400) return amountOf(Math.round(seconds / 60), "minute");
  return amountOf(Math.round(seconds / 3600), "hour");
}

export function fileSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** The server and the database that an address names, without its user, password or settings. */
export function placeOf(address: string): string {
  if (!URL.canParse(address)) return "this database";
  const { host, pathname } = new URL(address);
  return `${pathname.slice(1) || "the default database"} on ${host || "this computer"}`;
}

export const sourceTitle = ({ origin, name }: OpenedSource): string => (origin === "url" ? placeOf(name) : name);

const MOST_NAMED = 6;

/** "a, b and c", or the first few and how many more. */
export function someOf(names: readonly string[]): string {
  const rest = names.length > MOST_NAMED ? [`${names.length - MOST_NAMED} more`] : [];
  return new Intl.ListFormat("en-GB").format([...names.slice(0, MOST_NAMED), ...rest]);
}
