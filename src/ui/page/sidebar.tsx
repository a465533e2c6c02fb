import type { ComponentChildren, VNode } from "preact";
import type { JobCommand } from "../protocol.js";
import { Icon, type IconName } from "./components/icon.js";
import { Bar } from "./components/progress.js";
import { sourceTitle } from "./format.js";
import logo from "./logo.svg";
import { linkTo, type ScreenName } from "./route.js";
import { isBusy, jobs, source, workspace } from "./store.js";

export interface NavigationStep {
  name: ScreenName;
  title: string;
  icon: IconName;
  View: () => VNode | null;
}

/** The screen that each job belongs to, and what it is called while it runs. */
const JOBS: Record<JobCommand, [ScreenName, string]> = {
  fit: ["train", "Training"],
  sample: ["take", "Generating"],
  synthesize: ["judge", "Judging"],
  evaluate: ["judge", "Judging"],
  oversample: ["rebalance", "Rebalancing"],
  impute: ["fill", "Filling in"],
  complete: ["complete", "Completing"],
};

function isDone(name: ScreenName): boolean {
  if (name === "open") return !!source.value?.revision;
  // A tick would be read as a verdict.
  if (name === "judge") return false;
  return jobs.value.some(
    ({ request, status }) => status === "done" && !request.options.dryRun && JOBS[request.command][0] === name,
  );
}

/** The job that runs now, on whichever source. */
function RunningJob(): VNode | null {
  const job = workspace.value?.jobs.find(isBusy);
  if (!job) return null;
  const [screen, doing] = JOBS[job.request.command];
  const other = workspace.value?.sources.find(({ id }) => id === job.request.source && id !== source.value?.id);
  return (
    <div class="stack tight">
      {other ? <b>{`${doing}: ${sourceTitle(other)}`}</b> : <a href={linkTo(screen)}>{doing}…</a>}
      <Bar {...job.phases.at(-1)} phase={doing} />
    </div>
  );
}

interface SidebarProps {
  groups: Record<string, NavigationStep[]>;
  current: NavigationStep;
  children: ComponentChildren;
}

export function Sidebar({ groups, current, children }: SidebarProps): VNode {
  return (
    <header class="sidebar">
      {children}
      <div class="brand">
        <img src={logo} alt="" width={28} height={28} /> relddpm
      </div>
      {source.value && (
        <div class="in-use">
          <p class="aside">Working on</p>
          <b>{sourceTitle(source.value)}</b>
        </div>
      )}
      <nav aria-label="Steps">
        {Object.entries(groups).map(([group, steps]) => (
          <div key={group}>
            <p class="aside">{group}</p>
            <ul>
              {steps.map((step) => (
                <li key={step.name}>
                  <a href={linkTo(step.name)} aria-current={step === current ? "page" : undefined}>
                    <Icon name={step.icon} /> {step.title}
                    {isDone(step.name) && (
                      <span class="done" title="Done">
                        <Icon name="check" />
                      </span>
                    )}
                  </a>
                </li>
              ))}
            </ul>
          </div>
        ))}
      </nav>
      <div class="foot stack">
        <RunningJob />
        <p class="aside">
          <Icon name="lock" /> Runs on this computer only
        </p>
      </div>
    </header>
  );
}
