import { register } from 'node:module';
import '../../scripts/prepare.mjs';

register('../chaos/typescript.mjs', import.meta.url);
await import('./main.ts');
