#!/usr/bin/env python3
"""Write tests/data/vision: tiny random models that see, and what transformers, Pillow and PyTorch compute.

    make_vision_data.py LLAMA_CPP_SOURCE SMOLVLM_256M_FOLDER

A family's folder holds `checkpoint`, as its makers publish one, and `mmproj.gguf` from llama.cpp's converter.
Kimi's `resaved` has the settings of the same checkpoint as transformers writes them, and the tensor names that change.
"""

from __future__ import annotations

import importlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from checkpoint_storage import Tensors
from make_tiny_checkpoints import random_weights
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_families import FEW_EXPERTS, LLAMA, TWO_HEADS, V3, V3_ROUTING, Config
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoTokenizer, Kimi_K25ImageProcessor, Kimi_K25Processor, Kimi_K25VideoProcessor
from transformers.image_utils import SizeDict
from transformers.models.kimi_k25.image_processing_kimi_k25 import navit_resize
from vision_reference import OUTPUT, SIZES, Size, drawn, embeddings, idefics3_processor, load_model, write_json

END = 257
TEXT: Config = {"vocab_size": 272, "hidden_size": 32, "intermediate_size": 32, "rms_norm_eps": 1e-6}
TEXT |= TWO_HEADS | {"eos_token_id": END, "pad_token_id": END, "max_position_embeddings": 1024}
COLOURS: Config = {"image_mean": [0.5, 0.4, 0.6], "image_std": [0.5, 0.3, 0.4]}
PICTURES: list[Size] = [(150, 60), (61, 155), (140, 140), (112, 112), (1, 1), (420, 280), (700, 450)]
QUESTION = [{"type": "image"}, {"type": "text", "text": "Is this the same as"}, {"type": "image"}]

