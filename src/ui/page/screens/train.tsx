import type { VNode } from "preact";
import type { Inspection } from "../../../api/inspection.js";
import type { JobState, OptionValues } from "../../protocol.js";
import { Button, LinkButton } from "../components/button.js";
import { type Alternative, CheckField, ChoiceCards, SelectField } from "../components/field.js";
import { NoRealRows, StaleModel } from "../components/missing.js";
import { ErrorNotice, Notice, WarningList } from "../components/notice.js";
import { OptionsForm } from "../components/options-form.js";
import { JobStatus } from "../components/progress.js";
import { Screen } from "../components/screen.js";
import { correctionsIn } from "../corrections.js";
import { useDraft } from "../draft.js";
import { amountOf, roughTime, someOf } from "../format.js";
import { useAttempt, useJobDetails } from "../hooks.js";
import { linkTo } from "../route.js";
import { details, isBusy, latestJob, source, startJob, training } from "../store.js";
import { BUDGETS, describeTraining, type Protection, protectionOf } from "../training.js";

const PROTECTIONS: Alternative<Protection>[] = [
  { value: "fakes", label: "Standard", hint: "Names, ids and the like are replaced. Rare values can still appear." },
  { value: "rare", label: "Hide rare values", hint: "Also hides the categories and extremes of fewer than 5 people." },
  {
    value: "private",
    label: "Formal guarantee",
    hint: "Differential privacy limits what can be learned of anyone. It costs detail.",
  },
];

const STRENGTHS: Alternative[] = [
  { value: "0.3", label: "Very strong (ε = 0.3): to publish very sensitive data, from 100,000 rows" },
  { value: "1", label: "Strong (ε = 1): to publish, from about 10,000 rows" },
  { value: "4", label: "Moderate (ε = 4): to share with partners, or for a few thousand rows" },
  { value: "10", label: "Weak (ε = 10): it removes the values of single people, and promises little" },
];

const PROTECTION_OPTIONS: Record<Protection, OptionValues> = {
  fakes: {},
  rare: { hideRare: 5 },
  private: { epsilon: 1 },
};

/** The options that mean something only beside `epsilon`. */
const WITH_EPSILON = ["delta", "maxRowsPerEntity", "label"] as const;

function Trained({ job }: { job: JobState }): VNode {
  const { details: done, problem } = useJobDetails(job);
  const summary = done?.command === "fit" ? done.summary : undefined;
  return (
    <section class="card stack">
      <Notice tone="pass">
        <h2>Your model is ready</h2>
        <p>
          {describeTraining(job)}.{summary && ` It took ${roughTime(summary.seconds)}.`}
        </p>
      </Notice>
      <StaleModel />
      <WarningList warnings={summary?.warnings ?? []} />
      <ErrorNotice problem={problem} />
      <div class="row">
        <LinkButton look="primary" icon="next" href={linkTo("take")}>
          Next: generate rows
        </LinkButton>
        <LinkButton icon="steer" href={linkTo("steer")}>
          Steer which rows you get
        </LinkButton>
      </div>
    </section>
  );
}

interface ChoiceProps {
  inspection: Inspection;
  options: OptionValues;
  onChange: (options: OptionValues) => void;
}

