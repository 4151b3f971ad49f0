#!/usr/bin/env python3
"""Time the window with Qt Quick's software renderer, on an empty history and on a large one.

    cmake --build build --target dray window_timings
    xvfb-run -a -s '-screen 0 1280x800x24' tests/benchmarks/time_window.py build

Exits with 1 if a figure misses its target.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from big_history import QUERIES, make_history

LAUNCHES = 5
SETTLING_SECONDS = 12  # the text cursor blinks for ten
IDLE_SECONDS = 10


def environment_for(home: Path) -> dict[str, str]:
    """Keeps to the user's own cache folder, where Qt has its fonts and compiled QML."""
    lone = {"DRAY_HOME": str(home), "HF_HUB_CACHE": str(home), "HF_HUB_OFFLINE": "1", "QT_QUICK_BACKEND": "software"}
    return os.environ | lone


@contextmanager
def opened(dray: Path, home: Path) -> Iterator[tuple[int, float]]:
    """The window's process, and the milliseconds from its launch until it had drawn a frame."""
    logging = {"QT_LOGGING_RULES": "qt.scenegraph.time.renderloop=true", "QT_FORCE_STDERR_LOGGING": "1"}
    start = time.monotonic()
    with subprocess.Popen([dray], env=environment_for(home) | logging, stderr=subprocess.PIPE, text=True) as window:
        try:
            if not any("Frame rendered" in line for line in window.stderr or []):
                sys.exit("The window did not open.")
            yield window.pid, 1000 * (time.monotonic() - start)
        finally:
            window.kill()


def status_of(task: Path, field: str) -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", (task / "status").read_text(), re.MULTILINE)[0])


def cpu_milliseconds(pid: int) -> float:
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e6


def report(name: str, value: float, unit: str, limit: float) -> bool:
    print(f"{name:58} {value:8.1f} {unit:4} {'within' if value <= limit else 'MISSES'} {limit:g}", flush=True)
    return value <= limit


def time_start(dray: Path, home: Path, label: str) -> list[bool]:
    times = []
    for _ in range(LAUNCHES):
        with opened(dray, home) as (_, milliseconds):
            times.append(milliseconds)
    with opened(dray, home) as (pid, _):
        time.sleep(SETTLING_SECONDS)
        before = cpu_milliseconds(pid)
        time.sleep(IDLE_SECONDS)
        busy = max(0.0, cpu_milliseconds(pid) - before)
        peak = status_of(Path(f"/proc/{pid}"), "VmHWM") / 1024
    return [
        report(f"{label}: first frame, median of {LAUNCHES}", statistics.median(times), "ms", 500),
        report(f"{label}: peak resident memory", peak, "MiB", 150),
        report(f"{label}: CPU time in {IDLE_SECONDS} idle seconds", busy, "ms", 1),
    ]


def time_use(timings: Path, home: Path) -> list[bool]:
    (home / "scripted.gguf").touch()
    (home / "settings.json").write_text(json.dumps({"last_model": str(home / "scripted.gguf")}))
    found = json.loads(subprocess.check_output([timings, *QUERIES], env=environment_for(home)))
    print(f"While streaming: {found['stream']}")
    return [
        *(report(f"search for {query!r}, until drawn", ms, "ms", 100) for query, ms in found["search_ms"].items()),
        report(f"opening {found['messages']} messages, until drawn", found["open_ms"], "ms", 200),
        report("streaming 2,000 lines there: longest hold of the thread", found["stream"]["longest_ms"], "ms", 16),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        results = time_start(build / "dray", home, "no chats")
        make_history(build / "dray", environment_for(home))
        results += time_start(build / "dray", home, "10,000 chats")
        results += time_use(build / "tests/window_timings", home)
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
