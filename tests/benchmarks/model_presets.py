"""Published models' metadata and mixes of weight types, for make_model.py."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Value = bool | int | float | str | list[Any]
Keys = dict[str, Any]


@dataclass
class Preset:
    architecture: str
    keys: dict[str, Value]
    pre_tokenizer: str
    mix: Callable[[str, int], str]  # (tensor name, layer count) -> type name
    shards: int = 1
    tiny: dict[str, Value] = field(default_factory=dict)
    slice: dict[str, Value] = field(default_factory=dict)
    tied: bool = False  # the embedding is also the output matrix


# ---- Quantisation mixes, after the published files ----


def layer_of(name: str) -> int:
    return int(name.split(".")[1]) if name.startswith("blk.") else -1


def mix_q4_k_m(name: str, layers: int) -> str:
    i = layer_of(name)
    more_bits = i < layers // 8 or i >= 7 * layers // 8 or (i - layers // 8) % 3 == 2
    sensitive = "ffn_down" in name or "attn_v." in name
    return "Q6_K" if name == "output.weight" or (sensitive and more_bits) else "Q4_K"


def mix_iq1_m(name: str, layers: int) -> str:
    if name == "output.weight":
        return "Q5_K"
    if name == "token_embd.weight" or ("ffn_down" in name and layer_of(name) < layers // 15):
        return "Q2_K"
    return "IQ2_XXS" if "attn_output" in name else "IQ1_M"


def mix_grok_q2_k(name: str, layers: int) -> str:
    if name == "output.weight":
        return "Q6_K"
    rules = {"attn_k.": "Q8_0", "attn_v.": "Q8_0", "attn_output": "Q5_K", "ffn_down": "Q3_K"}
    return next((kind for part, kind in rules.items() if part in name), "Q2_K")


def mix_q4_x(name: str, layers: int) -> str:
    return "Q4_0" if "_exps" in name else "Q8_0"


def mix_q4_0(name: str, layers: int) -> str:
    return "BF16" if "per_layer_model_proj" in name else "Q4_0" if layer_of(name) >= 0 else "Q6_K"


def mix_mxfp4(name: str, layers: int) -> str:
    return "MXFP4" if "_exps" in name else "Q8_0"


# ---- Presets ----

DEEPSEEK_V25: dict[str, Value] = {
    "block_count": 60,
    "context_length": 163840,
    "embedding_length": 5120,
    "feed_forward_length": 12288,
    "vocab_size": 102400,
    "attention.head_count": 128,
    "attention.head_count_kv": 128,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "attention.q_lora_rank": 1536,
    "attention.kv_lora_rank": 512,
    "attention.key_length": 192,
    "attention.value_length": 128,
    "leading_dense_block_count": 1,
    "expert_count": 160,
    "expert_used_count": 6,
    "expert_shared_count": 2,
    "expert_feed_forward_length": 1536,
    "expert_weights_scale": 16.0,
    "rope.freq_base": 10000.0,
    "rope.dimension_count": 64,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 40.0,
    "rope.scaling.original_context_length": 4096,
    "rope.scaling.yarn_log_multiplier": 0.1,
}
DEEPSEEK_V2_LITE = {k: v for k, v in DEEPSEEK_V25.items() if k != "attention.q_lora_rank"} | {
    "block_count": 27,
    "embedding_length": 2048,
    "feed_forward_length": 10944,
    "attention.head_count": 16,
    "attention.head_count_kv": 16,
    "expert_count": 64,
    "expert_feed_forward_length": 1408,
    "expert_weights_scale": 1.0,
    "rope.scaling.yarn_log_multiplier": 0.0707,
}
DEEPSEEK_V3 = DEEPSEEK_V25 | {
    "block_count": 61,
    "embedding_length": 7168,
    "feed_forward_length": 18432,
    "vocab_size": 129280,
    "leading_dense_block_count": 3,
    "expert_count": 256,
    "expert_used_count": 8,
    "expert_shared_count": 1,
    "expert_feed_forward_length": 2048,
    "expert_weights_scale": 2.5,
    "expert_weights_norm": True,
    "expert_gating_func": 2,
}
KIMI_K25 = DEEPSEEK_V3 | {
    "context_length": 262144,
    "vocab_size": 163840,
    "attention.head_count": 64,
    "attention.head_count_kv": 1,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 576,
    "attention.value_length": 512,
    "attention.key_length_mla": 192,
    "attention.value_length_mla": 128,
    "leading_dense_block_count": 1,
    "expert_count": 384,
    "expert_group_count": 1,
    "expert_group_used_count": 1,
    "expert_weights_scale": 2.827,
    "rope.freq_base": 50000.0,
    "rope.scaling.factor": 64.0,
    "rope.scaling.yarn_beta_fast": 32.0,
    "rope.scaling.yarn_beta_slow": 1.0,
}
GROK_2: dict[str, Value] = {
    "block_count": 64,
    "context_length": 131072,
    "embedding_length": 8192,
    "feed_forward_length": 32768,
    "vocab_size": 131072,
    "attention.head_count": 64,
    "attention.head_count_kv": 8,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 128,
    "attention.value_length": 128,
    "attention.temperature_length": 1024,
    "attention.output_scale": 0.08838834764831845,
    "attn_logit_softcapping": 30.0,
    "router_logit_softcapping": 30.0,
    "final_logit_softcapping": 50.0,
    "embedding_scale": 90.50966799187809,
    "logit_scale": 0.5,
    "expert_count": 8,
    "expert_used_count": 2,
    "expert_feed_forward_length": 16384,
    "rope.freq_base": 208533496.0,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 16.0,
    "rope.scaling.original_context_length": 8192,
}
LLAMA_8B: dict[str, Value] = {
    "block_count": 32,
    "context_length": 131072,
    "embedding_length": 4096,
    "feed_forward_length": 14336,
    "vocab_size": 128256,
    "attention.head_count": 32,
    "attention.head_count_kv": 8,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 128,
    "attention.value_length": 128,
    "rope.freq_base": 500000.0,
}
LLAMA_1B = LLAMA_8B | {
    "block_count": 16,
    "embedding_length": 2048,
    "feed_forward_length": 8192,
    "attention.key_length": 64,
    "attention.value_length": 64,
}
QWEN3_30B = LLAMA_8B | {
    "block_count": 48,
    "context_length": 40960,
    "embedding_length": 2048,
    "feed_forward_length": 6144,
    "vocab_size": 151936,
    "attention.head_count_kv": 4,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "expert_count": 128,
    "expert_used_count": 8,
    "expert_feed_forward_length": 768,
    "rope.freq_base": 1000000.0,
}
QWEN35_4B: dict[str, Value] = {
    "block_count": 32,
    "context_length": 262144,
    "embedding_length": 2560,
    "feed_forward_length": 9216,
    "vocab_size": 248320,
    "full_attention_interval": 4,
    "attention.head_count": 16,
    "attention.head_count_kv": 4,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "attention.key_length": 256,
    "attention.value_length": 256,
    "rope.freq_base": 10000000.0,
    "rope.dimension_count": 64,
    "rope.dimension_sections": [11, 11, 10, 0],
    "ssm.conv_kernel": 4,
    "ssm.state_size": 128,
    "ssm.group_count": 16,
    "ssm.time_step_rank": 32,
    "ssm.inner_size": 4096,
}
QWEN36_35B = QWEN35_4B | {
    "block_count": 40,
    "embedding_length": 2048,
    "attention.head_count_kv": 2,
    "expert_count": 256,
    "expert_used_count": 8,
    "expert_feed_forward_length": 512,
    "expert_shared_feed_forward_length": 512,
}
GEMMA4_E4B: dict[str, Value] = {
    "block_count": 42,
    "context_length": 131072,
    "embedding_length": 2560,
    "embedding_length_per_layer_input": 256,
    "feed_forward_length": 10240,
    "vocab_size": 262144,
    "final_logit_softcapping": 30.0,
    "attention.head_count": 8,
    "attention.head_count_kv": 2,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "attention.key_length": 512,
    "attention.value_length": 512,
    "attention.key_length_swa": 256,
    "attention.value_length_swa": 256,
    "attention.shared_kv_layers": 18,
    "attention.sliding_window": 512,
    "rope.freq_base": 1000000.0,
    "rope.freq_base_swa": 10000.0,
    "rope.dimension_count": 512,
    "rope.dimension_count_swa": 256,
}
GPT_OSS_20B: dict[str, Value] = {
    "block_count": 24,
    "context_length": 131072,
    "embedding_length": 2880,
    "feed_forward_length": 2880,
    "vocab_size": 201088,
    "attention.head_count": 64,
    "attention.head_count_kv": 8,
    "attention.layer_norm_rms_epsilon": 1e-5,
    "attention.key_length": 64,
    "attention.value_length": 64,
    "attention.sliding_window": 128,
    "expert_count": 32,
    "expert_used_count": 4,
    "expert_feed_forward_length": 2880,
    "rope.freq_base": 150000.0,
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 32.0,
    "rope.scaling.original_context_length": 4096,
}

TINY: dict[str, Value] = {
    "block_count": 3,
    "embedding_length": 256,
    "feed_forward_length": 512,
    "vocab_size": 1024,
    "attention.head_count": 4,
}
TINY_GQA = TINY | {"attention.head_count_kv": 2}
TINY_MOE: dict[str, Value] = {"expert_count": 16, "expert_feed_forward_length": 256}
TINY_DEEPSEEK = TINY | TINY_MOE | {"attention.head_count_kv": 4, "leading_dense_block_count": 1}
TINY_LITE = TINY_DEEPSEEK | {"attention.q_lora_rank": 0}
TINY_MLA = TINY_DEEPSEEK | {"attention.q_lora_rank": 256}
TINY_GROK = TINY_GQA | TINY_MOE | {"expert_count": 8, "attention.key_length": 64, "attention.value_length": 64}
TINY_KIMI = TINY_MLA | {"attention.head_count_kv": 1}
TINY_DELTA = TINY_GQA | {"block_count": 4, "ssm.group_count": 2, "ssm.time_step_rank": 4, "ssm.inner_size": 512}
TINY_GEMMA = TINY_GQA | {"block_count": 8, "attention.shared_kv_layers": 2}

# A slice holds expert layers only, and fits in 11 GiB. Its vocabulary shrinks with its layers, so
# that the output head takes the same share of the time as in the whole model.
SLICE_V25: dict[str, Value] = {"block_count": 6, "leading_dense_block_count": 0, "vocab_size": 10240}
SLICE_V3 = SLICE_V25 | {"block_count": 3, "expert_count": 128, "vocab_size": 6400}
SLICE_KIMI = SLICE_V3 | {"vocab_size": 8192}
SLICE_GROK: dict[str, Value] = {"block_count": 3, "vocab_size": 6144}
SLICE_QWEN: dict[str, Value] = {"block_count": 12, "vocab_size": 37888}
SLICE_QWEN35: dict[str, Value] = {"block_count": 8, "vocab_size": 62080}
SLICE_QWEN36: dict[str, Value] = {"block_count": 8, "vocab_size": 49664}
SLICE_GEMMA: dict[str, Value] = {"block_count": 12, "attention.shared_kv_layers": 6, "vocab_size": 74880}
SLICE_OSS: dict[str, Value] = {"block_count": 4, "vocab_size": 33536}

PRESETS = {
    "deepseek-v2.5": Preset("deepseek2", DEEPSEEK_V25, "deepseek-llm", mix_iq1_m, 2, TINY_MLA, SLICE_V25),
    "deepseek-v2-lite": Preset("deepseek2", DEEPSEEK_V2_LITE, "deepseek-llm", mix_q4_k_m, 1, TINY_LITE),
    "deepseek-v3": Preset("deepseek2", DEEPSEEK_V3, "deepseek-v3", mix_q4_k_m, 9, TINY_MLA, SLICE_V3),
    "kimi-k2.5": Preset("deepseek2", KIMI_K25, "kimi-k2", mix_q4_x, 14, TINY_KIMI, SLICE_KIMI),
    "grok-2": Preset("grok", GROK_2, "grok-2", mix_grok_q2_k, 3, TINY_GROK, SLICE_GROK),
    "llama-8b": Preset("llama", LLAMA_8B, "llama-bpe", mix_q4_k_m, 1, TINY_GQA),
    "llama-1b": Preset("llama", LLAMA_1B, "llama-bpe", mix_q4_k_m, 1, TINY_GQA),
    "qwen3-30b-a3b": Preset("qwen3moe", QWEN3_30B, "qwen2", mix_q4_k_m, 1, TINY_GQA | TINY_MOE, SLICE_QWEN),
    "qwen3.5-4b": Preset("qwen35", QWEN35_4B, "qwen35", mix_q4_k_m, 1, TINY_DELTA, SLICE_QWEN35, tied=True),
    "qwen3.6-35b-a3b": Preset("qwen35moe", QWEN36_35B, "qwen35", mix_q4_k_m, 1, TINY_DELTA | TINY_MOE, SLICE_QWEN36),
    "gemma-4-e4b": Preset("gemma4", GEMMA4_E4B, "qwen2", mix_q4_0, 1, TINY_GEMMA, SLICE_GEMMA, tied=True),
    "gpt-oss-20b": Preset("gpt-oss", GPT_OSS_20B, "gpt-4o", mix_mxfp4, 1, TINY_GQA | TINY_MOE, SLICE_OSS),
}
