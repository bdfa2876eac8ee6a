import { startModelServer } from '@assay/model-server';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';

const model = 'local:HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac';

test('a real model is fetched and converted, talks sense, and keeps to a schema', async () => {
  const options = { env: process.env, host: '127.0.0.1', port: 0, preload: [model], report: () => {} };
  const server = await startModelServer(options);
  onTestFinished(() => server.close());
  const client = new OpenAI({ baseURL: server.url, apiKey: 'none', maxRetries: 0 });
  const ask = (content, more = {}) =>
    client.chat.completions.create({
      model,
      messages: [{ role: 'user', content }],
      temperature: 0,
      max_tokens: 80,
      ...more,
    });

  expect(await client.models.retrieve(model)).toMatchObject({ parameters: 134_515_008 });

  // Asked openly, it stops after one sentence on some CPUs and runs on for paragraphs on others.
  const answer = await ask('Name the capital of France in one short sentence.', { max_tokens: 400 });
  expect(answer.choices[0].message.content).toContain('Paris');
  expect(answer.choices[0].finish_reason).toBe('stop');

  // The model's own template and tokenizer.json give 49 tokens for this.
  const awkward = await ask('Café  costs 12.50 €; 你好 🙂', { max_tokens: 1 });
  expect(awkward.usage.prompt_tokens).toBe(49);

  const Cat = z.strictObject({ name: z.string().max(20), age: z.int().min(1).max(20).nullable() });
  const response_format = { type: 'json_schema', json_schema: { name: 'cat', schema: z.toJSONSchema(Cat) } };
  const cat = await ask('Describe a cat as JSON.', { response_format });
  expect(Cat.safeParse(JSON.parse(cat.choices[0].message.content)).error).toBeUndefined();
});
