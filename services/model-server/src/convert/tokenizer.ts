import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unifyNewlines } from '@assay/contracts';
import { readTextFile } from '@assay/runtime/files';
import { z } from 'zod';
import { readJson } from '../json-file.ts';
import { type Architecture, unsupported } from './architecture.ts';
import { flag, float, int, list, type Metadata, text, uint } from './gguf.ts';

const KINDS = { normal: 1, control: 3, added: 4, unused: 5, byte: 6 };

const Step = z.object({ type: z.string(), pattern: z.object({ Regex: z.string().optional() }).optional() });
const Tokenizer = z.object({
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })).default([]),
  pre_tokenizer: Step.extend({ pretokenizers: z.array(Step).optional() }).nullish(),
  post_processor: z.unknown().optional(),
  model: z.object({
    type: z.literal('BPE'),
    byte_fallback: z.boolean().default(false),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string().transform((pair) => pair.split(' ')), z.array(z.string())])),
  }),
});
type Tokenizer = z.infer<typeof Tokenizer>;

const NamedToken = z
  .union([z.string(), z.object({ content: z.string() }).transform((t) => t.content)])
  .nullish();
const Settings = z.object({
  bos_token: NamedToken,
  eos_token: NamedToken,
  add_bos_token: z.boolean().nullish(),
  add_prefix_space: z.boolean().nullish(),
  chat_template: z
    .union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))])
    .nullish(),
});

/** llama.cpp's name for the way text is split before merging. A wrong guess would quietly spoil every prompt. */
function splitterName({ pre_tokenizer: splitter }: Tokenizer): string {
  const steps = splitter?.pretokenizers ?? (splitter ? [splitter] : []);
  const kinds = steps.map((step) => step.type).join(' ');
  const pattern = steps[0]?.pattern?.Regex ?? '';
  if (kinds === 'ByteLevel') return 'gpt-2';
  if (kinds === 'Digits ByteLevel') return 'smollm';
  if (kinds === 'Split ByteLevel' && pattern.startsWith("(?i:'s|")) {
    return pattern.includes('\\p{N}{1,3}') ? 'llama-bpe' : 'qwen2';
  }
  throw unsupported(`this pre-tokenizer (${kinds || 'none'})`);
}

function mergeMetadata(tokenizer: Tokenizer, tokens: string[]): Metadata {
  const { merges, byte_fallback } = tokenizer.model;
  if (!byte_fallback) {
    return {
      'tokenizer.ggml.model': text('gpt2'),
      'tokenizer.ggml.pre': text(splitterName(tokenizer)),
      'tokenizer.ggml.merges': list(merges.map((pair) => text(pair.join(' ')))),
    };
  }
  // SentencePiece merges the best-scoring piece first, so the rank of a piece's first merge serves as its score.
  const ranks = new Map(merges.map((pair, rank) => [pair.join(''), rank] as const).reverse());
  return {
    'tokenizer.ggml.model': text('llama'),
    'tokenizer.ggml.scores': list(tokens.map((token) => float(-(ranks.get(token) ?? merges.length)))),
  };
}

function vocabulary({ model, added_tokens }: Tokenizer, size: number) {
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const kinds = tokens.map(() => KINDS.unused);
  const put = (id: number, token: string, kind: number) => {
    if (id >= size) return;
    tokens[id] = token;
    kinds[id] = kind;
  };
  for (const [token, id] of Object.entries(model.vocab)) {
    put(id, token, model.byte_fallback && /^<0x[0-9A-F]{2}>$/.test(token) ? KINDS.byte : KINDS.normal);
  }
  for (const { id, content, special } of added_tokens)
    put(id, content, special ? KINDS.control : KINDS.added);
  return { tokens, kinds };
}

function chatTemplate(folder: string, { chat_template: given }: z.infer<typeof Settings>) {
  const path = join(folder, 'chat_template.jinja');
  if (existsSync(path)) return unifyNewlines(readTextFile(path));
  return Array.isArray(given) ? given.find(({ name }) => name === 'default')?.template : given;
}

export function tokenizerMetadata(folder: string, model: Architecture): Metadata {
  const tokenizer = readJson(join(folder, 'tokenizer.json'), Tokenizer);
  const settings = readJson(join(folder, 'tokenizer_config.json'), Settings);
  const { tokens, kinds } = vocabulary(tokenizer, model.vocab_size);
  const idOf = (token?: string | null) => (token && tokens.includes(token) ? tokens.indexOf(token) : null);
  const bos = idOf(settings.bos_token) ?? model.bos_token_id;
  const eos = idOf(settings.eos_token) ?? [model.eos_token_id].flat()[0];
  const template = chatTemplate(folder, settings);
  const addsBos = JSON.stringify(tokenizer.post_processor ?? '').includes(`"id":"${settings.bos_token}"`);
  return {
    ...mergeMetadata(tokenizer, tokens),
    'tokenizer.ggml.tokens': list(tokens.map(text)),
    'tokenizer.ggml.token_type': list(kinds.map(int)),
    'tokenizer.ggml.add_bos_token': flag(settings.add_bos_token ?? addsBos),
    'tokenizer.ggml.add_space_prefix': flag(
      tokenizer.model.byte_fallback && settings.add_prefix_space !== false,
    ),
    ...(typeof bos === 'number' && { 'tokenizer.ggml.bos_token_id': uint(bos) }),
    ...(typeof eos === 'number' && { 'tokenizer.ggml.eos_token_id': uint(eos) }),
    ...(template && { 'tokenizer.chat_template': text(template) }),
  };
}
