export { referencedFiles } from './referenced-files.ts';
export { saveInPlace } from './save-in-place.ts';