function ProtectionChoice({ inspection, options, onChange }: ChoiceProps): VNode {
  const protection = protectionOf(options);
  const single = source.value?.kind === "table" ? inspection.tables[0] : undefined;
  const choose = (chosen: Protection): void => {
    const { hideRare, epsilon, delta, maxRowsPerEntity, label, entity, ...others } = options;
    const person = chosen === "private" && single?.history && { entity: single.history.entity };
    // A private fit copies only the tables that are named, for which it needs the field.
    const keep = chosen === "private" && others.keep === false && { keep: undefined };
    onChange({ ...others, ...PROTECTION_OPTIONS[chosen], ...person, ...keep });
  };
  const rare = (inspection.rareValues ?? []).filter(({ categories, extremes }) => categories || extremes);
  const rareNames = rare.map(({ table, column }) => (table === undefined ? column : `${table}.${column}`));
  const kept = inspection.tables.filter((table) => table.kept).map(({ name }) => name);
  const namesValues = [...correctionsIn(source.value?.options).values()].some(
    ({ rules, ignoreFacts, columns = {} }) =>
      (rules ?? ignoreFacts) || Object.values(columns).some(({ nulls }) => nulls?.length),
  );
  return (
    <div class="stack">
      <ChoiceCards label="How should people be protected?" options={PROTECTIONS} value={protection} onChange={choose} />
      {protection === "fakes" && rare.length > 0 && (
        <Notice tone="info">
          {amountOf(rare.length, "column holds", "columns hold")} values of fewer than 5 people, which the model would
          keep: {someOf(rareNames)}.
        </Notice>
      )}
      {protection === "private" && (
        <SelectField
          label="Strength"
          hint="Each further training on the same people weakens the guarantee, so train once and keep the model."
          options={STRENGTHS}
          value={String(options.epsilon)}
          onChange={(epsilon) => onChange({ ...options, epsilon: Number(epsilon) })}
        />
      )}
      {protection === "private" && single && (
        <SelectField
          label="Rows belong together by"
          hint="The guarantee covers a person only if this names them, or they have one row."
          options={[
            { value: "", label: "Nothing: each row is another person" },
            ...single.columns.map(({ name }) => name),
          ]}
          value={String([options.entity ?? ""].flat()[0])}
          onChange={(name) => onChange({ ...options, entity: name ? [name] : undefined })}
        />
      )}
      {protection === "private" && namesValues && (
        <Notice tone="warn">
          Your rules, the facts that you switched off and the values that you set to mean “missing” count as public. The
          guarantee does not cover the values that they name.
        </Notice>
      )}
      {protection !== "private" && kept.length > 0 && (
        <CheckField
          label="Copy small lookup tables as they are"
          hint={`The real rows of ${someOf(kept)} will be in the result.`}
          value={options.keep !== false}
          onChange={(isKept) => onChange({ ...options, keep: isKept ? undefined : false })}
        />
      )}
    </div>
  );
}

export function Train(): VNode | null {
  const draft = useDraft<OptionValues>("train", {});
  const attempt = useAttempt();
  const [job, options, inspection] = [latestJob("fit"), draft.value, details.value?.inspection];
  if (!inspection) return null;
  const change = (next: OptionValues): void => {
    draft.value = next;
  };
  const isRunning = isBusy(job);
  const form = (
    <form class="card stack" onSubmit={attempt.onSubmit(() => startJob({ command: "fit", options }))}>
      {training.value && <h2>Train again</h2>}

      <ChoiceCards
        label="How much time should it take?"
        options={BUDGETS}
        value={String(options.preset ?? "default")}
        onChange={(preset) => change({ ...options, preset })}
      />
      <ProtectionChoice inspection={inspection} options={options} onChange={change} />
      <OptionsForm
        command="fit"
        omit={[
          "preset",
          "epsilon",
          ...(options.epsilon ? [] : WITH_EPSILON),
          ...(options.keep === false ? (["keep"] as const) : []),
        ]}
        values={options}
        onChange={change}
        problem={attempt.problem ?? job?.problem}
      />

      <ErrorNotice problem={attempt.problem} />
      <JobStatus job={job} />
      <div class="row">
        <Button type="submit" look={training.value ? undefined : "primary"} disabled={attempt.isPending}>
          Start training
        </Button>
      </div>
    </form>
  );
  return (
    <Screen
      narrow
      title="Train"
      lead="The model learns the patterns of your data once. It can then make as many rows as you like."
    >
      {job && isRunning && <h2>{describeTraining(job)}</h2>}
      {isRunning ? <JobStatus job={job} /> : training.value && <Trained job={training.value} />}
      {source.value?.isModel ? <NoRealRows /> : !isRunning && form}
    </Screen>
  );
}
