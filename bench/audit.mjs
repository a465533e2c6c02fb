// Audits differential privacy: runs the private stage on pairs of neighbouring inputs, and bounds ε from below by how well
// the best distinguisher tells their results apart. It also runs three faulty variants, which it must catch.
// usage: node bench/audit.mjs [--runs 1000] [--epsilon 1] [--only outlier]
import { parseArgs } from "node:util";
import { Random } from "../dist/base/random.js";
import { Run } from "../dist/base/run.js";
import { Noise } from "../dist/privacy/noise.js";
import { privatize } from "../dist/privacy/privatize.js";
import { parseDeclarations } from "../dist/schema/parse.js";
import { Table } from "../dist/table/table.js";
import { mean, printTable } from "./support.mjs";

const text = (value) => ({ type: "string", default: value });
const { values: flags } = parseArgs({ options: { runs: text("1000"), epsilon: text("1"), only: text("") } });
const [RUNS, EPSILON, DELTA] = [Number(flags.runs), Number(flags.epsilon), 1e-6];
/** Each of the two rates that a bound rests on is wrong with this chance. */
const DOUBT = 0.025;

const random = new Random("audit");
const rows = (count, make) => Array.from({ length: count }, (_, row) => make(row));
const visit = (patient, ward) => ({ patient: `P${patient}`, ward });

/** Each pair is `others`, with and without `target`. */
const PAIRS = {
  outlier: {
    others: rows(600, () => ({ amount: random.below(100) })),
    target: [{ amount: 1_000_000 }],
  },
  "unique category": {
    others: rows(600, (row) => ({ ward: row % 2 ? "A" : "B" })),
    target: [{ ward: "Z" }],
  },
  "listed category": {
    others: rows(200, (row) => ({ ward: row % 4 ? "A" : "Z" })),
    target: [{ ward: "Z" }],
    schema: { columns: { ward: { values: ["A", "Z"] } } },
  },
  "person with many rows": {
    others: rows(800, (row) => visit(row >> 1, row % 8 < 6 ? "A" : "Z")),
    target: rows(200, () => visit("X", "Z")),
    schema: { history: { entity: "patient" }, columns: { ward: { values: ["A", "Z"] } } },
  },
};

class TenthOfTheNoise extends Noise {
  gaussian(variance) {
    return super.gaussian(variance / 100);
  }
  softmax(scores, scale) {
    return super.softmax(scores, scale / 10);
  }
}

/** The faults are put in from outside: the product has no switch for them. */
const VARIANTS = {
  product: { pairs: Object.keys(PAIRS) },
  "ranges from the data": {
    pairs: ["outlier"],
    schemaFor(data) {
      const amounts = data.map(({ amount }) => amount);
      return { columns: { amount: { range: [Math.min(...amounts), Math.max(...amounts)] } } };
    },
  },
  "rows in place of people": {
    pairs: ["person with many rows"],
    schemaFor: () => ({ columns: { patient: { type: "id" }, ward: { values: ["A", "Z"] } } }),
  },
  "a tenth of the noise": { pairs: ["listed category"], noise: new TenthOfTheNoise() },
};

/** What an attacker reads off the whole result of the stage, which is all that a checkpoint or a model is made from. */
function featuresOf({ tables: [{ rowCount, columns }], statement, schema }) {
  const { cells, codes } = columns.at(-1);
  const drawn = codes.map((code) => cells[code]);
  const numbers = drawn.map((cell) => Number(cell) || 0);
  const marked = rowCount * mean(drawn.map((cell) => Number(cell === "Z" || cell >= 100)));
  return {
    rows: rowCount,
    "rows like the target": marked,
    "other rows": rowCount - marked,
    "greatest value": Math.max(...numbers),
    "mean value": mean(numbers),
    "different values": cells.length,
    "greatest number in the schema": Math.max(0, ...(schema.match(/\d+/g) ?? []).map(Number)),
    measurements: statement.ledger.reduce((total, { measurements }) => total + measurements, 0),
    cap: statement.maxRowsPerEntity,
  };
}

async function observe(data, schema, { schemaFor, noise }) {
  const real = {
    tables: new Map([["data", Table.fromObjects(data)]]),
    declarations: new Map([["data", parseDeclarations(schemaFor?.(data) ?? schema ?? {}).get("")]]),
    isSingle: true,
  };
  const results = [];
  for (let seed = 0; seed < RUNS; seed++) {
    const settings = { epsilon: EPSILON, delta: DELTA, trainRows: 1000, seed, noise };
    results.push(featuresOf(await privatize(real, settings, new Run())));
  }
  return results;
}

/** The upper end of the Clopper-Pearson interval of a rate. */
function upperRate(hits, trials) {
  let [low, high] = [hits / trials, 1];
  for (let i = 0; i < 30 && hits < trials; i++) {
    const rate = (low + high) / 2;
    let [logTerm, atMost] = [trials * Math.log1p(-rate), 0];
    for (let k = 0; k <= hits; k++) {
      atMost += Math.exp(logTerm);
      logTerm += Math.log(((trials - k) / (k + 1)) * (rate / (1 - rate)));
    }
    if (atMost > DOUBT) low = rate;
    else high = rate;
  }
  return high;
}

const uppers = new Map();

/** Differential privacy demands of any test that P(yes | one input) ≤ exp(ε) P(yes | the other) + δ. */
function boundOf({ feature, threshold, sign, side }, sides) {
  const upper = (hits, trials) => {
    const key = `${hits}/${trials}`;
    return uppers.get(key) ?? uppers.set(key, upperRate(hits, trials)).get(key);
  };
  const [likely, unlikely] = [sides[side], sides[1 - side]];
  const hitsIn = (results) => results.filter((result) => sign * result[feature] >= sign * threshold).length;
  const least = 1 - upper(likely.length - hitsIn(likely), likely.length) - DELTA;
  return least > 0 ? Math.max(0, Math.log(least / upper(hitsIn(unlikely), unlikely.length))) : 0;
}

/** The best threshold on one feature is chosen on half of the runs, and judged on the other half. */
function audit(sides) {
  const [choosing, judging] = [0, 1].map((half) => sides.map((results) => results.filter((_, i) => i % 2 === half)));
  let best = { bound: -1 };
  for (const feature of Object.keys(sides[0][0])) {
    for (const threshold of new Set(choosing.flat().map((result) => result[feature]))) {
      for (const [sign, side] of [1, -1].flatMap((each) => [0, 1].map((other) => [each, other]))) {
        const test = { feature, threshold, sign, side };
        const bound = boundOf(test, choosing);
        if (bound > best.bound) best = { ...test, bound };
      }
    }
  }
  return { feature: best.feature, bound: boundOf(best, judging) };
}

const table = [];
for (const [name, variant] of Object.entries(VARIANTS)) {
  for (const pair of variant.pairs.filter((each) => each.includes(flags.only))) {
    const { others, target, schema } = PAIRS[pair];
    const sides = [await observe(others, schema, variant), await observe([...others, ...target], schema, variant)];
    const { feature, bound } = audit(sides);
    const isCaught = bound > EPSILON;
    table.push([name, pair, feature, bound.toFixed(2), isCaught ? "caught" : "below ε"]);
    if (isCaught === (name === "product")) process.exitCode = 1;
  }
}
const header = ["Variant", "Planted", "Best distinguisher", "Lower bound on ε", "Result"];
printTable(`Audit at ε = ${EPSILON} and δ = ${DELTA}, over ${RUNS} runs on each input`, header, table);
