/** A fault in a file of the config folder. Lines and columns count from 1. */
export interface Diagnostic {
  file: string;
  line: number;
  column: number;
  message: string;
  suggestion: string;
}