# With fewer layers, llama.cpp's converter cannot name the projector's second matrix.
KIMI_TOWER: Config = {"hidden_size": 24, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
KIMI_MARKS = ["<|im_end|>", "<|im_user|>", "<|im_assistant|>", "<|im_middle|>"]
KIMI_MARKS += ["<|media_begin|>", "<|media_content|>", "<|media_pad|>", "<|media_end|>"]
KIMI_TEMPLATE = (
    "{% for m in messages %}{{ '<|im_user|>' if m.role == 'user' else '<|im_assistant|>' }}{{ m.role }}<|im_middle|>"
    "{% if m.content is string %}{{ m.content }}{% else %}{% for part in m.content %}{% if part.type == 'image' %}"
    "<|media_begin|>image<|media_content|><|media_pad|><|media_end|>\n{% else %}{{ part.text }}{% endif %}{% endfor %}"
    "{% endif %}<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_assistant|>assistant<|im_middle|>{% endif %}"
)
# The third row's markers are ordinary text, as all are for the first SmolVLM.
IDEFICS_MARKS = ["<end_of_utterance>", "<|im_start|>", "<image>", "<fake_token_around_image>", "<global-img>"]
IDEFICS_MARKS += [f"<row_{row}_col_{column}>" for row in (1, 2) for column in (1, 2, 3)]
IDEFICS_TEMPLATE = (
    "<|im_start|>{% for m in messages %}{{ m.role }}:{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for part in m.content %}{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}{% endif %}"
    "<end_of_utterance>\n{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)


class PillowKimiProcessor(Kimi_K25ImageProcessor):  # type: ignore[misc]
    """Moonshot resizes with Pillow. transformers' torchvision rounds a little differently."""

    def resize(self, images: torch.Tensor, size: Any, resample: int) -> torch.Tensor:
        pictures = [Image.fromarray(image.permute(1, 2, 0).numpy()) for image in images]
        resized = np.stack([picture.resize((size.width, size.height), resample) for picture in pictures])
        return torch.from_numpy(resized).permute(0, 3, 1, 2)


def write_tokenizer(folder: Path, marks: list[str], template: str) -> None:
    vocabulary = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ĊĊ"]  # two newlines are one token, as for SmolVLM
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(vocabulary)}, [("Ċ", "Ċ")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(marks + [f"<spare{i}>" for i in range(END + len(marks), TEXT["vocab_size"])])
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": marks[0], "chat_template": template}
    write_json(folder / "tokenizer_config.json", settings)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def text_weights(config: Config) -> Tensors:
    with tempfile.TemporaryDirectory() as name:
        write_json(Path(name) / "config.json", config)
        return {name: tensor.clone() for name, tensor in random_weights(Path(name)).items()}


def noise(*shape: int, mean: float = 0, spread: float) -> torch.Tensor:
    """Values that F16 and BF16 both hold, so that a projector of either type is exact."""
    return torch.normal(mean, spread, shape).half().bfloat16()


def linear(name: str, outputs: int, *inputs: int) -> Tensors:
    weight = noise(outputs, *inputs, spread=1.5 / int(np.prod(inputs)) ** 0.5)
    return {f"{name}.weight": weight, f"{name}.bias": noise(outputs, spread=0.2)}


def norm(name: str, width: int) -> Tensors:
    return {f"{name}.weight": noise(width, mean=1, spread=0.2), f"{name}.bias": noise(width, spread=0.2)}


def write_kimi(folder: Path) -> None:
    """Its heads are 12 wide: like the real 72, that fills no vector."""
    text = V3 | V3_ROUTING | FEW_EXPERTS | TEXT
    tensors = {f"language_model.{name}": tensor for name, tensor in text_weights(text).items()}
    tensors |= linear("vision_tower.patch_embed.proj", 24, 3, 14, 14)
    tensors["vision_tower.patch_embed.pos_emb.weight"] = noise(8, 8, 24, spread=1)
    for block in (f"vision_tower.encoder.blocks.{i}" for i in range(KIMI_TOWER["num_hidden_layers"])):
        tensors |= norm(f"{block}.norm0", 24) | linear(f"{block}.wqkv", 72, 24) | linear(f"{block}.wo", 24, 24)
        tensors |= norm(f"{block}.norm1", 24) | linear(f"{block}.mlp.fc0", 64, 24) | linear(f"{block}.mlp.fc1", 24, 64)
    tensors |= norm("vision_tower.encoder.final_layernorm", 24) | norm("mm_projector.pre_norm", 24)
    tensors |= linear("mm_projector.proj.0", 96, 96) | linear("mm_projector.proj.2", 32, 96)
    write_tokenizer(folder, KIMI_MARKS, KIMI_TEMPLATE)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})

    table = {"pos_emb_height": 8, "pos_emb_width": 8}
    pad = END + KIMI_MARKS.index("<|media_pad|>")
    shared: Config = {"model_type": "kimi_k25", "tie_word_embeddings": False}
    shared["text_config"] = text | {"model_type": "kimi_k2"}
    resaved = {"vision_config": KIMI_TOWER | table, "projection_hidden_size": 24, "image_token_id": pad}
    write_json(folder.parent / "resaved/config.json", shared | resaved)
    vision: Config = {f"vt_{key}": value for key, value in KIMI_TOWER.items()}
    vision |= {f"init_{key}": value for key, value in table.items()}
    vision |= {"patch_size": 14, "merge_kernel_size": [2, 2], "projector_ln_eps": 1e-5}
    published = {"architectures": ["KimiK25ForConditionalGeneration"], "media_placeholder_token_id": pad}
    write_json(folder / "config.json", shared | published | {"vision_config": vision})
    limits = {"in_patch_limit": 600, "patch_limit_on_one_side": 512, "patch_size": 14, "merge_kernel_size": 2}
    write_json(folder / "preprocessor_config.json", {"media_proc_cfg": limits | COLOURS})


