// An input is a file's header alone. Zeros stand for the weights, so that every mutation falls on something parsed.

#include <array>

#include "inference/core/units.h"
#include "inference/formats/container_file.h"
#include "inference/formats/model_source.h"
#include "inference/models/architecture.h"
#include "inference/platform/file.h"
#include "inference/runtime/model.h"
#include "inference/runtime/sequence.h"
#include "inference/runtime/summary.h"
#include "inference/text/tokenizer.h"
#include "tests/fuzz/targets.h"

namespace dray::fuzz {
namespace {

constexpr uint64_t kFileBytes = kMiB;

std::shared_ptr<const File> padded(const std::filesystem::path& name, std::string_view header) {
    return std::make_shared<File>(name, kFileBytes, [header](uint64_t offset, std::span<std::byte> bytes) {
        require(offset <= kFileBytes && bytes.size() <= kFileBytes - offset, "Reads lie within the file");
        std::ranges::fill(bytes, std::byte{0});
        if (offset < header.size()) header.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
    });
}

void useWeights(ModelSource raw) {
    const ModelSource source = importModel(std::move(raw));
    if (!inspectSource(source).unsupported.empty()) return;
    for (const auto& [name, weight] : source.weights) {
        if (weight.rows() > 0 && weight.columns() > 0) weight.readFloats(weight.rows() - 1, 1);
    }
}

void useTokenizer(const ModelSource& source) {
    const Tokenizer tokenizer(source);
    for (const auto specials : {Tokenizer::Specials::AsText, Tokenizer::Specials::AsTokens}) {
        const auto tokens = tokenizer.encode(" It's  12345 Éé世界😀\r\n\n<s><|im_end|>\xFF abab ", specials);
        for (const Token token : tokens)
            require(token >= 0 && token < tokenizer.size(), "Tokens are in the vocabulary");
        tokenizer.decode(tokens);
    }
}

}  // namespace

void gguf(std::string_view input) {
    const ModelSource source = joinGgufSet({readGguf(padded("/none/model.gguf", input))});
    accepts([&] { useTokenizer(source); });
    useWeights(source);
}

// config.json, and then the header's JSON.
void safetensors(std::string_view input) {
    const auto folder = scratchFolder();
    writeFile(folder / "config.json", takePart(input));
    const uint64_t length = input.size();
    const std::string header = std::string(reinterpret_cast<const char*>(&length), sizeof length).append(input);
    useWeights(joinCheckpoint(folder, {readSafetensors(padded(folder / "model.safetensors", header))}));
}

// Whatever loads must also run.
void model(std::string_view input) {
    const auto file = writeFile(scratchFolder() / "model.gguf", input);
    std::filesystem::resize_file(file, kFileBytes);
    LoadSettings settings;
    settings.plan.context = 32;
    settings.plan.threads = 1;
    settings.plan.devices = {"cpu"};
    settings.plan.memoryLimit = kGiB;
    settings.measurements = file.parent_path().parent_path() / "measurements.json";
    Sequence sequence(Model::load(file, settings));
    sequence.append(std::array<Token, 3>{0, 1, 2});
    sequence.append(std::array<Token, 1>{sequence.model().vocabularySize() - 1});
}

// Which kind of file it is, tokenizer_config.json, and the file.
void tokenizer(std::string_view input) {
    constexpr std::array kNames{"tokenizer.json", "tokenizer.model", "tiktoken.model", "tokenizer.tok.json"};
    ModelSource source{.container = Container::Checkpoint, .folder = scratchFolder()};
    const char* name = kNames[takeChoice(input, kNames.size())];
    if (const auto config = takePart(input); !config.empty())
        writeFile(source.folder / "tokenizer_config.json", config);
    writeFile(source.folder / name, input);
    useTokenizer(source);
}

}  // namespace dray::fuzz
