export const Q8_BLOCK_VALUES = 32;
export const Q8_BLOCK_BYTES = 34;

const HALF_STEP = 2 ** -24;

export function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const size = exponent === 0 ? fraction * HALF_STEP : (1024 + fraction) * 2 ** (exponent - 25);
  return bits & 0x8000 ? -size : size;
}

/** The nearest half-precision number to `value`, which is not negative. */
export function toHalf(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  return Math.min(0x7bff, (exponent + 14) * 1024 + Math.round(value * 2 ** (10 - exponent)));
}

const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(bits));

export function toFloats(bytes: ArrayBuffer, type: 'F32' | 'F16' | 'BF16'): Float32Array {
  if (type === 'F32') return new Float32Array(bytes);
  const narrow = new Uint16Array(bytes);
  const floats = new Float32Array(narrow.length);
  const wide = new Uint32Array(floats.buffer);
  if (type === 'BF16') for (let i = 0; i < narrow.length; i++) wide[i] = (narrow[i] as number) << 16;
  else for (let i = 0; i < narrow.length; i++) floats[i] = HALVES[narrow[i] as number] as number;
  return floats;
}

/** Q8_0: each 32 values become one half-precision scale and 32 signed bytes. */
export function quantise(values: Float32Array): Uint8Array {
  const out = new Uint8Array((values.length / Q8_BLOCK_VALUES) * Q8_BLOCK_BYTES);
  for (let start = 0, at = 0; start < values.length; start += Q8_BLOCK_VALUES) {
    const end = start + Q8_BLOCK_VALUES;
    let largest = 0;
    for (let i = start; i < end; i++) largest = Math.max(largest, Math.abs(values[i] as number));
    const scale = toHalf(largest / 127);
    out[at++] = scale;
    out[at++] = scale >> 8;
    const factor = largest === 0 ? 0 : 127 / largest;
    for (let i = start; i < end; i++) out[at++] = Math.floor((values[i] as number) * factor + 0.5);
  }
  return out;
}

/** Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbouring rows. */
export function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const out = new Float32Array(head.length);
  const half = head.length / columns / 2;
  for (let row = 0; row < half * 2; row++) {
    const to = row < half ? row * 2 : (row - half) * 2 + 1;
    out.set(head.subarray(row * columns, (row + 1) * columns), to * columns);
  }
  return out;
}
