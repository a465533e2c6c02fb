/**
 * Small compiled graphs that wait for their next use. Compiling one takes several times as long as sampling a few rows with
 * it, which redraws and small samples do again and again.
 */

interface Releasable {
  release(): Promise<void>;
}

const MOST_IDLE = 32;

/** The least recently used first. */
const idle: { readonly owner: WeakRef<object>; readonly name: string; readonly program: Releasable }[] = [];

export const countIdlePrograms = (): number => idle.length;

/** The idle graph of this `name` that belongs to `owner`, or else a new one. Its `release` makes it idle again. */
export async function reusedProgram<Kept extends Releasable>(
  owner: object,
  name: string,
  compile: () => Promise<Kept>,
): Promise<Kept> {
  const place = idle.findIndex((each) => each.owner.deref() === owner && each.name === name);
  const program = place < 0 ? await compile() : (idle.splice(place, 1)[0].program as Kept);
  return {
    ...program,
    async release() {
      idle.push({ owner: new WeakRef(owner), name, program });
      if (idle.length > MOST_IDLE) await idle.shift()?.program.release();
    },
  };
}
