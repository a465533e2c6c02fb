/** Pearson's correlation of every two columns, over the rows where both are present. */

import { clamp } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import type { Named, Tensor } from "../tensor/graph.js";
import { matmul, transpose } from "../tensor/ops.js";
import { withProgram } from "../tensor/program.js";
import type { Frame } from "./frame.js";
import { standardScores } from "./statistics.js";

interface Correlation {
  /** 0 if either column is constant. */
  readonly value: number;
  /** Heavy tails raise it, since one outlier can then make or break a correlation. */
  readonly standardError: number;
}

/** The runtime sums this many rows in single precision, and those sums are added in double precision. */
const CHUNK_ROWS = 1024;
/** A variance of standard scores below this is rounding error. */
const LEAST_VARIANCE = 1e-5;
/** With fewer rows than this a strong correlation may be chance, so its standard error gets a floor. */
const FEW_ROWS = 10;

/** Returns the correlation of the numbers at two positions of a frame. */
export async function correlate(frame: Frame, run: Run): Promise<(a: number, b: number) => Correlation> {
  const numbers = frame.fields.filter(({ kind }) => kind === "number");
  const starts = frame.fields.map((field) => 3 * numbers.indexOf(field));
  // Each column enters as its powers 0, 1 and 2, all zero where it is null. One product then holds every sum needed.
  const width = 3 * numbers.length;
  const sums = new Float64Array(width * width);
  if (numbers.length > 1) {
    const scores = numbers.map(({ values }) => standardScores(values));
    const powers = new Float32Array(width * CHUNK_ROWS);
    const trace = ({ powers }: Named<Tensor>): Named<Tensor> => ({ sums: matmul(powers, transpose(powers)) });
    await withProgram({ powers: [width, CHUNK_ROWS] }, trace, run, async (program) => {
      for (let first = 0; first < frame.rows; first += CHUNK_ROWS) {
        powers.fill(0);
        for (const [column, { values }] of numbers.entries()) {
          for (let i = 0; i < CHUNK_ROWS && first + i < frame.rows; i++) {
            const score = scores[column][first + i];
            powers[3 * column * CHUNK_ROWS + i] = Number.isNaN(values[first + i]) ? 0 : 1;
            powers[(3 * column + 1) * CHUNK_ROWS + i] = score;
            powers[(3 * column + 2) * CHUNK_ROWS + i] = score * score;
          }
        }
        const chunk = (await program.run({ powers })).sums;
        for (let i = 0; i < sums.length; i++) sums[i] += chunk[i];
        await run.pause();
      }
    });
  }

  return (a, b) => {
    const rows = sums[starts[a] * width + starts[b]];
    const moment = (p: number, q: number): number => sums[(starts[a] + p) * width + starts[b] + q] / rows;
    const variances = [moment(2, 0) - moment(1, 0) ** 2, moment(0, 2) - moment(0, 1) ** 2];
    if (!variances.every((variance) => variance > LEAST_VARIANCE)) return { value: 0, standardError: 0 };
    const scale = variances[0] * variances[1];
    const value = clamp((moment(1, 1) - moment(1, 0) * moment(0, 1)) / Math.sqrt(scale), -1, 1);
    // Exact for normal columns, and for independent ones of any shape.
    const tails = moment(2, 2) / scale / (1 + 2 * value ** 2);
    const least = Math.min(1, FEW_ROWS / rows) / Math.sqrt(rows - 1);
    return { value, standardError: Math.max(least, (1 - value ** 2) * Math.sqrt(tails / rows)) };
  };
}
