/** Summarises the checks in plain words. */
import { counted } from "../base/text.js";
import type { Check, Status, Topic, Verdict } from "./evaluation.js";
import { worstOf } from "./grading.js";

/** What the worst status of a topic says about the data. */
const PHRASES: Readonly<Record<Topic, Readonly<Record<Status, string>>>> = {
  privacy: {
    pass: "shows no sign of copied rows",
    warn: "may reveal something of real rows",
    fail: "gives away real rows",
  },
  fidelity: {
    pass: "resembles the real data",
    warn: "differs from the real data in places",
    fail: "differs clearly from the real data",
  },
  facts: {
    pass: "keeps the facts of the real rows",
    warn: "may break facts of the real rows",
    fail: "has rows that could not exist",
  },
  histories: {
    pass: "has histories like the real ones",
    warn: "has histories that differ in places",
    fail: "has histories unlike the real ones",
  },
  usefulness: {
    pass: "trains models about as well as real rows",
    warn: "trains somewhat worse models than real rows",
    fail: "trains much worse models than real rows",
  },
  relationships: {
    pass: "keeps its keys and relationships",
    warn: "keeps its relationships only in part",
    fail: "breaks keys or relationships",
  },
  queries: {
    pass: "answers queries well",
    warn: "answers queries only roughly",
    fail: "answers queries badly",
  },
  holdout: {
    pass: "has a sound holdout",
    warn: "cannot be judged safe with this holdout",
    fail: "cannot be judged safe with this holdout",
  },
};

export function reachVerdict(checks: Check[]): Verdict {
  if (checks.length === 0) return { status: "warn", summary: "Nothing could be checked.", checks };
  const status = worstOf(checks.map((check) => check.status));
  // Unless all is well, only the topics with a problem are told.
  const told = Object.entries(PHRASES).flatMap(([topic, phrase]) => {
    const own = checks.filter((check) => check.topic === topic && (status === "pass" || check.status !== "pass"));
    return own.length > 0 ? phrase[worstOf(own.map((check) => check.status))] : [];
  });
  const phrases = new Intl.ListFormat("en-GB").format(told);
  const passed = checks.filter((check) => check.status === "pass").length;
  const score = `It passes ${passed} of ${counted(checks.length, "check")}.`;
  return { status, summary: `The synthetic data ${phrases}. ${score}`, checks };
}
