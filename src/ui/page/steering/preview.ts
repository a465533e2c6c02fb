/** Rows that follow the steering as it changes. */
import { type ReadonlySignal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Progress } from "../../../base/run.js";
import type { PreviewEvent, PreviewRequest, PreviewResult, Problem } from "../../protocol.js";
import { jsonBody, ownProblem, problemIn, send } from "../client.js";

/** How long to wait for a further change, in milliseconds. Half-typed text is mostly wrong. A single click never waits. */
const PAUSE = { dragging: 80, typing: 400 };

export interface Preview {
  /** The latest that succeeded. It stays while a newer request is under way, and when that fails. */
  result?: PreviewResult;
  /** Whether `result` answers the present request. */
  isCurrent: boolean;
  /** A signal, so that a step draws only the progress bar again. */
  progress: ReadonlySignal<Progress | undefined>;
  problem?: Problem;
  retry: () => void;
}

async function* eventsOf(request: string, signal: AbortSignal): AsyncGenerator<PreviewEvent> {
  const { body } = await send("api/preview", { method: "POST", signal, ...jsonBody(JSON.parse(request)) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

const interrupted = (): Problem =>
  ownProblem("The preview was interrupted.", "Another tab may have asked for one. Try again.");

/** A new request cancels the one before it, and so does leaving the screen. */
export function usePreview(wanted: PreviewRequest): Preview {
  const request = JSON.stringify(wanted);
  const [tries, setTries] = useState(0);
  const [answer, setAnswer] = useState<{ request: string; result: PreviewResult }>();
  const [shownProblem, setProblem] = useState<Problem>();
  const progress = useSignal<Progress | undefined>(undefined);
  const changedAt = useRef(-Infinity);
  useLayoutEffect(() => {
    const stop = new AbortController();
    const follow = async (): Promise<void> => {
      let problem: Problem | undefined = interrupted();
      try {
        for await (const event of eventsOf(request, stop.signal)) {
          if (stop.signal.aborted) return;
          if (event.type === "progress") progress.value = event;
          if (event.type === "problem") problem = event.problem;
          if (event.type === "result") {
            setAnswer({ request, result: event });
            problem = undefined;
          }
        }
      } catch (error) {
        problem = problemIn(error);
      }
      if (!stop.signal.aborted) setProblem(problem);
    };
    setProblem(undefined);
    progress.value = undefined;
    const isTyping = document.activeElement?.matches("textarea, input[type=text]");
    const isDragging = performance.now() - changedAt.current < PAUSE.dragging;
    changedAt.current = performance.now();
    const timer = isTyping || isDragging ? setTimeout(follow, isTyping ? PAUSE.typing : PAUSE.dragging) : void follow();
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [request, tries]);
  return {
    result: answer?.result,
    isCurrent: answer?.request === request,
    progress,
    problem: shownProblem,
    retry: () => setTries(tries + 1),
  };
}
