// The error of `synthesize --epsilon` from raw files, and its time and memory. See docs/benchmarks.md.
// `--methods drawn` scores the rows that the private stage draws, before any denoiser has seen them.
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { Run } from "../dist/base/run.js";
import { read, write } from "../dist/index.js";
import { boostTrees } from "../dist/ml/boosting.js";
import { areaUnderCurve } from "../dist/ml/statistics.js";
import { predictTrees } from "../dist/ml/tree.js";
import { countCells } from "../dist/privacy/marginals.js";
import { privatize } from "../dist/privacy/privatize.js";
import { Table } from "../dist/table/table.js";
import { mean, printTable, readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({
  tables: "adult,default,shoppers,magic,weatherAUS",
  epsilons: "0.3,1,4,10",
  methods: "drawn,model",
  columns: "100",
  baseline: "",
});
const listed = (name) => options[name].split(",").filter(Boolean);
const pathOf = (name, part) => join(options.data, "tables", `${name}_${part}.csv`);
const parsed = (cell) => (cell === null || Number.isNaN(Number(cell)) ? cell : Number(cell));

/** Codes a cell as the real column suggests: by its deciles and the values that fill one, or by value if it has few. */
function binnerOf({ cells, codes }) {
  const values = Array.from(codes, (code) => parsed(cells[code]));
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const isBinned = counts.size > 20 && values.every((value) => typeof value !== "string");
  const apart = [...counts.keys()].filter(
    (value) => !isBinned || value === null || counts.get(value) > values.length / 10,
  );
  const rest = values.filter((value) => !apart.includes(value)).sort((a, b) => a - b);
  const deciles = Array.from(
    { length: isBinned ? 9 : 0 },
    (_, i) => rest[Math.floor(((i + 1) * (rest.length - 1)) / 10)],
  );
  const edges = [...new Set(deciles)];
  const codeOf = (value) =>
    apart.includes(value) ? apart.indexOf(value) : apart.length + edges.filter((edge) => edge < value).length;
  return { size: apart.length + edges.length + 1, codeOf, isBinned };
}

/** Returns a function that gives a table's three-way error, and the test AUC of boosted trees that learn from it. */
function scorerFor(train, test) {
  const binners = train.columns.map(binnerOf);
  const sizes = binners.map(({ size }) => size);
  const coded = ({ columns }) =>
    columns.map(({ cells, codes }, i) => {
      const own = cells.map((cell) => binners[i].codeOf(parsed(cell)));
      return Uint8Array.from(codes, (code) => own[code]);
    });
  const label = train.columnNames.indexOf("label");
  const classesOf = (codes) => codes[label].map((code) => Number(code === 0));
  const inputsOf = (codes) =>
    codes.flatMap((bins, i) =>
      i === label ? [] : { bins: bins.map((bin) => bin + 1), count: sizes[i] + 1, ordered: binners[i].isBinned },
    );
  const [real, unseen] = [coded(train), coded(test)];
  return async (table) => {
    const codes = coded(table);
    const errors = [];
    for (let a = 0; a < sizes.length; a++)
      for (let b = 0; b < a; b++)
        for (let c = 0; c < b; c++) {
          const [ours, theirs] = [real, codes].map((each) => countCells({ sizes, codes: each }, [a, b, c]));
          errors.push(
            ours.reduce((total, count, i) => total + Math.abs(count / train.rowCount - theirs[i] / table.rowCount), 0),
          );
        }
    const boosting = { rounds: 60, rate: 0.1, leaves: 12, leafWeight: 5 };
    const trees = await boostTrees(inputsOf(codes), classesOf(codes), boosting, new Run());
    const classes = classesOf(unseen);
    return {
      error: 50 * mean(errors),
      auc: areaUnderCurve(predictTrees(trees, inputsOf(unseen)), (row) => classes[row] === 1),
    };
  };
}

const METHODS = {
  async drawn({ train, epsilon, seed, output }) {
    const real = { tables: new Map([["data", train]]), declarations: new Map(), isSingle: true };
    const [{ columns, dialect }] = (await privatize(real, { epsilon, seed, trainRows: train.rowCount }, new Run()))
      .tables;
    const own = columns.map((column) => ({ ...column, codes: Uint32Array.from(column.codes) }));
    await write(new Table(own, dialect), output);
  },
  async model({ name, epsilon, seed, output }) {
    const { seconds, megabytes } = await relddpm(
      "synthesize",
      pathOf(name, "train"),
      "--epsilon",
      epsilon,
      "-o",
      output,
      "--seed",
      seed,
    );
    console.error(`${output}: ${timeBeside(seconds, options.baseline)}, ${megabytes.toFixed(0)} MB`);
  },
};

for (const method of listed("methods")) {
  const rows = [];
  for (const name of listed("tables")) {
    const train = await read(pathOf(name, "train"));
    const score = scorerFor(train, await read(pathOf(name, "test")));
    const row = [name];
    for (const epsilon of listed("epsilons").map(Number)) {
      const runs = [];
      for (const seed of options.seeds) {
        const output = join(options.out, `${name}-${method}-${epsilon}-${seed}.csv`);
        await METHODS[method]({ name, train, epsilon, seed, output });
        runs.push(await score(await read(output)));
      }
      row.push(`${mean(runs.map(({ error }) => error)).toFixed(1)} / ${mean(runs.map(({ auc }) => auc)).toFixed(3)}`);
    }
    console.error(row.join("  "));
    rows.push(row);
  }
  printTable(
    `Three-way error / label AUC: ${method}`,
    ["Table", ...listed("epsilons").map((each) => `ε = ${each}`)],
    rows,
  );
}

if (options.columns) {
  const random = new Random("wide");
  const wide = join(options.out, "wide.csv");
  // Every cell follows one of eight hidden factors. Half of the columns are numbers, and the rest have 2 to 10 levels.
  const cellOf = (value, column) =>
    column % 2 ? `level ${Math.floor((2 + (column % 9)) / (1 + Math.exp(-value)))}` : value.toFixed(3);
  const rows = Array.from({ length: 30_000 }, () => {
    const factors = Array.from({ length: 8 }, () => random.normal());
    const entryOf = (_, column) => [`c${column}`, cellOf(factors[(column >> 1) % 8] + random.normal(), column)];
    return Object.fromEntries(Array.from({ length: Number(options.columns) }, entryOf));
  });
  await write(rows, wide);
  const { seconds, megabytes } = await relddpm(
    "synthesize",
    wide,
    "--epsilon",
    1,
    "-o",
    join(options.out, "wide-private.csv"),
  );
  console.log(`\n${options.columns} columns: ${timeBeside(seconds, options.baseline)}, ${megabytes.toFixed(0)} MB`);
}
