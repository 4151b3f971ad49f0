"""The tiny checkpoints of Qwen, Gemma, gpt-oss, Mistral 3 and GLM.

A family's first variant is spelt as its makers publish it. `defaults` leaves out what transformers supplies.
"""

from __future__ import annotations

from checkpoint_storage import (
    clamped_experts,
    mxfp4_experts,
    tensor_fp8,
    transposed_experts,
    with_glm_draft_layer,
    with_qwen_draft_layer,
    with_unread_keys,
)
from tiny_families import LATENT, SMALL, YARN, Config, Family

TEXT: Config = SMALL | {"head_dim": 8}
WINDOW, FULL, LINEAR = "sliding_attention", "full_attention", "linear_attention"


def named(model_type: str, model_class: str) -> Config:
    return {"model_type": model_type, "architectures": [model_class]}


def seeing(model_type: str, prefix: str, vision: Config | None) -> Config:
    return named(model_type, f"{prefix}ForConditionalGeneration") | {"vision_config": vision}


def without(config: Config, *keys: str) -> Config:
    return {key: value for key, value in config.items() if key not in keys}


def qwen_families() -> dict[str, Family]:
    experts = {"num_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 12}
    vision = {"depth": 1, "hidden_size": 8, "intermediate_size": 8, "num_heads": 1, "out_hidden_size": 16}
    vision |= {"patch_size": 2, "num_position_embeddings": 4}
    grid = {"rope_type": "default", "mrope_interleaved": True, "mrope_section": [2, 1, 1]}
    sighted = TEXT | {"rope_theta": 100, "rope_scaling": grid}
    deepstack = vision | {"deepstack_visual_indexes": [0]}
    hybrid = TEXT | {
        "num_hidden_layers": 4,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 4,
        "linear_conv_kernel_dim": 4,
        "mtp_num_hidden_layers": 1,
    }
    partial = {"rope_parameters": grid | {"rope_theta": 100, "partial_rotary_factor": 0.5}}
    routed = without(hybrid, "intermediate_size") | experts | partial | {"shared_expert_intermediate_size": 8}
    routed |= {"num_hidden_layers": 2, "layer_types": [LINEAR, FULL], "linear_value_head_dim": 8}
    yarn = {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
    return {
        "qwen2": Family(
            SMALL | named("qwen2", "Qwen2ForCausalLM") | {"num_attention_heads": 2, "num_key_value_heads": 1},
            {
                "published": {
                    "rope_theta": 100.0,
                    "rope_scaling": yarn,
                    "use_sliding_window": False,
                    "sliding_window": 9,
                }
            },
        ),
        "qwen3": Family(
            TEXT | named("qwen3", "Qwen3ForCausalLM") | {"tie_word_embeddings": True},
            {"published": {"rope_theta": 100, "rope_scaling": None}, "new": {"rope_parameters": YARN}},
        ),
        "qwen3moe": Family(
            TEXT | experts | named("qwen3_moe", "Qwen3MoeForCausalLM"),
            {"published": {"rope_theta": 100, "norm_topk_prob": True, "mlp_only_layers": []}, "defaults": {}},
        ),
        "qwen3vl": Family(
            seeing("qwen3_vl", "Qwen3VL", deepstack) | {"tie_word_embeddings": True},
            {"published": {"text_config": sighted}, "defaults": {"text_config": TEXT}},
        ),
        "qwen3vlmoe": Family(
            seeing("qwen3_vl_moe", "Qwen3VLMoe", deepstack) | {"tie_word_embeddings": False},
            {"published": {"text_config": sighted | experts}},
            transposed_experts,
        ),
        "qwen35": Family(
            seeing("qwen3_5", "Qwen3_5", vision) | {"tie_word_embeddings": True},
            {
                "published": {"text_config": hybrid | partial | {"layer_types": [LINEAR, LINEAR, LINEAR, FULL]}},
                "defaults": {"text_config": hybrid},
            },
            with_qwen_draft_layer,
        ),
        "qwen35moe": Family(
            seeing("qwen3_5_moe", "Qwen3_5Moe", vision),
            {"published": {"text_config": routed}},
            with_qwen_draft_layer,
            ("--fuse-qkv", "--fuse-gate-up-exps"),
        ),
    }


def gemma_families() -> dict[str, Family]:
    shape = TEXT | {"num_attention_heads": 2, "num_key_value_heads": 1, "intermediate_size": 16, "sliding_window": 9}
    siglip = {"model_type": "siglip_vision_model", "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    siglip |= {"num_attention_heads": 1, "image_size": 4, "patch_size": 2}
    third = shape | {"num_hidden_layers": 6, "query_pre_attn_scalar": 8}
    linear = {"rope_type": "linear", "factor": 8.0}
    local = {"rope_type": "default", "rope_theta": 50.0}
    new_keys = {"layer_types": [WINDOW, FULL] * 3, "query_pre_attn_scalar": 20}
    new_keys |= {"rope_parameters": {FULL: linear | {"rope_theta": 200.0}, WINDOW: local}}

    proportional = {"rope_type": "proportional", "rope_theta": 200.0, "partial_rotary_factor": 0.25}
    fourth = shape | {"global_head_dim": 16, "final_logit_softcapping": 8.0}
    fourth |= {"rope_parameters": {FULL: proportional, WINDOW: local}}
    effective = fourth | {
        "num_hidden_layers": 5,
        "layer_types": [WINDOW, FULL, WINDOW, WINDOW, FULL],
        "num_kv_shared_layers": 2,
        "use_double_wide_mlp": True,
        "intermediate_size": 8,
        "hidden_size_per_layer_input": 4,
        "vocab_size_per_layer_input": SMALL["vocab_size"],
    }
    large = fourth | {"layer_types": [WINDOW, FULL], "num_key_value_heads": 2, "attention_k_eq_v": True}
    large |= {"num_global_key_value_heads": 1, "use_bidirectional_attention": "vision"}
    routed = large | {"hidden_size_per_layer_input": 0, "enable_moe_block": True, "num_experts": 5}
    routed |= {"top_k_experts": 2, "moe_intermediate_size": 12}
    by_layer = without(large, "global_head_dim", "num_global_key_value_heads", "rope_parameters", "layer_types")
    by_layer |= {"per_layer_config": {"1": {"head_dim": 16, "num_key_value_heads": 1}}}
    return {
        "gemma3": Family(
            seeing("gemma3", "Gemma3", siglip) | {"mm_tokens_per_image": 4},
            {
                "published": {"text_config": third | {"rope_scaling": linear}},
                "new": {"text_config": third | new_keys},
            },
        ),
        "gemma3-text": Family(
            third | named("gemma3_text", "Gemma3ForCausalLM") | {"num_hidden_layers": 2},
            {
                "published": {
                    "sliding_window_pattern": 2,
                    "rope_theta": 200,
                    "rope_local_base_freq": 50,
                    "final_logit_softcapping": 8.0,
                }
            },
            converter_flags=None,
        ),
        "gemma4-e": Family(
            seeing("gemma4", "Gemma4", None), {"published": {"text_config": effective}}, with_unread_keys
        ),
        "gemma4-moe": Family(seeing("gemma4", "Gemma4", None), {"published": {"text_config": routed}}),
        "gemma4-unified": Family(
            seeing("gemma4_unified", "Gemma4Unified", None),
            {"published": {"text_config": large}, "defaults": {"text_config": by_layer}},
        ),
    }


def gpt_oss_families() -> dict[str, Family]:
    shape = TEXT | named("gpt_oss", "GptOssForCausalLM") | {"num_local_experts": 4, "num_experts_per_tok": 2}
    shape |= {"sliding_window": 9, "intermediate_size": 12}
    yarn = without(YARN, "rope_theta") | {"beta_fast": 4.0, "beta_slow": 1.0, "truncate": False}
    published = {"rope_theta": 100, "rope_scaling": yarn, "layer_types": [WINDOW, FULL], "swiglu_limit": 7.0}
    packed = {"hidden_size": 32, "intermediate_size": 64, "num_local_experts": 3, "num_attention_heads": 2}
    return {
        "gpt-oss": Family(shape, {"published": published, "defaults": {}}, clamped_experts, ("--fuse-qkv",)),
        "gpt-oss-mxfp4": Family(
            shape | packed | {"quantization_config": {"quant_method": "mxfp4"}}, {"published": published}, mxfp4_experts
        ),
    }


def mistral_families() -> dict[str, Family]:
    pixtral = {"model_type": "pixtral", "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    pixtral |= {"num_attention_heads": 1, "head_dim": 8, "image_size": 4, "patch_size": 2}
    yarn = YARN | {"original_max_position_embeddings": 16, "factor": 16.0, "beta_fast": 2.0, "beta_slow": 0.5}
    yarn |= {"mscale": 1.0, "mscale_all_dim": 0.5, "llama_4_scaling_beta": 0.3}
    ministral = TEXT | {"model_type": "ministral3", "rope_parameters": yarn}
    small = TEXT | {"model_type": "mistral", "rope_theta": 300.0, "sliding_window": None}
    fp8 = {"quant_method": "fp8", "activation_scheme": "static", "weight_block_size": None}
    wrapper = seeing("mistral3", "Mistral3", pixtral)
    return {
        "mistral3": Family(wrapper, {"published": {"text_config": ministral}, "small": {"text_config": small}}),
        # Rows of 128 values fit Dray's blocks, and the others do not.
        "mistral3-fp8": Family(
            wrapper | {"quantization_config": fp8},
            {"defaults": {"text_config": without(ministral, "rope_parameters") | {"intermediate_size": 128}}},
            tensor_fp8,
            None,
        ),
    }


def glm_families() -> dict[str, Family]:
    experts = {"n_routed_experts": 6, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
    published = {"rope_theta": 100, "norm_topk_prob": True, "n_shared_experts": 1, "first_k_dense_replace": 1}
    published |= {"n_group": 1, "topk_group": 1}
    both = experts | {"num_nextn_predict_layers": 1}
    return {
        "glm4moe": Family(
            TEXT | both | named("glm4_moe", "Glm4MoeForCausalLM") | {"attention_bias": True, "use_qk_norm": True},
            {"published": published | {"partial_rotary_factor": 0.5, "routed_scaling_factor": 2.5}, "defaults": {}},
            with_glm_draft_layer,
        ),
        "glm-flash": Family(
            without(LATENT, "n_group", "topk_group") | both | named("glm4_moe_lite", "Glm4MoeLiteForCausalLM"),
            {"published": published | {"topk_method": "noaux_tc", "routed_scaling_factor": 1.5}, "defaults": {}},
            with_glm_draft_layer,
        ),
    }


EVERYDAY_FAMILIES = qwen_families() | gemma_families() | gpt_oss_families() | mistral_families() | glm_families()
