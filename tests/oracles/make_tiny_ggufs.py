#!/usr/bin/env python3
"""Write tiny random GGUF files of deepseek2 and grok into tests/data/models, with their logits in float64.

transformers has no Grok and reads no such files, so the logits come from reference_logits.py, a plain NumPy
statement of the makers' mathematics. Grok-2 is also written as its makers' split checkpoint, with the same weights.
"""

from __future__ import annotations

import json
import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import gguf
import reference_logits
import torch
from make_tiny_checkpoints import KEPT_ROWS, OUTPUT, TOKENS
from safetensors.torch import save_file
from tiny_families import VOCABULARY

Keys = dict[str, Any]
Tensors = dict[str, torch.Tensor]
Shapes = dict[str, tuple[int, ...]]  # in PyTorch's order

COMMON: Keys = {
    "block_count": 2,
    "context_length": 256,
    "embedding_length": 16,
    "feed_forward_length": 24,
    "attention.head_count": 4,
    "attention.layer_norm_rms_epsilon": 1e-2,
    "rope.freq_base": 100.0,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 4.0,
    "rope.scaling.original_context_length": 64,
}
V2: Keys = COMMON | {
    "leading_dense_block_count": 1,
    "attention.head_count_kv": 4,
    "attention.q_lora_rank": 12,
    "attention.kv_lora_rank": 24,
    "attention.key_length": 16,
    "attention.value_length": 12,
    "rope.dimension_count": 8,
    "rope.scaling.yarn_log_multiplier": 0.1,
    "expert_count": 160,
    "expert_used_count": 6,
    "expert_feed_forward_length": 2,
    "expert_shared_count": 2,
    "expert_weights_scale": 16.0,
}
V3: Keys = V2 | {
    "expert_count": 12,
    "expert_used_count": 3,
    "expert_feed_forward_length": 8,
    "expert_shared_count": 1,
    "expert_weights_scale": 2.5,
    "expert_weights_norm": True,
    "expert_gating_func": 2,
    "expert_group_count": 4,
    "expert_group_used_count": 2,
}
KIMI: Keys = V3 | {
    "attention.head_count_kv": 1,
    "attention.key_length": 32,
    "attention.value_length": 24,
    "attention.key_length_mla": 16,
    "attention.value_length_mla": 12,
    "rope.scaling.yarn_beta_fast": 1.0,
    "expert_group_count": 1,
    "expert_group_used_count": 1,
}
IN_BLOCKS: Keys = V3 | {
    "embedding_length": 32,
    "feed_forward_length": 32,
    "attention.head_count": 2,
    "attention.head_count_kv": 2,
    "attention.q_lora_rank": 32,
    "attention.kv_lora_rank": 32,
    "attention.key_length": 40,
    "attention.value_length": 32,
    "expert_count": 8,
    "expert_feed_forward_length": 32,
}
GROK1: Keys = {name: value for name, value in COMMON.items() if "scaling" not in name} | {
    "attention.head_count_kv": 2,
    "attention.key_length": 8,
    "attention.value_length": 8,
    "expert_count": 4,
    "expert_used_count": 2,
}
# Old Grok-1 files leave these out.
GROK1_IMPLIED: Keys = {
    "embedding_scale": math.sqrt(6144),
    "logit_scale": 1 / math.sqrt(3),
    "attention.output_scale": 1 / math.sqrt(8),
    "attn_logit_softcapping": 30.0,
}
GROK2: Keys = (COMMON | GROK1) | {
    "embedding_length": 32,  # llama.cpp loads a grok only if its heads add up to this
    "expert_feed_forward_length": 16,
    "embedding_scale": 4.0,
    "logit_scale": 0.5,
    "attention.output_scale": 1 / math.sqrt(8),
    "attn_logit_softcapping": 3.0,
    "router_logit_softcapping": 1.5,
    "final_logit_softcapping": 4.0,
    "attention.temperature_length": 8,
    "rope.scaling.yarn_attn_factor": 1.0,
    "rope.scaling.yarn_beta_fast": 8.0,
}
GROK2_CONFIG: Keys = {
    "architectures": ["Grok1ForCausalLM"],
    "model_type": "git",
    "vocab_size": VOCABULARY,
    "num_hidden_layers": 2,
    "max_position_embeddings": 256,
    "hidden_size": 32,
    "intermediate_size": 24,
    "moe_intermediate_size": 16,
    "residual_moe": True,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "rms_norm_eps": 1e-2,
    "embedding_multiplier_scale": 4.0,
    "output_multiplier_scale": 0.5,
    "attn_logit_softcapping": 3.0,
    "router_logit_softcapping": 1.5,
    "final_logit_softcapping": 4,
    "attn_temperature_len": 8,
    "rope_theta": 100,
    "rope_type": "original",
    "scaling_factor": 4.0,
    "original_max_position_embeddings": 64,
    "extrapolation_factor": 1.0,
    "attn_factor": 1.0,
    "beta_fast": 8,
    "beta_slow": 1,
}
GROK2_NAMES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "attn_norm": "pre_attn_norm",
    "attn_output_norm": "post_attn_norm",
    "ffn_norm": "pre_moe_norm",
    "post_ffw_norm": "post_moe_norm",
    "attn_output": "self_attn.o_proj",
    "ffn_gate_inp": "block_sparse_moe.gate",
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in "qkv"},
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}
# The number in its files' names, the matrix's own name, and the axis that is cut.
GROK2_EXPERTS = {"ffn_gate_exps": (6, "w1", 0), "ffn_down_exps": (7, "w2", 1), "ffn_up_exps": (8, "w3", 0)}


