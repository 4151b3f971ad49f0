#include "inference/runtime/inspect.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "inference/core/error.h"
#include "inference/models/architecture.h"
#include "inference/runtime/summary.h"
#include "inference/text/tokenizer/from_gguf.h"
#include "inference/vision/projector.h"

namespace dray {
namespace {

namespace fs = std::filesystem;

// A snapshot in the Hub's cache lies in "models--owner--name/snapshots/commit".
std::string folderName(const fs::path& folder) {
    std::error_code ignored;
    fs::path whole = fs::absolute(folder, ignored).lexically_normal();
    if (!whole.has_filename()) whole = whole.parent_path();
    const std::string repository = whole.parent_path().parent_path().filename().string();
    if (whole.parent_path().filename() == "snapshots" && repository.starts_with("models--")) {
        return repository.substr(repository.rfind("--") + 2);
    }
    return whole.filename().string();
}

std::string nameOf(const ModelSource& source) {
    if (source.container == Container::Checkpoint) return folderName(source.folder);
    // Converters take the name from the checkpoint's folder, which is often a commit's hash.
    const std::string name = source.metadata.text("general.name").value_or("");
    const bool meaningless = std::ranges::all_of(name, [](unsigned char c) { return std::isxdigit(c) != 0; });
    return meaningless ? source.path.stem().string() : name;
}

// The recipe's name if the file gives one of those with variants, else the format that holds the most weights.
std::string quantisationOf(const ModelSource& source) {
    static const std::map<int64_t, const char*> recipes = {
        {11, "Q3_K_S"}, {12, "Q3_K_M"}, {13, "Q3_K_L"}, {14, "Q4_K_S"}, {15, "Q4_K_M"}, {16, "Q5_K_S"},
        {17, "Q5_K_M"}, {21, "Q2_K_S"}, {22, "IQ3_XS"}, {27, "IQ3_M"},  {28, "IQ2_S"},  {29, "IQ2_M"}};
    const auto recipe = recipes.find(source.metadata.integer("general.file_type").value_or(-1));
    if (recipe != recipes.end()) return recipe->second;
    std::map<Format, uint64_t> values;
    for (const auto& [name, weight] : source.weights) values[weight.format] += weight.rows() * weight.columns();
    if (values.empty()) return {};
    return infoOf(std::ranges::max_element(values, {}, &decltype(values)::value_type::second)->first).name;
}

bool hasVision(const ModelSource& source) {
    if (source.container == Container::Checkpoint) return hasEncoder(source);
    try {
        return std::ranges::any_of(filesIn(source.folder, ".gguf"), isProjectorName);
    } catch (const Error&) {
        return false;  // a file can be readable in a folder that cannot be listed
    }
}

}  // namespace

ModelSummary summaryOf(const ModelSource& source) {
    ModelSummary summary{.name = nameOf(source),
                         .architecture = architectureNameOf(source),
                         .quantisation = quantisationOf(source),
                         .bytes = source.bytes,
                         .tensors = std::ssize(source.weights),
                         .shards = source.shards,
                         .vision = hasVision(source)};
    for (const auto& [name, weight] : source.weights) summary.parameters += weight.rows() * weight.columns();
    summary.context = source.metadata.integer(summary.architecture + ".context_length")
                          .value_or(source.metadata.integer("config.max_position_embeddings").value_or(0));
    return summary;
}

ModelSummary inspectSource(const ModelSource& source) {
    ModelSummary summary = summaryOf(source);
    try {
        describeModel(source);
        refuseUnknownTokenizer(source.metadata);
    } catch (const Error& error) {
        summary.unsupported = error.what();
    }
    return summary;
}

ModelSummary inspectModel(const fs::path& path) { return inspectSource(importModel(path)); }

}  // namespace dray
