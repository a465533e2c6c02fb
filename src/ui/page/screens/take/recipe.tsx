import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Recipe } from "../../../protocol.js";
import { fileUrl } from "../../client.js";
import { Button, LinkButton } from "../../components/button.js";
import { Notice } from "../../components/notice.js";

function Commands({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  // If the browser refuses, the button does not say "Copied", and the text can still be selected.
  const copy = (): unknown =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => undefined,
    );
  return (
    <div class="commands">
      <pre>{text}</pre>
      <Button look="quiet" icon={copied === text ? "check" : "copy"} aria-live="polite" onClick={copy}>
        {copied === text ? "Copied" : "Copy"}
        <span class="unseen"> {label}</span>
      </Button>
    </div>
  );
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
      <p class="faint">Run this in a folder that holds your data{files.length > 0 && ", and the files below"}.</p>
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
