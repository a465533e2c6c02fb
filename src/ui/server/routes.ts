/** The routes that `protocol.ts` declares. */

import { once } from "node:events";
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { stream, streamSSE } from "hono/streaming";
import { z } from "zod";
import { parseJson, validate } from "../../base/validate.js";
import { reading } from "../../io/errors.js";
import { UiError } from "../problem.js";
import type { PreviewEvent } from "../protocol.js";
import { attachment, download, streamOf } from "./downloads.js";
import { REPORT_POLICY } from "./guard.js";
import { itemReferenceShape, type Jobs } from "./jobs.js";
import type { Previews } from "./previews.js";
import { recipeOf } from "./recipe.js";
import { describeSetup, JOB_COMMANDS } from "./setup.js";
import type { Sources } from "./sources.js";
import type { StoredJob, UiWorkspace } from "./workspace.js";

export interface Services {
  workspace: UiWorkspace;
  sources: Sources;
  jobs: Jobs;
  previews: Previews;
}

type Env = { Bindings: HttpBindings };

const LARGEST_BODY = 4_000_000;
/** The least time between two states that a page is sent. */
const EVENT_MS = 100;

const options = z.record(z.string(), z.unknown());
const uploads = z.array(z.string().regex(/^[\da-f]+$/)).min(1);
const SHAPES = {
  open: z.union([
    z.strictObject({ uploads, name: z.string().optional(), options: options.optional() }),
    z.strictObject({ url: z.string(), options: options.optional() }),
    z.strictObject({ example: z.string(), options: options.optional() }),
  ]),
  update: z.strictObject({ options: options.optional(), url: z.string().optional() }),
  job: z.strictObject({
    command: z.enum(JOB_COMMANDS),
    source: z.string(),
    input: itemReferenceShape.optional(),
    options,
    isRepeat: z.boolean().optional(),
    format: z.string().optional(),
    isTested: z.boolean().optional(),
    target: z.strictObject({ url: z.string(), confirmed: z.boolean() }).optional(),
  }),
  preview: z.strictObject({ model: itemReferenceShape, options }),
};

/** The request stays open if its reader leaves early, so that the refusal can still be sent. */
const bytesOf = (context: Context<Env>): AsyncIterable<Buffer> =>
  context.env.incoming.iterator({ destroyOnReturn: false });

async function bodyOf<Shape extends z.ZodType>(context: Context<Env>, shape: Shape): Promise<z.output<Shape>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytesOf(context)) {
    size += chunk.length;
    if (size > LARGEST_BODY) throw new UiError("too_large", `the request is over ${LARGEST_BODY / 1e6} MB; send less`);
    chunks.push(chunk);
  }
  const json = parseJson(Buffer.concat(chunks).toString(), "invalid_option", "the request", "reload the page");
  return validate(shape, json, "invalid_option", "the request");
}

function fileOf(job: StoredJob, role: string): StoredJob["files"][number] {
  const file = job.files.find((each) => each.role === role);
  if (file) return file;
  throw new UiError("not_found", "this job has given no such file; wait until it is done, or run it again");
}

const readKept = (path: string): Promise<string> => reading("a file of the workspace", () => readFile(path, "utf8"));

