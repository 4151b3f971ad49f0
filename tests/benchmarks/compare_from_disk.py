#!/usr/bin/env python3
"""Measure Dray and its peers in one run on a model that is larger than RAM, each time from a cold cache.

    compare_from_disk.py --peer 'path/to/llama-bench --no-warmup' \\
        --peer 'path/to/ik/llama-bench -w 0 --defer-experts' MODEL-00001-of-00002.gguf

ik_llama.cpp's llama-bench has no flag for its prefetching of experts: set cparams.prefetch_experts in its source.

For a short prompt and for generation it gives tokens a second, and the seconds from the start of the program to its
end. Dray alone also reads a long prompt. Its times are then set against their bound: the larger of the time that it
spent computing, and the bytes that it lacked over the disk's rate, which this script measures by itself.
"""

from __future__ import annotations

import argparse
import mmap
import os
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from compare_peers import output_of, print_row

GIGA = 1e9


def shards_of(model: Path) -> list[Path]:
    return sorted(model.parent.glob(re.sub(r"-\d{5}-of-", "-*-of-", model.name)))


def disk_rate(shard: Path) -> float:
    """Of 2 GiB, spread over the file, with 16 direct reads of 2 MiB in flight."""
    size, count, threads = 2 << 20, 1024, 16
    step = max(1, shard.stat().st_size // size // count) * size
    descriptor = os.open(shard, os.O_RDONLY | os.O_DIRECT)

    def read(first: int) -> int:
        with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as buffer:
            buffer.madvise(mmap.MADV_HUGEPAGE)  # a drive reads much faster into one run of memory
            return sum(os.preadv(descriptor, [buffer], index * step) for index in range(first, count, threads))

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        total = sum(pool.map(read, range(threads)))
    os.close(descriptor)
    return total / (time.perf_counter() - start)


def run_cold(command: list[Any], model: Path) -> tuple[Any, float]:
    for shard in shards_of(model):
        with shard.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    return output_of(command), time.perf_counter() - start


def measure_dray(args: argparse.Namespace, prompt: int, generate: int) -> list[str]:
    rate = disk_rate(shards_of(args.model)[0])
    flags = ["-p", prompt, "-n", generate, "-t", args.threads, "--repeat", 1, "--json", *shlex.split(args.flags)]
    result, whole = run_cold([args.dray, "bench", args.model, *flags], args.model)
    speed = result["prompt_per_second" if prompt else "generated_per_second"]
    disk = result["prompt_disk" if prompt else "generation_disk"]
    seconds = (prompt + generate) / speed
    computing, reading = seconds - disk["seconds_waited"], disk["bytes_missed"] / rate
    facts = (
        f"{seconds:.1f} s is {seconds / max(computing, reading):.2f} times the larger of {computing:.1f} s computing "
        f"and {disk['bytes_missed'] / GIGA:.1f} GB at {rate / GIGA:.2f} GB/s; read {disk['bytes_read'] / GIGA:.1f} GB; "
        f"hits {disk['hit_rate']:.0%}; peak RAM {result['peak_ram_bytes'] / (1 << 30):.2f} GiB"
    )
    return [f"{speed:.3f}", f"{whole:.0f}", facts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--flags", default="", help="for Dray, such as '--memory 8G'")
    parser.add_argument("--peer", action="append", default=[])
    for name, default in {"short": 20, "long": 512, "generate": 32, "threads": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()

    print_row(["test", "program", "tokens a second", "seconds in all", ""])
    print_row(["---"] * 5)
    for prompt, generate, peers in ((0, args.generate, args.peer), (args.short, 0, args.peer), (args.long, 0, [])):
        if prompt + generate == 0:
            continue
        test = f"prompt of {prompt}" if prompt else f"{generate} generated"
        print_row([test, "Dray", *measure_dray(args, prompt, generate)])
        for peer in peers:
            flags = ["-m", args.model, "-p", prompt, "-n", generate, "-t", args.threads, "-r", 1, "-o", "json"]
            rows, whole = run_cold([*shlex.split(peer), *flags], args.model)
            print_row([test, peer, f"{rows[0]['avg_ts']:.3f}", f"{whole:.0f}", ""])


if __name__ == "__main__":
    main()
