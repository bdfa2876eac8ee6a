import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { runQuietly, TSC } from '../toolchain.mjs';

const ENTRY = 'services/library/src/index';
const SPECIFIER = /(?<=from |import\(|^import )(['"])([^'"]+)\1/gm;

/** The module that an import names, as a path from the root with no extension. Null for another package. */
function moduleOf(specifier, importer) {
  if (specifier.startsWith('.'))
    return posix.join(posix.dirname(importer), specifier.replace(/\.[jt]s$/, ''));
  const [scope, name, ...folders] = specifier.split('/');
  if (scope !== '@assay') return null;
  const workspace = ['contracts', 'machines'].includes(name) ? name : `services/${name}`;
  return posix.join(workspace, 'src', ...folders, 'index');
}

/** Writes the declarations that the entry reaches, with imports between workspaces made relative. */
export function writeTypes(folder) {
  const emitted = mkdtempSync(join(tmpdir(), 'assay-types-'));
  runQuietly(process.execPath, [TSC, '-p', 'scripts/package/tsconfig.json', '--outDir', emitted]);

  const reached = new Set([ENTRY]);
  for (const module of reached) {
    const text = readFileSync(join(emitted, `${module}.d.ts`), 'utf8').replace(
      SPECIFIER,
      (quoted, _, specifier) => {
        const target = moduleOf(specifier, module);
        if (!target) return quoted;
        reached.add(target);
        return `'./${posix.relative(posix.dirname(module), target)}.js'`;
      },
    );
    const file = join(folder, `${module}.d.ts`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  writeFileSync(join(folder, 'index.d.ts'), `export * from './${ENTRY}.js';\n`);
  rmSync(emitted, { recursive: true });
}
