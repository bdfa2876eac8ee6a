export { recording } from './recording.ts';
export { replaying } from './replaying.ts';
export { isReplaying } from './setting.ts';
