export { jsonArtifact } from './artifact.ts';
export {
  type BrokenDocument,
  type Document,
  describeFault,
  evidenceAt,
  lineAt,
  locationAt,
  openDocument,
  parseDocument,
} from './document.ts';
export { decodePercents, formatPath, formatPointer, parsePath, parsePointer } from './paths.ts';
export { isRecord, type Key, type Path } from './tree.ts';
