/** The context of a row: a vector that describes its parents or its children, for a denoiser or a controller. */
import { cumulativeSums, sum } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Conditions } from "../diffusion/context.js";
import { type Features, Vectors } from "./features.js";
import type { Link, Relation } from "./relation.js";

/** A slice of the context vector. It adds its numbers for a row to `condition`, from `offset` on. */
export interface Piece {
  readonly width: number;
  /** A denoiser's training passes `random`, with which to add noise. */
  addTo(condition: Float32Array, offset: number, row: number, random?: Random): void;
}

function join(pieces: readonly Piece[]): Piece {
  return {
    width: sum(pieces.map(({ width }) => width)),
    addTo(condition, start, row, random) {
      let offset = start;
      for (const piece of pieces) {
        piece.addTo(condition, offset, row, random);
        offset += piece.width;
      }
    },
  };
}

/** Pieces about the row that each row refers to in `rows`, after a flag for whether there is one. */
export function through(rows: Int32Array, ...pieces: readonly Piece[]): Piece {
  const piece = join(pieces);
  return {
    width: 1 + piece.width,
    addTo(condition, offset, row, random) {
      if (rows[row] < 0) return;
      condition[offset] += 1;
      piece.addTo(condition, offset + 1, rows[row], random);
    },
  };
}

/** The vectors of some rows. In training their normal scores get Gaussian noise with the deviation `spread`. */
export function withNoise({ parts, vectors }: Features, spread: number): Piece {
  const ends = cumulativeSums(parts.map(({ size }) => size));
  const scores = parts.flatMap(({ encoded }, part) => (encoded.kind === "rank" ? [ends[part] - 1] : []));
  return {
    width: vectors.width,
    addTo(condition, offset, row, random) {
      vectors.addTo(condition, offset, row);
      if (random) for (const at of scores) condition[offset + at] += spread * random.normal();
    },
  };
}

/**
 * For a member of a group, the log count and the mean vector of the group's other members. `sourceOf` gives each
 * member's vector, or a negative number if it has none. Leaving itself out lets a real row train as a missing one.
 */
function peers(groupOf: Int32Array, groups: number, vectors: Vectors, sourceOf: (member: number) => number): Piece {
  const sums = new Vectors(groups, vectors.width);
  const counts = new Uint32Array(groups);
  // A vector counts once in a group, or a second link to it would bring it back into its own condition.
  const counted = new Set<number>();
  for (const [member, group] of groupOf.entries()) {
    const pair = group * vectors.count + sourceOf(member);
    if (group < 0 || sourceOf(member) < 0 || counted.has(pair)) continue;
    counted.add(pair);
    counts[group]++;
    vectors.addTo(sums.values, group * sums.width, sourceOf(member));
  }
  return {
    width: 1 + vectors.width,
    addTo(condition, offset, member) {
      const [group, own] = [groupOf[member], sourceOf(member)];
      const others = group < 0 ? 0 : counts[group] - Number(own >= 0);
      if (others === 0) return;
      condition[offset] += Math.log1p(others);
      sums.addScaled(condition, offset + 1, group, 1 / others);
      if (own >= 0) vectors.addScaled(condition, offset + 1, own, -1 / others);
    },
  };
}

export function asConditions(pieces: readonly Piece[]): Conditions {
  const { width, addTo } = join(pieces);
  return { width, describe: (row, condition, random) => addTo(condition, 0, row, random) };
}

/**
 * All of a row's parents together: for each, its attributes, those of its own parents, and its other real children.
 * `parents` gives, for each foreign key, the parent of every row, including the rows that are yet to be generated.
 */
export function parentConditions(relation: Relation, parents: ReadonlyMap<Link, Int32Array>): Conditions {
  const realRow = (row: number): number => (row < relation.real.rowCount ? row : -1);
  const pieces = [...parents].flatMap(([{ parent }, parentOf]) => {
    const ancestors = parent.toParents.map((above) => through(above.parentOf, above.parent.features.vectors));
    const siblings = peers(parentOf, parent.table.rowCount, relation.features.vectors, realRow);
    return [through(parentOf, parent.features.vectors, ...ancestors), siblings];
  });
  return asConditions(pieces);
}

/**
 * A row's children, pooled: for each key that refers to the table, their log count and their mean. A child counts
 * with the rows on its far side, and with those rows' other partners in this table: a film's actors, and their films.
 * `owners` gives, for each such key, the row of every child, among `count` rows that include those yet to be generated.
 */
export function childConditions(relation: Relation, owners: ReadonlyMap<Link, Int32Array>, count: number): Conditions {
  const pooled = [...owners].map(([link, ownerOf]) => {
    const realOwner = (child: number): number => (ownerOf[child] < relation.real.rowCount ? ownerOf[child] : -1);
    const farSides = link.child.toParents
      .filter((other) => other !== link)
      .flatMap(({ parent, parentOf }) => [
        through(parentOf, parent.features.vectors),
        peers(parentOf, parent.table.rowCount, relation.features.vectors, realOwner),
      ]);
    const child = join([link.child.features.vectors, ...farSides]);
    const pool = new Vectors(count, 2 + child.width);
    for (const [row, owner] of ownerOf.entries()) {
      if (owner < 0) continue;
      pool.values[owner * pool.width]++;
      child.addTo(pool.values, owner * pool.width + 2, row);
    }
    for (let row = 0; row < count; row++) {
      const vector = pool.at(row);
      const children = vector[0];
      for (let i = 2; i < vector.length; i++) vector[i] /= Math.max(1, children);
      vector.set([Math.log1p(children), Math.sign(children)]);
    }
    return pool;
  });
  return asConditions(pooled);
}
