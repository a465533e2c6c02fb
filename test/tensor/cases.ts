/** Inputs for every operator, with the results that they must give. */
import { constant, type Shape, type Tensor } from "../../src/tensor/graph.js";
import * as ops from "../../src/tensor/ops.js";

type Nested = number | readonly Nested[];
export const shapeOf = (values: Nested): Shape =>
  typeof values === "number" ? [] : [values.length, ...shapeOf(values[0])];
export const flat = (values: Nested): number[] => (typeof values === "number" ? [values] : values.flatMap(flat));

/** No input lies within a nudge of a kink. */
type Case = readonly [name: string, apply: (...inputs: Tensor[]) => Tensor, inputs: Nested[], expected: Nested];

const MIXED = [
  [-1.5, 0.25, 2],
  [0.75, -0.5, 1.25],
];
const A = [
  [1, 2, 3],
  [4, 5, 6],
];
const AT = [
  [1, 4],
  [2, 5],
  [3, 6],
];
const B = [
  [1, 0, -1, 2],
  [0.5, 1, 0, -1],
  [0, -2, 1, 0.5],
];
const BT = [
  [1, 0.5, 0],
  [0, 1, -2],
  [-1, 0, 1],
  [2, -1, 0.5],
];
const AB = [
  [2, -4, 2, 1.5],
  [6.5, -7, 2, 6],
];
const MIXED_B = [
  [-1.375, -3.75, 3.5, -2.25],
  [0.5, -3, 0.5, 2.625],
];
const COLUMN = [[2], [-4]];
const ROW = [1, -2, 4];

const each = (values: number[][], map: (value: number, row: number, column: number) => number): number[][] =>
  values.map((cells, row) => cells.map((value, column) => map(value, row, column)));

function unary(apply: (x: Tensor) => Tensor, exact: (x: number) => number, at = MIXED): Case[] {
  return [["of a matrix", apply, [at], each(at, exact)]];
}

function binary(apply: typeof ops.add, exact: (a: number, b: number) => number): Case[] {
  const withRow = (values: number[][]): number[][] => each(values, (a, _, column) => exact(a, ROW[column]));
  return [
    ["of equal shapes", apply, [MIXED, A], each(MIXED, (a, row, column) => exact(a, A[row][column]))],
    ["with a row", apply, [MIXED, ROW], withRow(MIXED)],
    ["with a column first", apply, [COLUMN, A], each(A, (b, row) => exact(COLUMN[row][0], b))],
    ["of a column and a row", apply, [COLUMN, ROW], each(A, (_, row, column) => exact(COLUMN[row][0], ROW[column]))],
    ["with a scalar", apply, [MIXED, 2], each(MIXED, (a) => exact(a, 2))],
    ["of a stack and a row", apply, [[MIXED, MIXED], ROW], [withRow(MIXED), withRow(MIXED)]],
    ["with a plain number first", (x) => apply(3, x), [A], each(A, (b) => exact(3, b))],
    ["of a tensor and itself", (x) => apply(x, x), [A], each(A, (a) => exact(a, a))],
  ];
}

const LOGITS = each(
  [
    [1, 1, 2],
    [1, 3, 4],
  ],
  Math.log,
);
const { matmul, transpose } = ops;

