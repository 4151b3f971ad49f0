"""The tensors that each architecture has, for make_model.py."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from gguf import GGML_QUANT_SIZES
from gguf import GGMLQuantizationType as Type
from model_presets import Keys, Preset

BLOCK_GAIN = 0.35  # what one block adds to the residual stream, so that routing drifts with depth


@dataclass
class Tensor:
    name: str
    shape: tuple[int, ...]  # GGUF order: the row length comes first
    gain: float = 1.0
    type: Type = Type.F32
    exact: bool = False  # a matrix that is never quantised

    @property
    def size(self) -> int:
        weights, size = GGML_QUANT_SIZES[self.type]
        return int(math.prod(self.shape) // weights * size)


def feed_forward(k: Keys, suffix: str, width: int, *experts: int, gain: float) -> Iterator[Tensor]:
    d = k["embedding_length"]
    yield Tensor(f"ffn_gate{suffix}.weight", (d, width, *experts))
    yield Tensor(f"ffn_up{suffix}.weight", (d, width, *experts))
    yield Tensor(f"ffn_down{suffix}.weight", (width, d, *experts), gain)


def routed_experts(k: Keys) -> Iterator[Tensor]:
    count = k["expert_count"]
    gain = BLOCK_GAIN / max(1.0, k.get("expert_weights_scale", 1.0) / 4)
    yield Tensor("ffn_gate_inp.weight", (k["embedding_length"], count), exact=True)
    yield from feed_forward(k, "_exps", k["expert_feed_forward_length"], count, gain=gain)


def grouped_attention(k: Keys) -> Iterator[Tensor]:
    d, head = k["embedding_length"], k["attention.key_length"]
    q, kv = head * k["attention.head_count"], head * k["attention.head_count_kv"]
    yield Tensor("attn_q.weight", (d, q), 1.5)
    yield Tensor("attn_k.weight", (d, kv), 1.5)
    yield Tensor("attn_v.weight", (d, kv))
    yield Tensor("attn_output.weight", (q, d), BLOCK_GAIN)


def latent_attention(k: Keys) -> Iterator[Tensor]:
    d, heads = k["embedding_length"], k["attention.head_count"]
    rank, rope = k["attention.kv_lora_rank"], k["rope.dimension_count"]
    key = k.get("attention.key_length_mla", k["attention.key_length"])
    value = k.get("attention.value_length_mla") or k["attention.value_length"]
    if q_rank := k.get("attention.q_lora_rank"):
        yield Tensor("attn_q_a.weight", (d, q_rank))
        yield Tensor("attn_q_a_norm.weight", (q_rank,))
        yield Tensor("attn_q_b.weight", (q_rank, heads * key), 1.5)
    else:
        yield Tensor("attn_q.weight", (d, heads * key), 1.5)
    yield Tensor("attn_kv_a_mqa.weight", (d, rank + rope))
    yield Tensor("attn_kv_a_norm.weight", (rank,))
    if "attention.key_length_mla" in k:
        yield Tensor("attn_k_b.weight", (key - rope, rank, heads), math.sqrt((key - rope) / rank))
        yield Tensor("attn_v_b.weight", (rank, value, heads))
    else:
        yield Tensor("attn_kv_b.weight", (rank, heads * (key - rope + value)))
    yield Tensor("attn_output.weight", (heads * value, d), BLOCK_GAIN)


def qwen35_block(k: Keys, index: int) -> Iterator[Tensor]:
    d, head = k["embedding_length"], k["attention.key_length"]
    yield from (Tensor(f"{name}_norm.weight", (d,)) for name in ("attn", "post_attention"))
    if (index + 1) % k["full_attention_interval"] == 0:
        query, *others = grouped_attention(k)
        yield Tensor(query.name, (d, 2 * query.shape[1]))  # each head has a gate too
        yield from others
        yield from (Tensor(f"attn_{part}_norm.weight", (head,)) for part in "qk")
    else:
        heads, inner = k["ssm.time_step_rank"], k["ssm.inner_size"]
        channels = inner + 2 * k["ssm.group_count"] * k["ssm.state_size"]
        yield Tensor("attn_qkv.weight", (d, channels))
        yield Tensor("attn_gate.weight", (d, inner))
        yield Tensor("ssm_conv1d.weight", (k["ssm.conv_kernel"], channels), exact=True)
        yield from (Tensor(f"ssm_{name}.weight", (d, heads)) for name in ("alpha", "beta"))
        yield Tensor("ssm_dt.bias", (heads,))
        yield Tensor("ssm_a", (heads,), -0.1)
        yield Tensor("ssm_norm.weight", (k["ssm.state_size"],))
        yield Tensor("ssm_out.weight", (inner, d), BLOCK_GAIN)
    if "expert_count" in k:
        yield from routed_experts(k)
        yield Tensor("ffn_gate_inp_shexp.weight", (d,), 1 / math.sqrt(d))
        yield from feed_forward(k, "_shexp", k["expert_shared_feed_forward_length"], gain=BLOCK_GAIN)
    else:
        yield from feed_forward(k, "", k["feed_forward_length"], gain=BLOCK_GAIN)


def gemma4_block(k: Keys, index: int) -> Iterator[Tensor]:
    d, extra = k["embedding_length"], k["embedding_length_per_layer_input"]
    head = k["attention.key_length_swa" if k["attention.sliding_window_pattern"][index] else "attention.key_length"]
    yield from (Tensor(f"{name}_norm.weight", (d,)) for name in ("attn", "ffn"))
    yield from (Tensor(f"post{name}_norm.weight", (d,), BLOCK_GAIN) for name in ("_attention", "_ffw", ""))
    yield from grouped_attention(k | {"attention.key_length": head})
    yield from (Tensor(f"attn_{part}_norm.weight", (head,), head**-0.25) for part in "qk")
    yield from feed_forward(k, "", k["feed_forward_length"], gain=1)
    yield Tensor("inp_gate.weight", (d, extra))
    yield Tensor("proj.weight", (extra, d))
    yield Tensor("layer_output_scale.weight", (1,))


def gemma4_inputs(k: Keys) -> Iterator[Tensor]:
    extra = k["embedding_length_per_layer_input"]
    yield Tensor("per_layer_token_embd.weight", (extra * k["block_count"], k["vocab_size"]))
    yield Tensor("per_layer_model_proj.weight", (k["embedding_length"], extra * k["block_count"]))
    yield Tensor("per_layer_proj_norm.weight", (extra,))
    yield Tensor("rope_freqs.weight", (k["attention.key_length"] // 2,))


def gpt_oss_block(k: Keys, _index: int) -> Iterator[Tensor]:
    yield from (Tensor(f"{name}_norm.weight", (k["embedding_length"],)) for name in ("attn", "post_attention"))
    yield Tensor("attn_sinks.weight", (k["attention.head_count"],))
    for matrix in (*grouped_attention(k), *routed_experts(k)):
        yield from (matrix, Tensor(matrix.name.replace("weight", "bias"), matrix.shape[1:], 0.02, exact=True))


OWN_BLOCKS = {"qwen35": qwen35_block, "qwen35moe": qwen35_block, "gemma4": gemma4_block, "gpt-oss": gpt_oss_block}


def block(architecture: str, k: Keys, index: int) -> Iterator[Tensor]:
    if architecture in OWN_BLOCKS:
        yield from OWN_BLOCKS[architecture](k, index)
        return
    d = k["embedding_length"]
    dense = feed_forward(k, "", k["feed_forward_length"], gain=BLOCK_GAIN)
    yield Tensor("attn_norm.weight", (d,))
    yield from latent_attention(k) if architecture == "deepseek2" else grouped_attention(k)
    yield Tensor("ffn_norm.weight", (d,))
    if architecture == "llama" or index < k.get("leading_dense_block_count", 0):
        yield from dense
        return
    yield from routed_experts(k)
    if architecture == "deepseek2":
        width = k["expert_feed_forward_length"] * k["expert_shared_count"]
        yield from feed_forward(k, "_shexp", width, gain=BLOCK_GAIN)
        if k.get("expert_gating_func") == 2:
            yield Tensor("exp_probs_b.bias", (k["expert_count"],), 0.02)
    elif architecture == "qwen3moe":
        yield Tensor("attn_q_norm.weight", (k["attention.key_length"],))
        yield Tensor("attn_k_norm.weight", (k["attention.key_length"],))
    elif architecture == "grok":
        yield from dense
        yield Tensor("attn_output_norm.weight", (d,), BLOCK_GAIN)
        yield Tensor("post_ffw_norm.weight", (d,), BLOCK_GAIN)


def tensors_of(preset: Preset, k: Keys, forced_type: str | None) -> list[Tensor]:
    d, vocab = k["embedding_length"], k["vocab_size"]
    tensors = [
        Tensor("token_embd.weight", (d, vocab), math.sqrt(d) / k.get("embedding_scale", 1.0)),
        Tensor("output_norm.weight", (d,)),
        *([] if preset.tied else [Tensor("output.weight", (d, vocab), 2.0)]),
        *(gemma4_inputs(k) if preset.architecture == "gemma4" else []),
    ]
    for index in range(k["block_count"]):
        for tensor in block(preset.architecture, k, index):
            tensor.name = f"blk.{index}.{tensor.name}"
            tensors.append(tensor)
    for tensor in tensors:
        if len(tensor.shape) > 1 and not tensor.exact:
            role = "output.weight" if preset.tied and tensor is tensors[0] else tensor.name
            tensor.type = Type[forced_type or preset.mix(role, k["block_count"])]
            if tensor.shape[0] % GGML_QUANT_SIZES[tensor.type][0]:
                tensor.type = Type.Q8_0 if tensor.type == Type.Q6_K else Type.Q5_0
    return tensors
