const COMMON = new Set(
  'about and are but can does for from has have its not that the their them then there they this was what when which will with write you your'.split(
    ' ',
  ),
);
/** These scripts put no spaces between words, so each character stands for one. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}]){3,}/gu;

function keywordsOf(text: string): Set<string> {
  const words = text.normalize('NFKC').toLowerCase().match(WORD) ?? [];
  return new Set(words.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(?<=.{3})s$/, '')));
}

/** From 0, for no keyword in common, to 1. */
export function keywordLikeness(one: string, other: string): number {
  const [ours, theirs] = [keywordsOf(one), keywordsOf(other)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return shared && shared / Math.sqrt(ours.size * theirs.size);
}

export function cosine(one: number[], other: number[]): number {
  const dot = (a: number[], b: number[]): number => a.reduce((sum, x, index) => sum + x * (b[index] ?? 0), 0);
  return dot(one, other) / (Math.sqrt(dot(one, one) * dot(other, other)) || 1);
}

/** Eight hexadecimal digits: FNV-1a, then mixed so that ids which differ in one digit differ everywhere. */
export function hashOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0).toString(16).padStart(8, '0');
}
