/** Grades the attacks, and the holdout that they rest on. */

import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import type { AttackName, Check, Risk, TableEvaluation } from "../evaluation.js";
import { asChecks, type CheckResult, grade, inPercent, LEAST_JUDGED_ROWS, LIMITS } from "../grading.js";
import { checkIdentifiers } from "../identifiers.js";

/** An attack whose interval reaches above this risk does not pass. */
const MOST_DOUBT = 0.5;

export const ATTACK_TITLES: Readonly<Record<AttackName, string>> = {
  singlingOut: "Singling out",
  linkability: "Linkability",
  inference: "Inference",
  membership: "Membership",
};

const SUCCESSES: Readonly<Record<AttackName, string>> = {
  singlingOut: "singles out",
  linkability: "links the two halves of",
  inference: "guesses a hidden cell of",
  membership: "takes for members",
};

export function describeInterval({ interval: [low, high] }: Pick<Risk, "interval">): string {
  return `${low.toFixed(2)} to ${high.toFixed(2)}`;
}

/** The lower end of the interval is graded. Undefined if the attack can tell neither way. */
function checkRisk(name: AttackName, risk: Risk): CheckResult | undefined {
  const status = grade(risk.interval[0], LIMITS.risk);
  if (status === "pass" && risk.interval[1] > MOST_DOUBT) return undefined;
  const message =
    `${ATTACK_TITLES[name]} has a risk of ${risk.risk.toFixed(2)} (${describeInterval(risk)}): the attack ` +
    `${SUCCESSES[name]} ${inPercent(100 * risk.attack)} of the real people, and ${inPercent(100 * risk.control)} of the holdout.`;
  return { status, message };
}

const REMEDIES = {
  overlap: "set whole people aside before fitting, as synthesize --report does",
  tooSmall: "set more aside, or give more data",
};

/** Warns of a holdout that cannot be a control. `subject` names the table in a database. */
export function warnOfHoldout({ control }: TableEvaluation, subject: string | undefined, run: Run): void {
  if (!control?.fault || control.fault === "shared") return;
  const place = subject === undefined ? "" : `in table ${quote(subject)}, `;
  const code = control.fault === "overlap" ? "holdout_overlaps" : "holdout_too_small";
  run.warn({ code, message: `${place}${control.reason}; ${REMEDIES[control.fault]}`, table: subject });
}

/** A table's checks with those of its ids and attacks. With a faulty holdout, a check of privacy can warn or fail but not pass. */
export function withAttackChecks(checks: readonly Check[], table: TableEvaluation, subject?: string): Check[] {
  const { privacy, control } = table;
  const risks = Object.entries(privacy?.attacks ?? {}) as [AttackName, Risk][];
  const results = Object.fromEntries(risks.map(([name, risk]) => [name, checkRisk(name, risk)]));
  const found = checkIdentifiers(table);
  const identifiers =
    found?.status === "pass" && (table.kept || table.rows.real < LEAST_JUDGED_ROWS) ? undefined : found;
  const all = [...checks, ...asChecks("privacy", { identifiers, ...results }, subject)];
  if (!control?.fault) return all;
  // These two are judged by the holdout alone.
  if (control.fault === "shared") return all.filter(({ name }) => name !== "nearCopies" && name !== "dcrShare");
  const message = `No check of privacy can pass, since ${control.reason}.`;
  return [
    ...all.filter(({ topic, status }) => topic !== "privacy" || status !== "pass"),
    ...asChecks("holdout", { holdout: { status: "warn", message } }, subject),
  ];
}
