import type { VNode } from "preact";
import type { OptionValues } from "../../../protocol.js";
import { Button } from "../../components/button.js";
import { CheckField, TextField } from "../../components/field.js";
import { StaleModel } from "../../components/missing.js";
import { ErrorNotice } from "../../components/notice.js";
import { OptionsForm, readNumber } from "../../components/options-form.js";
import { JobStatus } from "../../components/progress.js";
import { useDraft } from "../../draft.js";
import { withCommas } from "../../format.js";
import { useAttempt } from "../../hooks.js";
import { isSuperseded, results } from "../../results.js";
import { linkTo } from "../../route.js";
import { describeChoice, steeringOptions, UNSTEERED } from "../../steering/steering.js";
import { details, isBusy, isModelOutdated, latestJob, source, startJob, training } from "../../store.js";

/** Makes rows, steered as on the Steer screen or not at all, and shows how the latest sampling goes, from whichever screen it came. */
export function GenerateForm(): VNode {
  const size = useDraft("generate-size", "");
  const more = useDraft<OptionValues>("generate", {});
  const steering = useDraft("steering", UNSTEERED).value;
  const isSteered = useDraft("generate-steered", true);
  const steps = [...steering.columns.map(describeChoice), steering.sql.trim()].filter(Boolean);
  const attempt = useAttempt();
  const latest = latestJob("sample");
  // A job that writes known rows in another way is shown with its result.
  const job = results.value.some(({ copies }) => latest && copies.includes(latest)) ? undefined : latest;
  const isDatabase = source.value?.kind === "database";
  const sizeOption = isDatabase ? "scale" : "rows";
  const problem = attempt.problem ?? job?.problem;
  const start = (): Promise<unknown> =>
    startJob({
      command: "sample",
      input: training.value && { job: training.value.id },
      options: {
        ...more.value,
        ...(isSteered.value && steeringOptions(steering)),
        [sizeOption]: readNumber(size.value),
      },
    });
  const realRows = withCommas(details.value?.inspection.tables[0].rows ?? 0);
  return (
    <>
      <form class="card stack" onSubmit={attempt.onSubmit(start)}>
        <StaleModel />
        <div class="row bottom">
          <TextField
            label={isDatabase ? "Size, as a multiple of the real one" : "Number of rows"}
            placeholder={isDatabase ? "1" : realRows}
            numeric
            invalid={problem?.option === sizeOption}
            value={size.value}
            onChange={(text) => (size.value = text)}
          />
          <Button
            type="submit"
            look={results.value.every(isSuperseded) ? "primary" : undefined}
            disabled={attempt.isPending || isBusy(job) || isModelOutdated.value}
          >
            Generate
          </Button>
          <p class="beside faint">
            Or <a href={linkTo("steer")}>steer</a> which rows you get.
          </p>
        </div>
        {steps.length > 0 && (
          <CheckField
            label="Keep to the steering"
            hint={<code>{steps.join(" · ")}</code>}
            value={isSteered.value}
            onChange={(value) => (isSteered.value = value)}
          />
        )}
        <OptionsForm
          command="sample"
          omit={[sizeOption, "where", "share", "replace", "dialect"]}
          values={more.value}
          onChange={(options) => (more.value = options)}
          problem={problem}
        />
        <ErrorNotice problem={attempt.problem} />
        {!isBusy(job) && <JobStatus job={job} />}
      </form>
      {isBusy(job) && <JobStatus job={job} />}
    </>
  );
}
