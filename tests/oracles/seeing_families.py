"""The settings of the tiny Qwen and Gemma models that see, spelled as their makers publish them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

Config = dict[str, Any]

VOCABULARY = 272
PATCH = 4
TEXT: Config = {"vocab_size": VOCABULARY, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16, "max_position_embeddings": 1024}
TEXT |= {"rms_norm_eps": 1e-6, "tie_word_embeddings": True}
COLOURS: Config = {"image_mean": [0.5, 0.4, 0.6], "image_std": [0.5, 0.3, 0.4]}


@dataclass
class Family:
    config: Config
    files: dict[str, Config]  # the processor's
    marks: dict[str, str]  # special tokens, by the tokenizer's name for them
    turn: tuple[str, str, str]  # what opens one, what stands for a picture, and what closes it
    token_ids: dict[str, str] = field(default_factory=dict)  # the configuration's keys for some of `marks`
    byte_fallback: bool = False

    def template(self) -> str:
        opening, picture, closing = self.turn
        return (
            "{{ bos_token or '' }}{% for m in messages %}"
            + opening
            + "{{ m.role }}\n{% if m.content is string %}{{ m.content }}{% else %}"
            "{% for part in m.content %}{{ '" + picture + "' if part.type == 'image' else part.text }}{% endfor %}"
            "{% endif %}" + closing + "\n{% endfor %}{% if add_generation_prompt %}" + opening + "model:{% endif %}"
        )


def named(model_type: str, model_class: str, text: Config, vision: Config) -> Config:
    config: Config = {"model_type": model_type, "architectures": [f"{model_class}ForConditionalGeneration"]}
    text = TEXT | {"model_type": f"{model_type}_text"} | text
    return config | {"tie_word_embeddings": True, "text_config": text, "vision_config": vision}


def qwen(model_type: str, model_class: str, text: Config, tower: Config) -> Family:
    vision: Config = {"hidden_size": 16, "intermediate_size": 32, "depth": 3, "num_heads": 2, "patch_size": PATCH}
    vision |= {"model_type": model_type, "spatial_merge_size": 2, "temporal_patch_size": 2, "out_hidden_size": 16}
    vision |= {"num_position_embeddings": 36, "hidden_act": "gelu_pytorch_tanh"}
    cell = (2 * PATCH) ** 2
    pictures = COLOURS | {"size": {"shortest_edge": 64 * cell, "longest_edge": 16384 * cell}, "patch_size": PATCH}
    marks = {"eos_token": "<|im_end|>", "turn_token": "<|im_start|>", "image_token": "<|image_pad|>"}
    marks |= {"video_token": "<|video_pad|>", "vision_start_token": "<|vision_start|>"}
    marks |= {"vision_end_token": "<|vision_end|>", "pad_token": "<|endoftext|>"}
    return Family(
        named(model_type, model_class, text, vision | tower),
        {"preprocessor_config.json": pictures | {"temporal_patch_size": 2, "merge_size": 2}},
        marks,
        ("<|im_start|>", "<|vision_start|><|image_pad|><|vision_end|>", "<|im_end|>"),
        {f"{name}_token_id": f"{name}_token" for name in ("image", "video", "vision_start", "vision_end")},
    )


def qwen3vl() -> Family:
    grid = {"rope_type": "default", "mrope_interleaved": True, "mrope_section": [4, 2, 2]}
    # llama.cpp's converter gives this epsilon to the encoder too, whose own is fixed.
    text = {"num_hidden_layers": 3, "rope_theta": 100, "rope_scaling": grid, "rms_norm_eps": 1e-2}
    return qwen("qwen3_vl", "Qwen3VL", text, {"hidden_size": 12, "num_heads": 1, "deepstack_visual_indexes": [0, 1]})


def qwen35() -> Family:
    grid: Config = {"rope_type": "default", "mrope_interleaved": True, "mrope_section": [2, 1, 1], "rope_theta": 100}
    text: Config = {"layer_types": ["linear_attention", "full_attention"], "full_attention_interval": 2}
    text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4, "linear_conv_kernel_dim": 4}
    text |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    text["rope_parameters"] = grid | {"partial_rotary_factor": 0.5}
    return qwen("qwen3_5", "Qwen3_5", text, {"depth": 2, "deepstack_visual_indexes": []})


def gemma3() -> Family:
    """Its window is shorter than a picture."""
    text = {"num_hidden_layers": 7, "head_dim": 4, "query_pre_attn_scalar": 4, "sliding_window": 12}
    vision: Config = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    vision |= {"model_type": "siglip_vision_model", "image_size": 32, "patch_size": 2, "vision_use_head": False}
    pictures = COLOURS | {"size": {"height": 32, "width": 32}, "resample": 2, "image_seq_length": 16}
    marks = {"eos_token": "<end_of_turn>", "turn_token": "<start_of_turn>", "image_token": "<image_soft_token>"}
    return Family(
        named("gemma3", "Gemma3", text, vision | {"layer_norm_eps": 1e-2}) | {"mm_tokens_per_image": 16},
        {"preprocessor_config.json": pictures},
        marks | {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>"},
        ("<start_of_turn>", "<start_of_image>", "<end_of_turn>"),
        {f"{name}_token_index": f"{name}_token" for name in ("image", "boi", "eoi")},
    )


def gemma4(model_type: str, model_class: str, text: Config, vision: Config, audio: Config | None) -> Family:
    far = {"rope_type": "proportional", "partial_rotary_factor": 0.5, "rope_theta": 1000.0}
    near = {"rope_type": "default", "rope_theta": 100.0}
    shared: Config = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 24}
    shared |= {"head_dim": 8, "global_head_dim": 16, "num_kv_shared_layers": 0, "final_logit_softcapping": 30.0}
    shared |= {"rope_parameters": {"full_attention": far, "sliding_attention": near}}
    cells = {"patch_size": PATCH, "pooling_kernel_size": 3}
    if model_type == "gemma4_unified":
        cells["patch_size"] = 2
    pictures = cells | {"do_normalize": False, "image_mean": [0.0] * 3, "image_std": [1.0] * 3, "max_soft_tokens": 280}
    marks = {"pad_token": "<pad>", "bos_token": "<bos>", "eos_token": "<turn|>", "turn_token": "<|turn>"}
    marks |= {"image_token": "<|image|>", "boi_token": "<|image>", "eoi_token": "<image|>", "video_token": "<|video|>"}
    marks |= {"audio_token": "<|audio|>", "boa_token": "<|audio>", "eoa_token": "<audio|>"}
    return Family(
        named(model_type, model_class, shared | text, vision | cells) | {"audio_config": audio},
        {"processor_config.json": {"image_processor": pictures}},
        marks,
        ("<|turn>", "<|image|>", "<turn|>"),
        {f"{name}_token_id": f"{name}_token" for name in ("image", "boi", "eoi", "video", "audio")},
        byte_fallback=True,
    )


# Heads of 12, like the real 72, fill no vector.
GEMMA4_TOWER: Config = {"hidden_size": 24, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 12}
GEMMA4_TOWER |= {"num_attention_heads": 2, "num_key_value_heads": 2, "position_embedding_size": 64}


def gemma4_small() -> Family:
    """As E4B: it clips, hears, has an embedding for each layer, and reads a picture's rows in order."""
    text: Config = {"hidden_size_per_layer_input": 4, "vocab_size_per_layer_input": VOCABULARY}
    audio: Config = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "output_proj_dims": 4}
    audio |= {"subsampling_conv_channels": [4, 2], "use_clipped_linears": False}
    return gemma4("gemma4", "Gemma4", text, GEMMA4_TOWER | {"use_clipped_linears": True}, audio)


def gemma4_large() -> Family:
    """As 31B: it standardises, and a picture's rows see one another."""
    text = {"hidden_size_per_layer_input": 0, "use_bidirectional_attention": "vision"}
    text |= {"num_hidden_layers": 4, "layer_types": ["sliding_attention", "full_attention"] * 2}
    return gemma4("gemma4", "Gemma4", text, GEMMA4_TOWER | {"standardize": True}, None)


def gemma4_unified() -> Family:
    text: Config = {"use_bidirectional_attention": "vision", "hidden_size_per_layer_input": 0}
    text |= {"num_hidden_layers": 4, "layer_types": ["sliding_attention", "full_attention"] * 2}
    vision = {"mm_embed_dim": 32, "output_proj_dims": 32, "mm_posemb_size": 32}
    return gemma4("gemma4_unified", "Gemma4Unified", text, vision, {"audio_embed_dim": 8})


FAMILIES = {make.__name__: make() for make in (qwen3vl, qwen35, gemma3, gemma4_small, gemma4_large, gemma4_unified)}
