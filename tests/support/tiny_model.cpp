#include "tests/support/tiny_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "inference/convert/gguf_writer.h"
#include "inference/quant/random_block.h"

namespace dray::test {
namespace {

void addVocabulary(Metadata& keys) {
    std::vector<std::string> tokens;
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
        const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
        const int point = printable ? byte : spare++;
        tokens.push_back(
            point < 128 ? std::string(1, static_cast<char>(point))
                        : std::string{static_cast<char>(0xC0 | point >> 6), static_cast<char>(0x80 | (point & 63))});
    }
    tokens.insert(tokens.end(), {"ab", "<|begin|>", "<|im_start|>", "<|im_end|>"});
    std::vector<int64_t> types(257, 1);
    types.resize(tokens.size(), 3);
    keys.set("tokenizer.ggml.model", std::string("gpt2"));
    keys.set("tokenizer.ggml.pre", std::string("llama-bpe"));
    keys.set("tokenizer.ggml.tokens", tokens);
    keys.set("tokenizer.ggml.token_type", types);
    keys.set("tokenizer.ggml.merges", std::vector<std::string>{"a b"});
    keys.set("tokenizer.ggml.bos_token_id", int64_t{257});
    keys.set("tokenizer.ggml.eos_token_id", int64_t{259});
    keys.set("tokenizer.chat_template",
             std::string("{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
                         "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"));
}

}  // namespace

std::string TinyModel::bytes() const {
    std::vector<Weight> records;
    records.reserve(tensors.size());
    for (const TinyTensor& tensor : tensors) records.push_back({tensor.name, tensor.shape, tensor.format});
    GgufHeader header = makeGgufHeader(keys, records);
    for (size_t at = 0; at < tensors.size(); ++at) {
        header.bytes.resize(header.offsets[at]);
        header.bytes += tensors[at].bytes;
    }
    return header.bytes;
}

std::filesystem::path TinyModel::write(const std::filesystem::path& path) const {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes();
    return path;
}

std::vector<std::filesystem::path> writeShards(const std::filesystem::path& folder, const TinyModel& model, int count) {
    std::vector<std::filesystem::path> paths;
    const auto boundary = [&](int index) { return model.tensors.begin() + std::ssize(model.tensors) * index / count; };
    for (int index = 0; index < count; ++index) {
        TinyModel shard{index == 0 ? model.keys : Metadata(), {boundary(index), boundary(index + 1)}};
        shard.keys.set("split.no", int64_t{index});
        shard.keys.set("split.count", int64_t{count});
        shard.keys.set("split.tensors.count", int64_t{std::ssize(model.tensors)});
        paths.push_back(shard.write(folder / fmt::format("m-{:05}-of-{:05}.gguf", index + 1, count)));
    }
    return paths;
}

TinyTensor randomTensor(const std::string& name, const std::vector<int64_t>& shape, Format format, float deviation,
                        std::mt19937& random) {
    const FormatInfo& info = infoOf(format);
    const int64_t blocks =
        std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()) / info.blockValues;
    std::vector<std::string> pool(std::min<int64_t>(blocks, 251));
    for (std::string& block : pool) block = randomBlock(info, deviation, random);
    TinyTensor tensor{name, shape, format};
    for (int64_t block = 0; block < blocks; ++block) tensor.bytes += pool[random() % pool.size()];
    return tensor;
}

TinyModel tinyLlama(Format format, int layers) {
    constexpr int64_t kWidth = 256;
    constexpr int64_t kVocabulary = 260;
    TinyModel model;
    model.keys.set("general.architecture", std::string("llama"));
    model.keys.set("general.name", std::string("Tiny"));
    model.keys.set("llama.block_count", int64_t{layers});
    model.keys.set("llama.context_length", int64_t{512});
    model.keys.set("llama.embedding_length", kWidth);
    model.keys.set("llama.feed_forward_length", kWidth);
    model.keys.set("llama.attention.head_count", int64_t{4});
    model.keys.set("llama.attention.head_count_kv", int64_t{2});
    model.keys.set("llama.attention.layer_norm_rms_epsilon", 1e-5);
    addVocabulary(model.keys);

    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same model every time
    const auto matrix = [&](const std::string& name, int64_t rows, float deviation) {
        model.tensors.push_back(randomTensor(name + ".weight", {kWidth, rows}, format, deviation, random));
    };
    const auto norm = [&](const std::string& name) {
        model.tensors.push_back(randomTensor(name + ".weight", {kWidth}, Format::F32, 1, random));
    };
    matrix("token_embd", kVocabulary, 1);
    for (int layer = 0; layer < layers; ++layer) {
        const std::string block = "blk." + std::to_string(layer) + ".";
        for (const char* name : {"attn_norm", "ffn_norm"}) norm(block + name);
        for (const char* name : {"attn_k", "attn_v"}) matrix(block + name, kWidth / 2, 0.06F);
        for (const char* name : {"attn_q", "attn_output", "ffn_gate", "ffn_up", "ffn_down"})
            matrix(block + name, kWidth, 0.06F);
    }
    norm("output_norm");
    matrix("output", kVocabulary, 0.1F);
    return model;
}

}  // namespace dray::test
