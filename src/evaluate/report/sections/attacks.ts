/** The part of the page for a privacy officer: what was tested, each risk, and what remains untested. */

import { clamp } from "../../../base/arrays.js";
import { counted } from "../../../base/text.js";
import { ATTACK_TITLES, describeInterval } from "../../attacks/checks.js";
import type { AttackName, Attacks, Risk, TableEvaluation } from "../../evaluation.js";
import { LIMITS } from "../../grading.js";
import { decimals, percent, whole } from "../format.js";
import { type Content, type Html, html } from "../html.js";
import { aside, badge, folded, named, type Report, type Section, statusOf, table } from "../parts.js";

const QUESTIONS: Readonly<Record<AttackName, string>> = {
  singlingOut: "Can a synthetic row be turned into a description that fits one real person only?",
  linkability: "Can two separate lists, each with half of a person's details, be matched up?",
  inference: "Can one unknown detail of a person be guessed from their other details?",
  membership: "Can one tell whether a person was in the real data?",
};

const METHODS = { densityRatio: "From the synthetic rows", denoisingLoss: "From the model" };

const share = (rate: number): string => percent(100 * rate);
const asRisk = decimals(2);

/** The interval as a bar on a scale from 0 to 1, with a line at the risk above which a check fails. */
function intervalBar({ interval: [low, high] }: Pick<Risk, "interval">): Html {
  const at = (value: number): string => `${(100 * clamp(value, 0, 1)).toFixed(1)}%`;
  return html`<svg class="interval" aria-hidden="true"><rect x="${at(Math.min(low, 0.985))}" width="${at(Math.max(high - low, 0.015))}" height="100%"/>
    <line x1="${at(LIMITS.risk[1])}" x2="${at(LIMITS.risk[1])}" y2="100%"/></svg>`;
}

function riskCards(report: Report, name: string, attacks: Attacks): Html {
  const cards = (Object.keys(QUESTIONS) as AttackName[]).map((attack) => {
    const [risk, status] = [attacks[attack], statusOf(report, attack, name)];
    return html`<div class="tile"><div><b>${ATTACK_TITLES[attack]}</b></div><div class="title">${QUESTIONS[attack]}</div>
      <div class="value">${asRisk(risk.risk)} ${status ? badge(status) : html`<span class="badge open">Cannot tell</span>`}</div>
      ${intervalBar(risk)}<div class="beside">between <b>${describeInterval(risk).replace("to", "and")}</b><br>
      <span>success on real <b>${share(risk.attack)}</b></span> <span>on holdout <b>${share(risk.control)}</b></span></div></div>`;
  });
  return html`<div class="tiles risks">${cards}</div>`;
}

function attackDetails({ privacy, rows }: TableEvaluation, { membership, inference }: Attacks): Content {
  const { rowsAtRisk = [], rowsScored = 0 } = privacy ?? {};
  const scored = rowsScored < rows.real ? `a sample of ${counted(rowsScored, "real row")}` : "all real rows";
  return [
    table(
      ["Members found", "Risk", "At 10% false alarms", "At 1% false alarms"],
      membership.methods.map((each) => [
        METHODS[each.method],
        `${asRisk(each.risk)} (${describeInterval(each)})`,
        share(each.truePositivesAt10),
        share(each.truePositivesAt1),
      ]),
    ),
    table(
      ["Columns that are easier to guess for real people", "Risk"],
      inference.columns.map((each) => [named(each.column), `${asRisk(each.risk)} (${describeInterval(each)})`]),
    ),
    html`<p class="finding"><b>Rows most at risk</b>, by their number in the real data:
      ${rowsAtRisk.map(({ row }) => String(row)).join(", ")}.</p>`,
    aside(
      `Of ${scored}, these are the most like a synthetic row and unlike other people. Some rows head such a list by ` +
        `chance: ${share(rowsAtRisk[0]?.falsePositiveRate ?? 1)} of the holdout's rows stand out as much as the first.`,
    ),
  ];
}

