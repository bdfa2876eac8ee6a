import { InvalidArgumentError, Option } from 'commander';

export const wholeNumber =
  (most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      most < Number.MAX_SAFE_INTEGER ? `Give a whole number from 0 to ${most}.` : 'Give a whole number.',
    );
  };

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Repeatable, and each use may name several with commas between. */
export const names = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').map((name) => name.trim()),
];

export const jsonOption = (): Option => new Option('--json', 'print JSON');
