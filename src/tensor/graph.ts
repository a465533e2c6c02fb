export type Shape = readonly number[];

/** Whole numbers are written as ONNX integers, and lists of them as integer lists. */
export type Attributes = Readonly<Record<string, number | readonly number[]>>;

/** Given the gradient at a node's output, returns the gradient at the input of the given position. */
type Backward = (gradient: Tensor, position: number, output: Tensor) => Tensor;

/** A node of a computation graph. It has a fixed shape, and holds numbers only if it is a constant. */
export type Tensor = { readonly shape: Shape; readonly inputs: readonly Tensor[] } & (
  | { readonly kind: "input" }
  | { readonly kind: "constant"; readonly data: Float32Array | BigInt64Array }
  | {
      readonly kind: "operator";
      /** The name of an ONNX operator. */
      readonly operator: string;
      readonly attributes: Attributes;
      /** Absent where no gradient flows. */
      readonly backward?: Backward;
      /** What `backward` gives gradients to, by position: the inputs, unless `withGradient` says otherwise. */
      readonly sources: readonly Tensor[];
    }
);

/** A record by name: of tensors, of their shapes or of their values. */
export type Named<T> = Readonly<Record<string, T>>;

export function mapNamed<T, U>(named: Named<T>, map: (value: T, name: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [name, map(value, name)]));
}

/** Puts names under a prefix, so that several sets can be the inputs of one graph. */
export function prefixed<T>(prefix: string, named: Named<T>): Record<string, T> {
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [`${prefix}/${name}`, value]));
}

/** The inverse of `prefixed`. */
export function under<T>(prefix: string, named: Named<T>): Record<string, T> {
  const entries = Object.entries(named).filter(([name]) => name.startsWith(`${prefix}/`));
  return Object.fromEntries(entries.map(([name, value]) => [name.slice(prefix.length + 1), value]));
}

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((length, axis) => length === b[axis]);
}

export function input(shape: Shape): Tensor {
  return { kind: "input", shape, inputs: [] };
}

export function constant(values: ArrayLike<number>, shape: Shape = [values.length]): Tensor {
  if (values.length !== sizeOf(shape)) throw new Error(`${values.length} values do not fill the shape [${shape}]`);
  return { kind: "constant", shape, inputs: [], data: Float32Array.from(values) };
}

/** The axes, bounds and sizes that some ONNX operators take as inputs. */
export function integers(values: readonly number[]): Tensor {
  return { kind: "constant", shape: [values.length], inputs: [], data: BigInt64Array.from(values, BigInt) };
}

export function operator(
  name: string,
  inputs: readonly Tensor[],
  shape: Shape,
  backward?: Backward,
  attributes: Attributes = {},
): Tensor {
  return { kind: "operator", operator: name, inputs, sources: inputs, shape, backward, attributes };
}

/** Gives `result` a custom gradient with respect to `source`, which is faster or more stable than the derived one. */
export function withGradient(result: Tensor, source: Tensor, rule: (gradient: Tensor) => Tensor): Tensor {
  if (result.kind !== "operator") throw new Error("only the result of an operator can be given a gradient rule");
  return { ...result, sources: [source], backward: rule };
}

/** Topological order: every node that the outputs depend on, each after those that it `needs`. */
export function inOrder(outputs: readonly Tensor[], needs = (node: Tensor) => node.inputs): Tensor[] {
  const done = new Set<Tensor>();
  const pending = [...outputs].reverse();
  for (let node = pending.at(-1); node; node = pending.at(-1)) {
    const missing = needs(node).filter((source) => !done.has(source));
    if (missing.length > 0) pending.push(...missing.reverse());
    else done.add(pending.pop() as Tensor);
  }
  return [...done];
}
