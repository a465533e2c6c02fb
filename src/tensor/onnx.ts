/** Writes a traced graph as an ONNX model. The field numbers are those of onnx.proto. */
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { type Attributes, inOrder, type Named, type Shape, type Tensor } from "./graph.js";

const IR_VERSION = 8;
const OPERATOR_SET = 17;
const FLOAT = 1;
const INT64 = 7;
const ATTRIBUTE_INT = 2;
const ATTRIBUTE_INTS = 7;

/** A field's number and value. A list of fields is a nested message. */
type Field = readonly [number, number | string | Uint8Array | readonly Field[]];

function writeMessage(writer: BinaryWriter, fields: readonly Field[]): BinaryWriter {
  for (const [id, value] of fields) {
    writer.tag(id, typeof value === "number" ? WireType.Varint : WireType.LengthDelimited);
    if (typeof value === "number") writer.int64(value);
    else if (typeof value === "string") writer.string(value);
    else if (value instanceof Uint8Array) writer.bytes(value);
    else writeMessage(writer.fork(), value).join();
  }
  return writer;
}

function repeated(id: number, values: readonly Field[1][]): Field[] {
  return values.map((value) => [id, value]);
}

const field = (id: number, value: Field[1]): Field => [id, value];

function valueInfo(name: string, shape: Shape): Field[] {
  const dimensions = shape.map((length) => field(1, [field(1, length)]));
  return [field(1, name), field(2, [field(1, [field(1, FLOAT), field(2, dimensions)])])];
}

function initializer(name: string, shape: Shape, data: Float32Array | BigInt64Array): Field[] {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const type = data instanceof Float32Array ? FLOAT : INT64;
  return [...repeated(1, shape), field(2, type), field(8, name), field(9, bytes)];
}

function node(operator: string, inputs: readonly string[], output: string, attributes: Attributes = {}): Field[] {
  const encoded = Object.entries(attributes).map(([name, value]) =>
    typeof value === "number"
      ? [field(1, name), field(3, value), field(20, ATTRIBUTE_INT)]
      : [field(1, name), ...repeated(8, value), field(20, ATTRIBUTE_INTS)],
  );
  return [...repeated(1, inputs), field(2, output), field(4, operator), ...repeated(5, encoded)];
}

export const inputName = (name: string): string => `in:${name}`;
export const outputName = (name: string): string => `out:${name}`;

/** Encodes the graph behind the outputs. `used` names the inputs that they depend on: only those are declared. */
export function encodeOnnx(inputs: Named<Tensor>, outputs: Named<Tensor>): { bytes: Uint8Array; used: string[] } {
  const given = new Map(Object.entries(inputs).map(([name, tensor]) => [tensor, name]));
  // An operator writes straight into the output that it yields, which saves a copy.
  const yielded = Object.entries(outputs).filter(([, tensor]) => tensor.kind === "operator");
  const names = new Map(yielded.map(([name, tensor]) => [tensor, outputName(name)]));
  const nameOf = (tensor: Tensor): string => names.get(tensor) as string;
  const graph: Field[] = [field(2, "relddpm")];
  const used: string[] = [];
  for (const tensor of inOrder(Object.values(outputs))) {
    const name = given.get(tensor);
    if (!names.has(tensor)) names.set(tensor, name === undefined ? `t${names.size}` : inputName(name));
    if (tensor.kind === "operator") {
      graph.push(field(1, node(tensor.operator, tensor.inputs.map(nameOf), nameOf(tensor), tensor.attributes)));
    } else if (tensor.kind === "constant") {
      graph.push(field(5, initializer(nameOf(tensor), tensor.shape, tensor.data)));
    } else {
      if (name === undefined) throw new Error("the graph depends on an input of another graph");
      graph.push(field(11, valueInfo(nameOf(tensor), tensor.shape)));
      used.push(name);
    }
  }
  for (const [name, tensor] of Object.entries(outputs)) {
    if (nameOf(tensor) !== outputName(name)) graph.push(field(1, node("Identity", [nameOf(tensor)], outputName(name))));
    graph.push(field(12, valueInfo(outputName(name), tensor.shape)));
  }
  const model = [field(1, IR_VERSION), field(7, graph), field(8, [field(2, OPERATOR_SET)])];
  return { bytes: writeMessage(new BinaryWriter(), model).finish(), used };
}
