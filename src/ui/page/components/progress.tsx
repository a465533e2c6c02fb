import type { VNode } from "preact";
import type { Activity, JobState } from "../../protocol.js";
import { callServer } from "../client.js";
import { roughTime, upperFirst } from "../format.js";
import { useAttempt } from "../hooks.js";
import { isBusy } from "../store.js";
import { Button } from "./button.js";
import { Icon } from "./icon.js";
import { ErrorNotice, Notice } from "./notice.js";

interface BarProps {
  phase: string;
  /** Without a total, the bar only shows that something goes on. */
  done?: number;
  total?: number;
  secondsLeft?: number;
  /** Of the whole job, if that is known. */
  secondsInAll?: number;
}

const shareDone = ({ done = 0, total = 0 }: BarProps): number | undefined =>
  total > 0 && done > 0 ? Math.min(done / total, 1) : undefined;

export function Bar(props: BarProps): VNode {
  const share = shareDone(props);
  // The keys differ, since an element that has had a value cannot be made indeterminate by a property.
  if (share === undefined) return <progress key="unknown" aria-label={props.phase} />;
  return <progress key="known" aria-label={props.phase} value={share} />;
}

export function ProgressBar(props: BarProps): VNode {
  const share = shareDone(props);
  const seconds = props.secondsInAll ?? props.secondsLeft;
  const figures = [
    share !== undefined && `${Math.floor(share * 100)}%`,
    seconds && `about ${roughTime(seconds)} left in ${props.secondsInAll ? "all" : "this stage"}`,
  ];
  return (
    <div class="stack tight">
      <div class="row apart">
        <b role="status">{upperFirst(props.phase)}</b>
        <span class="faint">{figures.filter(Boolean).join(" · ")}</span>
      </div>
      <Bar {...props} />
    </div>
  );
}

/** A database has several phases for each table. */
const MOST_STAGES = 5;

/** The phase in progress, under those that are done. */
export function Stages({
  activity: { phases, status },
  secondsInAll,
}: {
  activity: Activity;
  secondsInAll?: number;
}): VNode {
  const finished = phases.slice(0, -1).slice(-MOST_STAGES);
  const idle = { phase: status === "waiting" ? "waiting for the job before it" : "starting" };
  return (
    <div class="stack tight">
      {finished.length > 0 && (
        <ol class="stages faint" aria-label="Finished stages">
          {finished.map(({ phase }, i) => (
            <li key={i}>
              <Icon name="check" /> {upperFirst(phase)}
            </li>
          ))}
        </ol>
      )}
      <ProgressBar {...(phases.at(-1) ?? idle)} secondsInAll={secondsInAll} />
    </div>
  );
}

/** Other jobs go on after their training, for a time that is not known. A cap on time shortens training only late. */
function secondsOfFit({ request: { command, options }, secondsLeft }: JobState): number | undefined {
  return command === "fit" && options.maxTime === undefined ? secondsLeft : undefined;
}

/** A job's progress with a button that cancels it, or why it gave nothing. Nothing once it is done. */
export function JobStatus({ job }: { job: JobState | undefined }): VNode | null {
  const cancelling = useAttempt();
  if (job?.status === "failed") return <ErrorNotice problem={job.problem} />;
  if (job?.status === "cancelled") return <Notice tone="info">Cancelled. Your choices are as you left them.</Notice>;
  if (!job || !isBusy(job)) return null;
  const cancel = (): unknown => cancelling.run(() => callServer("POST api/jobs/:id/cancel", { id: job.id }));
  return (
    <div class="card stack">
      <Stages activity={job} secondsInAll={secondsOfFit(job)} />
      <div class="row apart">
        <span class="aside">It goes on if you leave or close this page.</span>
        <Button onClick={cancel}>Cancel</Button>
      </div>
      <ErrorNotice problem={cancelling.problem} />
    </div>
  );
}
