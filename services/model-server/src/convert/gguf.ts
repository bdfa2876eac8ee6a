import { GGUFValueType } from '@huggingface/gguf';

const VERSION = 3;
const ALIGNMENT = 32;

/** A metadata value, ready to write. */
export interface Value {
  type: GGUFValueType;
  bytes: Buffer;
}
export type Metadata = Record<string, Value>;

export interface TensorLayout {
  name: string;
  /** Outermost first, as in safetensors. */
  shape: number[];
  type: number;
  bytes: number;
}

function scalar(size: number, write: (bytes: Buffer) => void): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  write(bytes);
  return bytes;
}
const word = (value: number) => scalar(4, (bytes) => bytes.writeUInt32LE(value));
const size = (value: number) => scalar(8, (bytes) => bytes.writeBigUInt64LE(BigInt(value)));

export const uint = (value: number): Value => ({ type: GGUFValueType.UINT32, bytes: word(value) });
export const int = (value: number): Value => ({ type: GGUFValueType.INT32, bytes: word(value >>> 0) });
export const flag = (value: boolean): Value => ({
  type: GGUFValueType.BOOL,
  bytes: Buffer.of(Number(value)),
});
export const float = (value: number): Value => ({
  type: GGUFValueType.FLOAT32,
  bytes: scalar(4, (bytes) => bytes.writeFloatLE(value)),
});
export const text = (value: string): Value => ({
  type: GGUFValueType.STRING,
  bytes: Buffer.concat([size(Buffer.byteLength(value)), Buffer.from(value)]),
});
export const list = (items: Value[]): Value => ({
  type: GGUFValueType.ARRAY,
  bytes: Buffer.concat([
    word(items[0]?.type ?? GGUFValueType.STRING),
    size(items.length),
    ...items.map((item) => item.bytes),
  ]),
});

export const padding = (bytes: number): Buffer => Buffer.alloc((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);

/** All that precedes the tensors' data, each of which must be followed by its `padding`. */
export function ggufHeader(metadata: Metadata, tensors: TensorLayout[]): Buffer {
  const entries = Object.entries(metadata);
  const parts: Buffer[] = [Buffer.from('GGUF'), word(VERSION), size(tensors.length), size(entries.length)];
  for (const [key, value] of entries) parts.push(text(key).bytes, word(value.type), value.bytes);
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    parts.push(
      text(name).bytes,
      word(shape.length),
      ...shape.toReversed().map(size),
      word(type),
      size(offset),
    );
    offset += bytes + padding(bytes).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}
