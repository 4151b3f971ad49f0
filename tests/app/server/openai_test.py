"""`dray serve` under OpenAI's own client, with real models. openai_test.sh runs it."""

import base64
import json
import math
import os
import socket
import struct
import subprocess
import tempfile
import unittest
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import openai
import pydantic

DRAY = os.environ["DRAY"]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SEEING_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
CAPITAL = [{"role": "user", "content": "What is the capital of France?"}]
CITY = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 20}}, "required": ["city"]}
WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "description": "Today's weather", "parameters": CITY},
}


def cached(name):
    folder = Path.home() / ".cache/huggingface/hub" / ("models--" + name.replace("/", "--"))
    for weights in folder.glob("snapshots/*/model.safetensors"):
        return weights.parent
    raise unittest.SkipTest(f"{name} is not downloaded.")


def plain_png(colour):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes(colour) * 64) * 64))
    return (
        "data:image/png;base64,"
        + base64.b64encode(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")).decode()
    )


class Served(unittest.TestCase):
    @classmethod
    def serve(cls, *words):
        home = cls.enterClassContext(tempfile.TemporaryDirectory())
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "XDG_", "HUGGINGFACE_"))}
        environment |= {"DRAY_HOME": home, "HF_HUB_OFFLINE": "1", "DRAY_API_KEY": "sesame"}
        command = [DRAY, "serve", *map(str, words), "--port", "0", "--json", "--device", "cpu"]
        cls.process = cls.enterClassContext(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE))
        cls.addClassCleanup(cls.process.kill)
        announced = b""
        while not announced.rstrip().endswith(b"}") and (line := cls.process.stdout.readline()):
            announced += line
        cls.url = json.loads(announced)["url"]
        cls.client = cls.enterClassContext(openai.OpenAI(base_url=cls.url, api_key="sesame", max_retries=0))

    def chat(self, messages=CAPITAL, **options):
        return self.client.chat.completions.create(
            messages=messages, **{"model": "smol", "temperature": 0, "max_tokens": 12} | options
        )


