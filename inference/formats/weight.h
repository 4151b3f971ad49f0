#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inference/quant/format.h"

namespace dray {

class File;

struct Extent {
    std::shared_ptr<const File> file;
    uint64_t offset = 0;
    uint64_t bytes = 0;
};

// A tensor where it lies on disk. Everything that needs its contents goes through `read`.
struct Weight {
    using Assemble = std::function<void(int64_t firstRow, std::span<std::byte> bytes)>;

    std::string name;
    std::vector<int64_t> shape;  // the length of a row comes first, as in GGUF
    Format format = Format::F32;
    std::vector<Extent> extents;  // end to end, they are its rows
    Assemble assemble;            // in their place, for a view of other weights

    int64_t columns() const { return shape.empty() ? 1 : shape[0]; }
    int64_t rows() const;  // over all further axes
    int64_t rowsPerMatrix() const { return shape.size() < 2 ? 1 : shape[1]; }
    int64_t rowBytes() const { return bytesOf(format, columns()); }
    int64_t bytes() const { return rows() * rowBytes(); }

    // Fills `bytes` with whole rows. Safe from any thread.
    void read(int64_t firstRow, std::span<std::byte> bytes) const;
    // For rows that the system need not cache. `space` is as File::readDirectly wants it, and so is the result.
    std::byte* readDirectly(int64_t firstRow, int64_t count, std::byte* space) const;
    std::vector<float> readFloats(int64_t firstRow, int64_t count) const;
    std::vector<float> readFloats() const { return readFloats(0, rows()); }
};

// Gives a weight whose shape and format come from an untrusted header its extent, once they prove sound.
void locate(Weight& weight, const std::shared_ptr<const File>& file, uint64_t dataStart, uint64_t offset);

}  // namespace dray
