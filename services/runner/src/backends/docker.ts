import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Env } from '@assay/runtime/files';
import type { Settings } from '../settings.ts';
import { SUPERVISOR_ARGS } from '../supervisor.ts';
import { type Backend, mountedAt, ROOT, runTool, SUPERVISOR_MB, SUPERVISOR_THREADS } from './backend.ts';

/** Docker's client copies these from its own settings into every container, passwords included. */
const PROXIES = ['http', 'https', 'ftp', 'all'].flatMap((kind) => [
  `${kind}_proxy`,
  `${kind.toUpperCase()}_PROXY`,
]);

/** `--mount` is read as CSV, so a comma in a path would otherwise start another option. */
const quoted = (field: string): string => `"${field.replaceAll('"', '""')}"`;

function confinement({ memoryMb, processes, diskMb }: Settings): string[] {
  const memory = `${memoryMb + SUPERVISOR_MB}m`;
  const scratch = `rw,exec,nosuid,nodev,size=${diskMb}m,uid=1000,gid=1000`;
  return [
    '--rm --interactive --init --read-only --user 1000:1000 --hostname sandbox --log-driver none',
    '--cap-drop ALL --security-opt no-new-privileges --no-healthcheck --workdir /',
    `--memory ${memory} --memory-swap ${memory} --pids-limit ${processes + SUPERVISOR_THREADS}`,
    `--tmpfs ${ROOT}:${scratch} --tmpfs /tmp:${scratch}`,
    ...PROXIES.map((name) => `--env ${name}=`),
  ].flatMap((line) => line.split(' '));
}

export async function docker(settings: Settings, env: Env): Promise<Backend> {
  const engine = await runTool('docker', ['version', '--format', '{{.Server.Os}}/{{.Server.Arch}}'], env);
  if (!engine.startsWith('linux/')) throw new Error('its engine does not run Linux containers');
  return {
    detail: `Docker, with the image ${settings.image}`,
    platform: `${settings.image} ${engine}`,
    canUseNetwork: true,
    open({ dependencies, network }) {
      const name = `assay-sandbox-${randomUUID()}`;
      const mounts = dependencies.flatMap((one, index) => [
        '--mount',
        `type=bind,readonly,${quoted(`source=${one.source}`)},target=${mountedAt(one, index).source}`,
      ]);
      const args = [
        'run',
        '--name',
        name,
        ...confinement(settings),
        ...mounts,
        ...(network ? [] : ['--network=none']),
      ];
      const child = spawn('docker', [...args, '--entrypoint', 'node', settings.image, ...SUPERVISOR_ARGS], {
        env,
      });
      return {
        child,
        orders: { dependencies: dependencies.map(mountedAt) },
        async destroy() {
          child.kill('SIGKILL');
          // This fails when the container has already gone, or was never made.
          await runTool('docker', ['rm', '--force', '--volumes', name], env).catch(() => {});
        },
      };
    },
  };
}
