#include "inference/backends/tiles.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

namespace dray {
namespace {

// A block's fields are four bytes wide, except in this range.
struct NarrowFields {
    int start = 0;
    int end = 0;
    int width = 2;
};

NarrowFields narrowFieldsOf(Format format) {
    switch (format) {
        case Format::F32:
        case Format::IQ1_M:
        case Format::NVFP4: return {};
        case Format::F8_E4M3:
        case Format::MXFP4: return {0, 1, 1};
        case Format::F8_BLOCK: return {4, 132, 1};
        case Format::Q4_1:
        case Format::Q5_1:
        case Format::Q4_K:
        case Format::Q5_K:
        case Format::IQ4_XS: return {0, 4};
        case Format::Q2_K: return {80, 84};
        case Format::Q3_K: return {108, 110};
        case Format::Q6_K: return {208, 210};
        default: return {0, 2};
    }
}

// Four words of each of four rows become half of each of four fields.
[[gnu::always_inline]] inline void transposeWords(const std::byte* rows, int64_t stride, std::byte* fields) {
    using Words = uint32_t __attribute__((vector_size(16)));
    const auto row = [&](int index) {
        Words words;
        std::memcpy(&words, rows + index * stride, sizeof words);
        return words;
    };
    const auto put = [&](int index, Words upper, Words lower) {
        const Words first = __builtin_shufflevector(upper, lower, 0, 1, 4, 5);
        const Words second = __builtin_shufflevector(upper, lower, 2, 3, 6, 7);
        std::memcpy(fields + index * 4 * Tiles::kRows, &first, sizeof first);
        std::memcpy(fields + (index + 1) * 4 * Tiles::kRows, &second, sizeof second);
    };
    const Words a = row(0);
    const Words b = row(1);
    const Words c = row(2);
    const Words d = row(3);
    put(0, __builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(c, d, 0, 4, 1, 5));
    put(2, __builtin_shufflevector(a, b, 2, 6, 3, 7), __builtin_shufflevector(c, d, 2, 6, 3, 7));
}

}  // namespace

Tiles::Tiles(const Weight& weight)
    : format_(weight.format),
      rows_(static_cast<int>(weight.rowsPerMatrix())),
      columns_(static_cast<int>(weight.columns())),
      rowBytes_(weight.rowBytes()),
      count_(weight.rows() / rows_) {}

// Calls visit(offset in the row, width), with the width as a compile-time constant. Four fields of four bytes go to
// visitFour(offset) together.
template <typename Visit, typename VisitFour>
void Tiles::forEachField(Visit visit, VisitFour visitFour) const {
    const auto run = [&](int64_t from, int64_t to, auto width) {
        for (; width == 4 && from + 16 <= to; from += 16) visitFour(from);
        for (; from < to; from += width) visit(from, width);
    };
    const NarrowFields narrow = narrowFieldsOf(format_);
    const int blockBytes = infoOf(format_).blockBytes;
    const std::integral_constant<int, 4> word;
    for (int64_t block = 0; block < rowBytes_; block += blockBytes) {
        run(block, block + narrow.start, word);
        if (narrow.width == 1) {
            run(block + narrow.start, block + narrow.end, std::integral_constant<int, 1>());
        } else {
            run(block + narrow.start, block + narrow.end, std::integral_constant<int, 2>());
        }
        run(block + narrow.end, block + blockBytes, word);
    }
}

void Tiles::packTile(const std::byte* rows, std::byte* tile) const {
    const auto one = [rows, tile, stride = rowBytes_](int64_t at, auto width) {
#pragma GCC unroll 8
        for (int row = 0; row < kRows; ++row) {
            std::memcpy(tile + kRows * at + row * width, rows + row * stride + at, width);
        }
    };
    forEachField(one, [rows, tile, stride = rowBytes_](int64_t at) {
        transposeWords(rows + at, stride, tile + kRows * at);
        transposeWords(rows + 4 * stride + at, stride, tile + kRows * at + 16);
    });
}

void Tiles::pack(std::byte* rows, int64_t count, std::byte* target) const {
    const int64_t padded = roundUp(count, kRowUnit);
    std::fill(rows + count * rowBytes_, rows + padded * rowBytes_, std::byte{});
    for (int64_t row = 0; row < padded; row += kRows) packTile(rows + row * rowBytes_, target + row * rowBytes_);
}

void Tiles::decodeRow(const std::byte* tile, int row, std::span<float> values) const {
    std::vector<std::byte> packed(rowBytes_);
    const auto one = [&](int64_t at, auto width) { std::memcpy(&packed[at], tile + kRows * at + row * width, width); };
    forEachField(one, [&](int64_t at) {
        for (int i = 0; i < 16; i += 4) one(at + i, 4);
    });
    decode(format_, packed.data(), values);
}

void Tiles::load(const Weight& weight, ThreadPool& pool, const Store& store,
                 const Backend::UploadProgress& progress) const {
    const int64_t rowsPerRead = divideUp(128 << 10, kRowUnit * rowBytes_) * kRowUnit;
    // A thread that faults in a huge page of its own waits for no other.
    const int64_t rowsPerItem = roundUp(divideUp(2 * kMiB, rowBytes_), rowsPerRead);
    const int64_t itemsPerMatrix = divideUp(rows_, rowsPerItem);
    std::atomic<int64_t> unreported = 0;
    pool.forEach(count_ * itemsPerMatrix, {}, [&](int64_t item, int thread) {
        const int64_t index = item / itemsPerMatrix;
        const int64_t start = item % itemsPerMatrix * rowsPerItem;
        const int64_t height = std::min(rowsPerItem, rows_ - start);
        store(index * bytes() + start * rowBytes_, roundUp(height, kRowUnit) * rowBytes_, [&](std::byte* target) {
            std::vector<std::byte> rows(std::min(rowsPerRead, roundUp(height, kRowUnit)) * rowBytes_);
            for (int64_t first = 0; first < height; first += rowsPerRead) {
                const int64_t taken = std::min(rowsPerRead, height - first);
                weight.read(index * rows_ + start + first, std::span(rows).first(taken * rowBytes_));
                pack(rows.data(), taken, target + first * rowBytes_);
            }
        });
        unreported += height * rowBytes_;
        if (thread == 0) progress(unreported.exchange(0));
    });
    progress(unreported);
}

}  // namespace dray
