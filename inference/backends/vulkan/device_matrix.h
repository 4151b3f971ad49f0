#pragma once

#include <memory>
#include <vector>

#include "inference/backends/tiles.h"
#include "inference/backends/vulkan/device.h"

namespace dray::vulkan {

// How a weight's tiles are cut into buffers that the device allows: between matrices, or if there is one, between rows.
struct MatrixLayout : Tiles {
    MatrixLayout(const GraphWeight& weight, uint64_t largestBuffer);

    int64_t pieces() const { return divideUp(bytesOfAll(), pieceBytes); }
    int rowsPerPiece() const { return static_cast<int>(std::min<int64_t>(pieceBytes / rowBytes(), rows())); }
    int64_t tableBytes() const { return count() * static_cast<int64_t>(sizeof(uint64_t)); }

    int64_t pieceBytes;
};

// A weight's matrices on a device, with a table of their addresses there.
class DeviceMatrix final : public Buffer {
public:
    DeviceMatrix(Device& device, const MatrixLayout& layout);

    void write(uint64_t offset, std::span<const std::byte> bytes) override;
    void read(uint64_t offset, std::span<std::byte> bytes) const override;

    uint64_t addressOfPiece(int64_t piece) const { return pieces_[piece]->address(); }
    uint64_t addressOfTable() const { return table_->address(); }

private:
    template <typename Bytes, typename Move>
    void acrossPieces(uint64_t offset, Bytes bytes, Move move) const;

    uint64_t pieceBytes_;
    std::vector<std::unique_ptr<DeviceBuffer>> pieces_;
    std::unique_ptr<DeviceBuffer> table_;
};

}  // namespace dray::vulkan
