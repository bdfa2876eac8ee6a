import type { Finding, RawFinding, RunContext } from '@assay/contracts';

const fold = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').trim();
const wordsOf = (text: string): Set<string> => new Set(fold(text).match(/[\p{L}\p{N}]{3,}/gu));

/** Lines move between drafts and counts change, so neither is part of what makes a fault the same. */
function keyOf({ source, rule, location, evidence, description }: RawFinding): string {
  const what = source === 'critic' ? (evidence ?? description) : (location?.path ?? evidence ?? '');
  return JSON.stringify([source, rule, location?.file, fold(what)]);
}

/** A critic seldom words a fault the same way twice. */
function isRestated(finding: RawFinding, earlier: Finding): boolean {
  if (earlier.source !== 'critic' || earlier.rule !== finding.rule) return false;
  if (earlier.location?.file !== finding.location?.file) return false;
  if (finding.evidence && earlier.evidence) {
    const [one, other] = [fold(finding.evidence), fold(earlier.evidence)];
    return one.includes(other) || other.includes(one);
  }
  const [words, earlierWords] = [wordsOf(finding.description), wordsOf(earlier.description)];
  const shared = [...words].filter((word) => earlierWords.has(word)).length;
  return shared > 0 && shared * 2 >= Math.max(words.size, earlierWords.size);
}

/** Gives each finding the id that the same fault had earlier in the run, or else the next one. */
export function identify(
  findings: RawFinding[],
  context: Pick<RunContext, 'rounds' | 'findingCount'>,
): { findings: Finding[]; findingCount: number } {
  const known = [
    ...new Map(context.rounds.flatMap((round) => round.findings).map((f) => [f.id, f])).values(),
  ];
  const byKey = new Map<string, Finding[]>();
  for (const finding of known) {
    const key = keyOf(finding);
    byKey.set(key, [...(byKey.get(key) ?? []), finding]);
  }
  const taken = new Set<string>();
  const isFree = ({ id }: Finding): boolean => !taken.has(id);
  let { findingCount } = context;
  const identified = findings.map((finding) => {
    const same =
      byKey.get(keyOf(finding))?.find(isFree) ??
      (finding.source === 'critic'
        ? known.find((old) => isFree(old) && isRestated(finding, old))
        : undefined);
    const id = same?.id ?? `f${++findingCount}`;
    taken.add(id);
    return { id, ...finding };
  });
  return { findings: identified, findingCount };
}
