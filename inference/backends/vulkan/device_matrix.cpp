#include "inference/backends/vulkan/device_matrix.h"

#include <algorithm>

#include "inference/backends/gpu_weights.h"

namespace dray::vulkan {

MatrixLayout::MatrixLayout(const GraphWeight& weight, uint64_t largestBuffer) : Tiles(tilesOnGpu(weight)) {
    const int64_t unit = weight.weight.shape.size() > 2 ? bytes() : kRowUnit * rowBytes();
    pieceBytes = std::max<int64_t>(static_cast<int64_t>(largestBuffer) / unit, 1) * unit;
}

DeviceMatrix::DeviceMatrix(Device& device, const MatrixLayout& layout)
    : pieceBytes_(layout.pieceBytes), table_(device.allocate(layout.tableBytes())) {
    for (int64_t start = 0; start < layout.bytesOfAll(); start += layout.pieceBytes) {
        pieces_.push_back(device.allocate(std::min(layout.pieceBytes, layout.bytesOfAll() - start)));
    }
    std::vector<uint64_t> addresses;
    for (int64_t start = 0; start < layout.bytesOfAll(); start += layout.bytes()) {
        addresses.push_back(addressOfPiece(start / layout.pieceBytes) + start % layout.pieceBytes);
    }
    table_->write(0, std::as_bytes(std::span(addresses)));
}

template <typename Bytes, typename Move>
void DeviceMatrix::acrossPieces(uint64_t offset, Bytes bytes, Move move) const {
    while (!bytes.empty()) {
        const uint64_t count = std::min<uint64_t>(bytes.size(), pieceBytes_ - offset % pieceBytes_);
        std::invoke(move, *pieces_[offset / pieceBytes_], offset % pieceBytes_, bytes.first(count));
        bytes = bytes.subspan(count);
        offset += count;
    }
}

void DeviceMatrix::write(uint64_t offset, std::span<const std::byte> bytes) {
    acrossPieces(offset, bytes, &Buffer::write);
}

void DeviceMatrix::read(uint64_t offset, std::span<std::byte> bytes) const {
    acrossPieces(offset, bytes, &Buffer::read);
}

}  // namespace dray::vulkan
