#!/usr/bin/env python3
"""Pull one file from the Hub's stand-in on loopback with Dray and with huggingface_hub, taking turns.

    compare_downloads.py --build build [--mebibytes 2048] [--rounds 3]

Run it with a Python that has huggingface_hub. Each figure is the median of the rounds. Dray's time is its whole
process's, with the hash and the flush to the drive; the peer's is that of its download call alone, which does
neither. Exits with 1 if Dray is slower, or if its peak RAM reaches --most-ram.

With --check it times nothing, and checks that huggingface_hub accepts the stand-in and shares its cache with Dray.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

MIB = 1 << 20
REPOSITORY = "maker/model"
FILE = "model-Q4_0.gguf"

PEER_PULL = f"""
import time
from huggingface_hub import hf_hub_download
start = time.monotonic()
hf_hub_download("{REPOSITORY}", "{FILE}")
print(time.monotonic() - start)
"""

PEER_BROWSES = f"""
import huggingface_hub as hub
assert [model.id for model in hub.list_models(search="model", filter="gguf", sort="likes")] == ["{REPOSITORY}"]
assert [file.rfilename for file in hub.model_info("{REPOSITORY}").siblings] == ["{FILE}"]
assert [file.path for file in hub.list_repo_tree("{REPOSITORY}", recursive=True)] == ["{FILE}"]
print(hub.snapshot_download("{REPOSITORY}") + "/{FILE}")
"""

PEER_FINDS = f"""
import huggingface_hub as hub
scan = hub.scan_cache_dir()
assert not scan.warnings and len(scan.repos) == 1, scan
print(hub.hf_hub_download("{REPOSITORY}", "{FILE}"))
"""


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_bytes: int
    processor_seconds: float

    def describe(self) -> str:
        return f"{self.seconds:.2f} s, processor {self.processor_seconds:.2f} s, {self.peak_bytes / MIB:.0f} MiB"


def run(command: list[str], endpoint: str, home: Path, offline: bool = False) -> Run:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
    environment |= {"HF_ENDPOINT": endpoint, "HF_HOME": str(home), "DRAY_HOME": str(home / "dray")}
    environment |= {"HF_HUB_OFFLINE": str(int(offline)), "HF_HUB_DISABLE_PROGRESS_BARS": "1", "no_proxy": "127.0.0.1"}
    start = time.monotonic()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed:\n{output}")
    return Run(
        output.splitlines()[-1], time.monotonic() - start, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime
    )


@contextmanager
def stand_in(build: Path, folder: Path, mebibytes: int) -> Iterator[str]:
    folder.mkdir()
    block = os.urandom(MIB - 8)
    with (folder / FILE).open("wb") as file:
        file.writelines(index.to_bytes(8, "little") + block for index in range(mebibytes))
    command = [str(build / "tests/downloader/hub_stand_in"), f"{REPOSITORY}={folder}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        endpoint = server.stdout.readline().strip()
        shutil.rmtree(folder)  # it is in the server's memory, and must not keep the drive busy
        yield endpoint


def check(pull: list[str], endpoint: str, home: Path) -> bool:
    theirs = run([sys.executable, "-c", PEER_BROWSES], endpoint, home).output
    dray_finds = json.loads(run(pull, endpoint, home, offline=True).output)["path"] == theirs
    shutil.rmtree(home)
    ours = json.loads(run(pull, endpoint, home).output)["path"]
    peer_finds = run([sys.executable, "-c", PEER_FINDS], endpoint, home, offline=True).output == ours
    print(f"Dray finds the peer's download offline: {dray_finds}\nThe peer finds Dray's offline: {peer_finds}")
    return bool(dray_finds and peer_finds)


def compare(pull: list[str], endpoint: str, home: Path, options: argparse.Namespace) -> bool:
    runs: dict[str, list[Run]] = {"Dray": [], "huggingface_hub": []}
    for _ in range(options.rounds):
        runs["Dray"].append(run(pull, endpoint, home))
        shutil.rmtree(home)
        peer = run([sys.executable, "-c", PEER_PULL], endpoint, home)
        runs["huggingface_hub"].append(replace(peer, seconds=float(peer.output)))
        shutil.rmtree(home)
        print("; ".join(f"{name}: {own[-1].describe()}" for name, own in runs.items()), flush=True)
    seconds = {name: statistics.median(one.seconds for one in own) for name, own in runs.items()}
    peak = {name: max(one.peak_bytes for one in own) / MIB for name, own in runs.items()}
    for name in runs:
        speed = options.mebibytes / seconds[name]
        print(f"{name}: {seconds[name]:.2f} s, {speed:.0f} MiB/s, peak RAM {peak[name]:.0f} MiB")
    ratio = seconds["huggingface_hub"] / seconds["Dray"]
    print(f"Dray's speed is {ratio:.2f} of the peer's")
    return bool(ratio >= 1 and peak["Dray"] < options.most_ram)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--mebibytes", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--most-ram", type=int, default=100, help="in MiB")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    pull = [str(options.build / "dray"), "pull", REPOSITORY, "--json"]
    mebibytes = 20 if options.check else options.mebibytes
    with tempfile.TemporaryDirectory() as folder, stand_in(options.build, Path(folder, "site"), mebibytes) as endpoint:
        home = Path(folder, "home")
        return 0 if (check(pull, endpoint, home) if options.check else compare(pull, endpoint, home, options)) else 1


if __name__ == "__main__":
    sys.exit(main())
