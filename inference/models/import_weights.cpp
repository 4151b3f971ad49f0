#include "inference/models/import_weights.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "inference/core/error.h"
#include "inference/formats/packed_weights.h"
#include "inference/formats/weight_views.h"
#include "inference/models/hyperparameters.h"

namespace dray {
namespace {

using Weights = decltype(ModelSource::weights);

constexpr std::string_view kLayers = "model.layers.";
constexpr std::string_view kExperts = "experts.";

constexpr auto kCommonWeights = std::to_array<Rename>({
    {"model.embed_tokens", "token_embd"},
    {"model.norm", "output_norm"},
    {"lm_head", "output"},
    {"input_layernorm", "attn_norm"},
    {"self_attn.q_proj", "attn_q"},
    {"self_attn.k_proj", "attn_k"},
    {"self_attn.v_proj", "attn_v"},
    {"self_attn.o_proj", "attn_output"},
    {"self_attn.q_norm", "attn_q_norm"},
    {"self_attn.k_norm", "attn_k_norm"},
    {"post_attention_layernorm", "ffn_norm"},
    {"mlp.gate_proj", "ffn_gate"},
    {"mlp.up_proj", "ffn_up"},
    {"mlp.down_proj", "ffn_down"},
    {"mlp.gate", "ffn_gate_inp"},
    {"mlp.gate.e_score_correction_bias", "exp_probs_b.bias"},
    {"mlp.shared_experts.gate_proj", "ffn_gate_shexp"},
    {"mlp.shared_experts.up_proj", "ffn_up_shexp"},
    {"mlp.shared_experts.down_proj", "ffn_down_shexp"},
    {"mlp.experts.#.gate_proj", "ffn_gate_exps"},
    {"mlp.experts.#.up_proj", "ffn_up_exps"},
    {"mlp.experts.#.down_proj", "ffn_down_exps"},
    {"mlp.experts.gate_up_proj", "ffn_gate_up_exps.weight"},
    {"mlp.experts.down_proj", "ffn_down_exps.weight"},
    {"block_sparse_moe.gate", "ffn_gate_inp"},
    {"block_sparse_moe.experts.#.w1", "ffn_gate_exps"},
    {"block_sparse_moe.experts.#.w3", "ffn_up_exps"},
    {"block_sparse_moe.experts.#.w2", "ffn_down_exps"},
});

// Where a language model lies inside one that also sees. The last is how transformers saves Kimi K2.5.
constexpr auto kWrappers = std::to_array<Rename>({{"language_model.", ""},
                                                  {"model.language_model.", "model."},
                                                  {"model.text_model.", "model."},
                                                  {"model.blocks.", "model.layers."}});

// The number that follows `label` in a name, and where its digits are.
struct Numbered {
    Numbered(std::string_view name, std::string_view label) {
        const size_t found = name.find(label);
        if (found == std::string_view::npos) return;
        begin = found + label.size();
        end = std::from_chars(name.data() + begin, name.data() + name.size(), number).ptr - name.data();
    }
    bool found() const { return number >= 0; }

    int number = -1;
    size_t begin = 0;
    size_t end = 0;
};

void put(Weights& weights, const std::string& name, Weight weight) {
    if (const auto other = weights.find(name); other != weights.end()) {
        fail(Fault::BadFile, "The checkpoint holds one tensor twice, as {} and as {}.", other->second.name,
             weight.name);
    }
    weights[name] = std::move(weight);
}

void keepLanguageModel(const Architecture& architecture, ModelSource& source) {
    const int64_t layers = Hyperparameters(source.metadata, architecture.name).count("block_count", 0);
    const int64_t drafts = source.metadata.integer("config.num_nextn_predict_layers")
                               .value_or(source.metadata.integer("config.num_mtp_layers").value_or(0));
    Weights kept;
    for (auto& [stored, weight] : source.weights) {
        std::string name = stored;
        for (const auto& [from, to] : kWrappers) {
            if (name.starts_with(from)) name.replace(0, from.size(), to);
        }
        const int64_t pastTheEnd = Numbered(name, kLayers).number - layers;
        const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
        const bool isDraft = (pastTheEnd >= 0 && pastTheEnd < drafts) || starts("mtp.") || starts("model.mtp.");
        // Old checkpoints store the frequencies, which transformers computes afresh too.
        if (isDraft || name.ends_with("rotary_emb.inv_freq")) continue;
        put(std::ranges::any_of(architecture.import.aside, starts) ? source.aside : kept, name, std::move(weight));
    }
    source.weights = std::move(kept);
}

std::optional<std::string> ggufName(std::string_view name, std::span<const Rename> own) {
    std::string layer;
    if (const size_t end = name.find('.', kLayers.size()); name.starts_with(kLayers) && end != std::string::npos) {
        layer = fmt::format("blk.{}", name.substr(kLayers.size(), end + 1 - kLayers.size()));
        name.remove_prefix(end + 1);
    }
    const size_t suffix = name.ends_with(".weight") || name.ends_with(".bias") ? name.rfind('.') : name.size();
    for (const std::span<const Rename> table : {own, std::span<const Rename>(kCommonWeights)}) {
        const auto found = std::ranges::find(table, name.substr(0, suffix), &Rename::from);
        if (found != table.end()) return fmt::format("{}{}{}", layer, found->to, name.substr(suffix));
    }
    return std::nullopt;
}

// One matrix of each of a layer's experts.
class ExpertSet {
public:
    void add(const std::string& name, const Numbered& expert, Weight weight) {
        before_ = name.substr(0, expert.begin);
        after_ = name.substr(expert.end);
        experts_[expert.number] = std::move(weight);
    }

    Weight stack(int count, const std::filesystem::path& path) {
        if (const auto& [last, weight] = *experts_.rbegin(); last >= count) {
            fail(Fault::BadFile, "The checkpoint has a tensor {}, but its configuration has only {} experts.",
                 weight.name, count);
        }
        std::vector<Weight> parts;
        for (int expert = 0; expert < count; ++expert) {
            const auto found = experts_.find(expert);
            if (found == experts_.end()) {
                fail(Fault::BadFile, "{} lacks the tensor {}{}{}.", path.string(), before_, expert, after_);
            }
            parts.push_back(std::move(found->second));
        }
        return stacked(parts);
    }

private:
    std::string before_;
    std::string after_;
    std::map<int, Weight> experts_;
};

// A name that no table knows stays as it is, and is refused later as unused.
void renameAndStack(const Architecture& architecture, ModelSource& source) {
    Weights renamed;
    std::map<std::string, ExpertSet> sets;
    for (auto& [name, weight] : source.weights) {
        const Numbered expert(name, kExperts);
        std::string pattern = name;
        if (expert.found()) pattern.replace(expert.begin, expert.end - expert.begin, "#");
        const auto known = ggufName(pattern, architecture.import.weights);
        if (known && expert.found()) {
            sets[*known].add(name, expert, std::move(weight));
        } else {
            put(renamed, known.value_or(name), std::move(weight));
        }
    }
    const Hyperparameters keys(source.metadata, architecture.name);
    for (auto& [name, set] : sets) {
        Weight all = set.stack(keys.count("expert_count"), source.path);
        all.name = name;
        put(renamed, name, std::move(all));
    }
    source.weights = std::move(renamed);
}

}  // namespace

void importWeights(const Architecture& architecture, ModelSource& source) {
    keepLanguageModel(architecture, source);
    joinPackedWeights(source);
    renameAndStack(architecture, source);
}

}  // namespace dray
