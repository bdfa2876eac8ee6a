// The model of a chaos run, as a program of its own. It prints a JSON line as each call starts and ends.
import { randomUUID } from 'node:crypto';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { oneRevision } from '../support/replies.ts';
import { startScriptedModel } from '../support/scripted-model.ts';

const print = (line) => console.log(JSON.stringify(line));

const model = await startScriptedModel(async (request) => {
  const { text, headers, signal } = request;
  const [, task, firstMs, laterMs] = /Task (\S+) takes (\d+) then (\d+)/.exec(text);
  const reply = oneRevision(request);
  const isRevised = request.model === 'drafter' ? text.includes('<draft>') : !reply.includes('Lyon');
  const step = `${request.model} ${isRevised ? 2 : 1}`;
  const id = randomUUID();
  model.requests.length = 0;
  print({ id, task, step, caller: headers.authorization?.replace('Bearer ', ''), startMs: Date.now() });
  await sleep(Number(step === 'drafter 1' ? firstMs : laterMs), null, { signal }).catch(() => {});
  print({ id, endMs: Date.now(), answered: !signal.aborted });
  // No two drafts are alike, so a run that was finished twice has two different results.
  return request.model === 'drafter' ? `${reply} See ${id}.` : reply;
});

// In a container, the others cannot reach its loopback address.
const sharedPort = process.argv[2];
if (sharedPort) {
  createServer((outer) => {
    const inner = connect(Number(new URL(model.url).port), '127.0.0.1');
    outer.on('error', () => inner.destroy()).pipe(inner);
    inner.on('error', () => outer.destroy()).pipe(outer);
  }).listen(Number(sharedPort));
}
print({ url: model.url });
