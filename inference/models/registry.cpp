#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/core/json.h"
#include "inference/formats/packed_weights.h"
#include "inference/models/architecture.h"
#include "inference/models/blueprint.h"
#include "inference/models/import.h"
#include "inference/models/known_checkpoint.h"

namespace dray {

Architecture deepseek2();
Architecture gemma3();
Architecture gemma4();
Architecture glm4Moe();
Architecture gptOss();
Architecture graniteMoe();
Architecture grok();
Architecture llama();
Architecture mistral3();
Architecture qwen2();
Architecture qwen3();
Architecture qwen35();
Architecture qwen35Moe();
Architecture qwen3Moe();
Architecture qwen3Vl();
Architecture qwen3VlMoe();

namespace {

const std::vector<Architecture>& architectures() {
    static const std::vector<Architecture> all = {
        deepseek2(), gemma3(), gemma4(), glm4Moe(), gptOss(),    graniteMoe(), grok(),    llama(),
        mistral3(),  qwen2(),  qwen3(),  qwen35(),  qwen35Moe(), qwen3Moe(),   qwen3Vl(), qwen3VlMoe()};
    return all;
}

const Architecture& architectureOf(const ModelSource& source) {
    const std::string name = architectureNameOf(source);
    if (name.empty()) {
        fail(Fault::BadFile, "{} does not name its architecture: it lacks {}.", source.path.string(),
             source.container == Container::Checkpoint ? "model_type in config.json" : "the key general.architecture");
    }
    if (name == "clip") {
        fail(Fault::Unsupported, "{} is a vision projector, not a model to chat with.", source.path.string());
    }
    if (const auto type = source.metadata.text("general.type"); type && type != "model") {
        fail(Fault::Unsupported, "{} is of the type \"{}\", not a model to chat with.", source.path.string(), *type);
    }
    std::vector<std::string_view> known;
    for (const Architecture& architecture : architectures()) {
        if (architecture.name == name) return architecture;
        known.push_back(architecture.name);
    }
    fail(Fault::Unsupported, "The model's architecture, \"{}\", is not one that Dray runs. It runs: {}.", name,
         fmt::join(known, ", "));
}

bool isOfType(const ModelSource& checkpoint, std::span<const std::string_view> types) {
    const auto* classes = std::get_if<std::vector<std::string>>(checkpoint.metadata.find("config.architectures"));
    return std::ranges::any_of(types, [&](std::string_view type) {
        return checkpoint.metadata.text("config.model_type") == type || (classes != nullptr && classes->at(0) == type);
    });
}

}  // namespace

std::string architectureNameOf(const ModelSource& source) {
    return source.metadata.text("general.architecture")
        .value_or(source.metadata.text("config.model_type").value_or(""));
}

void requireKnownCheckpoint(const std::filesystem::path& config) {
    const auto keys = readJsonFile<nlohmann::json>(config);
    if (!keys.contains("model_type") || !keys["model_type"].is_string()) return;  // loading it will judge
    ModelSource source{.container = Container::Checkpoint, .path = config};
    source.metadata.set("config.model_type", keys["model_type"].get<std::string>());
    if (const auto name = "/architectures/0"_json_pointer; keys.contains(name) && keys[name].is_string())
        source.metadata.set("config.architectures", std::vector{keys[name].get<std::string>()});
    const auto imports = [&](const Architecture& each) { return isOfType(source, each.import.modelTypes); };
    if (std::ranges::none_of(architectures(), imports)) architectureOf(source);
}

ModelSource importModel(const std::filesystem::path& path) { return importModel(openModel(path)); }

ModelSource importModel(ModelSource source) {
    const std::string name = architectureNameOf(source);
    for (const Architecture& architecture : architectures()) {
        if (source.container == Container::Checkpoint) {
            if (isOfType(source, architecture.import.modelTypes)) applyImport(architecture, source);
        } else if (architecture.name == name && architecture.repair != nullptr) {
            architecture.repair(source);
        }
    }
    return source;
}

Graph describeModel(const ModelSource& source) {
    const Architecture& architecture = architectureOf(source);
    if (source.weights.empty()) fail(Fault::BadFile, "{} holds a vocabulary but no weights.", source.path.string());
    if (const auto obstacle = packingObstacle(source)) throw Error(Fault::Unsupported, *obstacle);
    if (source.metadata.hasPrefix("prism.hadamard.")) {
        fail(Fault::Unsupported, "The model's weights expect Hadamard-rotated inputs, which Dray does not compute.");
    }
    Blueprint model(source, architecture.name);
    if (!model.keys().flag("attention.causal", true) || model.keys().count("pooling_type", 0) > 0) {
        fail(Fault::Unsupported, "{} embeds or ranks texts, and is not a model to chat with.", source.path.string());
    }
    return model.finish(architecture.describe(model));
}

}  // namespace dray
