#!/usr/bin/env python3
"""Measure Dray and its peers in one run, taking turns, and print Dray's speed as a ratio to the faster peer.

    compare_peers.py --dray build/dray --peer path/to/llama-bench MODEL.gguf...
    compare_peers.py --device vulkan:0 --peer path/to/llama-bench MODEL.gguf...

A peer is a llama-bench binary, with any flags of its own: --peer 'path/to/llama-bench -fa 1'. Each figure is the
median of the rounds. Exits with 1 if a ratio is under --target, or if Dray's peak RAM exceeds its weights and
cache by more than --slack.

With a Vulkan --device, both put every layer on that GPU, and RAM is not judged. llama.cpp numbers GPUs as the loader
lists them: set GGML_VK_VISIBLE_DEVICES if that is another order than `dray devices` shows.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MIB = 1 << 20


@dataclass(frozen=True)
class Test:
    prompt: int
    generate: int
    depth: int
    threads: int
    device: str
    gpu_name: str  # empty on the CPU


@dataclass(frozen=True)
class Result:
    prompt: float
    generation: float
    peak_bytes: int = 0


def output_of(command: list[Any]) -> Any:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def size_flags(test: Test) -> list[Any]:
    return ["-p", test.prompt, "-n", test.generate, "-t", test.threads]


def run_dray(dray: Path, model: Path, test: Test) -> Result:
    flags = [*size_flags(test), "--depth", test.depth, "--device", test.device]
    flags += ["--gpu-layers", "all"] if test.gpu_name else []
    result = output_of([dray, "bench", model, *flags, "--repeat", 1, "--json"])
    return Result(result["prompt_per_second"] or 0, result["generated_per_second"] or 0, result["peak_ram_bytes"])


def require_same_gpu(peer: str, row: dict[str, Any], test: Test) -> None:
    """Without its GPU, llama-bench would time the CPU and say nothing."""
    if "Vulkan" not in row["backends"] or row["gpu_info"] != test.gpu_name:
        sys.exit(f"{peer} ran on {row['gpu_info'] or 'the CPU'} ({row['backends']}), and Dray on {test.gpu_name}.")


def run_peer(peer: str, model: Path, test: Test) -> Result:
    depth = ["-d", test.depth] if test.depth else []
    layers = ["-ngl", 999] if test.gpu_name else []
    rows = output_of([*shlex.split(peer), "-m", model, *size_flags(test), *depth, *layers, "-r", 1, "-o", "json"])
    if test.gpu_name:
        require_same_gpu(peer, rows[0], test)
    return Result(*(sum(row["avg_ts"] for row in rows if row[count]) for count in ("n_prompt", "n_gen")))


def weights_and_cache(dray: Path, model: Path, test: Test) -> int:
    context = test.depth + max(test.prompt, test.generate)
    cache = output_of([dray, "plan", model, "--context", context, "--device", test.device, "--json"])["kv_bytes"]
    return int(output_of([dray, "inspect", model, "--json"])["bytes"] + cache)


def gpu_name_of(dray: Path, device: str) -> str:
    if not device.startswith("vulkan:"):
        return ""
    names = {entry["id"]: str(entry["name"]) for entry in output_of([dray, "devices", "--json"])}
    if device not in names:
        sys.exit(f"Dray has no {device}, only {', '.join(names)}.")
    return names[device]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def compare(args: argparse.Namespace, model: Path, test: Test) -> bool:
    ours: list[Result] = []
    theirs: dict[str, list[Result]] = {peer: [] for peer in args.peer}
    for _ in range(args.rounds):
        ours.append(run_dray(args.dray, model, test))
        for peer, results in theirs.items():
            results.append(run_peer(peer, model, test))

    cells, met = [model.stem], True
    for phase in ("prompt", "generation"):
        medians = [statistics.median(getattr(r, phase) for r in results) for results in (ours, *theirs.values())]
        speed, best = medians[0], max(medians[1:])
        cells.append(f"{speed:.1f} / {best:.1f} = {speed / best:.2f}" if best else "")
        met &= speed >= args.target * best
    if not test.gpu_name:
        extra = (max(result.peak_bytes for result in ours) - weights_and_cache(args.dray, model, test)) / MIB
        cells.append(f"{extra:.0f} MiB")
        met &= extra <= args.slack
    print_row(cells)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", action="append", required=True)
    parser.add_argument("--device", default="cpu", help="cpu or vulkan:N")
    for name, default in {"prompt": 512, "generate": 128, "depth": 0, "threads": 2, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--target", type=float, default=1)
    parser.add_argument("--slack", type=float, default=150, metavar="MIB")
    args = parser.parse_args()

    test = Test(args.prompt, args.generate, args.depth, args.threads, args.device, gpu_name_of(args.dray, args.device))
    titles = ["model", f"prompt of {test.prompt}: Dray / peer", f"{test.generate} generated"]
    if test.gpu_name:
        # Naming it also makes llama.cpp accept a software device.
        os.environ.setdefault("GGML_VK_VISIBLE_DEVICES", test.device.removeprefix("vulkan:"))
        print(f"On {test.gpu_name}:\n")
    else:
        titles.append("RAM over weights and cache")
    print_row(titles)
    print_row(["---"] * len(titles))
    met = [compare(args, model, test) for model in args.models]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
