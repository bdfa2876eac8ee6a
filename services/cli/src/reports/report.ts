import type { RawFinding, Rule } from '@assay/contracts';

export const REPORT_FORMATS = ['text', 'json', 'markdown', 'sarif'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export interface Report {
  findings: readonly RawFinding[];
  /** The closing line. Without one, the findings are counted by severity. */
  summary?: string;
  /** What each rule demands, for viewers that show it beside a finding. */
  rules?: readonly Rule[];
  /** Limits of the report, such as parts that were not checked. */
  notes?: readonly string[];
  /** Part of the work went unjudged, so a lack of findings clears nothing. */
  incomplete?: boolean;
  /** A diff that mends the findings. */
  fix?: string;
  /** More top-level fields for the `json` format. */
  extra?: Readonly<Record<string, unknown>>;
}
