#!/usr/bin/env python3
"""Write tests/data/models: tiny random checkpoints, with the logits that transformers computes for them.

    make_tiny_checkpoints.py LLAMA_CPP_SOURCE [FAMILY...]

A family's folder holds one set of weights and a configuration for each variant. `converted.gguf` is the
first variant, as llama.cpp's converter writes it; most quantised checkpoints have none.
"""

from __future__ import annotations

import importlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from checkpoint_storage import Tensors
from everyday_families import EVERYDAY_FAMILIES
from safetensors.torch import load_file, save_file
from tiny_families import FAMILIES, VOCABULARY, Config, Family
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

OUTPUT = Path(__file__).parent.parent / "data/models"
TOKENS = [(7 + 37 * i + i * i) % VOCABULARY for i in range(48)]
KEPT_ROWS = slice(3, None, 4)


def write_tokenizer() -> None:
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate([*alphabet, "ab"])}, [("a", "b")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|begin|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(OUTPUT / "tokenizer.json"), pretty=False)


def unquantised(config: Config) -> Config:
    kept = {key: value for key, value in config.items() if key != "quantization_config"}
    return {key: unquantised(value) if isinstance(value, dict) else value for key, value in kept.items()}


def is_encoders(name: str) -> bool:
    return any(word in name for word in ("visual.", "vision", "projector."))


def mean_of(name: str, initial: torch.Tensor) -> float:
    if name.endswith("A_log"):
        return -2  # so that the delta net remembers for several tokens
    adds_one = "norm" in name and not initial.any()
    return 0 if name.endswith("bias") or adds_one else 1


def new_model(config: Any) -> Any:
    if config.architectures:
        return getattr(transformers, config.architectures[0])(config)
    return AutoModelForCausalLM.from_config(config.get_text_config())


def random_weights(folder: Path) -> Tensors:
    """Norms and biases are random too, so that leaving one out shows. One tensor stands for a whole encoder."""
    torch.manual_seed(1)
    model = new_model(AutoConfig.from_pretrained(folder))
    for name, tensor in model.state_dict().items():
        if tensor.ndim > 1:
            tensor.normal_(0, 1.5 / tensor.shape[-1] ** 0.5)
        else:
            tensor.normal_(mean_of(name, tensor), 0.2)
    model.to(torch.bfloat16).save_pretrained(folder / "saved")
    tensors = dict(load_file(folder / "saved/model.safetensors"))
    for name in sorted(filter(is_encoders, tensors), key=lambda name: tensors[name].numel())[1:]:
        del tensors[name]
    return tensors


def logits(folder: Path) -> torch.Tensor:
    config = AutoConfig.from_pretrained(folder)
    loader = AutoModelForImageTextToText if hasattr(config, "vision_config") else AutoModelForCausalLM
    model, loading = loader.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    if missing := [name for name in loading["missing_keys"] if not is_encoders(name)]:
        sys.exit(f"transformers did not find {missing}.")
    # transformers fixes the epsilon of these two norms at 1e-6, where SGLang and llama.cpp take the configured one.
    for name, module in model.named_modules():
        if name.endswith("_a_layernorm"):
            module.variance_epsilon = config.get_text_config().rms_norm_eps
    with torch.no_grad():
        return model(torch.tensor([TOKENS])).logits[0, KEPT_ROWS].contiguous()


def convert(llama_cpp: Path, folder: Path, output: Path, flags: tuple[str, ...]) -> None:
    sys.path.insert(0, str(llama_cpp))
    converter = importlib.import_module("convert_hf_to_gguf")
    # It recognises tokenizers by a hash, and has never seen this one. Some families expect their own.
    text_model = importlib.import_module("conversion.base").TextModel
    text_model.get_vocab_base_pre = lambda *_: "gpt-2"
    text_model._set_vocab_glm = text_model.set_vocab
    importlib.import_module("conversion.gemma").Gemma4Model.set_vocab = text_model.set_vocab
    unset = dict.fromkeys(["unk_token", "eos_token", "pad_token"])  # or else Qwen's class adds its own
    (folder / "tokenizer_config.json").write_text(json.dumps(unset | {"tokenizer_class": "PreTrainedTokenizerFast"}))
    sys.argv = ["convert", str(folder), "--outfile", str(output), "--outtype", "bf16", "--model-name", "Tiny", *flags]
    converter.main()


def write_family(family: Family, output: Path, llama_cpp: Path) -> None:
    output.mkdir(exist_ok=True)
    expected = {"tokens": torch.tensor(TOKENS, dtype=torch.float32)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "tiny"
        folder.mkdir()
        shutil.copy(OUTPUT / "tokenizer.json", folder)
        for index, (variant, changes) in enumerate(family.variants.items()):
            config = family.base | changes
            (output / f"{variant}.json").write_text(json.dumps(config) + "\n")
            (folder / "config.json").write_text(json.dumps(unquantised(config)))
            if index == 0:
                stored, exact = family.store(random_weights(folder))
                save_file(stored, output / "model.safetensors", {"format": "pt"})
                save_file(exact, folder / "model.safetensors", {"format": "pt"})
            expected[variant] = logits(folder)
        if family.converter_flags is not None:
            variant, changes = next(iter(family.variants.items()))
            config = family.base | changes
            (folder / "config.json").write_text(json.dumps(config))
            if config != unquantised(config):
                shutil.copy(output / "model.safetensors", folder)
            convert(llama_cpp, folder, output / "converted.gguf", family.converter_flags)
            expected["converted"] = expected[variant].clone()
    save_file(expected, output / "expected.safetensors")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    families = FAMILIES | EVERYDAY_FAMILIES
    llama_cpp, names = Path(sys.argv[1]), sys.argv[2:] or list(families)
    write_tokenizer()
    for name in names:
        write_family(families[name], OUTPUT / name, llama_cpp)


if __name__ == "__main__":
    main()
