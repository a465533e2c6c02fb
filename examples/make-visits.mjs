// Writes visits.csv: made-up patients, each with a few check-ups. Run: node examples/make-visits.mjs
import { happens, normal, pick, poisson, uniform, whole, writeCsv } from "./making.mjs";

const PATIENTS = 250;
const STAGES = ["screening", "treatment", "follow-up"];

const dayOf = (days) => new Date(Date.UTC(2022, 0, 3 + days)).toISOString().slice(0, 10);

function visits(_, number) {
  const patient = { patient_id: 4001 + number, sex: pick(["f", "m"]), smoker: happens(-1) };
  const usual = 122 + (patient.smoker ? 14 : 0) + 9 * normal();
  let [day, stage, pressure] = [Math.floor(300 * uniform()), 0, usual + 10];
  return Array.from({ length: 1 + poisson(4) }, (_, place) => {
    if (place > 0) day += 7 * whole(4 + 2 * normal(), 1, 12);
    if (place > 0 && stage < 2 && happens(-0.3)) stage++;
    pressure += 0.3 * (usual - 6 * stage - pressure) + 3 * normal();
    return { ...patient, seen: dayOf(day), stage: STAGES[stage], pressure: Math.round(pressure) };
  });
}

writeCsv("visits.csv", Array.from({ length: PATIENTS }, visits).flat());
