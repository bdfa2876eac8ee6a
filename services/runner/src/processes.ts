import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessUse {
  pid: number;
  parent: number;
  /** It has ended, and holds only its place in the process table. */
  zombie: boolean;
  threads: number;
  /** What the kernel cannot drop and read again: so a program's code, which processes share, is not counted. */
  memoryKb: number;
}

function readProcess(pid: string): ProcessUse[] {
  let status: string;
  try {
    status = readFileSync(`/proc/${pid}/status`, 'latin1');
  } catch {
    return [];
  }
  const field = (name: string) => {
    const at = status.indexOf(`\n${name}:`);
    return at === -1 ? 0 : Number.parseInt(status.slice(at + name.length + 2), 10);
  };
  const threads = field('Threads');
  return [
    {
      pid: Number(pid),
      parent: field('PPid'),
      zombie: status.includes('\nState:\tZ') && threads <= 1,
      threads,
      memoryKb: field('RssAnon') + field('RssShmem') + field('VmSwap'),
    },
  ];
}

export const listProcesses = (): ProcessUse[] =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);

/** A process namespace adopts its own orphans, so nothing in a sandbox gets out of this tree. */
export function descendantsOf(pid: number): ProcessUse[] {
  const children = new Map<number, ProcessUse[]>();
  for (const one of listProcesses()) {
    const siblings = children.get(one.parent);
    if (siblings) siblings.push(one);
    else children.set(one.parent, [one]);
  }
  const found = new Set(children.get(pid));
  for (const one of found) for (const child of children.get(one.pid) ?? []) found.add(child);
  return [...found];
}
