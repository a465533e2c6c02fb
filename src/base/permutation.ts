import { Random, type RandomKey } from "./random.js";

const ROUNDS = 6;

/** The most numbers that `permutation` can shuffle. */
export const MOST_PERMUTED = 2 ** 48;

function scramble(value: number, key: number): number {
  const mixed = Math.imul(value ^ key, 0x9e3779b1);
  const again = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
  return again ^ (again >>> 13);
}

/** A keyed permutation of the numbers below `size` that needs no memory: a Feistel network with cycle walking. */
export function permutation(size: number, key: RandomKey): (index: number) => number {
  const half = 2 ** Math.max(1, Math.ceil(Math.log2(size) / 2));
  const random = new Random(...key);
  const roundKeys = Array.from({ length: ROUNDS }, () => random.bits());
  return (index) => {
    let value = index;
    do {
      let [left, right] = [Math.floor(value / half), value % half];
      for (const roundKey of roundKeys) [left, right] = [right, left ^ (scramble(right, roundKey) & (half - 1))];
      value = left * half + right;
    } while (value >= size);
    return value;
  };
}
