import type { ComponentChildren, VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import "./app.css";
import { Button, LinkButton } from "./components/button.js";
import { ErrorNotice } from "./components/notice.js";
import { ProgressBar } from "./components/progress.js";
import { EmptyState, Screen } from "./components/screen.js";
import { FirstReading, PasswordPrompt } from "./components/source-status.js";
import { linkTo, route } from "./route.js";
import { Complete } from "./screens/complete.js";
import { Fill } from "./screens/fill.js";
import { JudgeScreen } from "./screens/judge.js";
import { Open } from "./screens/open.js";
import { Rebalance } from "./screens/rebalance.js";
import { Steer } from "./screens/steer.js";
import { TakeAway } from "./screens/take/screen.js";
import { Train } from "./screens/train.js";
import { Understand } from "./screens/understand/screen.js";
import { type NavigationStep, Sidebar } from "./sidebar.js";
import { details, detailsProblem, isStopped, setup, source, workspace } from "./store.js";

const GROUPS: Record<string, NavigationStep[]> = {
  Prepare: [
    { name: "open", title: "Open", icon: "open", View: Open },
    { name: "understand", title: "Understand", icon: "table", View: Understand },
    { name: "train", title: "Train", icon: "train", View: Train },
  ],
  Generate: [
    { name: "steer", title: "Steer", icon: "steer", View: Steer },
    { name: "rebalance", title: "Rebalance", icon: "balance", View: Rebalance },
    { name: "fill", title: "Fill in", icon: "fill", View: Fill },
    { name: "complete", title: "Complete", icon: "complete", View: Complete },
  ],
  Finish: [
    { name: "judge", title: "Judge", icon: "shield", View: JudgeScreen },
    { name: "take", title: "Take away", icon: "download", View: TakeAway },
  ],
};
const STEPS = Object.values(GROUPS).flat();

/** A step's screen or, until the source has been read, why there is none. */
function StepScreen({ step: { name, title, View } }: { step: NavigationStep }): VNode | null {
  const opened = source.value;
  const [error] = useErrorBoundary();
  const instead = (content: ComponentChildren): VNode => (
    <Screen narrow title={title}>
      {content}
    </Screen>
  );
  if (error) {
    const remedy = `Your work is kept, and the other screens may still work. The error was: ${error}`;
    return instead(<ErrorNotice problem={{ cause: "This screen could not be drawn.", remedy }} />);
  }
  if (!workspace.value) return instead(null);
  if (name === "open" || details.value) return <View />;
  if (!opened) {
    const action = (
      <LinkButton look="primary" href={linkTo("open")}>
        Open data
      </LinkButton>
    );
    return instead(
      <EmptyState icon="open" title="Nothing is open yet" action={action}>
        Start with a file of your own, a database or one of the examples.
      </EmptyState>,
    );
  }
  if (detailsProblem.value) return instead(<ErrorNotice problem={detailsProblem.value} />);
  return instead(
    <div class="card">{opened.revision ? <ProgressBar phase="loading" /> : <FirstReading source={opened} />}</div>,
  );
}

function Banner(): VNode | null {
  if (isStopped.value) {
    const kept = setup.value ? `Your work is kept in ${setup.value.folder}. ` : "";
    const remedy = `${kept}Run "relddpm ui" again, and open the address that it prints.`;
    return <ErrorNotice problem={{ cause: "relddpm has stopped.", remedy }} />;
  }
  return source.value?.needsPassword ? <PasswordPrompt key={source.value.id} source={source.value} /> : null;
}

export function App(): VNode {
  const main = useRef<HTMLElement>(null);
  const step = STEPS.find(({ name }) => name === route.value) ?? STEPS[workspace.value?.opened ? 1 : 0];
  const shown = useRef(step);
  useEffect(() => {
    document.title = `${step.title} · relddpm`;
    if (shown.current === step) return;
    shown.current = step;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [step]);
  return (
    <div class="app">
      <Sidebar groups={GROUPS} current={step}>
        <div class="skip">
          <Button onClick={() => main.current?.focus()}>Skip to the screen</Button>
        </div>
      </Sidebar>
      <main ref={main} tabIndex={-1}>
        <div class="banners stack">
          <Banner />
        </div>
        <StepScreen key={step.name === "open" ? step.name : `${step.name} ${source.value?.id}`} step={step} />
      </main>
    </div>
  );
}
