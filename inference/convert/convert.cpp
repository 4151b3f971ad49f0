#include "inference/convert/convert.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <deque>

#include "inference/convert/gguf_layout.h"
#include "inference/convert/gguf_writer.h"
#include "inference/convert/recode.h"
#include "inference/core/units.h"
#include "inference/models/architecture.h"
#include "inference/platform/draft_file.h"
#include "inference/platform/file.h"
#include "inference/platform/machine.h"
#include "inference/platform/thread_pool.h"
#include "inference/runtime/summary.h"
#include "inference/text/chat_settings.h"
#include "inference/text/tokenizer/to_gguf.h"
#include "inference/vision/projector.h"
#include "inference/vision/sight.h"

namespace dray {
namespace {

namespace fs = std::filesystem;
using Notes = std::vector<std::string>;

// What one thread holds at a time.
constexpr int64_t kChunkValues = 1 << 19;

ModelSource importCheckpoint(const fs::path& path) {
    // Otherwise a GGUF file in the folder, such as an earlier conversion, would be taken for its model.
    std::error_code ignored;
    const bool holdsOne = fs::exists(path / "config.json", ignored) && !filesIn(path, ".safetensors").empty();
    ModelSource source = importModel(holdsOne ? path / "config.json" : path);
    if (source.container != Container::Checkpoint) {
        fail(Fault::BadRequest, "{} is a GGUF model already. Give the folder of a safetensors checkpoint.",
             path.string());
    }
    return source;
}

// No file of a checkpoint is a GGUF file, so this also keeps the input safe, whatever name it is reached by.
void checkReplaceable(const fs::path& output) {
    std::error_code ignored;
    if (!output.has_filename() || fs::is_directory(output, ignored)) {
        fail(Fault::BadRequest, "\"{}\" is not a file's name. Give one such as model.gguf.", output.string());
    }
    if (!fs::exists(output, ignored)) return;
    if (const std::string start = File(output).readText(0, 4); !start.empty() && start != "GGUF") {
        fail(Fault::BadRequest, "{} exists and is not a GGUF file, so it is left alone. Choose another name.",
             output.string());
    }
}

void addTextKeys(const ModelSource& source, int vocabularySize, Metadata& keys) {
    const Recommendations recommended = readRecommendations(source);
    writeGgufTokenizer(Tokenizer(source), vocabularySize, recommended.endTokens, keys);
    writeGgufSettings(recommended.sampling, readTemplateSources(source), keys);
}

// -1 outside the layers.
int layerOf(std::string_view name) {
    constexpr std::string_view kLayer = "blk.";
    int layer = -1;
    if (name.starts_with(kLayer)) std::from_chars(name.begin() + kLayer.size(), name.end(), layer);
    return layer;
}

// In the order of the layers, and in the formats that they are to have.
std::vector<Weight> finalTensors(const GgufLayout& layout, const ConvertSettings& settings, std::string_view whose,
                                 Notes& notes) {
    std::map<std::string, int> exceptions;
    const auto formatFor = [&](const std::string& name, const GgufLayout::Tensor& tensor) {
        if (tensor.weight.shape.size() < 2 || name.ends_with(".ffn_gate_inp.weight") ||
            name == "v.position_embd.weight") {
            return Format::F32;
        }
        Format format = settings.type.value_or(tensor.stored);
        // llama.cpp convolves in these two types alone.
        if (name == "v.patch_embd.weight") return format == Format::F16 ? format : Format::F32;
        if (tensor.stored == Format::Q4_0 && !settings.widens) {
            ++exceptions["INT4 tensors became Q4_0, without loss"];
            format = Format::Q4_0;
        } else if (std::ranges::count(kConvertTypes, format) == 0) {
            ++exceptions["FP8 tensors became BF16, as GGUF has no FP8 with block scales; --type Q8_0 keeps their size"];
            format = Format::BF16;
        }
        if (tensor.weight.columns() % infoOf(format).blockValues == 0) return format;
        ++exceptions[fmt::format("tensors became F16, as their rows do not fill blocks of {}", infoOf(format).name)];
        return Format::F16;
    };
    std::vector<Weight> tensors;
    for (const auto& [name, tensor] : layout.tensors) {
        tensors.push_back(recoded(tensor.weight, formatFor(name, tensor)));
        tensors.back().name = name;
    }
    std::ranges::sort(tensors, {}, [](const Weight& tensor) { return std::pair(layerOf(tensor.name), tensor.name); });
    for (const auto& [what, count] : exceptions) notes.push_back(fmt::format("{} {}{}.", count, whose, what));
    return tensors;
}

// general.file_type, for the format that holds the most values.
int64_t fileTypeOf(std::span<const Weight> tensors) {
    std::map<Format, int64_t> values;
    for (const Weight& tensor : tensors) values[tensor.format] += tensor.rows() * tensor.columns();
    switch (std::ranges::max_element(values, {}, &decltype(values)::value_type::second)->first) {
        case Format::F16: return 1;
        case Format::Q4_0: return 2;
        case Format::Q8_0: return 7;
        case Format::BF16: return 32;
        default: return 0;
    }
}

// A file before it is written.
struct GgufOutline {
    GgufOutline(fs::path target, Metadata keys, std::vector<Weight> contents)
        : path(std::move(target)), tensors(std::move(contents)) {
        keys.set("general.file_type", fileTypeOf(tensors));
        keys.set("general.quantization_version", 2);
        header = makeGgufHeader(keys, tensors);
    }

