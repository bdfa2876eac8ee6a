import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Plan, suggestName, UserError } from '@assay/contracts';
import { schemaProblem } from '@assay/machines/document-checks';
import { parseRulePack } from '@assay/machines/rule-packs';
import { configFolders, formatDiagnostics } from '@assay/runtime/config';
import { type Env, readTextFile } from '@assay/runtime/files';

export type Pack = NonNullable<Plan['pack']>;

const PACK_FILE = /^[^.#].*\.ya?ml$/i;

function readPack(file: string): Pack {
  const { pack, diagnostics } = parseRulePack(readTextFile(file), file, schemaProblem);
  if (!pack) throw new UserError(formatDiagnostics(diagnostics));
  return pack;
}

/** A pack's file, or the pack with this id in the config folders, the operator's first. */
export function findPack(name: string, env: Env): Pack {
  if (/[./\\]/.test(name)) return readPack(name);
  const packs = configFolders(env)
    .map((folder) => join(folder, 'rules'))
    .filter(existsSync)
    .reverse()
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((file) => PACK_FILE.test(file))
        .map((file) => readPack(join(folder, file))),
    );
  const pack = packs.find(({ id }) => id === name);
  if (pack) return pack;
  throw new UserError(
    `There is no rule pack "${name}". ${suggestName(name, [...new Set(packs.map(({ id }) => id))])}`,
  );
}
