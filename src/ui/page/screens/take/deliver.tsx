/** A result's rows in another format or in a database. Its job runs again, with the same seed, to write them so. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { JobState } from "../../../protocol.js";
import { fileUrl } from "../../client.js";
import { Button } from "../../components/button.js";
import { ConfirmDialog } from "../../components/confirm.js";
import { CheckField, SelectField, TextField } from "../../components/field.js";
import { ErrorNotice, Notice } from "../../components/notice.js";
import { JobStatus } from "../../components/progress.js";
import { fileSize, placeOf } from "../../format.js";
import { useAttempt, useJobDetails } from "../../hooks.js";
import { holdsRealRows, isRepeatable, isSuperseded, type RowsResult } from "../../results.js";
import { isBusy, startJob } from "../../store.js";
import { Commands } from "./recipe.js";

interface DownloadProps {
  result: RowsResult;
  /** The chosen format, and the job that writes it, if there is one yet. */
  format: string;
  copy: JobState | undefined;
  formats: { value: string; label: string }[];
  onFormat: (format: string) => void;
}

export function RowsDownload({ result, format, copy, formats, onFormat }: DownloadProps): VNode {
  const attempt = useAttempt();
  const [awaited, setAwaited] = useState<string>();
  const link = useRef<HTMLAnchorElement>(null);
  const file = copy?.files.find(({ role }) => role === "rows");
  const isReady = file !== undefined && copy?.id === awaited;
  useEffect(() => {
    if (!isReady) return;
    setAwaited(undefined);
    link.current?.click();
  }, [isReady]);
  const download = async (): Promise<void> => {
    if (file) link.current?.click();
    else setAwaited((await startJob({ ...result.job.request, format })).id);
  };
  return (
    <>
      <form class="row bottom" onSubmit={attempt.onSubmit(download)}>
        <SelectField
          label="Format"
          options={formats}
          value={format}
          onChange={onFormat}
          disabled={!isRepeatable(result.job)}
        />
        <Button
          type="submit"
          look={isSuperseded(result) ? undefined : "primary"}
          icon="download"
          disabled={!file && (attempt.isPending || isBusy(copy))}
        >
          Download the rows
        </Button>
        {file && copy && (
          <a ref={link} class="beside" href={fileUrl(copy.id, "rows")} download>
            {file.name} ({fileSize(file.bytes)})
          </a>
        )}
      </form>
      {!isRepeatable(result.job) && (
        <p class="aside">These rows cannot be made again exactly, so they come in this format only.</p>
      )}
      <ErrorNotice problem={attempt.problem} />
      <JobStatus job={copy} />
    </>
  );
}

export function DatabaseTarget({ result: { job, copies } }: { result: RowsResult }): VNode {
  const [url, setUrl] = useState("");
  const [replace, setReplace] = useState(false);
  const [isAsking, setAsking] = useState(false);
  const attempt = useAttempt();
  const { format, ...request } = job.request;
  const writing = copies.findLast((each) => each.request.target);
  const command = useJobDetails(writing).details?.recipe.commands.at(-1);
  const write = (): unknown =>
    attempt.run(() =>
      startJob({
        ...request,
        options: { ...request.options, replace: replace || undefined },
        target: { url: url.trim(), confirmed: true },
      }),
    );
  const ask = (event: Event): void => {
    event.preventDefault();
    setAsking(true);
  };
  return (
    <details>
      <summary>Write them into a PostgreSQL or MySQL database</summary>
      <form class="stack tight" onSubmit={ask}>
        <div class="row bottom">
          <TextField
            label="Address of the target"
            placeholder="postgres://user:password@host/database"
            grow
            required
            value={url}
            onChange={setUrl}
          />
          <Button type="submit" icon="database" disabled={attempt.isPending || isBusy(writing)}>
            Write…
          </Button>
        </div>
        <CheckField label="Replace the rows that its tables already hold" value={replace} onChange={setReplace} />
        <ErrorNotice problem={attempt.problem} />
        {!attempt.problem && <JobStatus job={writing} />}
        {writing?.status === "done" && !attempt.problem && (
          <Notice tone="pass">Written to {placeOf(writing.request.target?.url ?? "")}.</Notice>
        )}
        {command && !attempt.problem && <Commands label="the command that writes there" text={command} />}
      </form>
      {isAsking && (
        <ConfirmDialog
          title={`Write to ${placeOf(url.trim())}?`}
          action={replace ? "Replace the rows" : "Write the rows"}
          onConfirm={write}
          onClose={() => setAsking(false)}
        >
          <p>
            {replace
              ? "The rows that its tables of the same names hold will be deleted for good."
              : "Missing tables are created. If one already holds rows, nothing is written."}
            {holdsRealRows(job) && " Your real rows are written too."}
          </p>
        </ConfirmDialog>
      )}
    </details>
  );
}
