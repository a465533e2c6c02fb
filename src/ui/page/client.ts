/** Requests to the server, whose routes are relative to the page. */
import type { FileRole, Problem, Routes } from "../protocol.js";

class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function ownProblem(cause: string, remedy: string, code: Problem["code"] = "crashed"): Problem {
  return { code, cause, remedy, message: `${cause} ${remedy}` };
}

const unreachable = (): Refusal =>
  new Refusal(ownProblem("relddpm does not answer.", "Check that it still runs in your terminal, and try again."));

/** What to tell the user of an error that a request threw. */
export function problemIn(error: unknown): Problem {
  return error instanceof Refusal ? error.problem : ownProblem(String(error), "Reload the page, and try again.");
}

/** Rejects unless the status is one of success. */
export async function send(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch((error: unknown) => {
    throw init?.signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  throw await response.json().then((problem: Problem) => new Refusal(problem), unreachable);
}

export const jsonBody = (body: unknown): RequestInit => ({
  body: JSON.stringify(body),
  headers: { "content-type": "application/json" },
});

type Parts<Route extends keyof Routes> = (Route extends `${string}:id${string}` ? { id: string } : unknown) &
  Omit<Routes[Route], "reply">;

export async function callServer<Route extends keyof Routes>(
  route: Route,
  parts: Parts<Route>,
): Promise<Routes[Route]["reply"]> {
  const { id = "", body } = parts as { id?: string; body?: unknown };
  const [method, path] = route.split(" ");
  const content = body ? jsonBody(body) : {};
  return (await send(path.replace(":id", id), { method, ...content })).json();
}

export const fileUrl = (job: string, role: FileRole): string => `api/jobs/${job}/files/${role}`;

/** Streams a file to the server, and gives the id of the upload. Unlike `fetch`, XMLHttpRequest tells its progress. */
export function uploadFile(file: File, signal: AbortSignal, onProgress: (bytes: number) => void): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `api/uploads?name=${encodeURIComponent(file.name)}`);
    request.setRequestHeader("content-type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onload = () => {
      if (request.status < 400) resolve(request.response.upload);
      else reject(request.response ? new Refusal(request.response) : unreachable());
    };
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
