#!/usr/bin/env python3
"""Write the Qwen and Gemma folders of tests/data/vision: tiny random models, and what transformers computes.

    make_seeing_models.py LLAMA_CPP_SOURCE [FAMILY...]

A family's folder holds `checkpoint`, and `model.gguf` and `mmproj.gguf` from llama.cpp's converter.
"""

from __future__ import annotations

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from seeing_families import FAMILIES, PATCH, VOCABULARY, Config, Family
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers.models.gemma4.image_processing_gemma4 import get_aspect_ratio_preserving_size
from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize
from vision_reference import OUTPUT, SIZES, Size, drawn, load_model, write_json

QWEN_BUDGETS = {"low": 128, "medium": 512, "full": 2048}
GEMMA4_BUDGETS = {"low": 70, "medium": 140, "full": 280}
VIEWS = [((150, 60), "low"), ((61, 155), "low"), ((100, 100), "low"), ((20, 9), "medium"), ((700, 450), "low")]
VIEWS += [((90, 60), "full")]
KEPT_ROWS = 8
PICTURE = {"type": "image"}
PARTS = [{"type": "text", "text": "Is"}, PICTURE, {"type": "text", "text": "the same as"}, PICTURE]
QUESTION: list[Config] = [{"role": "user", "content": [*PARTS, {"type": "text", "text": "or not?"}]}]
FOLLOW_UP = [*QUESTION, {"role": "assistant", "content": "No."}, {"role": "user", "content": "Why?"}]


class PillowUnifiedProcessor(transformers.Gemma4UnifiedImageProcessor):  # type: ignore[misc]
    """This family has only torchvision's filter, which rounds a little differently."""

    def aspect_ratio_preserving_resize(self, image: torch.Tensor, **settings: Any) -> torch.Tensor:
        height, width = super().aspect_ratio_preserving_resize(image, **settings).shape[-2:]
        picture = Image.fromarray(image.permute(1, 2, 0).numpy()).resize((width, height), Image.Resampling.BICUBIC)
        return torch.from_numpy(np.array(picture)).permute(2, 0, 1)


def write_tokenizer(family: Family, folder: Path) -> Tokenizer:
    marks = list(family.marks.values())
    if family.byte_fallback:
        pieces, merges = [*marks, *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "▁a"], [("▁", "a")]
    else:
        pieces, merges = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ĊĊ"], [("Ċ", "Ċ")]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=family.byte_fallback))
    if family.byte_fallback:
        tokenizer.normalizer = normalizers.Replace(" ", "▁")
        tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
        tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()])
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(marks)
    tokenizer.add_special_tokens([f"<spare{i}>" for i in range(tokenizer.get_vocab_size(), VOCABULARY)])
    usual = {name: mark for name, mark in family.marks.items() if name in ("pad_token", "bos_token", "eos_token")}
    settings: Config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": family.template()}
    settings["extra_special_tokens"] = {name: mark for name, mark in family.marks.items() if name not in usual}
    write_json(folder / "tokenizer_config.json", settings | usual)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return tokenizer


def randomise(name: str, tensor: torch.Tensor, norms_add_one: bool) -> None:
    """Norms and biases are random too, and bounds are tight, so that leaving one out shows."""
    if name.endswith(("_min", "_max")):
        tensor.uniform_(1, 2.5).mul_(-1 if name.endswith("_min") else 1)
    elif "pos" in name.split(".")[-2] + name.split(".")[-1] and tensor.ndim > 1:
        tensor.normal_(0, 0.7)
    elif tensor.ndim > 1:
        tensor.normal_(0, 1.2 / tensor[0].numel() ** 0.5)
    elif "vision_tower" in name and name.endswith(("q_norm.weight", "k_norm.weight")):
        tensor.normal_(0.7, 0.15)  # nothing else scales these scores
    elif name.endswith("std_bias"):
        tensor.normal_(0, 3)
    else:
        adds_one = norms_add_one and "norm" in name and "linear_attn" not in name and "vis" not in name
        tensor.normal_(0 if adds_one or name.endswith(("bias", "A_log")) else 1, 0.2)
    tensor.copy_(tensor.half().bfloat16())  # which both types hold


def write_checkpoint(family: Family, folder: Path) -> None:
    tokenizer = write_tokenizer(family, folder)
    ids = {key: tokenizer.token_to_id(family.marks[name]) for key, name in family.token_ids.items()}
    end = {"eos_token_id": tokenizer.token_to_id(family.marks["eos_token"])}
    write_json(folder / "config.json", family.config | ids | {"text_config": family.config["text_config"] | end})
    for name, settings in family.files.items():
        write_json(folder / name, settings)
    torch.manual_seed(1)
    model = transformers.AutoModelForImageTextToText.from_config(transformers.AutoConfig.from_pretrained(folder))
    for name, tensor in model.state_dict().items():
        randomise(name, tensor, family.config["model_type"] in ("gemma3", "qwen3_5"))
    with tempfile.TemporaryDirectory() as saved:
        model.to(torch.bfloat16).save_pretrained(saved)
        tensors = load_file(Path(saved) / "model.safetensors")
        if family.config["model_type"] == "gemma3":  # as it was published, and as the converter needs it
            tensors = {name.replace("vision_tower", "vision_tower.vision_model"): t for name, t in tensors.items()}
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def convert(family: Path) -> None:
    """The converter knows split rules only by their results, and these vocabularies' are GPT-2's."""
    importlib.import_module("conversion.base").TextModel.get_vocab_base_pre = lambda *_: "gpt-2"
    for name, options in (("model", ["--no-mtp"] if family.name == "qwen35" else []), ("mmproj", ["--mmproj"])):
        sys.argv = ["convert", str(family / "checkpoint"), "--outtype", "f16", "--model-name", "Tiny", *options]
        sys.argv += ["--outfile", str(family / f"{name}.gguf")]
        importlib.import_module("convert_hf_to_gguf").main()


