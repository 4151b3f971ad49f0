#!/usr/bin/env python3
"""Make a history of 10,000 conversations and 200,000 messages, and time the command line on it.

    big_history.py [--dray build/dray] [--home FOLDER]

The history is kept in --home, if that is given, and one that is already there is used as it is.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

CONVERSATIONS = 10_000
MESSAGES = 200_000
LONG_MESSAGES = 2_000
LONG_ID = "00000000-0000-4000-8000-000000002000"
LONG_TITLE = "The long conversation"
RARE_WORD = "zyzzyva"  # in one message, in the middle of the long conversation

COMMON_WORDS = "the of and to a in is that it for with as on this you be are not or can function value café naïve"
QUERIES = [RARE_WORD, "the", "t", "th", "con", "cafe", "the and that for with", "的", "東京", "the " + RARE_WORD]
CODE = "```python\ndef total(values):\n    return sum(value * 2 for value in values)\n```"


class Writer:
    """Text whose words follow Zipf's law, as a language's do."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        syllables = [a + b for a in [*"bcdfghlmnprs", "st", "t", "th", *"vw"] for b in [*"aeiou", "on", "er", "in"]]
        coined = ("".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(50_000))
        self.words = self.stock([*COMMON_WORDS.split(), *coined])
        self.characters = self.stock([*"的一是東京のはにをた", *map(chr, range(0x4E01, 0x5A00))])

    def stock(self, vocabulary: list[str]) -> list[str]:
        """Slices of it serve as sentences, which is far quicker than drawing each word."""
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
        return self.random.choices(vocabulary, cum_weights=weights, k=1_000_000)

    def sentence(self, length: int, unspaced: bool) -> str:
        start = self.random.randrange(len(self.words) - length)
        if unspaced:
            return "".join(self.characters[start : start + length]) + "。"
        return " ".join(self.words[start : start + length]).capitalize() + "."

    def reply(self, unspaced: bool) -> str:
        blocks = [self.sentence(self.random.randint(20, 60), unspaced) for _ in range(self.random.randint(1, 4))]
        if self.random.random() < 0.2:
            blocks.append("\n".join("- " + self.sentence(8, unspaced) for _ in range(3)))
        if self.random.random() < 0.1:
            blocks.append(CODE)
        return "\n\n".join(blocks)

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def conversation(self, count: int, when: int, long: bool) -> dict[str, object]:
        unspaced = not long and self.random.random() < 0.1
        messages: list[dict[str, object]] = []
        leaf = ""
        for index in range(count):
            asks = index % 2 == 0
            text = self.sentence(self.random.randint(5, 30), unspaced) if asks else self.reply(unspaced)
            if long and index == count // 2:
                text += " " + RARE_WORD
            parent, leaf = leaf, self.new_id()
            author = {"role": "user"} if asks else {"role": "assistant", "model": "Example-8B"}
            parts = [{"kind": "text", "text": text}]
            messages.append({"id": leaf, "parent": parent, **author, "created_at": when, "parts": parts})
        return {
            "id": LONG_ID if long else self.new_id(),
            "title": LONG_TITLE if long else self.sentence(4, unspaced)[:-1],
            "titled": True,
            "created_at": when,
            "updated_at": when,
            "leaf": leaf,
            "messages": messages,
        }


def conversations() -> Iterator[dict[str, object]]:
    """One an hour until now. The long one is the latest."""
    writer = Writer()
    now = int(time.time() * 1000)
    others = CONVERSATIONS - 1
    turns, spare = divmod((MESSAGES - LONG_MESSAGES) // 2, others)
    for index in range(others):
        yield writer.conversation(2 * (turns + (index < spare)), now - (others - index) * 3_600_000, long=False)
    yield writer.conversation(LONG_MESSAGES, now, long=True)


def make_history(dray: Path, env: dict[str, str]) -> None:
    """Import the conversations into the history that `env`, the whole environment, gives Dray."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
        file.write('{"format": "dray", "version": 1, "conversations": [\n')
        for index, conversation in enumerate(conversations()):
            file.write((",\n" if index else "") + json.dumps(conversation, ensure_ascii=False))
        file.write("\n]}\n")
        file.flush()
        subprocess.run([dray, "history", "import", file.name], env=env, check=True)


def report(dray: Path, env: dict[str, str], *words: str) -> None:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run([dray, "history", *words, "--json"], env=env, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    count = len(json.loads(done.stdout))
    print(f"{statistics.median(seconds) * 1000:7.0f} ms {count:6} conversations  {' '.join(words)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--home", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        home = args.home or Path(scratch)
        env = {**os.environ, "DRAY_HOME": str(home)}
        if not (home / "history.sqlite").exists():
            start = time.perf_counter()
            make_history(args.dray, env)
            print(f"Made in {time.perf_counter() - start:.0f} s")
        print(f"{(home / 'history.sqlite').stat().st_size >> 20} MiB")
        report(args.dray, env, "list")
        for query in QUERIES:
            report(args.dray, env, "search", query)
        report(args.dray, env, "export", f"{scratch}/long.md", "--conversation", LONG_ID)


if __name__ == "__main__":
    main()