def glu_shapes(keys: Keys, width: int, suffix: str = "", stack: tuple[int, ...] = ()) -> Shapes:
    d = keys["embedding_length"]
    sizes = {"gate": (width, d), "up": (width, d), "down": (d, width)}
    return {f"ffn_{part}{suffix}": stack + size for part, size in sizes.items()}


def expert_shapes(keys: Keys) -> Shapes:
    count, width = keys["expert_count"], keys.get("expert_feed_forward_length") or keys["feed_forward_length"]
    return {"ffn_gate_inp": (count, keys["embedding_length"])} | glu_shapes(keys, width, "_exps", (count,))


def deepseek_shapes(keys: Keys, layer: int) -> Shapes:
    d, heads, turned = keys["embedding_length"], keys["attention.head_count"], keys["rope.dimension_count"]
    q_rank, rank = keys["attention.q_lora_rank"], keys["attention.kv_lora_rank"]
    split = "attention.key_length_mla" in keys
    key, value = (keys[f"attention.{part}_length{'_mla' if split else ''}"] for part in ("key", "value"))
    shapes: Shapes = {"attn_q_a": (q_rank, d), "attn_q_a_norm": (q_rank,), "attn_q_b": (heads * key, q_rank)}
    shapes |= {"attn_kv_a_mqa": (rank + turned, d), "attn_kv_a_norm": (rank,), "attn_output": (d, heads * value)}
    if split:
        shapes |= {"attn_k_b": (heads, rank, key - turned), "attn_v_b": (heads, value, rank)}
    else:
        shapes["attn_kv_b"] = (heads * (key - turned + value), rank)
    if layer < keys["leading_dense_block_count"]:
        return shapes | glu_shapes(keys, keys["feed_forward_length"])
    if keys.get("expert_gating_func") == 2:
        shapes["exp_probs_b.bias"] = (keys["expert_count"],)
    shared = keys["expert_shared_count"] * keys["expert_feed_forward_length"]
    return shapes | expert_shapes(keys) | glu_shapes(keys, shared, "_shexp")


def grok_shapes(keys: Keys) -> Shapes:
    d, head = keys["embedding_length"], keys["attention.key_length"]
    queries, shared = keys["attention.head_count"] * head, keys["attention.head_count_kv"] * head
    shapes: Shapes = {"attn_q": (queries, d), "attn_k": (shared, d), "attn_v": (shared, d), "attn_output": (d, queries)}
    shapes |= {"attn_output_norm": (d,)} | expert_shapes(keys)
    if "expert_feed_forward_length" not in keys:
        return shapes | {"layer_output_norm": (d,)}
    return shapes | {"post_ffw_norm": (d,)} | glu_shapes(keys, keys["feed_forward_length"])


def random_tensors(keys: Keys, tied: bool = True) -> Tensors:
    """Every value fits BF16."""
    d = keys["embedding_length"]
    shapes: Shapes = {"token_embd": (VOCABULARY, d), "output_norm": (d,)}
    if not tied:
        shapes["output"] = (VOCABULARY, d)
    for layer in range(keys["block_count"]):
        own = deepseek_shapes(keys, layer) if "attention.kv_lora_rank" in keys else grok_shapes(keys)
        shapes |= {f"blk.{layer}.{name}": size for name, size in (own | {"attn_norm": (d,), "ffn_norm": (d,)}).items()}
    torch.manual_seed(1)
    tensors = {}
    for name, shape in shapes.items():
        mean, deviation = (float(name.endswith("norm")), 0.2) if len(shape) == 1 else (0, 1.2 / shape[-1] ** 0.5)
        tensors[name if name.endswith("bias") else f"{name}.weight"] = torch.normal(mean, deviation, shape).bfloat16()
    return tensors


