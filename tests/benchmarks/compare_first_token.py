#!/usr/bin/env python3
"""Time Dray and its peers, in turns, from the start of the program to its end, for a prompt and one token.

    compare_first_token.py --peer 'path/to/llama-bench --no-warmup' --peer 'path/to/ik/llama-bench -w 0' MODEL.gguf...

The models are make_model.py's, in which a digit is a token. They are in the page cache, or with --cold, not.
"""

from __future__ import annotations

import argparse
import os
import shlex
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any


def prepare(model: Path, cold: bool) -> None:
    with model.open("rb", buffering=0) as file:
        if cold:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        buffer = bytearray(1 << 20)
        while not cold and file.readinto(buffer):
            pass


def seconds_of(command: list[Any], model: Path, cold: bool) -> float:
    prepare(model, cold)
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", action="append", required=True)
    parser.add_argument("--cold", action="store_true")
    for name, default in {"prompt": 64, "threads": 2, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()

    print("|", " | ".join(["seconds", "Dray", *args.peer]), "|\n" + "| --- " * (2 + len(args.peer)) + "|")
    for model in args.models:
        ours = [args.dray, "run", model, "1" * args.prompt, "--raw", "--max-tokens", 1, "--device", "cpu"]
        theirs = [[*shlex.split(peer), "-m", model, "-p", args.prompt, "-n", 0, "-r", 1] for peer in args.peer]
        commands = [[*command, "-t", args.threads] for command in (ours, *theirs)]
        rounds = [[seconds_of(command, model, args.cold) for command in commands] for _ in range(args.rounds)]
        medians = [f"{statistics.median(times):.1f}" for times in zip(*rounds, strict=True)]
        print("|", " | ".join([model.stem, *medians]), "|", flush=True)


if __name__ == "__main__":
    main()
