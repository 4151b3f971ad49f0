#!/usr/bin/env python3
"""Convert checkpoints, and compare llama.cpp's perplexity on each file with Dray's on its checkpoint.

    check_convert.py --peer path/to/llama-perplexity [--type Q8_0] [CHECKPOINT...]

The checkpoints default to the tiny ones of the tests. Exits with 1 if llama.cpp or the gguf package cannot read a
file, or if llama.cpp tokenises otherwise. The perplexities differ where llama.cpp departs from the makers.
Needs numpy and gguf.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

TINY_MODELS = Path(__file__).parent.parent / "data/models"
CONTEXT = 48
TEXT = "A dray is a low cart with no sides. Brewers used 2 horses to pull one, and it carried about 40 barrels. " * 5


def run(*command: Any, text: str = "") -> str:
    done = subprocess.run([str(word) for word in command], input=text, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name} failed: {done.stderr[-600:]}")
    return done.stdout


def tiny_checkpoints(scratch: Path) -> Iterator[Path]:
    for config in sorted(TINY_MODELS.glob("*/*.json")):
        folder = scratch / f"{config.parent.name}.{config.stem}"
        shutil.copytree(config.parent, folder, ignore=shutil.ignore_patterns("*.json", "*.gguf", "expected.*"))
        shutil.copy(config, folder / "config.json")
        shutil.copy(TINY_MODELS / "tokenizer.json", folder)
        yield folder


# llama-perplexity saves its tokens, and for the second half of them, log-probabilities in 16 bits.
def read_record(path: Path) -> tuple[list[int], Any]:
    width = int(np.fromfile(path, np.int32, 1, offset=12)[0])
    tokens = np.fromfile(path, np.int32, CONTEXT, offset=20).tolist()
    row = np.dtype([("step", "f4"), ("least", "f4"), ("steps", "u2", width + width % 2)])
    rows = np.fromfile(path, row, offset=20 + 4 * CONTEXT)
    return tokens, rows["least"][:, None] + rows["step"][:, None] * rows["steps"][:, :width]


def perplexity(logits: Any, tokens: list[int]) -> float:
    chosen = logits[np.arange(len(logits)), tokens[-len(logits) :]]
    return float(np.exp(np.mean(np.logaddexp.reduce(logits.astype(np.float64), axis=1) - chosen)))


def compare(args: argparse.Namespace, checkpoint: Path, scratch: Path) -> str:
    model, text, record, logits = (scratch / name for name in ("m.gguf", "text.txt", "record.bin", "logits.npy"))
    run(args.dray, "convert", checkpoint, model, *(["--type", args.type] if args.type else []))
    tensors = len(gguf.GGUFReader(model).tensors)

    text.write_text(TEXT)
    sizes = ["-c", CONTEXT, "-b", CONTEXT, "--chunks", 1, "-t", 1]
    run(args.peer, "-m", model, "-f", text, *sizes, "--save-all-logits", record)
    tokens, theirs = read_record(record)
    ids = json.loads(run(args.dray, "tokenize", checkpoint, "--json", text=TEXT))
    if tokens not in (ids[:CONTEXT], tokens[:1] + ids[: CONTEXT - 1]):  # it may start with a BOS
        raise RuntimeError("llama.cpp gives other tokens")

    run(args.dray, "logits", checkpoint, "--tokens", ",".join(map(str, tokens)), "--output", logits)
    ours = np.load(logits)[CONTEXT // 2 : -1]
    return f"{tensors} tensors; llama.cpp {perplexity(theirs, tokens):.5g}, Dray {perplexity(ours, tokens):.5g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoints", type=Path, nargs="*")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--type")
    args = parser.parse_args()

    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for checkpoint in args.checkpoints or tiny_checkpoints(Path(scratch)):
            try:
                print(f"{checkpoint.name}: {compare(args, checkpoint, Path(scratch))}", flush=True)
            except RuntimeError as error:
                print(f"{checkpoint.name}: {error}", flush=True)
                # Among the tests' models are some that Dray runs and does not convert.
                failed |= bool(args.checkpoints) or "Run the checkpoint itself" not in str(error)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
