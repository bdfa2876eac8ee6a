import { stat } from 'node:fs/promises';
import { excerpt, UserError } from '@assay/contracts';
import { git, gitFailure, lineOf, tryGit } from './run-git.ts';

const MOST_SUBJECTS = 20;

export async function rootOf(folder: string): Promise<string> {
  const found = await stat(folder).catch(() => null);
  if (!found?.isDirectory()) throw new UserError(`${folder} is not a folder. Check the path.`);
  const { ok, stdout, stderr } = await tryGit({ cwd: folder }, ['rev-parse', '--show-toplevel']);
  if (ok) return lineOf(stdout);
  if (!/not a git repository|work tree/.test(stderr)) throw gitFailure(stderr);
  throw new UserError(
    `${folder} is not in a git working tree. Go to one, or give a diff to "assay review -".`,
  );
}

async function commitNamed(cwd: string, ref: string): Promise<string | null> {
  // No ref starts with a dash, and git would take it for an option.
  if (ref === '' || /^[-^]/.test(ref)) return null;
  const { ok, stdout } = await tryGit({ cwd }, ['rev-parse', '--verify', '--quiet', `${ref}^{commit}`]);
  return ok ? lineOf(stdout) : null;
}

/** The commit that the change starts from, or the empty tree in a repository with none. */
export async function startOf(
  cwd: string,
  base: string | undefined,
): Promise<{ id: string; description: string }> {
  const head = await commitNamed(cwd, 'HEAD');
  if (base === undefined) {
    const id = head ?? lineOf(await git({ cwd }, ['hash-object', '-t', 'tree', '--stdin']));
    return { id, description: 'uncommitted changes' };
  }
  if (head === null)
    throw new UserError('This branch has no commits yet. Leave out --base to review its files.');
  const name = `"${excerpt(base, 100)}"`;
  const commit = await commitNamed(cwd, base);
  if (commit === null) {
    throw new UserError(
      `--base ${name} is not a branch, tag or commit here. Check the name, or fetch it first.`,
    );
  }
  const { ok, stdout } = await tryGit({ cwd }, ['merge-base', commit, head]);
  if (!ok) {
    throw new UserError(
      `--base ${name} shares no history with HEAD. In a shallow clone, run "git fetch --unshallow" first.`,
    );
  }
  const id = lineOf(stdout);
  return { id, description: `changes since the merge base with ${name} (${id.slice(0, 7)})` };
}

export async function subjectsSince(cwd: string, start: string): Promise<string[]> {
  const options = ['--no-merges', '--no-show-signature', '--reverse', `--max-count=${MOST_SUBJECTS}`];
  const log = await git({ cwd }, ['log', ...options, '--encoding=UTF-8', '--format=%s', `${start}..HEAD`]);
  return log.toString().split('\n').filter(Boolean);
}
