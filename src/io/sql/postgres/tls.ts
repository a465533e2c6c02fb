/** The TLS parameters of a PostgreSQL URL, with the meanings that libpq and Prisma document. The pg package has others. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { invalidOption } from "../../../base/error.js";
import { quote } from "../../../base/text.js";
import { readWholeFile } from "../../files.js";

export const TLS_PARAMETERS = ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslaccept"];

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** The values of the pg package's own parameter `ssl`. */
const PG_MODES = new Map(Object.entries({ true: "verify-full", 1: "verify-full", false: "disable", 0: "disable" }));

/** The ways to connect, in the order in which they are tried. False is without TLS. */
export async function tlsAttempts(parameters: URLSearchParams): Promise<(ConnectionOptions | false)[]> {
  const setting = (name: string): string | undefined =>
    parameters.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const key = setting("sslkey");
  // To Prisma, `sslcert` is the root certificate. To libpq it is the client's, and then comes with a key.
  const [cert, named] = [key && setting("sslcert"), setting("sslrootcert") ?? (key ? undefined : setting("sslcert"))];
  const isSystem = named === "system";
  const ssl = parameters.get("ssl") ?? "";
  const stated = parameters.get("sslmode") || (PG_MODES.get(ssl) ?? ssl) || process.env.PGSSLMODE;
  const mode = stated || (isSystem ? "verify-full" : named ? "require" : "prefer");
  if (!MODES.includes(mode) && mode !== "no-verify")
    throw invalidOption(`the sslmode ${quote(mode)} is unknown; write one of ${MODES.join(", ")}`);
  if (isSystem && mode !== "verify-full")
    throw invalidOption(`sslrootcert=system is unsafe with sslmode=${mode}; write sslmode=verify-full, or no sslmode`);
  if (mode === "disable") return [false];

  const usual = join(homedir(), ".postgresql", "root.crt");
  const root = isSystem ? undefined : (named ?? (existsSync(usual) ? usual : undefined));
  const accept = parameters.get("sslaccept");
  const checksName = mode === "verify-full" || accept === "strict" || (mode === "verify-ca" && !root);
  const checksIssuer = root !== undefined && mode !== "no-verify" && accept !== "accept_invalid_certs";
  const tls: ConnectionOptions = {
    ...(root && { ca: await readWholeFile(root, "root certificate") }),
    ...(cert && { cert: await readWholeFile(cert, "certificate") }),
    ...(key && { key: await readWholeFile(key, "private key"), passphrase: setting("sslpassword") }),
    rejectUnauthorized: checksName || checksIssuer || mode === "verify-ca",
    ...(!checksName && { checkServerIdentity: () => undefined }),
  };
  if (accept === "strict") return [tls];
  return mode === "allow" ? [false, tls] : mode === "prefer" ? [tls, false] : [tls];
}
