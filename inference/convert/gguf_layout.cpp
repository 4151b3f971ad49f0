// All that conversion knows about single architectures is in this file.

#include "inference/convert/gguf_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "inference/convert/gguf_keys.h"
#include "inference/convert/recode.h"
#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/architecture.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

// Those whose files have been compared with what llama.cpp's converter writes.
constexpr auto kConvertible =
    std::to_array<std::string_view>({"deepseek2", "granitemoe", "grok", "llama", "qwen2", "qwen3", "qwen3moe"});

Weight vectorOf(const std::vector<float>& values) {
    return {.shape = {std::ssize(values)}, .assemble = [values](int64_t /*firstRow*/, std::span<std::byte> bytes) {
                std::memcpy(bytes.data(), values.data(), bytes.size());
            }};
}

// The rows that RoPE turns: `count` from `first` on, in each head.
struct TurnedRows {
    int64_t headWidth;
    int64_t first;
    int64_t count;

    // The row with half pairing that becomes `row` with adjacent pairing.
    int64_t sourceOf(int64_t row) const {
        const int64_t at = row % headWidth - first;
        return at < 0 || at >= count ? row : row - at + at / 2 + at % 2 * (count / 2);
    }
};

Weight withAdjacentPairs(const Weight& weight, TurnedRows turned) {
    if (weight.shape.size() == 1) {
        const std::vector<float> bias = weight.readFloats();
        std::vector<float> values(bias.size());
        for (int64_t at = 0; at < std::ssize(bias); ++at) values[at] = bias[turned.sourceOf(at)];
        return vectorOf(values);
    }
    Weight view{.name = weight.name, .shape = weight.shape, .format = weight.format};
    view.assemble = [weight, turned](int64_t row, std::span<std::byte> bytes) {
        for (; !bytes.empty(); bytes = bytes.subspan(weight.rowBytes())) {
            weight.read(turned.sourceOf(row++), bytes.first(weight.rowBytes()));
        }
    };
    return view;
}

class Arranger {
public:
    explicit Arranger(const ModelSource& source)
        : architecture_(architectureNameOf(source)),
          keys_(source.metadata, architecture_),
          layers_(keys_.count("block_count") - keys_.count("nextn_predict_layers", 0)),
          layout_{architectureKeys(source.metadata, architecture_)} {
        for (const auto& [name, weight] : source.weights) layout_.tensors[name] = {weight, weight.format};
    }

    GgufLayout arrange() {
        layout_.keys.set("general.architecture", architecture_);
        set("vocab_size", layout_.tensors.at("token_embd.weight").weight.rows());
        dropDraftLayers();
        splitGateAndUp();
        if (architecture_ == "deepseek2") {
            arrangeLatentAttention();
            stateDeepSeekRouting();
        } else {
            arrangeGroupedAttention();
        }
        if (architecture_ == "qwen3moe") requireUsualQwenExperts();
        if (architecture_ == "granitemoe") set("logit_scale", keys_.number("logit_scale", 1));
        if (keys_.text("rope.scaling.type", "") == "yarn") {
            set("rope.scaling.yarn_beta_fast", keys_.number("rope.scaling.yarn_beta_fast", 32));
        }
        return std::move(layout_);
    }

private:
    using Tensor = GgufLayout::Tensor;

    static std::string nameIn(int layer, std::string_view name, std::string_view suffix = "weight") {
        return fmt::format("blk.{}.{}.{}", layer, name, suffix);
    }

    void set(std::string_view key, Metadata::Value value) { layout_.keys.set(keys_.fullName(key), std::move(value)); }

    void dropDraftLayers() {
        for (int layer = layers_; layer < keys_.count("block_count"); ++layer) {
            std::erase_if(layout_.tensors, [prefix = fmt::format("blk.{}.", layer)](const auto& entry) {
                return entry.first.starts_with(prefix);
            });
        }
        set("block_count", layers_);
    }

    void splitGateAndUp() {
        for (int layer = 0; layer < layers_; ++layer) {
            const auto node = layout_.tensors.extract(nameIn(layer, "ffn_gate_up_exps"));
            if (node.empty()) continue;
            const auto& [both, stored] = node.mapped();
            const int experts = keys_.count("expert_count");
            const int64_t width = both.rows() / experts / 2;
            layout_.tensors[nameIn(layer, "ffn_gate_exps")] = {rowsOfEachBatch(both, experts, 0, width), stored};
            layout_.tensors[nameIn(layer, "ffn_up_exps")] = {rowsOfEachBatch(both, experts, width, width), stored};
        }
    }

    // An import sets this key where the checkpoint pairs otherwise than the architecture's GGUF files.
    void pairAdjacently(std::string_view name, TurnedRows turned) {
        if (!keys_.flag("rope.half_pairing", false)) return;
        for (int layer = 0; layer < layers_; ++layer) {
            for (const char* suffix : {"weight", "bias"}) {
                const auto found = layout_.tensors.find(nameIn(layer, name, suffix));
                if (found == layout_.tensors.end()) continue;
                found->second.weight = withAdjacentPairs(found->second.weight, turned);
            }
        }
    }

