export const DEVICES = ["cpu", "webgpu", "cuda"] as const;

/** Where the engine runs. */
export type Device = (typeof DEVICES)[number];

export interface DeviceOptions {
  /** Where the engine runs. Default: "auto", which is the CPU unless this machine's GPU is clearly faster. */
  device?: Device | "auto";
}
