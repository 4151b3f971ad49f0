#!/usr/bin/env python3
"""Measure Dray and its peers in one run, taking turns, and print Dray's speed as a ratio to the fastest peer.

    compare_peers.py --dray build/dray --peer path/to/llama-bench --prompt 64,512 --depth 2048 MODEL.gguf...
    compare_peers.py --device vulkan:0 --peer path/to/llama-bench MODEL.gguf...

A peer is the llama-bench of llama.cpp or of ik_llama.cpp, with any flags of its own: --peer 'path/llama-bench -rtr 1'.
Each figure is the median of the rounds. A peer that is far behind another in a cell's first round runs that cell no
more. Filling a cache takes long, so generating at --depth is run once, and not by peers that were far behind without
it. Every single figure goes to standard error. Exits with 1 if a ratio is under --target, or if Dray's peak RAM
exceeds its weights and cache by more than --slack.

With a Vulkan --device, both put every layer on that GPU, and RAM is not judged. llama.cpp numbers GPUs as the loader
lists them: set GGML_VK_VISIBLE_DEVICES if that is another order than `dray devices` shows.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shlex
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MIB = 1 << 20
FAR_BEHIND = 0.8


@dataclass(frozen=True)
class Cell:
    """Reads a prompt, or generates."""

    prompt: int = 0
    generate: int = 0
    depth: int = 0

    def title(self) -> str:
        if self.prompt:
            return f"prompt of {self.prompt}"
        return f"{self.generate} generated" + (f" at depth {self.depth}" if self.depth else "")


@dataclass(frozen=True)
class Setting:
    dray: Path
    threads: int
    device: str
    gpu_name: str  # empty on the CPU


Speeds = dict[Cell, float]


def output_of(command: list[Any]) -> Any:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def run_dray(model: Path, cells: list[Cell], setting: Setting) -> tuple[Speeds, float]:
    """Also gives the mebibytes of RAM that it took beyond the weights and the cache."""
    speeds: Speeds = {}
    extra = 0.0
    prompts, replies = [c for c in cells if c.prompt], [c for c in cells if c.generate]
    for prompt, reply in itertools.zip_longest(prompts, replies, fillvalue=Cell()):
        flags = ["-p", prompt.prompt, "-n", reply.generate, "--depth", reply.depth, "-t", setting.threads]
        flags += ["--device", setting.device, *(["--gpu-layers", "all"] if setting.gpu_name else [])]
        result = output_of([setting.dray, "bench", model, *flags, "--repeat", 1, "--json"])
        speeds |= {prompt: result["prompt_per_second"], reply: result["generated_per_second"]}
        context = reply.depth + max(prompt.prompt, reply.generate)
        extra = max(extra, (result["peak_ram_bytes"] - weights_and_cache(model, context, setting)) / MIB)
    return {cell: speeds[cell] for cell in cells}, extra


def weights_and_cache(model: Path, context: int, setting: Setting) -> int:
    plan = output_of([setting.dray, "plan", model, "--context", context, "--device", setting.device, "--json"])
    return int(output_of([setting.dray, "inspect", model, "--json"])["bytes"] + plan["kv_bytes"])


def require_same_gpu(peer: str, row: dict[str, Any], setting: Setting) -> None:
    """Without its GPU, llama-bench would time the CPU and say nothing."""
    if "Vulkan" not in row["backends"] or row["gpu_info"] != setting.gpu_name:
        sys.exit(f"{peer} ran on {row['gpu_info'] or 'the CPU'} ({row['backends']}), and Dray on {setting.gpu_name}.")


def size_flags(peer: str, cells: list[Cell]) -> list[Any]:
    if depth := cells[0].depth:
        usage = subprocess.run([*shlex.split(peer), "--help"], capture_output=True, text=True, check=False).stdout
        if "--n-depth" in usage:
            return ["-p", 0, "-n", cells[0].generate, "-d", depth]
        return ["-p", 0, "-n", 0, "-gp", f"{depth},{cells[0].generate}"]  # ik_llama.cpp's spelling
    prompts = ",".join(str(cell.prompt) for cell in cells if cell.prompt)
    return ["-p", prompts or 0, "-n", max(cell.generate for cell in cells)]


def run_peer(peer: str, model: Path, cells: list[Cell], setting: Setting) -> Speeds:
    flags = [*size_flags(peer, cells), "-t", setting.threads, *(["-ngl", 999] if setting.gpu_name else [])]
    rows = output_of([*shlex.split(peer), "-m", model, *flags, "-r", 1, "-o", "json"])
    if setting.gpu_name:
        require_same_gpu(peer, rows[0], setting)
    return {cell: row["avg_ts"] for cell, row in zip(cells, rows, strict=True)}


class Race:
    """Every figure of one model."""

    def __init__(self, model: Path, setting: Setting) -> None:
        self.model = model
        self.setting = setting
        self.speeds: dict[Cell, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.extra_ram = 0.0

    def record(self, runner: str, speeds: Speeds) -> None:
        for cell, speed in speeds.items():
            self.speeds[cell][runner].append(speed)
            print(f"{self.model.stem}, {cell.title()}, {runner}: {speed:.2f}", file=sys.stderr, flush=True)

    def median(self, cell: Cell, runner: str) -> float:
        return statistics.median(self.speeds[cell][runner])

    def best_peer(self, cell: Cell) -> float:
        return max(self.median(cell, runner) for runner in self.speeds[cell] if runner != "Dray")

    def contends(self, peer: str, cell: Cell) -> bool:
        known = Cell(cell.prompt, cell.generate)
        return peer not in self.speeds[known] or self.median(known, peer) >= FAR_BEHIND * self.best_peer(known)

    def run_round(self, cells: list[Cell], peers: list[str]) -> None:
        speeds, extra = run_dray(self.model, cells, self.setting)
        self.record("Dray", speeds)
        self.extra_ram = max(self.extra_ram, extra)
        for peer in peers:
            if open_cells := [cell for cell in cells if self.contends(peer, cell)]:
                self.record(peer, run_peer(peer, self.model, open_cells, self.setting))


def gpu_name_of(dray: Path, device: str) -> str:
    if not device.startswith("vulkan:"):
        return ""
    names = {entry["id"]: str(entry["name"]) for entry in output_of([dray, "devices", "--json"])}
    if device not in names:
        sys.exit(f"Dray has no {device}, only {', '.join(names)}.")
    return names[device]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def compare(args: argparse.Namespace, race: Race, cells: list[Cell]) -> bool:
    for _ in range(args.rounds):
        race.run_round([cell for cell in cells if not cell.depth], args.peer)
    if args.depth:
        race.run_round(cells[-1:], args.peer)

    row, met = [race.model.stem], True
    for cell in cells:
        speed, best = race.median(cell, "Dray"), race.best_peer(cell)
        row.append(f"{speed:.1f} / {best:.1f} = {speed / best:.2f}")
        met &= speed >= args.target * best
    if not race.setting.gpu_name:
        row.append(f"{race.extra_ram:.0f} MiB")
        met &= race.extra_ram <= args.slack
    print_row(row)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--peer", action="append", required=True)
    parser.add_argument("--device", default="cpu", help="cpu or vulkan:N")
    parser.add_argument("--prompt", default="512", help="lengths, with commas between them")
    for name, default in {"generate": 128, "depth": 0, "threads": 2, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--target", type=float, default=1)
    parser.add_argument("--slack", type=float, default=150, metavar="MIB")
    args = parser.parse_args()

    setting = Setting(args.dray, args.threads, args.device, gpu_name_of(args.dray, args.device))
    cells = [Cell(prompt=int(length)) for length in args.prompt.split(",") if int(length)]
    cells += [Cell(generate=args.generate, depth=depth) for depth in sorted({0, args.depth}) if args.generate]
    titles = ["Dray / fastest peer", *(cell.title() for cell in cells)]
    if setting.gpu_name:
        # Naming it also makes llama.cpp accept a software device.
        os.environ.setdefault("GGML_VK_VISIBLE_DEVICES", setting.device.removeprefix("vulkan:"))
        print(f"On {setting.gpu_name}:\n")
    else:
        titles.append("RAM over weights and cache")
    print_row(titles)
    print_row(["---"] * len(titles))
    met = [compare(args, Race(model, setting), cells) for model in args.models]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
