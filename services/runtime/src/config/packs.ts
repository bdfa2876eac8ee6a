import type { Diagnostic } from '@assay/contracts';
import type { Vocabulary } from '@assay/contracts/recipes';
import { parseRulePack } from '@assay/machines/rule-packs';
import { loadLayers } from './layers.ts';

export function loadPacks(folders: string[], diagnostics: Diagnostic[]): Vocabulary['packs'] {
  const found = loadLayers(
    folders,
    {
      noun: 'rule pack',
      subfolder: 'rules',
      extension: /\.ya?ml$/i,
      read(text, file) {
        const { pack, diagnostics: faults } = parseRulePack(text, file);
        diagnostics.push(...faults);
        return pack && { id: pack.id, item: pack, at: { file, line: 1, column: 1 } };
      },
    },
    diagnostics,
  );
  return found.map(({ item }) => item);
}
