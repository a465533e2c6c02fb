import { type BigIntStats, constants, fstatSync } from "node:fs";
import { access, lstat, readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { quotePath } from "../base/text.js";
import { cannotWrite, systemCode } from "./errors.js";

/** What an output path resolves to. A "file" is replaced, and a "device" (or pipe) is written to directly. */
type Destination =
  | { kind: "standard output" }
  | { kind: "device"; path: string }
  | { kind: "file"; path: string; mode: number | undefined };

/** The paths that /dev/stdout and its like resolve to. They name an open descriptor, even one of a regular file. */
const DESCRIPTOR = /^\/(?:dev|proc\/\d+)\/fd\/(\d+)$/;

export function describeOutput(path: string): string {
  return path === "-" ? "standard output" : quotePath(path);
}

function unlessMissing(error: unknown): undefined {
  if (systemCode(error) !== "ENOENT") throw error;
  return undefined;
}

/** Unlike `realpath`, this also follows a link to a file that does not exist yet. */
async function followLinks(path: string): Promise<string> {
  const folder = await realpath(dirname(path));
  const direct = join(folder, basename(path));
  if (DESCRIPTOR.test(direct) || !(await lstat(direct).catch(unlessMissing))?.isSymbolicLink()) return direct;
  const link = await readlink(direct);
  return followLinks(isAbsolute(link) ? link : folder + sep + link);
}

async function identify(path: string, standardDescriptor: number): Promise<BigIntStats> {
  return path === "-" ? fstatSync(standardDescriptor, { bigint: true }) : stat(path, { bigint: true });
}

async function refuseInputs(path: string, output: BigIntStats, inputs: readonly string[]): Promise<void> {
  for (const input of inputs) {
    // A missing input is reported when it is read.
    const found = await identify(input, 0).catch(() => undefined);
    if (found?.dev === output.dev && found.ino === output.ino) {
      const which = input === "-" ? "standard input" : `the input ${quotePath(input)}`;
      throw cannotWrite(describeOutput(path), `it is the same file as ${which}; choose another name`);
    }
  }
}

/** Resolves an output path, and refuses a folder, a read-only file or one of the `inputs`. */
export async function findDestination(path: string, inputs: readonly string[]): Promise<Destination> {
  const description = describeOutput(path);
  if (path === "") throw cannotWrite(description, "the name is empty; name a file");
  const existing = await identify(path, 1).catch(unlessMissing);
  if (existing?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) {
    throw cannotWrite(description, "it is a folder; name a file");
  }
  if (existing?.isFile()) await refuseInputs(path, existing, inputs);
  if (path === "-") return { kind: "standard output" };

  const target = await followLinks(path);
  const descriptor = DESCRIPTOR.exec(target)?.[1];
  if (descriptor === "1") return { kind: "standard output" };
  if (existing === undefined) return { kind: "file", path: target, mode: undefined };
  if (descriptor !== undefined || !existing.isFile()) return { kind: "device", path };

  // A rename would replace a read-only file without complaint, and `access` lets the superuser write anything.
  const mode = Number(existing.mode) & 0o777;
  if ((mode & 0o222) === 0) throw cannotWrite(description, "it is read-only; make it writable or choose another name");
  await access(target, constants.W_OK);
  return { kind: "file", path: target, mode };
}
