import { improve } from 'assay';

// Your own model call goes here. This one asks any OpenAI-compatible server.
async function complete(prompt, signal) {
  const response = await fetch(`${process.env.ASSAY_MODEL_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${process.env.ASSAY_MODEL_KEY}` },
    body: JSON.stringify({ model: process.env.ASSAY_MODEL, messages: [{ role: 'user', content: prompt }] }),
    signal,
  });
  if (!response.ok) throw new Error(`The model answered ${response.status}.`);
  return (await response.json()).choices[0].message.content;
}

const question = 'What is the capital of France?';
const result = await improve(await complete(question), {
  checks: [
    { type: 'contains', values: ['Paris'] },
    { type: 'words', max: 20 },
  ],
  regenerate: ({ answer, feedback, signal }) =>
    complete(`${question}\n\n<draft>\n${answer}\n</draft>\n\n${feedback}`, signal),
});
console.log(result.status, result.output);
