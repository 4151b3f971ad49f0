#!/usr/bin/env python3
"""Time Dray and llama.cpp, taking turns, on an encoder of Kimi K2.5's size, and show how Dray's memory grows.

    compare_vision.py --peer path/to/llama-mtmd-cli FOLDER

FOLDER keeps the projectors, whose weights are random, for the next run; they take 1.5 GiB. A peer may have flags of
its own, as in --peer 'path/to/llama-mtmd-cli -fa off', and the fastest peer counts. Each time is the median of the
rounds, without loading. Exits with 1 if a ratio is under --target. Needs numpy, gguf and Pillow.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from compare_peers import MIB, print_row
from gguf import GGMLQuantizationType as Type
from make_model import Weights, vocabulary, write_shard
from model_presets import PRESETS, Keys
from model_tensors import BLOCK_GAIN, Tensor, tensors_of
from PIL import Image

WIDTH, HIDDEN, LAYERS, PATCH, TEXT_WIDTH = 1152, 4304, 27, 14, 7168
CELL = 2 * PATCH
VISION: Keys = {
    "projection_dim": TEXT_WIDTH,
    "image_size": 64 * PATCH,
    "patch_size": PATCH,
    "embedding_length": WIDTH,
    "feed_forward_length": HIDDEN,
    "block_count": LAYERS,
    "attention.head_count": 16,
    "attention.layer_norm_epsilon": 1e-5,
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
    "projector.scale_factor": 2,
    "image_min_pixels": 8 * PATCH**2,
    "image_max_pixels": 16384 * PATCH**2,
}


def encoder_tensors(kind: Type) -> Iterator[Tensor]:
    """In the types that llama.cpp's converter gives them."""

    def biased(name: str, *shape: int, gain: float = 1, stored: Type = kind) -> Iterator[Tensor]:
        fitting = Type.F16 if stored == Type.Q8_0 and shape[0] % 32 else stored
        yield Tensor(f"{name}.weight", shape, gain, fitting if len(shape) > 1 else Type.F32)
        yield Tensor(f"{name}.bias", shape[-1:], 0.1)

    kernel = Type.F16 if kind == Type.F16 else Type.F32
    yield from biased("v.patch_embd", PATCH, PATCH, 3, WIDTH, gain=(3 * PATCH) ** -0.5, stored=kernel)
    yield Tensor("v.position_embd.weight", (WIDTH, 64, 64), math.sqrt(WIDTH))
    for layer in range(LAYERS):
        yield from biased(f"v.blk.{layer}.ln1", WIDTH)
        yield from biased(f"v.blk.{layer}.attn_qkv", WIDTH, 3 * WIDTH)
        yield from biased(f"v.blk.{layer}.attn_out", WIDTH, WIDTH, gain=BLOCK_GAIN)
        yield from biased(f"v.blk.{layer}.ln2", WIDTH)
        yield from biased(f"v.blk.{layer}.ffn_up", WIDTH, HIDDEN)
        yield from biased(f"v.blk.{layer}.ffn_down", HIDDEN, WIDTH, gain=BLOCK_GAIN)
    yield from biased("v.post_ln", WIDTH)
    yield from biased("mm.input_norm", WIDTH)
    yield from biased("mm.1", 4 * WIDTH, 4 * WIDTH)
    yield from biased("mm.2", 4 * WIDTH, TEXT_WIDTH)


def kept(path: Path, keys: Keys, tensors: list[Tensor]) -> Path:
    if not path.exists():
        draft = path.with_suffix(".partial")
        write_shard(draft, keys, tensors, Weights(1, lambda _: True))
        draft.rename(path)
    return path


def projector(folder: Path, kind: str) -> Path:
    keys: Keys = {"general.architecture": "clip", "general.type": "mmproj", "clip.projector_type": "kimik25"}
    keys |= {"clip.has_vision_encoder": True, "clip.use_gelu": True}
    keys |= {f"clip.vision.{key}": value for key, value in VISION.items()}
    return kept(folder / f"mmproj-{kind}.gguf", keys, list(encoder_tensors(Type[kind])))


