/** Formats numbers and names for the page. */

export type Formatter = (value: number) => string;

const withMinus = (text: string): string => (/[1-9]/.test(text) ? text.replace(/^-/, "−") : text.replace(/^-/, ""));

export const decimals =
  (places: number): Formatter =>
  (value) =>
    withMinus(value.toFixed(places));

export const score = decimals(3);

/** Formats a percentage. A small positive one never reads as 0%. */
export function percent(value: number): string {
  if (value === 0) return "0%";
  return value > 0 && value < 0.05 ? "<0.1%" : `${decimals(1)(value)}%`;
}

/** Formats an absent value as a dash. */
export function optional(value: number | undefined, format: Formatter): string {
  return value === undefined ? "–" : format(value);
}

export function whole(value: number): string {
  return value.toLocaleString("en-US");
}

const PLAIN = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12, useGrouping: false });
const COMPACT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12, notation: "compact" });

/** A round number in a column's own unit: "0.25", "1990", "25K", "3e-9". */
export function amount(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return withMinus(Number(value.toPrecision(12)).toExponential());
  return withMinus((size < 10_000 ? PLAIN : COMPACT).format(value));
}

/** A number in a column's own unit, to four significant digits. */
export function roughly(value: number): string {
  return amount(Number(value.toPrecision(4)));
}

/** Shortens a name to `limit` characters. It keeps the end too, since similar names often differ only there. */
export function shorten(name: string, limit = 80): string {
  if (name.trim() === "") return "(blank)";
  const characters = [...name];
  if (characters.length <= limit) return name;
  const tail = Math.floor(limit / 3);
  return `${characters.slice(0, limit - tail - 1).join("")}…${characters.slice(-tail).join("")}`;
}
