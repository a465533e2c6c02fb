/** Keeps rows out of a database that is open as real data. A model does not know the server that it was fitted on. */

import type { Run } from "../base/run.js";
import { quotePath, withoutPassword } from "../base/text.js";
import { cannotWrite } from "../io/errors.js";
import { loadEngine } from "../io/sql/engines.js";
import { explainSqlError } from "../io/sql/errors.js";
import { isMysqlUrl } from "../io/sql/mysql/url.js";
import { UiError } from "./problem.js";

/** Whether two URLs may name one database, for all that can be told without asking their servers. */
export function mayBeSame(...urls: [string, string]): boolean {
  const [a, b] = urls.map((url) => URL.parse(withoutPassword(url))?.pathname.slice(1).toLowerCase());
  return isMysqlUrl(urls[0]) === isMysqlUrl(urls[1]) && (!a || !b || a === b);
}

export function cannotTellApart(server: string): UiError {
  const cause = `this may be the same database as ${quotePath(server)}, which is open as real data and cannot be reached`;
  return new UiError("cannot_write", `${cause}; connect to that again, or remove it from the workspace`);
}

/** An engine refuses a target that is one of its inputs under any URL, but only if it can reach that input. */
export async function refuseRealServers(target: string, servers: readonly string[], run: Run): Promise<void> {
  const engine = await loadEngine(target);
  for (const server of servers.filter((each) => mayBeSame(each, target))) {
    const source = await engine.openSource(server, run).catch(() => Promise.reject(cannotTellApart(server)));
    await source.close();
  }
  try {
    await (await engine.openTarget(target, servers, run)).close();
  } catch (error) {
    throw explainSqlError(error, cannotWrite, target);
  }
}
