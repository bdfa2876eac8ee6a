import { register } from 'node:module';
import '../../scripts/prepare.mjs';

register('./typescript.mjs', import.meta.url);
await import('./main.ts');
