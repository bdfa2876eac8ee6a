// The scripted model of the compose tests. It runs in a container, where Node strips the types itself.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { oneRevision } from '../support/replies.ts';
import { startScriptedModel } from '../support/scripted-model.ts';

const LAST_STEP = ".replace(/[^a-z0-9]/g, '-')";
const HALF_FIXED = ".replace(/[^a-z0-9]+/g, '-')";
const FIXED = `${HALF_FIXED}\n    .replace(/^-|-$/g, '')`;

/** Finishes the fix only once it has been shown the failing test's own output. */
function fixSlugify({ messages, text }) {
  if (messages.at(-1).role === 'tool') return 'Changed how slugify joins words.';
  const [old_text, new_text] = text.includes('-hello-world-') ? [HALF_FIXED, FIXED] : [LAST_STEP, HALF_FIXED];
  return { toolCalls: [{ name: 'edit_file', arguments: { path: 'src/slugify.js', old_text, new_text } }] };
}

const model = await startScriptedModel((request) =>
  request.model === 'drafter' && request.text.includes('slugify')
    ? fixSlugify(request)
    : oneRevision(request),
);

// The model listens on loopback only, and the other containers need a port that they know.
createServer((caller) => {
  pipeline(caller, connect(Number(new URL(model.url).port), '127.0.0.1'), caller, () => {});
}).listen(9000);
