/** Starts and stops the server of `relddpm ui`. */

import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { invalidOption } from "../../base/error.js";
import { systemCode, withCleanup } from "../../io/errors.js";
import { toProblem, UiError } from "../problem.js";
import type { Problem } from "../protocol.js";
import { createGuard } from "./guard.js";
import { Jobs } from "./jobs.js";
import { Previews } from "./previews.js";
import { apiRoutes, type Services } from "./routes.js";
import { Sources } from "./sources.js";
import { UiWorkspace } from "./workspace.js";

export interface ServerSettings {
  /** A path or URL to open. */
  data?: string;
  /** 0 is any free one. Default: the usual one or, if that is taken, any free one. */
  port?: number;
  folder?: string;
}

export interface RunningServer {
  url: string;
  /** Leads to `url`, but only once. */
  ticketUrl: string;
  folder: string;
  /** Resolves once no child process is left. */
  stop(): Promise<void>;
}

const USUAL_PORT = 7335;
const STATUSES: Partial<Record<Problem["code"], 403 | 404 | 413 | 500>> = {
  forbidden: 403,
  not_found: 404,
  too_large: 413,
  crashed: 500,
};

function createApp(services: Services, token: string, guard: MiddlewareHandler): Hono {
  const root = fileURLToPath(new URL("../page", import.meta.url));
  return new Hono()
    .use(guard)
    .route(`/${token}/api`, apiRoutes(services))
    .get(`/${token}/*`, serveStatic({ root, rewriteRequestPath: (path) => path.slice(token.length + 1) }))
    .all("*", () => Promise.reject(new UiError("not_found", "there is nothing at this address; reload the page")))
    .onError((error, context) => {
      // A page that leaves in the middle of a request is no defect.
      if (systemCode(error) === "ECONNRESET") return context.body(null, 400);
      const problem = toProblem(error);
      const status = STATUSES[problem.code] ?? 400;
      const isVisit = context.req.header("Accept")?.includes("text/html");
      return isVisit
        ? context.text(`${problem.cause}\n${problem.remedy ?? ""}`, status)
        : context.json(problem, status);
    });
}

async function listen(server: Server, port: number | undefined): Promise<number> {
  try {
    await once(server.listen(port ?? USUAL_PORT, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (port === undefined) return listen(server, 0);
    const cause =
      systemCode(error) === "EADDRINUSE" ? "is taken by another program" : `cannot be used (${systemCode(error)})`;
    throw invalidOption(`port ${port} ${cause}; name another with --port, or leave that out`, error);
  }
}

export async function startServer({ data, port: wanted, folder }: ServerSettings): Promise<RunningServer> {
  const workspace = await UiWorkspace.open(resolve(folder ?? join(homedir(), ".relddpm", "ui")));
  const sources = new Sources(workspace);
  const jobs = new Jobs(workspace, sources);
  const previews = new Previews(workspace, jobs);
  const { token, ticket, guard } = createGuard();
  const app = createApp({ workspace, sources, jobs, previews }, token, guard);
  // A large upload may take longer than Node's limit for a request.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 120_000 }, getRequestListener(app.fetch));
  const stop = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await Promise.all([sources.stop(), jobs.stop(), previews.stop()]);
    await workspace.close();
  };
  return withCleanup(stop, async () => {
    const origin = `http://127.0.0.1:${await listen(server, wanted)}`;
    if (data !== undefined) workspace.opened = (await sources.openArgument(data)).id;
    return { url: `${origin}/${token}/`, ticketUrl: `${origin}/${ticket}`, folder: workspace.folder, stop };
  });
}
