"""The inputs from which each fuzz target starts, most of them made from the tests' data."""

from __future__ import annotations

import base64
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"

SCHEMAS: list[object] = [
    {"type": "object", "properties": {"a": {"type": "string", "maxLength": 3}, "b": {"const": [1]}}, "required": ["a"]},
    {"type": "array", "items": {"type": "integer", "minimum": -5, "exclusiveMaximum": 120}, "minItems": 1},
    {"anyOf": [{"type": "number", "minimum": 0.25, "maximum": 7.5}, {"enum": ["x", None]}, {"type": ["null"]}]},
    {"$ref": "#/$defs/n", "$defs": {"n": {"type": "array", "prefixItems": [{"$ref": "#"}], "maxItems": 2}}},
    {"oneOf": [{"type": "string", "format": "date-time"}, {"allOf": [{"additionalProperties": {"type": "boolean"}}]}]},
]
ARGUMENTS = '{"city": "Zürich", "days": 3}'
REPLIES = [
    f'<think>\nplan\n</think>\n<tool_call>\n{{"name": "get", "arguments": {ARGUMENTS}}}\n</tool_call>',
    "<tool_call>\n<function=get>\n<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>get\n<arg_key>city</arg_key>\n<arg_value>12</arg_value>\n</tool_call>",
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>get<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>",
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>get\n```json\n{ARGUMENTS}\n```",
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="get">\n<｜DSML｜parameter name="days" string="false">3'
    "</｜DSML｜parameter>\n</｜DSML｜invoke>",
    f"<|tool_calls_section_begin|><|tool_call_begin|>functions.get:0<|tool_call_argument_begin|>{ARGUMENTS}",
    f"<|channel|>analysis<|message|>a<|end|><|start|>assistant to=functions.get<|channel|>c<|message|>{ARGUMENTS}",
    '<|tool_call>call:get{city:<|"|>x<|"|>,days:[3,{a:true}]}<tool_call|>',
    f"[TOOL_CALLS]get[ARGS]{ARGUMENTS}",
    f'{{"name": "get", "parameters": {ARGUMENTS}}}',
]


def gguf() -> Iterator[bytes]:
    for file in DATA.rglob("*.gguf"):
        content = file.read_bytes()
        yield content[: content.rfind(b".weight") + 256]


def safetensors() -> Iterator[bytes]:
    for file in DATA.rglob("model.safetensors"):
        content = file.read_bytes()
        header = content[8 : 8 + int.from_bytes(content[:8], "little")]
        for config in file.parent.glob("*.json"):
            if b"hidden_size" in config.read_bytes():
                yield config.read_bytes() + b"\0" + header


def tokenizer() -> Iterator[bytes]:
    config = b'{"bos_token": "<s>", "add_bos_token": true, "added_tokens_decoder": {"1": {"content": "<s>"}}}'
    for file in (*DATA.rglob("tokenizer.json"), DATA / "tokenizers/bytes.json", DATA / "tokenizers/characters.json"):
        yield b"\0\0" + json.dumps(json.loads(file.read_bytes()), ensure_ascii=False, separators=(",", ":")).encode()
    yield b"\1" + config + b"\0" + (DATA / "tokenizers/tokenizer.model").read_bytes()
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab", b"abab"]
    yield b"\2\0" + b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    regular = [{"bytes": list(token), "token": rank} for rank, token in enumerate(tokens)]
    special = [{"bytes": list(b"<|eos|>"), "token": len(tokens)}]
    yield b"\3\0" + json.dumps({"word_split": "V1", "regular_tokens": regular, "special_tokens": special}).encode()


def jinja() -> Iterator[bytes]:
    for case in json.loads((DATA / "jinja/language.json").read_bytes()):
        yield case["source"].encode(errors="replace")


def reply() -> Iterator[bytes]:
    for syntax in range(16):
        for text in REPLIES:
            for opened in range(8):
                yield bytes([syntax, opened]) + b"END\0" + text.encode()


def schema() -> Iterator[bytes]:
    for each in SCHEMAS:
        yield b"\0" + json.dumps(each).encode() + b"\0"


def imports() -> Iterator[bytes]:
    chatgpt = (DATA / "exchange/chatgpt.json").read_bytes()
    yield chatgpt
    yield chatgpt.decode().encode("utf-16")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("conversations.json", chatgpt)
    yield archive.getvalue()
    yield (DATA / "exchange/dray.json").read_bytes()


def outside_text() -> Iterator[bytes]:
    picture = "data:image/png;base64," + base64.b64encode((DATA / "pictures/bilevel.png").read_bytes()).decode()
    parts = [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {"url": picture, "detail": "low"}}]
    call = {"id": "x", "type": "function", "function": {"name": "get", "arguments": ARGUMENTS}}
    chat = {
        "messages": [
            {"role": "user", "content": parts},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "x", "content": "Sunny"},
        ],
        "tools": [{"type": "function", "function": {"name": "get", "strict": True, "parameters": SCHEMAS[0]}}],
        "tool_choice": "required",
    }
    yield b"\0" + json.dumps(chat).encode()
    yield b"\1" + json.dumps({"prompt": "Hi", "stop": ["a"], "logit_bias": {"1": 2}, "max_tokens": 5}).encode()
    yield b"\2# A\n\n> 1. *b* $x^2$ [c](http://d)\n\n|a|b|\n|-|:-:|\n|`1`|\\(y\\)|\n\n```c\nx\n```\n$$\nz\n$$ &amp;"
    yield b"\3: note\r\ndata: a\rdata:b\n\nevent: c\n\n"
    for file in (DATA / "pictures").glob("turned*"):
        yield b"\4" + file.read_bytes()
    for encoding in ("utf-16", "utf-32-be", "cp1251", "shift_jis"):
        yield b"\5" + "Привет, это просто текст.".encode(encoding)
    yield b"\6---\nlicense: mit\n---\n<div><img src='a'><h1>b</h1></div><!-- c -->\n```\n<d>\n```"


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    each.__name__: each for each in (gguf, safetensors, tokenizer, jinja, reply, schema, imports, outside_text)
} | {"model": gguf}
