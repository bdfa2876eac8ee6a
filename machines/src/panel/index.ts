export { SURFACES, type Surface } from './surfaces.ts';
