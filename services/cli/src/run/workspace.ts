import { resolve } from 'node:path';
import type { Client } from '@assay/client';
import { excerpt, type Result, type Workspace } from '@assay/contracts';
import { applyToFolder, snapshotWorkspace } from '@assay/runtime/workspace';
import { say } from '../view/terminal.ts';

/** A project as it was when the command began. */
export interface Project {
  folder: string;
  bytes: Uint8Array;
  hasTests: boolean;
}

export async function readProject(path: string): Promise<Project> {
  const folder = resolve(path);
  const { bytes, hasTests, leftOut } = await snapshotWorkspace(folder);
  if (leftOut.length > 0) say(`Left out of the workspace: ${excerpt(leftOut.join(', '), 300)}`, 'dim');
  return { folder, bytes, hasTests };
}

export async function sendProject(
  client: Client,
  { folder, bytes, hasTests }: Project,
  setup?: string,
): Promise<Workspace> {
  return { snapshot: await client.upload(bytes), hasTests, hostPath: folder, ...(setup && { setup }) };
}

/** Only accepted work touches the user's files. Returns whether it did. */
export async function applyAccepted(
  { folder, bytes }: Project,
  { status, output }: Result,
): Promise<boolean> {
  if (status !== 'accepted' || !output) {
    say('Your files are unchanged, because the change was not accepted.', 'yellow');
    return false;
  }
  await applyToFolder(folder, output, bytes);
  say(`Applied the change to ${folder}`, 'green');
  return true;
}
