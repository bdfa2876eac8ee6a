import { excerpt, plural, printable, type RawFinding, SEVERITIES } from '@assay/contracts';
import type { Report } from './report.ts';

const EVIDENCE_CHARS = 200;
const TEXT_CHARS = 2000;

/** One line, so that quoted text cannot pose as another finding or as a CI command. */
const line = (text: string, chars = TEXT_CHARS): string => printable(excerpt(text, chars));

function placeOf({ location }: RawFinding): string {
  if (!location?.line) return location?.file ?? '';
  return location.file ? `${location.file}:${location.line}` : `line ${location.line}`;
}

const marksOf = ({ disputed, inherited }: RawFinding): string =>
  `${disputed ? ' (disputed)' : ''}${inherited ? ' (inherited)' : ''}`;

export function summaryOf({ findings, summary }: Report): string {
  if (summary) return summary;
  if (findings.length === 0) return 'No findings.';
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  return `${plural(findings.length, 'finding')}: ${counts.join(', ')}.`;
}

function textFinding(finding: RawFinding): string {
  const { severity, rule, description, location, evidence, suggestion } = finding;
  return [
    [line(placeOf(finding)), severity, line(rule) + marksOf(finding)].filter(Boolean).join('  '),
    `  ${line(description)}`,
    location?.path && `  at:       ${line(location.path)}`,
    evidence && `  evidence: ${line(evidence, EVIDENCE_CHARS)}`,
    suggestion && `  fix:      ${line(suggestion)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function textReport(report: Report): string {
  const closing = [...(report.notes ?? []).map((note) => `Note: ${line(note)}`), line(summaryOf(report))];
  return `${[...report.findings.map(textFinding), closing.join('\n')].join('\n\n')}\n`;
}

/** Also defuses mentions, since the report may be posted as a comment. */
const prose = (text: string): string =>
  line(text)
    .replace(/[\\`*_[\]<>|#~&!]/g, '\\$&')
    .replaceAll('@', '@\u200b');

const longestTicks = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

function diffBlock(diff: string): string {
  const fence = '`'.repeat(Math.max(3, 1 + longestTicks(diff)));
  return `${fence}diff\n${printable(diff)}${fence}`;
}

function code(text: string, chars = TEXT_CHARS): string {
  const content = line(text, chars);
  const fence = '`'.repeat(1 + longestTicks(content));
  return fence.length > 1 ? `${fence} ${content} ${fence}` : `\`${content}\``;
}

function markdownFinding(finding: RawFinding): string {
  const { severity, rule, description, location, evidence, suggestion } = finding;
  const place = placeOf(finding);
  return [
    `- **${severity}** ${code(rule)}${place && ` in ${code(place)}`}${marksOf(finding)}: ${prose(description)}`,
    location?.path && `  - At: ${code(location.path)}`,
    evidence && `  - Evidence: ${code(evidence, EVIDENCE_CHARS)}`,
    suggestion && `  - Fix: ${prose(suggestion)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function markdownReport(report: Report): string {
  const blocks = [
    '## Assay',
    prose(summaryOf(report)),
    report.findings.map(markdownFinding).join('\n'),
    report.notes?.map((note) => `> - ${prose(note)}`).join('\n'),
    report.fix && diffBlock(report.fix),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
