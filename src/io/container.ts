/** The binary layout of model and checkpoint files: signature, version, JSON header, raw floats and checksum. */
import { createHash } from "node:crypto";
import type { z } from "zod";
import { explainIssue } from "../base/validate.js";
import { peekHead } from "./files/signature.js";

const SIGNATURE_BYTES = 8;
const PREAMBLE_BYTES = SIGNATURE_BYTES + 8;
const CHECKSUM_BYTES = 32;

export interface ContainerFormat<Header> {
  /** Eight characters. */
  readonly signature: string;
  /** The newest version, which is the one that is written. */
  readonly version: number;
  readonly header: z.ZodType<Header>;
  /** How many floats follow a header. */
  floats(header: Header): number;
}

/** Builds the errors for a file of another kind, of a later version, or with damage. */
type ContainerErrors = Record<"foreign" | "newer" | "damaged", (cause: string) => Error>;

const checksum = (bytes: Uint8Array): Buffer => createHash("sha256").update(bytes).digest();

export function encodeContainer<Header>(
  format: ContainerFormat<Header>,
  header: unknown,
  arrays: readonly Float32Array[],
): Uint8Array {
  // Passing the header through its shape puts its keys in one order, however it was made.
  const json = Buffer.from(JSON.stringify(format.header.parse(header)));
  const preamble = Buffer.concat([Buffer.from(format.signature)], PREAMBLE_BYTES);
  preamble.writeUInt32LE(format.version, SIGNATURE_BYTES);
  preamble.writeUInt32LE(json.length, SIGNATURE_BYTES + 4);
  const body = Buffer.concat([
    preamble,
    json,
    ...arrays.map((values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength)),
  ]);
  return Buffer.concat([body, checksum(body)]);
}

/** `next` returns the next `count` floats of the file. */
export function decodeContainer<Header>(
  format: ContainerFormat<Header>,
  contents: Uint8Array,
  { foreign, newer, damaged }: ContainerErrors,
): { version: number; header: Header; next(count: number): Float32Array } {
  const bytes = Buffer.from(contents.buffer, contents.byteOffset, contents.byteLength);
  if (bytes.toString("latin1", 0, SIGNATURE_BYTES) !== format.signature) throw foreign("is another kind of file");
  if (bytes.length < PREAMBLE_BYTES + CHECKSUM_BYTES) throw damaged("it is cut short");
  const version = bytes.readUInt32LE(SIGNATURE_BYTES);
  if (version > format.version) {
    throw newer(`has format version ${version}, and this release reads up to ${format.version}; upgrade relddpm`);
  }
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  if (!checksum(body).equals(bytes.subarray(-CHECKSUM_BYTES))) throw damaged("it is cut short or was changed");

  let offset = PREAMBLE_BYTES + body.readUInt32LE(SIGNATURE_BYTES + 4);
  let json: unknown;
  try {
    json = JSON.parse(body.toString("utf8", PREAMBLE_BYTES, offset));
  } catch {
    throw damaged("its header is not JSON");
  }
  const header = format.header.safeParse(json);
  if (!header.success) throw damaged(explainIssue(header.error));
  if (offset + 4 * format.floats(header.data) !== body.length) throw damaged("its size does not match its header");
  return {
    version,
    header: header.data,
    next(count) {
      const values = new Float32Array(count);
      offset += body.copy(new Uint8Array(values.buffer), 0, offset);
      return values;
    },
  };
}

/** Whether a regular file starts with a signature. False if it cannot be read, which its reader will report. */
export async function hasSignature(path: string, signature: string): Promise<boolean> {
  return (await peekHead(path)).toString("latin1", 0, SIGNATURE_BYTES) === signature;
}
