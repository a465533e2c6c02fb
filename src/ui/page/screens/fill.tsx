import type { VNode } from "preact";
import type { ColumnInspection } from "../../../api/inspection.js";
import { percent } from "../../../evaluate/report/format.js";
import { AdditionForm, AdditionResult, type DetailsOf, FiguresTable } from "../components/addition.js";
import { CheckField, ChoiceCards } from "../components/field.js";
import { NoRealRows, NotForKind } from "../components/missing.js";
import { Scores, TestChoice } from "../components/scores.js";
import { EmptyState, Screen } from "../components/screen.js";
import { useDraft } from "../draft.js";
import { amountOf, withCommas } from "../format.js";
import { details, source } from "../store.js";

const DRAWS = 5;
const METHODS = [
  {
    value: "draw",
    label: "Likely values",
    hint: "One draw for each cell. Keeps spreads and correlations as they are.",
  },
  { value: "best", label: "Best guess", hint: "The least error in each cell, but less varied than real values." },
  {
    value: "several",
    label: `${DRAWS} versions`,
    hint: "Numbered copies of the table, which show how much the gaps leave open.",
  },
] as const;

const cellsFilled = ({ summary }: DetailsOf<"impute">): number =>
  summary.columns.reduce((total, { filled }) => total + filled, 0);

function Outcome({ summary, scores, gappy }: DetailsOf<"impute"> & { gappy: readonly ColumnInspection[] }): VNode {
  const rows = gappy.map(({ name, missing = 0 }) => {
    const filled = summary.columns.find((column) => column.name === name)?.filled ?? 0;
    return [name, ...[missing, filled, Math.max(0, missing - filled)].map(withCommas)];
  });
  return (
    <>
      <FiguresTable noun="filled columns" head={["Column", "Empty before", "Filled", "Still empty"]} rows={rows} />
      <Scores scores={scores}>
        Known cells were hidden from a new model, and filled in the same way. Without a model, a cell gets a random
        value of its column or, for a best guess, the usual one.
      </Scores>
    </>
  );
}

function Form({ gappy, allRows }: { gappy: readonly ColumnInspection[]; allRows: number }): VNode {
  const skipped = useDraft<string[]>("fill-skipped", []);
  const method = useDraft<(typeof METHODS)[number]["value"]>("fill-method", "draw");
  const chosen = gappy.map(({ name }) => name).filter((name) => !skipped.value.includes(name));
  // The library fills the columns that are named to it, whatever the facts say.
  const overrides = useDraft("fill-overrides", false);
  const isTested = useDraft("fill-tested", false);
  const isPartial = chosen.length < gappy.length;
  const options = {
    columns: isPartial || overrides.value ? chosen : undefined,
    bestGuess: method.value === "best" || undefined,
    draws: method.value === "several" ? DRAWS : undefined,
  };
  const rows = gappy.map(({ name, missing = 0 }, i) => [
    <CheckField
      key={i}
      label={name}
      value={chosen.includes(name)}
      onChange={(isChosen) => {
        skipped.value = isChosen ? skipped.value.filter((each) => each !== name) : [...skipped.value, name];
      }}
    />,
    withCommas(missing),
    percent((100 * missing) / allRows),
  ]);
  return (
    <AdditionForm
      command="impute"
      action="Fill in"
      options={options}
      isReady={chosen.length > 0}
      isTested={isTested.value}
    >
      <FiguresTable
        noun="columns with gaps"
        head={["Column to fill", "Empty cells", "Share of the rows"]}
        rows={rows}
      />
      <p class="aside">Untick a column in which an empty cell means something, such as “no end date yet”.</p>
      <CheckField
        label="Fill every empty cell of the ticked columns"
        hint={
          isPartial
            ? "This is always so when you choose among the columns."
            : "Otherwise a cell stays empty where the real rows show that it should be."
        }
        value={isPartial || overrides.value}
        disabled={isPartial}
        onChange={(value) => (overrides.value = value)}
      />
      <ChoiceCards
        label="Fill with"
        options={METHODS}
        value={method.value}
        onChange={(value) => {
          method.value = value;
        }}
      />
      <TestChoice hides="cells" isTested={isTested} />
    </AdditionForm>
  );
}

function Body(): VNode {
  if (source.value?.isModel) return <NoRealRows />;
  if (source.value?.kind === "database") return <NotForKind needs="table" />;
  const { columns = [], rows = 0 } = details.value?.inspection.tables[0] ?? {};
  const gappy = columns.filter(({ missing = 0, type }) => missing > 0 && type !== "ignore");
  if (gappy.length === 0) {
    return (
      <EmptyState icon="check" title="No cell is empty">
        There is nothing to fill in.
      </EmptyState>
    );
  }
  return (
    <>
      <Form gappy={gappy} allRows={rows} />
      <AdditionResult command="impute" title={(result) => `Filled ${amountOf(cellsFilled(result), "cell")}`}>
        {(result) => <Outcome {...result} gappy={gappy} />}
      </AdditionResult>
    </>
  );
}

export function Fill(): VNode {
  return (
    <Screen
      narrow
      title="Fill in"
      lead="Give empty cells values that fit the rest of their rows. No other cell changes."
    >
      <Body />
    </Screen>
  );
}
