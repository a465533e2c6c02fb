import { type EvaluateOptions, evaluate } from "../api/evaluate.js";
import { invalidOption } from "../base/error.js";
import { counted, printable, quotePath } from "../base/text.js";
import { ATTACK_TITLES } from "../evaluate/attacks/checks.js";
import type {
  AttackName,
  Check,
  Distribution,
  Evaluation,
  Figure,
  Matches,
  TableEvaluation,
} from "../evaluate/evaluation.js";
import { inPercent } from "../evaluate/grading.js";
import { meanFigure } from "../evaluate/trends.js";
import { alignColumns } from "./columns.js";
import { inTerminal, printJson, type ReportFlags } from "./terminal.js";

/** A figure, and the check that judges it. */
type Line = readonly [title: string, check: Check["name"] | undefined, figure: Figure | undefined, digits: number];

/** That of the text column that is most clearly above what is usual. */
function mostReused(columns: TableEvaluation["columns"]): Figure | undefined {
  const excess = ({ synthetic, real, holdout = real }: Matches): number =>
    (synthetic - holdout) / Math.sqrt(holdout + 1);
  return columns.flatMap(({ reused }) => reused ?? []).sort((a, b) => excess(b) - excess(a))[0];
}

function usefulnessLine({ task, mean }: NonNullable<TableEvaluation["usefulness"]>): Line {
  return task === "classification"
    ? ["mean F1", "usefulness", { synthetic: mean.synthetic.f1, holdout: mean.real.f1 }, 3]
    : ["mean R²", "usefulness", { synthetic: mean.synthetic.r2, holdout: mean.real.r2 }, 3];
}

function linesOf({ columns, shapeError, trendError, detector, privacy, usefulness }: TableEvaluation): Line[] {
  return [
    ["shape error, %", "shapes", shapeError, 2],
    ["trend error, %", "trends", trendError, 2],
    ["detector AUC", "detector", detector?.auc, 3],
    ["exact copies, %", "exactCopies", privacy?.exactCopies, 2],
    ["with text and ids, %", "wholeCopies", privacy?.wholeCopies, 2],
    ["near copies, %", "nearCopies", privacy?.nearCopies, 2],
    ["DCR share, % (ideal 50)", "dcrShare", privacy?.dcrShare, 1],
    ["reused text, %", "reusedText", mostReused(columns), 2],
    ...Object.entries(privacy?.attacks ?? {}).map(([name, { risk }]): Line => {
      const title = `${ATTACK_TITLES[name as AttackName].toLowerCase()} risk`;
      return [title, name as AttackName, { synthetic: risk }, 2];
    }),
    ...(usefulness ? [usefulnessLine(usefulness)] : []),
  ];
}

function historyLines({ histories }: TableEvaluation): Line[] {
  if (!histories) return [];
  const meanOf = (columns: readonly Distribution[]) => meanFigure(columns.map(({ error }) => error));
  return [
    ["history lengths, error %", "lengths", histories.lengths.error, 2],
    ["gaps in time, error %", "gaps", histories.gaps?.error, 2],
    ["transitions, error %", "transitions", meanOf(histories.transitions), 2],
    ["autocorrelation, error %", "autocorrelation", meanOf(histories.autocorrelations), 2],
    ["detector AUC, whole histories", "historyDetector", histories.detector?.auc, 3],
    ["detector AUC, steps", "stepDetector", histories.stepDetector?.auc, 3],
    ["copied histories, %", "historyCopies", histories.copies, 2],
  ];
}

function factLines({ facts = [] }: TableEvaluation): Line[] {
  const count = (side: keyof Figure): number => facts.filter(({ broken }) => broken[side]).length;
  const broken = { synthetic: count("synthetic"), holdout: count("holdout") };
  return facts.length > 0 ? [[`broken facts, of ${facts.length}`, "facts", broken, 0]] : [];
}

