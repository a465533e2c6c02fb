/** One of several runs that each generate a contiguous range of the same result. */
export interface Shard {
  /** From 1 to `of`. */
  readonly number: number;
  readonly of: number;
}

/** A range of items, without `end`. */
export interface ItemRange {
  readonly start: number;
  readonly end: number;
}

export const WHOLE: Shard = { number: 1, of: 1 };

/** Parses "I/N", which is shard I of N. */
export function parseShard(text: string | undefined): Shard | undefined {
  const [, number, of] = /^(\d{1,9})\/(\d{1,9})$/.exec(text ?? "")?.map(Number) ?? [];
  return number >= 1 && number <= of ? { number, of } : undefined;
}

/** A shard's range of `count` items. Sizes differ by one at most, and the first is the largest. */
export function spanOf({ number, of }: Shard, count: number): ItemRange {
  // The product can exceed what a double holds exactly.
  const edge = (shards: number): number => Number((BigInt(count) * BigInt(shards) + BigInt(of - 1)) / BigInt(of));
  return { start: edge(number - 1), end: edge(number) };
}
