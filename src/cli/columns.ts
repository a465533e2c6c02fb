import { printable } from "../base/text.js";

const WIDEST_CELL = 44;

/** Lines with their cells aligned in columns. Numbers stand to the right, and users' text is made printable. */
export function alignColumns(rows: readonly (readonly (string | number)[])[], indent = "  "): string[] {
  const texts = rows.map((row) =>
    row.map((cell, i) => {
      const text = typeof cell === "number" ? cell.toLocaleString("en-US") : printable(cell);
      return text.length > WIDEST_CELL && i < row.length - 1 ? `${text.slice(0, WIDEST_CELL - 1)}…` : text;
    }),
  );
  const widths = rows[0].map((_, i) => texts.reduce((widest, row) => Math.max(widest, row[i].length), 0));
  const toRight = rows[0].map((_, i) => rows.some((row) => typeof row[i] === "number"));
  return texts.map((row) =>
    (
      indent + row.map((text, i) => (toRight[i] ? text.padStart(widths[i]) : text.padEnd(widths[i]))).join("  ")
    ).trimEnd(),
  );
}

/** The lines, or lists of lines, that apply: `present(title, isLarge && warning)`. */
export function present(...lines: readonly (string | readonly string[] | false | undefined)[]): string[] {
  return lines.flatMap((line) => (line === false || line === undefined ? [] : line));
}