def language_model(folder: Path) -> Path:
    """Next to nothing, but as wide as Kimi."""
    preset = PRESETS["llama-1b"]
    sizes: Keys = preset.keys | preset.tiny | {"block_count": 1, "embedding_length": TEXT_WIDTH, "context_length": 8192}
    keys: Keys = {"general.architecture": "llama"} | {f"llama.{key}": value for key, value in sizes.items()}
    keys |= vocabulary(sizes["vocab_size"], preset.pre_tokenizer)
    return kept(folder / "text.gguf", keys, tensors_of(preset, sizes, "Q8_0"))


def picture(folder: Path, tokens: int) -> Path:
    """Of whole cells, so that neither engine resizes it."""
    rows = max(1, round(math.sqrt(0.8 * tokens)))
    shape = (rows * CELL, max(1, round(tokens / rows)) * CELL, 3)
    path = folder / f"{tokens}.png"
    Image.fromarray(np.random.default_rng(1).integers(0, 256, shape, np.uint8)).save(path)
    return path


def run(command: list[Any]) -> tuple[str, str, int]:
    """Its output, its messages, and its peak RAM in bytes."""
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=out, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        log.seek(0)
        if status != 0:
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:]}")
        return out.read(), log.read(), usage.ru_maxrss * 1024


def run_dray(args: argparse.Namespace, kind: str, tokens: int) -> dict[str, float]:
    folder = args.folder
    files = [
        "--projector",
        projector(folder, kind),
        "--image",
        picture(folder, tokens),
        "--output",
        folder / "rows.npy",
    ]
    flags = ["--device", "cpu", "--threads", args.threads, "--json"]
    output, _, peak = run([args.dray, "encode", language_model(folder), *files, *flags])
    return {**json.loads(output), "peak": peak}


def run_peer(args: argparse.Namespace, peer: str, kind: str) -> float:
    folder = args.folder
    files = ["-m", language_model(folder), "--mmproj", projector(folder, kind), "--image", picture(folder, args.tokens)]
    flags = ["-p", "what", "-n", 1, "-t", args.threads, "--no-mmproj-offload", "--verbosity", 4]
    times = re.findall(r"(?:encoding done|slice encoded) in (\d+) ms", run([*shlex.split(peer), *files, *flags])[1])
    if not times:
        sys.exit(f"{peer} did not say how long it took to encode.")
    return int(times[0]) / 1000


def compare(args: argparse.Namespace, kind: str) -> bool:
    rounds = [
        [run_dray(args, kind, args.tokens)["encode_seconds"], *(run_peer(args, peer, kind) for peer in args.peer)]
        for _ in range(args.rounds)
    ]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    print_row([kind, f"{ours:.2f} s", f"{min(theirs):.2f} s", f"{min(theirs) / ours:.2f}"])
    return bool(min(theirs) >= args.target * ours)


def show_memory(args: argparse.Namespace) -> None:
    print_row(["patches", f"peak RAM with {args.types[0]}", "for each further patch", "time"])
    print_row(["---"] * 4)
    earlier = None
    for tokens in sorted(set(args.memory)):
        result = run_dray(args, args.types[0], tokens)
        patches, peak = 4 * result["tokens"], result["peak"]
        growth = f"{(peak - earlier[1]) / (patches - earlier[0]) / 1024:.1f} KiB" if earlier else ""
        print_row([str(patches), f"{peak / MIB:.0f} MiB", growth, f"{result['encode_seconds']:.1f} s"])
        earlier = (patches, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", action="append", default=[], help="with none, only memory is measured")
    parser.add_argument("--types", nargs="+", choices=["F32", "F16", "BF16", "Q8_0"], default=["F16", "Q8_0"])
    parser.add_argument("--memory", type=int, nargs="*", default=[180, 500, 980], metavar="TOKENS")
    for name, default in {"tokens": 500, "threads": 2, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--target", type=float, default=1.5)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    met = []
    if args.peer:
        print_row([f"about {args.tokens} tokens", "Dray", "peer", "ratio"])
        print_row(["---"] * 4)
        met = [compare(args, kind) for kind in args.types]
        print()
    if args.memory:
        show_memory(args)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
