import { Random } from "../../src/base/random.js";
import { Noise } from "../../src/privacy/noise.js";

/** Noise that a test can repeat. */
export function seededNoise(seed: number): Noise {
  const random = new Random("noise", seed);
  return new Noise((words) => {
    const halves = new Int32Array(words.buffer);
    for (let i = 0; i < halves.length; i++) halves[i] = random.bits();
  });
}
