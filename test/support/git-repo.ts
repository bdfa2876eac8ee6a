import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };

/** A real, empty repository that the developer's own git settings do not reach. */
export function gitRepo() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'assay-git-')));
  const run = (args, input = '') =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: root,
      env,
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const git = (...args) => run(args);
  git('init', '-q', '-b', 'main');
  return {
    root,
    git,
    apply: (diff, ...flags) => run(['apply', ...flags], diff),
    /** null removes a file. */
    write(files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        if (content === null) rmSync(join(root, path));
        else writeFileSync(join(root, path), content as string);
      }
    },
    commit(message = 'Change') {
      git('add', '-A');
      git('commit', '-q', '-m', message);
    },
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}
