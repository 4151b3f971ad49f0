#pragma once

#include <functional>
#include <span>

#include "inference/graph/backend.h"
#include "inference/platform/thread_pool.h"

namespace dray {

// The order in which the fast backends keep a weight's matrices: in tiles of eight rows, interleaved field by field,
// so that one load gives the same field of several rows. The field at byte n of a block is at byte 8n of the tile's
// block. A matrix has the same bytes as in its file, and zeros up to an even number of tiles.
class Tiles {
public:
    static constexpr int kRows = 8;
    static constexpr int kRowUnit = 2 * kRows;

    // Given a run of the bytes, and what writes that run wherever it is told.
    using Store = std::function<void(int64_t offset, int64_t bytes, const std::function<void(std::byte*)>& write)>;

    explicit Tiles(const Weight& weight);

    Format format() const { return format_; }
    int rows() const { return rows_; }
    int columns() const { return columns_; }
    int64_t count() const { return count_; }  // of matrices, one for each head or expert
    int64_t rowBytes() const { return rowBytes_; }
    int64_t tileBytes() const { return kRows * rowBytes_; }
    int64_t bytes() const { return roundUp(rows_, kRowUnit) * rowBytes_; }
    int64_t bytesOfAll() const { return count_ * bytes(); }

    // Reads the weight on the pool's threads, a few mebibytes at a time, so that there is never a second copy.
    void load(const Weight& weight, ThreadPool& pool, const Store& store,
              const Backend::UploadProgress& progress) const;
    // `rows` are as in the file, with room after them for the zeros.
    void pack(std::byte* rows, int64_t count, std::byte* target) const;
    void decodeRow(const std::byte* tile, int row, std::span<float> values) const;

private:
    template <typename Visit, typename VisitFour>
    void forEachField(Visit visit, VisitFour visitFour) const;
    void packTile(const std::byte* rows, std::byte* tile) const;

    Format format_;
    int rows_;
    int columns_;
    int64_t rowBytes_;
    int64_t count_;
};

}  // namespace dray
