import { constant, inOrder, mapNamed, type Named, type Tensor } from "./graph.js";
import { add, expand } from "./ops.js";

/** Reverse-mode differentiation: adds nodes for the gradient of a scalar with respect to each of `sources`. */
export function gradients(scalar: Tensor, sources: Named<Tensor>): Named<Tensor> {
  if (scalar.shape.length > 0) throw new Error(`only a scalar has a gradient, not a tensor of [${scalar.shape}]`);
  // Follows `sources`, not `inputs`: a custom gradient rule may skip the nodes in between.
  const nodes = inOrder([scalar], (node) => (node.kind === "operator" ? node.sources : []));
  const varying = new Set(Object.values(sources));
  for (const node of nodes) {
    if (node.kind === "operator" && node.backward && node.sources.some((input) => varying.has(input)))
      varying.add(node);
  }

  const found = new Map<Tensor, Tensor>([[scalar, constant([1], [])]]);
  for (const node of nodes.reverse()) {
    const gradient = found.get(node);
    if (!gradient || node.kind !== "operator" || !node.backward) continue;
    for (const [position, input] of node.sources.entries()) {
      if (!varying.has(input)) continue;
      const share = node.backward(gradient, position, node);
      const before = found.get(input);
      found.set(input, before ? add(before, share) : share);
    }
  }
  return mapNamed(sources, (source) => found.get(source) ?? expand(constant([0], []), source.shape));
}
