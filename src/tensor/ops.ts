/** The differentiable operators. Binary ones broadcast as NumPy does, and take plain numbers too. */
import { cumulativeSums } from "../base/arrays.js";
import { constant, integers, operator, type Shape, sameShape, sizeOf, type Tensor, withGradient } from "./graph.js";

type Operand = Tensor | number;

function lift(operand: Operand): Tensor {
  return typeof operand === "number" ? constant([operand], []) : operand;
}

function padded(shape: Shape, rank: number): number[] {
  return [...new Array<number>(rank - shape.length).fill(1), ...shape];
}

function broadcastShape(a: Shape, b: Shape): Shape {
  const rank = Math.max(a.length, b.length);
  const other = padded(b, rank);
  return padded(a, rank).map((length, axis) => {
    if (length !== other[axis] && length !== 1 && other[axis] !== 1) {
      throw new Error(`the shapes [${a}] and [${b}] do not broadcast`);
    }
    return length === 1 ? other[axis] : length;
  });
}

/** Sums a gradient over the axes along which its operand was broadcast. */
function unbroadcast(gradient: Tensor, shape: Shape): Tensor {
  const target = padded(shape, gradient.shape.length);
  const axes = target.flatMap((length, axis) => (length === gradient.shape[axis] ? [] : [axis]));
  return reshape(reduceSum(gradient, axes), shape);
}

type Binary = (a: Operand, b: Operand) => Tensor;
type BinaryRule = (gradient: Tensor, a: Tensor, b: Tensor, output: Tensor) => Tensor;

function binary(name: string, rules: readonly [BinaryRule, BinaryRule]): Binary {
  return (left, right) => {
    const [a, b] = [lift(left), lift(right)];
    return operator(name, [a, b], broadcastShape(a.shape, b.shape), (gradient, position, output) =>
      unbroadcast(rules[position](gradient, a, b, output), [a, b][position].shape),
    );
  };
}

export const add: Binary = binary("Add", [(g) => g, (g) => g]);
export const sub: Binary = binary("Sub", [(g) => g, (g) => neg(g)]);
export const mul: Binary = binary("Mul", [(g, _, b) => mul(g, b), (g, a) => mul(g, a)]);
export const div: Binary = binary("Div", [(g, _, b) => div(g, b), (g, _, b, y) => neg(mul(g, div(y, b)))]);

/** 1 where `a > b`, else 0. */
function above(a: Tensor, b: Tensor): Tensor {
  const shape = broadcastShape(a.shape, b.shape);
  return operator("Cast", [operator("Greater", [a, b], shape)], shape, undefined, { to: 1 });
}

type Unary = (x: Tensor) => Tensor;

function unary(name: string, rule: (gradient: Tensor, x: Tensor, output: Tensor) => Tensor): Unary {
  return (x) => operator(name, [x], x.shape, (gradient, _, output) => rule(gradient, x, output));
}

export const neg: Unary = unary("Neg", (g) => neg(g));
export const exp: Unary = unary("Exp", (g, _, y) => mul(g, y));
export const log: Unary = unary("Log", (g, x) => div(g, x));
export const sqrt: Unary = unary("Sqrt", (g, _, y) => div(mul(g, 0.5), y));
export const sin: Unary = unary("Sin", (g, x) => mul(g, cos(x)));
export const cos: Unary = unary("Cos", (g, x) => neg(mul(g, sin(x))));
export const atan: Unary = unary("Atan", (g, x) => div(g, add(square(x), 1)));
export const abs: Unary = unary("Abs", (g, x) => mul(g, operator("Sign", [x], x.shape)));
export const relu: Unary = unary("Relu", (g, x) => mul(g, above(x, lift(0))));

export function clip(x: Tensor, low: number, high: number): Tensor {
  return operator("Clip", [x, lift(low), lift(high)], x.shape, (gradient) =>
    mul(gradient, sub(above(x, lift(low)), above(x, lift(high)))),
  );
}