function identifierFindings(report: Report, { name, identifiers = [] }: TableEvaluation): Content {
  const status = statusOf(report, "identifiers", name);
  if (!status) return undefined;
  const leaks = identifiers.filter(({ found }) => found > 0);
  const list = (names: readonly string[]): Content => names.map((each, i) => [i > 0 && ", ", named(each)]);
  return [
    html`<p class="finding">${badge(status)} <b>Ids and secrets.</b> The real values of
      ${list(identifiers.map(({ column }) => column))} were looked for in the synthetic data.
      ${leaks.length > 0 ? "Some were found." : "None was found, other than what fake values match by chance."}</p>`,
    table(
      ["Column", "Real values", "Found", "Found in"],
      leaks.map(({ column, values, found, foundIn }) => [named(column), whole(values), whole(found), list(foundIn)]),
    ),
  ];
}

function tableFindings(report: Report, evaluated: TableEvaluation): Content {
  const { name, control, privacy } = evaluated;
  const { tables } = report.evaluation;
  const isFaulty = control?.fault === "overlap" || control?.fault === "tooSmall";
  const details = privacy?.attacks && attackDetails(evaluated, privacy.attacks);
  const body = [
    isFaulty && html`<p class="finding">${badge("warn")} Nothing can pass, since ${control.reason}.</p>`,
    control &&
      privacy?.attacks && [
        html`<p class="finding">Tested on ${counted(control.people.real, "real person", "real people")}, against
          ${whole(control.people.holdout)} in the holdout. A person is ${control.person}.</p>`,
        riskCards(report, name, privacy.attacks),
        tables.length > 1 ? folded("Members found, and rows most at risk", details) : details,
      ],
    identifierFindings(report, evaluated),
  ].filter(Boolean);
  return body.length > 0 && [tables.length > 1 && html`<h3>${named(name)}</h3>`, body];
}

function untested({ evaluation: { tables } }: Report): Html {
  const made = tables.flatMap(({ privacy }) => privacy?.attacks ?? []);
  const hasModel = made.some(({ membership }) => membership.methods.some(({ method }) => method === "denoisingLoss"));
  const reasonFor = ({ kept, control }: TableEvaluation): string => {
    if (kept) return "it is a copy of the real table, on purpose";
    if (control?.fault === "shared") return "the holdout shares its rows, so nobody in it was set aside";
    return control?.reason ?? "it has no rows, or no column but keys, ids and text";
  };
  const skipped = tables.filter((each) => !each.privacy?.attacks && tables.some(({ control }) => control));
  const items = [
    ...skipped.map((each) => html`<b>${named(each.name)}</b> was not attacked: ${reasonFor(each)}.`),
    made.length > 0 && !hasModel && html`An attacker who has the model file. <code>evaluate --model</code> tests that.`,
    "Stronger attacks, such as those that train many models of their own or use data from elsewhere.",
    tables.length > 1 && "Attacks that combine a person's rows from several tables.",
    "What free text says, and ids or secrets that are not recognised as such.",
    "A rare category or an extreme value that gives one person away. A risk is an average over people.",
    "What is true of a whole group, which the data is meant to show, and what several releases reveal together.",
  ];
  return html`<div class="card untested"><b>What remains untested</b>
    <ul class="notes">${items.map((item) => item && html`<li>${item}</li>`)}</ul></div>`;
}

export function attacksSection(report: Report): Section {
  const { tables } = report.evaluation;
  const guide = tables.some(({ control }) => control)
    ? html`What could someone who has the synthetic data learn about a real person? Each attack is tried on the people
      whom the synthesizer learned from, and on a holdout of people whom it never saw. The risk is how much better it does
      on the first: 0 is no better, and 1 is success every time. The bar is the range that the true risk lies in, with 99%
      confidence. A check fails if all of it is above the line at ${LIMITS.risk[1]}. <b>A low risk is no guarantee of privacy.</b>`
    : html`<b>The attacks were not made</b>, so this page does not say what could be learned about a real person. They
      need a holdout of people whom the synthesizer never saw: give <code>--holdout</code>, or use
      <code>synthesize --report</code>.`;
  const isJudged = tables.some(({ privacy, identifiers, control }) => privacy ?? identifiers ?? control);
  const body = isJudged ? [...tables.map((each) => tableFindings(report, each)), untested(report)] : [];
  return { id: "attacks", title: "Attacks", guide, body };
}