def write_gguf(path: Path, architecture: str, keys: Keys, tensors: Tensors, quantised: bool = False) -> Path:
    writer = gguf.GGUFWriter(path, architecture)
    for name, value in keys.items():
        writers = {bool: writer.add_bool, int: writer.add_uint32, float: writer.add_float32, str: writer.add_string}
        writers[type(value)](f"{architecture}.{name}", value)
    tokenizer = json.loads((OUTPUT / "tokenizer.json").read_text())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*tokenizer["model"]["vocab"], *(token["content"] for token in tokenizer["added_tokens"])])
    writer.add_token_merges(["a b"])
    writer.add_eos_token_id(VOCABULARY - 1)
    for name, tensor in tensors.items():
        kind = "Q4_0" if "_exps" in name else "Q5_1" if "attn_kv_b" in name else "Q8_0"
        kind = "F32" if tensor.ndim == 1 else kind if quantised and "gate_inp" not in name else "BF16"
        stored = gguf.GGMLQuantizationType[kind]
        writer.add_tensor(name, gguf.quantize(tensor.float().numpy(), stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_grok2_checkpoint(folder: Path, tensors: Tensors) -> None:
    files: dict[str, Tensors] = {}
    for name, tensor in tensors.items():
        *place, kind, _ = name.split(".")
        layer = f"model.layers.{place[1]}." if place else ""
        if kind in GROK2_NAMES:
            files.setdefault("00000-TP-common", {})[f"{layer}{GROK2_NAMES[kind]}.weight"] = tensor
            continue
        number, matrix, axis = GROK2_EXPERTS[kind]
        for expert, whole in enumerate(tensor):
            for rank, part in enumerate(whole.chunk(8, axis)):
                file = files.setdefault(f"{number:05}-TP-{rank:03}", {})
                file[f"{layer}block_sparse_moe.experts.{expert}.{matrix}.weight"] = part.clone().contiguous()
    for name, contents in files.items():
        save_file(contents, folder / f"pytorch_model-{name}.safetensors")
    (folder / "checkpoint.json").write_text(json.dumps(GROK2_CONFIG) + "\n")


def logits(path: Path) -> torch.Tensor:
    return torch.tensor(reference_logits.logits(str(path), TOKENS)[KEPT_ROWS], dtype=torch.float32).contiguous()


def write_deepseek(folder: Path) -> Tensors:
    expected = {}
    for name, keys in {"160-experts": V2, "legacy": V3, "split": KIMI, "quantised": IN_BLOCKS}.items():
        path = write_gguf(folder / f"{name}.gguf", "deepseek2", keys, random_tensors(keys), keys is IN_BLOCKS)
        expected[name] = logits(path)
    return expected


def tanh_gelu(x: Any) -> Any:
    return torch.nn.functional.gelu(torch.from_numpy(x), approximate="tanh").numpy()


def write_grok(folder: Path) -> Tensors:
    tensors = random_tensors(GROK2, tied=False)
    write_grok2_checkpoint(folder, tensors)
    path = write_gguf(folder / "grok2.gguf", "grok", GROK2, tensors)
    expected = {"grok2": logits(path), "checkpoint": logits(path)}
    with patch.object(reference_logits, "frequencies", partial(reference_logits.frequencies, yarn=True)):
        expected["grok2+rope.scaling.type=yarn"] = logits(path)

    # Its fixed scale and cap are made for a wide model: the embedding must not drown the layers, nor scores stay small.
    tensors = random_tensors(GROK1)
    tensors["output_norm.weight"] *= 32
    tensors["token_embd.weight"] /= 32
    tensors["blk.1.attn_q.weight"] *= 4
    # Its files name a cap for the router, but its makers' code has none.
    write_gguf(folder / "grok1.gguf", "grok", GROK1 | {"router_logit_softcapping": 1.0}, tensors)
    with tempfile.TemporaryDirectory() as spare, patch.object(reference_logits, "gelu", tanh_gelu):
        explicit = write_gguf(Path(spare) / "explicit.gguf", "grok", GROK1 | GROK1_IMPLIED, tensors)
        expected["grok1"] = logits(explicit)
    return expected


def main() -> None:
    for family, write in {"deepseek2": write_deepseek, "grok": write_grok}.items():
        folder = OUTPUT / family
        folder.mkdir(exist_ok=True)
        tokens = {"tokens": torch.tensor(TOKENS, dtype=torch.float32)}
        save_file(write(folder) | tokens, folder / "expected.safetensors")


if __name__ == "__main__":
    main()
