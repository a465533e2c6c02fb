import { counted } from "../../../base/text.js";
import type { CheckName, Figure, TableEvaluation } from "../../evaluation.js";
import { percent } from "../format.js";
import { type Content, html } from "../html.js";
import { aside, named, type Section, table, tile, tiles } from "../parts.js";
import { eachTable, type Report, statusOf } from "../report.js";

function figures(report: Report, { name, privacy, rows, columns }: TableEvaluation): Content {
  const reuse = table(
    ["Names and free text", "Rows with a real value", rows.holdout === undefined ? "Among real rows" : "Holdout"],
    columns.flatMap(({ name, reused }) =>
      reused ? [[named(name), html`<b>${percent(reused.synthetic)}</b>`, percent(reused.holdout ?? reused.real)]] : [],
    ),
  );
  if (!privacy) return reuse;
  const { exactCopies, wholeCopies, nearCopies, dcrShare, rowsSearched } = privacy;
  const copies = (title: string, check: CheckName, figure?: Figure & { real?: number; chance?: number }): Content =>
    tile(title, figure, percent, {
      status: statusOf(report, check, name),
      beside: { "among real rows": rows.holdout === undefined ? figure?.real : undefined, chance: figure?.chance },
    });
  return [
    tiles(
      copies("Exact copies", "exactCopies", exactCopies),
      copies("Copies with text and ids", "wholeCopies", wholeCopies),
      copies("Near copies", "nearCopies", nearCopies),
      tile("DCR share", dcrShare, percent, { status: statusOf(report, "dcrShare", name), beside: { ideal: 50 } }),
    ),
    rowsSearched > 0 &&
      rowsSearched < rows.synthetic &&
      aside(`Neighbours were searched for a sample of ${counted(rowsSearched, "synthetic row")}.`),
    reuse,
  ];
}

export function privacySection(report: Report): Section {
  return {
    id: "privacy",
    title: "Privacy",
    guide: html`Did the model memorise rows? An exact copy equals a real row, and a near copy is far nearer to one real
      row than to any other. Real rows repeat by chance too, so only an excess over the holdout counts. The DCR share is
      the rows that are nearer to a training row than to a holdout row: well above 50% means memorising.
      <b>These are checks, and no guarantee of privacy.</b>`,
    body: eachTable(report, (table) => figures(report, table)),
  };
}
