import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OpenedSource } from "../../protocol.js";
import { callServer } from "../client.js";
import { Button } from "../components/button.js";
import { ConfirmDialog } from "../components/confirm.js";
import { TextField } from "../components/field.js";
import { Icon } from "../components/icon.js";
import { ErrorNotice } from "../components/notice.js";
import { ProgressBar } from "../components/progress.js";
import { Screen } from "../components/screen.js";
import { FirstReading } from "../components/source-status.js";
import { amountOf, fileSize } from "../format.js";
import { useAttempt } from "../hooks.js";
import { isDragging, type Opening, openFiles, opening, requestSource } from "../opening.js";
import { goTo } from "../route.js";
import { chooseSource, isBusy, setup, source, workspace } from "../store.js";
import "./open.css";

/** The progress or the problem of what was opened in one way. It leads on once the source is read. */
function OpeningStatus({ way }: { way: Opening["way"] }): VNode | null {
  const { upload, problem, id } = opening.value?.way === way ? opening.value : ({} as Partial<Opening>);
  const opened = workspace.value?.sources.find((each) => each.id === id);
  const isRead = !!opened?.revision;
  useEffect(() => {
    if (!isRead) return;
    opening.value = undefined;
    goTo("understand");
  }, [isRead]);
  if (upload) {
    return (
      <div class="stack">
        <ProgressBar phase={`copying ${upload.name}`} done={upload.done} total={upload.total} />
        <div class="row">
          <Button onClick={upload.cancel}>Cancel</Button>
        </div>
      </div>
    );
  }
  return opened && !isRead ? <FirstReading key={id} source={opened} /> : <ErrorNotice problem={problem} />;
}

function DropZone(): VNode {
  const input = useRef<HTMLInputElement>(null);
  const take = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    void openFiles([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  };
  return (
    <section class="card stack" aria-label="Files">
      <div class={isDragging.value ? "empty drop over" : "empty drop"}>
        <Icon name="open" />
        <h2>Drop your data here</h2>
        <p>
          A CSV, Excel, Parquet, JSON or SQLite file, or a saved model. Several files together are read as the tables of
          one database.
        </p>
        <Button look="primary" onClick={() => input.current?.click()}>
          Choose files
        </Button>
        <span class="aside">Up to {fileSize(setup.value?.uploadLimit ?? 0)} for each file</span>
        <input ref={input} type="file" multiple hidden onChange={take} />
      </div>
      <OpeningStatus way="files" />
    </section>
  );
}

function Examples(): VNode {
  return (
    <section class="stack tight">
      <h2>Or try an example</h2>
      <div class="examples">
        {setup.value?.examples.map(({ id, title, description }) => (
          <button key={id} type="button" class="card" onClick={() => requestSource("example", { example: id })}>
            <b>{title}</b> <span class="aside">{description}</span>
          </button>
        ))}
      </div>
      <OpeningStatus way="example" />
    </section>
  );
}

/** It may hold a password, so it is kept in memory only. */
const address = signal("");

function DatabaseAddress(): VNode {
  const attempt = useAttempt();
  return (
    <section class="card stack">
      <form class="stack tight" onSubmit={attempt.onSubmit(() => requestSource("url", { url: address.value.trim() }))}>
        <div class="row bottom">
          <TextField
            label="Or read a PostgreSQL or MySQL database"
            placeholder="postgres://user:password@host/database"
            grow
            required
            value={address.value}
            onChange={(text) => (address.value = text)}
          />
          <Button type="submit" icon="database">
            Connect
          </Button>
        </div>
        <p class="aside">The database is only read, and the password is not stored.</p>
      </form>
      <OpeningStatus way="url" />
    </section>
  );
}

function describeSource(opened: OpenedSource): string {
  if (!opened.revision) return isBusy(opened) ? "Being read" : "Could not be read";
  const done = workspace.value?.jobs.filter((job) => job.request.source === opened.id && job.status === "done") ?? [];
  const kind = opened.isModel ? "Model" : opened.kind === "database" ? "Database" : "Table";
  return done.length > 0 ? `${kind} · ${amountOf(done.length, "finished job")}` : kind;
}

function SavedWork(): VNode {
  const [doomed, setDoomed] = useState<OpenedSource | "all">();
  const attempt = useAttempt();
  const sources = workspace.value?.sources.toReversed() ?? [];
  const remove = (): unknown =>
    attempt.run(() =>
      typeof doomed === "object"
        ? callServer("DELETE api/sources/:id", { id: doomed.id })
        : callServer("DELETE api/workspace", {}),
    );
  const resume = (id: string): void => {
    chooseSource(id);
    goTo("understand");
  };
  return (
    <section class="card stack tight">
      <div class="row apart">
        <h2>Your work</h2>
        {sources.length > 0 && (
          <Button look="quiet" onClick={() => setDoomed("all")}>
            Clear the folder
          </Button>
        )}
      </div>
      <p class="faint">
        Copies of your files, your models and your results are kept in <code>{setup.value?.folder}</code>
        {sources.length === 0 && ", which holds none yet"}.
      </p>
      {sources.length > 0 && (
        <ul class="items">
          {sources.map((each) => (
            <li key={each.id}>
              <Icon name={each.isModel ? "train" : each.kind === "database" ? "tables" : "table"} />
              <div>
                <b>{each.name}</b> {each.id === source.value?.id && <span class="badge info">In use</span>}
                <p class="aside">{describeSource(each)}</p>
              </div>
              <Button look="quiet" aria-label={`Continue with ${each.name}`} onClick={() => resume(each.id)}>
                Continue
              </Button>
              <Button look="quiet" aria-label={`Remove ${each.name}`} onClick={() => setDoomed(each)}>
                Remove
              </Button>
            </li>
          ))}
        </ul>
      )}
      <ErrorNotice problem={attempt.problem} />
      {doomed && (
        <ConfirmDialog
          title={doomed === "all" ? "Clear the folder?" : `Remove ${doomed.name}?`}
          action={doomed === "all" ? "Delete everything" : "Delete"}
          onConfirm={remove}
          onClose={() => setDoomed(undefined)}
        >
          <p>
            This deletes {doomed === "all" ? "all copies, models and results" : "its copy, its models and its results"}{" "}
            for good. Your original files and what you have downloaded stay as they are.
          </p>
        </ConfirmDialog>
      )}
    </section>
  );
}

export function Open(): VNode {
  return (
    <Screen
      narrow
      title="Make synthetic data from yours"
      lead="relddpm learns the patterns of a table or a database, and makes new rows that follow them. Everything stays on this computer."
    >
      <DropZone />
      <Examples />
      <DatabaseAddress />
      <SavedWork />
    </Screen>
  );
}
