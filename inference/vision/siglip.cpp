#include "inference/vision/encoder_kind.h"

namespace dray {

EncoderImport withSiglip(EncoderImport import) {
    import.keys.insert(import.keys.end(), {{"config.vision_config.hidden_size", "embedding_length"},
                                           {"config.vision_config.intermediate_size", "feed_forward_length"},
                                           {"config.vision_config.num_hidden_layers", "block_count"},
                                           {"config.vision_config.num_attention_heads", "attention.head_count"},
                                           {"config.vision_config.layer_norm_eps", "attention.layer_norm_epsilon"},
                                           {"config.vision_config.image_size", "image_size"},
                                           {"config.vision_config.patch_size", "patch_size"},
                                           {"preprocessor.image_mean", "image_mean"},
                                           {"preprocessor.image_std", "image_std"}});
    import.weights.insert(import.weights.end(), {{"vision_tower.embeddings.patch_embedding", "v.patch_embd"},
                                                 {"vision_tower.embeddings.position_embedding", "v.position_embd"},
                                                 {"vision_tower.post_layernorm", "v.post_ln"}});
    import.layers = "vision_tower.encoder.layers.";
    import.layerWeights = {{"layer_norm1", "ln1"},
                           {"self_attn.q_proj", "attn_q"},
                           {"self_attn.k_proj", "attn_k"},
                           {"self_attn.v_proj", "attn_v"},
                           {"self_attn.out_proj", "attn_out"},
                           {"layer_norm2", "ln2"},
                           {"mlp.fc1", "ffn_up"},
                           {"mlp.fc2", "ffn_down"}};
    return import;
}

}  // namespace dray
