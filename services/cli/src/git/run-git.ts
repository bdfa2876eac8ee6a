import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { excerpt, LIMITS, UserError } from '@assay/contracts';

/** Settings that would change a diff's form, run the user's programs, or write to their repository. */
const PINNED = [
  'core.quotePath=true',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
  `core.hooksPath=${devNull}`,
  'diff.suppressBlankEmpty=false',
].flatMap((setting) => ['-c', setting]);

export interface Place {
  cwd: string;
  env?: Record<string, string>;
}

interface Outcome {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** For questions to which git answers no by failing. */
export function tryGit({ cwd, env }: Place, args: string[], input?: Buffer): Promise<Outcome> {
  const { GIT_DIFF_OPTS: _contextLines, ...inherited } = process.env;
  const options = {
    cwd,
    env: { ...inherited, LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1', ...env },
    encoding: 'buffer',
    maxBuffer: LIMITS.taskBytes,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile('git', [...PINNED, ...args], options, (error, stdout, stderr) => {
      if (error?.code === 'ENOENT') {
        reject(new UserError('git is not installed. Install it, or give a diff to "assay review -".', 1));
      } else if (error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
        const limit = `${LIMITS.taskBytes / 2 ** 20} MiB`;
        reject(
          new UserError(`The change is over ${limit}. Add big files to .gitignore, or use a nearer --base.`),
        );
      } else resolve({ ok: error === null, stdout, stderr: stderr.toString() });
    });
    // Git may exit before it reads its input; its exit status says why.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export const gitFailure = (stderr: string): UserError =>
  new UserError(`git could not read the repository: ${excerpt(stderr, 600)}`, 1);

export async function git(place: Place, args: string[], input?: Buffer): Promise<Buffer> {
  const { ok, stdout, stderr } = await tryGit(place, args, input);
  if (!ok) throw gitFailure(stderr);
  return stdout;
}

export const lineOf = (stdout: Buffer): string => stdout.toString().replace(/\r?\n$/, '');
