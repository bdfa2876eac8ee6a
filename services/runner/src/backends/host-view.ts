import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '@assay/contracts';
import type { Settings } from '../settings.ts';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];
/** Named one by one, because /etc also holds passwords, keys and registry tokens. */
const SYSTEM_SETTINGS = [
  'alternatives',
  'ca-certificates',
  'crypto-policies',
  'fonts',
  'ld.so.cache',
  'os-release',
  'pki/ca-trust',
  'pki/tls/certs',
  'protocols',
  'services',
  'ssl/cert.pem',
  'ssl/certs',
  'ssl/openssl.cnf',
];
/** Parts of /usr that hold a site's own settings and projects. */
const SITE_FOLDERS = ['/usr/etc', '/usr/local/etc', '/usr/src'];
const NODE_PREFIX = '/opt/node';

const within = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
const existing = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));

/** The parent is made first, because bubblewrap would make it private to the user that it started as. */
export const readOnly = (source: string, target = source): string[] => [
  '--dir',
  dirname(target),
  '--ro-bind-try',
  source,
  target,
];

/** Node and its global packages, from wherever they were installed, and nothing that lies around them. */
function nodeView(): { args: string[]; bin: string } {
  const program = realpathSync(process.execPath);
  const bin = dirname(program);
  if (within(bin, '/usr')) return { args: [], bin };
  const lib = join(dirname(bin), 'lib');
  const libraries = existsSync(lib) ? readdirSync(lib) : [];
  const shared = libraries.some((name) => name.startsWith('libnode.so') || name.startsWith('libuv.so'));
  const part = shared ? 'lib' : 'lib/node_modules';
  const links = readdirSync(bin, { withFileTypes: true })
    .filter((item) => item.isSymbolicLink() && item.name !== 'node')
    .map(({ name }) => ({ name, target: readlinkSync(join(bin, name)) }))
    .filter(({ target }) => target.startsWith('../lib/node_modules/'));
  return {
    args: [
      ...readOnly(program, `${NODE_PREFIX}/bin/node`),
      ...readOnly(join(dirname(bin), part), `${NODE_PREFIX}/${part}`),
      ...links.flatMap(({ name, target }) => ['--symlink', target, `${NODE_PREFIX}/bin/${name}`]),
    ],
    bin: `${NODE_PREFIX}/bin`,
  };
}

/** What a command sees of the host, as bubblewrap's arguments, and the PATH that goes with it. */
export function hostView({ toolFolders, secretFolders }: Settings): { args: string[]; path: string } {
  const missing = toolFolders.find((folder) => folder === '/' || !existsSync(folder));
  if (missing) throw new UserError(`ASSAY_SANDBOX_TOOLS names ${missing}, which is not a toolchain's folder`);
  const node = nodeView();
  const shown = [...SYSTEM, ...toolFolders].filter(existsSync);
  // Innermost first, so that covering a folder also covers the names of those within it.
  const secrets = [...new Set(existing([...secretFolders, ...SITE_FOLDERS]))].sort().reverse();
  const isLink = (folder: string) => SYSTEM.includes(folder) && lstatSync(folder).isSymbolicLink();
  const show = (folder: string): string[] => {
    if (isLink(folder)) return ['--symlink', readlinkSync(folder), folder];
    const real = realpathSync(folder);
    const inside = secrets
      .filter((secret) => within(secret, real))
      .map((secret) => folder + secret.slice(real.length));
    return [...readOnly(folder), ...inside.flatMap((path) => ['--size', '4096', '--tmpfs', path])];
  };
  const tools = toolFolders.map((folder) => (existsSync(join(folder, 'bin')) ? join(folder, 'bin') : folder));
  return {
    args: [
      ...shown.flatMap(show),
      ...SYSTEM_SETTINGS.flatMap((name) => readOnly(`/etc/${name}`)),
      ...node.args,
    ],
    path: [...new Set([...tools, node.bin, '/usr/local/bin', '/usr/bin', '/bin'])].join(':'),
  };
}
