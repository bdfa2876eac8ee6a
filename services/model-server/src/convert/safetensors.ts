import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@assay/contracts';
import { z } from 'zod';
import { parseJson, readJson } from '../json-file.ts';
import { toFloats } from './numbers.ts';

export const SHARD_INDEX = 'model.safetensors.index.json';
const MAX_HEADER_BYTES = 100e6;
const WIDTHS = { F32: 4, F16: 2, BF16: 2 };

// A shard's name becomes a path on this machine, so it may not leave the folder.
const ShardIndex = z.object({ weight_map: z.record(z.string(), z.string().regex(/^\w[\w.-]{0,200}$/)) });
const Entry = z.object({
  dtype: z.enum(['F32', 'F16', 'BF16']),
  shape: z.array(z.int().positive()).min(1).max(2),
  data_offsets: z.tuple([z.int().nonnegative(), z.int().nonnegative()]),
});
const Header = z.object({ __metadata__: z.any().optional() }).catchall(Entry);

export interface StoredTensor {
  name: string;
  shape: number[];
  count: number;
  /** The values from `start` up to `end`. */
  read(start: number, end: number): Promise<Float32Array>;
}

export function weightFiles(folder: string): string[] {
  if (!existsSync(join(folder, SHARD_INDEX))) return ['model.safetensors'];
  return [...new Set(Object.values(readJson(join(folder, SHARD_INDEX), ShardIndex).weight_map))];
}

const damaged = (path: string) =>
  new UserError(
    `${path} is missing, cut short or not a safetensors file. Fetch it again (in a clone: git lfs pull).`,
  );

async function readBytes(path: string, position: number, length: number): Promise<ArrayBuffer> {
  const file = await open(path);
  try {
    const bytes = new Uint8Array(length);
    if ((await file.read(bytes, 0, length, position)).bytesRead < length) throw damaged(path);
    return bytes.buffer;
  } finally {
    await file.close();
  }
}

export async function readTensors(path: string): Promise<StoredTensor[]> {
  if (!existsSync(path)) throw damaged(path);
  const headerBytes = Number(Buffer.from(await readBytes(path, 0, 8)).readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw damaged(path);
  const header = Buffer.from(await readBytes(path, 8, headerBytes)).toString();
  const { __metadata__: _, ...entries } = parseJson(header, Header, path);
  return Object.entries(entries).map(([name, { dtype, shape, data_offsets: offsets }]) => {
    const width = WIDTHS[dtype];
    const count = shape.reduce((product, length) => product * length);
    if (offsets[1] - offsets[0] !== count * width) throw damaged(path);
    const base = 8 + headerBytes + offsets[0];
    const read = async (start: number, end: number) =>
      toFloats(await readBytes(path, base + start * width, (end - start) * width), dtype);
    return { name, shape, count, read };
  });
}
