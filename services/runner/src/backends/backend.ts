import { type ChildProcessWithoutNullStreams, execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { excerpt, messageOf } from '@assay/contracts';
import type { ProcessUse } from '../processes.ts';
import type { Orders } from '../supervisor.ts';

/** The copy's place in every sandbox. It never varies, so neither does output that names it. */
export const ROOT = '/work';
export const HOME = '/tmp/home';

/** Added to the limits, so that the supervisor's own needs are not taken from the command's. */
export const SUPERVISOR_MB = 48;
export const SUPERVISOR_THREADS = 14;

const TOOL_TIMEOUT_MS = 20_000;

/** A folder of the runner's file system that the copy needs at `path`. */
export interface Dependency {
  path: string;
  source: string;
}

export interface Sandbox {
  /** Speaks for the supervisor. */
  child: ChildProcessWithoutNullStreams;
  orders: Pick<Orders, 'dependencies' | 'uid' | 'maxProcesses'>;
  /** Absent where the kernel holds the limits on memory and processes. */
  processes?(): ProcessUse[];
  /** Ends everything in it. It may be called more than once. */
  destroy(): Promise<void>;
}

export interface Backend {
  detail: string;
  /** What was built for one platform may not load on another. */
  platform: string;
  canUseNetwork: boolean;
  open(options: { dependencies: Dependency[]; network: boolean }): Sandbox;
  /** Why only a fresh start can make it fit for another command, if that is so. */
  spoiled?(): string | null;
}

/** Inside the copy, so that a package which looks upwards for another finds the copy's own links. */
export const mountedAt = ({ path }: Dependency, index: number): Dependency => ({
  path,
  source: `${ROOT}/.assay-deps/${index}/${path.split('/').at(-1)}`,
});

/** A helper program's output. Its failure is thrown as one line. */
export async function runTool(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<string> {
  try {
    const options = { env, timeout: TOOL_TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    return (await promisify(execFile)(program, args, options)).stdout.trim();
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    throw new Error(code === 'ENOENT' ? 'it is not installed' : excerpt(stderr || messageOf(error), 200));
  }
}
