import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Recipe } from "../../../protocol.js";
import { fileUrl } from "../../client.js";
import { Button, LinkButton } from "../../components/button.js";
import { Notice } from "../../components/notice.js";
import { someOf } from "../../format.js";
import { source } from "../../store.js";

export function Commands({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  // If the browser refuses, the button does not say "Copied", and the text can still be selected.
  const copy = (): unknown =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => undefined,
    );
  const passwords = [...new Set(text.match(/(?<=\$\{)(?:DATABASE|TARGET)_PASSWORD/g))];
  return (
    <>
      <div class="commands">
        <pre>{text}</pre>
        <Button look="quiet" icon={copied === text ? "check" : "copy"} aria-live="polite" onClick={copy}>
          {copied === text ? "Copied" : "Copy"}
          <span class="unseen"> {label}</span>
        </Button>
      </div>
      {passwords.length > 0 && (
        <p class="aside">First set {someOf(passwords)} in your shell, spelt as in the URL. No password is stored.</p>
      )}
    </>
  );
}

/** Where the commands expect the data. Only what was dropped is named without its place. */
function describeFolder(hasFiles: boolean): string {
  const { origin, name = "", isFolder } = source.value ?? {};
  const data = origin !== "upload" ? [] : isFolder ? `your files in a subfolder called “${name}”` : name;
  const needed = [data, hasFiles ? "the files below" : []].flat();
  return needed.length > 0 ? `Run this in a folder that holds ${someOf(needed)}.` : "Run this in a terminal.";
}

function saveText(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function RecipeCard({
  job,
  recipe: { commands, files, config, caveat },
}: {
  job: string;
  recipe: Recipe;
}): VNode {
  return (
    <section class="card stack tight">
      <h2>Repeat it without this page</h2>
      <p class="faint">{describeFolder(files.length > 0)}</p>
      <Commands label="the commands" text={commands.join("\n")} />
      {caveat && <Notice tone="info">{caveat}</Notice>}
      <div class="row">
        {files.map(({ name, text }) => (
          <Button key={name} icon="download" onClick={() => saveText(name, text)}>
            {name}
          </Button>
        ))}
      </div>
      <details>
        <summary>The last step as a config file</summary>
        <div class="stack tight">
          <Commands label="the command for the config" text={config.command} />
          <div class="row">
            <LinkButton icon="download" href={fileUrl(job, "config")} download>
              {config.name}
            </LinkButton>
          </div>
        </div>
      </details>
    </section>
  );
}
