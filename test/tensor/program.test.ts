import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { compileAdam } from "../../src/tensor/adam.js";
import { constant, operator } from "../../src/tensor/graph.js";
import { add, total } from "../../src/tensor/ops.js";
import { compile, countOpenPrograms } from "../../src/tensor/program.js";
import { runOnce } from "./support.js";

test("programs and optimisers are open until they are released", async () => {
  const program = await compile({ x: [1] }, ({ x }) => ({ y: add(x, 1) }));
  const settings = { beta1: 0.9, beta2: 0.99, weightDecay: 0 };
  const optimiser = await compileAdam({ weights: { w: [1] }, batch: {} }, ({ w }) => total(w), settings);
  // An optimiser has one graph for the gradient and one for the update.
  expect(countOpenPrograms()).toBe(3);
  await program.release();
  await optimiser.release();
  expect(countOpenPrograms()).toBe(0);
  await expect(program.run({ x: Float32Array.of(1) })).rejects.toThrow();
});

test("a graph that fails to compile or to run leaves nothing open", async () => {
  await expect(compile({ x: [1] }, ({ x }) => ({ y: operator("NoSuchOperator", [x], [1]) }))).rejects.toThrow();
  await expect(runOnce({ x: [2] }, { x: Float32Array.of(1) }, ({ x }) => ({ y: add(x, 1) }))).rejects.toThrow();
  expect(countOpenPrograms()).toBe(0);
});

test("results belong to the caller, and outlive later runs and the program", async () => {
  const program = await compile({ x: [2] }, ({ x }) => ({ y: add(x, 1) }));
  const first = await program.run({ x: Float32Array.of(1, 2) });
  const second = await program.run({ x: first.y });
  await program.release();
  expect([...first.y, ...second.y]).toEqual([2, 3, 3, 4]);
});

test("an output may be an input, a constant or another output, and unused inputs need no values", async () => {
  const results = await runOnce({ x: [2], unused: [3] }, { x: Float32Array.of(1, 2) }, ({ x }) => {
    const next = add(x, 1);
    return { x, fixed: constant([7]), next, again: next, further: add(next, 1) };
  });
  expect(Object.values(results).map((values) => [...values])).toEqual([[1, 2], [7], [2, 3], [2, 3], [3, 4]]);
});

test("workers give each run its own result, whatever becomes of its inputs, and are closed with the program", async () => {
  const program = await compile({ x: [2] }, ({ x }) => ({ y: add(x, 1) }), { workers: 2, threads: 2 });
  const x = new Float32Array(2);
  const runs = Array.from({ length: 9 }, (_, i) => program.run({ x: x.fill(i) }));
  expect((await Promise.all(runs)).map(({ y }) => [...y])).toEqual(runs.map((_, i) => [i + 1, i + 1]));
  await expect(program.run({ x: Float32Array.of(1) })).rejects.toThrow();
  await program.release();
  await expect(program.run({ x })).rejects.toThrow("not open");
  const broken = ({ x }) => ({ y: operator("NoSuchOperator", [x], [1]) });
  await expect(compile({ x: [1] }, broken, { workers: 2 })).rejects.toThrow("NoSuchOperator");
  expect(countOpenPrograms()).toBe(0);
});

test("a process that exits while its workers are at work ends with its own status, and silently", () => {
  const built = (name) => JSON.stringify(new URL(`../../dist/tensor/${name}.js`, import.meta.url));
  const script = `
    import { matmul } from ${built("ops")};
    import { compile } from ${built("program")};
    const program = await compile({ x: [900, 900] }, ({ x }) => ({ y: matmul(x, x) }), { workers: 2, threads: 2 });
    const runs = Array.from({ length: 12 }, () => program.run({ x: new Float32Array(900 * 900) }));
    await runs[0];
    setTimeout(() => process.exit(7), 5);`;
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect([status, stderr]).toEqual([7, ""]);
});