def write_idefics3(folder: Path) -> None:
    text = LLAMA | TEXT
    tensors = {name.replace("model.", "model.text_model."): tensor for name, tensor in text_weights(text).items()}
    tower = "model.vision_model"
    tensors |= linear(f"{tower}.embeddings.patch_embedding", 32, 3, 4, 4) | norm(f"{tower}.post_layernorm", 32)
    tensors[f"{tower}.embeddings.position_embedding.weight"] = noise(64, 32, spread=1)
    for layer in (f"{tower}.encoder.layers.0", f"{tower}.encoder.layers.1"):
        tensors |= norm(f"{layer}.layer_norm1", 32) | norm(f"{layer}.layer_norm2", 32)
        tensors |= linear(f"{layer}.mlp.fc1", 64, 32) | linear(f"{layer}.mlp.fc2", 32, 64)
        for part in ("q", "k", "v", "out"):
            tensors |= linear(f"{layer}.self_attn.{part}_proj", 32, 32)
    tensors["model.connector.modality_projection.proj.weight"] = noise(32, 512, spread=0.06)
    write_tokenizer(folder, IDEFICS_MARKS, IDEFICS_TEMPLATE)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})

    vision: Config = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    vision |= {"model_type": "idefics3", "image_size": 32, "patch_size": 4, "layer_norm_eps": 1e-2}
    config: Config = {"model_type": "idefics3", "architectures": ["Idefics3ForConditionalGeneration"]}
    config |= {"scale_factor": 4, "image_token_id": END + IDEFICS_MARKS.index("<image>"), "tie_word_embeddings": False}
    write_json(folder / "config.json", config | {"text_config": text, "vision_config": vision})
    sizes = {"size": {"longest_edge": 80}, "max_image_size": {"longest_edge": 32}}
    write_json(folder / "preprocessor_config.json", sizes | COLOURS)


def load_kimi(family: Path) -> tuple[Any, Any]:
    """transformers reads Moonshot's tensors, but the sizes only under its own names."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(family / "checkpoint/model.safetensors", name)
        shutil.copy(family / "resaved/config.json", name)
        model = load_model(Path(name))
        tokenizer = AutoTokenizer.from_pretrained(family / "checkpoint")
        pictures = Kimi_K25ImageProcessor(max_patches=600, **COLOURS)
        processor = Kimi_K25Processor(pictures, tokenizer, Kimi_K25VideoProcessor())
        model.save_pretrained(name)
        processor.save_pretrained(name)
        published, saved = (load_file(folder / "model.safetensors") for folder in (family / "checkpoint", Path(name)))
        names = {old: new for old in published for new in saved if published[old].float().equal(saved[new])}
        if sorted(names.values()) != sorted(saved):
            raise ValueError("Saving changed more than names.")
        write_json(family / "resaved/names.json", {old: new for old, new in sorted(names.items()) if old != new})
        for file in ("config.json", "processor_config.json"):
            write_json(family / "resaved" / file, json.loads((Path(name) / file).read_text()))
    processor.image_processor = PillowKimiProcessor(max_patches=600, **COLOURS)
    return model, processor


def expectations(model: Any, processor: Any) -> Tensors:
    """Each picture's rows, and a conversation about the first two."""
    expected = {f"{w}x{h}": embeddings(model, processor.image_processor, drawn((w, h))) for w, h in PICTURES}
    messages = [{"role": "user", "content": QUESTION}]
    text = processor.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    inputs = processor(text=[text], images=[[drawn(size) for size in PICTURES[:2]]], return_tensors="pt")
    inputs.pop("mm_token_type_ids", None)
    output = model.generate(
        **inputs, max_new_tokens=4, do_sample=False, output_logits=True, return_dict_in_generate=True
    )
    prompt, reply = output.sequences[0].float().tensor_split([inputs["input_ids"].shape[1]])
    logits = torch.cat(output.logits)
    if -logits.topk(2).values.diff().max() < 0.03:
        raise ValueError("Rounding could change this reply. Ask another question.")
    return expected | {"prompt": prompt.clone(), "reply": reply.clone(), "logits": logits[0].clone()}


def write_projector(llama_cpp: Path, family: Path, sizes: Config) -> None:
    """The converter reads settings through transformers, which would take the real sizes for those not in `sizes`."""
    sys.path.insert(0, str(llama_cpp))
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(family / "checkpoint", Path(name) / "tiny")
        config = json.loads((folder / "config.json").read_text())
        write_json(folder / "config.json", config | {"vision_config": config["vision_config"] | sizes})
        sys.argv = ["convert", str(folder), "--mmproj", "--outtype", "f16", "--model-name", "Tiny"]
        sys.argv += ["--outfile", str(family / "mmproj.gguf")]
        importlib.import_module("convert_hf_to_gguf").main()