    // GGUF has no keys for Llama 3's scaling, and stores by how much each frequency is slowed.
    void storeLlama3Scaling(int pairs) {
        if (keys_.text("rope.scaling.type", "") != "llama3") return;
        const double low = keys_.positive("rope.scaling.low_freq_factor");
        const double high = keys_.positive("rope.scaling.high_freq_factor");
        const int context = keys_.count("rope.scaling.original_context_length", keys_.count("context_length"));
        std::vector<float> divisors(pairs);
        for (int pair = 0; pair < pairs; ++pair) {
            const double frequency = std::pow(keys_.positive("rope.freq_base", 10000), -1.0 * pair / pairs);
            const double turns = context * frequency / (2 * std::numbers::pi);
            const double share = std::clamp((high - turns) / std::max(high - low, 1e-9), 0.0, 1.0);
            divisors[pair] = static_cast<float>(1 / (1 - share + share / keys_.positive("rope.scaling.factor", 1)));
        }
        layout_.tensors["rope_freqs.weight"] = {vectorOf(divisors), Format::F32};
    }

    void arrangeGroupedAttention() {
        const Heads heads(keys_);
        const int turned = keys_.count("rope.dimension_count", heads.keyWidth);
        set("attention.key_length", heads.keyWidth);
        set("attention.value_length", heads.valueWidth);
        set("rope.dimension_count", turned);
        for (const char* name : {"attn_q", "attn_k"}) pairAdjacently(name, {heads.keyWidth, 0, turned});
        storeLlama3Scaling(turned / 2);
    }

    // The split form, without which llama.cpp keeps no latent cache.
    void arrangeLatentAttention() {
        const int heads = keys_.count("attention.head_count");
        const int rank = keys_.count("attention.kv_lora_rank");
        const int turned = keys_.count("rope.dimension_count");
        const int keyWidth = keys_.count("attention.key_length_mla", keys_.count("attention.key_length"));
        const int valueWidth = keys_.count("attention.value_length_mla", keys_.count("attention.value_length"));
        const int plain = keyWidth - turned;
        set("attention.head_count_kv", 1);
        set("attention.key_length", rank + turned);
        set("attention.value_length", rank);
        set("attention.key_length_mla", keyWidth);
        set("attention.value_length_mla", valueWidth);
        set("attention.q_lora_rank",
            layout_.tensors.contains(nameIn(0, "attn_q")) ? 0 : keys_.count("attention.q_lora_rank"));
        for (int layer = 0; layer < layers_; ++layer) {
            const auto node = layout_.tensors.extract(nameIn(layer, "attn_kv_b"));
            if (node.empty()) continue;
            const auto& [both, stored] = node.mapped();
            const Weight toKeys = recoded(rowsOfEachBatch(both, heads, 0, plain), Format::F32);
            layout_.tensors[nameIn(layer, "attn_k_b")] = {transposed(toKeys), stored};
            layout_.tensors[nameIn(layer, "attn_v_b")] = {rowsOfEachBatch(both, heads, plain, valueWidth), stored};
        }
        for (const char* name : {"attn_q", "attn_q_b"}) pairAdjacently(name, {keyWidth, plain, turned});
        pairAdjacently("attn_kv_a_mqa", {rank + turned, rank, turned});
        storeLlama3Scaling(turned / 2);
    }

    // Other readers take both for granted, whatever the file says.
    void requireUsualQwenExperts() const {
        bool usual = keys_.flag("expert_weights_norm", true);
        for (int layer = 0; layer < layers_; ++layer)
            usual = usual && layout_.tensors.contains(nameIn(layer, "ffn_gate_inp"));
        if (usual) return;
        fail(Fault::Unsupported,
             "The model has dense layers or lacks norm_topk_prob, which a GGUF file of qwen3moe cannot express. Run "
             "the checkpoint itself.");
    }

    // Readers guess at these keys, or insist on them, where they are absent.
    void stateDeepSeekRouting() {
        int dense = 0;
        while (dense < layers_ && !layout_.tensors.contains(nameIn(dense, "ffn_gate_inp"))) ++dense;
        set("leading_dense_block_count", dense);
        set("expert_shared_count", keys_.count("expert_shared_count", 0));
        set("expert_feed_forward_length",
            keys_.count("expert_feed_forward_length", keys_.count("feed_forward_length", 0)));
        set("expert_gating_func", std::max(1, keys_.count("expert_gating_func", 0)));
        if (keys_.count("expert_count", 0) > 1 &&
            keys_.count("expert_group_count", 0) <= std::max(1, keys_.count("expert_group_used_count", 0))) {
            set("expert_group_count", 1);
            set("expert_group_used_count", 1);
        }
    }

    std::string architecture_;
    Hyperparameters keys_;
    int layers_;
    GgufLayout layout_;
};

}  // namespace

GgufLayout layOutAsGguf(const ModelSource& source) {
    if (const std::string name = architectureNameOf(source); std::ranges::count(kConvertible, name) == 0) {
        fail(Fault::Unsupported,
             "Dray does not convert the architecture \"{}\", only {}. Run the checkpoint itself, or download a GGUF "
             "file.",
             name, fmt::join(kConvertible, ", "));
    }
    return Arranger(source).arrange();
}

}  // namespace dray
