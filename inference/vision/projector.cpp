#include "inference/vision/projector.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/vision/encoder_kind.h"

namespace dray {
namespace {

const std::vector<EncoderKind>& encoderKinds() {
    static const std::vector<EncoderKind> all = {
        gemma3Vision(), gemma4UnifiedVision(), gemma4Vision(), idefics3(), kimiK25(), qwen3Vision(),
    };
    return all;
}

[[noreturn]] void refuseEncoder(std::string_view kind) {
    std::vector<std::string_view> known;
    for (const EncoderKind& each : encoderKinds()) known.push_back(each.name);
    fail(Fault::Unsupported, "The model's vision encoder, \"{}\", is not one that Dray runs. It runs: {}.", kind,
         fmt::join(known, ", "));
}

std::string visionKey(std::string_view key) { return fmt::format("clip.vision.{}", key); }

const EncoderKind& kindOfProjector(const ModelSource& projector) {
    const Metadata& keys = projector.metadata;
    // A file that also hears has a type for each encoder.
    const std::string type =
        keys.text(visionKey("projector_type")).value_or(keys.text("clip.projector_type").value_or(""));
    const auto kind = std::ranges::find(encoderKinds(), type, &EncoderKind::name);
    if (kind == encoderKinds().end()) refuseEncoder(type);
    return *kind;
}

bool startsWithGiven(std::string_view name, std::string_view start) {
    return !start.empty() && name.starts_with(start);
}

std::string respelled(std::string name, const EncoderImport& import) {
    for (const auto& [from, to] : import.respellings) {
        if (const size_t at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
    }
    return name;
}

std::optional<std::string> projectorName(std::string_view name, const EncoderImport& import) {
    std::string layer;
    const std::vector<Rename>* table = &import.weights;
    if (const size_t end = name.find('.', import.layers.size());
        startsWithGiven(name, import.layers) && end != name.npos) {
        layer = fmt::format("v.blk.{}", name.substr(import.layers.size(), end + 1 - import.layers.size()));
        name.remove_prefix(end + 1);
        table = &import.layerWeights;
    }
    for (const size_t suffix : {name.size(), std::min(name.rfind('.'), name.size())}) {
        const auto found = std::ranges::find(*table, name.substr(0, suffix), &Rename::from);
        if (found != table->end()) return fmt::format("{}{}{}", layer, found->to, name.substr(suffix));
    }
    return std::nullopt;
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
    const std::string activation =
        given.text("config.vision_config.hidden_act")
            .value_or(given.text("config.vision_config.hidden_activation").value_or("gelu_pytorch_tanh"));
    projector.metadata.set("clip.use_gelu", activation == "gelu_pytorch_tanh");
    const std::vector<double> halves(3, 0.5);
    setVisionDefaults(projector, {{"image_mean", halves}, {"image_std", halves}});
}

// A convolution's kernel is one row of a matrix.
void flattenPatchWeights(ModelSource& projector) {
    for (auto& [name, weight] : projector.weights) {
        if (!name.starts_with("v.patch_embd.") || weight.shape.size() != 4) continue;
        const int64_t joined = weight.shape[1] * weight.shape[2];
        weight = Weight{.name = weight.name,
                        .shape = {weight.shape[0] * joined, weight.shape[3]},
                        .format = weight.format,
                        .assemble = [kernel = weight, joined](int64_t row, std::span<std::byte> bytes) {
                            kernel.read(row * joined, bytes);
                        }};
    }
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
        for (const auto& [stored, weight] : *weights) {
            const std::string name = respelled(stored, kind->import);
            const auto known = projectorName(name, kind->import);
            // An encoder's tensor that no table knows keeps its name, and is refused later as unused.
            if (!known && !startsWithGiven(name, kind->import.layers) && !startsWithGiven(name, kind->import.kept))
                continue;
            projector.weights[known.value_or(name)] = weight;
            projector.bytes += weight.bytes();
        }
    }
    kind->import.adjust(projector);
    return projector;
}

void requireWritable(const ModelSource& projector) {
    if (const EncoderKind& kind = kindOfProjector(projector); !kind.writable) {
        fail(Fault::Unsupported, "Dray does not write projectors of the type \"{}\". llama.cpp's converter does.",
             kind.name);
    }
}

EncoderDescription describeEncoder(ModelSource projector) {
    const Metadata& keys = projector.metadata;
    if (keys.text("general.architecture") != "clip" || !keys.flag("clip.has_vision_encoder").value_or(false)) {
        fail(Fault::BadFile, "{} is not a vision projector. Such a file usually has \"mmproj\" in its name.",
             projector.path.string());
    }
    const EncoderKind& kind = kindOfProjector(projector);
    if (kind.complete != nullptr) kind.complete(projector);
    flattenPatchWeights(projector);
    mendFeedForwardNames(projector);
    Tower tower(projector);
    for (const char* hearing : {"a.", "mm.a."}) tower.model().ignore(hearing);
    return tower.finish(kind.describe(tower));
}

}  // namespace dray
