#!/usr/bin/env python3
"""Time `dray tokenize` and llama.cpp's llama-tokenize on one text, in turns, and check that their ids are equal.

    compare_tokenizers.py --peer path/to/llama-tokenize TEXT_FILE VOCABULARY.gguf...

The time for a single word, which is that of loading, is taken off. Each time is the shortest of the rounds.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def timed(command: list[Any], text: bytes) -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], input=text, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def compare(args: argparse.Namespace, vocabulary: Path) -> bool:
    text = args.text.read_bytes()
    plain = ["--no-bos", "--no-escape", "--no-parse-special", "--log-disable"]
    commands = [
        [args.dray, "tokenize", vocabulary, "--json"],
        [args.peer, "-m", vocabulary, "--stdin", "--ids", *plain],
    ]
    rounds = [[timed(command, given) for command in commands for given in (b"word", text)] for _ in range(args.rounds)]
    our_start, ours, their_start, theirs = (min(runs) for runs in zip(*rounds, strict=True))
    speed, peer = (len(text) / 1e6 / (run[0] - start[0]) for run, start in ((ours, our_start), (theirs, their_start)))
    same = bool(json.loads(ours[1]) == json.loads(theirs[1]))
    print(f"| {vocabulary.stem} | {speed:.1f} / {peer:.1f} = {speed / peer:.1f} | {'equal' if same else 'differ'} |")
    return same and speed >= peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text", type=Path)
    parser.add_argument("vocabularies", type=Path, nargs="+")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print("| vocabulary | MB a second: Dray / llama.cpp | ids |\n| --- | --- | --- |")
    met = [compare(args, vocabulary) for vocabulary in args.vocabularies]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
