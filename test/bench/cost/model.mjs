// A scripted model that answers after DELAY_MS, and an OTLP collector that keeps nothing. One process.
import { createServer } from 'node:http';
import { FINAL_DRAFT, FIRST_DRAFT } from './task.mjs';

const delayMs = Number(process.env.DELAY_MS);
const seen = { calls: 0, traceBytes: 0 };

const finding = {
  rule: 'goal',
  severity: 'high',
  evidence: 'The capital of France is Lyon.',
  description: 'The capital is Paris.',
  suggestion: 'Name Paris.',
};
const [first, final, faulted, passed] = [
  FIRST_DRAFT,
  FINAL_DRAFT,
  JSON.stringify({ verdict: 'issues', summary: 'The wrong city.', findings: [finding] }),
  JSON.stringify({ verdict: 'pass', summary: 'Sound.', findings: [] }),
].map((content) =>
  JSON.stringify({
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 0,
    model: 'scripted',
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 600, completion_tokens: 400, total_tokens: 1000 },
  }),
);

function replyTo(body) {
  if (body.includes('"model":"critic"')) return body.includes('Lyon') ? faulted : passed;
  return body.includes('<draft>') ? final : first;
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = Buffer.concat(chunks);
    if (request.url === '/seen') return response.end(JSON.stringify(seen));
    if (request.url === '/v1/traces') seen.traceBytes += body.length;
    if (request.url !== '/v1/chat/completions') return response.end();
    seen.calls++;
    const answer = () => response.setHeader('content-type', 'application/json').end(replyTo(body));
    return delayMs > 0 ? setTimeout(answer, delayMs) : answer();
  });
});
server.keepAliveTimeout = 0;
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port} now`),
);
