// Seeded random numbers and a CSV writer, for the scripts that make up the examples.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";

const SEED = 1;

let draws = 0;
export const uniform = () =>
  (createHash("sha256").update(`${SEED}:${draws++}`).digest().readUInt32BE() + 0.5) / 2 ** 32;
export const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
export const happens = (logOdds) => uniform() < 1 / (1 + Math.exp(-logOdds));
export const pick = (values) => values[Math.floor(uniform() * values.length)];
export const whole = (value, low, high) => Math.min(high, Math.max(low, Math.round(value)));

export function poisson(mean) {
  let count = 0;
  for (let product = uniform(); product > Math.exp(-mean); product *= uniform()) count++;
  return count;
}

/** Writes rows whose cells need no quotes, to a path within this folder. */
export function writeCsv(path, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(",")}\n`);
  writeFileSync(new URL(path, import.meta.url), lines.join(""));
}
