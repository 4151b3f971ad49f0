#!/usr/bin/env python3
"""Give Dray each kind of input at a usual size, at ten times that, and past its limit, all within 2 GiB."""

from __future__ import annotations

import argparse
import json
import os
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MODEL = str(Path(__file__).resolve().parents[1] / "data/vision/qwen35/checkpoint")


def gguf(count: int) -> list[str]:
    def text(words: str) -> bytes:
        return struct.pack("<Q", len(words)) + words.encode()

    tensors = count // 100
    with open("m.gguf", "wb") as file:
        file.write(b"GGUF" + struct.pack("<IQQ", 3, tensors, 2))
        file.write(text("general.architecture") + struct.pack("<I", 8) + text("llama"))
        file.write(text("tokenizer.ggml.tokens") + struct.pack("<IIQ", 9, 8, count))
        file.writelines(text(f"t{number}") for number in range(count))
        file.writelines(text(f"w{number}") + struct.pack("<IQIQ", 1, 8, 0, 32 * number) for number in range(tensors))
        file.write(bytes(32 * tensors + 32))
    return ["inspect", "m.gguf"]


def safetensors(count: int) -> list[str]:
    records = (f'"w{n}":{{"dtype":"F32","shape":[1],"data_offsets":[{4 * n},{4 * n + 4}]}}' for n in range(count))
    header = ("{" + ",".join(records) + "}").encode()
    Path("model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(4 * count))
    Path("config.json").write_text('{"model_type": "other"}')
    return ["inspect", "."]


def prose(size: int) -> list[str]:
    Path("input").write_text("The quick fox, 12 é\n" * (size // 21))
    return ["tokenize", MODEL]


def word(size: int) -> list[str]:
    Path("input").write_text("ab" * (size // 2))
    return ["tokenize", MODEL]


def messages(count: int) -> list[str]:
    turns = [{"role": role, "content": "word " * 200} for role in ("user", "assistant")] * (count // 2)
    Path("input").write_text(json.dumps({"messages": turns}))
    Path("t.jinja").write_text("{% for m in messages %}<{{ m.role }}>{{ m.content | trim }}{% endfor %}")
    return ["template", "--file", "t.jinja"]


def template(size: int) -> list[str]:
    Path("input").write_text('{"messages": []}')
    Path("t.jinja").write_text("{% if 1 %}{{ [1, 2] | join }}{% endif %}" * (size // 40))
    return ["template", "--file", "t.jinja"]


def conversation(count: int) -> list[str]:
    def node(number: int) -> str:
        content = {"content_type": "text", "parts": [f"word{number} " * 100]}
        message = {"author": {"role": ("user", "assistant")[number % 2]}, "content": content}
        return f'"{number}":' + json.dumps({"parent": str(number - 1) if number else None, "message": message})

    Path("c.json").write_text('[{"id": "c", "mapping": {' + ",".join(map(node, range(count))) + "}}]")
    return ["history", "import", "c.json"]


def picture(megapixels: int) -> list[str]:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    side = int(megapixels**0.5 * 1000)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(side * (side + 1)), 1))
    Path("p.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    return ["encode", MODEL, "--image", "p.png", "--output", "p.npy", "--device", "cpu"]


@dataclass
class Case:
    unit: str
    make: Callable[[int], list[str]]  # writes its files, and gives the arguments
    usual: int
    too_many: int


CASES = [
    Case("tokens in a GGUF header", gguf, 250_000, 8_400_000),
    Case("tensors in a safetensors header", safetensors, 20_000, 1_600_000),
    Case("bytes of text", prose, 1_000_000, 70_000_000),
    Case("bytes in one word", word, 500_000, 70_000_000),
    Case("messages in a prompt", messages, 2_000, 70_000),
    Case("bytes of a template", template, 20_000, 2_000_000),
    Case("messages in an imported chat", conversation, 1_000, 250_000),
    Case("megapixels", picture, 12, 210),
]


def measure(dray: Path, case: Case, size: int, refused: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("input").touch()
        command = ["prlimit", f"--as={2 << 30}", "time", "-qf", "%e %M", str(dray), *case.make(size)]
        with open("input", "rb") as source:
            result = subprocess.run(
                command, stdin=source, capture_output=True, env=os.environ | {"DRAY_HOME": folder}, check=False
            )
    *said, usage = result.stderr.decode().splitlines()
    if result.returncode != int(refused) or "Out of memory" in str(said):
        raise SystemExit(f"{size:,} {case.unit}: status {result.returncode}, {said}")
    seconds, kibibytes = usage.split()
    return f"{seconds} s, {int(kibibytes) // 1024} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dray", type=Path, help="the program; GNU time must be on the PATH")
    dray = parser.parse_args().dray.resolve()
    print("| usual size | then | ten times that | past the limit, until refused |\n| --- | --- | --- | --- |")
    for case in CASES:
        sizes = (case.usual, 10 * case.usual, case.too_many)
        cells = [measure(dray, case, size, size == case.too_many) for size in sizes]
        print(f"| {case.usual:,} {case.unit} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