class Chat(Served):
    @classmethod
    def setUpClass(cls):
        llama_line = (
            "--ctx-size 1024 -ngl 0 --n-cpu-moe 99 -ub 4096 -b 4096 --threads 2 --parallel 1 --jinja --alias smol"
        )
        cls.serve("--model", cached(MODEL), *llama_line.split())

    def test_lists_models(self):
        self.assertEqual(self.client.models.list().data[0].id, "smol")
        self.assertEqual(self.client.models.retrieve("smol").object, "model")

    def test_streams_what_it_answers_whole(self):
        whole = self.chat(max_tokens=30, extra_body={"dry_multiplier": 0, "top_k": -1, "logit_bias": {}})
        self.assertIn("Paris", whole.choices[0].message.content)
        self.assertEqual((whole.choices[0].finish_reason, whole.model), ("stop", "smol"))
        chunks = list(self.chat(max_tokens=30, stream=True, stream_options={"include_usage": True}))
        deltas = [chunk.choices[0].delta for chunk in chunks[:-1]]
        self.assertEqual("".join(delta.content or "" for delta in deltas), whole.choices[0].message.content)
        self.assertEqual([delta.role for delta in deltas if delta.role], ["assistant"])
        self.assertEqual((len({chunk.id for chunk in chunks}), chunks[-2].choices[0].finish_reason), (1, "stop"))
        usage = chunks[-1].usage
        self.assertEqual((chunks[-1].choices, usage.total_tokens), ([], whole.usage.total_tokens))
        self.assertEqual(usage.prompt_tokens_details.cached_tokens, usage.prompt_tokens - 1)

    def test_ends_where_it_is_told(self):
        self.assertEqual(self.chat(stop=[" Paris"]).choices[0].message.content, "The capital of France is")
        short = self.chat(max_completion_tokens=2)
        self.assertEqual((short.choices[0].finish_reason, short.usage.completion_tokens), ("length", 2))
        begun = self.chat([*CAPITAL, {"role": "assistant", "content": "The capital of France is"}])
        self.assertTrue(begun.choices[0].message.content.startswith(" Paris"))

    def test_seeds_repeat(self):
        texts = [self.chat(temperature=1.8, seed=seed, top_p=1).choices[0].message.content for seed in (1, 1, 2)]
        self.assertEqual(texts[0], texts[1])
        self.assertNotEqual(texts[0], texts[2])

    def test_log_probabilities(self):
        choice = self.chat(logprobs=True, top_logprobs=3).choices[0]
        self.assertEqual(
            b"".join(bytes(token.bytes) for token in choice.logprobs.content).decode(), choice.message.content
        )
        for token in choice.logprobs.content:
            self.assertEqual((token.top_logprobs[0].token, len(token.top_logprobs)), (token.token, 3))
            self.assertTrue(0.1 < sum(math.exp(other.logprob) for other in token.top_logprobs) <= 1.000001)
        chunks = self.chat(logprobs=True, stream=True)
        self.assertEqual(sum(len(chunk.choices[0].logprobs.content) for chunk in chunks), len(choice.logprobs.content))

    def test_continues_plain_text(self):
        options = {"model": "smol", "prompt": "1, 2, 3,", "max_tokens": 6, "temperature": 0}
        choice = self.client.completions.create(**options, logprobs=2).choices[0]
        self.assertEqual((choice.text, "".join(choice.logprobs.tokens)), (" 4, 5,", " 4, 5,"))
        chunks = self.client.completions.create(**options, stream=True, echo=True)
        self.assertEqual("".join(chunk.choices[0].text for chunk in chunks), "1, 2, 3, 4, 5,")

    def test_reasoning_is_apart(self):
        begun = [*CAPITAL, {"role": "assistant", "content": "<think>The user asks about"}]
        message = self.chat(begun).choices[0].message
        self.assertTrue(message.reasoning_content)
        self.assertEqual(message.content, "")

    def test_calls_a_tool_and_reads_its_result(self):
        messages = [{"role": "user", "content": "What is the weather in Paris?"}]
        options = {
            "model": "smol",
            "tools": [WEATHER],
            "temperature": 0,
            "max_tokens": 60,
            "parallel_tool_calls": False,
        }
        choice = self.chat(messages, **options, tool_choice="required").choices[0]
        (call,) = choice.message.tool_calls
        self.assertEqual(
            (choice.finish_reason, choice.message.content, call.function.name), ("tool_calls", None, "get_weather")
        )
        jsonschema.validate(json.loads(call.function.arguments), CITY)
        named = {"type": "function", "function": {"name": "get_weather"}}
        with self.client.chat.completions.stream(messages=messages, **options, tool_choice=named) as stream:
            streamed = stream.get_final_completion().choices[0].message.tool_calls[0]
        self.assertEqual(streamed.function.arguments, call.function.arguments)
        messages += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "Sunny, 31 degrees"}]
        answer = self.chat(messages, tools=[WEATHER], tool_choice="none", max_tokens=40).choices[0].message
        self.assertIsNone(answer.tool_calls)
        self.assertRegex(answer.content, "(?i)sunny|31")

    def test_fills_a_pydantic_model(self):
        class Place(pydantic.BaseModel):
            name: str = pydantic.Field(max_length=12)
            millions: int | None = pydantic.Field(ge=1, le=99)

        class Answer(pydantic.BaseModel):
            places: list[Place] = pydantic.Field(min_length=1, max_length=2)

        completion = self.client.chat.completions.parse(
            model="smol", messages=CAPITAL, response_format=Answer, temperature=0
        )
        self.assertIsInstance(completion.choices[0].message.parsed.places[0], Place)

    def test_wild_sampling_keeps_to_a_schema(self):
        properties = {
            "share": {"type": "number", "exclusiveMinimum": 0.1, "maximum": 0.35},
            "day": {"type": "string", "format": "date"},
            "tags": {"type": "array", "items": {"type": "string", "minLength": 1, "maxLength": 4}, "maxItems": 2},
            "kind": {"anyOf": [{"enum": ["a", 2]}, {"type": "boolean"}]},
        }
        schema = {
            "type": "object",
            "properties": properties,
            "required": ["share", "day"],
            "additionalProperties": False,
        }
        wanted = {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}
        for seed in range(3):
            reply = self.chat(response_format=wanted, temperature=3, seed=seed, max_tokens=200, extra_body={"top_k": 0})
            jsonschema.validate(
                json.loads(reply.choices[0].message.content), schema, format_checker=jsonschema.FormatChecker()
            )

    def test_errors(self):
        for stream in (False, True):
            with self.assertRaises(openai.BadRequestError) as caught:
                self.chat([{"role": "user", "content": "word " * 3000}], stream=stream)
            self.assertEqual(caught.exception.code, "context_length_exceeded")
        patterned = {"type": "json_schema", "json_schema": {"name": "x", "schema": {"type": "string", "pattern": "a"}}}
        self.assertRaisesRegex(openai.BadRequestError, "pattern", self.chat, response_format=patterned)
        self.assertRaisesRegex(openai.BadRequestError, "temperature", self.chat, temperature=-1)
        picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": plain_png((0, 0, 0))}}]}]
        self.assertRaisesRegex(openai.BadRequestError, "cannot see", self.chat, picture)
        self.assertRaises(openai.AuthenticationError, self.client.with_options(api_key="wrong").models.list)
        self.assertRaises(openai.PermissionDeniedError, self.chat, extra_headers={"Origin": "https://example.org"})


