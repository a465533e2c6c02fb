import type { VNode } from "preact";
import type { Comparison } from "../../../api/comparison.js";
import { percent, score } from "../../../evaluate/report/format.js";
import type { ChartLevel } from "../../column-chart.js";
import { AdditionForm, AdditionResult, type DetailsOf, FiguresTable } from "../components/addition.js";
import { CheckField, SelectField } from "../components/field.js";
import { NoRealRows, NotForKind } from "../components/missing.js";
import { Notice } from "../components/notice.js";
import { EmptyState, Screen } from "../components/screen.js";
import { useDraft } from "../draft.js";
import { amountOf, upperFirst, withCommas } from "../format.js";
import { asPercentage } from "../steering/steering.js";
import { details, source } from "../store.js";

const TONES = { gain: "pass", none: "info", loss: "warn" } as const;

function Verdict({ comparison }: { comparison: Comparison }): VNode {
  const { verdict, summary, tuned, repeats, heldOutRows } = comparison;
  const rows = tuned.map(({ title, method, prAuc, f1 }) =>
    [upperFirst(title), score(prAuc), score(f1)].map((text) =>
      method === "relddpm" ? <b key={text}>{text}</b> : text,
    ),
  );
  return (
    <>
      <h3>Did it help?</h3>
      <Notice tone={TONES[verdict]}>{summary}</Notice>
      <FiguresTable noun="classifiers" head={["Classifier and method", "PR-AUC", "F1"]} rows={rows} />
      <p class="aside">
        Both scores tell how well the rare class is found, from 0 to 1, and higher is better. They are means over{" "}
        {repeats} folds, each scored on about {amountOf(heldOutRows, "real row")} that no method has seen.
      </p>
    </>
  );
}

function Outcome({ summary }: DetailsOf<"oversample">): VNode {
  const { label, classes, realRows, newRows, comparison } = summary;
  const rows = classes.map((each) => [
    String(each.value),
    withCommas(each.realRows),
    withCommas(each.newRows),
    percent((100 * each.realRows) / realRows),
    percent((100 * (each.realRows + each.newRows)) / (realRows + newRows)),
  ]);
  return (
    <>
      <FiguresTable noun="classes" head={[label, "Real rows", "New rows", "Share before", "Share after"]} rows={rows} />
      {comparison && <Verdict comparison={comparison} />}
      {!comparison && newRows > 0 && (
        <p class="faint">
          Whether this helps a classifier was not measured. To find out, tick “Test whether it helps” and run it again.
        </p>
      )}
    </>
  );
}

interface Label {
  name: string;
  levels: ChartLevel[];
}

function Form({ labels }: { labels: readonly Label[] }): VNode {
  const draft = useDraft("rebalance", { label: "", shares: [] as [value: string, percent: string][], compare: false });
  const change = (part: Partial<typeof draft.value>): void => {
    draft.value = { ...draft.value, ...part };
  };
  // Tables mostly end with their label, and most labels have two classes.
  const likeliest = labels.findLast(({ levels }) => levels.length === 2) ?? labels[labels.length - 1];
  const { name, levels } = labels.find((each) => each.name === draft.value.label) ?? likeliest;
  const shares = new Map(draft.value.label === name ? draft.value.shares : []);
  const share = [...shares].flatMap(([value, typed]) => (typed.trim() === "" ? [] : `${value}=${asPercentage(typed)}`));
  const rows = levels.map(({ value, real }) => [
    String(value),
    percent(real),
    <input
      key={value}
      type="text"
      size={8}
      class="number"
      inputMode="decimal"
      aria-label={`Percent of ${value}`}
      placeholder={share.length > 0 ? "the rest" : "equal"}
      value={shares.get(String(value)) ?? ""}
      onInput={({ currentTarget }) =>
        change({ label: name, shares: [...shares.set(String(value), currentTarget.value)] })
      }
    />,
  ]);
  const options = {
    label: name,
    share: share.length > 0 ? share : undefined,
    compare: draft.value.compare || undefined,
  };
  return (
    <AdditionForm command="oversample" action="Add rows" options={options}>
      <SelectField
        label="Column with the classes"
        hint="Each class grows to the size of the largest, unless you type percentages. No real row is dropped."
        options={labels.map((each) => each.name)}
        value={name}
        onChange={(label) => change({ label, shares: [] })}
      />
      <FiguresTable key={name} noun="values" head={["Class", "Share now", "Percent wanted"]} rows={rows} />
      <CheckField
        label="Test whether it helps"
        hint="Scores classifiers with and without the new rows. It trains five more models, so it takes several times as long."
        value={draft.value.compare}
        onChange={(compare) => change({ compare })}
      />
    </AdditionForm>
  );
}

function Body(): VNode {
  if (source.value?.isModel) return <NoRealRows />;
  if (source.value?.kind === "database") return <NotForKind needs="table" />;
  const labels = (details.value?.tables[0].columns ?? []).flatMap(({ name, chart }) =>
    chart.kind === "levels" && chart.levels.length > 1 ? [{ name, levels: chart.levels }] : [],
  );
  if (labels.length === 0) {
    return (
      <EmptyState icon="balance" title="No column holds classes">
        Rebalancing needs a column with a few values, such as yes and no. If one has the wrong type, make it a category
        under Understand.
      </EmptyState>
    );
  }
  return (
    <>
      <Form labels={labels} />
      <AdditionResult
        command="oversample"
        title={({ summary }) =>
          `Added ${amountOf(summary.newRows, "row")} to ${amountOf(summary.realRows, "real one")}`
        }
      >
        {(result) => <Outcome {...result} />}
      </AdditionResult>
    </>
  );
}

export function Rebalance(): VNode {
  return (
    <Screen
      narrow
      title="Rebalance"
      lead="Add rows to the rare classes of a column, so that a classifier sees enough of them. Your real rows stay as they are."
    >
      <Body />
    </Screen>
  );
}