/** `x` where it is positive, and `leak · x` elsewhere. */
export function leakyRelu(x: Tensor, leak: number): Tensor {
  return mul(x, clip(above(x, lift(0)), leak, 1));
}

export function square(x: Tensor): Tensor {
  return operator("Mul", [x, x], x.shape, (gradient) => mul(gradient, x));
}

/** `x · sigmoid(x)`, whose derivative `s + y − s·y` reuses both results of the forward pass. */
export function silu(x: Tensor): Tensor {
  const s = operator("Sigmoid", [x], x.shape);
  return operator("Mul", [x, s], x.shape, (gradient, _, y) => mul(gradient, sub(add(s, y), mul(s, y))));
}

/** Over the last axis. */
export const logSoftmax: Unary = unary("LogSoftmax", (g, _, y) => sub(g, mul(exp(y), reduceSum(g, [-1]))));

/** `−Σ target · log softmax(logits)` over everything. */
export function crossEntropy(logits: Tensor, target: Tensor): Tensor {
  return neg(total(mul(target, logSoftmax(logits))));
}

/** Sums over some axes, which stay as axes of length 1. */
export function reduceSum(x: Tensor, axes: readonly number[]): Tensor {
  // ONNX would take an empty list to mean all axes.
  if (axes.length === 0) return x;
  const summed = axes.map((axis) => (axis + x.shape.length) % x.shape.length);
  const shape = x.shape.map((length, axis) => (summed.includes(axis) ? 1 : length));
  if (shape.length === 2 && summed.length === 1) {
    // The runtime multiplies by a vector of ones several times faster than it reduces a matrix.
    const ones = new Float32Array(x.shape[summed[0]]).fill(1);
    const product =
      summed[0] === 0 ? matmul(constant(ones, [1, ones.length]), x) : matmul(x, constant(ones, [ones.length, 1]));
    return withGradient(product, x, (gradient) => expand(gradient, x.shape));
  }
  return operator("ReduceSum", [x, integers(summed)], shape, (gradient) => expand(gradient, x.shape));
}

/** The least value in each row of a matrix, as a column. */
export function minimum(x: Tensor): Tensor {
  const backward = (gradient: Tensor, _: number, least: Tensor): Tensor => mul(gradient, sub(1, above(x, least)));
  return operator("ReduceMin", [x], [x.shape[0], 1], backward, { axes: [1] });
}

/**
 * Batch normalisation: subtracts each column's mean and divides by its standard deviation. Both are taken from `like`,
 * which gets no gradient unless it is `x`.
 */
export function batchNorm(x: Tensor, like = x): Tensor {
  const mean = (values: Tensor): Tensor => mul(reduceSum(values, [0]), 1 / like.shape[0]);
  const centre = mean(like);
  const centred = sub(like, centre);
  const scale = div(1, sqrt(add(mean(square(centred)), 1e-5)));
  const y = mul(like === x ? centred : sub(x, centre), scale);
  return withGradient(y, x, (g) => mul(like === x ? sub(sub(g, mean(g)), mul(y, mean(mul(g, y)))) : g, scale));
}

/** Divides each row by `sqrt(1 + its mean square)`: like RMSNorm for large rows, and the identity for small ones. */
export function softRmsNorm(x: Tensor): Tensor {
  const mean = (values: Tensor): Tensor => mul(reduceSum(values, [1]), 1 / x.shape[1]);
  const scale = div(1, sqrt(add(mean(square(x)), 1)));
  const y = mul(x, scale);
  return withGradient(y, x, (g) => mul(sub(g, mul(y, mean(mul(g, y)))), scale));
}

/** The sum of everything, as a scalar. */
export function total(x: Tensor): Tensor {
  return reshape(reduceSum(reshape(x, [sizeOf(x.shape)]), [0]), []);
}

