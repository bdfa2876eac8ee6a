import type { RunEvent, RunStatus } from '@assay/contracts';
import { type Child, h } from './dom.ts';
import { STATUS } from './words.ts';

export interface View {
  title: string;
  element: HTMLElement;
  /** Reads what it shows, and updates it in place. */
  refresh(): Promise<void>;
  concerns(event: RunEvent): boolean;
}

export const runLink = (id: string): string => `#/runs/${encodeURIComponent(id)}`;

export const statusLabel = (status: RunStatus): HTMLElement => h('span', `status ${status}`, STATUS[status]);

export const emptyState = (title: string, text: string, action?: Child): HTMLElement =>
  h('div', 'empty', h('h2', {}, title), h('p', {}, text), action);
