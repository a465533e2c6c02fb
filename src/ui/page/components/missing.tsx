/** What a screen shows while it lacks what it works on. */
import type { VNode } from "preact";
import { linkTo } from "../route.js";
import { isBusy, isModelOutdated, latestJob, training } from "../store.js";
import { describeTraining } from "../training.js";
import { LinkButton } from "./button.js";
import { Notice } from "./notice.js";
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

/** For a screen that works on one table when a database is open, or the other way round. */
export function NotForKind({ needs }: { needs: "table" | "database" }): VNode {
  const action = <LinkButton href={linkTo("open")}>Open other data</LinkButton>;
  return needs === "table" ? (
    <EmptyState icon="table" title="This works on one table" action={action}>
      You opened a database. Open the table that you mean by itself.
    </EmptyState>
  ) : (
    <EmptyState icon="tables" title="This works on a database" action={action}>
      Missing rows are found through the keys between tables, and you opened one table. For its empty cells, use Fill
      in.
    </EmptyState>
  );
}

/** Warns that the model lacks what was asked for last: a correction, or the protection of a training that has not succeeded. */
export function StaleModel(): VNode | null {
  if (isModelOutdated.value) {
    return (
      <Notice tone="warn">
        The model was trained before your latest changes to the data, and does not follow them.{" "}
        <a href={linkTo("train")}>Train again</a> to make rows.
      </Notice>
    );
  }
  const latest = latestJob("fit");
  if (!training.value || latest === training.value) return null;
  return (
    <Notice tone="warn">
      Your latest training {isBusy(latest) ? "is not done yet" : "gave no model"}. Rows come from the one before it:{" "}
      {describeTraining(training.value)}.
    </Notice>
  );
}
