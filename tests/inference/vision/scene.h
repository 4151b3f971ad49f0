#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "inference/convert/gguf_writer.h"

#include "inference/formats/model_source.h"
#include "inference/runtime/encoder.h"
#include "inference/runtime/generate.h"
#include "inference/runtime/sequence.h"
#include "inference/text/text_model.h"
#include "tests/support/numbers.h"
#include "tests/support/tiny_checkpoints.h"

// The pictures and the tiny models of tests/data/vision.
namespace dray::test {

// From "150x60".
inline Size sizeNamed(const QString& name) { return {name.section('x', 0, 0).toInt(), name.section('x', 1).toInt()}; }

// As tests/oracles/vision_reference.py draws it.
inline Picture drawn(const QString& sizeName) {
    const auto [width, height] = sizeNamed(sizeName);
    const auto bytes = std::make_shared<std::vector<uint8_t>>(size_t{3} * width * height);
    const int radius = std::min(width, height) / 4;
    uint8_t* out = bytes->data();
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const int across = x - width / 3;
            const int down = y - height / 3;
            *out++ = 255 * x / width;
            *out++ = across * across + down * down < radius * radius ? 255 : 200 * y / height;
            *out++ = (3 * x * x + 5 * x * y + 7 * y + 90) % 256;
        }
    }
    return {{width, height}, int64_t{3} * width, {bytes, bytes->data()}};
}

inline Floats levelsOf(const Picture& picture) {
    Floats levels;
    for (int y = 0; y < picture.size.height; ++y) {
        levels.insert(levels.end(), picture.row(y), picture.row(y) + int64_t{3} * picture.size.width);
    }
    return levels;
}

// Of each row with its expected one.
inline double leastCosine(const Floats& rows, const Floats& expected, size_t width) {
    if (rows.size() != expected.size() || rows.empty()) return -1;
    double least = 1;
    for (size_t at = 0; at < rows.size(); at += width) {
        const auto dot = [&](const Floats& a, const Floats& b) {
            return std::inner_product(&a[at], &a[at] + width, &b[at], 0.0);
        };
        const double cosine = dot(rows, expected) / std::sqrt(dot(rows, rows) * dot(expected, expected));
        least = std::isnan(cosine) ? -1 : std::min(least, cosine);
    }
    return least;
}

inline void changeJson(const std::filesystem::path& file, const std::string& pointer, const Json& value) {
    Json json = Json::parse(readFile(file));
    json[Json::json_pointer(pointer)] = value;
    writeFile(file, json.dump());
}

inline void writeGguf(const std::filesystem::path& path, const ModelSource& source) {
    std::vector<Weight> tensors;
    for (const auto& [name, weight] : source.weights) tensors.emplace_back(weight).name = name;
    const GgufHeader header = makeGgufHeader(source.metadata, tensors);
    std::string bytes = header.bytes;
    bytes.resize(header.fileBytes);
    for (size_t index = 0; index < tensors.size(); ++index) {
        tensors[index].read(0,
                            std::as_writable_bytes(std::span(&bytes[header.offsets[index]], tensors[index].bytes())));
    }
    writeFile(path, bytes);
}

inline LoadSettings on(const std::string& device) { return {.plan = {.devices = {device}, .threads = 2}}; }

// A folder of tests/data/vision, with a copy of its checkpoint.
struct Family {
    explicit Family(const QString& name)
        : data(dataPath("vision") / name.toStdString()), expected(readTensors(data / "expected.safetensors")) {
        std::filesystem::copy(data / "checkpoint", checkpoint);
    }

    // llama.cpp's projector, changed.
    template <typename Change>
    std::filesystem::path projectorWith(Change change) const {
        ModelSource source = openGgufSet(projector);
        change(source);
        writeGguf(folder / "changed.gguf", source);
        return folder / "changed.gguf";
    }

    double error(const Encoder& encoder, const char* picture) const {
        return largestDifference(encoder.encode(drawn(picture), Detail::Full).rows, expected.at(picture));
    }

    std::vector<Token> expectedTokens(const char* name) const {
        return {expected.at(name).begin(), expected.at(name).end()};
    }

    std::filesystem::path data;
    std::map<std::string, Floats> expected;
    Folder folder;
    std::filesystem::path checkpoint = folder / "checkpoint";
    std::filesystem::path projector = data / "mmproj.gguf";
};

// It begins with the oracle's question about two pictures.
struct Talk {
    explicit Talk(const std::shared_ptr<const Model>& model) : sequence(model) {
        settings.sampling.temperature = 0;
        settings.maxTokens = 4;
        if (model->encoder() != nullptr) settings.pictures = {see("150x60"), see("61x155")};
    }

    std::shared_ptr<const EncodedPicture> see(const char* picture) const {
        return std::make_shared<const EncodedPicture>(sequence.model().encoder()->encode(drawn(picture), Detail::Full));
    }

    Generation answer() {
        return generateReply(sequence, {{"messages", messages}}, settings, [](const ReplyEvent& /*event*/) {});
    }

    // That `answer` read, with `placeholder` for each row of a picture.
    std::vector<Token> promptOf(const Generation& reply, Token placeholder) const {
        std::vector<Token> tokens(sequence.tokens().begin(), sequence.tokens().begin() + reply.promptTokens);
        std::ranges::replace_if(tokens, [](Token token) { return token < 0; }, placeholder);
        return tokens;
    }

    Sequence sequence;
    GenerationSettings settings;
    Json messages = Json::parse(R"([{"role": "user", "content": [
        {"type": "image"}, {"type": "text", "text": "Is this the same as"}, {"type": "image"}]}])");
};

}  // namespace dray::test
