import { expect, test } from 'vitest';
import { fromHalf, interleaveHalves, quantise, toFloats, toHalf } from './numbers.ts';

test('every finite half survives a round trip', () => {
  const halves = Array.from({ length: 0x7c00 }, (_, bits) => bits);
  expect(halves.filter((bits) => toHalf(fromHalf(bits)) !== bits)).toEqual([]);
});

test('both 16-bit formats are read', () => {
  expect([...toFloats(Uint16Array.of(0x3c00, 0xc100).buffer, 'F16')]).toEqual([1, -2.5]);
  expect([...toFloats(Uint16Array.of(0x3f80, 0xc020).buffer, 'BF16')]).toEqual([1, -2.5]);
});

test('Q8_0 keeps each value to within a step, and a block of zeros stays zero', () => {
  const values = Float32Array.from({ length: 64 }, (_, at) => (at < 32 ? Math.sin(at) : 0));
  const bytes = Buffer.from(quantise(values));
  const scale = fromHalf(bytes.readUInt16LE(0));
  for (let at = 0; at < 32; at++)
    expect(Math.abs(bytes.readInt8(2 + at) * scale - values[at])).toBeLessThan(1 / 200);
  expect(bytes.subarray(34)).toEqual(Buffer.alloc(34));
});

test("a head's halves are interleaved by row", () => {
  expect([...interleaveHalves(Float32Array.of(0, 1, 2, 3, 4, 5), 1)]).toEqual([0, 3, 1, 4, 2, 5]);
});
