#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "inference/formats/metadata.h"
#include "inference/quant/format.h"

namespace dray::test {

struct TinyTensor {
    std::string name;
    std::vector<int64_t> shape;
    Format format = Format::F32;
    std::string bytes;
};

// The contents of a GGUF file, to be changed at will before it is written.
struct TinyModel {
    Metadata keys;
    std::vector<TinyTensor> tensors;

    std::string bytes() const;
    std::filesystem::path write(const std::filesystem::path& path) const;
};

// As m-00001-of-00003.gguf and so on.
std::vector<std::filesystem::path> writeShards(const std::filesystem::path& folder, const TinyModel& model, int count);

// Valid blocks of any format, with values of about this size.
TinyTensor randomTensor(const std::string& name, const std::vector<int64_t>& shape, Format format, float deviation,
                        std::mt19937& random);

// A `llama` with random weights, a context of 512, a ChatML template, and a vocabulary of the 256 bytes, then
// "ab" (256), <|begin|> (257), <|im_start|> (258) and <|im_end|> (259). Its replies are noise.
TinyModel tinyLlama(Format format = Format::F16, int layers = 2);

}  // namespace dray::test
