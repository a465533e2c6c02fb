/** What a screen shows while it lacks what it works on. */
import type { VNode } from "preact";
import { linkTo } from "../route.js";
import { isBusy, latestJob } from "../store.js";
import { LinkButton } from "./button.js";
import { JobStatus } from "./progress.js";
import { EmptyState } from "./screen.js";

/** For a screen that needs real rows, when the source is a model. */
export function NoRealRows(): VNode {
  return (
    <EmptyState
      icon="table"
      title="This needs the real rows"
      action={<LinkButton href={linkTo("open")}>Open data</LinkButton>}
    >
      You opened a model, which holds what was learned and not the rows themselves.
    </EmptyState>
  );
}

export function NoModel(): VNode {
  const job = latestJob("fit");
  if (isBusy(job)) return <JobStatus job={job} />;
  const action = (
    <LinkButton look="primary" href={linkTo("train")}>
      Train a model
    </LinkButton>
  );
  return (
    <EmptyState icon="train" title="No model yet" action={action}>
      New rows come from a model that has learned the patterns of your data.
    </EmptyState>
  );
}
