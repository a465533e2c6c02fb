/** The command `ui`: serves the page until it is interrupted. */

import open from "open";
import { invalidOption } from "../base/error.js";
import { quote, quotePath } from "../base/text.js";
import { startServer } from "../ui/server/start.js";

interface UiFlags {
  port?: string;
  folder?: string;
  open: boolean;
}

export async function uiCommand(data: string | undefined, { port, folder, open: opens }: UiFlags): Promise<void> {
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65_535))
    throw invalidOption(`--port must be a whole number from 0 to 65535, not ${quote(port)}`);
  if (folder === "") throw invalidOption("--folder must be a path, and is empty");
  const interrupted = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  const server = await startServer({ data, folder, port: port === undefined ? undefined : Number(port) });
  console.error("relddpm is running on this machine only. Open this address, and keep it to yourself:");
  console.log(server.url);
  console.error(`Your work is kept in ${quotePath(server.folder)}. Press Ctrl-C to stop.`);
  // Where there is no browser, the printed address serves.
  if (opens)
    open(server.ticketUrl).then(
      (browser) => browser.on("error", () => undefined),
      () => undefined,
    );
  await interrupted;
  await server.stop();
}