def processor_for(folder: Path, model_type: str, detail: str) -> Any:
    """With Pillow's filters."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if model_type == "gemma3":
        pictures = transformers.Gemma3ImageProcessorPil.from_pretrained(folder)
        return transformers.Gemma3Processor(pictures, tokenizer, image_seq_length=pictures.image_seq_length)
    if model_type.startswith("qwen"):
        pictures = transformers.Qwen2VLImageProcessorPil.from_pretrained(folder)
        pictures.size.longest_edge = QWEN_BUDGETS[detail] * (2 * PATCH) ** 2
        return transformers.Qwen3VLProcessor(pictures, tokenizer, transformers.Qwen3VLVideoProcessor())
    settings = json.loads((folder / "processor_config.json").read_text())["image_processor"]
    settings["max_soft_tokens"] = GEMMA4_BUDGETS[detail]
    if model_type == "gemma4":
        sound, film = transformers.Gemma4AudioFeatureExtractor(), transformers.Gemma4VideoProcessor()
        return transformers.Gemma4Processor(sound, transformers.Gemma4ImageProcessorPil(**settings), tokenizer, film)
    sound, film = transformers.Gemma4UnifiedAudioFeatureExtractor(), transformers.Gemma4UnifiedVideoProcessor()
    return transformers.Gemma4UnifiedProcessor(sound, PillowUnifiedProcessor(**settings), tokenizer, film)


def some_rows(model: Any, image_processor: Any, size: Size) -> torch.Tensor:
    """Evenly spread. A row is the embedding, and then each feature for a later layer."""
    inputs = image_processor([drawn(size)], return_tensors="pt")
    wanted = {key: inputs[key] for key in ("pixel_values", "image_grid_thw", "image_position_ids") if key in inputs}
    output = model.model.get_image_features(**wanted, return_dict=True)
    features = [output.pooler_output, *(getattr(output, "deepstack_features", None) or [])]
    rows = torch.cat([torch.cat([part.reshape(-1, part.shape[-1]) for part in feature]) for feature in features], 1)
    return rows[:: len(rows) // KEPT_ROWS + 1].contiguous()


def last_logits(model: Any, inputs: Any) -> torch.Tensor:
    """The unified model states that global layers stay causal, and has masks for that, which `forward` passes over."""
    if model.config.model_type == "gemma4_unified":
        embedded = model.get_input_embeddings()(inputs["input_ids"])
        inputs["attention_mask"] = model.create_masks_for_generate(
            model.config, embedded, None, None, None, inputs["mm_token_type_ids"]
        )
    return model(**inputs).logits[0, -1].clone()


def expectations(folder: Path) -> dict[str, torch.Tensor]:
    model = load_model(folder)
    processors = {detail: processor_for(folder, model.config.model_type, detail) for detail in QWEN_BUDGETS}
    expected = {
        "{}x{} {}".format(*size, detail): some_rows(model, processors[detail].image_processor, size)
        for size, detail in VIEWS
    }
    if model.config.model_type == "gemma4_unified":
        unchanged = transformers.Gemma4UnifiedImageProcessor(patch_size=2, max_soft_tokens=GEMMA4_BUDGETS["low"])
        expected["torchvision"] = some_rows(model, unchanged, (700, 450))
    processor = processors["low"]
    for turn, messages in (("first", QUESTION), ("second", FOLLOW_UP)):
        text = processor.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        inputs = processor(text=[text], images=[[drawn(size) for size, _ in VIEWS[:2]]], return_tensors="pt")
        tokens = inputs["input_ids"][0]
        expected[f"{turn} prompt"] = tokens.where(tokens != model.config.image_token_id, -1).half()
        expected[f"{turn} logits"] = last_logits(model, inputs)
    return expected


def grids() -> Config:
    """By family and detail: a picture's width and height, and its columns and rows. Qwen's makers refuse strips."""
    qwen: Config = {}
    gemma: Config = {}
    for detail, budget in QWEN_BUDGETS.items():
        sizes = [size for size in [*SIZES, (100, 108), (480, 270)] if max(size) < 100 * min(size)]
        seen = [smart_resize(h, w, 2 * PATCH, 64 * 4 * PATCH**2, budget * 4 * PATCH**2) for w, h in sizes]
        qwen[detail] = [[*size, w // 2 // PATCH, h // 2 // PATCH] for size, (h, w) in zip(sizes, seen, strict=True)]
        seen = [get_aspect_ratio_preserving_size(h, w, PATCH, 9 * GEMMA4_BUDGETS[detail], 3) for w, h in SIZES]
        gemma[detail] = [[*size, w // 3 // PATCH, h // 3 // PATCH] for size, (h, w) in zip(SIZES, seen, strict=True)]
    return {"qwen3vl": qwen, "gemma4_large": gemma}


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.path.insert(0, sys.argv[1])
    write_json(OUTPUT / "grids.json", grids())
    for name in sys.argv[2:] or FAMILIES:
        folder = OUTPUT / name
        write_checkpoint(FAMILIES[name], folder / "checkpoint")
        save_file(expectations(folder / "checkpoint"), folder / "expected.safetensors")
        convert(folder)


if __name__ == "__main__":
    main()
