import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { gradients } from "../../src/tensor/gradient.js";
import { constant, input, mapNamed, sizeOf } from "../../src/tensor/graph.js";
import * as ops from "../../src/tensor/ops.js";
import { expectAllNear, times } from "../statistics.js";
import { CASES, flat, shapeOf } from "./cases.js";
import { expectGradients, runOnce } from "./support.js";

const { matmul, transpose } = ops;

test("every operator has a case", () => {
  expect(Object.keys(ops).filter((name) => !CASES[name]?.length)).toEqual([]);
});

describe.each(Object.entries(CASES))("%s", (_, cases) => {
  test.each(cases)("%s has the right value and gradient", async (name, apply, inputs, expected) => {
    const named = Object.fromEntries(inputs.entries());
    const shapes = mapNamed(named, shapeOf);
    const arrays = mapNamed(named, (values) => Float32Array.from(flat(values)));
    const shape = shapeOf(expected);
    expect(apply(...Object.values(shapes).map(input)).shape).toEqual(shape);
    const { y } = await runOnce(shapes, arrays, (tensors) => ({ y: apply(...Object.values(tensors)) }), {
      threads: 1,
    });
    expectAllNear(y, flat(expected), 1e-5);

    // Unequal weights on the outputs show a gradient that lands in the wrong place.
    const random = new Random(name);
    const weights = constant(
      times(sizeOf(shape), () => 0.5 + random.uniform()),
      shape,
    );
    await expectGradients(shapes, arrays, (tensors) => ops.total(ops.mul(apply(...Object.values(tensors)), weights)));
  });
});

test("gradients add up over the paths through a network, and are zero at what it does not use", async () => {
  const shapes = { x: [4, 3], w: [3, 3], bias: [3], unused: [2, 2] };
  const random = new Random("network");
  const arrays = mapNamed(shapes, (shape) => random.fillNormal(new Float32Array(sizeOf(shape)), 0.5));
  await expectGradients(shapes, arrays, ({ x, w, bias }) => {
    const hidden = ops.add(x, ops.silu(ops.add(matmul(x, w), bias)));
    return ops.total(ops.square(ops.sub(matmul(hidden, transpose(w)), ops.reduceSum(hidden, [0]))));
  });
});

test("shapes that do not fit are refused while tracing", () => {
  const [wide, tall] = [input([2, 3]), input([3, 2])];
  expect(() => ops.add(wide, tall)).toThrow(/do not broadcast/);
  expect(() => matmul(wide, wide)).toThrow(/cannot multiply/);
  expect(() => ops.reshape(wide, [5])).toThrow(/cannot reshape/);
  expect(() => gradients(wide, { wide })).toThrow(/only a scalar/);
});
