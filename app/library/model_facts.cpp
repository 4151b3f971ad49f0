#include "app/library/model_facts.h"

#include "app/library/other_applications.h"
#include "inference/core/error.h"
#include "inference/models/architecture.h"
#include "inference/runtime/summary.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;
using Kind = ModelFacts::Kind;

bool hasChatTemplate(const fs::path& checkpoint) {
    std::error_code ignored;
    return fs::exists(checkpoint / "chat_template.jinja", ignored) ||
           fs::exists(checkpoint / "chat_template.json", ignored) ||
           textOrNothing(checkpoint / "tokenizer_config.json").find("\"chat_template\"") != std::string::npos;
}

Kind kindOf(const ModelSource& source, const ModelSummary& summary) {
    const Metadata& keys = source.metadata;
    if (summary.architecture == "clip")
        return keys.flag("clip.has_vision_encoder").value_or(true) ? Kind::Projector : Kind::Other;
    const std::string type = keys.text("general.type").value_or("");
    const bool embeds = summary.architecture.find("bert") != std::string::npos;
    return summary.tensors == 0 || embeds || type == "adapter" || type == "imatrix" ? Kind::Other : Kind::Chat;
}

// In LLaVA's projectors the key is CLIP's own, and only the last matrix tells.
int64_t outputWidthOf(const ModelSource& projector) {
    const auto last = projector.weights.find("mm.2.weight");
    const bool llava = projector.metadata.text("clip.projector_type").value_or("mlp") == "mlp";
    if (llava && last != projector.weights.end()) return last->second.rows();
    return projector.metadata.integer("clip.vision.projection_dim").value_or(0);
}

ModelSummary summaryFromNames(const FoundModel& found) {
    const std::string stem = found.model.path.stem().string();
    const std::string folder = found.model.repository.filename().string();
    ModelSummary summary{.name = found.checkpoint ? found.model.path.filename().string() : stem};
    if (found.checkpoint && !folder.empty()) summary.name = folder.substr(folder.rfind("--") + 2);
    for (const fs::path& file : found.files) {
        std::error_code missing;
        const uint64_t size = fs::file_size(file, missing);
        if (!missing) summary.bytes += size;
    }
    return summary;
}

}  // namespace

ModelFacts readFacts(const FoundModel& found) {
    ModelFacts facts{.hasTemplate = found.checkpoint && hasChatTemplate(found.model.path)};
    // Python keeps checkpoints of every kind in the cache. A template marks those that are for chat.
    if (found.checkpoint && !facts.hasTemplate && !found.model.repository.empty()) return {.kind = Kind::Other};
    try {
        const ModelSource source = importModel(found.model.path);
        facts.summary = inspectSource(source);
        facts.kind = kindOf(source, facts.summary);
        facts.hasTemplate = facts.hasTemplate || source.metadata.hasPrefix("tokenizer.chat_template");
        facts.width = facts.kind == Kind::Projector
                          ? outputWidthOf(source)
                          : source.metadata.integer(facts.summary.architecture + ".embedding_length").value_or(0);
    } catch (const std::runtime_error& error) {
        const auto* own = dynamic_cast<const Error*>(&error);
        const Fault fault = own == nullptr ? Fault::Io : own->fault();
        facts.summary = summaryFromNames(found);
        facts.summary.unsupported = error.what();
        if (fault != Fault::Unsupported) facts.problem = error.what();
        facts.placeholder = fault == Fault::Placeholder;
    }
    return facts;
}

}  // namespace dray::app
