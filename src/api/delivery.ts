import type { Table } from "../table/table.js";
import { deliver, deliverTable, type JobSummary, type Production } from "./job.js";

/** Whether a job's rows are returned too, which takes memory, or only written to its output. */
export type Delivery = "returned" | "written";

export async function deliverRows<Summary extends JobSummary>(
  production: Production<Summary>,
  delivery: Delivery,
): Promise<Table | undefined> {
  if (delivery === "returned") return deliverTable(production);
  await deliver(production);
  return undefined;
}
