/** The summary of the commands that learn or generate a whole database. */
import type { ModelReport, TableReport } from "../api/pipeline/train.js";
import { counted, printable, quoteAll } from "../base/text.js";
import { describeUnmodelled } from "./terminal.js";

const KEPT = { lookup: "kept: a lookup table", asked: "kept", given: "given" };

function describeTable({ name, realRows, rows, kept, training }: TableReport, width: number): string {
  const notes = [
    ...(rows === undefined || rows === realRows || kept === "given"
      ? []
      : [`from ${realRows.toLocaleString("en-US")}`]),
    ...(kept ? [KEPT[kept]] : []),
    ...(training?.steps ? [`trained for ${counted(training.steps, "step")}`] : []),
  ];
  return `  ${printable(name).padEnd(width)}  ${[counted(rows ?? realRows, "row"), ...notes].join(", ")}`;
}

/** No lines for a single table. */
export function describeDatabase({ tables = [], facts = [] }: Pick<ModelReport, "tables" | "facts">): string[] {
  const width = Math.max(0, ...tables.map(({ name }) => printable(name).length));
  const lookups = tables.filter(({ kept }) => kept === "lookup").map(({ name }) => name);
  const rules = tables.flatMap(({ name, training }) => (training?.rules ?? []).map(({ sql }) => `${name}: ${sql}`));
  const held = [...facts.map(({ text }) => text), ...rules].map((text) => `  ${printable(text)}`);
  return [
    ...tables.map((table) => describeTable(table, width)),
    ...(lookups.length > 0
      ? [`The rows of ${quoteAll(lookups, 20)} are the real ones; --no-keep generates them too.`]
      : []),
    ...(held.length > 0 ? ["These hold in generated rows:", ...held] : []),
    ...tables.flatMap(({ name, training }) => describeUnmodelled(training, name)),
  ];
}
