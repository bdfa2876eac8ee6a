import { z } from 'zod';

/**
 * The runner's protocol: one JSON frame a line, one request a connection. The caller sends a request, waits
 * for `ready`, then sends its copy as entries and `end`. So a queued request holds no copy in memory.
 */

export const RUNNER_LIMITS = {
  /** The copy that goes in, and the changes that come back. */
  copyBytes: 128 * 1024 * 1024,
  copyEntries: 100_000,
  /** Room for the largest file of a copy, in base64. */
  frameBytes: 256 * 1024 * 1024,
  /** Linux passes no single argument over 128 KiB, and a character takes up to three bytes. */
  commandChars: 40_000,
  pathChars: 4096,
  queuedRequests: 64,
  keptOutputChars: 32_000,
} as const;

/** Each kind of dependency folder, with the files that mark a project which has one. */
export const DEPENDENCY_FOLDERS: Readonly<Record<string, readonly string[]>> = {
  node_modules: ['package.json'],
  '.venv': ['pyproject.toml', 'requirements.txt', 'Pipfile'],
};

export const MANIFESTS: readonly string[] = Object.values(DEPENDENCY_FOLDERS).flat();

export const LOCK_FILES: readonly string[] = [
  'package-lock.json',
  'npm-shrinkwrap.json',
  'yarn.lock',
  'pnpm-lock.yaml',
  'bun.lock',
  'uv.lock',
  'poetry.lock',
  'Pipfile.lock',
  'requirements.txt',
];

const withoutNul = (chars: number) =>
  z
    .string()
    .min(1)
    .max(chars)
    .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

const CopyPath = withoutNul(RUNNER_LIMITS.pathChars).refine(
  (path) => path.split('/').every((part) => part !== '' && part !== '.' && part !== '..'),
  'must be a path inside the copy',
);

export const Entry = z.discriminatedUnion('type', [
  z.object({ type: z.literal('file'), path: CopyPath, base64: z.string(), executable: z.boolean() }),
  z.object({ type: z.literal('link'), path: CopyPath, target: withoutNul(RUNNER_LIMITS.pathChars) }),
  z.object({ type: z.literal('folder'), path: CopyPath }),
]);
export type Entry = z.infer<typeof Entry>;

export const Change = z.discriminatedUnion('type', [
  Entry,
  z.object({ type: z.literal('removed'), path: CopyPath }),
]);
export type Change = z.infer<typeof Change>;

export const bytesOf = (change: Change): number =>
  change.path.length +
  (change.type === 'file' ? Math.ceil(change.base64.length * 0.75) : 0) +
  (change.type === 'link' ? change.target.length : 0);

const Command = withoutNul(RUNNER_LIMITS.commandChars);
const dependencies = { hostPath: withoutNul(RUNNER_LIMITS.pathChars).optional(), setup: Command.optional() };

export const RunRequest = z.object({
  type: z.literal('run'),
  command: Command,
  timeoutMs: z.number().positive().optional(),
  keepChanges: z.boolean(),
  ...dependencies,
});
export type RunRequest = z.infer<typeof RunRequest>;

export const RunnerRequest = z.discriminatedUnion('type', [
  RunRequest,
  z.object({ type: z.literal('status') }),
  /** Would a run get by without its set-up command? */
  z.object({ type: z.literal('cached'), ...dependencies }),
]);
export type RunnerRequest = z.infer<typeof RunnerRequest>;

export const CopyFrame = z.discriminatedUnion('type', [Entry, z.object({ type: z.literal('end') })]);

export const Finished = z.object({
  type: z.literal('finished'),
  /** Null when a limit or a signal ended the command. */
  exitCode: z.int().nullable(),
  output: z.string(),
  timedOut: z.boolean(),
  ms: z.number(),
});
export type Finished = z.infer<typeof Finished>;

export const Refused = z.object({ type: z.literal('refused'), message: z.string() });
export type Refused = z.infer<typeof Refused>;

export const RunnerFrame = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  Change,
  Finished,
  Refused,
  z.object({ type: z.literal('answer'), ok: z.boolean(), detail: z.string() }),
]);
export type RunnerFrame = z.infer<typeof RunnerFrame>;

/** What a sandbox tells the runner. The command may have forged any of it. */
export const SandboxFrame = z.discriminatedUnion('type', [
  z.object({ type: z.literal('started') }),
  z.object({ type: z.literal('output'), text: z.string() }),
  z.object({
    type: z.literal('exited'),
    exitCode: z.int().nullable(),
    signal: z.string().max(16).nullable(),
  }),
  Change,
  z.object({ type: z.literal('end') }),
]);
export type SandboxFrame = z.infer<typeof SandboxFrame>;
