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

/** Interpolates between sorted draws, at a place that counts from 0. */
function drawAt(ascending, place) {
  const [low, high] = [Math.floor(place), Math.ceil(place)].map(
    (i) => ascending[Math.max(0, Math.min(i, ascending.length - 1))],
  );
  return low + (place % 1) * (high - low);
}

/**
 * Two definitions of a quantile. The first is NumPy's default, by which 20 draws of the true distribution cover 72% of a
 * continuous value with their 80% interval. By the second, Weibull's, they cover 80%.
 */
const QUANTILES = [
  (ascending, share) => drawAt(ascending, share * (ascending.length - 1)),
  (ascending, share) => drawAt(ascending, share * (ascending.length + 1) - 1),
];

function score({ days, stores }, drawn) {
  const draws = new Map();
  for (const { store, date, sales } of drawn)
    draws.set(`${store} ${date}`, [...(draws.get(`${store} ${date}`) ?? []), sales]);
  const cases = [...stores].flatMap(([store, sales]) =>
    days.map((date, day) => {
      const ascending = draws.get(`${store} ${date}`).sort((a, b) => a - b);
      const [real, repeated] = [sales.at(day - ahead), sales.at((day % WEEK) - ahead - WEEK)];
      const covered = QUANTILES.map((at) => 100 * (at(ascending, 0.1) <= real && real <= at(ascending, 0.9)));
      return [Math.abs(QUANTILES[0](ascending, 0.5) - real), Math.abs(repeated - real), ...covered];
    }),
  );
  return [0, 1, 2, 3].map((figure) => mean(cases.map((each) => each[figure])));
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
  [
    "",
    "Mean absolute error of the median",
    "Of repeating the last week",
    "Covered by 80% intervals, in %",
    "By Weibull's quantiles",
  ],
  [...scores].map(([name, runs]) => [
    name,
    ...[0, 0, 1, 1].map((digits, i) => mean(runs.map((run) => run[i])).toFixed(digits)),
  ]),
);
