import { createHash } from "node:crypto";

const ITEMS_PER_UPDATE = 4096;

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** A hash, in 32 hex digits, of objects, arrays, maps and typed arrays. An undefined property counts as absent. */
export function fingerprintOf(whole: unknown): string {
  const hash = createHash("sha256");
  const add = (value: unknown): void => {
    if (!isObject(value)) {
      hash.update(`${JSON.stringify(value)},`);
    } else if (ArrayBuffer.isView(value)) {
      hash.update(`<${value.byteLength}>`).update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    } else if (Array.isArray(value) || value instanceof Map) {
      const items: unknown[] = Array.isArray(value) ? value : [...value];
      hash.update(`[${items.length}]`);
      if (items.some(isObject)) items.forEach(add);
      else
        for (let i = 0; i < items.length; i += ITEMS_PER_UPDATE)
          hash.update(JSON.stringify(items.slice(i, i + ITEMS_PER_UPDATE)));
    } else {
      const entries = Object.entries(value).filter(([, each]) => each !== undefined);
      add(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
    }
  };
  add(whole);
  return hash.digest("hex").slice(0, 32);
}
