/** The model file, as docs/formats.md describes it: a JSON header and raw weights, and nothing that can run. */
import { createHash } from "node:crypto";
import { open, stat } from "node:fs/promises";
import { z } from "zod";
import { RelddpmError } from "../base/error.js";
import { quote, quotePath } from "../base/text.js";
import { explainIssue } from "../base/validate.js";
import { TableModel, type TableSpec, tableSpecShape } from "../model/table-model.js";
import { sameShape, sizeOf } from "../tensor/graph.js";
import { readWholeFile } from "./files.js";

export const MODEL_VERSION = 1;
const MAGIC = Buffer.from("RELDDPM\0");
const PREAMBLE_BYTES = MAGIC.length + 8;
const CHECKSUM_BYTES = 32;

const tensorShape = z.strictObject({ name: z.string(), shape: z.array(z.int().min(0)) });
const headerShape = z.strictObject({
  tables: z.array(tableSpecShape.extend({ tensors: z.array(tensorShape) })).length(1),
});
type Tensors = z.infer<typeof tensorShape>[];

const checksum = (bytes: Uint8Array): Buffer => createHash("sha256").update(bytes).digest();

function tensorsOf(model: TableModel): Tensors {
  const parameters = model.isConstant ? {} : model.diffusion.denoiser.parameters;
  return Object.entries(parameters).map(([name, { shape }]) => ({ name, shape: [...shape] }));
}

export function encodeModel(tables: readonly TableModel[]): Uint8Array {
  // Passing the header through its shape puts its keys in one order, however the model was made.
  const described = headerShape.parse({
    tables: tables.map((model) => ({ ...model.spec, tensors: tensorsOf(model) })),
  });
  const header = Buffer.from(JSON.stringify(described));
  const preamble = Buffer.concat([MAGIC], PREAMBLE_BYTES);
  preamble.writeUInt32LE(MODEL_VERSION, MAGIC.length);
  preamble.writeUInt32LE(header.length, MAGIC.length + 4);
  const weights = tables.flatMap((model) => tensorsOf(model).map(({ name }) => model.weights[name]));
  const body = Buffer.concat([
    preamble,
    header,
    ...weights.map((values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength)),
  ]);
  return Buffer.concat([body, checksum(body)]);
}

/** Returns what is wrong with a table whose fields each have the right form, if anything. */
function findFault(spec: TableSpec, tensors: Tensors): string | undefined {
  const model = new TableModel(spec, {});
  const covered = model.codecs.flatMap((codec) => codec.columns);
  const madeUp = spec.standIns.map(({ column }) => column);
  if (new Set(madeUp).size < madeUp.length || madeUp.some((position) => position >= spec.columns.length)) {
    return "its made-up values do not match its columns";
  }
  if (new Set(covered).size < covered.length || covered.some((position) => position >= spec.columns.length)) {
    return "its codecs do not match its columns";
  }
  const expected = tensorsOf(model);
  const fits = (tensor: Tensors[number], i: number): boolean =>
    tensor.name === expected[i].name && sameShape(tensor.shape, expected[i].shape);
  return tensors.length === expected.length && tensors.every(fits)
    ? undefined
    : "its weights do not match its architecture";
}

/** `description` is what messages call the file. */
export function decodeModel(contents: Uint8Array, description: string): TableModel[] {
  const bytes = Buffer.from(contents.buffer, contents.byteOffset, contents.byteLength);
  const refuse = (message: string): RelddpmError => new RelddpmError("invalid_model", `${description} ${message}`);
  const damaged = (cause: string): RelddpmError =>
    refuse(`is damaged: ${cause}; restore it from a copy, or fit it again`);
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC))
    throw refuse('is not a relddpm model; make one with "relddpm fit"');
  if (bytes.length < PREAMBLE_BYTES + CHECKSUM_BYTES) throw damaged("it is cut short");
  const version = bytes.readUInt32LE(MAGIC.length);
  if (version > MODEL_VERSION) {
    throw refuse(`has format version ${version}, and this release reads up to ${MODEL_VERSION}; upgrade relddpm`);
  }
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  if (!checksum(body).equals(bytes.subarray(-CHECKSUM_BYTES))) throw damaged("it is cut short or was changed");

  let offset = PREAMBLE_BYTES + body.readUInt32LE(MAGIC.length + 4);
  let json: unknown;
  try {
    json = JSON.parse(body.toString("utf8", PREAMBLE_BYTES, offset));
  } catch {
    throw damaged("its header is not JSON");
  }
  const header = headerShape.safeParse(json);
  if (!header.success) throw damaged(explainIssue(header.error));
  const floats = header.data.tables.flatMap(({ tensors }) => tensors).reduce((n, { shape }) => n + sizeOf(shape), 0);
  if (offset + 4 * floats !== body.length) throw damaged("its size does not match its header");

  return header.data.tables.map(({ tensors, ...spec }) => {
    const fault = findFault(spec, tensors);
    if (fault) throw damaged(fault);
    const weights = tensors.map(({ name, shape }) => {
      const values = new Float32Array(sizeOf(shape));
      offset += body.copy(new Uint8Array(values.buffer), 0, offset);
      if (!values.every(Number.isFinite)) throw damaged(`the weights ${quote(name)} are not finite`);
      return [name, values];
    });
    return new TableModel(spec, Object.fromEntries(weights));
  });
}

export async function readModel(path: string): Promise<TableModel[]> {
  return decodeModel(await readWholeFile(path, "model"), quotePath(path));
}

/** Whether a regular file starts like a model. A file that cannot be read is left for its reader to explain. */
export async function isModelFile(path: string): Promise<boolean> {
  if (!(await stat(path).catch(() => undefined))?.isFile()) return false;
  const file = await open(path).catch(() => undefined);
  try {
    return (await file?.read(Buffer.alloc(MAGIC.length)))?.buffer.equals(MAGIC) ?? false;
  } finally {
    await file?.close();
  }
}
