import type { VNode } from "preact";
import type { OptionValues } from "../../../protocol.js";
import { Button } from "../../components/button.js";
import { TextField } from "../../components/field.js";
import { StaleModel } from "../../components/missing.js";
import { ErrorNotice } from "../../components/notice.js";
import { OptionsForm, readNumber } from "../../components/options-form.js";
import { JobStatus } from "../../components/progress.js";
import { useDraft } from "../../draft.js";
import { withCommas } from "../../format.js";
import { useAttempt } from "../../hooks.js";
import { results } from "../../results.js";
import { linkTo } from "../../route.js";
import { details, isBusy, latestJob, source, startJob, training } from "../../store.js";

/** Makes rows without a condition, and shows how the latest sampling goes, from whichever screen it came. */
export function GenerateForm(): VNode {
  const size = useDraft("generate-size", "");
  const more = useDraft<OptionValues>("generate", {});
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
      options: { ...more.value, [sizeOption]: readNumber(size.value) },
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
            look={results.value.length > 0 ? undefined : "primary"}
            disabled={attempt.isPending || isBusy(job)}
          >
            Generate
          </Button>
          <p class="beside faint">
            Or <a href={linkTo("steer")}>steer</a> which rows you get.
          </p>
        </div>
        <OptionsForm
          command="sample"
          omit={[sizeOption, "replace", "dialect"]}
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