    WrittenFile summary() const {
        WrittenFile file{path, header.fileBytes};
        for (const Weight& tensor : tensors) ++file.tensors[tensor.format];
        return file;
    }

    fs::path path;
    std::vector<Weight> tensors;
    GgufHeader header;
};

GgufOutline outlineModel(const ModelSource& source, const fs::path& output, const ConvertSettings& settings,
                         Notes& notes) {
    const int vocabularySize = describeModel(source).logits().width;  // throws if a tensor is missing or misshapen
    GgufLayout layout = layOutAsGguf(source);
    layout.keys.set("general.name", summaryOf(source).name);
    layout.keys.set("general.type", std::string("model"));
    addTextKeys(source, vocabularySize, layout.keys);
    return {output, layout.keys, finalTensors(layout, settings, "", notes)};
}

// An encoder that Dray cannot run is no reason to withhold the language model.
std::optional<GgufOutline> outlineProjector(const ModelSource& source, const fs::path& output, ConvertSettings settings,
                                            Notes& notes) {
    if (!hasEncoder(source)) return std::nullopt;
    GgufLayout layout;
    try {
        const ModelSource projector = importProjector(source);
        requireWritable(projector);
        layout.keys = projector.metadata;
        layout.keys.set("clip.vision.projection_dim", Sight(projector).width());
        for (const auto& [name, weight] : projector.weights) layout.tensors[name] = {weight, weight.format};
    } catch (const Error& error) {
        notes.push_back(fmt::format("The vision encoder is left out. {}", error.what()));
        return std::nullopt;
    }
    layout.keys.set("general.name", summaryOf(source).name);
    if (settings.type == Format::Q4_0) {
        settings.type = Format::Q8_0;
        notes.emplace_back("The projector gets Q8_0, as an encoder is small and suffers more from rounding.");
    }
    const fs::path path = output.parent_path() / ("mmproj-" + output.filename().string());
    checkReplaceable(path);
    return GgufOutline(path, layout.keys, finalTensors(layout, settings, "of the projector's ", notes));
}

void writeFiles(std::span<const GgufOutline> outlines, int threads, const Control& control) {
    int64_t total = 0;
    std::deque<DraftFile> drafts;
    for (const GgufOutline& outline : outlines) {
        for (const Weight& tensor : outline.tensors) total += tensor.bytes();
        drafts.emplace_back(outline.path, outline.header.fileBytes);
        drafts.back().write(0, std::as_bytes(std::span(outline.header.bytes)));
    }
    std::atomic<int64_t> done = 0;
    std::vector<std::vector<std::byte>> buffers(threads);
    ThreadPool pool(threads);
    const auto writeTensor = [&](const Weight& tensor, const DraftFile& draft, uint64_t offset) {
        const int64_t step = std::max<int64_t>(1, kChunkValues / tensor.columns());
        pool.forEach(divideUp(tensor.rows(), step), control.stop, [&](int64_t chunk, int thread) {
            std::vector<std::byte>& bytes = buffers[thread];
            bytes.resize(std::min(step, tensor.rows() - chunk * step) * tensor.rowBytes());
            tensor.read(chunk * step, bytes);
            draft.write(offset + chunk * step * tensor.rowBytes(), bytes);
            done += std::ssize(bytes);
            if (thread == 0) control.report({Progress::Phase::Converting, done, total});
        });
    };
    for (size_t file = 0; file < outlines.size(); ++file) {
        for (size_t index = 0; index < outlines[file].tensors.size(); ++index) {
            writeTensor(outlines[file].tensors[index], drafts[file], outlines[file].header.offsets[index]);
        }
    }
    control.report({Progress::Phase::Converting, total, total});
    control.throwIfStopped();
    for (DraftFile& draft : drafts) draft.publish();
}

}  // namespace

Conversion convertCheckpoint(const fs::path& checkpoint, const fs::path& output, const ConvertSettings& settings,
                             const Control& control) {
    checkReplaceable(output);
    const ModelSource source = importCheckpoint(checkpoint);
    Conversion result;
    std::vector<GgufOutline> outlines;
    result.model = outlines.emplace_back(outlineModel(source, output, settings, result.notes)).summary();
    if (auto projector = outlineProjector(source, output, settings, result.notes)) {
        result.projector = outlines.emplace_back(std::move(*projector)).summary();
    }
    writeFiles(outlines, settings.threads.value_or(probeMachine().cores), control);
    return result;
}

}  // namespace dray