export function expand(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.shape, shape)) return x;
  return operator("Expand", [x, integers(shape)], shape, (gradient) => unbroadcast(gradient, x.shape));
}

export function reshape(x: Tensor, shape: Shape): Tensor {
  if (sameShape(x.shape, shape)) return x;
  if (sizeOf(x.shape) !== sizeOf(shape)) throw new Error(`cannot reshape [${x.shape}] to [${shape}]`);
  return operator("Reshape", [x, integers(shape)], shape, (gradient) => reshape(gradient, x.shape));
}

/** Swaps the last two axes. */
export function transpose(x: Tensor): Tensor {
  if (isTransposed(x)) return x.inputs[0];
  const rank = x.shape.length;
  const perm = x.shape.map((_, axis) => (axis < rank - 2 ? axis : 2 * rank - 3 - axis));
  const shape = perm.map((axis) => x.shape[axis]);
  return operator("Transpose", [x], shape, transpose, { perm });
}

const isTransposed = (x: Tensor): boolean => x.kind === "operator" && x.operator === "Transpose";

/** `[…, m, k] × […, k, n]`. */
export function matmul(a: Tensor, b: Tensor): Tensor {
  if (a.shape.at(-1) !== b.shape.at(-2) || !sameShape(a.shape.slice(0, -2), b.shape.slice(0, -2))) {
    throw new Error(`cannot multiply [${a.shape}] by [${b.shape}]`);
  }
  const shape = [...a.shape.slice(0, -1), ...b.shape.slice(-1)];
  const backward = (gradient: Tensor, position: number): Tensor =>
    position === 0 ? matmul(gradient, transpose(b)) : matmul(transpose(a), gradient);
  if (shape.length > 2 || !(isTransposed(a) || isTransposed(b))) return operator("MatMul", [a, b], shape, backward);
  // Gemm reads a transposed matrix in place.
  const operands = [a, b].map((x) => (isTransposed(x) ? x.inputs[0] : x));
  const flags = { transA: Number(isTransposed(a)), transB: Number(isTransposed(b)) };
  const backwardInPlace = (gradient: Tensor, position: number): Tensor => {
    if (!isTransposed([a, b][position])) return backward(gradient, position);
    return position === 0 ? matmul(b, transpose(gradient)) : matmul(transpose(gradient), a);
  };
  return operator("Gemm", operands, shape, backwardInPlace, flags);
}

/** Multiplies by the block-diagonal matrix of some constant blocks, at a cost linear in their number. */
export function blockMatmul(x: Tensor, blocks: readonly Tensor[]): Tensor {
  const starts = [0, ...cumulativeSums(blocks.map(({ shape }) => shape[0]))];
  const products = blocks.map((block, i) => matmul(sliceColumns(x, starts[i], block.shape[0]), block));
  return withGradient(concat(products), x, (gradient) => blockMatmul(gradient, blocks.map(transpose)));
}

/** `length` columns of a matrix, from `start` on. */
export function sliceColumns(x: Tensor, start: number, length: number): Tensor {
  const [rows, width] = x.shape;
  if (length === width) return x;
  const bounds = [integers([start]), integers([start + length]), integers([1])];
  return operator("Slice", [x, ...bounds], [rows, length], (gradient) =>
    concat([expand(lift(0), [rows, start]), gradient, expand(lift(0), [rows, width - start - length])]),
  );
}

/** Joins matrices side by side. Those without columns are left out. */
export function concat(pieces: readonly Tensor[]): Tensor {
  const present = pieces.filter((piece) => piece.shape[1] > 0);
  if (present.length <= 1) return present[0] ?? pieces[0];
  const starts = [0, ...cumulativeSums(present.map(({ shape }) => shape[1]))];
  const shape = [present[0].shape[0], starts[present.length]];
  const backward = (gradient: Tensor, position: number): Tensor =>
    sliceColumns(gradient, starts[position], present[position].shape[1]);
  return operator("Concat", present, shape, backward, { axis: 1 });
}
