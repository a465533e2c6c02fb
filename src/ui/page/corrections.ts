/** Changes to how the source is read and understood. Each makes the server inspect it anew. */
import { effect, signal } from "@preact/signals";
import type { TableSchema } from "../../schema/schema.js";
import type { OptionValues, Problem } from "../protocol.js";
import { callServer, problemIn } from "./client.js";
import { source } from "./store.js";

/** By table. A map, since a table or a column may have a name such as "constructor". */
export type Corrections = Map<string, TableSchema>;

export function correctionsIn({ schema }: OptionValues = {}): Corrections {
  return new Map(Object.entries((schema as { tables?: Record<string, TableSchema> } | undefined)?.tables ?? {}));
}

export const correctionsOf = (table: string): TableSchema => correctionsIn(source.value?.options).get(table) ?? {};

/** The control that made this tab's latest change, and the problem if the server refused it outright. */
export const lastChange = signal<{ place: string; problem?: Problem }>();

/** For each source, the options of its last inspection that succeeded while this tab looked. */
const soundOptions = new Map<string, OptionValues>();
effect(() => {
  if (source.value?.status === "done") soundOptions.set(source.value.id, source.value.options);
});

let queue: Promise<unknown> = Promise.resolve();

/** Changes are made one by one to the server's own options, so that none undoes another, from whichever tab. */
export function changeOptions(place: string, change: (options: OptionValues) => OptionValues): void {
  const id = source.value?.id ?? "";
  lastChange.value = { place };
  queue = queue
    .then(async () => {
      const { sources } = await callServer("GET api/workspace", {});
      const options = change(sources.find((each) => each.id === id)?.options ?? {});
      await callServer("PUT api/sources/:id", { id, body: { options } });
    })
    .catch((error: unknown) => {
      lastChange.value = { place, problem: problemIn(error) };
    });
}

const isSaid = (value: unknown): boolean => value !== undefined && JSON.stringify(value) !== "{}";

/** Without the entries that say nothing. */
export const compact = <Value>(entries: Iterable<[string, Value]>): Record<string, Value> =>
  Object.fromEntries([...entries].filter(([, value]) => isSaid(value)));

/** `change` gives the fields to replace in each table that it names. */
export function correctTables(place: string, change: (own: Corrections) => [string, TableSchema][]): void {
  changeOptions(place, (options) => {
    const all = correctionsIn(options);
    for (const [name, fields] of change(all)) all.set(name, compact(Object.entries({ ...all.get(name), ...fields })));
    const tables = compact(all);
    return { ...options, schema: isSaid(tables) ? { tables } : undefined };
  });
}

export function correctTable(place: string, name: string, change: (own: TableSchema) => TableSchema): void {
  correctTables(place, (all) => [[name, change(all.get(name) ?? {})]]);
}

/** Goes back to the last options that worked. Undefined if this tab has seen none. */
export function undoOfChange(): (() => void) | undefined {
  const options = soundOptions.get(source.value?.id ?? "");
  return options && (() => changeOptions(lastChange.value?.place ?? "", () => options));
}