export function apiRoutes({ workspace, sources, jobs, previews }: Services): Hono<Env> {
  const api = new Hono<Env>();
  const setup = describeSetup(workspace.folder);
  const sourceReply = (context: Context, id: string): Response =>
    context.json(workspace.state.sources.find((source) => source.id === id));
  const jobReply = (context: Context, id: string): Response =>
    context.json(workspace.state.jobs.find((job) => job.id === id));

  api.get("/setup", (context) => context.json(setup));
  api.get("/workspace", (context) => context.json(workspace.state));
  api.get("/events", (context) =>
    streamSSE(context, async (events) => {
      const closed = new AbortController();
      events.onAbort(() => closed.abort());
      // Changes that come while a state is under way are sent as one, so a slow page builds up no backlog.
      while (!closed.signal.aborted) {
        const changed = once(workspace, "change", { signal: closed.signal }).catch(() => undefined);
        await events.writeSSE({ data: JSON.stringify(workspace.state), retry: 1000 });
        await Promise.all([changed, setTimeout(EVENT_MS)]);
      }
    }),
  );
  api.delete("/workspace", async (context) => {
    const removals = [jobs.remove(workspace.jobs), ...workspace.sources.map((source) => sources.remove(source))];
    await Promise.all([...removals, previews.stop()]);
    await workspace.sweep();
    return context.json(workspace.state);
  });

  api.post("/uploads", async (context) => {
    const size = Number(context.req.header("Content-Length") ?? 0);
    return context.json({
      upload: await sources.uploads.receive(context.req.query("name") ?? "", bytesOf(context), size),
    });
  });
  api.post("/sources", async (context) =>
    sourceReply(context, (await sources.open(await bodyOf(context, SHAPES.open))).id),
  );
  api.put("/sources/:id", async (context) => {
    const change = await bodyOf(context, SHAPES.update);
    return sourceReply(context, sources.update(workspace.source(context.req.param("id")), change).id);
  });
  api.put("/sources/:id/drafts/:name", async (context) => {
    const draft = await bodyOf(context, z.unknown());
    const source = workspace.source(context.req.param("id"));
    source.drafts = { ...source.drafts, [context.req.param("name")]: draft };
    workspace.changed();
    return sourceReply(context, source.id);
  });
  api.get("/sources/:id", async (context) => {
    const { id, revision } = workspace.source(context.req.param("id"));
    if (revision === 0)
      throw new UiError("not_found", "this data has not been read; wait for that, or correct what failed");
    return context.body(await readKept(workspace.placeOf("sources", id).details), 200, {
      "Content-Type": "application/json",
    });
  });
  api.delete("/sources/:id", async (context) => {
    const source = workspace.source(context.req.param("id"));
    const own = workspace.jobs.filter(({ request }) => request.source === source.id);
    await Promise.all([jobs.remove(own), sources.remove(source)]);
    return context.json(workspace.state);
  });

  api.post("/jobs", async (context) => jobReply(context, jobs.submit(await bodyOf(context, SHAPES.job)).id));
  api.get("/jobs/:id", async (context) => {
    const job = workspace.job(context.req.param("id"));
    fileOf(job, "config");
    const details = JSON.parse(await readKept(workspace.placeOf("jobs", job.id).details));
    return context.json({ ...details, recipe: recipeOf(job.steps) });
  });
  api.post("/jobs/:id/cancel", async (context) => {
    const job = workspace.job(context.req.param("id"));
    await jobs.cancel(job);
    return jobReply(context, workspace.job(job.id).id);
  });
  api.delete("/jobs/:id", async (context) => {
    const ids = context.req.param("id").split(",");
    await jobs.remove(ids.map((id) => workspace.job(id)));
    return context.json(workspace.state);
  });
  api.get("/jobs/:id/files/:role", (context) => {
    const job = workspace.job(context.req.param("id"));
    const { role, name, bytes } = fileOf(job, context.req.param("role"));
    if (role === "config") return attachment(name, recipeOf(job.steps).config.text);
    return download(join(workspace.placeOf("jobs", job.id).files, name), bytes);
  });
  api.get("/jobs/:id/report", (context) => {
    const job = workspace.job(context.req.param("id"));
    const page = createReadStream(join(workspace.placeOf("jobs", job.id).files, fileOf(job, "report").name));
    const headers = { "Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": REPORT_POLICY };
    return context.body(streamOf(page), 200, headers);
  });

  api.post("/preview", async (context) => {
    const given = previews.prepare(await bodyOf(context, SHAPES.preview));
    context.header("Content-Type", "application/x-ndjson");
    return stream(context, async (lines) => {
      const closed = new AbortController();
      lines.onAbort(() => closed.abort());
      const send = (event: PreviewEvent): Promise<unknown> => lines.writeln(JSON.stringify(event));
      await send(await previews.run(given, closed.signal, (progress) => send({ type: "progress", ...progress })));
    });
  });
  return api;
}