class Library(Served):
    @classmethod
    def setUpClass(cls):
        for name in (MODEL, SEEING_MODEL):
            cached(name)
        cls.serve("--context", 1024)

    def test_loads_models_on_demand_and_sees(self):
        self.assertLessEqual({MODEL, SEEING_MODEL}, {model.id for model in self.client.models.list()})
        self.assertRaises(openai.NotFoundError, self.chat, model=str(cached(MODEL)))
        for colour, word in (((255, 0, 0), "red"), ((0, 0, 255), "blue")):
            picture = {"type": "image_url", "image_url": {"url": plain_png(colour), "detail": "low"}}
            question = [{"role": "user", "content": [picture, {"type": "text", "text": "What colour is this image?"}]}]
            self.assertIn(word, self.chat(question, model=SEEING_MODEL).choices[0].message.content.lower())
        self.assertIn("Paris", self.chat(model=MODEL).choices[0].message.content)


class Crowd(Served):
    @classmethod
    def setUpClass(cls):
        cls.serve(cached(MODEL), "--context", 1024)

    def hang_up_midway(self, number):
        body = json.dumps({"prompt": f"{number}, {number + 1},", "max_tokens": 900, "stream": number % 2 == 0})
        head = "POST /v1/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\n"
        with socket.create_connection(("127.0.0.1", urlsplit(self.url).port), timeout=1 if number % 2 else 300) as link:
            link.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            try:
                while b"text_completion" not in (received := link.recv(4096)):
                    self.assertTrue(received)
            except TimeoutError:
                pass

    def count_on(self, number, tokens=3):
        options = {"model": "", "prompt": f"{number}, {number + 1},", "max_tokens": tokens, "temperature": 0}
        if number % 2 == 0:
            return self.client.completions.create(**options).choices[0].text
        return "".join(chunk.choices[0].text for chunk in self.client.completions.create(**options, stream=True))

    def test_fifty_clients_get_their_own_answers(self):
        staying = [number for number in range(10, 60) if number % 3]
        alone = [self.count_on(number) for number in staying]
        self.assertGreater(len(set(alone)), 25)
        with ThreadPoolExecutor(50) as pool:
            answers = list(pool.map(lambda n: self.count_on(n) if n % 3 else self.hang_up_midway(n), range(10, 60)))
        self.assertEqual([answer for answer in answers if answer is not None], alone)

    def test_memory_is_flat(self):
        def use_after(requests):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda number: self.count_on(10 + number // 100, 1), range(requests)))
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            return int(status.split("VmRSS:")[1].split()[0]), len(os.listdir(f"/proc/{self.process.pid}/fd"))

        (kib, files), (later_kib, later_files) = use_after(100), use_after(1000)
        print(f"RAM went from {kib} to {later_kib} KiB, and open files from {files} to {later_files}.")
        self.assertLess(later_kib - kib, 2048)
        self.assertLessEqual(later_files, files + 8)


if __name__ == "__main__":
    unittest.main(warnings="ignore")
