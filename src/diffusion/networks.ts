/** The multilayer perceptrons that denoisers and controllers are made of. */
import type { Named, Tensor } from "../tensor/graph.js";
import { linear, linearParameters } from "../tensor/layers.js";
import { add, mul, relu, silu, softRmsNorm } from "../tensor/ops.js";
import type { Network, NetworkSize } from "./diffusion.js";

interface Mlp extends Network<Tensor> {
  /** `shift` is added to the first hidden layer. */
  apply(weights: Named<Tensor>, input: Tensor, shift?: Tensor): Tensor;
}

/** One hidden layer. `dense` applies the linear layer of the given name. */
type Layer = (x: Tensor, i: number, dense: (layer: string | number, x: Tensor) => Tensor) => Tensor;

/** `lastGain` scales the initial weights of the linear output layer. */
function mlp(name: string, inputs: number, size: NetworkSize, lastGain: number, layer: Layer): Mlp {
  const widths = [inputs, ...size.widths];
  return {
    parameters: Object.assign(
      {},
      ...size.widths.map((width, i) => linearParameters(`${name}.${i}`, widths[i], width)),
      linearParameters(`${name}.out`, widths[widths.length - 1], size.outputs, lastGain),
    ),
    apply(weights, input, shift) {
      const dense = (own: string | number, x: Tensor): Tensor => {
        const output = linear(weights, `${name}.${own}`, x);
        return shift && own === 0 ? add(output, shift) : output;
      };
      const hidden = size.widths.reduce((x, _, i) => layer(x, i, dense), input);
      return dense("out", hidden);
    },
  };
}

/** A linear projection, followed by residual SiLU layers of the same width. */
export function residualMlp(name: string, inputs: number, size: NetworkSize, lastGain: number): Mlp {
  return mlp(name, inputs, size, lastGain, (x, i, dense) => (i === 0 ? dense(0, x) : add(x, silu(dense(i, x)))));
}

/** A linear projection, followed by residual gated layers (SwiGLU), which can learn products of features. */
export function gatedMlp(name: string, inputs: number, size: NetworkSize, lastGain: number): Mlp {
  const [width, ...layers] = size.widths;
  const gates = layers.map((_, i) => {
    const gate = linearParameters(`${name}.gate.${i + 1}`, width, width);
    return { ...gate, [`${name}.gate.${i + 1}.bias`]: { shape: [width], spread: 0, centre: 1 } };
  });
  const { parameters, apply } = mlp(name, inputs, size, lastGain, (x, i, dense) => {
    if (i === 0) return dense(0, x);
    // Without normalising, products of products would grow without bound.
    const normed = softRmsNorm(x);
    return add(x, mul(silu(dense(i, normed)), dense(`gate.${i}`, normed)));
  });
  return { parameters: Object.assign(parameters, ...gates), apply };
}

export function reluMlp(name: string, inputs: number, size: NetworkSize): Mlp {
  return mlp(name, inputs, size, 1, (x, i, dense) => relu(dense(i, x)));
}
