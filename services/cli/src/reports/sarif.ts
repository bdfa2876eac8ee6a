import { isAbsolute, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RawFinding, Severity } from '@assay/contracts';
import type { Report } from './report.ts';

const LEVELS: Record<Severity, string> = { critical: 'error', high: 'error', medium: 'warning', low: 'note' };

const uriOf = (file: string): string =>
  isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join('/');

function locationsOf({ location, evidence }: RawFinding): object[] {
  if (!location?.file) return [];
  const { file, line, endLine, path } = location;
  const region = { startLine: line, endLine, snippet: evidence ? { text: evidence } : undefined };
  return [
    {
      physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: line ? region : undefined },
      logicalLocations: path ? [{ fullyQualifiedName: path }] : undefined,
    },
  ];
}

/** The report as a SARIF 2.1.0 log. */
export function sarifLog({ findings, rules = [], notes = [], incomplete, fix }: Report): object {
  const demands = new Map(rules.map(({ id, text }) => [id, text]));
  const ids = [...new Set([...demands.keys(), ...findings.map(({ rule }) => rule)])];
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: ids.indexOf(finding.rule),
    level: LEVELS[finding.severity],
    message: { text: [finding.description, finding.suggestion].filter(Boolean).join(' ') },
    locations: locationsOf(finding),
    properties: { severity: finding.severity, source: finding.source, disputed: finding.disputed },
  }));
  const driver = {
    name: 'Assay',
    rules: ids.map((id) => ({ id, shortDescription: { text: demands.get(id) ?? id } })),
  };
  const toolExecutionNotifications = notes.map((text) => ({ level: 'note', message: { text } }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver },
        invocations: [{ executionSuccessful: !incomplete, toolExecutionNotifications }],
        results,
        properties: fix ? { fix } : undefined,
      },
    ],
  };
}