/** Each fact that any synthetic row breaks, the most broken first. */
function brokenFacts(tables: readonly TableEvaluation[]): string[] {
  const rows = tables.flatMap(({ name, facts = [] }) =>
    facts
      .filter((fact) => fact.rows > 0)
      .sort((a, b) => b.rows - a.rows)
      .map(({ text, scope, rows, broken, status }) => {
        const place = tables.length > 1 && scope !== "tables" ? `${name}: ` : "";
        return printable(
          `  ${inPercent(broken.synthetic).padStart(6)}  ${status}  ${place}${text}  (${counted(rows, "row")})`,
        );
      }),
  );
  return rows.length > 0 ? ["Facts of the real rows, and the synthetic rows that break them:", ...rows, ""] : [];
}

export function describeEvaluation({ verdict, tables, relationships, queries, notes }: Evaluation): string[] {
  const hasHoldout = tables[0].rows.holdout !== undefined;
  const section = (title: string, subject: string | undefined, lines: readonly Line[]): string[][] => {
    const rows = lines.flatMap(([name, check, figure, digits]) => {
      const status = verdict.checks.find((each) => each.name === check && each.subject === subject)?.status ?? "";
      const cells = [figure?.synthetic, ...(hasHoldout ? [figure?.holdout] : [])];
      return figure ? [[`  ${name}`, ...cells.map((value) => (value?.toFixed(digits) ?? "").padStart(9)), status]] : [];
    });
    return rows.length > 0 ? [[title, "synthetic", ...(hasHoldout ? ["real rows"] : []), ""], ...rows] : [];
  };
  const alone = (synthetic: number | undefined): Figure | undefined =>
    synthetic === undefined ? undefined : { synthetic };
  const rows = [
    ...tables.flatMap((table) => {
      const lines = [...linesOf(table), ...factLines(table), ...historyLines(table)];
      if (tables.length === 1) return section(table.name, undefined, lines);
      const size: Line = [`rows, against ${counted(table.rows.real, "real one")}`, undefined, table.rows, 0];
      return table.kept
        ? section(`${table.name} (kept)`, table.name, [size])
        : section(table.name, table.name, [size, ...lines]);
    }),
    ...relationships.flatMap(({ key, orphans, childrenPerParent, trendError, shuffledTrendError, detector }) =>
      section(key, key, [
        ["orphans", "orphans", orphans, 0],
        ["children per parent, error %", "childCounts", childrenPerParent.shapeError, 2],
        ["trend error across the key, %", "crossTrends", trendError, 2],
        ["with the keys shuffled, %", undefined, alone(shuffledTrendError), 2],
        ["detector AUC, joined rows", "joinedDetector", detector?.auc, 3],
      ]),
    ),
    ...section("queries", undefined, [
      ["relative error", "queryError", queries?.relativeError, 3],
      ["error reduction", "errorReduction", alone(queries?.errorReduction), 3],
      ["bias reduction", "biasReduction", alone(queries?.biasReduction), 3],
    ]),
  ];
  const about = (subject: string | undefined): string => (subject === undefined ? "" : `${subject}: `);
  const remarks = [
    ...verdict.checks
      .filter(({ status }) => status !== "pass")
      .map(({ status, subject, message }) => `${status}: ${about(subject)}${message}`),
    ...tables.flatMap((table) => table.notes.map((note) => about(tables.length > 1 ? table.name : undefined) + note)),
    ...notes,
  ];
  return [
    verdict.summary,
    "",
    ...(rows.length > 0 ? [...alignColumns(rows, ""), ""] : []),
    ...brokenFacts(tables),
    ...remarks.map(printable),
  ];
}

export async function evaluateCommand(
  real: string,
  synthetic: string,
  flags: EvaluateOptions & ReportFlags,
): Promise<void> {
  const { json, quiet, html } = flags;
  if (json && html === "-") {
    throw invalidOption("--json and --html - both need standard output; write the page to a file");
  }
  const evaluation = await inTerminal(flags, (options) => evaluate(real, synthetic, options));
  if (json) return printJson(evaluation);
  if (html !== "-") console.log(describeEvaluation(evaluation).join("\n"));
  const done = html === undefined || html === "-" ? "Evaluated" : `Wrote ${quotePath(html)},`;
  if (!quiet) console.error(`${done} with --seed ${evaluation.seed}.`);
}
