#include "app/cli/llama_spellings.h"

#include <QRegularExpression>
#include <algorithm>
#include <array>

#include "app/cli/arguments.h"
#include "app/cli/values.h"

namespace dray::cli {
namespace {

enum class Value { None, Required, Switch, TensorPattern };

struct Spelling {
    std::string_view names;
    Value value;
    std::string_view flag = {};    // Dray's; empty if Dray decides this itself
    std::string_view prefix = {};  // goes before the value
};

constexpr std::array kSpellings = {
    Spelling{"-hf -hfr --hf-repo", Value::Required, "--model"},
    Spelling{"-sys --system-prompt", Value::Required, "--system"},
    Spelling{"-ngl --n-gpu-layers", Value::Required, "--gpu-layers"},
    Spelling{"--ctx-size", Value::Required, "--context"},
    Spelling{"-ts --tensor-split", Value::Required, "--split"},
    Spelling{"-cmoe --cpu-moe", Value::None, "--cpu-experts", "all"},
    Spelling{"-ncmoe --n-cpu-moe", Value::Required, "--cpu-experts"},
    Spelling{"-ot --override-tensor", Value::TensorPattern, "--cpu-experts"},
    Spelling{"-ctk -ctv --cache-type-k --cache-type-v", Value::Required, "--kv-type"},
    Spelling{"-mm --mmproj", Value::Required, "--projector"},
    Spelling{"--no-mmproj", Value::None, "--no-vision"},
    Spelling{"--chat-template-file", Value::Required, "--template"},
    Spelling{"--rope-scaling", Value::Required, "--set", "rope.scaling.type="},
    Spelling{"--rope-scale", Value::Required, "--set", "rope.scaling.factor="},
    Spelling{"--rope-freq-base", Value::Required, "--set", "rope.freq_base="},
    Spelling{"--yarn-orig-ctx", Value::Required, "--set", "rope.scaling.original_context_length="},
    Spelling{"--yarn-ext-factor", Value::Required, "--set", "rope.scaling.yarn_ext_factor="},
    Spelling{"--yarn-attn-factor", Value::Required, "--set", "rope.scaling.yarn_attn_factor="},
    Spelling{"--yarn-beta-fast", Value::Required, "--set", "rope.scaling.yarn_beta_fast="},
    Spelling{"--yarn-beta-slow", Value::Required, "--set", "rope.scaling.yarn_beta_slow="},
    Spelling{"--jinja --no-mmproj-offload --no-warmup --special -sp --no-mmap --mlock -cnv -st --single-turn",
             Value::None},
    Spelling{"-cb --cont-batching --no-webui --metrics --no-context-shift", Value::None},
    Spelling{"-fa --flash-attn", Value::Switch},
    Spelling{"-b --batch-size -ub --ubatch-size -np --parallel -tb --threads-batch --reasoning-format",
             Value::Required},
};

bool isListed(std::string_view list, std::string_view word) {
    return std::ranges::count(splitList(list, " "), word) > 0;
}

// --cpu-experts' value for a pattern such as "exps=CPU" or "blk\.[0-9]\.ffn_.*_exps=CPU".
std::string layersMatching(const std::string& flag, const std::string& value, std::vector<std::string>& notes) {
    constexpr int kLayersTried = 100;  // a pattern that matches the last of these has no end
    const size_t equals = value.find('=');
    const QRegularExpression pattern(QString::fromStdString(value.substr(0, equals)));
    const bool expertsToCpu = equals != std::string::npos && value.substr(equals) == "=CPU" &&
                              value.find("exps") != std::string::npos && pattern.isValid();
    int layers = 0;
    int tensors = 0;
    int end = 0;
    for (int layer = 0; expertsToCpu && layer < kLayersTried; ++layer) {
        const auto matches = std::ranges::count_if(std::array{"gate", "up", "down"}, [&](const char* matrix) {
            return pattern.match(QString("blk.%1.ffn_%2_exps.weight").arg(layer).arg(matrix)).hasMatch();
        });
        if (matches == 0) continue;
        ++layers;
        tensors += static_cast<int>(matches);
        end = layer + 1;
    }
    if (layers == 0) {
        throw UsageError(flag +
                         " takes only a pattern that sends experts to the CPU, such as exps=CPU. Dray places the "
                         "other tensors itself.");
    }
    std::string count = end == kLayersTried ? "all" : std::to_string(layers);
    if (tensors < 3 * end) {
        notes.push_back(fmt::format(
            "{} is taken as --cpu-experts {}, as Dray moves whole layers' experts, from the first.", flag, count));
    }
    return count;
}

}  // namespace

Respelling respellLlamaFlags(std::span<const std::string> words,
                             const std::function<bool(const std::string&)>& takesValue) {
    Respelling result;
    size_t at = 0;
    while (at < words.size() && words[at] != "--") {
        const std::string& word = words[at++];
        const std::string name = word.substr(0, word.find('='));
        if (name.starts_with('-') && name.find_first_of(" \t\n") != std::string::npos) {
            // No flag has a space in its name. Left alone, "-how so?" would be taken for -h.
            result.words.insert(result.words.end(), {"--prompt", word});
            continue;
        }
        const auto* spelling =
            std::ranges::find_if(kSpellings, [&](const Spelling& each) { return isListed(each.names, name); });
        if (spelling == kSpellings.end()) {
            result.words.push_back(word);
            if (takesValue(word) && at < words.size()) result.words.push_back(words[at++]);
            continue;
        }

        std::string value;
        if (name != word) {
            value = word.substr(name.size() + 1);
        } else if (spelling->value == Value::Switch) {
            if (at < words.size() && isListed("on off auto 0 1", words[at])) ++at;
        } else if (spelling->value != Value::None) {
            if (at == words.size()) throw UsageError(name + " needs a value.");
            value = words[at++];
        }
        if (spelling->value == Value::TensorPattern) value = layersMatching(name, value, result.notes);

        if (spelling->flag.empty()) {
            result.notes.push_back(name + " is ignored, as Dray decides this itself.");
        } else {
            result.words.emplace_back(spelling->flag);
            const bool bare = spelling->value == Value::None && spelling->prefix.empty();
            if (!bare) result.words.push_back(std::string(spelling->prefix) + value);
        }
    }
    result.words.insert(result.words.end(), words.begin() + static_cast<ptrdiff_t>(at), words.end());
    return result;
}

}  // namespace dray::cli