def kimi_layout(size: Size) -> Config:
    """With the real model's limits."""
    (height, width), (padded_height, padded_width) = navit_resize(size[1], size[0], 14, 2, 16384, 512)
    return {"size": size, "seen": (width, height), "rows": padded_height * padded_width // 28**2}


def idefics3_layout(processor: Any, size: Size) -> Config:
    pictures, tile = processor.image_processor, processor.image_processor.max_image_size["longest_edge"]
    blank = np.zeros((1, size[1], size[0]), np.uint8)
    scaled = pictures.resize(blank, SizeDict(longest_edge=pictures.size["longest_edge"]), Image.Resampling.NEAREST)
    tiled = pictures.resize_for_vision_encoder(scaled, tile, Image.Resampling.NEAREST)
    _, rows, columns = pictures.split_images(tiled, pictures.max_image_size, Image.Resampling.NEAREST)
    text = processor.replace_image_token({"rows": [[rows]], "cols": [[columns]]}, 0)
    return {"size": size, "seen": tiled.shape[:0:-1], "rows": text.count("<image>")}


def filter_cases() -> Tensors:
    """Named by the filter and the two sizes."""
    cases = {}
    changes = [((37, 23), (16, 11)), ((19, 13), (31, 22)), ((37, 23), (37, 5)), ((9, 40), (20, 9))]
    changes += [((3, 2), (11, 9)), ((1, 1), (4, 3)), ((37, 23), (1, 1)), ((1500, 1100), (13, 10))]
    for source, target in changes:
        for kind in (Image.Resampling.BICUBIC, Image.Resampling.LANCZOS):
            pixels = torch.from_numpy(np.array(drawn(source).resize(target, kind)))
            cases["{} {}x{} {}x{}".format(kind.name.lower(), *source, *target)] = pixels.half()
    table = torch.from_numpy(np.array(drawn((9, 7)))).permute(2, 0, 1)[None].float()
    for width, height in [(9, 7), (14, 4), (2, 2), (5, 19), (1, 1)]:
        resized = torch.nn.functional.interpolate(table, (height, width), mode="bicubic")
        cases[f"table 9x7 {width}x{height}"] = resized[0].permute(1, 2, 0).contiguous()
    return cases


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    llama_cpp, smolvlm = map(Path, sys.argv[1:])
    kimi, idefics3 = OUTPUT / "kimi", OUTPUT / "idefics3"

    write_kimi(kimi / "checkpoint")
    write_projector(llama_cpp, kimi, KIMI_TOWER)
    model, processor = load_kimi(kimi)
    unchanged = embeddings(model, Kimi_K25ImageProcessor(max_patches=600, **COLOURS), drawn(PICTURES[-1]))
    save_file(expectations(model, processor) | {"torchvision": unchanged.half()}, kimi / "expected.safetensors")
    layouts = {"kimi": [kimi_layout(size) for size in SIZES]}

    write_idefics3(idefics3 / "checkpoint")
    write_projector(llama_cpp, idefics3, {})
    model = load_model(idefics3 / "checkpoint")
    processor = idefics3_processor(idefics3 / "checkpoint", model)
    save_file(expectations(model, processor), idefics3 / "expected.safetensors")
    layouts["idefics3"] = [idefics3_layout(processor, size) for size in SIZES]

    model = load_model(smolvlm)
    processor = idefics3_processor(smolvlm, model)
    one_tile = embeddings(model, processor.image_processor, drawn((700, 450)), size={"longest_edge": 512})
    save_file({"700x450": one_tile.half()}, OUTPUT / "smolvlm.safetensors")
    layouts["smolvlm"] = [idefics3_layout(processor, size) for size in SIZES]

    drawn(PICTURES[0]).save(OUTPUT / "150x60.png")  # for the tests that decode
    write_json(OUTPUT / "layouts.json", layouts)
    save_file(filter_cases(), OUTPUT / "filters.safetensors")


if __name__ == "__main__":
    main()
