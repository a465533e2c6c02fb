import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Problem } from "../../../protocol.js";
import { Button } from "../../components/button.js";
import { ErrorNotice } from "../../components/notice.js";
import { lastChange, undoOfChange } from "../../corrections.js";
import { source } from "../../store.js";

export const changeProblem = (): Problem | undefined =>
  lastChange.value?.problem ?? (source.value?.status === "failed" ? source.value.problem : undefined);

/** Whether the problem stands beside its cause, so that the screen need not show it too. */
const isShownInPlace = signal(false);

function ChangeError(): VNode {
  const undo = source.value?.status === "failed" ? undoOfChange() : undefined;
  return <ErrorNotice problem={changeProblem()}>{undo && <Button onClick={undo}>Undo the change</Button>}</ErrorNotice>;
}

/** Why the latest change failed, if the control of this `place` made it. */
export function ProblemAt({ place }: { place: string }): VNode | null {
  const isHere = lastChange.value?.place === place && changeProblem() !== undefined;
  useLayoutEffect(() => {
    if (!isHere) return;
    isShownInPlace.value = true;
    return () => {
      isShownInPlace.value = false;
    };
  }, [isHere]);
  return isHere ? <ChangeError /> : null;
}

/** Why the latest change failed, if its control is not in view. */
export function ProblemElsewhere(): VNode | null {
  return isShownInPlace.value ? null : <ChangeError />;
}
