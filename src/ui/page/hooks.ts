import { useEffect, useState } from "preact/hooks";
import type { JobDetails, JobState, Problem } from "../protocol.js";
import { callServer, problemIn } from "./client.js";

export interface Attempt {
  /** Never rejects: what goes wrong becomes the `problem`. */
  run: (work: () => Promise<unknown>) => Promise<void>;
  /** The handler for a form that runs this work. */
  onSubmit: (work: () => Promise<unknown>) => (event: Event) => void;
  isPending: boolean;
  problem?: Problem;
}

/** The state of the requests that one control makes. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<Pick<Attempt, "isPending" | "problem">>({ isPending: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ isPending: true });
    try {
      await work();
      setState({ isPending: false });
    } catch (error) {
      const isCancelled = error instanceof DOMException && error.name === "AbortError";
      setState({ isPending: false, problem: isCancelled ? undefined : problemIn(error) });
    }
  };
  const onSubmit: Attempt["onSubmit"] = (work) => (event) => {
    event.preventDefault();
    void run(work);
  };
  return { run, onSubmit, ...state };
}

/** Neither is there until the job is done and the server has answered. */
export function useJobDetails(job: JobState | undefined): { details?: JobDetails; problem?: Problem } {
  const [answer, setAnswer] = useState<{ id: string; details?: JobDetails; problem?: Problem }>();
  const id = job?.status === "done" ? job.id : undefined;
  useEffect(() => {
    if (id === undefined) return;
    let isCurrent = true;
    callServer("GET api/jobs/:id", { id }).then(
      (details) => isCurrent && setAnswer({ id, details }),
      (error: unknown) => isCurrent && setAnswer({ id, problem: problemIn(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [id]);
  return answer && answer.id === id ? answer : {};
}
