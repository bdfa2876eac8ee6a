/** A seeded generator (sfc32), and the draws that the simulation makes from it. */
export function seeded(seed) {
  let [a, b, c, d] = [0x9e3779b9, 0x243f6a88, seed | 0, 1];
  function word() {
    const sum = (((a + b) | 0) + d) | 0;
    d = (d + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return sum >>> 0;
  }
  for (let warmUp = 0; warmUp < 20; warmUp++) word();
  const next = () => word() / 2 ** 32;
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return {
    next,
    between,
    chance: (odds) => next() < odds,
    pick: (choices) => choices[between(0, choices.length - 1)],
    /** As often short as long, on a logarithmic scale. */
    duration: (leastMs, mostMs) => Math.round(leastMs * (mostMs / leastMs) ** next()),
    hex: (digits) => Array.from({ length: digits / 8 }, () => word().toString(16).padStart(8, '0')).join(''),
  };
}
