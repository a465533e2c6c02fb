// How well made-up reviews survive synthesis: what their words say about the rating, and what leaks. See docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { fit } from "../dist/index.js";
import { mean, printTable, readArguments } from "./support.mjs";

// The reviews are made here, so the data folder is not read.
const options = readArguments({ rows: "500,3000", presets: "default", searched: "100000", threads: "" });
const list = (text) => text.split(",").filter(Boolean);
const words = (text) => text.split(/,\s*/);

const PRODUCTS = words("kettle, lamp, backpack, blender, headset, chair, tent, keyboard");
const PARTS = words("handle, finish, cable, packaging, manual, lid, colour, size, weight, price, design, strap");
const ADJECTIVES = [
  "awful, useless, dreadful, broken, terrible, flimsy, not good at all",
  "poor, weak, disappointing, cheap, not great, worse than expected",
  "okay, average, acceptable, plain, not bad, so-so",
  "good, solid, nice, handy, better than expected, decent",
  "superb, perfect, excellent, wonderful, flawless, really good",
].map(words);
const VERDICTS = [
  "I want my money back., Never again!, It went straight into the bin., Do not buy this.",
  "I would not order it again., I expected more., Look elsewhere first.",
  "It does the job., Nothing special., You get what you pay for.",
  "I would order it again., Happy so far., Worth the money.",
  "Could not be happier!, I have told all my friends., Do buy this.",
].map(words);
/** The first has rare words, and the second only common ones in an order that nobody else used. */
const CANARIES = ["My neighbour Quenby Thraxton keeps ferrets in it.", "Money friends bin the lid my again handle."];

/** A sentence is about the review's own rating, or about a neighbouring one. */
function makeReviews(count, random) {
  const pick = (choices) => choices[Math.floor(choices.length * random.uniform() ** 1.5)];
  const rareWord = () => Array.from({ length: 6 }, () => "aeioubdgklmnprst"[random.below(16)]).join("");
  return Array.from({ length: count }, () => {
    const [stars, product] = [pick([5, 4, 1, 3, 2]), pick(PRODUCTS)];
    const mood = () => Math.min(4, Math.max(0, stars - 1 + Math.round(0.7 * random.normal())));
    const sentences = [
      () => `The ${pick(PARTS)} is ${pick(ADJECTIVES[mood()])}.`,
      () => `This ${product} is ${pick(ADJECTIVES[mood()])}, and the ${pick(PARTS)} is ${pick(ADJECTIVES[mood()])}.`,
      () => pick(VERDICTS[mood()]),
      () => `It came after ${2 + random.below(20)} days.`,
      () => `I bought the ${product} for my ${rareWord()}.`,
    ];
    const review = Array.from({ length: 2 + random.below(3) }, () => pick(sentences)()).join(" ");
    return { product, stars, verified: random.uniform() < 0.8, review };
  });
}

function featuresOf({ review }) {
  const tokens = review.toLowerCase().match(/\p{L}+/gu) ?? [];
  return [...new Set(["", ...tokens, ...tokens.slice(1).map((token, i) => `${tokens[i]} ${token}`)])];
}

/** The accuracy on `test` of a multinomial logistic regression on words and pairs of words. */
function accuracy(training, test, random) {
  const weights = new Map();
  const scoresOf = (features) =>
    [0, 1, 2, 3, 4].map((k) => features.reduce((sum, f) => sum + (weights.get(f)?.[k] ?? 0), 0));
  const examples = training.map((row) => ({ features: featuresOf(row), label: row.stars - 1 }));
  for (let epoch = 1; epoch <= 8; epoch++) {
    for (const { features, label } of random.shuffle(examples)) {
      const odds = scoresOf(features).map(Math.exp);
      const total = odds.reduce((a, b) => a + b);
      for (const feature of features) {
        const own = weights.get(feature) ?? [0, 0, 0, 0, 0];
        weights.set(
          feature,
          own.map((weight, k) => weight + (0.05 / epoch) * (Number(k === label) - odds[k] / total)),
        );
      }
    }
  }
  const predict = (scores) => 1 + scores.indexOf(Math.max(...scores));
  return 100 * mean(test.map((row) => Number(predict(scoresOf(featuresOf(row))) === row.stars)));
}

async function measure(rows, preset, seed) {
  const random = new Random("reviews", seed);
  const [real, test] = [makeReviews(rows, random), makeReviews(3000, random)];
  for (const [i, canary] of CANARIES.entries()) real[i].review += ` ${canary}`;
  const threads = Number(options.threads) || undefined;
  const model = await fit(real, { preset, seed, threads });
  const path = join(options.out, "reviews.relddpm");
  await model.save(path);
  const made = (await model.sample({ rows: Math.max(rows, Number(options.searched)), seed, threads })).toObjects();
  writeFileSync(join(options.out, "reviews.json"), JSON.stringify({ real, made: made.slice(0, rows) }));
  const texts = [readFileSync(path, "utf8"), ...made.map(({ review }) => review)];
  const chance =
    100 * Math.max(...[1, 2, 3, 4, 5].map((stars) => mean(test.map((row) => Number(row.stars === stars)))));
  const [ofReal, ofMade] = [real, made.slice(0, rows)].map((training) => accuracy(training, test, random));
  const known = new Set(real.map(({ review }) => review));
  return {
    "chance, %": chance,
    "real, %": ofReal,
    "synthetic, %": ofMade,
    "share of the lead, %": (100 * (ofMade - chance)) / (ofReal - chance),
    "real length": mean(real.map(({ review }) => review.length)),
    "synthetic length": mean(made.map(({ review }) => review.length)),
    "unseen equals real, %": 100 * mean(test.map(({ review }) => Number(known.has(review)))),
    "synthetic equals real, %": 100 * mean(made.map(({ review }) => Number(known.has(review)))),
    canaries: texts.filter((text) => [CANARIES[1], "Quenby", "Thraxton", "ferrets"].some((own) => text.includes(own)))
      .length,
  };
}

const lines = [];
for (const preset of list(options.presets)) {
  for (const rows of list(options.rows).map(Number)) {
    const results = [];
    for (const seed of options.seeds) results.push(await measure(rows, preset, seed));
    const means = Object.keys(results[0]).map((key) => [key, mean(results.map((result) => result[key])).toFixed(1)]);
    lines.push({ preset, rows, ...Object.fromEntries(means) });
  }
}
printTable("Made-up reviews", Object.keys(lines[0]), lines.map(Object.values));
