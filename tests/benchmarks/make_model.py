#!/usr/bin/env python3
"""Write a GGUF model with a published model's shapes and metadata, and seeded random weights.

The text such a model produces is noise. Its memory traffic, arithmetic and file layout are the
real model's, so it serves for speed, memory planning and engine-against-engine comparison.

    make_model.py deepseek-v2.5 out/             # 49 GiB in two shards, as published
    make_model.py kimi-k2.5 out/ --hollow        # 544 GiB of holes: headers only, no disk used
    make_model.py deepseek-v3 out/ --slice       # full width, few layers: the benchmarks' models
    make_model.py grok-2 out/ --tiny --type F16  # the same structure in a few MiB

Needs numpy and gguf. Prints the path of the first shard.
"""

from __future__ import annotations

import argparse
import itertools
import math
import string
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from gguf import GGML_QUANT_SIZES, dequantize
from gguf import GGMLQuantizationType as Type

ALIGNMENT = 32
POOL_BYTES = 32 << 20
BLOCK_GAIN = 0.35  # what one block adds to the residual stream, so that routing drifts with depth

Value = bool | int | float | str | list[Any]
Keys = dict[str, Any]


@dataclass
class Tensor:
    name: str
    shape: tuple[int, ...]  # GGUF order: the row length comes first
    gain: float = 1.0
    type: Type = Type.F32

    @property
    def size(self) -> int:
        weights, size = GGML_QUANT_SIZES[self.type]
        return int(math.prod(self.shape) // weights * size)


@dataclass
class Preset:
    architecture: str
    keys: dict[str, Value]
    pre_tokenizer: str
    mix: Callable[[str, int], str]  # (tensor name, layer count) -> type name
    shards: int = 1
    tiny: dict[str, Value] = field(default_factory=dict)
    slice: dict[str, Value] = field(default_factory=dict)


# ---- Quantisation mixes, after the published files ----


def layer_of(name: str) -> int:
    return int(name.split(".")[1]) if name.startswith("blk.") else -1


def mix_q4_k_m(name: str, layers: int) -> str:
    i = layer_of(name)
    more_bits = i < layers // 8 or i >= 7 * layers // 8 or (i - layers // 8) % 3 == 2
    sensitive = "ffn_down" in name or "attn_v." in name
    return "Q6_K" if name == "output.weight" or (sensitive and more_bits) else "Q4_K"


def mix_iq1_m(name: str, layers: int) -> str:
    if name == "output.weight":
        return "Q5_K"
    if name == "token_embd.weight" or ("ffn_down" in name and layer_of(name) < layers // 15):
        return "Q2_K"
    return "IQ2_XXS" if "attn_output" in name else "IQ1_M"


def mix_grok_q2_k(name: str, layers: int) -> str:
    if name == "output.weight":
        return "Q6_K"
    rules = {"attn_k.": "Q8_0", "attn_v.": "Q8_0", "attn_output": "Q5_K", "ffn_down": "Q3_K"}
    return next((kind for part, kind in rules.items() if part in name), "Q2_K")


def mix_q4_x(name: str, layers: int) -> str:
    return "Q4_0" if "_exps" in name else "Q8_0"


# ---- Presets ----

DEEPSEEK_V25: dict[str, Value] = {
    "block_count": 60,
    "context_length": 163840,
    "embedding_length": 5120,
    "feed_forward_length": 12288,
    "vocab_size": 102400,
    "attention.head_count": 128,
    "attention.head_count_kv": 128,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "attention.q_lora_rank": 1536,
    "attention.kv_lora_rank": 512,
    "attention.key_length": 192,
    "attention.value_length": 128,
    "leading_dense_block_count": 1,
    "expert_count": 160,
    "expert_used_count": 6,
    "expert_shared_count": 2,
    "expert_feed_forward_length": 1536,
    "expert_weights_scale": 16.0,
    "rope.freq_base": 10000.0,
    "rope.dimension_count": 64,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 40.0,
    "rope.scaling.original_context_length": 4096,
    "rope.scaling.yarn_log_multiplier": 0.1,
}
DEEPSEEK_V2_LITE = {k: v for k, v in DEEPSEEK_V25.items() if k != "attention.q_lora_rank"} | {
    "block_count": 27,
    "embedding_length": 2048,
    "feed_forward_length": 10944,
    "attention.head_count": 16,
    "attention.head_count_kv": 16,
    "expert_count": 64,
    "expert_feed_forward_length": 1408,
    "expert_weights_scale": 1.0,
    "rope.scaling.yarn_log_multiplier": 0.0707,
}
DEEPSEEK_V3 = DEEPSEEK_V25 | {
    "block_count": 61,
    "embedding_length": 7168,
    "feed_forward_length": 18432,
    "vocab_size": 129280,
    "leading_dense_block_count": 3,
    "expert_count": 256,
    "expert_used_count": 8,
    "expert_shared_count": 1,
    "expert_feed_forward_length": 2048,
    "expert_weights_scale": 2.5,
    "expert_weights_norm": True,
    "expert_gating_func": 2,
}
KIMI_K25 = DEEPSEEK_V3 | {
    "context_length": 262144,
    "vocab_size": 163840,
    "attention.head_count": 64,
    "attention.head_count_kv": 1,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 576,
    "attention.value_length": 512,
    "attention.key_length_mla": 192,
    "attention.value_length_mla": 128,
    "leading_dense_block_count": 1,
    "expert_count": 384,
    "expert_group_count": 1,
    "expert_group_used_count": 1,
    "expert_weights_scale": 2.827,
    "rope.freq_base": 50000.0,
    "rope.scaling.factor": 64.0,
    "rope.scaling.yarn_beta_fast": 32.0,
    "rope.scaling.yarn_beta_slow": 1.0,
}
GROK_2: dict[str, Value] = {
    "block_count": 64,
    "context_length": 131072,
    "embedding_length": 8192,
    "feed_forward_length": 32768,
    "vocab_size": 131072,
    "attention.head_count": 64,
    "attention.head_count_kv": 8,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 128,
    "attention.value_length": 128,
    "attention.temperature_length": 1024,
    "attention.output_scale": 0.08838834764831845,
    "attn_logit_softcapping": 30.0,
    "router_logit_softcapping": 30.0,
    "final_logit_softcapping": 50.0,
    "embedding_scale": 90.50966799187809,
    "logit_scale": 0.5,
    "expert_count": 8,
    "expert_used_count": 2,
    "expert_feed_forward_length": 16384,
    "rope.freq_base": 208533496.0,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 16.0,
    "rope.scaling.original_context_length": 8192,
}
LLAMA_8B: dict[str, Value] = {
    "block_count": 32,
    "context_length": 131072,
    "embedding_length": 4096,
    "feed_forward_length": 14336,
    "vocab_size": 128256,
    "attention.head_count": 32,
    "attention.head_count_kv": 8,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 128,
    "attention.value_length": 128,
    "rope.freq_base": 500000.0,
}
LLAMA_1B = LLAMA_8B | {
    "block_count": 16,
    "embedding_length": 2048,
    "feed_forward_length": 8192,
    "attention.key_length": 64,
    "attention.value_length": 64,
}
QWEN3_30B = LLAMA_8B | {
    "block_count": 48,
    "context_length": 40960,
    "embedding_length": 2048,
    "feed_forward_length": 6144,
    "vocab_size": 151936,
    "attention.head_count_kv": 4,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "expert_count": 128,
    "expert_used_count": 8,
    "expert_feed_forward_length": 768,
    "rope.freq_base": 1000000.0,
}

TINY: dict[str, Value] = {
    "block_count": 3,
    "embedding_length": 256,
    "feed_forward_length": 512,
    "vocab_size": 1024,
    "attention.head_count": 4,
}
TINY_GQA = TINY | {"attention.head_count_kv": 2}
TINY_MOE: dict[str, Value] = {"expert_count": 16, "expert_feed_forward_length": 256}
TINY_DEEPSEEK = TINY | TINY_MOE | {"attention.head_count_kv": 4, "leading_dense_block_count": 1}
TINY_LITE = TINY_DEEPSEEK | {"attention.q_lora_rank": 0}
TINY_MLA = TINY_DEEPSEEK | {"attention.q_lora_rank": 256}
TINY_GROK = TINY_GQA | TINY_MOE | {"expert_count": 8, "attention.key_length": 64, "attention.value_length": 64}
TINY_KIMI = TINY_MLA | {"attention.head_count_kv": 1}

# A slice holds expert layers only, and fits in 11 GiB. Its vocabulary shrinks with its layers, so
# that the output head takes the same share of the time as in the whole model.
SLICE_V25: dict[str, Value] = {"block_count": 6, "leading_dense_block_count": 0, "vocab_size": 10240}
SLICE_V3 = SLICE_V25 | {"block_count": 3, "expert_count": 128, "vocab_size": 6400}
SLICE_KIMI = SLICE_V3 | {"vocab_size": 8192}
SLICE_GROK: dict[str, Value] = {"block_count": 3, "vocab_size": 6144}
SLICE_QWEN: dict[str, Value] = {"block_count": 12, "vocab_size": 37888}

PRESETS = {
    "deepseek-v2.5": Preset("deepseek2", DEEPSEEK_V25, "deepseek-llm", mix_iq1_m, 2, TINY_MLA, SLICE_V25),
    "deepseek-v2-lite": Preset("deepseek2", DEEPSEEK_V2_LITE, "deepseek-llm", mix_q4_k_m, 1, TINY_LITE),
    "deepseek-v3": Preset("deepseek2", DEEPSEEK_V3, "deepseek-v3", mix_q4_k_m, 9, TINY_MLA, SLICE_V3),
    "kimi-k2.5": Preset("deepseek2", KIMI_K25, "kimi-k2", mix_q4_x, 14, TINY_KIMI, SLICE_KIMI),
    "grok-2": Preset("grok", GROK_2, "grok-2", mix_grok_q2_k, 3, TINY_GROK, SLICE_GROK),
    "llama-8b": Preset("llama", LLAMA_8B, "llama-bpe", mix_q4_k_m, 1, TINY_GQA),
    "llama-1b": Preset("llama", LLAMA_1B, "llama-bpe", mix_q4_k_m, 1, TINY_GQA),
    "qwen3-30b-a3b": Preset("qwen3moe", QWEN3_30B, "qwen2", mix_q4_k_m, 1, TINY_GQA | TINY_MOE, SLICE_QWEN),
}


# ---- Tensor lists ----


def feed_forward(k: Keys, suffix: str, width: int, *experts: int, gain: float) -> Iterator[Tensor]:
    d = k["embedding_length"]
    yield Tensor(f"ffn_gate{suffix}.weight", (d, width, *experts))
    yield Tensor(f"ffn_up{suffix}.weight", (d, width, *experts))
    yield Tensor(f"ffn_down{suffix}.weight", (width, d, *experts), gain)


def routed_experts(k: Keys) -> Iterator[Tensor]:
    count = k["expert_count"]
    gain = BLOCK_GAIN / max(1.0, k.get("expert_weights_scale", 1.0) / 4)
    yield Tensor("ffn_gate_inp.weight", (k["embedding_length"], count))
    yield from feed_forward(k, "_exps", k["expert_feed_forward_length"], count, gain=gain)


def grouped_attention(k: Keys) -> Iterator[Tensor]:
    d, head = k["embedding_length"], k["attention.key_length"]
    q, kv = head * k["attention.head_count"], head * k["attention.head_count_kv"]
    yield Tensor("attn_q.weight", (d, q), 1.5)
    yield Tensor("attn_k.weight", (d, kv), 1.5)
    yield Tensor("attn_v.weight", (d, kv))
    yield Tensor("attn_output.weight", (q, d), BLOCK_GAIN)


def latent_attention(k: Keys) -> Iterator[Tensor]:
    d, heads = k["embedding_length"], k["attention.head_count"]
    rank, rope = k["attention.kv_lora_rank"], k["rope.dimension_count"]
    key = k.get("attention.key_length_mla", k["attention.key_length"])
    value = k.get("attention.value_length_mla") or k["attention.value_length"]
    if q_rank := k.get("attention.q_lora_rank"):
        yield Tensor("attn_q_a.weight", (d, q_rank))
        yield Tensor("attn_q_a_norm.weight", (q_rank,))
        yield Tensor("attn_q_b.weight", (q_rank, heads * key), 1.5)
    else:
        yield Tensor("attn_q.weight", (d, heads * key), 1.5)
    yield Tensor("attn_kv_a_mqa.weight", (d, rank + rope))
    yield Tensor("attn_kv_a_norm.weight", (rank,))
    if "attention.key_length_mla" in k:
        yield Tensor("attn_k_b.weight", (key - rope, rank, heads), math.sqrt((key - rope) / rank))
        yield Tensor("attn_v_b.weight", (rank, value, heads))
    else:
        yield Tensor("attn_kv_b.weight", (rank, heads * (key - rope + value)))
    yield Tensor("attn_output.weight", (heads * value, d), BLOCK_GAIN)


def block(architecture: str, k: Keys, index: int) -> Iterator[Tensor]:
    d = k["embedding_length"]
    dense = feed_forward(k, "", k["feed_forward_length"], gain=BLOCK_GAIN)
    yield Tensor("attn_norm.weight", (d,))
    yield from latent_attention(k) if architecture == "deepseek2" else grouped_attention(k)
    yield Tensor("ffn_norm.weight", (d,))
    if architecture == "llama" or index < k.get("leading_dense_block_count", 0):
        yield from dense
        return
    yield from routed_experts(k)
    if architecture == "deepseek2":
        width = k["expert_feed_forward_length"] * k["expert_shared_count"]
        yield from feed_forward(k, "_shexp", width, gain=BLOCK_GAIN)
        if k.get("expert_gating_func") == 2:
            yield Tensor("exp_probs_b.bias", (k["expert_count"],), 0.02)
    elif architecture == "qwen3moe":
        yield Tensor("attn_q_norm.weight", (k["attention.key_length"],))
        yield Tensor("attn_k_norm.weight", (k["attention.key_length"],))
    elif architecture == "grok":
        yield from dense
        yield Tensor("attn_output_norm.weight", (d,), BLOCK_GAIN)
        yield Tensor("post_ffw_norm.weight", (d,), BLOCK_GAIN)


def tensors_of(preset: Preset, k: Keys, forced_type: str | None) -> list[Tensor]:
    d, vocab = k["embedding_length"], k["vocab_size"]
    tensors = [
        Tensor("token_embd.weight", (d, vocab), math.sqrt(d) / k.get("embedding_scale", 1.0)),
        Tensor("output_norm.weight", (d,)),
        Tensor("output.weight", (d, vocab), 2.0),
    ]
    for index in range(k["block_count"]):
        for tensor in block(preset.architecture, k, index):
            tensor.name = f"blk.{index}.{tensor.name}"
            tensors.append(tensor)
    for tensor in tensors:
        if len(tensor.shape) > 1 and "ffn_gate_inp" not in tensor.name:
            tensor.type = Type[forced_type or preset.mix(tensor.name, k["block_count"])]
            if tensor.shape[0] % GGML_QUANT_SIZES[tensor.type][0]:
                tensor.type = Type.Q8_0 if tensor.type == Type.Q6_K else Type.Q5_0
    return tensors


# ---- Random weights ----

# Byte offsets of a block's half-precision scale and, where it has one, its minimum.
SCALE_AT = {Type.Q2_K: 80, Type.Q3_K: 108, Type.Q6_K: 208, Type.TQ1_0: 52, Type.TQ2_0: 64}
MINIMUM_AT = {Type.Q4_1: 2, Type.Q5_1: 2, Type.Q4_K: 2, Type.Q5_K: 2, Type.Q2_K: 82}


def with_scales(blocks: np.ndarray, kind: Type, scale: np.ndarray, minimum: float) -> np.ndarray:
    """Return a copy of the blocks with these scales, and minimums at `minimum` times the scale."""

    def halves(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float16).view(np.uint8).reshape(-1, 2)

    blocks = blocks.copy()
    if kind == Type.IQ1_M:  # the scale is spread over the top nibbles of the last four words
        bits = scale.astype(np.float16).view(np.uint16)
        for i in range(4):
            nibble = ((bits >> 4 * i) & 15).astype(np.uint8)
            blocks[:, 49 + 2 * i] = blocks[:, 49 + 2 * i] & 15 | nibble << 4
    elif kind.name == "MXFP4":  # the scale is a power of two
        blocks[:, 0] = np.round(np.log2(scale) + 127)
    else:
        at = SCALE_AT.get(kind, 0)
        blocks[:, at : at + 2] = halves(scale)
    if kind in MINIMUM_AT:
        at = MINIMUM_AT[kind]
        blocks[:, at : at + 2] = halves(scale * minimum)
    return blocks


def random_blocks(rng: np.random.Generator, kind: Type, count: int, deviation: float) -> np.ndarray:
    """Return `count` valid blocks whose weights have mean zero and about this deviation."""
    if kind in (Type.F32, Type.F16, Type.BF16):
        values = rng.standard_normal(count, np.float32) * np.float32(deviation)
        if kind == Type.BF16:
            values = (values.view(np.uint32) >> 16).astype(np.uint16)
        elif kind == Type.F16:
            values = values.astype(np.float16)
        return values.view(np.uint8).reshape(count, -1)
    blocks = rng.integers(0, 256, (count, GGML_QUANT_SIZES[kind][1]), np.uint8)

    def sample(minimum: float) -> np.ndarray:
        head = blocks[:2048]
        return dequantize(with_scales(head, kind, np.ones(len(head)), minimum), kind)

    minimum = 0.0
    if kind in MINIMUM_AT:
        minimum = float(sample(0).mean() / (sample(0).mean() - sample(1).mean()))
    scale = rng.uniform(0.7, 1.3, count) * deviation / sample(minimum).std()
    if kind.name != "MXFP4":
        scale *= rng.choice([-1, 1], count) if kind not in MINIMUM_AT else 1
    return with_scales(blocks, kind, scale, minimum)


class Weights:
    """Serves tensor data. Large tensors are cut from a shared pool, to write at disk speed."""

    def __init__(self, seed: int, wanted: Callable[[Tensor], bool]) -> None:
        self.rng = np.random.default_rng(seed)
        self.wanted = wanted
        self.pools: dict[tuple[Type, float], np.ndarray] = {}

    def chunks(self, tensor: Tensor) -> Iterator[np.ndarray]:
        if not self.wanted(tensor):
            return
        if len(tensor.shape) == 1:
            centre, spread = (0, 1) if tensor.name.endswith("bias") else (1, 0.1)
            yield (tensor.gain * self.rng.normal(centre, spread, tensor.shape)).astype(np.float32)
            return
        deviation = tensor.gain / math.sqrt(tensor.shape[0])
        block_size = GGML_QUANT_SIZES[tensor.type][1]
        left, pool_size = tensor.size // block_size, POOL_BYTES // block_size
        if left <= pool_size // 8 or tensor.type == Type.F32:
            yield random_blocks(self.rng, tensor.type, left, deviation)
            return
        key = (tensor.type, deviation)
        if key not in self.pools:
            self.pools[key] = random_blocks(self.rng, tensor.type, pool_size, deviation)
        while left:
            chunk = self.pools[key][self.rng.integers(pool_size // 2) :][:left]
            left -= len(chunk)
            yield chunk


# ---- Vocabulary ----

CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def vocabulary(size: int, pre_tokenizer: str) -> dict[str, Value]:
    """A byte-level BPE vocabulary: 256 bytes, then runs of letters, then three control tokens."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = itertools.count(256)
    tokens = [chr(b if b in printable else next(spare)) for b in range(256)]
    runs = ("".join(p) for n in (2, 3, 4) for p in itertools.product(string.ascii_lowercase, repeat=n))
    words = list(itertools.islice(runs, size - 256 - 3))
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": pre_tokenizer,
        "tokenizer.ggml.tokens": [*tokens, *words, "<|begin|>", "<|im_start|>", "<|im_end|>"],
        "tokenizer.ggml.token_type": [1] * (size - 3) + [3] * 3,
        "tokenizer.ggml.merges": [f"{word[:-1]} {word[-1]}" for word in words],
        "tokenizer.ggml.bos_token_id": size - 3,
        "tokenizer.ggml.eos_token_id": size - 1,
        "tokenizer.ggml.add_bos_token": True,
        "tokenizer.chat_template": CHAT_TEMPLATE,
    }


# ---- The file ----

# GGUF value tag and struct format: by key where the key fixes it, else by Python type.
FORMAT_BY_KEY = {"split.no": (2, "H"), "split.count": (2, "H"), "split.tensors.count": (5, "i")}
FORMAT_BY_TYPE = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value.encode())) + value.encode()


def entry(key: str, value: Value) -> bytes:
    if isinstance(value, str):
        return text(key) + struct.pack("<I", 8) + text(value)
    if isinstance(value, list) and isinstance(value[0], str):
        return text(key) + struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(text, value))
    if isinstance(value, list):
        tag, form = (6, "f") if isinstance(value[0], float) else (5, "i")
        return text(key) + struct.pack(f"<IIQ{len(value)}{form}", 9, tag, len(value), *value)
    tag, form = FORMAT_BY_KEY.get(key) or FORMAT_BY_TYPE[type(value)]
    return text(key) + struct.pack(f"<I{form}", tag, value)


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def write_shard(path: Path, keys: Keys, tensors: list[Tensor], weights: Weights) -> None:
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys))
    header += b"".join(entry(key, value) for key, value in keys.items())
    offsets = [0, *itertools.accumulate(aligned(tensor.size) for tensor in tensors)]
    header += b"".join(
        text(t.name) + struct.pack(f"<I{len(t.shape)}QIQ", len(t.shape), *t.shape, t.type, offset)
        for t, offset in zip(tensors, offsets, strict=False)
    )
    with path.open("wb") as file:
        file.write(header)
        file.truncate(aligned(len(header)) + offsets[-1])
        for tensor, offset in zip(tensors, offsets, strict=False):
            file.seek(aligned(len(header)) + offset)
            for chunk in weights.chunks(tensor):
                file.write(chunk.data)


def parse_value(value: str) -> Value:
    if value in ("true", "false"):
        return value == "true"
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            pass
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--name", help="file name, without .gguf (default: the preset's)")
    parser.add_argument("--layers", type=int)
    parser.add_argument("--shards", type=int)
    parser.add_argument("--type", choices=[t.name for t in Type], metavar="TYPE", help="one type for every matrix")
    parser.add_argument("--tiny", action="store_true", help="narrow shapes and three layers")
    parser.add_argument("--slice", action="store_true", help="full width and a few layers, for benchmarks")
    parser.add_argument("--hollow", action="store_true", help="leave the weights as file holes")
    parser.add_argument("--routed", action="store_true", help="with --hollow, write enough for routing to vary")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as expert_count=32")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    preset = PRESETS[args.preset]
    k: Keys = preset.keys | (preset.tiny if args.tiny else {}) | (preset.slice if args.slice else {})
    k |= {"block_count": args.layers} if args.layers else {}
    k |= {key: parse_value(value) for key, value in (pair.split("=", 1) for pair in args.set)}
    tensors = tensors_of(preset, k, args.type)
    name = args.name or args.preset
    keys: Keys = {"general.architecture": preset.architecture, "general.name": f"{name} (random weights)"}
    keys |= {f"{preset.architecture}.{key}": value for key, value in k.items()}
    keys |= vocabulary(k["vocab_size"], preset.pre_tokenizer)

    def wanted(tensor: Tensor) -> bool:
        steers_routing = tensor.type == Type.F32 or tensor.name == "token_embd.weight"
        return not args.hollow or (args.routed and steers_routing)

    count = args.shards or (1 if args.tiny or args.slice else preset.shards)
    weights = Weights(args.seed, wanted)
    args.folder.mkdir(parents=True, exist_ok=True)
    for n in range(count):
        suffix = f"-{n + 1:05}-of-{count:05}" if count > 1 else ""
        split = {"split.no": n, "split.count": count, "split.tensors.count": len(tensors)}
        path = args.folder / f"{name}{suffix}.gguf"
        share = tensors[len(tensors) * n // count : len(tensors) * (n + 1) // count]
        write_shard(path, (keys if n == 0 else {}) | (split if count > 1 else {}), share, weights)
        if n == 0:
            print(path)


if __name__ == "__main__":
    main()
