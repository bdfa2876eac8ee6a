// The program that runs inside every sandbox: it unpacks the copy, runs the command and reports what changed.
// So the runner never opens a path that a command could have turned into a link.
//
// These functions travel as source text, to a Node that cannot see Assay's files. They may use each other and
// Node's own modules, and nothing else from this file or any other.
import type { Entry, SandboxFrame } from '@assay/contracts/runner';

export interface Orders {
  root: string;
  command: string;
  env: Record<string, string>;
  /** Where each dependency folder belongs in the copy, and where it can be read. */
  dependencies: { path: string; source: string }[];
  /** Names that mark a folder as dependencies. */
  dependencyNames: string[];
  collect: 'nothing' | 'changes' | 'dependencies';
  /** For a supervisor that starts as root: who to become. */
  uid?: number;
  /** RLIMIT_NPROC, where it counts this sandbox alone. */
  maxProcesses?: number;
}

function send(frame: SandboxFrame): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(`${JSON.stringify(frame)}\n`, resolve));
}

function fingerprint(entry: Entry): string {
  const content = entry.type === 'file' ? `${entry.executable} ${entry.base64}` : '';
  const target = entry.type === 'link' ? entry.target : '';
  return process.getBuiltinModule('crypto').hash('sha256', `${entry.type} ${content}${target}`);
}

function unpack(entry: Entry): void {
  const fs = process.getBuiltinModule('fs');
  if (entry.type === 'folder') fs.mkdirSync(entry.path, { recursive: true });
  else if (entry.type === 'link') fs.symlinkSync(entry.target, entry.path);
  else
    fs.writeFileSync(entry.path, entry.base64, {
      encoding: 'base64',
      mode: entry.executable ? 0o755 : 0o644,
    });
}

/**
 * A writable folder of links to read-only packages, as pnpm lays them out. Tools can add their caches beside
 * them, and a workspace's own relative links lead to the copy's packages, not to the host's.
 */
