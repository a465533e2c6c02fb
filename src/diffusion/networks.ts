/** The multilayer perceptrons that denoisers and controllers are made of. */
import type { Tensor } from "../tensor/graph.js";
import { linear, linearParameters } from "../tensor/layers.js";
import { add, mul, relu, silu, tame } from "../tensor/ops.js";
import type { Network, NetworkSize } from "./diffusion.js";

function layerParameters(name: string, inputs: number, size: NetworkSize, lastGain: number): Network["parameters"] {
  const widths = [inputs, ...size.widths];
  return Object.assign(
    {},
    ...size.widths.map((width, i) => linearParameters(`${name}.${i}`, widths[i], width)),
    linearParameters(`${name}.out`, widths[widths.length - 1], size.outputs, lastGain),
  );
}

/** A linear projection, residual SiLU layers of the same width, and an output layer with the given initial gain. */
export function residualMlp(name: string, inputs: number, size: NetworkSize, lastGain: number): Network<Tensor> {
  return {
    parameters: layerParameters(name, inputs, size, lastGain),
    apply(weights, input) {
      let state = linear(weights, `${name}.0`, input);
      for (let i = 1; i < size.widths.length; i++) state = add(state, silu(linear(weights, `${name}.${i}`, state)));
      return linear(weights, `${name}.out`, state);
    },
  };
}

/** The same with each layer's output multiplied by a gate, which lets one feature say how much another counts. */
export function gatedMlp(name: string, inputs: number, size: NetworkSize, lastGain: number): Network<Tensor> {
  const [width, ...layers] = size.widths;
  const gates = layers.map((_, i) => {
    const gate = linearParameters(`${name}.gate.${i + 1}`, width, width);
    return { ...gate, [`${name}.gate.${i + 1}.bias`]: { shape: [width], spread: 0, centre: 1 } };
  });
  return {
    parameters: Object.assign(layerParameters(name, inputs, size, lastGain), ...gates),
    apply(weights, input) {
      let state = linear(weights, `${name}.0`, input);
      for (let i = 1; i <= layers.length; i++) {
        // Products of products would grow without bound.
        const tamed = tame(state);
        state = add(
          state,
          mul(silu(linear(weights, `${name}.${i}`, tamed)), linear(weights, `${name}.gate.${i}`, tamed)),
        );
      }
      return linear(weights, `${name}.out`, state);
    },
  };
}

export function reluMlp(name: string, inputs: number, size: NetworkSize): Network<Tensor> {
  return {
    parameters: layerParameters(name, inputs, size, 1),
    apply(weights, input) {
      const state = size.widths.reduce((below, _, i) => relu(linear(weights, `${name}.${i}`, below)), input);
      return linear(weights, `${name}.out`, state);
    },
  };
}
