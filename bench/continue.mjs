// How well `sample --continue` forecasts the last days of Rossmann's stores. See docs/benchmarks.md.
import { join } from "node:path";
import { read, write } from "../dist/index.js";
import { mean, printTable, readArguments, relddpm } from "./support.mjs";

const options = readArguments({ ahead: "14", draws: "20", preset: "default" });
const ahead = Number(options.ahead);
const WEEK = 7;

/** Writes a file without its last days. Returns its path, and each store's sales in order. */
async function cut(part) {
  const rows = (await read(join(options.data, "sequences", `rossmann_${part}.csv.gz`))).toObjects();
  const days = [...new Set(rows.map(({ date }) => date))].sort().slice(-ahead);
  const path = join(options.out, `rossmann-${part}-past.csv`);
  await write(
    rows.filter(({ date }) => date < days[0]),
    path,
  );
  const stores = new Map();
  for (const { store, sales } of rows.toSorted((a, b) => a.date.localeCompare(b.date)))
    stores.set(store, [...(stores.get(store) ?? []), sales]);
  return { path, days, stores };
}

/** The i-th of n sorted draws stands at i / (n + 1), so that a true model's intervals cover what they say. */
function quantile(ascending, share) {
  const place = Math.min(ascending.length - 1, Math.max(0, share * (ascending.length + 1) - 1));
  return ascending[Math.floor(place)] + (place % 1) * (ascending[Math.ceil(place)] - ascending[Math.floor(place)]);
}

function score({ days, stores }, drawn) {
  const draws = new Map();
  for (const { store, date, sales } of drawn)
    draws.set(`${store} ${date}`, [...(draws.get(`${store} ${date}`) ?? []), sales]);
  const cases = [...stores].flatMap(([store, sales]) =>
    days.map((date, day) => {
      const ascending = draws.get(`${store} ${date}`).sort((a, b) => a - b);
      const [real, repeated] = [sales.at(day - ahead), sales.at((day % WEEK) - ahead - WEEK)];
      const isCovered = quantile(ascending, 0.1) <= real && real <= quantile(ascending, 0.9);
      return [Math.abs(quantile(ascending, 0.5) - real), Math.abs(repeated - real), 100 * isCovered];
    }),
  );
  return [0, 1, 2].map((figure) => mean(cases.map((each) => each[figure])));
}

const parts = { "Stores that were learned": await cut("train"), "Other stores": await cut("test") };
const scores = new Map(Object.keys(parts).map((name) => [name, []]));
for (const seed of options.seeds) {
  const [model, output] = [join(options.out, `rossmann-${seed}.relddpm`), join(options.out, "rossmann-ahead.csv")];
  await relddpm("fit", Object.values(parts)[0].path, "--preset", options.preset, "--seed", seed, "-o", model);
  for (const [name, part] of Object.entries(parts)) {
    const wanted = ["--continue", part.path, "--ahead", ahead, "--draws", options.draws];
    await relddpm("sample", model, ...wanted, "--seed", seed, "-o", output);
    scores.get(name).push(score(part, (await read(output)).toObjects()));
  }
}
printTable(
  `Sales ${ahead} days ahead`,
  ["", "Mean absolute error of the median", "Of repeating the last week", "Covered by 80% intervals, in %"],
  [...scores].map(([name, runs]) => [
    name,
    ...[0, 0, 1].map((digits, i) => mean(runs.map((run) => run[i])).toFixed(digits)),
  ]),
);
