"""The ways in which makers store a checkpoint's tensors.

Each function takes tensors as transformers saves them. It gives those to store, and those that they stand for.
"""

from __future__ import annotations

import importlib
import re

import torch
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

Tensors = dict[str, torch.Tensor]


def plain(tensors: Tensors) -> tuple[Tensors, Tensors]:
    return tensors, tensors


def fused_experts(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """As transformers 5 holds them in memory, and saves them when told not to keep the original format."""
    stored = {name: tensor for name, tensor in tensors.items() if ".experts." not in name}
    for layer in {name.split(".experts.")[0] for name in tensors if ".experts." in name}:
        count = len(tensors[f"{layer}.gate.weight"])
        gate, up, down = (
            torch.stack([tensors[f"{layer}.experts.{expert}.{part}_proj.weight"] for expert in range(count)])
            for part in ("gate", "up", "down")
        )
        stored |= {f"{layer}.experts.gate_up_proj": torch.cat([gate, up], 1), f"{layer}.experts.down_proj": down}
    return stored, tensors


def with_draft_layer(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """A few tensors of DeepSeek-V3's layer for multi-token prediction, after two ordinary layers."""
    names = ("enorm", "eh_proj", "shared_head.norm", "mlp.experts.0.up_proj")
    return tensors | {f"model.layers.2.{name}.weight": torch.ones(4) for name in names}, tensors


def block_fp8(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """DeepSeek's: a weight is its FP8 value times the `scale_inv` of its block of 128 by 128."""
    stored, exact = dict(tensors), dict(tensors)
    for name, tensor in tensors.items():
        if "_proj" not in name:
            continue
        rows, columns = tensor.shape
        scales = tensor.float().abs().max() / 448 * (1 + 3 * torch.rand(-(-rows // 128), -(-columns // 128)))
        spread = scales.repeat_interleave(128, 0).repeat_interleave(128, 1)[:rows, :columns]
        stored |= {name: (tensor.float() / spread).to(torch.float8_e4m3fn), f"{name}_scale_inv": scales}
        exact[name] = stored[name].float() * spread
    return stored, exact


def kimi_int4(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """Kimi K2.5's: the language model beside a vision tower, and its routed experts packed by compressed-tensors."""
    # Only this family needs the package.
    pack_to_int32 = importlib.import_module("compressed_tensors.compressors.pack_quantized.helpers").pack_to_int32
    exact = {f"language_model.{name}": tensor for name, tensor in tensors.items()}
    stored = {"vision_tower.encoder.final_layernorm.weight": torch.ones(8), "mm_projector.proj.0.bias": torch.ones(8)}
    for name, tensor in dict(exact).items():
        if not re.search(r"\.experts\.\d", name):
            stored[name] = tensor
            continue
        groups = tensor.float().unflatten(1, (-1, 32))
        scales = (groups.abs().amax(-1, keepdim=True) / 7).bfloat16()
        levels = (groups / scales).round().clamp(-7, 7)
        stored[f"{name}_packed"] = pack_to_int32(levels.flatten(1).to(torch.int8), 4).contiguous()
        stored[f"{name}_scale"] = scales.squeeze(-1)
        stored[f"{name}_shape"] = torch.tensor(tensor.shape, dtype=torch.int32)
        exact[name] = (levels * scales.float()).flatten(1)
    return stored, exact


def with_glm_draft_layer(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """A few tensors of the layer after two ordinary ones, which llama.cpp's converter keeps."""
    tensors = tensors | {f"model.layers.2.{name}.weight": torch.ones(16) for name in ("enorm", "input_layernorm")}
    return tensors, tensors


def with_qwen_draft_layer(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """The same for Qwen3.5, which keeps that layer apart."""
    tensors = tensors | {f"mtp.{name}.weight": torch.ones(16) for name in ("norm", "layers.0.input_layernorm")}
    return tensors, tensors


def with_unread_keys(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """Gemma 4's E models hold matrices for keys and values in the layers that read another's cache.

    Gemma 4 leaves its scores unscaled, so the queries are made small. Five layers of such sharp attention would
    otherwise magnify the rounding of an F16 cache until it hid real errors.
    """
    tensors = {name: tensor / 2 if "q_norm" in name else tensor for name, tensor in tensors.items()}
    first, last = (f"model.language_model.layers.{layer}.self_attn." for layer in (1, 4))
    names = ("k_proj.weight", "v_proj.weight", "k_norm.weight")
    tensors = tensors | {last + name: -tensors[first + name] for name in names}
    return tensors, tensors


def transposed_experts(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """Qwen3-VL's: each fused matrix has a row for each input."""
    width = len(tensors["model.language_model.norm.weight"])
    is_transposed = tensors["model.language_model.layers.0.mlp.experts.down_proj"].shape[-1] == width
    if not is_transposed:
        tensors = {name: each.mT.contiguous() if ".experts." in name else each for name, each in tensors.items()}
    return tensors, tensors


def clamped_experts(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """gpt-oss's, with biases so large that gate and up meet their limits."""
    factors = {"gate_up_proj_bias": 16, "down_proj": 1 / 16}
    tensors = {name: tensor * factors.get(name.split(".")[-1], 1) for name, tensor in tensors.items()}
    return tensors, tensors


def mxfp4_experts(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """gpt-oss as it is published. Any bytes are valid blocks, and transformers says what they stand for."""
    stored, exact = dict(tensors), dict(tensors)
    for name, tensor in tensors.items():
        if not re.search(r"\.experts\.\w+_proj$", name):
            continue
        experts, inputs, outputs = tensor.shape
        blocks = torch.randint(256, (experts, outputs, inputs // 32, 16), dtype=torch.uint8)
        scales = torch.randint(121, 124, blocks.shape[:-1], dtype=torch.uint8)
        del stored[name]
        stored |= {f"{name}_blocks": blocks, f"{name}_scales": scales}
        exact[name] = convert_moe_packed_tensors(blocks, scales)
    return stored, exact


def tensor_fp8(tensors: Tensors) -> tuple[Tensors, Tensors]:
    """Ministral 3's: one scale for each matrix, and one for its input."""
    stored, exact = dict(tensors), dict(tensors)
    for name, tensor in tensors.items():
        if "_proj" not in name or ".layers." not in name:
            continue
        scale = (tensor.abs().max() / 400).bfloat16()
        stored[name] = (tensor.float() / scale.float()).to(torch.float8_e4m3fn)
        stored |= {f"{name}_scale_inv": scale, name.replace(".weight", ".activation_scale"): torch.tensor(0.1)}
        exact[name] = stored[name].float() * scale.float()
    return stored, exact