function linkDependencies(source: string, path: string, top: boolean): void {
  const fs = process.getBuiltinModule('fs');
  fs.mkdirSync(path, { recursive: true });
  for (const item of fs.readdirSync(source, { withFileTypes: true })) {
    const [from, to] = [`${source}/${item.name}`, `${path}/${item.name}`];
    if (top && /^\.(cache|vite.*|tmp|astro|jiti)$/.test(item.name)) continue;
    if (item.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else if (top && item.isDirectory() && /^(@|\.bin$)/.test(item.name)) linkDependencies(from, to, false);
    else fs.symlinkSync(from, to);
  }
}

async function runShell(orders: Orders): Promise<void> {
  const fs = process.getBuiltinModule('fs');
  const { execFileSync, spawn } = process.getBuiltinModule('child_process');
  // One real pipe keeps both streams in order, and unlike Node's socket pairs it allows `> /dev/stderr`.
  const pipe = '/tmp/.output';
  execFileSync('mkfifo', [pipe]);
  const fd = fs.openSync(pipe, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const sink = fs.openSync(pipe, 'w');
  fs.unlinkSync(pipe);
  const limit = orders.maxProcesses;
  const prelude = limit ? `ulimit -u ${limit} 2>/dev/null || ulimit -p ${limit}; ` : '';
  const PATH = `${orders.root}/node_modules/.bin:${orders.root}/.venv/bin:${process.env.PATH}`;
  await send({ type: 'started' });
  const child = spawn('/bin/sh', ['-c', `${prelude}exec /bin/sh -c "$0"`, orders.command], {
    env: { ...process.env, PATH, ...orders.env },
    stdio: ['ignore', sink, sink],
    detached: true,
  });
  fs.closeSync(sink);
  const exited = new Promise<SandboxFrame>((resolve) => {
    child.on('exit', (exitCode, signal) => {
      try {
        // Every backend gives this program a process namespace in which only the command's leftovers can be hit.
        process.kill(-1, 'SIGKILL');
      } catch {
        // It left none.
      }
      resolve({ type: 'exited', exitCode, signal });
    });
  });
  const output = new (process.getBuiltinModule('net').Socket)({ fd, readable: true, writable: false });
  for await (const text of output.setEncoding('utf8')) await send({ type: 'output', text });
  await send(await exited);
}

function* walk(prefix: string, skip: (path: string, isFolder: boolean) => boolean): Generator<Entry> {
  const fs = process.getBuiltinModule('fs');
  for (const name of fs.readdirSync(`./${prefix}`)) {
    const path = prefix + name;
    const found = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!found || skip(path, found.isDirectory())) continue;
    if (found.isSymbolicLink()) yield { type: 'link', path, target: fs.readlinkSync(path) };
    else if (found.isDirectory()) {
      if ((found.mode & 0o500) !== 0o500) fs.chmodSync(path, 0o700);
      yield { type: 'folder', path };
      yield* walk(`${path}/`, skip);
    } else if (found.isFile()) {
      if ((found.mode & 0o400) === 0) fs.chmodSync(path, 0o600);
      yield {
        type: 'file',
        path,
        base64: fs.readFileSync(path, 'base64'),
        executable: (found.mode & 0o100) !== 0,
      };
    }
  }
}

async function collect(orders: Orders, before: Map<string, string>): Promise<void> {
  const isDependency = (name: string) => orders.dependencyNames.includes(name);
  if (orders.collect === 'dependencies') {
    const inside = (path: string) => path.split('/').some(isDependency);
    for (const entry of walk('', (path, isFolder) => !isFolder && !inside(path))) {
      if (inside(entry.path)) await send(entry);
    }
  }
  if (orders.collect === 'changes') {
    const installed = (path: string) =>
      !before.has(path) && (path === '.assay-deps' || isDependency(path.slice(path.lastIndexOf('/') + 1)));
    const gone = new Set(before.keys());
    const changed: Entry[] = [];
    for (const entry of walk('', installed)) {
      gone.delete(entry.path);
      if (before.get(entry.path) !== fingerprint(entry)) changed.push(entry);
    }
    // Removals go first: where case is ignored, a later one would delete a file that was only renamed.
    for (const path of gone) await send({ type: 'removed', path });
    for (const entry of changed) await send(entry);
  }
}

async function supervise(): Promise<void> {
  const fs = process.getBuiltinModule('fs');
  // Without a listener, this signal opens Node's debugger.
  process.on('SIGUSR1', () => {});
  // The runner holds this pipe open for as long as it lives.
  process.stdin.on('end', () => process.exit(1));
  const lines = process.getBuiltinModule('readline').createInterface({ input: process.stdin });
  const frames = lines[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await frames.next()).value);
  const orders: Orders = await next();
  if (orders.uid !== undefined) {
    fs.chownSync(orders.root, orders.uid, orders.uid);
    process.setgroups?.([]);
    process.setgid?.(orders.uid);
    process.setuid?.(orders.uid);
  }
  process.umask(0o022);
  process.chdir(orders.root);
  fs.mkdirSync(orders.env.HOME as string, { recursive: true });
  const before = new Map<string, string>();
  for (let entry = await next(); entry.type !== 'end'; entry = await next()) {
    unpack(entry);
    if (orders.collect === 'changes') before.set(entry.path, fingerprint(entry));
  }
  for (const { path, source } of orders.dependencies) linkDependencies(source, path, true);
  await runShell(orders);
  await collect(orders, before);
  await send({ type: 'end' });
}

const PARTS = [send, fingerprint, unpack, linkDependencies, runShell, walk, collect, supervise];

/** Node's arguments. The name has no "node" in it, so that a test script's `pkill node` spares the supervisor. */
export const SUPERVISOR_ARGS = [
  '--title=supervisor',
  '-e',
  `${PARTS.join('\n')}
${supervise.name}().then(() => process.exit(0), (error) => { console.error(error.message); process.exit(1); });`,
];
