import { RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";

type Explanations = Readonly<Record<string, string>>;

const EITHER_WAY: Explanations = {
  EISDIR: "it is a folder; name a file",
  ENOTDIR: "a part of its path is a file and not a folder; check the path",
  ENAMETOOLONG: "the name is too long; choose a shorter one",
  ELOOP: "its symbolic links form a loop; mend or remove them",
  ERR_INVALID_ARG_VALUE: "the name holds a character that no file name can; check the path",
};

const READING: Explanations = {
  ...EITHER_WAY,
  ENOENT: "there is no such file; check the path",
  EACCES: "permission is denied; make the file readable",
  EPERM: "permission is denied; make the file readable",
  ERR_FS_FILE_TOO_LARGE: "it is larger than 2 GB; check that it is the right file",
};

const WRITING: Explanations = {
  ...EITHER_WAY,
  ENOENT: "its folder does not exist; create the folder or choose another",
  EACCES: "the file or its folder is read-only; change the permissions or choose another place",
  EPERM: "the file or its folder is read-only; change the permissions or choose another place",
  EROFS: "the file system is read-only; choose another place",
  ENOSPC: "the disk is full; free some space or choose another place",
  EDQUOT: "the disk quota is used up; free some space or choose another place",
  EFBIG: "it would be larger than a file may be here; choose another place",
};

/** The code of an error from the operating system, such as "ENOENT". */
export function systemCode(error: unknown): string | undefined {
  if (!(error instanceof Error) || error instanceof RelddpmError) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function cannotRead(description: string, reason: string, cause?: unknown): RelddpmError {
  return new RelddpmError("cannot_read", `cannot read ${description}: ${reason}`, { cause });
}

export function cannotWrite(description: string, reason: string, cause?: unknown): RelddpmError {
  return new RelddpmError("cannot_write", `cannot write ${description}: ${reason}`, { cause });
}

/** Gives an error from the operating system its cause and remedy. Any other error is returned as it is. */
function explained(error: unknown, description: string, explanations: Explanations, fault: typeof cannotRead): unknown {
  const code = systemCode(error);
  if (code === undefined) return error;
  return fault(description, explanations[code] ?? printable((error as Error).message), error);
}

/** Runs `work`, and turns an error from the operating system into "cannot_read" with cause and remedy. */
export function reading<T>(description: string, work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(explained(error, description, READING, cannotRead)));
}

/** Runs `work`, and turns an error from the operating system into "cannot_write" with cause and remedy. */
export function writing<T>(description: string, work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(explained(error, description, WRITING, cannotWrite)));
}

/** Like `reading`, for a stream. */
export async function* readingEach<T>(description: string, items: AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (error) {
    throw explained(error, description, READING, cannotRead);
  }
}

/** Runs `work`. If it fails, `cleanUp` runs before the error is passed on. */
export async function withCleanup<T>(cleanUp: () => unknown, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await cleanUp();
    throw error;
  }
}
