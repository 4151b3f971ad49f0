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
from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_SIZES, dequantize
from gguf import GGMLQuantizationType as Type
from model_presets import PRESETS, Keys, Value
from model_tensors import Tensor, tensors_of

ALIGNMENT = 32
POOL_BYTES = 32 << 20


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
        tag, form = (5, "i") if type(value[0]) is int else FORMAT_BY_TYPE[type(value[0])]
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


def print_work(tensors: list[Tensor], keys: Keys, tied: bool) -> None:
    """What one token reads and multiplies, but for attention over the cache."""
    routed = keys.get("expert_used_count", 1) / keys.get("expert_count", 1)
    used = [(t, routed if "_exps" in t.name else 1) for t in tensors if tied or t.name != "token_embd.weight"]
    size = sum(t.size * share for t, share in used)
    weights = sum(math.prod(t.shape) * share for t, share in used)
    print(f"{size / 1e9:.3f} GB, {weights / 1e9:.3f} billion weights")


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
    parser.add_argument("--work", action="store_true", help="write nothing; print what one token reads")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as expert_count=32")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    preset = PRESETS[args.preset]
    k: Keys = preset.keys | (preset.tiny if args.tiny else {}) | (preset.slice if args.slice else {})
    k |= {"block_count": args.layers} if args.layers else {}
    k |= {key: parse_value(value) for key, value in (pair.split("=", 1) for pair in args.set)}
    if preset.architecture == "gemma4":
        k["attention.sliding_window_pattern"] = [index % 6 != 5 for index in range(k["block_count"])]
    tensors = tensors_of(preset, k, args.type)
    if args.work:
        return print_work(tensors, k, preset.tied)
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