export const CASES: Record<string, Case[]> = {
  add: binary(ops.add, (a, b) => a + b),
  sub: binary(ops.sub, (a, b) => a - b),
  mul: binary(ops.mul, (a, b) => a * b),
  div: binary(ops.div, (a, b) => a / b),
  neg: unary(ops.neg, (x) => -x),
  exp: unary(ops.exp, Math.exp),
  log: unary(ops.log, Math.log, A),
  sqrt: unary(ops.sqrt, Math.sqrt, A),
  sin: unary(ops.sin, Math.sin),
  cos: unary(ops.cos, Math.cos),
  atan: unary(ops.atan, Math.atan),
  abs: unary(ops.abs, Math.abs),
  relu: unary(ops.relu, (x) => Math.max(0, x)),
  square: unary(ops.square, (x) => x * x),
  softRmsNorm: [
    [
      "of a matrix",
      ops.softRmsNorm,
      [MIXED],
      each(MIXED, (x, row) => x / Math.sqrt(1 + Math.hypot(...MIXED[row]) ** 2 / 3)),
    ],
  ],
  silu: unary(ops.silu, (x) => x / (1 + Math.exp(-x))),
  clip: [
    [
      "at both ends",
      (x) => ops.clip(x, -1, 1),
      [MIXED],
      [
        [-1, 0.25, 1],
        [0.75, -0.5, 1],
      ],
    ],
  ],
  logSoftmax: [
    [
      "of rows",
      ops.logSoftmax,
      [LOGITS],
      each(
        [
          [1 / 4, 1 / 4, 1 / 2],
          [1 / 8, 3 / 8, 1 / 2],
        ],
        Math.log,
      ),
    ],
    ["of logits whose exponentials overflow", ops.logSoftmax, [[[200, 200]]], [[-Math.LN2, -Math.LN2]]],
    ["of a stack", ops.logSoftmax, [[[[1, 1]], [[2, 2]]]], [[[-Math.LN2, -Math.LN2]], [[-Math.LN2, -Math.LN2]]]],
  ],
  crossEntropy: [
    [
      "of rows",
      ops.crossEntropy,
      [
        LOGITS,
        [
          [1, 0, 0],
          [0.5, 0, 0.5],
        ],
      ],
      4 * Math.LN2,
    ],
  ],
  reduceSum: [
    ["down", (x) => ops.reduceSum(x, [0]), [A], [[5, 7, 9]]],
    ["across", (x) => ops.reduceSum(x, [-1]), [A], [[6], [15]]],
    ["over both axes", (x) => ops.reduceSum(x, [0, 1]), [A], [[21]]],
    ["over no axis", (x) => ops.reduceSum(x, []), [A], A],
    ["of a transposed matrix", (x) => ops.reduceSum(transpose(x), [0]), [A], [[6, 15]]],
    ["over the middle of a stack", (x) => ops.reduceSum(x, [1]), [[A, MIXED]], [[[5, 7, 9]], [[-0.75, -0.25, 3.25]]]],
  ],
  leakyRelu: unary(
    (x) => ops.leakyRelu(x, 0.2),
    (x) => Math.max(0.2 * x, x),
  ),
  minimum: [["of rows", ops.minimum, [MIXED], [[-1.5], [-0.5]]]],
  batchNorm: [
    ["of columns", ops.batchNorm, [[[1], [1], [1], [1], [6]]], [[-0.5], [-0.5], [-0.5], [-0.5], [2]]],
    ["like another matrix", (x) => ops.batchNorm(x, constant([1, 5], [2, 1])), [COLUMN], [[-0.5], [-3.5]]],
  ],
  total: [
    ["of a matrix", ops.total, [A], 21],
    ["of a scalar", ops.total, [3], 3],
  ],
  expand: [
    [
      "of a column",
      (x) => ops.expand(x, [2, 3]),
      [COLUMN],
      [
        [2, 2, 2],
        [-4, -4, -4],
      ],
    ],
    [
      "to a higher rank",
      (x) => ops.expand(x, [2, 2, 3]),
      [ROW],
      [
        [ROW, ROW],
        [ROW, ROW],
      ],
    ],
  ],
  reshape: [["of a matrix", (x) => ops.reshape(x, [3, 1, 2]), [A], [[[1, 2]], [[3, 4]], [[5, 6]]]]],
  transpose: [
    ["of a matrix", transpose, [A], AT],
    ["of a stack", transpose, [[B, B]], [BT, BT]],
    ["twice", (x) => transpose(transpose(x)), [A], A],
  ],
  matmul: [
    ["of matrices", matmul, [A, B], AB],
    ["with the first transposed", (a, b) => matmul(transpose(a), b), [AT, B], AB],
    ["with the second transposed", (a, b) => matmul(a, transpose(b)), [A, BT], AB],
    ["with both transposed", (a, b) => matmul(transpose(a), transpose(b)), [AT, BT], AB],
    [
      "of a matrix and its transpose",
      (x) => matmul(x, transpose(x)),
      [MIXED],
      [
        [6.3125, 1.25],
        [1.25, 2.375],
      ],
    ],
    [
      "of stacks",
      matmul,
      [
        [A, MIXED],
        [B, B],
      ],
      [AB, MIXED_B],
    ],
    [
      "of transposed stacks",
      (a, b) => matmul(a, transpose(b)),
      [
        [A, MIXED],
        [BT, BT],
      ],
      [AB, MIXED_B],
    ],
  ],
  blockMatmul: [
    ["with one block", (x) => ops.blockMatmul(x, [constant(flat(B), [3, 4])]), [A], AB],
    [
      "with blocks of different shapes",
      (x) => ops.blockMatmul(x, [constant([2, -1], [1, 2]), constant([1, 0.5], [2, 1])]),
      [A],
      [
        [2, -1, 3.5],
        [8, -4, 8],
      ],
    ],
  ],
  sliceColumns: [
    [
      "at the start",
      (x) => ops.sliceColumns(x, 0, 2),
      [A],
      [
        [1, 2],
        [4, 5],
      ],
    ],
    ["in the middle", (x) => ops.sliceColumns(x, 1, 1), [A], [[2], [5]]],
    ["at the end", (x) => ops.sliceColumns(x, 2, 1), [A], [[3], [6]]],
  ],
  concat: [
    [
      "with a piece twice",
      (a, b) => ops.concat([a, b, a]),
      [COLUMN, A],
      [
        [2, 1, 2, 3, 2],
        [-4, 4, 5, 6, -4],
      ],
    ],
    ["with an empty piece", (a, b) => ops.concat([ops.sliceColumns(a, 0, 0), b]), [A, COLUMN], COLUMN],
  ],
};
