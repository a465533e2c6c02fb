/** The server's state, which every tab follows, and the source that this tab looks at. */
import { computed, effect, signal } from "@preact/signals";
import type {
  Activity,
  ItemReference,
  JobCommand,
  JobRequest,
  JobState,
  Problem,
  SourceDetails,
  UiSetup,
  WorkspaceState,
} from "../protocol.js";
import { callServer, problemIn } from "./client.js";
import { withLabels } from "./labels.js";

export const setup = signal<UiSetup>();
export const workspace = signal<WorkspaceState>();
export const isStopped = signal(false);

const chosenSource = signal(sessionStorage.getItem("source"));

export function chooseSource(id: string): void {
  chosenSource.value = id;
  sessionStorage.setItem("source", id);
}

export const source = computed(() => {
  const { sources = [], opened } = workspace.value ?? {};
  return sources.find(({ id }) => id === (chosenSource.value ?? opened)) ?? sources.at(-1);
});

/** The jobs on the source, with the oldest first. */
export const jobs = computed(
  () => workspace.value?.jobs.filter((job) => job.request.source === source.value?.id) ?? [],
);

export const latestJob = (command: JobCommand): JobState | undefined =>
  jobs.value.findLast(({ request }) => request.command === command);

export const isBusy = (activity: Activity | undefined): boolean =>
  activity?.status === "waiting" || activity?.status === "running";

/** The latest training that succeeded. */
export const training = computed(() =>
  jobs.value.findLast(({ request, status }) => request.command === "fit" && status === "done"),
);

/** The source, if it is a model, or else that of the latest training. */
export const model = computed((): ItemReference | undefined =>
  source.value?.isModel ? { source: source.value.id } : training.value && { job: training.value.id },
);

/** Whether the model lacks a later correction. The server then makes no rows with it. */
export const isModelOutdated = computed(() => training.value?.isOutdated ?? false);

/** A message of the library with its options named as the page names them. */
export const inPageTerms = (message: string): string =>
  withLabels(message, Object.values(setup.value?.options ?? {}).flat());

const fetched = signal<{ id: string; details?: SourceDetails; problem?: Problem }>();
const fetchedForSource = computed(() => (fetched.value?.id === source.value?.id ? fetched.value : undefined));

/** Those of the source's last inspection that succeeded. */
export const details = computed(() => fetchedForSource.value?.details);
export const detailsProblem = computed(() => fetchedForSource.value?.problem);

function followDetails(): void {
  const [id, revision] = [computed(() => source.value?.id), computed(() => source.value?.revision)];
  effect(() => {
    const wanted = id.value;
    if (wanted === undefined || !revision.value) return;
    let isCurrent = true;
    callServer("GET api/sources/:id", { id: wanted })
      .then(
        (reply) => ({ details: reply }),
        (error: unknown) => ({ problem: problemIn(error) }),
      )
      .then((outcome) => {
        if (isCurrent) fetched.value = { id: wanted, ...outcome };
      });
    return () => {
      isCurrent = false;
    };
  });
}

/** Follows the server while the tab is in view: a browser keeps only six connections to it, for all tabs together. */
export function followServer(): void {
  let events: EventSource | undefined;
  const markStopped = (): void => {
    isStopped.value = true;
  };
  const follow = (): void => {
    events?.close();
    if (document.hidden && workspace.value) return;
    events = new EventSource("api/events");
    events.onerror = markStopped;
    events.onmessage = ({ data }) => {
      isStopped.value = false;
      workspace.value = JSON.parse(data);
    };
  };
  callServer("GET api/setup", {}).then((reply) => {
    setup.value = reply;
    document.addEventListener("visibilitychange", follow);
    follow();
  }, markStopped);
  followDetails();
}

/** Starts a job on the source. */
export function startJob(request: Omit<JobRequest, "source">): Promise<JobState> {
  return callServer("POST api/jobs", { body: { source: source.value?.id ?? "", ...request } });
}
