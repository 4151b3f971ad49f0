#include "inference/vision/projector.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/vision/encoder_kind.h"

namespace dray {
namespace {

const std::vector<EncoderKind>& encoderKinds() {
    static const std::vector<EncoderKind> all = {idefics3(), kimiK25()};
    return all;
}

[[noreturn]] void refuseEncoder(std::string_view kind) {
    std::vector<std::string_view> known;
    for (const EncoderKind& each : encoderKinds()) known.push_back(each.name);
    fail(Fault::Unsupported, "The model's vision encoder, \"{}\", is not one that Dray runs. It runs: {}.", kind,
         fmt::join(known, ", "));
}

std::string visionKey(std::string_view key) { return fmt::format("clip.vision.{}", key); }

std::optional<std::string> projectorName(std::string_view name, const EncoderImport& import) {
    std::string layer;
    const std::vector<Rename>* table = &import.weights;
    if (const size_t end = name.find('.', import.layers.size()); name.starts_with(import.layers) && end != name.npos) {
        layer = fmt::format("v.blk.{}", name.substr(import.layers.size(), end + 1 - import.layers.size()));
        name.remove_prefix(end + 1);
        table = &import.layerWeights;
    }
    const size_t suffix = std::min(name.rfind('.'), name.size());
    const auto found = std::ranges::find(*table, name.substr(0, suffix), &Rename::from);
    if (found == table->end()) return std::nullopt;
    return fmt::format("{}{}{}", layer, found->to, name.substr(suffix));
}

void importKeys(const ModelSource& checkpoint, const EncoderImport& import, ModelSource& projector) {
    Metadata given = checkpoint.metadata;
    addSettingsFile(checkpoint.folder / "preprocessor_config.json", "preprocessor", given);
    // Where transformers 5 saves the same.
    addSettingsFile(checkpoint.folder / "processor_config.json", "processor", given);
    for (const auto& [from, to] : import.keys) {
        const Metadata::Value* value = given.find(from);
        if (value == nullptr && from.starts_with("preprocessor.")) {
            value = given.find(fmt::format("processor.image_processor{}", from.substr(from.find('.'))));
        }
        if (value != nullptr) projector.metadata.set(visionKey(to), *value);
    }
    const std::string activation = given.text("config.vision_config.hidden_act").value_or("gelu_pytorch_tanh");
    projector.metadata.set("clip.use_gelu", activation == "gelu_pytorch_tanh");
    const std::vector<double> halves(3, 0.5);
    setVisionDefaults(projector, {{"image_mean", halves}, {"image_std", halves}});
}

// A convolution's kernel is one row of a matrix.
void flattenPatchWeights(ModelSource& projector) {
    const auto found = projector.weights.find("v.patch_embd.weight");
    if (found == projector.weights.end() || found->second.shape.size() != 4) return;
    std::vector<int64_t>& shape = found->second.shape;
    shape = {shape[0] * shape[1] * shape[2], shape[3]};
}

// Older converters exchanged these two names.
void mendFeedForwardNames(ModelSource& projector) {
    const auto down = projector.weights.find("v.blk.0.ffn_down.weight");
    if (down == projector.weights.end() || down->second.columns() == down->second.rows() ||
        down->second.columns() != projector.metadata.integer(visionKey("embedding_length"))) {
        return;
    }
    for (auto& [name, weight] : projector.weights) {
        const size_t at = name.find(".ffn_up.");
        if (at == std::string::npos) continue;
        const auto other = projector.weights.find(std::string(name).replace(at, 8, ".ffn_down."));
        if (other != projector.weights.end()) std::swap(weight, other->second);
    }
}

}  // namespace

void setVisionDefaults(ModelSource& projector,
                       std::initializer_list<std::pair<const char*, Metadata::Value>> defaults) {
    for (const auto& [key, value] : defaults) {
        if (!projector.metadata.has(visionKey(key))) projector.metadata.set(visionKey(key), value);
    }
}

bool hasEncoder(const ModelSource& checkpoint) {
    return checkpoint.container == Container::Checkpoint && checkpoint.metadata.hasPrefix("config.vision_config.");
}

ModelSource importProjector(const ModelSource& source) {
    if (source.container == Container::Gguf) return source;
    if (!hasEncoder(source)) fail(Fault::Unsupported, "{} has no vision encoder.", source.path.string());
    const std::string type = source.metadata.text("config.model_type").value_or("");
    const auto kind = std::ranges::find_if(
        encoderKinds(), [&](const EncoderKind& each) { return std::ranges::count(each.import.modelTypes, type) > 0; });
    if (kind == encoderKinds().end()) refuseEncoder(type);

    ModelSource projector{.container = source.container, .path = source.path, .folder = source.folder, .shards = 1};
    projector.metadata.set("general.architecture", std::string("clip"));
    projector.metadata.set("general.type", std::string("mmproj"));
    projector.metadata.set("clip.projector_type", std::string(kind->name));
    projector.metadata.set("clip.has_vision_encoder", true);
    importKeys(source, kind->import, projector);
    for (const auto* weights : {&source.weights, &source.aside}) {
        for (const auto& [name, weight] : *weights) {
            const auto known = projectorName(name, kind->import);
            // A layer's tensor that no table knows keeps its name, and is refused later as unused.
            if (!known && !name.starts_with(kind->import.layers)) continue;
            projector.weights[known.value_or(name)] = weight;
            projector.bytes += weight.bytes();
        }
    }
    kind->import.adjust(projector);
    return projector;
}

EncoderDescription describeEncoder(ModelSource projector) {
    const Metadata& keys = projector.metadata;
    if (keys.text("general.architecture") != "clip" || !keys.flag("clip.has_vision_encoder").value_or(false)) {
        fail(Fault::BadFile, "{} is not a vision projector. Such a file usually has \"mmproj\" in its name.",
             projector.path.string());
    }
    const std::string type =
        keys.text("clip.projector_type").value_or(keys.text(visionKey("projector_type")).value_or(""));
    const auto kind = std::ranges::find(encoderKinds(), type, &EncoderKind::name);
    if (kind == encoderKinds().end()) refuseEncoder(type);
    flattenPatchWeights(projector);
    mendFeedForwardNames(projector);
    Tower tower(projector);
    return tower.finish(kind->describe(tower));
}

}  // namespace dray
