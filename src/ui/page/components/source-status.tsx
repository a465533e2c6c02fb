/** The state of a source that is being read, or cannot be. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OpenedSource } from "../../protocol.js";
import { callServer } from "../client.js";
import { useAttempt } from "../hooks.js";
import { isBusy } from "../store.js";
import { Button } from "./button.js";
import { TextField } from "./field.js";
import { ErrorNotice, Notice } from "./notice.js";
import { OptionsForm } from "./options-form.js";
import { Stages } from "./progress.js";

/** The options of `inspect` that other controls set. */
export const SET_ELSEWHERE = ["hideRare", "entity", "order"] as const;

/** For a source that has not been inspected yet. A file stays on the server, so it can be read again in another way. */
export function FirstReading({ source }: { source: OpenedSource }): VNode {
  const [options, setOptions] = useState(source.options);
  const attempt = useAttempt();
  const { id } = source;
  if (isBusy(source)) {
    return (
      <div class="stack">
        <Stages activity={source} />
        <div class="row apart">
          <span class="aside">Opening {source.name}</span>
          <Button onClick={() => attempt.run(() => callServer("DELETE api/sources/:id", { id }))}>Cancel</Button>
        </div>
        <ErrorNotice problem={attempt.problem} />
      </div>
    );
  }
  const problem = attempt.problem ?? source.problem;
  return (
    <form class="stack" onSubmit={attempt.onSubmit(() => callServer("PUT api/sources/:id", { id, body: { options } }))}>
      <ErrorNotice problem={problem} />
      <OptionsForm
        command="inspect"
        title="Change how it is read"
        omit={SET_ELSEWHERE}
        values={options}
        onChange={setOptions}
        problem={problem}
      >
        <Button type="submit">Read it again</Button>
      </OptionsForm>
    </form>
  );
}

export function PasswordPrompt({ source: { id, name } }: { source: OpenedSource }): VNode {
  const [url, setUrl] = useState(name);
  const attempt = useAttempt();
  return (
    <Notice tone="warn">
      <form
        class="stack tight"
        onSubmit={attempt.onSubmit(() => callServer("PUT api/sources/:id", { id, body: { url } }))}
      >
        <p>Passwords are never stored. To read this database again, put its password back into the address.</p>
        <div class="row bottom">
          <TextField label="Database address" grow required value={url} onChange={setUrl} />
          <Button type="submit">Connect</Button>
        </div>
        <ErrorNotice problem={attempt.problem} />
      </form>
    </Notice>
  );
}
