import { array, encodeGguf, float32, int32, string, type Tensor, uint32 } from "./llama-gguf.ts";

const width = 64;
const feedForwardWidth = 2 * width;
const layers = 2;
const heads = 2;

const tokenTypes = { normal: 1, unknown: 2, control: 3, byte: 6 } as const;
const hex = (byte: number): string => byte.toString(16).toUpperCase().padStart(2, "0");
const vocabulary = [
  { text: "<unk>", type: tokenTypes.unknown },
  { text: "<s>", type: tokenTypes.control },
  { text: "</s>", type: tokenTypes.control },
  ...Array.from({ length: 256 }, (_, byte) => ({ text: `<0x${hex(byte)}>`, type: tokenTypes.byte })),
  // SentencePiece writes a space as U+2581.
  ...Array.from("\u2581abcdefghijklmnopqrstuvwxyz", (text) => ({ text, type: tokenTypes.normal })),
];

const chatTemplate =
  "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}" +
  "{% if add_generation_prompt %}assistant: {% endif %}";

const metadata = {
  "general.architecture": string("llama"),
  "general.name": string("tiny-random"),
  "llama.context_length": uint32(4096),
  "llama.embedding_length": uint32(width),
  "llama.block_count": uint32(layers),
  "llama.feed_forward_length": uint32(feedForwardWidth),
  "llama.attention.head_count": uint32(heads),
  "llama.attention.head_count_kv": uint32(heads),
  "llama.attention.layer_norm_rms_epsilon": float32(1e-5),
  "llama.rope.dimension_count": uint32(width / heads),
  "tokenizer.ggml.model": string("llama"),
  "tokenizer.ggml.tokens": array(vocabulary.map(({ text }) => string(text))),
  "tokenizer.ggml.scores": array(vocabulary.map(() => float32(0))),
  "tokenizer.ggml.token_type": array(vocabulary.map(({ type }) => int32(type))),
  "tokenizer.ggml.unknown_token_id": uint32(0),
  "tokenizer.ggml.bos_token_id": uint32(1),
  "tokenizer.ggml.eos_token_id": uint32(2),
  "tokenizer.chat_template": string(chatTemplate),
};

/**
 * A llama of half a megabyte with seeded random weights, as a GGUF file. It writes letters and spaces and
 * never stops by itself, so `max_tokens` sets the length of an answer.
 */
export function tinyModel(): Buffer {
  const noise = seededNoise();
  const tensor = (name: string, shape: number[], weightAt: (index: number) => number = noise): Tensor => {
    const length = shape.reduce((product, size) => product * size);
    return { name: `${name}.weight`, shape, weights: Float32Array.from({ length }, (_, i) => weightAt(i)) };
  };
  const norm = (name: string): Tensor => tensor(name, [width], () => 1);
  const perToken = (name: string, firstChannel: (type: number | undefined) => number): Tensor =>
    tensor(name, [width, vocabulary.length], (index) =>
      index % width === 0 ? firstChannel(vocabulary[index / width]?.type) : noise(),
    );
  const layer = (block: string): Tensor[] => [
    norm(`${block}.attn_norm`),
    norm(`${block}.ffn_norm`),
    ...["q", "k", "v", "output"].map((part) => tensor(`${block}.attn_${part}`, [width, width])),
    ...["gate", "up"].map((part) => tensor(`${block}.ffn_${part}`, [width, feedForwardWidth])),
    tensor(`${block}.ffn_down`, [feedForwardWidth, width]),
  ];

  return encodeGguf(metadata, [
    // The first channel carries a constant, by which the output shuns stray bytes and the end of text.
    perToken("token_embd", () => 10),
    norm("output_norm"),
    perToken("output", (type) => (type === tokenTypes.normal ? 0 : -10)),
    ...Array.from({ length: layers }, (_, index) => layer(`blk.${index}`)).flat(),
  ]);
}

/** Within 0.02 of zero, from a linear congruential generator. */
function seededNoise(): () => number {
  let state = 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state / 2 ** 32 - 0.5) * 0.04;
  };
}
