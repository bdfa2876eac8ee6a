import { UserError } from '@assay/contracts';

/** Four-bit K-quants lose little and run on most machines; the rest follow by nearness to them. */
const QUANTISATIONS = ['Q4_K_M', 'Q4_K_S', 'Q5_K_M', 'Q4_0', 'Q6_K', 'Q8_0', 'F16', 'BF16'];
const SHARD = /-(\d{5})-of-(\d{5})\.gguf$/;
const MAX_LISTED = 12;

const isModel = (file: string) =>
  /\.gguf$/i.test(file) && !/mmproj|imatrix\.gguf/i.test(file) && Number(SHARD.exec(file)?.[1] ?? 1) === 1;

function hasQuantisation(file: string, quantisation: string): boolean {
  const words = (name: string) => `-${name.toUpperCase().replace(/[./]/g, '-')}-`;
  return words(file).includes(words(quantisation));
}

/** The file to load among `files`, or null when none is GGUF and none was asked for. */
export function chooseGguf(files: string[], pick: string | undefined, origin: string): string | null {
  const models = files.filter(isModel).sort((a, b) => a.length - b.length || a.localeCompare(b));
  if (!pick && models.length <= 1) return models[0] ?? null;
  for (const wanted of pick ? [pick] : QUANTISATIONS) {
    const found = models.find((file) => hasQuantisation(file, wanted));
    if (found) return found;
  }
  const problem = pick ? `has no GGUF file for ${pick}` : 'has several GGUF files';
  const remedy = models.length ? `Name one of: ${models.slice(0, MAX_LISTED).join(', ')}` : 'Name it alone';
  throw new UserError(`${origin} ${problem}. ${remedy}.`);
}

/** Every part of a split model, given its first. */
export function shardsOf(file: string): string[] {
  const total = SHARD.exec(file)?.[2];
  if (!total) return [file];
  return Array.from({ length: Number(total) }, (_, index) =>
    file.replace(SHARD, `-${String(index + 1).padStart(5, '0')}-of-${total}.gguf`),
  );
}
