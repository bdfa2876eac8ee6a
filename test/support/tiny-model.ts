import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SPECIAL = ['<|endoftext|>', '<|im_start|>', '<|im_end|>'];
const TEMPLATE =
  "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";

/** The 256 bytes as byte-level BPE spells them. */
function byteTokens() {
  let moved = 256;
  const visible = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(visible(byte) ? byte : moved++));
}

function safetensors(shapes) {
  const header = { __metadata__: { format: 'pt' } };
  const data = [];
  let offset = 0;
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647 - 0.5;
  };
  for (const [name, [rows, columns]] of Object.entries(shapes)) {
    // The embeddings of all but visible ASCII are zero, so that likely tokens are readable and never end a reply.
    const quiet = (at) => name.includes('embed') && (at < 36 * columns || at >= 130 * columns);
    const value = (_, at) => (!columns ? 1 : quiet(at) ? 0.001 : random());
    const values = Float32Array.from({ length: rows * (columns ?? 1) }, value);
    const shape = columns ? [rows, columns] : [rows];
    header[name] = { dtype: 'F32', shape, data_offsets: [offset, offset + values.byteLength] };
    offset += values.byteLength;
    data.push(Buffer.from(values.buffer));
  }
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

/** The files of a one-layer Llama with random weights, in two shards. */
export function tinyModel(config = {}) {
  const tokens = [...SPECIAL, ...byteTokens(), 'ab'];
  const layer = {
    input_layernorm: [64],
    post_attention_layernorm: [64],
    'self_attn.q_proj': [64, 64],
    'self_attn.k_proj': [32, 64],
    'self_attn.v_proj': [32, 64],
    'self_attn.o_proj': [64, 64],
    'mlp.gate_proj': [48, 64],
    'mlp.up_proj': [48, 64],
    'mlp.down_proj': [64, 48],
  };
  const shards = Object.entries({
    'model-1.safetensors': { 'model.embed_tokens.weight': [tokens.length, 64], 'model.norm.weight': [64] },
    'model-2.safetensors': Object.fromEntries(
      Object.entries(layer).map(([name, shape]) => [`model.layers.0.${name}.weight`, shape]),
    ),
  });
  const documents = {
    'config.json': {
      model_type: 'llama',
      vocab_size: tokens.length,
      hidden_size: 64,
      intermediate_size: 48,
      num_hidden_layers: 1,
      num_attention_heads: 2,
      num_key_value_heads: 1,
      max_position_embeddings: 1024,
      rms_norm_eps: 1e-5,
      tie_word_embeddings: true,
      ...config,
    },
    'tokenizer.json': {
      added_tokens: SPECIAL.map((content, id) => ({ id, content, special: true })),
      pre_tokenizer: { type: 'ByteLevel' },
      model: {
        type: 'BPE',
        vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
        merges: ['a b'],
      },
    },
    'tokenizer_config.json': { bos_token: SPECIAL[1], eos_token: SPECIAL[2], chat_template: TEMPLATE },
    'model.safetensors.index.json': {
      weight_map: Object.fromEntries(
        shards.flatMap(([file, held]) => Object.keys(held).map((key) => [key, file])),
      ),
    },
  };
  return Object.fromEntries([
    ...Object.entries(documents).map(([file, value]) => [file, Buffer.from(JSON.stringify(value))]),
    ...shards.map(([file, held]) => [file, safetensors(held)]),
  ]);
}

export function saveFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [file, bytes] of Object.entries(files)) writeFileSync(join(folder, file), bytes);
  return folder;
}
