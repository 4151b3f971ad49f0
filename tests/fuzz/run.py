#!/usr/bin/env python3
"""Fuzz the parsers. Corpora, logs and the inputs that fail are kept in BUILD/fuzz/TARGET. `./dray fuzz` calls this."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS


def fuzz(build: Path, target: str, seconds: int) -> bool:
    folder = build / "fuzz" / target
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", "-timeout=60", "-rss_limit_mb=4096", f"-artifact_prefix={folder}/"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, (folder / "log").open("wb") as log:
        environment = os.environ | {"DRAY_FUZZ_TARGET": target, "DRAY_FUZZ_SCRATCH": scratch}
        environment.setdefault("ASAN_OPTIONS", "quarantine_size_mb=32:malloc_context_size=4")  # for speed
        command = [str(build / "fuzzer"), *flags, str(corpus)]
        status = subprocess.run(command, env=environment, stderr=log, check=False).returncode
    progress = re.findall(r"^#(\d+).* cov: (\d+)", (folder / "log").read_text(errors="replace"), re.MULTILINE)
    runs, edges = progress[-1] if progress else (0, 0)
    print(f"{target}: {runs} runs, {edges} edges, {'no fault' if status == 0 else f'see {folder}/log'}", flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(SEEDS)}; by default, all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.targets) - set(SEEDS):
        parser.error(f"there is no target {unknown.pop()}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda name: fuzz(arguments.build, name, arguments.seconds), arguments.targets or SEEDS))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
