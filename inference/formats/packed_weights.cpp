#include "inference/formats/packed_weights.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/quant/half.h"

namespace dray {
namespace {

constexpr std::string_view kMethod = "config.quantization_config.quant_method";
constexpr std::string_view kBlockSize = "config.quantization_config.weight_block_size";
constexpr std::string_view kLayout = "config.quantization_config.format";
constexpr std::string_view kSchemes = "config.quantization_config.config_groups.";
constexpr std::string_view kPacked = "_packed";

constexpr int64_t kFp8Block = 128;
constexpr int64_t kInt4Block = 32;

int64_t blocksIn(int64_t count, int64_t size) { return count == 0 ? 0 : (count - 1) / size + 1; }

void checkScales(const Weight& values, const Weight& scales, int64_t across, int64_t down) {
    std::vector<int64_t> shape = values.shape;
    if (shape.size() < 2 || values.bytes() == 0) {
        fail(Fault::BadFile, "Tensor {} is quantised, but it is no matrix.", values.name);
    }
    shape[0] = across;
    shape[1] = down;
    if (scales.shape != shape) {
        fail(Fault::BadFile, "Tensor {} has the shape {}, but the model's quantisation implies {}.", scales.name,
             scales.shape, shape);
    }
    if (scales.format != Format::F32 && scales.format != Format::F16 && scales.format != Format::BF16) {
        fail(Fault::Unsupported, "Tensor {} holds scales of the type {}, which Dray does not read.", scales.name,
             infoOf(scales.format).name);
    }
}

// Reads stored rows into the end of `bytes`. They are the smaller, so a pass from the front can spread them out.
const std::byte* readIntoEnd(const Weight& stored, int64_t firstRow, int64_t rows, std::span<std::byte> bytes) {
    const std::span<std::byte> end = bytes.last(rows * stored.rowBytes());
    stored.read(firstRow, end);
    return end.data();
}

void writeFp8Row(const std::byte* in, int64_t columns, const float* scales, int64_t width, std::byte* out) {
    for (int64_t column = 0; column < columns; column += kFp8Block, out += sizeof(float) + kFp8Block) {
        std::memcpy(out, &scales[column / width], sizeof(float));
        std::memmove(out + sizeof(float), in + column, kFp8Block);
    }
}

void writeWidenedRow(const std::byte* in, int64_t columns, const float* scales, int64_t width, std::byte* out) {
    std::vector<float> row(columns);
    decode(Format::F8_E4M3, in, row);
    for (int64_t column = 0; column < columns; ++column) row[column] *= scales[column / width];
    encode(Format::F32, row, out);
}

// Refusing the tiny scales of a few dead rows would cost the user a model, and for no error that could be measured.
uint16_t halfScale(float scale, const Weight& scales) {
    const uint16_t half = floatToHalf(scale);
    if (halfToFloat(half) == scale || std::abs(scale) < 0x1p-17F) return half;
    fail(Fault::Unsupported,
         "Tensor {} holds the scale {}, which Q4_0 cannot keep exactly. Use the unquantised model or a GGUF file.",
         scales.name, scale);
}

// A stored byte holds neighbours; one of Q4_0 or MXFP4 holds two values that are 16 apart.
template <typename Scale>
void writeNibbleBlock(const std::byte* in, Scale scale, std::byte* out) {
    using Bytes = uint8_t __attribute__((vector_size(kInt4Block / 2)));
    Bytes stored{};
    std::memcpy(&stored, in, sizeof stored);
    const Bytes even = stored & 15;
    const Bytes odd = stored >> 4;
    const Bytes front = __builtin_shufflevector(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const Bytes back = __builtin_shufflevector(even, odd, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    const Bytes nibbles = front | back << 4;
    std::memcpy(out, &scale, sizeof scale);
    std::memcpy(out + sizeof scale, &nibbles, sizeof nibbles);
}

// The keys that give this property of the weights, one for each of compressed-tensors' schemes.
std::vector<std::string_view> schemeKeys(const Metadata& metadata, std::string_view property) {
    const std::string ending = fmt::format(".weights.{}", property);
    std::vector<std::string_view> keys;
    for (const auto& [key, value] : metadata.entries()) {
        if (key.starts_with(kSchemes) && key.ends_with(ending)) keys.emplace_back(key);
    }
    return keys;
}

std::optional<std::string> unreadKindOfCompression(const ModelSource& source) {
    const Metadata& metadata = source.metadata;
    const std::string layout = metadata.text(kLayout).value_or("unnamed");
    if (layout != "pack-quantized") return fmt::format("in the format {}", layout);
    for (const std::string_view key : schemeKeys(metadata, "num_bits")) {
        if (const int64_t bits = metadata.integer(key).value_or(4); bits != 4) return fmt::format("to {} bits", bits);
    }
    for (const auto& [name, weight] : source.weights) {
        if (name.ends_with(".weight_zero_point")) return fmt::format("with zero points ({})", name);
        if (name.ends_with(".weight_g_idx")) return fmt::format("with reordered columns ({})", name);
    }
    for (const std::string_view key : schemeKeys(metadata, "symmetric")) {
        if (metadata.flag(key) == false) return "with zero points";
    }
    for (const std::string_view key : schemeKeys(metadata, "group_size")) {
        const int64_t size = metadata.integer(key).value_or(0);
        if (size > 0 && size % kInt4Block != 0) return fmt::format("in groups of {}", size);
    }
    return std::nullopt;
}

std::optional<std::string> unreadMethod(const ModelSource& source) {
    std::optional<std::string> method = source.metadata.text(kMethod);
    if (method == "fp8") {
        const auto block = source.metadata.integers(kBlockSize);
        if (block.empty() || (block.size() == 2 && block[0] > 0 && block[1] > 0)) return std::nullopt;
        return fmt::format("fp8 in blocks of {}", block);
    }
    if (method == "mxfp4") return std::nullopt;
    if (method == "compressed-tensors") {
        const auto kind = unreadKindOfCompression(source);
        return kind ? std::optional("compressed-tensors " + *kind) : std::nullopt;
    }
    return method;
}

Weight take(ModelSource& source, const std::string& name) {
    auto node = source.weights.extract(name);
    if (node.empty()) fail(Fault::BadFile, "{} lacks the tensor {}.", source.path.string(), name);
    return std::move(node.mapped());
}

void joinFp8(ModelSource& source) {
    const auto block = source.metadata.integers(kBlockSize);
    for (auto& [name, weight] : source.weights) {
        if (weight.format != Format::F8_E4M3) continue;
        Weight scales = take(source, name + "_scale_inv");
        if (block.empty()) {  // one scale for the whole matrix
            if (scales.rows() * scales.columns() == 1) scales.shape = {1, 1};
            weight = fromScaledFp8(weight, scales, weight.rowsPerMatrix(), weight.columns());
        } else {
            weight = fromScaledFp8(weight, scales, block[0], block[1]);
        }
    }
    // They serve engines that round activations to FP8.
    std::erase_if(source.weights, [](const auto& entry) { return entry.first.ends_with(".activation_scale"); });
}

// The names that have this ending, without it.
std::vector<std::string> stemsOf(const ModelSource& source, std::string_view ending) {
    std::vector<std::string> stems;
    for (const auto& [name, weight] : source.weights) {
        if (name.ends_with(ending)) stems.push_back(name.substr(0, name.size() - ending.size()));
    }
    return stems;
}

void joinMxfp4(ModelSource& source) {
    for (const std::string& name : stemsOf(source, "_blocks")) {
        const Weight blocks = take(source, name + "_blocks");
        source.weights[name] = fromPackedMxfp4(blocks, take(source, name + "_scales"));
    }
}

void joinInt4(ModelSource& source) {
    const auto sizes = schemeKeys(source.metadata, "group_size");
    const int64_t group = sizes.empty() ? 0 : source.metadata.integer(sizes[0]).value_or(0);
    for (const std::string& name : stemsOf(source, kPacked)) {
        const Weight words = take(source, name + std::string(kPacked));
        const Weight scales = take(source, name + "_scale");
        source.weights.erase(name + "_shape");  // the configuration says the same, and is checked
        source.weights[name] = fromPackedInt4(words, scales, group > 0 ? group : 8 * words.columns());
    }
}

}  // namespace

std::optional<std::string> packingObstacle(const ModelSource& source) {
    const auto method = unreadMethod(source);
    if (!method) return std::nullopt;
    return fmt::format(
        "The checkpoint is quantised with {}, which Dray does not read. Use the original or a GGUF file.", *method);
}

void joinPackedWeights(ModelSource& source) {
    const auto method = source.metadata.text(kMethod);
    if (method == "fp8") joinFp8(source);
    if (method == "mxfp4") joinMxfp4(source);
    if (method == "compressed-tensors") joinInt4(source);
}

Weight fromScaledFp8(const Weight& values, const Weight& scales, int64_t height, int64_t width) {
    checkScales(values, scales, blocksIn(values.columns(), width), blocksIn(values.rowsPerMatrix(), height));
    const bool inBlocks = values.columns() % kFp8Block == 0 && width % kFp8Block == 0;
    Weight view{.name = values.name, .shape = values.shape, .format = inBlocks ? Format::F8_BLOCK : Format::F32};
    const auto writeRow = inBlocks ? writeFp8Row : writeWidenedRow;
    const int64_t rowBytes = view.rowBytes();
    view.assemble = byBatch(view, view.rowsPerMatrix(), [=](int64_t batch, int64_t first, std::span<std::byte> bytes) {
        const int64_t rows = std::ssize(bytes) / rowBytes;
        const int64_t top = first / height;
        const std::vector<float> factors =
            scales.readFloats(batch * scales.rowsPerMatrix() + top, (first + rows - 1) / height - top + 1);
        const std::byte* in = readIntoEnd(values, batch * values.rowsPerMatrix() + first, rows, bytes);
        for (int64_t row = 0; row < rows; ++row) {
            writeRow(in + row * values.columns(), values.columns(),
                     &factors[((first + row) / height - top) * scales.columns()], width, &bytes[row * rowBytes]);
        }
    });
    return view;
}

Weight fromPackedInt4(const Weight& words, const Weight& scales, int64_t group) {
    const int64_t columns = 8 * words.columns();
    if (words.format != Format::I32 || columns == 0 || columns % kInt4Block != 0) {
        fail(Fault::Unsupported, "Tensor {} is not made of 32-bit words with a multiple of {} values in each row.",
             words.name, kInt4Block);
    }
    checkScales(words, scales, blocksIn(columns, group), words.rowsPerMatrix());
    Weight view{.name = words.name, .shape = words.shape, .format = Format::Q4_0};
    view.shape[0] = columns;
    view.assemble = [=, rowBytes = view.rowBytes()](int64_t first, std::span<std::byte> bytes) {
        const int64_t rows = std::ssize(bytes) / rowBytes;
        const std::byte* in = readIntoEnd(words, first, rows, bytes);
        std::byte* out = bytes.data();
        int64_t column = 0;
        for (const float factor : scales.readFloats(first, rows)) {
            const uint16_t scale = halfScale(factor, scales);
            for (const int64_t end = column + std::min(group, columns - column); column < end; column += kInt4Block) {
                writeNibbleBlock(in, scale, out);
                in += kInt4Block / 2;
                out += sizeof scale + kInt4Block / 2;
            }
            if (column == columns) column = 0;
        }
    };
    return view;
}

Weight fromPackedMxfp4(const Weight& blocks, const Weight& exponents) {
    constexpr int64_t kBlockBytes = kInt4Block / 2;
    if (blocks.format != Format::I8 || exponents.format != Format::I8 || blocks.shape.size() < 3 ||
        blocks.columns() != kBlockBytes || blocks.bytes() == 0 ||
        !std::ranges::equal(std::span(blocks.shape).subspan(1), exponents.shape)) {
        fail(Fault::BadFile, "Tensors {} and {} are not MXFP4's blocks and scales: they have the shapes {} and {}.",
             blocks.name, exponents.name, blocks.shape, exponents.shape);
    }
    Weight view{.name = blocks.name, .shape = exponents.shape, .format = Format::MXFP4};
    view.shape[0] *= kInt4Block;
    view.assemble = [=](int64_t first, std::span<std::byte> bytes) {
        std::vector<std::byte> scales(bytes.size() / (1 + kBlockBytes));
        exponents.read(first, scales);
        const std::byte* in = readIntoEnd(blocks, first * exponents.columns(), std::ssize(scales), bytes);
        for (int64_t block = 0; block < std::ssize(scales); ++block) {
            writeNibbleBlock(in + block * kBlockBytes, scales[block], &bytes[block * (1 + kBlockBytes)]);
        }
    };
    return view;
}

}  // namespace dray
