#pragma once

#include <memory>

#include "inference/graph/backend.h"

namespace dray::vulkan {

class Device;
class Block;

// Bytes of a block of device memory.
struct Slice {
    const Block* block = nullptr;
    uint64_t offset = 0;
    uint64_t bytes = 0;

    uint64_t address() const;
};

// Device-local memory, at an address that is a multiple of 256. `write` and `read` go through a small staging
// ring on a queue of their own where there is one, and several threads' calls overlap. It keeps its Device alive.
class DeviceBuffer final : public Buffer {
public:
    DeviceBuffer(std::shared_ptr<Device> device, uint64_t bytes);
    ~DeviceBuffer() override;
    DeviceBuffer(const DeviceBuffer&) = delete;
    DeviceBuffer& operator=(const DeviceBuffer&) = delete;

    uint64_t address() const { return whole_.address(); }
    uint64_t bytes() const { return whole_.bytes; }
    // Throws if that is not all inside it.
    Slice slice(uint64_t offset, uint64_t bytes) const;

    void write(uint64_t offset, std::span<const std::byte> bytes) override;
    void read(uint64_t offset, std::span<std::byte> bytes) const override;

private:
    std::shared_ptr<Device> device_;
    Slice whole_;
};

}  // namespace dray::vulkan
