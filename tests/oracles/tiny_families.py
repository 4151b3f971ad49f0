"""The tiny checkpoints of Llama, Granite, DeepSeek and Kimi, and the shapes that other families start from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from checkpoint_storage import Tensors, block_fp8, fused_experts, kimi_int4, plain, with_draft_layer

VOCABULARY = 260

Config = dict[str, Any]


@dataclass
class Family:
    base: Config
    variants: dict[str, Config]
    store: Callable[[Tensors], tuple[Tensors, Tensors]] = plain
    converter_flags: tuple[str, ...] | None = ()  # None if the family gets no GGUF file


SHAPE: Config = {
    "vocab_size": VOCABULARY,
    "hidden_size": 40,
    "intermediate_size": 56,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-2,
    "eos_token_id": 259,
}
LLAMA: Config = SHAPE | {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "head_dim": 16}
LLAMA3_SCALING: Config = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
YARN: Config = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 64}
SMALL: Config = SHAPE | {"hidden_size": 16, "intermediate_size": 24}
MIXTURE: Config = SMALL | {"num_local_experts": 5, "num_experts_per_tok": 2, "rope_theta": 100}
LATENT: Config = SMALL | {
    "num_key_value_heads": 4,
    "q_lora_rank": 12,
    "kv_lora_rank": 24,
    "qk_nope_head_dim": 8,
    "qk_rope_head_dim": 8,
    "v_head_dim": 12,
    "first_k_dense_replace": 1,
    "moe_intermediate_size": 8,
    "n_routed_experts": 12,
    "num_experts_per_tok": 3,
    "n_group": 4,
    "topk_group": 2,
    "rope_theta": 100,
}
V2: Config = LATENT | {"model_type": "deepseek_v2", "architectures": ["DeepseekV2ForCausalLM"], "n_shared_experts": 2}
V3: Config = LATENT | {"model_type": "deepseek_v3", "architectures": ["DeepseekV3ForCausalLM"]}
V3_ROUTING: Config = {
    "scoring_func": "sigmoid",
    "topk_method": "noaux_tc",
    "norm_topk_prob": True,
    "routed_scaling_factor": 2.5,
    "n_shared_experts": 1,
}
FP8: Config = {"quant_method": "fp8", "fmt": "e4m3", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
INT4_WEIGHTS: Config = {"type": "int", "num_bits": 4, "symmetric": True, "strategy": "group", "group_size": 32}
INT4: Config = {
    "quant_method": "compressed-tensors",
    "format": "pack-quantized",
    "config_groups": {"group_0": {"targets": ["Linear"], "weights": INT4_WEIGHTS}},
}
FEW_EXPERTS: Config = {"n_routed_experts": 4, "num_experts_per_tok": 2, "n_group": 1, "topk_group": 1}
TWO_HEADS: Config = {"num_attention_heads": 2, "num_key_value_heads": 2}


def deepseek_yarn(mscale: float, mscale_all_dim: float, beta_fast: float = 32) -> Config:
    stretch = {"type": "yarn", "factor": 4, "original_max_position_embeddings": 64}
    return {"rope_scaling": stretch | {"beta_fast": beta_fast, "mscale": mscale, "mscale_all_dim": mscale_all_dim}}


def kimi_k25() -> Config:
    text = V3 | V3_ROUTING | FEW_EXPERTS | TWO_HEADS | deepseek_yarn(1, 1, beta_fast=1)
    text |= {"model_type": "kimi_k2", "hidden_size": 32, "moe_intermediate_size": 64, "quantization_config": INT4}
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    return {"model_type": "kimi_k25", "tie_word_embeddings": False, "text_config": text, "vision_config": vision}


FAMILIES = {
    "llama": Family(
        LLAMA,
        {
            "llama3-old": {"rope_theta": 500.0, "rope_scaling": LLAMA3_SCALING},
            "llama3-new": {"rope_parameters": LLAMA3_SCALING | {"rope_theta": 500.0}},
            "plain-old": {"rope_scaling": None},
            "plain-new": {"rope_parameters": {"rope_type": "default", "rope_theta": 300.0}},
            "linear": {"rope_theta": 300.0, "rope_scaling": {"type": "linear", "factor": 2.0}},
            "yarn": {"rope_parameters": YARN | {"beta_fast": 4.0}},
            "window": {"model_type": "mistral", "architectures": ["MistralForCausalLM"], "sliding_window": 9},
        },
    ),
    "llama-tied": Family(LLAMA | {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True}, {"bias": {}}),
    "mixtral": Family(MIXTURE | {"model_type": "mixtral", "architectures": ["MixtralForCausalLM"]}, {"checkpoint": {}}),
    "granite": Family(
        MIXTURE | {"model_type": "granitemoe", "architectures": ["GraniteMoeForCausalLM"], "tie_word_embeddings": True},
        {
            "checkpoint": {
                "embedding_multiplier": 3,
                "residual_multiplier": 0.6,
                "attention_multiplier": 0.3,
                "logits_scaling": 1.5,
            }
        },
    ),
    "deepseek-v2": Family(
        V2 | deepseek_yarn(0.707, 0.707) | {"q_lora_rank": None},
        {
            "grouped": {"topk_method": "group_limited_greedy", "routed_scaling_factor": 4.0},
            "greedy": {"topk_method": "greedy"},
        },
        fused_experts,
    ),
    "deepseek-v3": Family(
        V3 | {"num_nextn_predict_layers": 1},
        {
            "published": V3_ROUTING | deepseek_yarn(1, 1),
            "defaults": {},
            "half-pairs": deepseek_yarn(1.5, 0.5) | {"rope_interleave": False},
        },
        with_draft_layer,
    ),
    # Rows of 128 and 256 values fit Dray's blocks, and the others do not.
    "deepseek-fp8": Family(
        V3
        | V3_ROUTING
        | FEW_EXPERTS
        | TWO_HEADS
        | {"intermediate_size": 256, "moe_intermediate_size": 128, "kv_lora_rank": 128},
        {"checkpoint": {"quantization_config": FP8}},
        block_fp8,
        None,
    ),
    "kimi-k25": Family(kimi_k25(), {"checkpoint": {}}, kimi_int4, None),
}
