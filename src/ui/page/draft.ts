/** What the user has typed and chosen, and not yet run. The server keeps it, so that it survives a reload and a restart. */
import { effect, type Signal, signal } from "@preact/signals";
import { jsonBody, send } from "./client.js";
import { source } from "./store.js";

const SAVE_AFTER_MS = 300;

/** Each tab works on its own copies, so that typing in one never overwrites a field in another. */
const drafts = new Map<string, Signal<unknown>>();
const unsaved = new Map<string, unknown>();
let timer: number | undefined;

function saveDrafts(): void {
  for (const [path, value] of unsaved) {
    // If the server has stopped, the page says so already, and the input stays in its fields.
    send(path, { method: "PUT", keepalive: true, ...jsonBody(value ?? null) }).catch(() => undefined);
  }
  unsaved.clear();
}
addEventListener("pagehide", saveDrafts);

/** The same name gives the same signal, for the source in view. It is stored as JSON, so it must hold no password. */
export function useDraft<Value>(name: string, initial: Value): Signal<Value> {
  const path = `api/sources/${source.value?.id}/drafts/${encodeURIComponent(name)}`;
  const known = drafts.get(path);
  if (known) return known as Signal<Value>;
  const state = signal((source.value?.drafts[name] ?? initial) as Value);
  let saved = state.peek();
  effect(() => {
    if (state.value === saved) return;
    saved = state.value;
    unsaved.set(path, saved);
    clearTimeout(timer);
    timer = window.setTimeout(saveDrafts, SAVE_AFTER_MS);
  });
  drafts.set(path, state);
  return state;
}
