/** The package is pinned, because version 1.6.0 crashes Node 20. Version 1.5.1 ships no types. */
declare module "fs-native-extensions" {
  /** Takes an exclusive lock, which lasts until the descriptor is closed. A length of 0 is the whole file. */
  export function tryLock(descriptor: number, offset: number, length: number): boolean;
}
