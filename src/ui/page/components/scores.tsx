/** The test of whether filling or completing helps: the box that asks for it, and its result. */
import type { Signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { percent } from "../../../evaluate/report/format.js";
import type { ColumnScore } from "../../protocol.js";
import { withCommas } from "../format.js";
import { FiguresTable } from "./addition.js";
import { CheckField } from "./field.js";

const VERDICTS = {
  gain: <span class="badge pass">Better</span>,
  none: <span class="badge info">No clear difference</span>,
  loss: <span class="badge warn">Worse</span>,
};

function describeError(error: number, type: ColumnScore["type"]): string {
  if (type === "category" || type === "boolean") return `${percent(100 * error)} wrong`;
  const rough = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  if (type === "number" || type === "integer") return `off by ${rough(error)}`;
  return type === "time" ? `off by ${rough(error / 60_000)} min` : `off by ${rough(error / 86_400_000)} days`;
}

export function TestChoice({ hides, isTested }: { hides: string; isTested: Signal<boolean> }): VNode {
  return (
    <CheckField
      label="Test whether it helps"
      hint={`Runs again with some real ${hides} hidden, and measures how close it comes to them. It trains twice.`}
      value={isTested.value}
      onChange={(value) => (isTested.value = value)}
    />
  );
}

/** The children say what was compared. */
export function Scores({ scores, children }: { scores?: readonly ColumnScore[]; children: ComponentChildren }): VNode {
  if (!scores) {
    return (
      <p class="faint">
        How close the new values come was not measured. To find out, tick “Test whether it helps” and run it again.
      </p>
    );
  }
  const rows = scores.map(({ name, type, cells, error, plainError, verdict }) => [
    name,
    withCommas(cells),
    describeError(error, type),
    describeError(plainError, type),
    VERDICTS[verdict],
  ]);
  const head = ["Column", "Hidden cells", "With the model", "Without it", "The model is"];
  return (
    <>
      <h3>Did it help?</h3>
      {rows.length > 0 && <FiguresTable noun="scores" head={head} rows={rows} />}
      <p class="aside">
        {children} “Off by” is the root mean squared error. Ids, text and columns with few known cells get no score.
      </p>
    </>
  );
}
