// Writes version 3 of GGUF, llama.cpp's model format: a header, metadata, a table of tensors, their data.

export interface Tensor {
  readonly name: string;
  /** The dimension that varies fastest comes first. */
  readonly shape: readonly number[];
  readonly weights: Float32Array;
}

export interface Value {
  readonly type: number;
  readonly bytes: Buffer;
}

const version = 3;
const alignment = 32;
const valueTypes = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 } as const;
const float32Tensor = 0;

// Typed arrays have the machine's byte order, which is the one that llama.cpp reads.
const bytesOf = ({ buffer }: ArrayBufferView): Buffer => Buffer.from(buffer);
const u32 = (value: number): Buffer => bytesOf(Uint32Array.of(value));
const u64 = (value: number): Buffer => bytesOf(BigUint64Array.of(BigInt(value)));
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

export const uint32 = (value: number): Value => ({ type: valueTypes.uint32, bytes: u32(value) });
export const int32 = (value: number): Value => ({
  type: valueTypes.int32,
  bytes: bytesOf(Int32Array.of(value)),
});
export const string = (value: string): Value => ({ type: valueTypes.string, bytes: text(value) });

export function float32(value: number): Value {
  return { type: valueTypes.float32, bytes: bytesOf(Float32Array.of(value)) };
}

export function array(items: readonly Value[]): Value {
  const head = [u32(items[0]?.type ?? valueTypes.uint32), u64(items.length)];
  return { type: valueTypes.array, bytes: Buffer.concat([...head, ...items.map(({ bytes }) => bytes)]) };
}

export function encodeGguf(metadata: Readonly<Record<string, Value>>, tensors: readonly Tensor[]): Buffer {
  const entries = Object.entries(metadata);
  const head = [Buffer.from("GGUF"), u32(version), u64(tensors.length), u64(entries.length)];
  for (const [key, { type, bytes }] of entries) head.push(text(key), u32(type), bytes);

  const data: Buffer[] = [];
  let offset = 0;
  for (const { name, shape, weights } of tensors) {
    head.push(text(name), u32(shape.length), ...shape.map(u64), u32(float32Tensor), u64(offset));
    const block = aligned(bytesOf(weights));
    data.push(block);
    offset += block.length;
  }
  return Buffer.concat([aligned(Buffer.concat(head)), ...data]);
}

function aligned(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], Math.ceil(bytes.length / alignment) * alignment);
}
