export const DEVICES = ["cpu", "webgpu", "cuda"] as const;

/** Where the engine runs. */
export type Device = (typeof DEVICES)[number];
