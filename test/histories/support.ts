/** Made-up histories. */
import { Random } from "../../src/base/random.js";
import type { Row } from "../../src/index.js";
import { times } from "../statistics.js";

export const dayOf = (days: number): string => new Date(Date.UTC(2023, 0, 2 + days)).toISOString().slice(0, 10);

/** Patients with one to six visits, listed by patient. `sex` and `height` are a patient's own. */
export function visits(patients: number): Row[] {
  const random = new Random("visits");
  return times(patients, (patient) => {
    const own = { patient_id: 5000 + patient, sex: random.below(2) ? "f" : "m", height: 150 + random.below(45) };
    let day = random.below(200);
    return times(1 + random.below(6), () => {
      day += 1 + random.below(40);
      return { ...own, seen: dayOf(day), ward: "abc"[random.below(3)], pressure: 100 + random.below(60) };
    });
  }).flat();
}

/** Each entity's rows, in the order in which they are listed. */
export function historiesIn(rows: readonly Row[], entity = "patient_id"): Row[][] {
  const histories = new Map<unknown, Row[]>();
  for (const row of rows) histories.set(row[entity], [...(histories.get(row[entity]) ?? []), row]);
  return [...histories.values()];
}
