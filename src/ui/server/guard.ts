/** Keeps other sites and other users of the machine away from the data. */

import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { UiError } from "../problem.js";

/** Charts set styles on their elements. Nothing comes from or goes to another origin. */
const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; " +
  "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** The report has no script. The sandbox gives it an origin of its own, however it is opened. */
export const REPORT_POLICY =
  "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; " +
  "frame-ancestors 'self'";

const HEADERS = {
  "Content-Security-Policy": PAGE_POLICY,
  "Cache-Control": "no-store",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();
const isSame = (a: string, b: string): boolean => timingSafeEqual(digestOf(a), digestOf(b));

/**
 * The token is the first part of every path. A cookie would not do, since a browser sends it to every port of the machine.
 * The ticket leads to the token once. A browser is started with it, because other users can list a process's arguments.
 */
export function createGuard(): { token: string; ticket: string; guard: MiddlewareHandler } {
  const [token, ticket] = [randomBytes(16).toString("hex"), randomBytes(16).toString("hex")];
  let isTicketValid = true;
  const guard: MiddlewareHandler = async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const [host = "", origin] = [context.req.header("Host"), context.req.header("Origin")];
    // A site can point its own name at 127.0.0.1, but not send another name. The port differs behind an SSH tunnel.
    if (!/^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(host) || (origin !== undefined && origin !== `http://${host}`))
      throw new UiError("forbidden", "this request comes from another site; open the address that relddpm ui printed");
    const { path } = context.req;
    // Browsers ask for this by themselves, and log a refusal as an error.
    if (path === "/favicon.ico") return context.body(null, 204);
    const [, first, rest] = path.split("/");
    if (isTicketValid && isSame(first, ticket)) isTicketValid = false;
    else if (!isSame(first, token)) {
      const cause = "this address lacks the token, which changes whenever relddpm ui starts";
      throw new UiError("forbidden", `${cause}; open the whole address that it printed in the terminal`);
    } else if (rest !== undefined) {
      await next();
      for (const [name, value] of Object.entries(HEADERS))
        if (!context.res.headers.has(name)) context.header(name, value);
      return;
    }
    return context.redirect(`/${token}/`);
  };
  return { token, ticket, guard };
}
