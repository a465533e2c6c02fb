import { mapNamed, type Named, type Shape } from "./graph.js";
import type { Arrays } from "./program.js";
import { type EngineOptions, free, hasBuffers, openSession, type Session, type Trace, type Value } from "./session.js";

/** A graph that is run again and again on a state, which stays on the device in between. Its owner calls `release`. */
export interface Loop {
  /** Whether `read` copies from a GPU. If not, it costs nothing. */
  readonly isOnDevice: boolean;
  /** Replaces the state. It must be called before the first step. */
  load(state: Arrays): void;
  /** The state where it lies, for other graphs to read until the next step. */
  readonly state: Named<Value>;
  /** Moves the state on, and returns the other outputs. */
  step(inputs: Named<Value>): Promise<Arrays>;
  /** The state as it is now. No later step changes these arrays. */
  read(): Promise<Arrays>;
  release(): Promise<void>;
}

/** `trace` takes the state and the inputs, and returns the next state under the same names, beside other outputs. */
export async function compileLoop(
  shapes: { state: Named<Shape>; inputs: Named<Shape> },
  trace: Trace,
  options: EngineOptions = {},
): Promise<Loop> {
  const session = await openSession({ ...shapes.state, ...shapes.inputs }, trace, options, Object.keys(shapes.state));
  const isOnDevice = hasBuffers(options);
  let reader: Session | undefined;
  let state: Named<Value> = {};
  const replace = (next: Named<Value>): void => {
    free(state);
    state = next;
  };
  return {
    isOnDevice,
    get state() {
      return state;
    },
    load: replace,
    async step(inputs) {
      const outputs = await session.run({ ...state, ...inputs });
      replace(mapNamed(shapes.state, (_, name) => outputs[name]));
      return Object.fromEntries(Object.entries(outputs).filter(([name]) => !(name in shapes.state))) as Arrays;
    },
    async read() {
      if (!isOnDevice) return state as Arrays;
      reader ??= await openSession(shapes.state, (tensors) => tensors, options);
      return (await reader.run(state)) as Arrays;
    },
    async release() {
      replace({});
      await reader?.release();
      await session.release();
    },
  };
}
